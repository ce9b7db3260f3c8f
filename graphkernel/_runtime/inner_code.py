"""A cheaper way through numba, for functions that only compiled code calls.

numba optimises every function together with all that it calls, and turns the lot into machine code. So the
innermost of six nested functions is compiled six times. Here it stays LLVM's intermediate code, which the
outermost function links in and optimises once.
"""

import inspect
from collections.abc import Callable
from functools import cache
from typing import Any

from numba import types
from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import Flags, compile_extra
from numba.core.registry import cpu_target
from numba.extending import lower_builtin, type_callable

from graphkernel._runtime.interrupts import holding_interrupts


class _Unfinished(JITCodeLibrary):
    def _optimize_functions(self, module: Any) -> None:
        module.data_layout = self._codegen._data_layout

    def _optimize_final_module(self) -> None:
        pass

    def _finalize_final_module(self) -> None:
        self._finalized = True


def register_inner(function: Callable[..., Any], options: dict[str, Any]) -> None:
    """Let compiled code call `function`, which is compiled with these options of `numba.jit`."""

    @cache
    @holding_interrupts()
    def code_for(arguments: tuple[Any, ...]) -> Any:
        flags = cpu_target.options.parse_as_flags(Flags(), options | {"no_cpython_wrapper": True})
        flags.no_compile = True
        contexts = cpu_target.typing_context, cpu_target.target_context
        library = _Unfinished(contexts[1].codegen(), function.__name__)
        return compile_extra(*contexts, function, arguments, None, flags, {}, library)

    def typer(*arguments: Any) -> Any:
        return code_for(tuple(map(_general, arguments))).signature

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        code = code_for(signature.args)
        context.add_linking_libs([code.library])
        return context.call_internal(builder, code.fndesc, signature, values)

    typer.pysig = inspect.signature(function)  # type: ignore[attr-defined]
    type_callable(function)(lambda context: typer)
    lower_builtin(function, types.VarArg(types.Any))(emit)


def _general(argument: Any) -> Any:
    """One type for all signed integers and their literals, each of which numba would compile for."""
    argument = types.unliteral(argument)
    return types.int64 if argument in types.signed_domain else argument
