"""The one way in which this package compiles a function."""

import hashlib
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast

import numba

Function = TypeVar("Function", bound=Callable[..., Any])

# Sums may be reordered, which lets them vectorise. Infinities keep their meaning.
_SAFE_FAST_MATH = {"reassoc", "contract", "nsz"}


def compiled(function: Function) -> Function:
    """Compile `function` on first call, free of the GIL, and cache the result where a folder is writable.

    A compiled function may call those of its own package only. numba notices a change to the caller's
    file alone, so the cache entry is named after every compiled source of the package.
    """
    function.__qualname__ += "_" + _package_digest(Path(function.__code__.co_filename).parent)
    options = {"nogil": True, "fastmath": _SAFE_FAST_MATH, "error_model": "numpy"}
    try:
        return cast(Function, numba.jit(cache=True, **options)(function))
    except RuntimeError:  # No writable cache folder.
        return cast(Function, numba.jit(**options)(function))


@cache
def _package_digest(folder: Path) -> str:
    sources = (path.read_bytes() for path in sorted(folder.glob("*.py")))
    return hashlib.sha256(b"".join(text for text in sources if b"@compiled" in text)).hexdigest()[:8]
