"""Finding columns by name, whatever their case and spacing."""

import re
import unicodedata
from functools import lru_cache

from graphkernel._runtime.errors import InputError
from graphkernel._runtime.wording import name_some


def column_key(name: str) -> str:
    """What remains of a column's name when case and spacing do not count."""
    return re.sub(r"[\s_]+", " ", unicodedata.normalize("NFC", name)).strip().casefold()


@lru_cache(maxsize=16)
def find_columns(wanted: tuple[str, ...], present: tuple[str, ...]) -> tuple[int, ...]:
    """Where each wanted column is. An exact name wins, so that `x` and `X` can be different columns."""
    alike: dict[str, list[int]] = {}
    for position, name in enumerate(present):
        alike.setdefault(column_key(name), []).append(position)
    positions: dict[int, str] = {}
    for name in wanted:
        candidates = alike.get(column_key(name), [])
        found = [position for position in candidates if present[position] == name] or candidates
        if not found:
            raise InputError(f"there is no column {name!r}. The columns are {name_some(present)}.")
        if len(found) > 1:
            raise InputError(f"columns {found[0] + 1} and {found[1] + 1} are both called {name!r}.")
        if found[0] in positions:
            raise InputError(f"one column, {present[found[0]]!r}, is asked for twice.")
        positions[found[0]] = name
    return tuple(positions)
