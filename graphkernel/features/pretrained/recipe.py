"""All that decides an encoder's output, besides its name and its input."""

from collections.abc import Sequence
from typing import NamedTuple

from graphkernel._data.schema import ListOf, Number, Whole, require, stored
from graphkernel.features.pretrained.checkpoint import is_revision


@stored(
    "encoder_recipe", revision=str, layers=ListOf(Whole(1)), window=Whole(16, 4096), margin=Number(0, 0.25)
)
class Recipe(NamedTuple):
    """A loaded model keeps the one that it was trained with."""

    revision: str
    layers: Sequence[int]
    window: int  # The most frames or word pieces that are encoded at once, if the encoder takes so many.
    margin: float  # The share of a window, at either end, that is only context.

    def _check_stored(self) -> None:
        require(is_revision(self.revision), "an encoder's revision is neither a commit nor a digest")
        require(len(self.layers) > 0, "an encoder has no layers")
