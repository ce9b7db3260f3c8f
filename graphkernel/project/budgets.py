"""Sorting recordings into groups, and each group's shares of time."""

import re
from collections.abc import Hashable, Sequence
from pathlib import Path
from typing import NamedTuple, Self

from graphkernel._data.column_names import column_key
from graphkernel._runtime.errors import InputError, UsageError
from graphkernel._runtime.wording import counted, name_some
from graphkernel.io.folders import subfolders
from graphkernel.model_selection.correction import FEWEST_CLIPS
from graphkernel.project.audit.checked import Checked
from graphkernel.project.recording_sheet import RecordingSheet
from graphkernel.project.sources.timed import TimedSource
from graphkernel.project.tallies import Tally
from graphkernel.reports.budgets import Budget, Budgets, Share

_FOLDER, _ITSELF = ("folder", "subfolder"), ("sequence", "recording")


class Grouping(NamedTuple):
    """Made before the data is labelled, so that a wrong name is refused at once."""

    by: list[str]
    sheet: RecordingSheet | None
    values: list[dict[str, str] | None]  # For each of `by`, by recording. None for a column of the data.

    @classmethod
    def of(cls, source: TimedSource, by: str | Sequence[str] | None, path: Path | None) -> Self:
        wanted, subjects = [by] if isinstance(by, str) else list(by or ()), source.shelf.subjects
        if not all(isinstance(each, str) for each in wanted):
            raise UsageError(f"`by=` must be 'folder' or the name of a column, not {by!r}.")
        in_data = column_key(source.options.group_column or "")
        of_sheet = [name for name in wanted if column_key(name) not in (*_FOLDER, *_ITSELF, in_data)]
        sheet = None if path is None else RecordingSheet.read(path, subjects, wanted)
        sheet = sheet or (RecordingSheet.find(source.paths, subjects, of_sheet) if of_sheet else None)

        def values(name: str) -> list[str] | None:
            if sheet and (column := sheet.column(name)):
                return sheet.groups(column, list(subjects))
            if name in of_sheet and sheet:
                raise InputError(f"it has no column {name!r}, only {name_some(sheet.columns)}.", sheet.path)
            if name in of_sheet:
                raise UsageError(
                    f"No sheet of recordings in the data's folder has a column {name!r}. Name the sheet with "
                    "`groups=`, or for groups by subfolder give `by='folder'`."
                )
            if column_key(name) == in_data:
                return None
            is_folder = column_key(name) in _FOLDER
            return (
                subfolders([each.file for each in subjects.values()], set()) if is_folder else list(subjects)
            )

        return cls(
            wanted,
            sheet,
            [dict(zip(subjects, own, strict=True)) if own else None for own in map(values, wanted)],
        )

    def group_of(self, name: str, tally: Tally | None) -> str:
        return " / ".join(own[name] if own else (tally and tally.group) or "unknown" for own in self.values)


def budgets_of(checked: Checked, recordings: list[str], grouping: Grouping) -> Budgets:
    """Every budget has every label: the model's, and any that were only given or answered."""
    times = {name: tally.times() for name, tally in checked.tallies.items()}
    answered = (label for check in checked.checks.values() for label, _ in check.pairs)
    others = {*answered, *(label for own in times.values() for label in own)} - set(checked.classes)
    labels, covered = [*checked.classes, *sorted(others, key=str)], set(checked.sample.covered)

    def budget(group: str, names: list[str]) -> Budget:
        totals: dict[Hashable, float] = dict.fromkeys(labels, 0.0)
        for label, time in (each for name in names for each in times.get(name, {}).items()):
            totals[label] += time
        whole, audit, why = sum(totals.values()), None, "no answer to an audit counts"
        if checked.checks and (uncovered := [name for name in names if name not in covered]):
            why = f"the audit does not cover {name_some(uncovered, 2)}"
        elif checked.checks:
            audit = checked.among(names)
            if (n_told := audit.n_clips - audit.n_unknown if audit else 0) < FEWEST_CLIPS:
                audit, why = None, f"it has {counted(n_told, 'clip')} with a label, and needs {FEWEST_CLIPS}"
        shares = {
            label: Share(
                time / (whole or 1),
                audit.share_of(label) if audit else None,
                audit.clips_with.get(label, 0) if audit else 0,
            )
            for label, time in totals.items()
        }
        return Budget(group, names, whole, shares, audit, "" if audit else why)

    members: dict[str, list[str]] = {}
    for name in recordings if grouping.by else ():
        members.setdefault(grouping.group_of(name, checked.tallies.get(name)), []).append(name)
    whole = budget("", recordings)
    audited = whole if len(covered) == len(recordings) else budget("", checked.sample.covered)
    return Budgets(
        whole,
        audited if audited.audit else None,
        " and ".join(grouping.by),
        [budget(group, members[group]) for group in sorted(members, key=_in_natural_order)],
        checked.clip_length,
        checked.cautions,
    )


def _in_natural_order(group: str) -> list[tuple[int, str]]:
    """So that day 2 comes before day 10."""
    return [(len(part) * part.isdecimal(), part) for part in re.split(r"(\d+)", group)]
