"""Going through an array that is mapped from the cache, without keeping all of it in memory."""

import mmap

import numpy as np


def let_go(array: object) -> None:
    """Give back the pages that have been read. They are read again when they are needed."""
    while isinstance(array, np.ndarray | memoryview):
        array = array.base if isinstance(array, np.ndarray) else array.obj
    if isinstance(array, CacheMap) and hasattr(mmap, "MADV_DONTNEED"):
        array.madvise(mmap.MADV_DONTNEED)


class CacheMap(mmap.mmap):
    """Unlike a map of the user's, it is known to be only read."""
