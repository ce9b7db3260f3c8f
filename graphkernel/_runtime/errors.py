"""The one error for bad input, and how messages name an option."""

import os
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager

# Errors, warnings and notes name an option as Python takes it, in backticks: `rate=` or `decimal=','`.
_OPTION = re.compile(r"`([A-Za-z_]+)=([^`\n]*)`")


class InputError(ValueError):
    """Data, a file or a setting that cannot be used. The message names the cause.

    Attributes
    ----------
    place : str or None
        Where the fault is, such as a file with its line and column.
    option : str or None
        The option that resolves it, by its name in Python.

    Examples
    --------
    >>> error = InputError("the time never advances. Give `rate=`.", "day1.csv, line 2")
    >>> str(error), error.option
    ('day1.csv, line 2: the time never advances. Give `rate=`.', 'rate')
    """

    def __init__(self, message: str, place: str | os.PathLike[str] | None = None):
        self.place = None if place is None else os.fspath(place)
        super().__init__(message if self.place is None or self.place in message else f"{place}: {message}")

    @property
    def option(self) -> str | None:
        return found[1] if (found := _OPTION.search(str(self))) else None


class UsageError(InputError):
    """Options that do not go together, or do not suit this kind of data."""


def reworded(message: str, word: Callable[[str, str], str | None]) -> str:
    """With each option as a front end words it, given its name and value. None leaves it as it is."""
    return _OPTION.sub(lambda found: word(found[1], found[2]) or found[0], message)


def options_named_in(message: str) -> list[tuple[str, str]]:
    """Each name with its value as Python writes it, which may be empty."""
    return _OPTION.findall(message)


@contextmanager
def naming(place: str | os.PathLike[str] | None) -> Iterator[None]:
    """An error in this block names the file, or other part, that it is about."""
    try:
        yield
    except ValueError as error:
        if place is None or str(place) in str(error):
            raise
        raise InputError(str(error), place) from error


@contextmanager
def renaming(**names: str) -> Iterator[None]:
    """For a function whose arguments are not called what the options are: errors then name the arguments."""
    try:
        yield
    except InputError as error:
        error.args = (reworded(str(error), lambda name, value: f"`{names.get(name, name)}={value}`"),)
        raise
