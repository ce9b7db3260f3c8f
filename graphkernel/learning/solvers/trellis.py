"""A distribution over each chain's labellings, held as one unit of flow through its trellis."""

from typing import NamedTuple

import numpy as np

from graphkernel._runtime.compiling import compiled, compiled_inner
from graphkernel.learning.function import Function
from graphkernel.learning.solvers.line_search import TERM, TRANSITION, add, put_term

UNIT = 1 << 60  # Flow is counted in integers, so that it is conserved exactly.
ARC = np.dtype([("code", np.int64), ("flow", np.int64)])


class Trellis(NamedTuple):
    arcs: np.ndarray  # (steps, room): the arcs that carry flow, `n_arcs` of them at each step.
    n_arcs: np.ndarray
    costs: np.ndarray
    C: float
    rebalances: int
    source: np.ndarray  # By code: the states that an arc joins, its label and its transitions.
    target: np.ndarray
    label: np.ndarray
    transitions: np.ndarray
    prices: np.ndarray  # By pair.
    rows: np.ndarray  # With `factors`, the `Parts` of each label.
    factors: np.ndarray


@compiled
def add_function_of_flow(f: Function, trellis: Trellis, true_codes: np.ndarray) -> float:
    """f += C * (the true parts - the flow's mean parts). Returns C times the flow's mean cost."""
    terms, cost = np.empty(2 * (trellis.rows.shape[1] + trellis.transitions.shape[1]), TERM), 0.0
    for step, true in enumerate(true_codes):
        for arc in trellis.arcs[step, : trellis.n_arcs[step]]:
            if arc["code"] != true:
                weight = trellis.C * (arc["flow"] / UNIT)
                add(f, terms[: put_difference(trellis, terms, 0, step, true, arc["code"])], weight)
                cost += weight * trellis.costs[step, trellis.label[arc["code"]]]
    return cost


@compiled
def rescaled_flow(
    trellis: Trellis, offsets: np.ndarray, true_codes: np.ndarray, factor: float
) -> tuple[np.ndarray, np.ndarray]:
    """The arcs and their numbers, when what flows beside each chain's true path is multiplied by `factor`.

    What reaches a state is shared among the arcs that leave it, to the last unit, so flow stays conserved.
    """
    arcs, n_arcs = np.zeros((len(true_codes), trellis.arcs.shape[1] + 1), ARC), np.zeros_like(trellis.n_arcs)
    scaled = Trellis(arcs, n_arcs, *trellis[2:])
    had, has = np.zeros(len(trellis.source), np.int64), np.zeros(len(trellis.source), np.int64)  # By state.
    shares = np.empty(trellis.arcs.shape[1], np.int64)
    for chain in range(len(offsets) - 1):
        steps, on_truth = range(offsets[chain], offsets[chain + 1]), UNIT
        for step in steps:
            a = find_arc(trellis, step, true_codes[step])
            on_truth = min(on_truth, trellis.arcs[step, a]["flow"] if a < trellis.n_arcs[step] else 0)
        beside = int(min(float(UNIT), factor * (UNIT - on_truth)))
        for step in steps:
            if step == offsets[chain]:
                state = trellis.source[true_codes[step]]
                had[state], has[state] = UNIT - on_truth, beside
            in_use = trellis.arcs[step, : trellis.n_arcs[step]]
            for a, arc in enumerate(in_use):
                state, flow = trellis.source[arc["code"]], _beside(arc, true_codes[step], on_truth)
                shares[a] = has[state]
                if flow < had[state]:
                    shares[a] = min(has[state], int(has[state] * (flow / had[state])))
                had[state] -= flow
                has[state] -= shares[a]
                add_flow(scaled, step, arc["code"], shares[a])
            add_flow(scaled, step, true_codes[step], UNIT - beside)
            for a, arc in enumerate(in_use[: 0 if step == offsets[chain + 1] - 1 else len(in_use)]):
                had[trellis.target[arc["code"]]] += _beside(arc, true_codes[step], on_truth)
                has[trellis.target[arc["code"]]] += shares[a]
    return arcs, n_arcs


@compiled_inner
def _beside(arc: np.void, true_code: int, on_truth: int) -> int:
    return arc["flow"] - on_truth if arc["code"] == true_code else arc["flow"]


@compiled_inner
def put_difference(trellis: Trellis, terms: np.ndarray, at: int, step: int, code: int, other: int) -> int:
    """Write the parts of one arc less those of another, and return the next free place."""
    for slot in range(trellis.rows.shape[1]):
        own, theirs = trellis.rows[trellis.label[code], slot], trellis.rows[trellis.label[other], slot]
        if own != theirs and own >= 0:
            at = put_term(terms, at, step, own, trellis.factors[own])
        if own != theirs and theirs >= 0:
            at = put_term(terms, at, step, theirs, -trellis.factors[theirs])
    for k in range(trellis.transitions.shape[1]):
        at = put_term(terms, at, TRANSITION, trellis.transitions[code, k], 1.0)
        at = put_term(terms, at, TRANSITION, trellis.transitions[other, k], -1.0)
    return at


@compiled_inner
def find_arc(trellis: Trellis, step: int, code: int) -> int:
    """The place of the arc with this code, or the first free place."""
    a = 0
    while a < trellis.n_arcs[step] and trellis.arcs[step, a]["code"] != code:
        a += 1
    return a


@compiled_inner
def add_flow(trellis: Trellis, step: int, code: int, flow: int) -> None:
    a = find_arc(trellis, step, code)
    arc = trellis.arcs[step, a]
    if a == trellis.n_arcs[step]:
        arc["code"], arc["flow"] = code, 0
        trellis.n_arcs[step] += 1
    arc["flow"] += flow
    if arc["flow"] == 0:
        trellis.n_arcs[step] -= 1
        last = trellis.arcs[step, trellis.n_arcs[step]]
        arc["code"], arc["flow"] = last["code"], last["flow"]
