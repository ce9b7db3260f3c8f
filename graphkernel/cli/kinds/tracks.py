"""Which annotation files `predict` may write into."""

from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING

from graphkernel.cli.destinations import Output, check_destination
from graphkernel.cli.options import flags_given

if TYPE_CHECKING:
    from graphkernel.io.annotations.annotation import Annotation

_TRACK = Output("an annotation", lambda _: True)  # `check_track` judges by the labels in it.


def check_track(
    path: Path,
    tier: str | None,
    inputs: Iterable[Path],
    *,
    overwrite: bool,
    is_resumed: bool = False,
    known: "Annotation | None",
    own_annotations: list[Path],
    sound: Path | None = None,
) -> "Annotation":
    """The annotation to write at `path`, unless that would lose labels which may have taken hours to give.

    `known` is the annotation whose gaps are filled, and `own_annotations` all those of the same recording.
    """
    from graphkernel.io.annotations.annotation import Annotation

    # An interrupted run may have written it. Then it is ours to replace, unless somebody has touched it.
    if path.exists() and not (overwrite or (is_resumed and _is_untouched(path, tier, sound))):
        raise ValueError(f"{path} exists. Choose another --output, or write into it with --overwrite.")
    if path.parent.exists():
        check_destination(path, _TRACK, inputs)
    try:
        track = Annotation.to_write_in(path, tier, sound)
    except ValueError as error:
        raise ValueError(
            f"Will not write over {path}, which cannot be read as an annotation. {error}"
        ) from None
    if not path.is_file() or (known is not None and path.samefile(known.path)):
        return track
    if flags_given(["keep_known"]):
        if not track.is_copy and track.holds_more_than(known):
            raise ValueError(
                f"Will not write over {path}: it holds labels of its own, which --keep-known would not keep. "
                "Choose another --output, or to keep them name its folder with --annotations."
            )
    elif track.given and any(map(path.samefile, own_annotations)):
        raise ValueError(
            f"Will not write over {path}, which holds its recording's own labels. "
            "Fill in its gaps with --keep-known, or choose another --output or --tier."
        )
    return track


def _is_untouched(path: Path, tier: str | None, sound: Path | None) -> bool:
    from graphkernel.io.annotations.annotation import Annotation

    try:
        return Annotation.to_write_in(path, tier, sound).is_copy
    except ValueError:
        return False
