import re

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from matplotlib.figure import Figure
from samples import hide, sequences
from scipy.optimize import linear_sum_assignment
from sklearn import metrics as reference
from sklearn.model_selection import cross_val_score

from graphkernel import SequenceLabeler, metrics
from graphkernel.kernels import RBF
from graphkernel.model_selection import LabeledKFold
from graphkernel.plotting import plot_confusion

TRUE = [list("aabbc"), None, ["a", None, "a"], [], [np.nan]]
PREDICTED = [list("abbbd"), list("zz"), list("aza"), [], ["z"]]


def test_only_known_steps_are_scored():
    assert metrics.label_error(TRUE, PREDICTED) == 2 / 7
    assert metrics.sequence_error(TRUE, PREDICTED) == 1 / 2
    assert metrics.segment_error(TRUE, PREDICTED) == 1 / 5


@pytest.mark.parametrize(
    ("true", "predicted", "error"),
    [("aaab", "abbb", 0), ("aaaa", "abaa", 2), ("abbc", "aacc", 1 / 3), ("abcd", "bcda", 2 / 4)],
)
def test_segment_error_counts_edits_and_ignores_timing(true, predicted, error):
    assert metrics.segment_error([list(true)], [list(predicted)]) == error


def test_class_scores_agree_with_scikit_learn():
    random = np.random.default_rng(0)
    true, predicted = random.integers(-1, 3, (6, 9)), random.integers(0, 4, (6, 9))
    counts, labels = metrics.confusion_matrix(true, predicted)
    assert labels == [-1, 0, 1, 2, 3]
    np.testing.assert_array_equal(counts, reference.confusion_matrix(true.ravel(), predicted.ravel()))
    expected = reference.precision_recall_fscore_support(true.ravel(), predicted.ravel(), zero_division=0)
    found = list(metrics.precision_recall(true, predicted).values())
    np.testing.assert_allclose(found, np.array(expected)[[0, 1, 3]].T)


@pytest.mark.parametrize(
    ("true", "predicted", "message"),
    [
        ([[1]], [], "1 sequences, but y_pred has 0"),
        ([[1], [1, 2]], [[1], [1]], "Sequence 1 has 2 true labels"),
        ([None, [None]], [[1], [1]], "no known label"),
        (["sit", "run"], ["sit", "sit"], r"y_true\[0\] must be a list"),
    ],
)
def test_labellings_that_do_not_match_are_refused(true, predicted, message):
    with pytest.raises(ValueError, match=message):
        metrics.label_error(true, predicted)


def test_confusion_plot_shows_shares_of_each_true_label(tmp_path):
    ax = plot_confusion([["$^$", "a", "a", "a"]], [["a", "a", "a", "$^$"]], ax=Figure().subplots())
    np.testing.assert_allclose(ax.images[0].get_array(), [[0, 1], [1 / 3, 2 / 3]])
    ax.figure.savefig(tmp_path / "plot.png")  # The first label is not valid as mathematics.


@pytest.mark.parametrize(
    ("true", "predicted", "f1"),
    [("aaaabbbb", "aaabbbbb", 1), ("aaaa", "aabb", 2 / 3), ("aaaa", "abbb", 0), ("aabb", "abab", 2 / 3)],
)
def test_segment_f1_counts_segments_that_overlap_by_half(true, predicted, f1):
    assert metrics.segment_f1([list(true)], [list(predicted)]) == pytest.approx(f1)


def test_segments_end_with_their_sequence():
    assert metrics.segment_f1([["a"] * 3, ["a"] * 9], [["b"] * 3, ["a"] * 9]) == 0.5


def test_balanced_error_counts_a_rare_label_as_much_as_a_common_one():
    assert metrics.balanced_error([list("aaaaaaab")], [list("aaaaaaaa")]) == 0.5


def test_a_long_stretch_is_aligned_in_bounded_pieces_with_nearly_the_same_result(monkeypatch):
    random = np.random.default_rng(0)
    true = np.repeat(random.integers(20, size=3000), 4)
    predicted = np.where(random.random(len(true)) < 0.05, 0, true)
    exact, sizes, distance = metrics.segment_error([true], [predicted]), [], metrics.Levenshtein.distance
    monkeypatch.setattr(metrics, "_LONGEST_ALIGNMENT", 100)
    monkeypatch.setattr(metrics.Levenshtein, "distance", lambda a, b: sizes.append(len(b)) or distance(a, b))
    assert metrics.segment_error([true], [predicted]) == pytest.approx(exact, abs=1e-3)
    assert max(sizes) < 120


@pytest.mark.parametrize("metric", ["f1_macro", metrics.label_error, "segment_f1"])
def test_a_scorer_cross_validates_and_higher_is_better(metric):
    X, y = sequences()
    good, bad = (
        cross_val_score(
            SequenceLabeler(RBF(gamma)), X, hide(y, 12), cv=LabeledKFold(2), scoring=metrics.scorer(metric)
        )
        for gamma in (0.1, 1e4)
    )
    assert good.min() > bad.max() + 0.3


@given(st.lists(st.tuples(st.sampled_from(["a", "b", None]), st.sampled_from("ab")), min_size=1, max_size=30))
def test_events_are_paired_one_to_one(steps):
    true, predicted = map(list, zip(("a", "b"), *steps, strict=True))
    scores = metrics.event_scores([true], [predicted])["a"]
    known = [pair for pair in zip(true, predicted, strict=True) if pair[0]]
    wanted, offered = (
        [set(range(*found.span())) for found in re.finditer("a+", "".join(own))]
        for own in zip(*known, strict=True)
    )
    overlaps = np.array([[bool(one & other) for other in offered] for one in wanted], int)
    n_paired = overlaps[linear_sum_assignment(-overlaps)].sum()
    assert scores[2:] == (len(wanted), n_paired, len(wanted) - n_paired, len(offered) - n_paired)


def test_breaks_divide_events():
    labels = [list("aaaaaa"), None]
    assert metrics.event_scores(labels, labels, true_breaks=[[2, 4], None], predicted_breaks=[[3], []])["a"][
        2:
    ] == (3, 2, 1, 0)
    with pytest.raises(ValueError, match="from 0 to 5"):
        metrics.event_scores(labels, labels, true_breaks=[[6], None])
