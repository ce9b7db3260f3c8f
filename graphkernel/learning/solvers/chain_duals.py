"""The M3 duals of chains, held as marginals: one unit of flow through each chain's trellis.

A move takes the worst path that carries flow and a better one, and shifts flow between them (Garber and
Meshi's decomposition-invariant pairwise step). Wherever the two paths meet, the move splits into
independent ones, each with its own line search. So a long chain converges about as fast as many short ones.
"""

from typing import Any, ClassVar, NamedTuple

import numpy as np

from graphkernel._runtime.compiling import compiled_inner, compiled_leaf
from graphkernel.inference.chain.viterbi import Decoder, best_path
from graphkernel.learning.function import Function, score_run, score_step, spare_rows
from graphkernel.learning.solvers.damping import Damping
from graphkernel.learning.solvers.hinges import AdditiveHinge
from graphkernel.learning.solvers.line_search import TERM, Scratch, ascend
from graphkernel.learning.solvers.trellis import (
    ARC,
    UNIT,
    Trellis,
    add_flow,
    add_function_of_flow,
    find_arc,
    put_difference,
    rescaled_flow,
)
from graphkernel.learning.structures.base import Batch
from graphkernel.learning.structures.chains import Chains

# Steps decoded at once: few enough that their scores stay fresh while flow shifts, but room for whole runs of
# a label, since mistakes come in runs as long as those.
_WINDOW, _WIDEST_WINDOW, _RUNS_IN_A_WINDOW = 32, 256, 2
_WHOLE_CHAIN_SHARE = 0.1  # Some visits take chains whole, since the best move may span many windows.
_NARROW = 512  # With short chains and so few features, a new visit is worth more than rebalancing.
_LEAST_GAP = 0.1  # Of the spread between the best and worst paths.
_SLOW_PASSES, _SMALL_PROBLEM, _MOST_VISITS = 200, 2048, 16
_ANY = -1  # In place of a state.


class _Workspace(NamedTuple):
    decoder: Decoder  # Its table follows f's transitions.
    unary: np.ndarray  # Cost plus score over a window, after `order` spare rows.
    by_row: np.ndarray  # The scores of the rows of f, if labels have several.
    labels: np.ndarray
    values: np.ndarray  # (steps, room): cost plus score of each arc.
    previous: np.ndarray  # (steps, room): back-pointers.
    totals: np.ndarray  # (2, states): path totals before and after a step.
    arriving: np.ndarray  # (2, states): the arcs that achieve them.
    worst: np.ndarray
    best: np.ndarray
    terms: np.ndarray
    scratch: Scratch


class Flow(NamedTuple):
    """The duals alone, without their function."""

    chains: Chains
    arcs: np.ndarray
    n_arcs: np.ndarray
    C: float

    def carried_over(self, chains: Any, places: np.ndarray) -> "Flow":
        """To other chains, whose step i was step `places[i]` here, or is new if that is -1.

        A chain keeps its flow if it has the same steps and labels. The others start with all on the truth.
        """
        firsts, lengths, earlier = chains.offsets[:-1], np.diff(chains.offsets), self.chains
        steps = np.arange(len(places))
        follows = places - steps == np.repeat(places[firsts] - firsts, lengths)
        is_same = (places >= 0) & follows & (earlier.truth[places] == chains.truth)
        was = np.minimum(np.searchsorted(earlier.offsets, places[firsts]), len(earlier.offsets) - 2)
        is_whole = (earlier.offsets[was] == places[firsts]) & (np.diff(earlier.offsets)[was] == lengths)
        is_whole &= (chains.prices >= earlier.prices).all()  # No flow may pass where that is now forbidden.
        is_kept = np.repeat(is_whole & np.logical_and.reduceat(is_same, firsts), lengths)
        arcs, n_arcs = _on_the_truth(chains, self.arcs.shape[1])
        arcs[is_kept], n_arcs[is_kept] = self.arcs[places[is_kept]], self.n_arcs[places[is_kept]]
        return Flow(chains, arcs, n_arcs, self.C)


def _on_the_truth(chains: Chains, room: int) -> tuple[np.ndarray, np.ndarray]:
    arcs = np.zeros((len(chains.truth), room), ARC)
    arcs["code"][:, 0], arcs["flow"][:, 0] = chains.codes(chains.offsets, chains.truth), UNIT
    return arcs, np.ones(len(arcs), np.int32)


class ChainDuals:
    """Duals that start with all flow on the true labellings, where f = 0."""

    idle_visits: ClassVar[float] = 0.3  # Damping moves f under examples that are not visited.

    def __init__(self, chains: Chains, hinge: AdditiveHinge, f: Function, C: float):
        self.chains, self.f, self.C = chains, f, C
        self.offset_total, self._steps_visited = 0.0, 0
        arcs, n_arcs = _on_the_truth(chains, 6)
        self._true_codes = chains.codes(chains.offsets, chains.truth)
        codes, base = np.arange(len(chains.transitions_of_code)), chains.n_labels + 1
        self._n_states = len(codes) // base
        by_code = (codes // base, codes % self._n_states, codes % base, chains.transitions_of_code)
        are_long = np.diff(chains.offsets).mean() > _WINDOW
        rebalances = int(f.observations.shape[1] > _NARROW or are_long)
        self._trellis = Trellis(
            arcs, n_arcs, hinge.costs, float(C), rebalances, *by_code, chains.prices.ravel(), *chains.parts
        )
        mean_run = len(arcs) / (1 + np.count_nonzero(np.diff(chains.truth)))
        self._window = int(np.clip(_RUNS_IN_A_WINDOW * mean_run, _WINDOW, _WIDEST_WINDOW))
        self._work, self._damping = self._workspace(), Damping(f)
        seen = f.observations.without_zeros()
        self._view = f.for_scoring_runs(seen.with_running_sums() if are_long and mean_run > _WINDOW else seen)

    def improve(self, batch: Batch, rng: np.random.Generator) -> np.ndarray:
        """Raise the dual over the batch's examples, and return the duality gap that each had."""
        n_steps = len(self.chains.truth)
        self._steps_visited += len(batch.steps)
        # A pass over a few steps makes only a few moves, so a small problem that is slow gets several visits.
        is_slow = self._steps_visited > _SLOW_PASSES * n_steps
        for _ in range(min(_MOST_VISITS, _SMALL_PROBLEM // n_steps) - 1 if is_slow else 0):
            self._visit(batch, rng)
        return self._visit(batch, rng)

    def finish_pass(self, gap: float) -> tuple[float, float]:
        bounds = self._damping.finish_pass(self.offset_total, gap)
        self._work.decoder.table[:, : self.chains.n_labels] = self.chains.table(self.f.transitions)
        self._view = self.f.for_scoring_runs(self._view.observations)
        return bounds

    def adopt(self, earlier: Any) -> bool:
        chains, flow = self.chains, earlier.flow() if isinstance(earlier, ChainDuals) else earlier
        if not isinstance(flow, Flow) or flow.chains.order != chains.order:
            return False
        if not np.array_equal(flow.chains.offsets, chains.offsets):
            return False
        self._hold(flow.arcs.copy(), flow.n_arcs.copy())
        if flow is not earlier and self._has_the_problem_of(earlier):
            self._damping.bound = earlier._damping.bound  # It may come from a mean, which the flow is not.
        return True

    def flow(self) -> Flow:
        return Flow(self.chains, self._trellis.arcs, self._trellis.n_arcs, self.C)

    def rescale(self, factor: float) -> None:
        self._hold(*rescaled_flow(self._trellis, self.chains.offsets, self._true_codes, factor))

    def _has_the_problem_of(self, other: "ChainDuals") -> bool:
        return (
            other.f.observations is self.f.observations
            and other.C == self.C
            and np.array_equal(other._true_codes, self._true_codes)
            and np.array_equal(other._trellis.costs, self._trellis.costs)
            and np.array_equal(other.f.transition_scales, self.f.transition_scales)
        )

    def _hold(self, arcs: np.ndarray, n_arcs: np.ndarray) -> None:
        """Replace the flow, and with it f."""
        self._trellis = self._trellis._replace(arcs=arcs, n_arcs=n_arcs)
        self.f.move_towards(self.f.times(0.0), 1.0)
        self.offset_total = add_function_of_flow(self.f, self._trellis, self._true_codes)
        self._work, self._damping = self._workspace(), Damping(self.f, self._damping.bound)
        self._view = self.f.for_scoring_runs(self._view.observations)

    def _visit(self, batch: Batch, rng: np.random.Generator) -> np.ndarray:
        arcs = self._trellis.arcs
        if self._trellis.n_arcs[batch.steps].max() == arcs.shape[1]:  # A visit adds at most one arc a step.
            more = np.zeros((len(arcs), arcs.shape[1] // 2), ARC)
            self._trellis = self._trellis._replace(arcs=np.hstack([arcs, more]))
            self._work = self._workspace()
        self._work.decoder.has_catch_up[:] = False
        window = len(arcs) if rng.random() < _WHOLE_CHAIN_SHARE else self._window
        starts, stops = self.chains.offsets[batch.examples], self.chains.offsets[batch.examples + 1]
        gaps = np.zeros(len(starts))
        shift = int(rng.integers(window))
        share = self._damping.share  # f takes this share of a move, just as it would under so much less C.
        damped = self._trellis._replace(C=share * self.C)
        gained = _improve(self._view, damped, self._work, starts, stops, window, shift, gaps)
        self.offset_total += gained / share
        return gaps / share

    def _workspace(self) -> _Workspace:
        longest, room = int(np.diff(self.chains.offsets).max()), self._trellis.arcs.shape[1]
        n_labels, order = self.chains.n_labels, self.chains.order
        n_rows, n_slots = len(self.f.weights), self._trellis.rows.shape[1]
        return _Workspace(
            decoder=Decoder.of(self.chains.table(self.f.transitions), longest + order),
            unary=np.empty((longest + order + spare_rows(n_labels), n_labels)),
            by_row=np.empty((longest * (n_slots > 1) + spare_rows(n_rows), n_rows)),
            labels=np.empty(longest + order, np.int32),
            values=np.empty((longest, room)),
            previous=np.zeros((longest, room), np.int32),
            totals=np.empty((2, self._n_states)),
            arriving=np.zeros((2, self._n_states), np.int32),
            worst=np.empty(longest, np.int32),
            best=np.empty(longest, np.int32),
            terms=np.empty(2 * longest * (n_slots + order), TERM),
            scratch=Scratch.for_function(self.f),
        )


@compiled_leaf
def _improve(
    f: Function,
    trellis: Trellis,
    work: _Workspace,
    starts: np.ndarray,
    stops: np.ndarray,
    window: int,
    shift: int,
    gaps: np.ndarray,
) -> float:
    gained = 0.0
    for i in range(len(starts)):
        for edge in range(starts[i] - (shift if stops[i] - starts[i] > window else 0), stops[i], window):
            start, stop = max(edge, starts[i]), min(edge + window, stops[i])
            gain, gap = _improve_window(f, trellis, work, start, stop - start, stop == stops[i])
            gained += gain
            gaps[i] += gap
    return gained


@compiled_inner
def _improve_window(
    f: Function, trellis: Trellis, work: _Workspace, start: int, size: int, ends_chain: bool
) -> tuple[float, float]:
    """Shift flow to the most violated path, then among the paths in use. Returns cost gained, and the gap."""
    unary = work.unary[trellis.transitions.shape[1] :][:size]
    has_parts = trellis.rows.shape[1] > 1
    score_run(f, start, work.by_row[:size] if has_parts else unary)
    for t in range(size if has_parts else 0):
        for label in range(unary.shape[1]):
            total = 0.0
            for slot in range(trellis.rows.shape[1]):
                row = trellis.rows[label, slot]
                total += trellis.factors[row] * work.by_row[t, row] if row >= 0 else 0.0
            unary[t, label] = total
    for t in range(size):
        for label in range(unary.shape[1]):
            unary[t, label] += trellis.costs[start + t, label]
    mean = _value_arcs(trellis, work, start, size)
    lowest = _extreme_path(trellis, work, start, size, -1.0, _ANY, _ANY, work.worst)
    highest = _most_violated_path(trellis, work, size, ends_chain)
    if not highest > lowest + 1e-12:
        return 0.0, 0.0
    gained = _shift_flow(f, trellis, work, start, work.best[:size])
    for _ in range(trellis.rebalances):
        _rescore_labels_in_use(f, trellis, work, start, size)
        _value_arcs(trellis, work, start, size)
        _extreme_path(trellis, work, start, size, -1.0, _ANY, _ANY, work.worst)
        first_state = trellis.source[work.worst[0]]
        last_state = _ANY if ends_chain else trellis.target[work.worst[size - 1]]
        _extreme_path(trellis, work, start, size, 1.0, first_state, last_state, work.best)
        gained += _shift_flow(f, trellis, work, start, work.best[:size])
    # Inside a chain the best path is tied to the worst one's ends, and may fall below the mean.
    return gained, trellis.C * max(highest - mean, _LEAST_GAP * (highest - lowest))


@compiled_inner
def _most_violated_path(trellis: Trellis, work: _Workspace, size: int, ends_chain: bool) -> float:
    """Write to `work.best` the best of all paths that can replace `work.worst`, and return its value."""
    order, n_labels = trellis.transitions.shape[1], work.unary.shape[1]
    state, first = trellis.source[work.worst[0]], order
    earlier = state  # The labels before the window are pinned, in the rows kept free for them.
    while first > 0 and earlier % (n_labels + 1) < n_labels:
        first -= 1
        work.unary[first, earlier % (n_labels + 1)] = 0.0
        _pin(work.unary[first], earlier % (n_labels + 1))
        earlier //= n_labels + 1
    if not ends_chain:
        for t in range(max(0, size - order), size):
            _pin(work.unary[order + t], trellis.label[work.worst[t]])
    best_path(work.unary[first : order + size], work.decoder, work.labels[first:])
    value = 0.0
    for t in range(size):
        label = work.labels[order + t]
        work.best[t] = state * (n_labels + 1) + label
        value += work.unary[order + t, label] + work.decoder.table[state, label]
        state = trellis.target[work.best[t]]
    return value


@compiled_inner
def _pin(scores: np.ndarray, label: int) -> None:
    for other in range(len(scores)):
        if other != label:
            scores[other] = -np.inf


@compiled_inner
def _refresh_table(f: Function, trellis: Trellis, work: _Workspace, code: int) -> None:
    """Bring the decoder's table up to date wherever it shares a transition with this code."""
    base = work.unary.shape[1] + 1
    for sharing in range(trellis.transitions[code, 0], len(trellis.label), base * base):
        value = trellis.prices[trellis.transitions[code, 0]]
        for k in range(trellis.transitions.shape[1]):
            value += f.transitions[trellis.transitions[sharing, k]]
        work.decoder.table[trellis.source[sharing], trellis.label[sharing]] = value


@compiled_inner
def _rescore_labels_in_use(f: Function, trellis: Trellis, work: _Workspace, start: int, size: int) -> None:
    """Bring `work.unary` up to date where flow passes, scoring each label once."""
    for t in range(size):
        step, unary = start + t, work.unary[trellis.transitions.shape[1] + t]
        for arc in trellis.arcs[step, : trellis.n_arcs[step]]:
            unary[trellis.label[arc["code"]]] = -np.inf
        for arc in trellis.arcs[step, : trellis.n_arcs[step]]:
            label = trellis.label[arc["code"]]
            if unary[label] == -np.inf:
                unary[label] = trellis.costs[step, label]
                for slot in range(trellis.rows.shape[1]):
                    row = trellis.rows[label, slot]
                    unary[label] += trellis.factors[row] * score_step(f, step, row) if row >= 0 else 0.0


@compiled_inner
def _value_arcs(trellis: Trellis, work: _Workspace, start: int, size: int) -> float:
    """Fill in `work.values`, and return the flow's mean total."""
    mean = 0.0
    for t in range(size):
        unary = work.unary[trellis.transitions.shape[1] + t]
        for a in range(trellis.n_arcs[start + t]):
            arc = trellis.arcs[start + t, a]
            source, label = trellis.source[arc["code"]], trellis.label[arc["code"]]
            work.values[t, a] = unary[label] + work.decoder.table[source, label]
            mean += work.values[t, a] * arc["flow"]
    return mean / UNIT


@compiled_inner
def _extreme_path(
    trellis: Trellis,
    work: _Workspace,
    start: int,
    size: int,
    sign: float,
    first_state: int,
    last_state: int,
    path: np.ndarray,
) -> float:
    """The value of the best (sign 1) or worst (-1) path in use between two states. Its codes go to `path`."""
    chosen, highest = 0, -np.inf
    for t in range(size):
        step, now = start + t, t & 1
        for a in range(trellis.n_arcs[step]):
            work.totals[now, trellis.target[trellis.arcs[step, a]["code"]]] = -np.inf
        for a in range(trellis.n_arcs[step]):
            code = trellis.arcs[step, a]["code"]
            source, target = trellis.source[code], trellis.target[code]
            total = sign * work.values[t, a]
            if t > 0:  # Flow is conserved, so the step before has an arc into `source`.
                total += work.totals[1 - now, source]
                work.previous[t, a] = work.arriving[1 - now, source]
            elif first_state >= 0 and source != first_state:
                continue
            if total > work.totals[now, target]:
                work.totals[now, target], work.arriving[now, target] = total, a
            if t == size - 1 and total > highest and (last_state < 0 or target == last_state):
                chosen, highest = a, total
    for t in range(size - 1, -1, -1):
        path[t] = trellis.arcs[start + t, chosen]["code"]
        chosen = work.previous[t, chosen]
    return sign * highest


@compiled_inner
def _shift_flow(f: Function, trellis: Trellis, work: _Workspace, start: int, better: np.ndarray) -> float:
    """Move flow from `work.worst` to `better` on each stretch where they part. Returns the cost gained."""
    gained, gain, movable, n_terms, first = 0.0, 0.0, UNIT, 0, 0
    for t in range(len(better)):
        step, old, new = start + t, work.worst[t], better[t]
        if old == new:
            first = t + 1
            continue
        movable = min(movable, trellis.arcs[step, find_arc(trellis, step, old)]["flow"])
        if trellis.label[old] != trellis.label[new]:
            gain += trellis.costs[step, trellis.label[new]] - trellis.costs[step, trellis.label[old]]
        n_terms = put_difference(trellis, work.terms, n_terms, step, old, new)
        if t < len(better) - 1 and trellis.target[old] != trellis.target[new]:
            continue
        limit = trellis.C * (movable / UNIT)
        amount = ascend(f, work.terms[:n_terms], gain, limit, work.scratch)
        moved = movable if amount == limit else min(movable, int(amount / trellis.C * UNIT))
        if moved > 0:
            for u in range(first, t + 1):
                add_flow(trellis, start + u, work.worst[u], -moved)
                add_flow(trellis, start + u, better[u], moved)
                _refresh_table(f, trellis, work, work.worst[u])
                _refresh_table(f, trellis, work, better[u])
        gained += amount * gain
        gain, movable, n_terms, first = 0.0, UNIT, 0, t + 1
    return gained
