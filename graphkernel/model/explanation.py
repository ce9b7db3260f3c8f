"""What a fit chose, in plain words."""

from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np

from graphkernel.features.signal.statistics import ALL_CHANNELS
from graphkernel.model.signal import SignalModel
from graphkernel.model.summary import Summary

_VIEWS = {
    "signal": "each channel's level, offset from the recording's median, shape and activity",
    "signal without levels": "each channel's offset, shape and activity, but not its level, which did harm",
    "signal without offsets": "each channel's level, shape and activity, but not its offset, which did harm",
    "rows": "the plain samples, which did better than the statistics of windows",
}
_MOST_NAMED = 5


def explain_choices(summary: Summary, classes: np.ndarray, has_phases: bool) -> Iterator[str]:
    if summary.graph_weight > 0:
        yield f"The graph of labelled and unlabelled steps has {summary.graph_weight:.0%} of the kernel."
    elif np.isfinite(summary.neighbor_agreement):
        yield "The graph of unlabelled steps did not help on the labels left out, so it is not used."
    else:
        yield "No graph of unlabelled steps is used."
    if np.any(summary.transition_scale):
        further = ", and labels are taken to last longer still" if summary.persistence else ""
        yield f"It has learnt which labels go with which neighbours{further}."
    elif summary.persistence:
        yield "It has no learnt transitions, but takes a label to last."
    else:
        yield "Each step is labelled by itself, without transitions."
    if has_phases:
        yield "A bout has a beginning, a middle and an end, and a boundary is scored by the signal."
    if summary.class_weights is None or np.ptp(summary.class_weights) == 0:
        yield "A mistake costs the same in every class."
    else:
        weights, names = summary.class_weights, classes.tolist()
        most, least = names[int(np.argmax(weights))], names[int(np.argmin(weights))]
        ratio = max(weights) / min(weights)
        yield f"Classes are weighted: missing {most!r} costs {ratio:.2g} times as much as missing {least!r}."


def explain_signal(model: SignalModel, names: Any, seconds_per_step: float | None) -> Iterator[str]:
    names = model.feature_names if names is None else names

    def span(samples: int) -> str:
        if seconds_per_step is None:
            return f"{samples:,} sample{'' if samples == 1 else 's'}"
        return f"{np.format_float_positional(samples * seconds_per_step, 3, fractional=False, trim='-')} s"

    channels = [f"channel {at}" if names is None else str(names[at]) for at in range(model.n_features)]
    if body := model.features._body:
        channels = body.channel_names(channels)
    named = dict(enumerate(channels)) | {ALL_CHANNELS: "all channels together"}
    view = _VIEWS.get(model.summary.view, model.summary.view)
    yield f"It reads a raw signal in steps of {span(model.stride)}, by {view}."
    if body:
        place = (
            "Their place counts too, as the labels left out depend on it: keep the camera where it is"
            if body.has_place()
            else "Their place does not count, so the camera may move"
        )
        yield f"It relates {len(body.names)} tracked points by distances, speeds and angles. {place}."
    by_channel, by_width = model.importance_by("relation").items(), model.importance_by("width").items()
    shares = _shares((named[number], share) for number, share in by_channel)
    yield f"{'Relations' if body else 'Channels'} that matter most: {shares}."
    yield f"Time scales that matter most: {_shares((span(width), share) for width, share in by_width)}."


def _shares(shares: Iterable[tuple[str, float]]) -> str:
    return ", ".join(f"{name} ({share:.0%})" for name, share in list(shares)[:_MOST_NAMED])
