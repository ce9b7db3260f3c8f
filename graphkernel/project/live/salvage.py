"""Going on without the files that cannot be read."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TypeVar

from graphkernel.project.live.questions import Problem
from graphkernel.project.stock import Stock

Value = TypeVar("Value")

_FILES_TO_TRY = 5  # If so many at the start all raise a question, it is one about the whole folder.


def without_bad_files(
    work: Callable[[], Value], files: Sequence[Path], stock: Stock, problems: dict[Path, Problem]
) -> Value:
    """Do `work`, and again without each file that an error blames. Those are added to `problems`."""
    left_out: list[Path] = []
    errors: list[Exception] = []
    while True:
        try:
            value = work()
        except (ValueError, OSError) as error:
            errors.append(error)
            rest = [file for file in files if file not in stock.left_out]
            file = _blamed(error, rest)
            is_general = len(left_out) == _FILES_TO_TRY and left_out == list(files[:_FILES_TO_TRY])
            if file is None or len(rest) == 1 or (is_general and Problem.of(error).choices):
                stock.left_out.difference_update(left_out)
                raise next((each for each in errors if file and Problem.of(each).choices), error) from None
            stock.left_out.add(file)
            left_out.append(file)
        else:
            problems |= {
                file: Problem.of(error, file.name) for error, file in zip(errors, left_out, strict=True)
            }
            return value


def _blamed(error: Exception, files: Sequence[Path]) -> Path | None:
    """The file that the message names first."""
    place = getattr(error, "place", None) or getattr(error, "filename", None)
    message = f"{place or ''} {error}"
    named = [file for file in files if str(file) in message]
    return min(named, key=lambda file: (message.index(str(file)), -len(str(file))), default=None)
