"""Raising the dual within one bundle: a small quadratic programme over its atoms' weights.

`violations` holds the dual's slope for each atom and is kept up to date; `changes` adds up the moves.
"""

import numpy as np

from graphkernel._runtime.compiling import compiled, compiled_inner

_FEWEST_SWEEPS, _MOST_SWEEPS = 3, 50
_GREEDY_MOVES = 20  # After each sweep.
_OVERSHOOT = 1.4  # As in `line_search`.


@compiled
def reweigh(atoms: np.ndarray, products: np.ndarray, violations: np.ndarray, n_steps: int) -> np.ndarray:
    """Move weight between the atoms, and return the change of each.

    An example of more steps gets more sweeps, since its labellings are dearer to find.
    """
    affordable = _GREEDY_MOVES * min(n_steps, 200) ** 2 // (len(atoms) * (len(atoms) + 2 * _GREEDY_MOVES))
    changes = np.zeros(len(atoms))
    for _ in range(max(_FEWEST_SWEEPS, min(affordable, _MOST_SWEEPS))):
        _sweep(atoms, products, violations, changes)
        for _ in range(min(_GREEDY_MOVES, len(atoms))):
            _feed_most_violated(atoms, products, violations, changes)
    return changes


@compiled_inner
def _sweep(atoms: np.ndarray, products: np.ndarray, violations: np.ndarray, changes: np.ndarray) -> None:
    """Trade weight between each atom and the heaviest. Short atoms, never the most violated, get a turn."""
    heaviest = heaviest_atom(atoms)
    for a in range(len(changes)):
        target, source = (a, heaviest) if violations[a] > violations[heaviest] else (heaviest, a)
        amount = min(
            atoms[source]["weight"], _OVERSHOOT * _best_move(atoms, products, violations, target, source)[0]
        )
        if amount > 0:
            _move(atoms, products, violations, changes, target, source, amount)
            heaviest = a if atoms[a]["weight"] > atoms[heaviest]["weight"] else heaviest


@compiled_inner
def _feed_most_violated(
    atoms: np.ndarray, products: np.ndarray, violations: np.ndarray, changes: np.ndarray
) -> None:
    """Move weight to the most violated atom, from the atom that raises the dual most."""
    target = 0
    for a in range(len(changes)):
        target = a if violations[a] > violations[target] else target
    source, moved, most = 0, 0.0, 0.0
    for a in range(len(changes)):
        amount, gain = _best_move(atoms, products, violations, target, a)
        if gain > most:
            source, moved, most = a, amount, gain
    _move(atoms, products, violations, changes, target, source, moved)


@compiled_inner
def _best_move(
    atoms: np.ndarray, products: np.ndarray, violations: np.ndarray, target: int, source: int
) -> tuple[float, float]:
    """The amount of weight to move, and what the dual gains: amount * slope - amount^2 * curvature / 2."""
    weight, slope = atoms[source]["weight"], violations[target] - violations[source]
    if not (weight > 0 and slope > 0):
        return 0.0, 0.0
    curvature = products[target, target] + products[source, source] - 2 * products[target, source]
    amount = weight if slope >= weight * curvature else slope / curvature
    return amount, amount * (slope - amount * curvature / 2)


@compiled_inner
def _move(
    atoms: np.ndarray,
    products: np.ndarray,
    violations: np.ndarray,
    changes: np.ndarray,
    target: int,
    source: int,
    amount: float,
) -> None:
    for a, change in ((target, amount), (source, -amount)):
        atoms[a]["weight"] += change
        changes[a] += change
    gained, lost = products[target], products[source]
    for a in range(len(changes)):
        violations[a] -= amount * (gained[a] - lost[a])


@compiled_inner
def heaviest_atom(atoms: np.ndarray) -> int:
    heaviest = 0
    for a in range(len(atoms)):
        heaviest = a if atoms[a]["weight"] > atoms[heaviest]["weight"] else heaviest
    return heaviest
