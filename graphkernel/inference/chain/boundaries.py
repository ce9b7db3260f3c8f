"""Where, to the sample, one label gives way to the next, when a signal was labelled at a stride."""

from typing import NamedTuple, Protocol

import numpy as np

from graphkernel._data.runs import Runs
from graphkernel._runtime.compiling import compiled


class Sharpening(NamedTuple):
    """How the samples around a boundary may move it."""

    side: int = 3  # Steps on either side that show what the two labels look like here.
    trust: float = 0.2  # Samples are far from independent, so their log-likelihoods count only this much.
    relations: int = 4  # Of a body, only so many of the most important have a say.


class Signal(Protocol):
    """An array of (channels, samples), or what computes its slices."""

    @property
    def shape(self) -> tuple[int, ...]: ...

    def __getitem__(self, key: tuple[slice, slice], /) -> np.ndarray: ...


def steps_of_samples(
    runs: Runs, least: np.ndarray, signal: Signal, stride: int, sharpening: Sharpening
) -> np.ndarray:
    """For each sample of the (channels, samples) signal, the nearest step of its run.

    No run gets shorter than its entry in `least`, which counts samples.
    """
    n_samples = signal.shape[1]
    edges = np.append(runs.starts * stride, n_samples)
    if stride > 2:
        rough, spare = edges[1:-1].copy(), (np.maximum(np.diff(edges) - least, 0) // 2).astype(np.int64)
        _sharpen_all(edges, signal, stride, sharpening.side * stride, float(sharpening.trust))
        if least.any():
            edges[1:-1] = np.clip(edges[1:-1], rough - spare[:-1], rough + spare[1:])
    firsts = np.union1d(edges[:-1], np.arange(0, n_samples, stride))  # Only here can the step change.
    run_of = np.searchsorted(edges[:-1], firsts, side="right") - 1
    steps = np.clip(firsts // stride, runs.starts[run_of], runs.stops[run_of] - 1)
    return steps.repeat(np.diff(firsts, append=n_samples))


def _sharpen_all(edges: np.ndarray, signal: Signal, stride: int, side: int, trust: float) -> None:
    if isinstance(signal, np.ndarray):
        _sharpen(edges, signal, stride, side, trust)
        return
    for at in range(1, len(edges) - 1):
        first = max(0, edges[at] - stride - side)
        near = edges[at - 1 : at + 2] - first
        _sharpen(near, signal[:, first : edges[at] + stride + side], stride, side, trust)
        edges[at] = first + near[1]


@compiled
def _sharpen(edges: np.ndarray, signal: np.ndarray, stride: int, side: int, trust: float) -> None:
    """Move each edge to the likeliest change point within a stride, if the two sides differ sharply.

    Each side is a Gaussian for each channel. The edge's first place has a Gaussian prior of half a stride.
    """
    gains = np.empty(2 * stride)
    for i in range(1, len(edges) - 1):
        edge = edges[i]
        start = edge - min(stride, (edge - edges[i - 1]) // 2)
        stop = edge + min(stride, (edges[i + 1] - edge) // 2)
        first, last = max(edges[i - 1], start - side), min(edges[i + 1], stop + side)
        if min(start - first, last - stop) < 3:
            continue
        gains[:] = 0.0
        for number in range(len(signal)):
            channel = signal[number]
            before, after = channel[first:start], channel[stop:last]
            mean_before, mean_after = before.mean(), after.mean()
            floor = 0.01 * channel[first:last].var() + 1e-12
            var_before, var_after = before.var() + floor, after.var() + floor
            # A smooth signal drifts across the window, and would seem to change sharply in its middle.
            roughness = (np.diff(before).var() + np.diff(after).var()) / 2 + 2 * floor
            weight = min(1.0, roughness / (var_before + var_after)) ** 2
            for t in range(start, stop):
                ratio = (channel[t] - mean_after) ** 2 / var_after - (
                    channel[t] - mean_before
                ) ** 2 / var_before
                gains[t - start] += weight * min(
                    max((ratio + np.log(var_after / var_before)) / 2, -10.0), 10.0
                )
        total, highest = 0.0, -np.inf
        for t in range(start, stop + 1):
            merit = trust * total - 2 * ((t - edge) / stride) ** 2
            if merit > highest:
                edges[i], highest = t, merit
            total += gains[t - start] if t < stop else 0.0
