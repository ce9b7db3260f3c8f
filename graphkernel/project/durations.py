"""Lengths of time as a user types them."""

import re

from graphkernel.io.tables.stamps import UNITS

_LENGTH = re.compile(r"(?:(\d+):([0-5]?\d):)?(\d*[.,]?\d+) ?([a-z]*)")


def seconds_in(length: str) -> float | None:
    """From seconds, hh:mm:ss, or a time such as 500ms or 2min. None if it is none of those."""
    found = _LENGTH.fullmatch(length.strip().lower())
    if not found or (found[4] and (found[1] or found[4] not in UNITS)):
        return None
    hours, minutes, number, unit = (part.replace(",", ".") for part in found.groups(""))
    return 3600 * float(hours or 0) + 60 * float(minutes or 0) + float(number) * UNITS[unit or "s"]
