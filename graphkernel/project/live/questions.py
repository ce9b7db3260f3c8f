"""What keeps the data from being used, and the answers that a person can give to it."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from graphkernel._runtime.errors import InputError, options_named_in, reworded
from graphkernel.project.options import Options

# The options that an answer may set. None names a file, so a page cannot send us to one.
_WORDS = {
    "time_column": "The time is in the column",
    "rate": "Rows a second",
    "date_column": "The day is in the column",
    "sheet": "The data is on the sheet",
    "join": "Join the files whose names differ in",
    "time_format": "The times are",
    "decimal": "The decimal mark is",
    "ignore_columns": "Leave out the column",
    "label_column": "The labels are in the column",
    "sequence_column": "The recordings are named in the column",
    "group_column": "The people or animals are named in the column",
    "tier": "Use the tier",
    "annotation_offset": "The annotations' zero is at",
    "annotation_times": "The annotations' times count",
    "time_zone": "The time zone is",
    "background": "Nothing happens in it. Call that",
    "partial": "It is just not labelled yet",
    "features": "Take the rows as",
    "resample": "Train at this many rows a second",
    "sample_rate": "Train at this many samples a second",
}
_QUOTED = re.compile(r"(?<!\w)'([^'\n]+)'(?!\w)")


class Choice(NamedTuple):
    option: str
    words: str
    values: Sequence[str] = ()  # Those to offer.
    is_open: bool = False  # Whether another may be typed.


class Problem(NamedTuple):
    """With `choices` it is a question."""

    message: str
    choices: Sequence[Choice] = ()
    file: str | None = None  # The name of a file that is left out because of it.

    @classmethod
    def of(cls, error: Exception | str, file: str | None = None) -> "Problem":
        """An error names the options that resolve it, and those become the choices."""
        has_reason = isinstance(error, OSError) and error.strerror
        message = _failure_in_words(error) if isinstance(error, OSError) and has_reason else str(error)
        named: dict[str, list[str]] = {}
        for option, value in options_named_in(message):
            named.setdefault(option, []).extend([value.strip("'\"")] if value else [])
        if "background" in named and "partial" in named:
            return BLANK_TIME
        for option in ("tier", "sheet"):
            if named.get(option) == []:
                named[option] = _QUOTED.findall(message)
        choices = [_choice(option, values) for option, values in named.items() if option in _WORDS]
        return cls(reworded(message, _in_words), choices, file)


BLANK_TIME = Problem(
    "What does time without a label mean? If you mark only events, the model needs a name for the rest.",
    [Choice("background", _WORDS["background"], ["none"], True), Choice("partial", _WORDS["partial"])],
)


def clock_question(columns: Sequence[str], rate: float | None) -> Problem:
    """`columns` look like a clock, and `rate` is that of a video."""
    return Problem(
        "How does time pass in these tables? Without a clock, time is counted in rows, and annotations in "
        "seconds are not read.",
        [
            Choice("time_column", _WORDS["time_column"], columns, True),
            Choice("rate", _WORDS["rate"], [f"{rate:.6g}"] if rate else [], True),
        ],
    )


def answer_as_options(option: str, value: str) -> Options:
    if option not in _WORDS:
        raise InputError(f"{option!r} cannot be set from the screen.")
    return Options.of({option: True if option == "partial" else value.strip()})


def _choice(option: str, values: list[str]) -> Choice:
    return Choice(option, _WORDS[option], list(dict.fromkeys(values)), is_open=not values)


def _in_words(option: str, value: str) -> str:
    """One that the screen cannot set is a flag of the command."""
    name = f"the {option.replace('_', ' ')}" if option in _WORDS else f"--{option.replace('_', '-')}"
    return name if value in ("", "True") else f"{name} {value}"


def _failure_in_words(error: OSError) -> str:
    return f"{error.filename}: {error.strerror}." if error.filename else f"{error.strerror}."
