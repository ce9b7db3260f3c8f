"""The audit's estimator: against the authors' code, and against the truth over many draws."""

import numpy as np
import pytest
from sklearn.pipeline import make_pipeline

from graphkernel import GraphLabeler, InputError, SequenceLabeler
from graphkernel.features import Standardizer
from graphkernel.model_selection import Audit, audit, audit_clips
from graphkernel.model_selection.evidence import Check, Expected

LABELS = ["rest", "walk"]


def steps_with(rng, share, shift=0.0, noise=1.0, count=20_000):
    """True labels, and a model's probabilities of walking, which `shift` biases."""
    truth = rng.random(count) < share
    return truth, 1 / (1 + np.exp(-(4 * truth - 2 + shift + 1.5 * noise * rng.normal(size=count)) / noise))


def audited(truth, walking, drawn, is_known=None):
    """With clips of one step."""
    both = np.column_stack([1 - walking, walking])
    checks = [
        Check(
            Expected.of(both[[at]], np.ones(1)),
            {(LABELS[int(truth[at])], LABELS[both[at].argmax()]): 1}
            if is_known is None or is_known[at]
            else {},
        )
        for at in drawn
    ]
    return Audit.of(checks, Expected.of(both, np.ones(len(both))), LABELS)


def holds(figure, true):
    return figure.low <= true <= figure.high


@pytest.fixture(scope="module")
def task():
    rng = np.random.default_rng(0)
    y = [np.repeat(rng.choice(LABELS, count, p=[0.7, 0.3]), 7).astype(object) for count in (90, 0, 211)]
    X = [(own == "walk")[:, None] + rng.normal(0, 1, (len(own), 1)) for own in y]
    estimator = SequenceLabeler(kernel="linear", loss="log", transition_scale=1)
    return make_pipeline(Standardizer(), estimator).fit([X[0][:200]], [y[0][:200]]), X, y


@pytest.mark.parametrize("shift", [0, -2])
def test_a_share_is_that_of_ppi_python(shift):
    from ppi_py import ppi_mean_ci, ppi_mean_pointestimate

    truth, walking = steps_with(np.random.default_rng(0), 0.3, shift, count=400_000)
    ours = audited(truth, walking, range(1000)).shares["walk"]
    theirs = truth[:1000].astype(float), walking[:1000], walking[1000:]
    # They take the probabilities' variance from all the steps, and add a normal interval to the estimate.
    assert ours.value == pytest.approx(ppi_mean_pointestimate(*theirs).item(), abs=1e-3)
    assert ours[1:] == pytest.approx(np.ravel(ppi_mean_ci(*theirs, alpha=0.05)), abs=1e-3)
    assert abs(ours.value - truth[:1000].mean()) > 2e-3


@pytest.mark.parametrize(
    ("share", "shift", "noise", "count"),
    [(0.3, -2, 1, 100), (0.3, 0, 0.5, 100), (0.01, 0, 1, 100), (0.4, 1, 1, 12), (0.4, 1, 1, 4)],
    ids=["biased", "nearly perfect", "rare", "few clips", "very few clips"],
)
def test_intervals_hold_the_truth(share, shift, noise, count):
    rng = np.random.default_rng(1)
    truth, walking = steps_with(rng, share, shift, noise, 5000)
    is_known = (rng.random(len(truth)) < 0.9) | truth  # What cannot be told is no random part.
    true, guess = truth[is_known], walking[is_known] > 0.5
    held = []
    for _ in range(100):
        found = audited(truth, walking, rng.permutation(len(truth))[:count], is_known)
        figures = found.shares["walk"], found.error, found.precision["walk"], found.recall["walk"]
        truths = true.mean(), (true != guess).mean(), true[guess].mean(), guess[true].mean()
        held.append([each is None or holds(each, own) for each, own in zip(figures, truths, strict=True)])
    assert np.mean(held, axis=0).min() >= 0.91


@pytest.mark.parametrize("invented", [0.01, 0.02, 0.04])
def test_intervals_allow_for_a_sure_model_s_mistakes_that_no_clip_shows(invented):
    rng, places = np.random.default_rng(0), np.arange(5000) / 5000
    truth, walking = places < 0.06, (places < 0.06 + invented).astype(float)
    draws = (audited(truth, walking, rng.permutation(5000)[:100]) for _ in range(60))
    assert np.mean([holds(found.shares["walk"], 0.06) for found in draws]) >= 0.92


def test_a_label_that_no_clip_tests_keeps_the_model_s_share_and_may_be_absent():
    walking = (np.arange(10_000) >= 9900).astype(float)
    share = audited(walking > 0, walking, range(100)).shares["walk"]
    assert (share.value, share.low) == (pytest.approx(0.01), 0)


def test_no_mistake_and_no_example_still_leave_doubt():
    truth = np.arange(10_000) % 2 == 0
    found = audited(truth, truth.astype(float), range(100))
    assert found.error.value == 0
    assert 0.029 < found.error.high < 0.04
    assert found.shares["walk"].width > 0.029
    never = audited(truth & False, np.zeros(len(truth)), range(100))
    assert (never.rare, never.recall["walk"], never.shares["walk"].value) == (["walk"], None, 0)
    assert never.shares["walk"].high > 0.029
    assert "0, too few" in str(never)


def test_the_clips_that_are_said_to_be_needed_give_the_width():
    truth, walking = steps_with(np.random.default_rng(2), 0.3)
    found = audited(truth, walking, range(300))
    more = found.clips_needed(0.03, "walk")
    assert audited(truth, walking, range(300 + more)).shares["walk"].width == pytest.approx(0.03, rel=0.15)
    assert (
        found.clips_needed(0.5) == 0 < more <= found.clips_needed(0.03) < found.clips_needed(1e-6) <= 19_700
    )
    with pytest.raises(InputError, match="fraction"):
        found.clips_needed(5)


def test_every_step_is_equally_likely_and_more_clips_only_add(task):
    model, X = SequenceLabeler(), [np.zeros((length, 1)) for length in (3, 0, 22)]
    counts = np.zeros((3, 22))
    for seed in range(600):
        for index, start, stop in audit_clips(model, X, 2, 5, seed):
            counts[index, start:stop] += 1
    assert np.append(counts[0, :3], counts[2]) / 600 == pytest.approx(1 / 3, abs=0.06)
    assert audit_clips(*task[:2], 50)[:20] == audit_clips(*task[:2], 20)


def test_clips_that_cover_everything_give_the_exact_figures(task):
    model, X, y = task
    found = audit(model, X, audit_clips(model, X, 10**6, steps=4), y)
    assert found.error == pytest.approx([1 - model.score(X, y)] * 3)
    assert found.shares["walk"] == pytest.approx([np.mean(np.concatenate(y) == "walk")] * 3)


def test_only_known_steps_inside_clips_count_and_a_new_label_has_a_share(task):
    model, X, y = task
    clips, answers = audit_clips(model, X, 60, steps=3), [np.full(len(own), "ignored", object) for own in y]
    for at, (index, start, stop) in enumerate(clips):
        answers[index][start:stop] = None if at < 10 else "jump" if at < 20 else y[index][start:stop]
    found = audit(model, X, clips, answers)
    assert list(found.shares) == ["rest", "walk", "jump"]
    assert (found.n_clips, found.n_unknown) == (60, 10)
    assert found.shares["jump"].value == pytest.approx(0.2, abs=0.03)
    assert sum(each.value for each in found.shares.values()) == pytest.approx(1)


def test_what_cannot_be_audited_is_refused(task):
    model, X, y = task
    for clips, answers, message in [
        ([(0, 5, 10**6)], y, "no stretch of X"),
        ([(0, 0.5, 2)], y, "three whole numbers"),
        ([(0, 0, 5)], [None] * 3, "no label inside"),
        ([], y, "no label inside"),
    ]:
        with pytest.raises(InputError, match=message):
            audit(model, X, clips, answers)
    with pytest.raises(InputError, match="graphs"):
        audit_clips(GraphLabeler(), [])
