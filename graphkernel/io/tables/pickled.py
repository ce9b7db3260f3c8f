"""The lists and tuples of text that pandas pickles into HDF5 attributes, read without unpickling."""

import pickletools
from typing import NamedTuple

_PLAIN = ("UNICODE", "STRING", "INT", "LONG", "FLOAT", "NONE")
# What NumPy's own strings are pickled with. Nothing by these names is imported or called.
_KNOWN = ("numpy.core.multiarray scalar", "numpy._core.multiarray scalar", "numpy dtype", "_codecs encode")


class _Name(NamedTuple):
    text: str


def plain_value(pickle: bytes) -> object:
    """It raises ValueError for anything else, such as a call. PyTables always writes protocol 0."""
    stack: list[object] = []
    marks: list[int] = []
    memo: dict[object, object] = {}
    for opcode, argument, _ in pickletools.genops(pickle):
        match opcode.name, stack[-2:]:
            case name, _ if name in _PLAIN:
                stack.append(argument)
            case "MARK", _:
                marks.append(len(stack))
            case "LIST" | "TUPLE" as name, _ if marks:
                items = stack[(start := marks.pop()) :]
                stack[start:] = [items if name == "LIST" else tuple(items)]
            case "APPEND", [list() as items, _]:
                items.append(stack.pop())
            case "PUT", [*_, last]:
                memo[argument] = last
            case "GET", _ if argument in memo:
                stack.append(memo[argument])
            case "GLOBAL", _ if argument in _KNOWN:
                stack.append(_Name(str(argument).split()[1]))
            case "REDUCE", [_Name("dtype"), (str() as kind, *_)] if kind.startswith("U"):
                stack[-2:] = [_Name("text")]
            case "BUILD", [_Name("text"), _]:
                stack.pop()
            case "REDUCE", [_Name("encode"), (str() as text, "latin1")]:
                stack[-2:] = [text.encode("latin-1")]
            case "REDUCE", [_Name("scalar"), (_Name("text"), bytes() as content)]:
                stack[-2:] = [content.decode("utf-32-le")]
            case "STOP", [value]:
                return value
            case name, _:
                raise ValueError(f"it has the instruction {name}")
    raise ValueError("it has no end")
