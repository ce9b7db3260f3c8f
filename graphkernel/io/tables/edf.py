"""The signals of an EDF, EDF+ or BDF file, at the rate of the fastest that is wanted."""

from contextlib import suppress
from dataclasses import replace
from itertools import pairwise
from pathlib import Path

import numpy as np

from graphkernel._runtime.errors import InputError
from graphkernel.io.cells import read_text_cell
from graphkernel.io.dataset import Dataset, group_numbered_rows, name_of
from graphkernel.io.edf import EdfFile
from graphkernel.io.tables.channels import choose_channels, distinct, remark_on_own_rate, room_for
from graphkernel.io.tables.header import ColumnChoice
from graphkernel.io.tables.merging import select_columns
from graphkernel.io.tables.pacing import precise_enough
from graphkernel.io.text import FilePath
from graphkernel.timeline.clock import Clock
from graphkernel.timeline.steps import Timeline

_BLOCK_VALUES = 2_000_000
_TRIGGERS = "Status"  # BioSemi's channel of events, which would give the labels away.


def holds_steps(path: Path) -> bool:
    """Unlike a hypnogram. A damaged file counts, so that it is refused."""
    with suppress(InputError):
        return bool(EdfFile.at(path).channels)
    return True


def read_steps(path: FilePath, choice: ColumnChoice) -> Dataset:
    file = EdfFile.at(Path(path))
    if not file.channels:
        raise InputError("it holds annotations and no signals. Give its recording, or their folder.", path)
    if not (file.n_records and file.record_seconds > 1e-9):
        raise InputError("it has no records of any duration, so its signals have no rate.", path)
    names = distinct(read_text_cell(each.label) or "channel" for each in file.channels)
    chosen, unread = choose_channels(names, choice, path, [_TRIGGERS] * (file.sample_bytes == 3))
    per_record = max(file.channels[at].n_samples for at in chosen)
    period = file.record_seconds / per_record
    remark_on_own_rate(1 / period, choice, path)
    values, onsets = room_for(file.n_records * per_record, len(chosen), path), file.onsets()
    pieces, timelines = _between_pauses(onsets, file, period), []
    clock = precise_enough(Clock("date"), onsets[:1], period)
    for piece in pieces:
        _fill(values[piece.start * per_record : piece.stop * per_record], file, piece, list(chosen))
        starts = (onsets[piece.start : piece.stop, None] + period * np.arange(per_record)).ravel()
        timelines.append(
            Timeline(name_of(path), file.zero + np.append(starts, starts[-1] + period), clock, period)
        )
    owners = np.repeat(np.arange(len(pieces), dtype=np.int32), [len(each) * per_record for each in pieces])
    dataset = group_numbered_rows(values, None, owners, [name_of(path)] * len(pieces), list(chosen.values()))
    units = [(name, file.channels[at].unit) for at, name in chosen.items()]
    dataset = replace(dataset, timelines=timelines, unread_columns=unread, units=units)
    return select_columns(dataset, choice.features_among(list(chosen.values())), path, choice.holes)


def _between_pauses(onsets: np.ndarray, file: EdfFile, period: float) -> list[range]:
    gaps = np.diff(onsets) - file.record_seconds
    for record in np.flatnonzero(gaps < -period / 2)[:1]:
        raise InputError(f"it is damaged: record {record + 2:,} starts before the last has ended.", file.path)
    return [range(*ends) for ends in pairwise([0, *(np.flatnonzero(gaps > period / 2) + 1), len(onsets)])]


def _fill(steps: np.ndarray, file: EdfFile, records: range, channels: list[int]) -> None:
    """A slower channel is interpolated, for which a block needs the record after it too."""
    per_record = len(steps) // len(records)
    in_file = sum(each.n_samples for each in (*file.channels, *file.notes))
    size = max(1, _BLOCK_VALUES // max(per_record * len(channels), in_file))
    for first in range(0, len(records), size):
        block = steps[first * per_record : (first + size) * per_record]
        by_channel = np.empty(block.shape[::-1], steps.dtype)
        samples = file.samples(records[first : first + size + 1], channels)
        for row, at, own in zip(by_channel, channels, samples, strict=True):
            ratio = file.channels[at].n_samples / per_record
            row[:] = (
                own[: len(row)]
                if ratio == 1
                else np.interp(ratio * np.arange(len(row)), np.arange(len(own)), own)
            )
        block[:] = by_channel.T
