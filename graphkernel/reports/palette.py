"""A colour for each label."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Self

import numpy as np

if TYPE_CHECKING:  # The screen needs only the colours, and must start quickly.
    from graphkernel.reports.bouts import Bouts

# The first seven are Okabe and Ito's, which colour-blind readers can tell apart.
_DISTINCT = (
    *("#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00", "#f0e442", "#332288", "#882255"),
    *("#99dd88", "#8c6d31", "#c9b3f5", "#004d40", "#ffb8a8", "#9b30d9", "#7fe5e0", "#999933", "#ff2e7e"),
)
_SHARED, _BACKGROUND = "#555b63", "#dcdfe3"
COLOURS = (*_DISTINCT, _SHARED, _BACKGROUND)
SHARED, BACKGROUND = COLOURS.index(_SHARED), COLOURS.index(_BACKGROUND)


@dataclass(frozen=True)
class Palette:
    """More colours could not be told apart, so the labels with least time share one."""

    colours: np.ndarray  # For each label, a place in `COLOURS`.
    legend: dict[int, str]  # What each colour in use stands for.

    @classmethod
    def of(cls, labels: list[str], by_time: np.ndarray, background: str | None) -> Self:
        """Colours go by the labels' own order, so that reports on other data agree as far as they can."""
        own = sorted([code for code in by_time.tolist() if labels[code] != background][: len(_DISTINCT)])
        colours = np.array([BACKGROUND if label == background else SHARED for label in labels])
        colours[own] = np.arange(len(own))
        legend = {int(colour): label for colour, label in zip(colours, labels, strict=True)}
        if (n_sharing := np.count_nonzero(colours == SHARED)) > 1:
            legend[SHARED] = f"{n_sharing:,} other labels"
        return cls(colours, dict(sorted(legend.items())))

    def shares(self, bouts: "Bouts") -> dict[int, float]:
        """Each colour's share of the time of these bouts."""
        times = np.bincount(self.colours[bouts.codes], bouts.lengths)
        return {colour: time / times.sum() for colour, time in enumerate(times.tolist()) if time}


def ink_on(colour: str) -> str:
    """Black or white, whichever reads better."""
    return "#000" if np.dot(list(bytes.fromhex(colour[1:])), [0.299, 0.587, 0.114]) > 125 else "#fff"
