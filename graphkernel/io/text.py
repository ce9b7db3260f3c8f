"""From a file to text, within the limit of size that every reader shares."""

import codecs
import io
import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import IO, TextIO, TypeAlias

import charset_normalizer
import pyarrow as pa

from graphkernel._runtime.errors import InputError
from graphkernel.io.unread import refuse_if_known

FilePath: TypeAlias = str | os.PathLike[str]

MAX_BYTES = 2 << 30
_GZIP_START = b"\x1f\x8b"
_OFFICE_STARTS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
_BLOCK_BYTES = 1 << 18


def check_size(path: FilePath, size: int) -> None:
    """Refuse a file that holds more than `MAX_BYTES` once unpacked."""
    if size > MAX_BYTES:
        raise InputError(
            f"{path} holds more than the limit of {MAX_BYTES / 2**30:g} GiB. Split it into several files.",
            path,
        )


def open_text(path: FilePath) -> TextIO:
    """The file's text, unpacked and decoded, with every kind of line ending read as a newline."""
    check_size(path, os.stat(path).st_size)
    with open(path, "rb") as file:
        return _decoded(_in_memory(file, path), path)


@contextmanager
def stream_text(path: FilePath) -> Iterator[TextIO]:
    """As `open_text`, but the text stays on the disk unless it is packed or comes through a pipe."""
    check_size(path, os.stat(path).st_size)
    with open(path, "rb") as file:
        stays = os.path.isfile(path) and not file.peek(2).startswith(_GZIP_START)
        with _decoded(file if stays else _in_memory(file, path), path) as text:
            yield text


def first_lines(path: FilePath) -> list[str]:
    """The opening of a file, decoded well enough to tell its format. Empty if it cannot be unpacked."""
    with open(path, "rb") as file, suppress(OSError):
        opening = _unpacked(file).read(1 << 16)
        text = _recoded(opening) if b"\0" in opening else None
        return (text or opening.decode("utf-8-sig", errors="replace")).splitlines()
    return []


def _in_memory(file: io.BufferedReader, path: FilePath) -> io.BytesIO:
    content = io.BytesIO()
    try:
        for block in _blocks_of(_unpacked(file)):
            content.write(block)
            check_size(path, content.tell())
    except OSError as error:
        raise InputError(f"{path} is a damaged gzip file, or cannot be read: {error}", path) from None
    return content


def _decoded(content: io.BytesIO | io.BufferedReader, path: FilePath) -> TextIO:
    """Always over UTF-8, so that a parser may take the bytes beneath the text as they are."""
    content.seek(0)
    opening = content.read(4)
    if opening.startswith(_OFFICE_STARTS):
        refuse_if_known(Path(path))
        raise InputError(f"{path} is a workbook or an archive, not text. Save or extract it as CSV.", path)
    content.seek(0)
    with suppress(UnicodeError):  # UTF-8 needs no conversion, so a large file is never held whole.
        if not any("\0" in block for block in codecs.iterdecode(_blocks_of(content), "utf-8")):
            content.seek(0)
            return io.TextIOWrapper(content, "utf-8-sig" if opening.startswith(codecs.BOM_UTF8) else "utf-8")
    refuse_if_known(Path(path))
    content.seek(0)
    if (text := _recoded(content.read())) is None or "\0" in text:
        raise InputError(f"{path} is not text in UTF-8, UTF-16 or Windows-1252.", path)
    return io.TextIOWrapper(io.BytesIO(text.encode()), "utf-8")


def _recoded(content: bytes) -> str | None:
    # Left to choose, the library takes a short Western text for UTF-16, and rejects `°C` as too untidy.
    encodings = ["utf_16", "utf_16_le", "utf_16_be"] if b"\0" in content[:4] else ["utf_16", "cp1252"]
    match = charset_normalizer.from_bytes(content, cp_isolation=encodings, threshold=100).best()
    return None if match is None else str(match)


def _blocks_of(file: IO[bytes]) -> Iterator[bytes]:
    return iter(partial(file.read, _BLOCK_BYTES), b"")


def _unpacked(file: io.BufferedReader) -> IO[bytes]:
    return pa.input_stream(file, compression="gzip") if file.peek(2).startswith(_GZIP_START) else file
