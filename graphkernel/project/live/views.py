"""What a page is told of a live project, as plain values."""

import hashlib
import os
from collections.abc import Mapping
from pathlib import Path
from typing import TypeAlias

from graphkernel.features.signal.points import points_in
from graphkernel.io.tables.clocks import is_named_like_a_clock
from graphkernel.project.bout_options import EVERY_LABEL
from graphkernel.project.bouts import Bout
from graphkernel.project.durations import seconds_in
from graphkernel.project.live.bodies import Body, body_of
from graphkernel.project.live.contents import Entry
from graphkernel.project.live.following import Activity
from graphkernel.project.live.legend import KEYS, PALETTE
from graphkernel.project.live.predictions import bouts_of, least_sure
from graphkernel.project.live.project import LiveProject
from graphkernel.project.live.questions import BLANK_TIME, Problem, clock_question
from graphkernel.project.live.samples import channels_to_show
from graphkernel.project.live.spectra import MOST_SAMPLES_IN_A_CLIP, Spectra
from graphkernel.project.live.traces import Traces
from graphkernel.project.live.videos import Pairing
from graphkernel.project.options import OF_BOUTS
from graphkernel.timeline.recording import is_date

View: TypeAlias = Mapping[str, object]

_READ_ONLY = Problem(
    "The folder is read-only, so your answers, keys and colours last only until the server stops."
)


def id_of(*facts: object) -> str:
    """The same for equal facts, in any run."""
    return hashlib.sha256(ascii(facts).encode()).hexdigest()[:16]


def project_id(project: LiveProject) -> str:
    return id_of(sorted(map(os.path.abspath, project.paths)))


def entry_with_id(project: LiveProject, key: str) -> Entry:
    return {id_of(name): entry for name, entry in project.contents.entries.items()}[key]


def samples_of(project: LiveProject, entry: Entry) -> Traces | Spectra:
    edition = project.setting_edition  # Before the source, so that an old source never gets a new edition.
    if (source := project.contents.source) is None:
        raise LookupError(entry.recording.name)
    return project.samples.of(source, entry.recording.name, edition)


def pairing_of(project: LiveProject, entry: Entry) -> Pairing | None:
    return project.videos.pairing(entry, project.video_choices, len(project.contents.entries) == 1)


def state(project: LiveProject) -> View:
    contents, agenda, options, times = (
        project.contents,
        project.agenda,
        project.options,
        project.contents.times,
    )
    (current, passed), audit = agenda.standing, project.progress
    place = audit.next_clip if audit else current and current.place
    problems = [
        *contents.problems,
        *(each.problem._replace(file=name) for name, each in contents.entries.items() if each.problem),
        *project.of_training.problems,
        *project.of_suggesting.problems,
        *[_READ_ONLY] * (project.preferences.unsaved is not None),
    ]
    return {
        "id": project_id(project),
        "name": ", ".join(Path(os.path.abspath(path)).name for path in project.paths[:3]),
        "obstacle": contents.obstacle,
        "hindrance": project.of_training.failure or project.of_predicting or project.of_suggesting.failure,
        "problems": list({each.message: each for each in problems}.values()),
        "reading": _activity(project.reading),
        "learning": _activity(project.learning)
        or (project.is_learning and {"stage": "Working", "share": None}),
        "recordings": [_listed(project, entry) for entry in contents.entries.values()],
        "labels": [
            {"name": name, **style._asdict(), "time": times.get(name, 0.0), "rules": _rules(project, name)}
            for name, style in project.legend.in_order()
        ],
        "keys": KEYS,
        "palette": PALETTE,
        "background": contents.source and contents.source.background,
        "is_partial": bool(options.partial),
        "tier": options.tier,
        "tiers": list(dict.fromkeys(tier for entry in contents.entries.values() for tier in entry.tiers)),
        "questions": {"blank": BLANK_TIME, "clock": _clock_question(project)},
        "needs_clock": contents.source is not None and not contents.source.has_clock,
        "stretch": place and dict(zip(("recording", "start", "end"), place, strict=False)),
        "audit": audit
        and {
            "n_clips": audit.n_clips,
            "n_answered": audit.n_answered,
            "cautions": audit.cautions(),
            "figures": project.figures,
        },
        "is_choosing": agenda.waiting is None or project.is_learning,
        "sought": agenda.sought,
        "n_passed": len(passed),
        "corrections": [each.corrected for each in passed if each.corrected is not None],
        "can_undo": project.can_undo,
        "can_redo": project.can_redo,
        "videos": list(project.videos.by_name),
        "exports": {
            key: {"name": own.path.name, "failure": own.failure}
            for key, own in project.exports.by_id.items()
            if own.is_settled
        },
    }


def description(project: LiveProject, entry: Entry) -> View:
    """What is needed to draw a recording. The first call waits until that is indexed."""
    recording, samples = entry.recording, samples_of(project, entry)
    clock, rate = recording.clock, samples.rate if isinstance(samples, Spectra) else None
    names = recording.channels or [f"x{place}" for place in range(len(samples.ranges))]
    video, points = pairing_of(project, entry), points_in(names)
    body = body_of(points, samples.some_rows, recording.skeleton) if isinstance(samples, Traces) else Body()
    return {
        "clock": "date" if is_date(recording.start) else "rows" if clock.style == "rows" else "elapsed",
        "zones": [(recording.start, clock.zone or 0), *clock.changes],
        "period": 1 / rate if rate else recording.period,
        "sound": rate and {"rate": rate, "longest_clip": (MOST_SAMPLES_IN_A_CLIP - 1) / rate},
        "channels": [
            {"name": name, **own._asdict()} for name, own in zip(names, samples.ranges, strict=True)
        ],
        "channels_at_first": channels_to_show(names),
        "points": [{"name": each.name, "x": each.axes[0], "y": each.axes[1]} for each in points],
        "body": body,
        "video": video and video._asdict() | {"file": project.videos.name_of(video.file)},
    }


def labels(project: LiveProject, entry: Entry) -> View:
    """`drawn` are in a file, and `implied` is the background in reviewed time."""
    if project.is_auditing:
        return {"drawn": [], "implied": []}
    drawn = entry.recording.intervals.trusted.within(entry.recording.start, entry.recording.end)
    return {"drawn": drawn, "implied": sorted(set(entry.labels) - set(drawn))}


def predictions(project: LiveProject, entry: Entry) -> View:
    edition = project.visible.show(entry.recording.name)
    return {
        "edition": edition and edition.id,
        "bouts": [[*bout[1:4], round(bout.confidence, 3)] for bout in edition.predictions.bouts]
        if edition
        else [],
    }


def bout_beside(project: LiveProject, label: str, recording: str, time: float, is_later: bool) -> View | None:
    """The next predicted bout of a label that has yet to be labelled, or the one before. It wraps around."""
    ranks = {name: rank for rank, name in enumerate(project.contents.entries)}
    bouts = list(bouts_of(label, project.visible.current(), project.contents.entries))
    here = ranks.get(recording, 0), time
    n_before = sum((ranks[each.sequence], each.start) < here for each in bouts)
    n_here = sum((ranks[each.sequence], each.start) == here for each in bouts)
    return _one_of(bouts, n_before + n_here if is_later else n_before - 1)


def unsure_bout(project: LiveProject, confidence: float, is_later: bool) -> View | None:
    """The least sure bout that is surer than this, or the one before."""
    bouts = least_sure(project.visible.current(), project.contents.entries)
    if is_later:
        return _one_of(bouts, sum(each.confidence <= confidence for each in bouts))
    return _one_of(bouts, max(0, sum(each.confidence < confidence for each in bouts) - 1))


def _one_of(bouts: list[Bout], place: int) -> View | None:
    return (
        {"place": place % len(bouts), "count": len(bouts), **bouts[place % len(bouts)]._asdict()}
        if bouts
        else None
    )


def _listed(project: LiveProject, entry: Entry) -> View:
    recording, edition = entry.recording, project.visible.latest.get(entry.recording.name)
    return {
        "id": id_of(recording.name),
        "name": recording.name,
        "start": recording.start,
        "end": recording.end,
        "labelled": sum(entry.times.values()),
        "is_broken": entry.problem is not None,
        "samples": id_of(
            project.setting_edition, project.video_choices.get(recording.name), len(project.videos.by_name)
        ),
        "labels": "" if project.is_auditing else str(hash(entry.labels)),
        "predictions": edition and edition.id,
        "is_behind": edition is not None and edition.labels_edition != project.labels_edition,
    }


def _rules(project: LiveProject, label: str) -> View:
    values = {
        rule: own.get(label, own.get(EVERY_LABEL)) for rule, own in project.options.given(*OF_BOUTS).items()
    }
    return {rule: seconds_in(value) if isinstance(value, str) else value for rule, value in values.items()}


def _activity(activity: Activity) -> View | None:
    if not (stages := list(activity.stages.values())):
        return None
    shares = [each.share for each in stages if each.share is not None]
    stage = "Compiling for this machine, once" if activity.is_compiling else stages[0].stage
    return {"stage": stage, "share": shares[0] if shares else None}


def _clock_question(project: LiveProject) -> Problem | None:
    source, entry = project.contents.source, next(iter(project.contents.entries.values()), None)
    if source is None or entry is None or source.noun != "tables":
        return None
    video = None if source.has_clock else pairing_of(project, entry)
    return clock_question(list(filter(is_named_like_a_clock, entry.recording.channels)), video and video.rate)
