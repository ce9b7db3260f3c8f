"""Data sets of linked documents, which users fetch themselves."""

import os
from typing import Any

import numpy as np
from sklearn.utils import Bunch

from graphkernel.datasets.external import _locate
from graphkernel.io import read_linqs

_UNIVERSITIES = ("cornell", "texas", "washington", "wisconsin")


def load_cora(folder: str | os.PathLike[str] | None = None, *, return_X_y: bool = False) -> Any:
    """One graph of 2,708 papers in 7 classes, with an edge from each paper to those that it cites.

    `folder` holds `cora.content` and `cora.cites`, and is by default `$GRAPHKERNEL_DATA/cora`.

    Returns
    -------
    Bunch, or `(data, target)` with `return_X_y`
        `data`, a 1-D object array of one `networkx.DiGraph`, whose nodes' features tell which of 1,433
        words they contain; `target`, one of a dict from node to label; and `names`.
    """
    return _load("cora", ("cora",), folder, return_X_y)


def load_webkb(folder: str | os.PathLike[str] | None = None, *, return_X_y: bool = False) -> Any:
    """The web sites of four universities, with 877 pages in 5 classes and an edge for each hyperlink.

    `folder` holds a `.content` and a `.cites` file for each, and is by default `$GRAPHKERNEL_DATA/webkb`.

    Returns
    -------
    Bunch, or `(data, target)` with `return_X_y`
        As from `load_cora`, with four graphs and 1,703 words. `names` are the universities.
    """
    return _load("webkb", _UNIVERSITIES, folder, return_X_y)


def _load(name: str, graphs: tuple[str, ...], folder: str | os.PathLike[str] | None, return_X_y: bool) -> Any:
    root = _locate(name, folder, f"{graphs[0]}.content")
    parts = [read_linqs(root / f"{graph}.content") for graph in graphs]
    data, target = (
        np.concatenate([part.data for part in parts]),
        np.concatenate([part.target for part in parts]),
    )
    return (data, target) if return_X_y else Bunch(data=data, target=target, names=list(graphs))
