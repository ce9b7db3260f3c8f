"""What a user says of each label's bouts, and the best labelling that obeys it."""

from collections.abc import Callable, Hashable, Mapping
from dataclasses import dataclass, fields
from itertools import pairwise
from typing import NamedTuple, TypeAlias

import numpy as np

from graphkernel._data.labels import UNKNOWN
from graphkernel._data.runs import Runs, ranges
from graphkernel._data.settings import check_number
from graphkernel._runtime.errors import InputError
from graphkernel._runtime.wording import name_some
from graphkernel.inference.chain.lasting import best_lasting
from graphkernel.inference.chain.viterbi import viterbi

ByLabel: TypeAlias = Mapping[Hashable, float] | float | None

_ROUNDING = 1e-3  # Of a step. A length in seconds seldom divides exactly.


@dataclass(frozen=True)
class BoutRules:
    """Rules for a prediction, which need no training. Pinned labels always stay.

    Each is a dict by label, or one number for all labels. Lengths count steps, or a signal's samples.

    Parameters
    ----------
    threshold : dict or float, optional
        A label is given where its probability is at least this, and nowhere else.
    min_bout : dict or float, optional
        The least length of a bout. The result is the best labelling that has none shorter.
    merge_gap : dict or float, optional
        Two bouts of the label become one if no more than this lies between them.

    Examples
    --------
    >>> from graphkernel import BoutRules, SequenceLabeler
    >>> model = SequenceLabeler("rbf", transition_scale=0).fit([[[0.0], [1.0]]], [["off", "on"]])
    >>> X = [[[0.0], [0.0], [0.7], [0.0], [0.0], [1.0], [1.0], [1.0]]]
    >>> model.predict_bouts(X, rules=BoutRules(min_bout={"on": 3}))[0]
    [(0, 5, 'off'), (5, 8, 'on')]
    """

    threshold: ByLabel = None
    min_bout: ByLabel = None
    merge_gap: ByLabel = None

    def for_classes(self, classes: np.ndarray) -> "Limits | None":
        """None if they ask for nothing."""
        threshold, least, gap = (self._by_class(each.name, classes.tolist()) for each in fields(self))
        if (threshold > 1).any():
            raise InputError(f"`threshold=` must be a probability from 0 to 1, not {np.nanmax(threshold):g}.")
        least, gap = np.clip(np.nan_to_num([least, gap]), 0, 2**53)
        if np.isnan(threshold).all() and not (least.any() or gap.any()):
            return None
        return Limits(threshold, np.ceil(least - _ROUNDING), gap + _ROUNDING * (gap > 0))

    def _by_class(self, name: str, labels: list[Hashable]) -> np.ndarray:
        given = getattr(self, name)
        if not isinstance(given, Mapping):
            given = {} if given is None else dict.fromkeys(labels, given)
        for label, value in given.items():
            if label not in labels:
                known = name_some(list(map(str, labels)))
                raise InputError(f"`{name}=` names {label!r}, but the model's labels are {known}.")
            check_number(name, value, at_least=0)
        return np.array([given.get(label, np.nan) for label in labels], float)


class Limits(NamedTuple):
    """The rules, with an entry for each class."""

    threshold: np.ndarray  # NaN for none.
    least: np.ndarray
    gap: np.ndarray

    def at_stride(self, stride: int) -> "Limits":
        return Limits(self.threshold, np.ceil(self.least / stride), self.gap / stride)

    def best(
        self,
        scores: np.ndarray,
        table: np.ndarray,
        offsets: np.ndarray,
        probabilities: Callable[[], np.ndarray],
    ) -> np.ndarray:
        """The best state of each step. `merged` must follow, as a gap is closed whatever the scores say.

        The rules are prices that no score can pay. Where they clash, a least length goes before a threshold,
        and a bout is rather dropped than stretched to where its label is too unlikely.
        """
        if not len(scores):
            return np.empty(0, np.int32)
        n_phases, longest = scores.shape[1] // len(self.least), min(self.least.max(), len(scores)) + 2
        price = 1 + 4 * sum(float(np.ptp(each[np.isfinite(each)])) for each in (scores, table))
        if not np.isnan(self.threshold).all():
            prices = self._prices(probabilities(), price, price * longest)
            scores, price = scores - prices.repeat(n_phases, axis=1), price * longest
        if self.least.max() <= 1:
            return viterbi(scores, table, offsets)[0]
        if self.gap.any():  # Pieces that are too short may be long enough together.
            scores = self._bridged(scores, table, offsets, n_phases)
        chains = (scores[start:stop] for start, stop in pairwise(offsets.tolist()))
        return np.concatenate(
            [best_lasting(own, table, self.least, price * longest, n_phases) for own in chains]
        )

    def merged(self, codes: np.ndarray, offsets: np.ndarray, pins: np.ndarray | None) -> np.ndarray:
        """The labels with their gaps closed, except for those in which a label is pinned."""
        codes = codes.copy()
        for code in np.flatnonzero(self.gap >= 1):
            runs = Runs.of(codes, offsets)
            starts, stops = runs.stops[runs.codes == code][:-1], runs.starts[runs.codes == code][1:]
            is_closed = stops - starts <= self.gap[code]
            is_closed &= np.searchsorted(offsets, starts - 1, "right") == np.searchsorted(
                offsets, stops, "right"
            )
            if pins is not None:
                pinned = np.flatnonzero(pins != UNKNOWN)
                is_closed &= np.searchsorted(pinned, starts) == np.searchsorted(pinned, stops)
            codes[ranges(starts[is_closed], stops[is_closed])] = code
        return codes

    def _prices(self, probabilities: np.ndarray, of_a_miss: float, of_an_excess: float) -> np.ndarray:
        """Of several labels that reach their thresholds, the one that is furthest above it has the step."""
        leads = np.where(probabilities >= self.threshold, probabilities - self.threshold, -1)
        is_missed = (leads.max(axis=1) >= 0)[:, None] & (
            np.arange(leads.shape[1]) != leads.argmax(axis=1)[:, None]
        )
        return np.where(probabilities < self.threshold, of_an_excess, of_a_miss * is_missed)

    def _bridged(
        self, scores: np.ndarray, table: np.ndarray, offsets: np.ndarray, n_phases: int
    ) -> np.ndarray:
        """In the gaps that will be closed, their label scores as well as the one that it replaces."""
        states = viterbi(scores, table, offsets)[0]
        merged = self.merged(states // n_phases, offsets, None)
        steps = np.flatnonzero(merged != states // n_phases)
        steps = steps[scores[steps, merged[steps] * n_phases] > -np.inf]
        old, new, codes = states[steps], merged[steps] * n_phases, np.arange(scores.shape[1])
        stays = table[codes * (len(codes) + 2) % len(table), codes]
        scores = scores.copy()
        scores[steps, new] = scores[steps, old] + np.nan_to_num(stays[old] - stays[new], neginf=0, posinf=0)
        return scores
