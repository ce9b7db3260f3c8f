"""Sound as one channel of samples, and its division into frames."""

import math
import os
from collections.abc import Iterator
from contextlib import contextmanager
from numbers import Real
from typing import Any

import numpy as np
import soundfile

MAX_SAMPLES = 1_000_000_000  # In each channel of one recording: 17 hours at 16 kHz, nearly 6 at 48 kHz.
_BLOCK_SAMPLES = 1 << 20


def frame_times(duration: float, frame_step: float) -> np.ndarray:
    """The centre of each frame, in seconds. Frame i stands for the time from i to i + 1 steps."""
    return (np.arange(math.ceil(duration / frame_step - 0.5)) + 0.5) * frame_step


def duration_of(path: str | os.PathLike[str]) -> float:
    """A sound file's length in seconds, from its header."""
    with _opened(path) as sound:
        return float(sound.frames / sound.samplerate)


def mono_samples(recording: Any, index: int) -> tuple[np.ndarray, int]:
    """The mean of the channels, from -1 to 1, and the sample rate of a path or a pair (samples, rate)."""
    rate: float
    if isinstance(recording, str | os.PathLike):
        place, (samples, rate) = os.fspath(recording), _read_mono(recording)
    elif isinstance(recording, tuple | list) and len(recording) == 2 and isinstance(recording[1], Real):
        place, rate = f"Recording {index}", float(recording[1])
        if not (rate > 0 and rate.is_integer()):
            raise ValueError(f"{place} has the sample rate {rate:g}, which is not a positive whole number.")
        samples = _as_mono(np.asarray(recording[0]), place)
    else:
        raise ValueError(
            f"Recording {index} must be the path of a sound file or a pair (samples, sample rate), "
            f"not {type(recording).__name__}."
        )
    if not np.isfinite(samples).all():
        raise ValueError(f"{place} holds NaN or infinity at sample {np.argmin(np.isfinite(samples))}.")
    return samples, int(rate)


def _as_mono(samples: np.ndarray, place: str) -> np.ndarray:
    is_transposed = samples.ndim == 2 and 0 < samples.shape[0] < samples.shape[1]
    if samples.ndim not in (1, 2) or is_transposed or samples.dtype.kind not in "fiu":
        raise ValueError(
            f"{place} must be numbers of shape (samples,) or (samples, channels), "
            f"not {samples.dtype} of shape {samples.shape}."
        )
    if samples.dtype.kind != "f":  # Integer samples span the whole range of their type, as in a WAV file.
        half_range = 2.0 ** (8 * samples.itemsize - 1)
        samples = samples / half_range - (samples.dtype.kind == "u")
    samples = samples.astype(np.float32, copy=False)
    return samples.mean(axis=1) if samples.ndim == 2 else samples


def _read_mono(path: str | os.PathLike[str]) -> tuple[np.ndarray, int]:
    with _opened(path) as sound:
        samples = np.empty(sound.frames, np.float32)
        for start in range(0, len(samples), _BLOCK_SAMPLES):
            target = samples[start : start + _BLOCK_SAMPLES]
            block = sound.read(len(target), dtype="float32", always_2d=True)
            if len(block) < len(target):
                raise ValueError(f"{path} is cut short at {(start + len(block)) / sound.samplerate:.2f} s.")
            block.mean(axis=1, out=target)
        return samples, sound.samplerate


@contextmanager
def _opened(path: str | os.PathLike[str]) -> Iterator[soundfile.SoundFile]:
    os.stat(path)  # libsndfile calls a missing file only "System error".
    try:
        with soundfile.SoundFile(path) as sound:
            if sound.frames > MAX_SAMPLES:
                raise ValueError(
                    f"{path} has {sound.frames:,} samples, above the limit of {MAX_SAMPLES:,}. "
                    "Cut it into shorter recordings."
                )
            yield sound
    except soundfile.LibsndfileError as error:
        raise ValueError(f"{path} cannot be read as sound: {error.error_string}") from None
