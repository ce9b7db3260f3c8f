"""Work that is kept between runs. It only saves time, so nothing that befalls it may change or stop a run."""

import hashlib
import json
import mmap
import os
import re
import shutil
import tempfile
import time
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from importlib import import_module
from itertools import accumulate, groupby
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple

import numpy as np

from graphkernel._runtime.mapped import CacheMap, let_go
from graphkernel._runtime.packing import pack, unpack

NAME = ".graphkernel-cache"

# An import statement would make all that uses the cache depend on the whole package, as `sources` sees it.
_VERSION = import_module("graphkernel").__version__
_NOTICES = {
    ".gitignore": "# graphkernel keeps work here, to be quicker next time. You may delete this folder.\n*\n",
    "CACHEDIR.TAG": "Signature: 8a477f597d28d172789f06886806bc55\n",  # Tools for backups pass it over.
}
_ENTRY = re.compile(r"[0-9a-f]{16}-[0-9a-f]{32}(\.\w+\.part)?")
_ALIGNMENT = 64
_LEAST_MAPPED_BYTES = 16 << 20  # A map keeps its file open, and a process may open only so many.
_LEAST_FREE_BYTES = 1 << 30  # The user's results need room more than we do.
_UNUSED_TO_USED = 1.5  # What a run did not use may take so many times the room of what it did.
_SECONDS_TO_WRITE = 3600
_SIGNS_OF_DAMAGE = (OSError, ValueError, TypeError, LookupError, RecursionError, OverflowError)


class Version(NamedTuple):
    """A file as it is now. Unlike the time of modification, that of change cannot be set back."""

    path: str
    size: int
    modified: int
    changed: int
    inode: int

    @classmethod
    def of(cls, file: Path) -> "Version":
        status = file.stat()
        return cls(
            os.path.abspath(file), status.st_size, status.st_mtime_ns, status.st_ctime_ns, status.st_ino
        )

    @classmethod
    def settled(cls, file: Path) -> "Version":
        """It waits for the file system's clock to tick, or a second change could keep the same times."""
        version = cls.of(file)
        latest = max(version.modified, version.changed)
        tick = 0.02 if latest % 10**9 else 2.0
        if 0 <= (age := time.time() - latest / 1e9) < tick:
            time.sleep(tick - age)
        return version


class Cache:
    """A folder of entries, each a file of JSON and arrays with a checksum, as one run uses it.

    An entry is written whole or not at all, so runs may share the folder. It is known only to this version,
    in this very folder: a copy from elsewhere is never trusted.
    """

    def __init__(self, folder: Path):
        self.folder = Path(os.path.abspath(folder))
        self._maker = _digest(_VERSION, str(self.folder.resolve()), self.folder.stat().st_ino)
        self._checked: set[tuple[str, int, int]] = set()
        with tempfile.TemporaryFile(dir=folder) as mark:  # The file system has its own clock.
            self._start = os.fstat(mark.fileno()).st_mtime_ns
        self._earlier = set(os.listdir(folder))

    @classmethod
    def within(cls, home: Path, create: bool) -> "Cache | None":
        """That of the data in `home`, unless it cannot be written."""
        folder = home / NAME
        with suppress(OSError):
            if create and not folder.exists():
                folder.mkdir(exist_ok=True)
            for name, text in _NOTICES.items():
                with suppress(FileExistsError), (folder / name).open("x") as file:
                    file.write(text)
            return cls(folder)
        return None

    def get(self, key: object, source: Version | None = None, may_map: bool = False) -> Any:
        """What was `put`, or None. With `may_map`, large arrays are read only where they are used."""
        path = self._path(key, source)
        with suppress(*_SIGNS_OF_DAMAGE), path.open("rb") as file:
            status = os.fstat(file.fileno())
            content = _content_of(file, status.st_size, may_map and status.st_size >= _LEAST_MAPPED_BYTES)
            if (path.name, status.st_ino, status.st_mtime_ns) not in self._checked:
                if zlib.crc32(content[:-4].data, zlib.crc32(path.name.encode())) != int.from_bytes(
                    content[-4:]
                ):
                    return None
                with suppress(OSError):
                    os.utime(path)  # It is in use.
                self._note_checked(path)
                let_go(content)
            file.seek(0)
            file.readline()
            tree, sizes = json.loads(file.readline())
            arrays, start = [], file.tell()
            for size in sizes:
                start += -start % _ALIGNMENT
                arrays.append(content[start : start + size])
                start += size
            return unpack(tree, arrays)
        return None

    def put(self, key: object, value: object, source: Version | None = None) -> None:
        """Keep a value, for as long as the `source` that it was read from does not change."""
        path, arrays = self._path(key, source), list[np.ndarray]()
        with suppress(OSError, TypeError):
            tree, sizes = pack(value, arrays), [len(array) for array in arrays]
            disk = shutil.disk_usage(self.folder)
            if disk.free - sum(sizes) < min(_LEAST_FREE_BYTES, disk.total // 10):
                return
            with _whole_or_not_at_all(path) as file:
                checksum = zlib.crc32(path.name.encode())
                opening = f"{json.dumps([self._maker, source])}\n{json.dumps([tree, sizes])}\n".encode()
                for part in (memoryview(opening), *(array.data for array in arrays)):
                    for piece in (memoryview(bytes(-file.tell() % _ALIGNMENT)), part):
                        file.write(piece)
                        checksum = zlib.crc32(piece, checksum)
                file.write(checksum.to_bytes(4))
            self._note_checked(path)

    def tidy(self) -> None:
        """Remove what can never be used again, and where this run has added entries, the longest unused."""
        with suppress(OSError):
            names = sorted(filter(_ENTRY.fullmatch, os.listdir(self.folder)))
            for _, alike in groupby(names, lambda name: name.partition("-")[0]):
                with suppress(OSError):  # Another run may be tidying too.
                    for path in self._spare_among([self.folder / name for name in alike]):
                        path.unlink(missing_ok=True)

    def _spare_among(self, paths: list[Path]) -> list[Path]:
        """They are from one source, or all from none."""
        status = {path: path.stat() for path in paths}
        paths = sorted(paths, key=lambda path: -status[path].st_mtime_ns)
        long_ago = self._start - _SECONDS_TO_WRITE * 10**9
        spare = [path for path in paths if path.suffix and status[path].st_mtime_ns < long_ago]
        used = [path for path in paths if not path.suffix and status[path].st_mtime_ns >= self._start]
        unused = [path for path in paths if not path.suffix and status[path].st_mtime_ns < self._start]
        is_current = {path: self._is_current(path) for path in unused}
        spare += [path for path in unused if not is_current[path]]
        if all(path.name in self._earlier for path in used):
            return spare
        unused, room = list(filter(is_current.get, unused)), sum(status[path].st_size for path in used)
        totals = accumulate(status[path].st_size for path in unused)
        return spare + [
            path for path, total in zip(unused, totals, strict=True) if total > _UNUSED_TO_USED * room
        ]

    def _is_current(self, path: Path) -> bool:
        with suppress(*_SIGNS_OF_DAMAGE), path.open("rb") as file:
            maker, source = json.loads(file.readline(1 << 16))
            return bool(maker == self._maker and (not source or Version.of(Path(source[0])) == tuple(source)))
        return False

    def _path(self, key: object, source: Version | None) -> Path:
        return self.folder / f"{_digest(source and source.path)[:16]}-{_digest(self._maker, source, key)}"

    def _note_checked(self, path: Path) -> None:
        status = path.stat()
        self._checked.add((path.name, status.st_ino, status.st_mtime_ns))


def _digest(*facts: object) -> str:
    return hashlib.sha256(ascii(facts).encode()).hexdigest()[:32]


def _content_of(file: BinaryIO, size: int, is_mapped: bool) -> np.ndarray:
    """Either way it can be written to, and so needs no compiled code of its own."""
    if is_mapped:
        return np.frombuffer(CacheMap(file.fileno(), 0, access=mmap.ACCESS_COPY), np.uint8)
    return np.fromfile(file, np.uint8, size)


@contextmanager
def _whole_or_not_at_all(path: Path) -> Iterator[BinaryIO]:
    """Unlike `replacing`, it does not wait for the disk, and only the owner may read the file."""
    descriptor, scratch = tempfile.mkstemp(".part", f"{path.name}.", path.parent)
    try:
        with open(descriptor, "wb") as file:
            yield file
        os.replace(scratch, path)
    finally:
        Path(scratch).unlink(missing_ok=True)
