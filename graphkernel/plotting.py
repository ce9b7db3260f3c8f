"""Pictures of a model's results."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes

from graphkernel.metrics import confusion_matrix

__all__ = ["plot_confusion"]

_MOST_LABELS_WITH_COUNTS = 15
_MOST_LABELS_NAMED = 120
_LONGEST_NAME = 24


def plot_confusion(y_true: Any, y_pred: Any, *, ax: Axes | None = None) -> Axes:
    """Draw what each true label was taken for, on `ax` or in a new figure, and return the axes.

    Colour shows the share of a row's steps, so that rare labels are as visible as common ones.
    """
    counts, labels = confusion_matrix(y_true, y_pred)
    shares = counts / np.maximum(1, counts.sum(axis=1, keepdims=True))
    if ax is None:
        from matplotlib import pyplot  # Only now, since it chooses a window system.

        side = float(np.clip(2.5 + 0.16 * len(labels), 5, 20))
        ax = pyplot.subplots(figsize=(side + 1, side), layout="compressed")[1]
    image = ax.imshow(shares, cmap="Blues", vmin=0, vmax=1)
    ax.figure.colorbar(image, ax=ax, shrink=0.7, label="Share of the true label's steps")
    ax.set(xlabel="Predicted label", ylabel="True label")
    if len(labels) <= _MOST_LABELS_NAMED:
        names = [_shortened(str(label)) for label in labels]
        rotation = 90 if max(map(len, names)) > 1 else 0
        ax.set_xticks(range(len(names)), names, rotation=rotation, fontsize="small", parse_math=False)
        ax.set_yticks(range(len(names)), names, fontsize="small", parse_math=False)
    if len(labels) <= _MOST_LABELS_WITH_COUNTS:
        for row, column in np.argwhere(counts):
            colour = "white" if shares[row, column] > 0.5 else "black"
            ax.text(
                column, row, str(counts[row, column]), ha="center", va="center", color=colour, size="small"
            )
    return ax


def _shortened(name: str) -> str:
    return name if len(name) <= _LONGEST_NAME else name[: _LONGEST_NAME - 1] + "\N{HORIZONTAL ELLIPSIS}"
