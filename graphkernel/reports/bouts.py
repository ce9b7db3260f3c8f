"""The runs of one label in all recordings, and their statistics."""

from dataclasses import dataclass
from typing import Any, NamedTuple, Self

import numpy as np

from graphkernel._data.labels import UNKNOWN
from graphkernel.reports.digests import TimedRuns
from graphkernel.reports.findings import Findings


class Bouts(NamedTuple):
    """In the order of recordings, and then of time. None crosses a pause."""

    recordings: np.ndarray  # Their numbers.
    codes: np.ndarray
    starts: np.ndarray
    ends: np.ndarray
    confidences: np.ndarray

    @property
    def lengths(self) -> np.ndarray:
        return self.ends - self.starts

    def where(self, kept: Any) -> "Bouts":
        return Bouts(*(column[kept] for column in self))

    def of_recording(self, number: int) -> "Bouts":
        return self.where(slice(*np.searchsorted(self.recordings, [number, number + 1])))


class Totals(NamedTuple):
    """For each label that is predicted or given, by its place in `codes`. Lengths are NaN without bouts."""

    codes: np.ndarray
    time: np.ndarray
    share: np.ndarray
    n_bouts: np.ndarray
    quartiles: np.ndarray  # Five to a label, from the shortest bout to the longest.
    confidence: np.ndarray
    given_time: np.ndarray


@dataclass(frozen=True)
class Census:
    labels: list[str]  # The model's classes, and then any that are given or answered but unknown to it.
    predicted: Bouts
    given: Bouts

    @classmethod
    def of(cls, findings: Findings) -> Self:
        code_of = {label: code for code, label in enumerate(findings.classes)}
        predicted, given = list[Bouts](), list[Bouts]()
        for number, digest in enumerate(findings.recordings.values()):
            predicted += [_bouts(number, runs, runs.steps.codes) for runs in digest.predicted]
            given += [_bouts(number, runs, _given_codes(runs, code_of)) for runs in digest.given]
        every_predicted, every_given = (
            Bouts(*map(np.concatenate, zip(*parts, strict=True))) for parts in (predicted, given)
        )
        for label in findings.budgets.whole.shares if findings.budgets else ():
            code_of.setdefault(label, len(code_of))
        return cls(list(map(str, code_of)), every_predicted, every_given.where(every_given.codes != UNKNOWN))

    def code_of(self, label: object) -> int:
        return self.labels.index(str(label))

    def of_recording(self, number: int) -> "Census":
        return Census(self.labels, self.predicted.of_recording(number), self.given.of_recording(number))

    @property
    def time(self) -> float:
        return float(self.predicted.lengths.sum())

    @property
    def given_time(self) -> float:
        return float(self.given.lengths.sum())

    @property
    def confidence(self) -> float:
        return float(self.predicted.lengths @ self.predicted.confidences / (self.time or np.nan))

    def totals(self, keep_absent: bool = False) -> Totals:
        """The labels with most time come first."""
        bouts, lengths, n_labels = self.predicted, self.predicted.lengths, len(self.labels)
        time = np.bincount(bouts.codes, lengths, n_labels)
        n_bouts = np.bincount(bouts.codes, minlength=n_labels)
        given_time = np.bincount(self.given.codes, self.given.lengths, n_labels)
        occurs = n_bouts > 0
        sureness = np.bincount(bouts.codes, lengths * bouts.confidences, n_labels)
        quartiles = np.full((n_labels, 5), np.nan)
        if occurs.any():
            places = (np.cumsum(n_bouts) - n_bouts)[:, None] + np.outer(n_bouts - 1, np.linspace(0, 1, 5))
            ordered = lengths[np.lexsort((lengths, bouts.codes))]
            quartiles[occurs] = np.interp(places[occurs], np.arange(len(ordered)), ordered)
        order = np.argsort(-time, kind="stable")
        kept = order[keep_absent | (occurs | (given_time > 0))[order]]
        share, confidence = time / (self.time or 1), sureness / np.where(time > 0, time, np.nan)
        return Totals(
            kept, *(each[kept] for each in (time, share, n_bouts, quartiles, confidence, given_time))
        )


def _given_codes(runs: TimedRuns, code_of: dict[Any, int]) -> np.ndarray:
    """A label that `code_of` lacks is added to it."""
    labels = runs.steps.codes
    return np.array(
        [UNKNOWN if own is None else code_of.setdefault(own, len(code_of)) for own in labels], np.int64
    )


def _bouts(recording: int, runs: TimedRuns, codes: np.ndarray) -> Bouts:
    return Bouts(np.full(len(codes), recording), codes, runs.starts, runs.ends, runs.confidences)
