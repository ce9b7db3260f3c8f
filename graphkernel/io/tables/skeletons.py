"""The edges between the points of a pose."""

import re
from collections.abc import Sequence
from pathlib import Path

from graphkernel.io.text import first_lines

# In the YAML that DeepLabCut writes, an edge is a list of two names, on two lines or in brackets.
_SKELETON = re.compile(r"^skeleton: *(.*(?:\n[-# ].*|\n(?=\n))*)", re.MULTILINE)
_NAME = r"""['"]?([^\n,\[\]'"#]+?)['"]?"""
_EDGE = re.compile(rf"- +- +{_NAME} *\n +- +{_NAME} *$|\[ *{_NAME} *, *{_NAME} *\]", re.MULTILINE)


def skeleton_of(
    file: Path, own: Sequence[Sequence[str]], channels: Sequence[str]
) -> tuple[tuple[str, str], ...]:
    """The file's `own` edges or else its DeepLabCut project's, between points that the channels have."""
    points = dict.fromkeys(
        name[:-2] for name in channels if name.endswith("_x") and f"{name[:-1]}y" in channels
    )
    if points and not own:  # With several animals, a point's name starts with its animal's.
        own = [
            (point, point.removesuffix(one) + other)
            for one, other in _of_project(file)
            for point in points
            if point == one or (one not in points and point.endswith(f"_{one}"))
        ]
    return tuple((one, other) for one, other in own if one in points and other in points)


def _of_project(file: Path) -> list[tuple[str, str]]:
    """DeepLabCut leaves poses beside their video, which is usually in a folder of the project."""
    for settings in filter(Path.is_file, (each / "config.yaml" for each in file.absolute().parents[:2])):
        if found := _SKELETON.search("\n".join(first_lines(settings))):
            return [(a or c, b or d) for a, b, c, d in _EDGE.findall(found[1])]
    return []
