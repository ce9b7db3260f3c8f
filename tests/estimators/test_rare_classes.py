import numpy as np
import pytest

from graphkernel import SequenceLabeler, SignalLabeler
from graphkernel.metrics import event_scores
from graphkernel.selection.candidate import Candidate, Trained, without_floods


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


@pytest.mark.slow
def test_auto_does_not_give_up_a_class_and_balanced_finds_no_less():
    (X, y), recalls = faint(5), []
    for seed in range(3):
        plain, usual, balanced = (
            SignalLabeler("rbf", class_weight=own).fit(*faint(seed, 4)) for own in (None, "auto", "balanced")
        )
        recalls.append([event_scores(y, model.predict(X))["rare"].recall for model in (plain, usual)])
        assert n_found(balanced, X) >= n_found(usual, X)
    before, after = np.mean(recalls, axis=0)
    assert after > max(0.35, before + 0.05)


def test_a_rescue_is_cut_back_before_it_takes_the_steps_on_which_the_scores_are_flat():
    trained, shares = Trained([np.zeros((3, 3))], (1.0,), 1.0, 1.0), np.array([0.8, 0.1, 0.1])
    scores = np.tile([0, -1.5, -9.0], (100, 1))
    scores[:5, 2] = -1
    kept = without_floods(Candidate(None, None, rescue=tuple(np.exp([0, 2, 2]))), trained, scores, shares)
    np.testing.assert_allclose(np.log(kept.rescue), [0, 1, 2])
