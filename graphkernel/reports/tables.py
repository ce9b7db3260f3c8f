"""A report's tables, whole and in plain numbers, for a spreadsheet."""

import csv
import io
from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np

from graphkernel.io.cells import protect
from graphkernel.model_selection.correction import Estimate
from graphkernel.reports.bouts import Census
from graphkernel.reports.budgets import Budgets, Share
from graphkernel.reports.findings import Findings
from graphkernel.reports.transitions import Transitions

_TOTALS = (
    *("label", "total_time", "share", "bouts", "mean_bout", "shortest_bout", "median_bout", "longest_bout"),
    *("confidence", "given_time", "unit"),
)
HEADERS = {
    "labels.csv": _TOTALS,
    "labels-by-recording.csv": ("sequence", *_TOTALS),
    "confusions.csv": ("given", "predicted", "held_out_steps", "share_of_given"),
    "label-next.csv": ("rank", "sequence", "start", "end"),
    "transitions.csv": ("from", "to", "count", "share_of_from"),
    "shares.csv": (
        *("group", "versus", "label", "share", "share_low", "share_high", "basis", "model_share"),
        *("precision", "precision_low", "precision_high", "recall", "recall_low", "recall_high"),
    ),
}

Rows = Iterable[tuple[Any, ...]]


def tables(findings: Findings, census: Census) -> dict[str, Rows]:
    """The rows for those of `HEADERS` that apply. There may be millions, so they are made when read."""
    unit = "steps" if findings.clock.style == "rows" else "seconds"
    by_recording = (
        (name, *row, unit)
        for number, name in enumerate(findings.recordings)
        for row in _totals(census.of_recording(number), keep_absent=True)
    )
    suggested = (
        (rank, stretch.recording, *findings.times(*stretch))
        for rank, stretch in enumerate(findings.suggestions, 1)
    )
    overall = ((*row, unit) for row in _totals(census, keep_absent=True))
    following = (
        (census.labels[earlier], census.labels[later], count, _number(share))
        for earlier, later, count, share in Transitions.of(findings).commonest()
    )
    rows: list[Rows] = [overall, by_recording, _confusions(findings), suggested, following]
    return dict(zip(HEADERS, [*rows, _shares(findings.budgets)] if findings.budgets else rows, strict=False))


def as_csv(header: tuple[str, ...], rows: Rows, most_characters: int) -> str | None:
    """None if the table is longer than that."""
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    writer.writerow(header)
    for row in rows:
        writer.writerow(protect(str(cell)) for cell in row)
        if text.tell() > most_characters:
            return None
    return text.getvalue()


def _totals(census: Census, keep_absent: bool = False) -> Iterator[tuple[Any, ...]]:
    totals = census.totals(keep_absent)
    means = totals.time / np.where(totals.n_bouts, totals.n_bouts, np.nan)
    numbers = (totals.time, totals.share, totals.n_bouts, means, *totals.quartiles.T[::2])
    rows = np.column_stack([*numbers, totals.confidence.round(3), totals.given_time]).tolist()
    for code, row in zip(totals.codes, rows, strict=True):
        yield census.labels[code], *map(_number, row)


def _confusions(findings: Findings) -> Iterator[tuple[Any, ...]]:
    if findings.estimate is None:
        return
    counts, labels = findings.estimate.confusions, findings.classes
    for given, predicted in np.argwhere(counts):
        count = counts[given, predicted]
        yield labels[given], labels[predicted], count, _number(count / counts[given].sum())


def _shares(budgets: Budgets) -> Iterator[tuple[Any, ...]]:
    def cells(estimate: Estimate | None) -> Iterable[str]:
        return map(_number, estimate or [np.nan] * 3)

    def of_share(share: Share) -> tuple[str, ...]:
        basis = "corrected" if share.corrected else "model"
        return *map(_number, share.corrected or (share.own, np.nan, np.nan)), basis, _number(share.own)

    for each in (budgets.audited or budgets.whole, *budgets.groups):
        precision, recall = (each.audit.precision, each.audit.recall) if each.audit else ({}, {})
        for label, share in each.shares.items():
            yield (
                each.group or ("" if each is budgets.whole else "audited recordings"),
                "",
                label,
                *of_share(share),
                *cells(precision.get(label)),
                *cells(recall.get(label)),
            )
    for later, earlier, shares in budgets.differences():
        yield from (
            (later.group, earlier.group, label, *of_share(own), *[""] * 6) for label, own in shares.items()
        )


def _number(value: float) -> str:
    return f"{value:z.6f}".rstrip("0").rstrip(".") if value == value else ""
