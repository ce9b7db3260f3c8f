"""HDF5 files through h5py, which runs no code from them. Only what is in the file itself is read."""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import h5py
import numpy as np

from graphkernel._runtime.errors import InputError
from graphkernel.io.text import FilePath, check_size
from graphkernel.io.unread import refuse_if_known

# What h5py raises for a damaged file, and what our readers meet in one that lacks a part or has a wrong one.
_FAULTS = (OSError, RuntimeError, LookupError, ValueError, TypeError, AttributeError, ArithmeticError)
_MOST_LINKS = 16  # In a row.


class Hdf5:
    """It counts what is read, and refuses before that passes the limit of a file's size."""

    def __init__(self, root: h5py.File, path: FilePath):
        self.root, self.path, self._size = root, path, 0

    def find(self, name: str, group: h5py.Group | None = None, depth: int = 0) -> h5py.HLObject | None:
        """As h5py's `get`, which would follow a link to another file."""
        node = self.root if group is None or name.startswith("/") else group
        for part in filter(None, name.split("/")):
            link = node.get(part, getlink=True) if isinstance(node, h5py.Group) else None
            if link is None:
                return None
            if isinstance(link, h5py.ExternalLink) or depth > _MOST_LINKS:
                raise self._elsewhere(f"{node.name.rstrip('/')}/{part}")
            node = self.find(link.path, node, depth + 1) if isinstance(link, h5py.SoftLink) else node[part]
        return node

    def dataset(self, name: str, group: h5py.Group | None = None) -> h5py.Dataset:
        if not isinstance(dataset := self.find(name, group), h5py.Dataset):
            raise InputError(f"it is damaged: {(group or self.root).name} lacks {name!r}.", self.path)
        if dataset.is_virtual or dataset.external:
            raise self._elsewhere(dataset.name)
        return dataset

    def read(self, name: str, group: h5py.Group | None = None, columns: slice | None = None) -> np.ndarray:
        dataset = self.dataset(name, group)
        shape = dataset.shape if columns is None else (len(dataset), columns.stop - columns.start)
        self.reserve(max(math.prod(shape), math.prod(dataset.chunks or ())), dataset.dtype.itemsize)
        pipeline = dataset.id.get_create_plist()
        for code, _, _, method in map(pipeline.get_filter, range(pipeline.get_nfilters())):
            if not h5py.h5z.filter_avail(code):
                raise InputError(
                    f"{dataset.name} is compressed with {as_text(method) or code}, which is not read. Save "
                    "it again with gzip, or with no compression.",
                    self.path,
                )
        return np.asarray(dataset[()] if columns is None else dataset[:, columns])

    def texts(self, name: str, group: h5py.Group | None = None) -> list[str]:
        """Empty if there is no such dataset."""
        return [] if self.find(name, group) is None else list(map(as_text, self.read(name, group).ravel()))

    def reserve(self, n_values: int, value_bytes: int = 8) -> None:
        self._size += int(n_values) * max(8, value_bytes)
        check_size(self.path, self._size)

    def groups(self) -> list[h5py.Group]:
        """At any depth, in order of name. Links are not followed."""
        found: list[h5py.HLObject] = []
        self.root.visititems(lambda _, node: found.append(node))
        return [node for node in found if isinstance(node, h5py.Group)]

    def _elsewhere(self, name: str) -> InputError:
        return InputError(
            f"{name} is kept in another file, which is not opened. Export it all as one file.", self.path
        )


@contextmanager
def opened(path: FilePath) -> Iterator[Hdf5]:
    with Path(path).open("rb") as file:
        refuse_if_known(Path(path))  # MATLAB's files are HDF5 too.
        try:
            with h5py.File(file, "r") as root:
                yield Hdf5(root, path)
        except InputError:
            raise
        except _FAULTS as error:
            fault = "is cut short" if "truncated file" in str(error) else "is damaged, or is no HDF5 file"
            raise InputError(f"{path} {fault}: {error}", path) from None


def as_text(value: object) -> str:
    return value.decode(errors="replace") if isinstance(value, bytes) else str(value)


def attribute(node: h5py.HLObject, name: str) -> str:
    return as_text(node.attrs.get(name, ""))
