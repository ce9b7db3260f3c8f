import numpy as np
import pytest
from matplotlib.figure import Figure
from sklearn import metrics as reference

from graphkernel import metrics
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
