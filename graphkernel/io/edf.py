"""The records of an EDF, EDF+ or BDF file, and what they say of time. The patient's fields are never read.

edfio gives the samples. It would hold a whole BDF file in memory and join records across their gaps, so it is
shown a few records at a time, and the rest is read here.
"""

import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import date, datetime, time
from itertools import accumulate
from pathlib import Path
from typing import NamedTuple, Self

import numpy as np

from graphkernel._runtime.errors import InputError
from graphkernel.io.tables.dates import EPOCH
from graphkernel.io.unread import refuse_if_known
from graphkernel.timeline.recording import is_date
from graphkernel.timeline.segments import Segment

NO_DATE = (datetime(1985, 1, 1) - EPOCH).total_seconds()  # What the format has for one that is withheld.
_PART = 256  # Bytes of the header, for the file and for each signal.
_START, _RESERVED, _N_RECORDS = slice(168, 184), slice(192, 236), slice(236, 244)
_BEFORE_COUNTS = 216  # Bytes for each signal, up to its samples in a record.
_NOTES = ("EDF Annotations", "BDF Annotations")
_TIMED_NOTES = re.compile(rb"([-+]\d+\.?\d*)(?:\x15(\d*\.?\d*))?\x14([^\x00]*)")
_MONTHS = ["JAN", "FEB", "MAR", "APR", "MAY", "JUN", "JUL", "AUG", "SEP", "OCT", "NOV", "DEC"]


class Signal(NamedTuple):
    label: str
    unit: str
    n_samples: int  # In a record.
    offset: int  # In bytes, from the record's start.


class EdfFile(NamedTuple):
    path: Path
    header: bytes
    channels: list[Signal]
    notes: list[Signal]  # Those that hold annotations.
    n_records: int
    record_seconds: float
    sample_bytes: int

    @classmethod
    def at(cls, path: Path) -> Self:
        """It refuses a file that does not hold what its header claims."""
        with path.open("rb") as file:
            header = file.read(_PART)
            if not header.startswith((b"0 ", b"0\0", b"\xffBIOSEMI")):
                refuse_if_known(path)
                raise InputError(f"{path} is not an EDF or BDF file: it does not start like one.", path)
            n_signals = int(_number(header, slice(252, 256), "number of signals", path, least=1))
            header += file.read(_PART * n_signals)
        sample_bytes, own = 3 if header[0] == 255 else 2, header[_PART:]

        def field(before: int, width: int, at: int) -> slice:
            return slice(start := before * n_signals + width * at, start + width)

        if len(own) < _PART * n_signals:
            raise InputError("it is cut short within its header.", path)
        counts = [
            int(_number(own, field(_BEFORE_COUNTS, 8, at), "number of samples in a record", path, least=1))
            for at in range(n_signals)
        ]
        *offsets, record_bytes = accumulate((sample_bytes * count for count in counts), initial=0)
        signals = [
            Signal(decoded(own[field(0, 16, at)]), decoded(own[field(96, 8, at)]), count, offset)
            for at, (count, offset) in enumerate(zip(counts, offsets, strict=True))
        ]
        present = (path.stat().st_size - len(header)) // record_bytes
        claimed = int(_number(header, _N_RECORDS, "number of records", path, least=-1))
        if claimed not in (present, -1):  # A recorder writes -1 until it is done.
            fault = "is cut short" if present < claimed else "is damaged"
            raise InputError(
                f"it {fault}: its header tells of {claimed:,} records, and it holds {present:,}. Copy or "
                "export it again.",
                path,
            )
        return cls(
            path,
            header,
            [each for each in signals if each.label not in _NOTES],
            [each for each in signals if each.label in _NOTES],
            present,
            _number(header, slice(244, 252), "duration of a record", path, least=0),
            sample_bytes,
        )

    @property
    def zero(self) -> float:
        """The header's date and time, from which all onsets count, in seconds since 1970."""
        hours, minutes, seconds = _three_numbers(self.header[_START][8:])
        try:
            time(hours, minutes, seconds)
        except ValueError:
            raise InputError("its header is damaged: the starting time is not hh.mm.ss.", self.path) from None
        return self._midnight + 3600 * hours + 60 * minutes + seconds

    def onsets(self) -> np.ndarray:
        """Of each record. They follow each other, unless the file says that it is discontinuous."""
        steady = self.record_seconds * np.arange(self.n_records)
        if not self.notes:
            return steady
        firsts = map(_TIMED_NOTES.match, self._contents(self.notes[0]))
        if self.header[_RESERVED][3:5] != b"+D":
            return steady + (float(found[1]) if (found := next(firsts, None)) else 0.0)
        onsets = np.array([float(found[1]) if found else np.nan for found in firsts])
        for record in np.flatnonzero(~(np.abs(onsets) < 1e10))[:1]:
            raise InputError(f"it is damaged: record {record + 1:,} does not say when it starts.", self.path)
        return onsets

    def annotations(self) -> list[Segment]:
        """In seconds from `zero`. One without a duration ends where it starts."""
        return [
            Segment(float(onset), round(float(onset) + float(b"0" + duration), 9), text)
            for signal in self.notes
            for content in self._contents(signal)
            for onset, duration, texts in _TIMED_NOTES.findall(content)
            for text in map(decoded, texts.split(b"\x14"))
            if text
        ]

    def samples(self, records: range, channels: list[int]) -> Iterator[np.ndarray]:
        """Those of each of these channels, in its physical unit."""
        import edfio

        header = bytearray(self.header)
        header[184:192], header[_N_RECORDS] = b"%-8d" % len(header), b"%-8d" % len(records)
        header[_PART:] = header[_PART:].replace(b"\0", b" ")
        with self.path.open("rb") as file:
            file.seek(len(header) + records.start * self._record_bytes)
            content = bytes(header) + file.read(len(records) * self._record_bytes)
        read = edfio.read_bdf if self.sample_bytes == 3 else edfio.read_edf
        try:
            signals = [
                each for each in read(content, header_encoding="latin-1").signals if each.label not in _NOTES
            ]
            for signal in (signals[at] for at in channels):
                if signal.digital_min == signal.digital_max:
                    raise ValueError(f"the digital range of {signal.label!r} is empty")
                # An unused channel may have one value, for which edfio would give the digital ones.
                low, high = signal.physical_range
                yield np.full(len(signal.digital), low) if low == high else signal.data
        except ValueError as error:
            raise InputError(f"its header is damaged: {error}.", self.path) from None

    @property
    def _record_bytes(self) -> int:
        return self.sample_bytes * sum(each.n_samples for each in (*self.channels, *self.notes))

    @property
    def _midnight(self) -> float:
        day, month, year = _three_numbers(self.header[_START][:8])
        year += 1900 if year >= 85 else 2000
        with suppress(ValueError):
            # EDF+ has the century too.
            if found := re.match(r"STARTDATE (\d\d)-(\w{3})-(\d{4})", decoded(self.header[88:168]).upper()):
                day, month, year = int(found[1]), _MONTHS.index(found[2]) + 1, int(found[3])
            if is_date(seconds := (date(year, month, day) - EPOCH.date()).total_seconds()):
                return seconds
        return NO_DATE

    def _contents(self, signal: Signal) -> Iterator[bytes]:
        with self.path.open("rb", buffering=0) as file:
            for start in range(0, self.n_records * (size := self._record_bytes), size):
                file.seek(len(self.header) + start + signal.offset)
                yield file.read(self.sample_bytes * signal.n_samples)


def decoded(text: bytes) -> str:
    """The format asks for ASCII in its header and UTF-8 in annotations. Many programs write Latin-1."""
    try:
        return text.decode().strip("\0 ")
    except UnicodeDecodeError:
        return text.decode("latin-1").strip("\0 ")


def _number(header: bytes, field: slice, noun: str, path: Path, least: int) -> float:
    if len(header) < field.stop:
        raise InputError("it is cut short within its header.", path)
    with suppress(ValueError):
        if least <= (number := float(decoded(header[field]))) < 1e9:
            return number
    raise InputError(f"its header is damaged: {decoded(header[field])!r} is no {noun}.", path)


def _three_numbers(field: bytes) -> list[int]:
    """Each is -1 if it is missing."""
    return [*map(int, re.findall(rb"\d+", field)), -1, -1, -1][:3]
