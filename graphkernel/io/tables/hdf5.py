"""An HDF5 file of steps, which is known by what it holds."""

from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from graphkernel._runtime.errors import InputError
from graphkernel._runtime.wording import name_some
from graphkernel.io.dataset import Dataset
from graphkernel.io.hdf5 import Hdf5, opened
from graphkernel.io.tables import deeplabcut, nwb, sleap
from graphkernel.io.tables.header import ColumnChoice
from graphkernel.io.text import FilePath


def holds_steps(path: Path) -> bool:
    """Unlike a network's weights, or intervals alone. A damaged file counts, so that it is refused."""
    with suppress(InputError), opened(path) as file:
        reader = _reader_of(file)
        return bool(nwb.series_in(file)) if reader is nwb.read_series else reader is not None
    return True


def read_steps(path: FilePath, choice: ColumnChoice) -> Dataset:
    with opened(path) as file:
        if (reader := _reader_of(file)) is None:
            raise InputError(
                f"it is HDF5, but not from DeepLabCut, SLEAP, NWB or pandas. It holds "
                f"{name_some(list(file.root)) or 'nothing'}. Export its samples as CSV or NPZ.",
                path,
            )
        return reader(file, choice)


def _reader_of(file: Hdf5) -> Callable[[Hdf5, ColumnChoice], Dataset] | None:
    names = set(file.root)
    if "nwb_version" in {*file.root.attrs, *names}:
        return nwb.read_series
    if {"tracks", "node_names"} <= names:
        return sleap.read_analysis
    if {"frames", "instances", "metadata"} <= names:
        return sleap.read_project
    return deeplabcut.read_frame if deeplabcut.frames_in(file) else None
