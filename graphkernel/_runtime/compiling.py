"""The one way in which this package compiles a function."""

import gc
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, TypeVar, cast

import numba

from graphkernel._runtime.code_cache import CodeCache
from graphkernel._runtime.compile_notice import give_notice
from graphkernel._runtime.inner_code import register_inner
from graphkernel._runtime.interrupts import holding_interrupts
from graphkernel._runtime.sources import source_digest

Function = TypeVar("Function", bound=Callable[..., Any])

# Sums may be reordered, which lets them vectorise. Infinities keep their meaning.
_SAFE_FAST_MATH = {"reassoc", "contract", "nsz"}
_OPTIONS: dict[str, Any] = {"fastmath": _SAFE_FAST_MATH, "error_model": "numpy", "no_cfunc_wrapper": True}


def compiled(function: Function) -> Function:
    """Compile `function` on first call, free of the GIL, and cache the result where a folder is writable.

    numba would miss a change to a callee in another file, so the cache entry is named after those sources.
    """
    return _jit(function, _nrt=True)


def compiled_leaf(function: Function) -> Function:
    """Like `compiled`, for a hot function that creates no array: it skips numba's reference counting."""
    return _jit(function, _nrt=False)


def compiled_inner(function: Function) -> Function:
    """For a function that creates no array and that only compiled code calls, as part of which it compiles.

    That is far quicker than nesting `compiled` functions. Called from Python, it runs as plain Python.
    """
    register_inner(function, _OPTIONS | {"_nrt": False})
    return function


def _jit(function: Function, **options: Any) -> Function:
    function.__qualname__ += "_" + source_digest(Path(function.__code__.co_filename))
    dispatcher = numba.jit(nogil=True, **_OPTIONS, **options)(function)
    if dispatcher is not function:  # NUMBA_DISABLE_JIT leaves it as it is.
        dispatcher.compile = holding_interrupts()(dispatcher.compile)
        dispatcher._compiler.compile = _compiling(dispatcher)(dispatcher._compiler.compile)
        with suppress(RuntimeError):  # No writable cache folder.
            dispatcher._cache = CodeCache(function)
    return cast(Function, dispatcher)


@contextmanager
def _compiling(dispatcher: Any) -> Iterator[None]:
    """Entered under numba's lock, and only if the cache does not have the code."""
    give_notice(is_cached=isinstance(dispatcher._cache, CodeCache))
    was_collecting = gc.isenabled()
    gc.disable()  # The compiler's many small objects would set off one full collection after another.
    try:
        yield
    finally:
        if was_collecting:
            gc.enable()
