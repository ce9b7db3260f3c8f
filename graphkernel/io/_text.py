"""From a file to text, within the limit of size that every reader shares."""

import gzip
import io
import json
import os
import zlib
from functools import partial
from typing import IO, TextIO, TypeAlias

FilePath: TypeAlias = str | os.PathLike[str]

MAX_BYTES = 2 << 30
_GZIP_START = b"\x1f\x8b"
_OFFICE_STARTS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
_BLOCK_BYTES = 1 << 20


def check_size(path: FilePath, size: int) -> None:
    """Refuse a file that holds more than `MAX_BYTES` once unpacked."""
    if size > MAX_BYTES:
        raise ValueError(
            f"{path} holds more than the limit of {MAX_BYTES / 2**30:g} GiB. Split it into several files."
        )


def open_text(path: FilePath) -> TextIO:
    """The file's text, unpacked and decoded, with every kind of line ending read as a newline."""
    check_size(path, os.stat(path).st_size)
    content = bytearray()
    with open(path, "rb") as file:
        try:
            for block in iter(partial(_unpacked(file).read, _BLOCK_BYTES), b""):
                content += block
                check_size(path, len(content))
        except (EOFError, gzip.BadGzipFile, zlib.error) as error:
            raise ValueError(f"{path} is a damaged gzip file: {error}") from None
    if content.startswith(_OFFICE_STARTS):
        raise ValueError(f"{path} is a workbook or an archive, not text. Save or extract it as CSV.")
    # The JSON module's detection is general: byte-order marks, UTF-16 without one, else UTF-8.
    for encoding in (json.detect_encoding(content), "cp1252"):
        try:
            if "\0" not in content.decode(encoding):
                return io.TextIOWrapper(io.BytesIO(content), encoding)
        except UnicodeDecodeError:
            continue
    raise ValueError(f"{path} is not text in UTF-8, UTF-16 or Windows-1252.")


def first_lines(path: FilePath) -> list[str]:
    """The opening of a file, decoded well enough to tell its format. Empty if it cannot be unpacked."""
    with open(path, "rb") as file:
        try:
            opening = _unpacked(file).read(1 << 16)
        except (EOFError, gzip.BadGzipFile, zlib.error):
            return []
    return opening.decode(json.detect_encoding(opening), errors="replace").splitlines()


def _unpacked(file: io.BufferedReader) -> IO[bytes] | gzip.GzipFile:
    return gzip.GzipFile(fileobj=file) if file.peek(2).startswith(_GZIP_START) else file
