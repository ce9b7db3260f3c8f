import numpy as np
import pytest

from graphkernel import BoutRules, InputError, SequenceLabeler, SignalLabeler


@pytest.fixture(scope="module")
def rows():
    """It gives each step the label of its highest feature."""
    return SequenceLabeler("linear", "log", transition_scale=0).fit([np.eye(3)], [list("abc")])


@pytest.fixture(scope="module")
def signal():
    rng = np.random.default_rng(0)
    truth = np.array(["rest", "groom"])[np.arange(120) % 2].repeat(rng.integers(20, 120, 120))
    x = ((truth == "groom") + rng.normal(0, 2.5, len(truth)))[:, None]
    model = SignalLabeler("rbf").fit([x[:4000]], [truth[:4000]])
    assert model.stride_ > 2
    return model, [x[4000:]]


def predicted(model, text, known=None, **rules):
    x = np.eye(3)[["abc".index(letter) for letter in text]]
    known = known and [[None if letter == "." else letter for letter in known]]
    return "".join(model.predict([x], known, BoutRules(**rules))[0])


def test_the_next_best_label_replaces_a_short_bout(rows):
    x = np.eye(3)[[0, 0, 0, 1, 0, 0, 0]]
    x[3, 2] = 0.8
    assert "".join(rows.predict([x], rules=BoutRules(min_bout={"b": 3}))[0]) == "aaacaaa"


def test_gaps_are_closed_up_to_their_length_and_before_bouts_are_dropped(rows):
    assert predicted(rows, "bbaabbaaabb", merge_gap={"b": 2}) == "bbbbbbaaabb"
    text = "aaaaaaaabaabaabaaaaaaaaaaaabaaaaaaaa"
    assert predicted(rows, text, merge_gap={"b": 2}, min_bout={"b": 7}) == "a" * 8 + "b" * 7 + "a" * 21


def test_pinned_labels_stay(rows):
    assert predicted(rows, "aaaaaaa", "..aba..", min_bout=3, threshold={"b": 0.9}) == "aaabaaa"
    assert predicted(rows, "bbabb", "..a..", merge_gap={"b": 2}) == "bbabb"


def test_no_gap_is_closed_between_sequences_and_a_short_or_empty_one_gets_labels(rows):
    X = [np.eye(3)[[1, 0]], np.empty((0, 3)), np.eye(3)[[1]]]
    assert list(map("".join, rows.predict(X, rules=BoutRules(merge_gap={"b": 5})))) == ["ba", "", "b"]
    assert list(map("".join, rows.predict(X, rules=BoutRules(min_bout={"a": 9, "c": 9})))) == ["bb", "", "b"]


@pytest.mark.parametrize("threshold", [0.1, 0.3, 0.9])
def test_a_label_is_given_exactly_where_it_reaches_its_threshold(rows, threshold):
    X = [np.random.default_rng(0).random((200, 3))]
    labels = rows.predict(X, rules=BoutRules(threshold={"b": threshold}))[0]
    np.testing.assert_array_equal(labels == "b", rows.predict_proba(X)[0][:, 1] >= threshold)


def test_a_signal_obeys_to_the_sample(signal):
    model, X = signal
    for least in (37, 90):
        bouts = model.predict_bouts(X, rules=BoutRules(min_bout=least))[0]
        assert min(stop - start for start, stop, _ in bouts) >= least and bouts[-1][1] == len(X[0])
    bouts = model.predict_bouts(X, rules=BoutRules(merge_gap={"groom": 60}))[0]
    assert min(stop - start for start, stop, label in bouts[1:-1] if label == "rest") > 60
    found = [np.sum(model.predict(X, rules=BoutRules({"groom": p}))[0] == "groom") for p in (0.2, 0.5, 0.8)]
    assert found[0] > found[1] > found[2]
    np.testing.assert_array_equal(model.predict(X, rules=BoutRules(min_bout=0))[0], model.predict(X)[0])


@pytest.mark.parametrize(
    ("rules", "message"),
    [
        (BoutRules(min_bout={"z": 3}), "names 'z', but the model's labels are"),
        (BoutRules(threshold=1.5), "from 0 to 1"),
        (BoutRules(merge_gap={"a": -1}), "at least 0"),
        ({"min_bout": 3}, "must be a graphkernel.BoutRules"),
    ],
)
def test_bad_rules_are_refused(rows, rules, message):
    with pytest.raises(InputError, match=message):
        rows.predict([np.eye(3)], rules=rules)
