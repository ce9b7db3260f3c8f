"""Compiled code on disk. The cache only saves time, so nothing that befalls it may change or stop a run."""

import hashlib
import pickle
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

import numba
from numba.core.caching import FunctionCache
from numba.core.runtime import rtsys
from numba.core.serialize import dumps

_CHECKSUM_BYTES = hashlib.sha256().digest_size


class CodeCache(FunctionCache):
    """numba's cache, in the folder that numba chooses. What cannot be read or written is compiled afresh."""

    def __init__(self, function: Callable[..., Any]):
        super().__init__(function)
        version = numba.__version__, self._impl.locator.get_source_stamp()
        self._cache_file = _CheckedFiles(Path(self.cache_path), self._impl.filename_base, version)

    def load_overload(self, signature: Any, context: Any) -> Any:
        with suppress(Exception):  # Even a whole file may not unpickle, after a library has changed.
            # numba's own method first imports all that compiling needs, and running needs only this.
            rtsys.initialize(context)
            return self._load_overload(signature, context)

    def save_overload(self, signature: Any, result: Any) -> None:
        with suppress(OSError):
            super().save_overload(signature, result)


class _CheckedFiles:
    """A file for each signature, which starts with a checksum of its key and its contents.

    numba's own files have none, so it would run damaged machine code. Its index can also come to name another
    signature's code, when a write fails or two processes write at once.
    """

    def __init__(self, folder: Path, stem: str, version: Any):
        self.folder, self.stem, self.version = folder, stem, version

    def load(self, key: Any) -> Any:
        stored = self._path(key).read_bytes()
        checksum, contents = stored[:_CHECKSUM_BYTES], stored[_CHECKSUM_BYTES:]
        return pickle.loads(contents) if checksum == self._checksum(key, contents) else None

    def save(self, key: Any, code: Any) -> None:
        contents, path = dumps(code), self._path(key)
        path.unlink(missing_ok=True)  # The old file may be read-only.
        path.write_bytes(self._checksum(key, contents) + contents)

    def _path(self, key: Any) -> Path:
        return self.folder / f"{self.stem}.{hashlib.sha256(repr(key).encode()).hexdigest()[:8]}.nbc"

    def _checksum(self, key: Any, contents: bytes) -> bytes:
        return hashlib.sha256(repr((self.version, key)).encode() + contents).digest()
