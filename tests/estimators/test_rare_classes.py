import numpy as np
import pytest

from graphkernel import SequenceLabeler, SignalLabeler
from graphkernel.metrics import event_scores


def faint(seed, n_recordings=6):
    """Brief bouts of a rare class, which hardly rise above the noise."""
    rng = np.random.default_rng(seed)
    y = np.where(np.arange(600) % 150 // 10 == 7, "rare", "usual")
    return [(0.6 * (y == "rare") + rng.normal(size=600))[:, None] for _ in range(n_recordings)], [
        y
    ] * n_recordings


def n_found(model, X):
    return sum(np.count_nonzero(own == "rare") for own in model.predict(X))


@pytest.mark.parametrize(
    "model", [SignalLabeler("rbf"), SequenceLabeler("linear", transition_scale=1)], ids=str
)
def test_more_weight_never_finds_less_and_costs_no_passes(model):
    found, passes = [], set()
    for weight in (1, 5, 1e6):
        model.set_params(class_weight={"rare": weight}).fit(*faint(0, 3))
        found.append(n_found(model, faint(1, 2)[0]))
        passes.add(model.n_iter_)
    assert found == sorted(found) and found[0] < found[-1] and len(passes) == 1


def test_auto_does_not_give_up_a_class_and_balanced_finds_no_less():
    X, y = faint(1)
    plain, usual, balanced = (
        SignalLabeler("rbf", class_weight=weight).fit(*faint(0, 4)) for weight in (None, "auto", "balanced")
    )
    before, after = (event_scores(y, model.predict(X))["rare"] for model in (plain, usual))
    assert before.recall < 0.4 and after.recall > 0.6
    assert n_found(balanced, X) >= n_found(usual, X)
