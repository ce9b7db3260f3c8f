"""Reading a part of a sound file."""

from pathlib import Path

import numpy as np
import soundfile

from graphkernel._runtime.errors import InputError
from graphkernel.features.audio import mono_samples


class Excerpts:
    def __init__(self, file: Path, n_samples: int):
        self._file, self.n_samples = file, n_samples
        header = soundfile.info(str(file))
        can_seek = header.frames == n_samples and header.format not in ("MP3", "OGG")  # These seek roughly.
        self.held = None if can_seek else mono_samples(file, 0)[0]

    def read(self, first: int, stop: int) -> np.ndarray:
        """The mean of the channels, with zeros before the sound starts and after it ends."""
        samples, (low, high) = np.zeros(stop - first, np.float32), np.clip([first, stop], 0, self.n_samples)
        if low < high:
            inside = self._from_file(low, high) if self.held is None else self.held[low:high]
            samples[low - first : low - first + len(inside)] = np.nan_to_num(inside)
        return samples

    def _from_file(self, first: int, stop: int) -> np.ndarray:
        try:
            samples = soundfile.read(
                str(self._file), start=first, stop=stop, dtype="float32", always_2d=True
            )[0]
        except soundfile.LibsndfileError as error:
            raise InputError(f"it cannot be read as sound: {error.error_string}", self._file) from None
        return np.asarray(samples.mean(axis=1))
