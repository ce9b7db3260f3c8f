"""Filling the templates, within a bounded size."""

import base64
from collections.abc import Iterator
from itertools import chain, zip_longest
from typing import Any, NamedTuple

import jinja2
import numpy as np
from markupsafe import Markup

from graphkernel import __version__
from graphkernel.model_selection.correction import FEWEST_CLIPS
from graphkernel.model_selection.evidence import RARE_BELOW
from graphkernel.reports.axis import COLUMNS
from graphkernel.reports.bouts import Census, Totals
from graphkernel.reports.boxes import HEIGHT
from graphkernel.reports.budgets import LIMIT_OF_INTERVALS, MOST_GROUPS_COMPARED
from graphkernel.reports.findings import Findings
from graphkernel.reports.palette import COLOURS, SHARED, Palette, ink_on
from graphkernel.reports.scales import Scale
from graphkernel.reports.tables import HEADERS, as_csv, tables
from graphkernel.reports.timelines import Drawing
from graphkernel.reports.transitions import Transitions
from graphkernel.timeline.clock import Clock

MARK = "Report by graphkernel"
_MOST_TIMELINES, _MOST_DRAWN_CHARACTERS = 40, 2_500_000
_MOST_CSV_CHARACTERS = 500_000
_MOST_IN_A_MATRIX, _MOST_MISTAKES = 20, 8


class Recording(NamedTuple):
    number: int
    name: str
    census: Census


class Mistake(NamedTuple):
    given: int
    predicted: int
    share_of_given: float
    share_of_mistakes: float


def render(findings: Findings, census: Census) -> str:
    totals, confusions = census.totals(keep_absent=True), _confusions(findings, census)
    transitions = Transitions.of(findings)
    palette = Palette.of(census.labels, totals.codes, findings.background)
    templates = _templates(findings, census, totals, palette)
    recordings = [Recording(at, name, census.of_recording(at)) for at, name in enumerate(findings.recordings)]
    return templates.get_template("report.html").render(
        recordings=recordings,
        timelines=dict(sorted(_timelines(templates, findings, recordings, palette))),
        matrix=_shares(confusions) if 0 < len(confusions) <= _MOST_IN_A_MATRIX else None,
        transitions=transitions,
        following=_shares(transitions.counts) if len(transitions.codes) <= _MOST_IN_A_MATRIX else None,
        missed=_mostly_missed(confusions) if not findings.audit else [],
        mistakes=_commonest_mistakes(confusions),
        suggested_labels=[_likeliest(recordings, *stretch) for stretch in findings.suggestions],
        downloads={
            name: as_csv(HEADERS[name], rows, _MOST_CSV_CHARACTERS)
            for name, rows in tables(findings, census).items()
        },
    )


def _templates(findings: Findings, census: Census, totals: Totals, palette: Palette) -> jinja2.Environment:
    templates = jinja2.Environment(
        loader=jinja2.PackageLoader(__package__),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    ends = totals.quartiles[totals.time > 0]
    log_range = np.log([ends.min() / 1.2, ends.max() * 1.2])
    templates.globals.update(
        findings=findings, census=census, totals=totals, palette=palette, version=__version__,
        noun="sequence" if findings.clock.style == "rows" else "recording",
        audit=findings.audit, estimate=findings.estimate, Scale=Scale, LIMIT_OF_INTERVALS=LIMIT_OF_INTERVALS,
        RARE_BELOW=RARE_BELOW, FEWEST_CLIPS=FEWEST_CLIPS, MOST_GROUPS_COMPARED=MOST_GROUPS_COMPARED,
        MARK=MARK, COLUMNS=COLUMNS, HEIGHT=HEIGHT, COLOURS=COLOURS, SHARED=SHARED,
    )  # fmt: skip
    templates.filters.update(
        duration=lambda length: _duration(findings.clock, length),
        length_of_time=findings.clock.format_length,
        percent=_percent,
        fine_percent=lambda share: _percent(share) if 0 < share < 0.001 else f"{share:.1%}",
        points=lambda difference: _minus(f"{100 * difference:+z.1f}"),
        minus=_minus,
        counted=lambda count, noun: f"{count:,} {noun}{'' if count == 1 else 's'}",
        across=lambda x: f"{100 * x / COLUMNS:.2f}%",
        on_log_scale=lambda lengths: np.interp(np.log(lengths), log_range, [0, 100]).round(1),
        ink=ink_on,
        base64=_base64,
    )
    return templates


def _timelines(
    templates: jinja2.Environment, findings: Findings, recordings: list[Recording], palette: Palette
) -> Iterator[tuple[int, Markup]]:
    """As many as there is room for: those with suggestions, then in turn a labelled and a doubtful one."""
    numbers = {each.name: each.number for each in recordings}
    lasting = [each for each in recordings if each.census.time]
    labelled = [each.number for each in lasting if each.census.given_time]
    doubtful = [each.number for each in sorted(lasting, key=lambda each: each.census.confidence)]
    suggested = [numbers[stretch.recording] for stretch in findings.suggestions]
    wanted = dict.fromkeys(chain(suggested, *zip_longest(labelled, doubtful)))
    drawn = [recordings[number] for number in wanted if number is not None][:_MOST_TIMELINES]
    room, pictures = _MOST_DRAWN_CHARACTERS, findings.pictures([each.name for each in drawn])
    for recording in drawn:
        drawing = Drawing.of(findings, recording.name, pictures[recording.name], recording.census, palette)
        text = templates.get_template("timeline.html").render(recording=recording, drawing=drawing)
        yield recording.number, Markup(text)
        if (room := room - len(text)) < 0:
            return


def _likeliest(recordings: list[Recording], name: str, start: float, end: float) -> tuple[int, int]:
    """A stretch's recording, and the label that is predicted for most of it."""
    recording = next(each for each in recordings if each.name == name)
    bouts = recording.census.predicted
    inside = bouts.ends.clip(start, end) - bouts.starts.clip(start, end)
    return recording.number, int(np.bincount(bouts.codes, inside).argmax())


def _confusions(findings: Findings, census: Census) -> np.ndarray:
    """By [true, predicted] label: those of the audit, or else of training, or none."""
    if findings.audit is None:
        return findings.estimate.confusions if findings.estimate else np.zeros((0, 0))
    confusions = np.zeros((len(census.labels), len(census.labels)))
    for (answered, predicted), time in findings.audit.confusions.items():
        confusions[census.code_of(answered), census.code_of(predicted)] = time
    return confusions


def _shares(confusions: np.ndarray) -> np.ndarray:
    totals = confusions.sum(axis=1, keepdims=True)
    return confusions / np.where(totals > 0, totals, 1)


def _mostly_missed(confusions: np.ndarray) -> list[int]:
    return np.flatnonzero(2 * np.diag(confusions) < confusions.sum(axis=1)).tolist()


def _commonest_mistakes(confusions: np.ndarray) -> list[Mistake]:
    wrong, shares = confusions - np.diag(np.diag(confusions)), _shares(confusions)
    commonest = np.argsort(-wrong, axis=None, kind="stable")[:_MOST_MISTAKES]
    pairs = (divmod(int(place), len(wrong)) for place in commonest)
    return [Mistake(*pair, shares[pair], wrong[pair] / wrong.sum()) for pair in pairs if wrong[pair]]


def _duration(clock: Clock, length: float) -> str:
    return clock.format_length(round(length, 6)) if length > 0 else "\N{EN DASH}"


def _percent(share: float) -> str:
    """Rounding must not turn some into none, or most into all."""
    if np.isnan(share):
        return "\N{EN DASH}"
    if 0 < share < 0.01:
        return "<0.1%" if share < 0.001 else f"{share:.1%}"
    return ">99%" if 0.995 <= share < 1 else f"{share:.0%}"


def _minus(number: str) -> str:
    return number.replace("-", "\N{MINUS SIGN}")


def _base64(content: Any) -> str:
    raw = content.encode(errors="backslashreplace") if isinstance(content, str) else content
    return base64.b64encode(raw).decode()
