"""The theorems' empirical terms: the worst task loss among the labellings that come close to the prediction.

Margins are measured from the prediction f_w(x), and the task loss from the truth.
"""

import numpy as np

from graphkernel.theory._examples import Examples

_ROUNDING = 1e-9  # Relative to the scores. A labelling on the threshold is counted, which is the safe side.


def unit_margin_loss(examples: Examples, truth: np.ndarray, scale: float) -> float:
    """L_1 / m for the weights scale * w: the mean of max d(y, y') I[m(x, f_w(x), y') <= 1]."""
    tables = [scale * table for table in examples.tables]
    profile = examples.profile(scale * examples.unary, tables, _wrong(examples, truth))
    return _worst_loss_reaching(profile.max(axis=1) - 1, profile, examples.sizes)


def hamming_margin_loss(examples: Examples, truth: np.ndarray, scale: float, step_norms: np.ndarray) -> float:
    """L_H / m for the weights scale * w: the mean of max d(y, y') I[m(x, f_w(x), y') <= H(x, f_w(x), y')].

    H is summed part by part: a part in which any label differs from the prediction adds twice its L1 norm.
    That is at least |Phi(x, f_w(x)) - Phi(x, y')|_1, so the theorem still holds.

    The condition reads score(y') + H >= score(prediction). To make H a score like any other, each label
    gets two copies: the first may stand only where it is the prediction, and the second only elsewhere.
    """
    n_labels = len(examples.classes)
    is_predicted = examples.decode(examples.unary)[:, None] == np.arange(n_labels)
    agreeing = np.where(is_predicted, scale * examples.unary, -np.inf)
    differing = np.where(is_predicted, -np.inf, scale * examples.unary + 2 * step_norms[:, None])
    tables = [
        _with_second_copies(scale * table, rank, bonus=2 * np.sqrt(transition_scale))
        for table, rank, transition_scale in zip(
            examples.tables, examples.ranks, examples.scales, strict=True
        )
    ]
    wrong = _wrong(examples, truth)
    profile = examples.profile(np.hstack([agreeing, differing]), tables, np.tile(wrong, 2))
    predicted = examples.profile(agreeing, [scale * table for table in examples.tables], wrong).max(axis=1)
    return _worst_loss_reaching(predicted, profile, examples.sizes)


def _with_second_copies(table: np.ndarray, rank: int, bonus: float) -> np.ndarray:
    """The table over both copies of the labels. A transition with any second copy in it earns the bonus."""
    doubled = np.tile(table, (2,) * rank) + bonus
    doubled[..., *[slice(table.shape[-1])] * rank] = table
    return doubled


def _wrong(examples: Examples, truth: np.ndarray) -> np.ndarray:
    return truth[:, None] != np.arange(len(examples.classes))


def _worst_loss_reaching(thresholds: np.ndarray, profile: np.ndarray, sizes: np.ndarray) -> float:
    """The mean of the highest fraction of wrong labels with which an example can reach its threshold."""
    reaches = profile >= (thresholds - _ROUNDING * (1 + np.abs(thresholds)))[:, None]
    return float(np.mean((reaches * np.arange(profile.shape[1])).max(axis=1) / sizes))
