"""A sound at any scale: its waveform, its spectrogram, and a clip to play."""

import threading
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy import fft

from graphkernel._runtime.errors import InputError
from graphkernel._runtime.events import progress
from graphkernel.io.sound.excerpts import Excerpts
from graphkernel.project.live.traces import Range, Traces

MOST_SAMPLES_IN_A_CLIP = 1 << 23
_HOP = 1024  # Samples in a column of the index. Any finer picture is made from the file.
_COLUMNS_AT_A_TIME = 1024
_WINDOW_SECONDS = 0.008
_LEVELS_IN_A_DECIBEL = 2  # A spectrogram is of bytes, where 255 is full scale.


class Spectra:
    ranges = (Range(-1.0, 1.0),)

    def __init__(self, file: Path, duration: float, rate: float):
        self.rate, self._sound = rate, Excerpts(file, round(duration * rate))
        self._window = int(2 ** np.clip(np.ceil(np.log2(rate * _WINDOW_SECONDS)), 6, 9))
        self._index: tuple[Traces, np.ndarray] | None = None
        self._indexing = threading.Lock()
        self.n_bytes = self._sound.n_samples * (1 if self._sound.held is None else 16) // 4

    def picture(self, start: float, end: float, width: int, channels: Sequence[int]) -> np.ndarray:
        """The waveform, as `Traces` gives it."""
        if self._is_coarse(start, end, width):
            traces = self._indexed()[0]
        else:
            first, stop = np.clip(
                [start * self.rate - 1, end * self.rate + 2], 0, self._sound.n_samples
            ).astype(int)
            traces = Traces(
                np.arange(first, stop) / self.rate, self._sound.read(first, stop)[:, None], self.ranges
            )
        return traces.picture(start, end, width, [0])

    def spectrogram(self, start: float, end: float, width: int) -> np.ndarray:
        """A row for each pitch from 0 to half the rate. A column has its loudest, so a brief call shows."""
        if not self._is_coarse(start, end, width):
            return self._columns(start * self.rate, end * self.rate, width).T
        index, picture = self._indexed()[1], np.zeros((width, self._window // 2 + 1), np.uint8)
        edges = (np.linspace(start, end, width + 1) * self.rate // _HOP).clip(0, len(index)).astype(int)
        for column in np.flatnonzero(np.diff(edges)):
            picture[column] = index[edges[column] : edges[column + 1]].max(axis=0)
        return picture.T

    def clip(self, start: float, end: float) -> np.ndarray:
        first, stop = round(start * self.rate), round(end * self.rate)
        if stop - first > MOST_SAMPLES_IN_A_CLIP:
            raise InputError(
                f"At most {MOST_SAMPLES_IN_A_CLIP / self.rate:.0f} s of this sound play at a time."
            )
        return self._sound.read(first, stop)[None]

    def _is_coarse(self, start: float, end: float, width: int) -> bool:
        return (end - start) * self.rate > width * _HOP

    def _columns(self, first: float, stop: float, width: int) -> np.ndarray:
        window = self._window
        per_column = int(np.ceil((stop - first) / width / (window / 2)))
        starts = np.linspace(first, stop, 2 * width * per_column + 1)[1::2].astype(np.int64) - window // 2
        samples = self._sound.read(starts[0], starts[-1] + window)
        taper = (np.hanning(window) * 4 / window).astype(np.float32)
        sizes = np.abs(fft.rfft(sliding_window_view(samples, window)[starts - starts[0]] * taper))
        decibels = 20 * np.log10(sizes.reshape(width, per_column, -1).max(axis=1) + 1e-9)
        return (255 + _LEVELS_IN_A_DECIBEL * decibels).clip(0, 255).astype(np.uint8)

    def _indexed(self) -> tuple[Traces, np.ndarray]:
        with self._indexing:
            if self._index is None:
                self._index = self._new_index()
            return self._index

    def _new_index(self) -> tuple[Traces, np.ndarray]:
        n_samples, spectra, extremes = self._sound.n_samples, [], []
        with progress("Indexing the sound") as advance:
            for first in range(0, max(1, n_samples), _HOP * _COLUMNS_AT_A_TIME):
                width = int(np.clip(-((first - n_samples) // _HOP), 1, _COLUMNS_AT_A_TIME))
                spectra.append(self._columns(first, first + width * _HOP, width))
                blocks = self._sound.read(first, first + width * _HOP).reshape(width, _HOP)
                extremes.append(np.column_stack([blocks.min(axis=1), blocks.max(axis=1)]).ravel())
                advance(first / max(1, n_samples), "")
        values = np.concatenate(extremes)[:, None]
        times = np.arange(len(values)) // 2 * _HOP / self.rate
        return Traces(times, values, self.ranges), np.vstack(spectra)
