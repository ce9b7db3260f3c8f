"""Which label follows which."""

from typing import NamedTuple, Self

import numpy as np

from graphkernel.reports.findings import Findings


class Transitions(NamedTuple):
    """Between predicted bouts, and never across a pause."""

    codes: list[int]  # Of the labels that take part.
    counts: np.ndarray  # By [earlier, later] place in `codes`.
    skips_background: bool  # Or else every event would only be followed by that.

    @classmethod
    def of(cls, findings: Findings) -> Self:
        names = list(map(str, findings.classes))
        skipped = (
            names.index(findings.background) if findings.background in names and len(names) > 2 else None
        )
        counts = np.zeros((len(names), len(names)), np.int64)
        for runs in (runs for digest in findings.recordings.values() for runs in digest.predicted):
            codes = runs.steps.codes[runs.steps.codes != skipped]
            np.add.at(counts, (codes[:-1], codes[1:]), 1)
        kept = np.flatnonzero(counts.any(axis=0) | counts.any(axis=1))
        return cls(kept.tolist(), counts[np.ix_(kept, kept)], skipped is not None)

    def commonest(self) -> list[tuple[int, int, int, float]]:
        """Two labels, how often the second follows the first, and the share of the first's successors."""
        totals, pairs = self.counts.sum(axis=1), np.argwhere(self.counts).tolist()
        found = [
            (self.codes[a], self.codes[b], int(self.counts[a, b]), self.counts[a, b] / totals[a])
            for a, b in pairs
        ]
        return sorted(found, key=lambda each: -each[2])
