"""The best labelling of a chain in which a bout of each label must last some number of steps.

It runs on the automaton that `transition_table` describes. A bout starts with one leap over its least length,
and goes on step by step. O(steps * K ** (order + 1)) time, and a pass more for each doubling of a length.
"""

import numpy as np

from graphkernel._runtime.compiling import compiled
from graphkernel.inference.chain.phases import opening


def best_lasting(
    unary: np.ndarray, table: np.ndarray, least: np.ndarray, price: float, n_phases: int = 1
) -> np.ndarray:
    """For one chain. `least` has a length for each label, and a shorter bout costs `price`.

    Within a leap, only the first and the last step have their true phases.
    """
    n_steps, n_states = unary.shape
    opens = np.vstack([opening(n_states, n_phases), np.ones(n_states, bool)])
    codes = np.arange(n_states)
    settled = (codes * (n_states + 2)) % len(table)  # The automaton's state after two steps in a state.
    inner = np.where(opens[:-1], -np.inf, table[settled])
    lengths = np.minimum(least, n_steps + 1).astype(np.int64)
    leaps = np.zeros((n_steps, np.count_nonzero(lengths > 1), n_phases, n_phases))
    for slot, label in enumerate(np.flatnonzero(lengths > 1)):
        own = slice(label * n_phases, (label + 1) * n_phases)
        leaps[:, slot] = _over_windows(inner[own, own] + unary[:, None, own], lengths[label] - 1)
    # At order 2, a bout's second step still sees the label before the bout.
    after = (np.arange(len(table))[:, None] * (n_states + 1) + codes) % len(table)
    with np.errstate(invalid="ignore"):
        second = np.nan_to_num(table[after, codes] - table[settled, codes], nan=0.0)
    slots, labels = np.cumsum(lengths > 1) - 1, np.empty(n_steps, np.int32)
    _decode(unary, table, opens, second, leaps, lengths, slots, price, labels)
    return labels


def _over_windows(steps: np.ndarray, length: int) -> np.ndarray:
    """For each step, the max-plus product of the `length` matrices that end with it. By doubling."""
    total, width = None, 1
    while length:
        if length & 1:
            total = steps if total is None else _followed_by(total, steps, width)
        steps, width, length = _followed_by(steps, steps, width), 2 * width, length >> 1
    assert total is not None
    return total


def _followed_by(earlier: np.ndarray, later: np.ndarray, width: int) -> np.ndarray:
    """`later` spans `width` steps."""
    product = np.full(later.shape, -np.inf)
    for between in range(later.shape[1]):
        through = earlier[:-width, :, between, None] + later[width:, None, between]
        np.maximum(product[width:], through, out=product[width:])
    return product


@compiled
def _decode(
    unary: np.ndarray,
    table: np.ndarray,
    opens: np.ndarray,
    second: np.ndarray,
    leaps: np.ndarray,
    lengths: np.ndarray,
    slots: np.ndarray,
    price: float,
    labels: np.ndarray,
) -> None:
    """best[t, next(s, c)] is the highest of

    best[t - 1, s] + table[s, c] + unary[t, c], less the price if that begins a bout which has a least length
    entries[t - length + 1, first] + leaps[t, first, c], for each phase in which the bout could begin
    """
    (n_steps, n_codes), n_states, n_phases = unary.shape, len(table), leaps.shape[2]
    base = n_codes + 1
    best, earlier = np.full(n_states, -np.inf), np.full(n_states, -np.inf)
    best[-1] = 0.0
    entries, entered_from = np.full(unary.shape, -np.inf), np.zeros(unary.shape, np.int32)
    came_from = np.zeros((n_steps, n_states), np.int32)  # A state, or for a leap -1 less its first code.
    for t in range(n_steps):
        best, earlier = earlier, best
        best[:] = -np.inf
        for state in range(n_states):
            for c in range(n_codes if earlier[state] > -np.inf else 0):
                score, target = earlier[state] + table[state, c] + unary[t, c], (state * base + c) % n_states
                if opens[state % base, c] and lengths[c // n_phases] > 1:
                    if score + second[state, c] > entries[t, c]:
                        entries[t, c], entered_from[t, c] = score + second[state, c], state
                    score -= price
                if score > best[target]:
                    best[target], came_from[t, target] = score, state
        for c in range(n_codes):
            label, target = c // n_phases, (c * base + c) % n_states
            for phase in range(n_phases if 1 < lengths[label] <= t + 1 else 0):
                first = label * n_phases + phase
                score = entries[t - lengths[label] + 1, first] + leaps[t, slots[label], phase, c % n_phases]
                if score > best[target]:
                    best[target], came_from[t, target] = score, -1 - first
    t, state = n_steps - 1, int(np.argmax(best))
    while t >= 0:
        labels[t], source = state % base, came_from[t, state]
        if source < 0:
            first = -1 - source
            start = t - lengths[first // n_phases] + 1
            labels[start + 1 : t] = labels[t]
            labels[start], source, t = first, entered_from[start, first], start
        t, state = t - 1, source
