"""A tidy table of each label's time and bouts: by recording, by bin of time and by group."""

import math
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import TypeAlias

import numpy as np

from graphkernel._data.runs import ranges
from graphkernel._runtime.errors import UsageError
from graphkernel._runtime.events import note
from graphkernel.project.audit.auditor import Auditor
from graphkernel.project.budgets import Grouping, budgets_of
from graphkernel.project.destinations import SUMMARY, check_destination
from graphkernel.project.durations import seconds_in
from graphkernel.project.output import write_csv
from graphkernel.project.saved_model import SavedModel
from graphkernel.project.sources.timed import TimedSource
from graphkernel.project.tallies import Tally
from graphkernel.reports.budgets import LIMIT_OF_INTERVALS, MOST_GROUPS_COMPARED, Budget, Budgets, Share
from graphkernel.timeline.recording import Recording

Row: TypeAlias = dict[str, object]

COLUMNS = (
    *("level", "sequence", "group", "versus", "bin_start", "bin_end", "label"),
    *("time", "time_low", "time_high", "share", "share_low", "share_high", "basis", "model_share"),
    *("bouts", "mean_bout", "shortest_bout", "median_bout", "longest_bout", "latency", "bout_basis"),
    *("observed_time", "missing_time", "unit", "clips", "clips_with_label", "unknown_share", "note"),
)
_MOST_ROWS = 1_000_000


def summarise(
    tiers: Mapping[str | None, tuple[Auditor, SavedModel]],
    by: str | Sequence[str] | None,
    bins: float | str | None,
    sheet: Path | None,
    output: Path | None,
) -> list[Row]:
    """One tier goes by None. The rows of several also say which they are of."""
    path, rows, is_audited = None if output == Path("-") else output, list[Row](), False
    for tier, (auditor, model) in tiers.items():
        source = auditor.source
        recordings = {name: subject.recording for name, subject in source.shelf.subjects.items()}
        width = None if bins is None else _width_of(str(bins), source, len(model.estimator.classes_))
        grouping = Grouping.of(source, by, sheet)
        if path is not None:
            check_destination(path, SUMMARY, source.inputs(grouping.sheet and grouping.sheet.path))
        checked = auditor.checked(model)
        budgets = budgets_of(checked, list(recordings), grouping)
        rows += Table(recordings, checked.tallies, budgets, grouping, tier).rows(width)
        is_audited |= bool(budgets.audited)
    if output is not None:
        write_csv(list(rows[0]), ([*map(_cell, row.values())] for row in rows), path)
    if path is not None:
        note(f"Wrote {path}")
    if is_audited:
        note(LIMIT_OF_INTERVALS)
    else:
        note("These are the model's own figures. To correct them, answer some random clips with `audit`.")
    if len(budgets.groups) > MOST_GROUPS_COMPARED:
        note(f"Differences are listed only for up to {MOST_GROUPS_COMPARED} groups.")
    return rows


def _width_of(bins: str, source: TimedSource, n_labels: int) -> float:
    if (width := seconds_in(bins)) is None:
        raise UsageError(
            f"`bins=` must be seconds, hh:mm:ss, or a time such as 30s, 5min or 1h, not {bins!r}."
        )
    if not (source.has_clock or bins.isdecimal()):
        raise UsageError(f"Without a clock, `bins=` is a whole number of rows, not {bins!r}.")
    if (
        n_labels * sum(each.recording.duration for each in source.shelf.subjects.values())
        >= _MOST_ROWS * width
    ):
        raise UsageError(f"`bins={bins!r}` would make more than {_MOST_ROWS:,} rows. Give a longer time.")
    return width


class Table:
    def __init__(
        self,
        recordings: dict[str, Recording],
        tallies: dict[str, Tally],
        budgets: Budgets,
        grouping: Grouping,
        tier: str | None,
    ):
        self._recordings, self._tallies, self._budgets, self._sheet = (
            recordings,
            tallies,
            budgets,
            grouping.sheet,
        )
        self._codes = {label: code for code, label in enumerate(budgets.whole.shares)}
        unit = "steps" if next(iter(recordings.values())).clock.style == "rows" else "seconds"
        self._blank: Row = dict.fromkeys(COLUMNS) | {"unit": unit} | ({"tier": tier} if tier else {})
        # The sheet's other columns come along, for a statistical model of animals within treatments.
        self._carried = {
            own: own + "_" * (own in self._blank) for own in (self._sheet.columns if self._sheet else ())
        }

    def rows(self, width: float | None) -> Iterator[Row]:
        blank = self._blank | dict.fromkeys(self._carried.values())
        return (blank | row for row in self._rows(width))

    def _rows(self, width: float | None) -> Iterator[Row]:
        budgets = self._budgets
        groups = {name: each.group for each in budgets.groups for name in each.recordings}
        for name in self._recordings:
            place: Row = {"level": "recording", "sequence": name, "group": groups.get(name)}
            in_sheet = self._sheet.rows.get(name, {}) if self._sheet else {}
            place |= {self._carried[column]: cell for column, cell in in_sheet.items()}
            yield from (place | row for row in self._counted([name], width))
        for each in budgets.groups if width else ():
            place = {"level": "group_bin", "group": each.group}
            yield from (place | row | {"latency": None} for row in self._counted(each.recordings, width))
        for each in budgets.groups:
            yield from self._of_budget("group", each)
        for later, earlier, differences in budgets.differences():
            place = {"level": "difference", "group": later.group, "versus": earlier.group}
            why = later.why_uncorrected or earlier.why_uncorrected
            yield from (place | {"label": label} | _of_share(own, why) for label, own in differences.items())
        if budgets.audited and budgets.audited is not budgets.whole:
            yield from self._of_budget("audited", budgets.audited)
        yield from self._of_budget("all", budgets.whole)

    def _of_budget(self, level: str, budget: Budget) -> Iterator[Row]:
        for row, share in zip(self._counted(budget.recordings, None), budget.shares.values(), strict=True):
            row |= {"level": level, "group": budget.group or None, "latency": None}
            if budget.audit and share.corrected:
                times = (budget.time * each for each in share.corrected)
                row |= dict(zip(("time", "time_low", "time_high"), times, strict=True))
                row |= _of_share(share, "") | {
                    "clips": budget.audit.n_clips,
                    "unknown_share": budget.audit.unknown_share,
                }
            elif row["basis"] == "model":
                row["note"] = f"Not corrected: {budget.why_uncorrected}."
            yield row

    def _counted(self, names: list[str], width: float | None) -> Iterator[Row]:
        """By bin and label. Bins count from each recording's start, and own the bouts that start in them."""
        recordings = [self._recordings[name] for name in names]
        tallied = [(own, self._tallies[own.name]) for own in recordings if own.name in self._tallies]
        starts = np.concatenate([[], *(tally.starts - own.start for own, tally in tallied)]).round(6)
        ends = np.concatenate([[], *(tally.ends - own.start for own, tally in tallied)]).round(6)
        codes = np.array([self._codes[label] for _, tally in tallied for label in tally.labels], int)
        durations = np.array([own.duration for own in recordings]).round(6)
        n_bins = max(1, math.ceil(durations.max() / width - 1e-6)) if width else 1
        edges = np.append((width or 0) * np.arange(n_bins), np.inf).round(6)
        observed = _time_in(edges, starts, ends)
        missing = _time_in(edges, np.zeros(len(names)), durations) - observed
        missing[missing < recordings[0].period / 2] = 0
        basis = "given" if tallied and all(tally.is_given for _, tally in tallied) else "model"
        by_label = {
            label: _by_bin(edges, starts[codes == code], ends[codes == code])
            for label, code in self._codes.items()
        }
        for at in range(n_bins):
            common: Row = {"observed_time": float(observed[at]), "missing_time": float(missing[at])}
            if width:
                common |= {
                    "bin_start": float(edges[at]),
                    "bin_end": float(min(edges[at + 1], durations.max())),
                }
            for label, (times, bouts) in by_label.items():
                share = float(times[at] / observed[at]) if observed[at] else None
                own = {"label": label, "time": float(times[at]), "share": share, "model_share": share}
                yield common | own | {"basis": basis, "bout_basis": basis} | bouts.get(at, {"bouts": 0})


def _by_bin(edges: np.ndarray, starts: np.ndarray, ends: np.ndarray) -> tuple[np.ndarray, dict[int, Row]]:
    """One label's time in each bin, and its bouts in those that have any."""
    if not len(starts):
        return np.zeros(len(edges) - 1), {}
    order = np.argsort(starts, kind="stable")
    bins, firsts = np.unique(edges.searchsorted(starts[order], "right") - 1, return_index=True)
    bouts: dict[int, Row] = {}
    for at, own in zip(bins.clip(0).tolist(), np.split(order, firsts[1:]), strict=False):
        lengths = (ends[own] - starts[own]).round(6)
        figures = lengths.mean(), lengths.min(), np.median(lengths), lengths.max(), starts[own[0]] - edges[at]
        names = "mean_bout", "shortest_bout", "median_bout", "longest_bout", "latency"
        bouts[at] = {"bouts": len(own), **dict(zip(names, np.round(figures, 6).tolist(), strict=True))}
    return _time_in(edges, starts, ends), bouts


def _time_in(edges: np.ndarray, starts: np.ndarray, ends: np.ndarray) -> np.ndarray:
    """How much of these stretches lies in each bin."""
    firsts, afters = (edges.searchsorted(starts, "right") - 1).clip(0), edges.searchsorted(ends)
    bins = ranges(firsts, np.maximum(firsts, afters))
    starts, ends = (np.repeat(each, np.maximum(0, afters - firsts)) for each in (starts, ends))
    inside = np.minimum(ends, edges[bins + 1]) - np.maximum(starts, edges[bins])
    return np.bincount(bins, inside, len(edges) - 1).astype(float).round(6)


def _of_share(share: Share, why_uncorrected: str) -> Row:
    row: Row = {"share": share.best, "model_share": share.own}
    if share.corrected is None:
        return row | {"basis": "model", "note": f"Not corrected: {why_uncorrected}."}
    rare = "Too rare for the clips: trust the interval, not the value. " * share.is_rare
    return row | {
        "share_low": share.corrected.low,
        "share_high": share.corrected.high,
        "basis": "corrected",
        "clips_with_label": share.n_clips,
        "note": rare + "The interval covers mistakes of labelling only.",
    }


def _cell(value: object) -> object:
    if isinstance(value, float):
        return f"{value:z.6f}".rstrip("0").rstrip(".")
    return "" if value is None else value
