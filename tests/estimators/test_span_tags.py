"""Tags of spans are predicted validly, and other labels are left alone."""

from itertools import pairwise, product

import numpy as np
import pytest

from graphkernel import SequenceLabeler, load, save
from graphkernel._data.labels import Labels
from graphkernel._data.spans import forbidden_pairs

BIO = ["O", "B-a", "I-a", "I-a", "O", "B-b", "I-b", "B-b", "O"]
BIOES = ["O", "B-a", "I-a", "E-a", "S-a", "O", "B-b", "E-b"]
BILOU = ["O", "B-a", "I-a", "L-a", "U-a", "O", "B-b", "L-b"]


def breaches(tags, must_close):
    count = 0
    for earlier, later in pairwise(["O", *tags, "O"]):
        is_open, goes_on = earlier[0] in "BI", later[0] in "IEL"
        joins = is_open and goes_on and earlier[1:] == later[1:]
        count += not joins and (goes_on or (must_close and is_open))
    return count


def fitted(y, **settings):
    """A linear model of steps that spell out their labels."""
    classes = sorted({tag for tags in y for tag in tags} - {None})
    X = [np.array([[tag == each for each in classes] for tag in tags], float) for tags in y]
    return SequenceLabeler("linear", **{"transition_scale": 0.1} | settings).fit(X, y)


def enumerated(model, x, known, must_close):
    """The labellings that keep the pins and break the fewest rules, with their scores."""
    unary = model._model.scores(model._model.read([x]).stack(), 1)
    allowed = [range(len(unary.T)) if pin is None else [list(model.classes_).index(pin)] for pin in known]
    codes = np.array(list(product(*allowed)))
    counts = np.array([breaches(model.classes_[row], must_close) for row in codes])
    codes = codes[counts == counts.min()]
    scores = unary[np.arange(len(x)), codes].sum(axis=1)
    for table in model.transitions_:
        windows = np.lib.stride_tricks.sliding_window_view(codes, table.ndim, axis=1)
        scores += table[tuple(np.moveaxis(windows, 2, 0))].sum(axis=1)
    return codes, scores


@pytest.mark.parametrize("tags", [BIO, BIOES, BILOU], ids=["BIO", "BIOES", "BILOU"])
@pytest.mark.parametrize("settings", [{}, {"order": 2}, {"transition_scale": 0}], ids=str)
def test_labels_and_margins_are_those_of_the_valid_labellings(tags, settings):
    model, rng = fitted([tags], **settings), np.random.default_rng(0)
    X = 3 * rng.normal(size=(4, 4, len(model.classes_)))
    known = [[None] * 4, [None, None, "I-a", None], ["O", "I-a", None, None], [None, None, None, "B-b"]]
    answers = zip(X, known, model.predict(X, known), model.margins(X, known), strict=True)
    for x, pins, labels, margins in answers:
        codes, scores = enumerated(model, x, pins, tags is not BIO)
        best = codes[scores.argmax()]
        assert labels.tolist() == model.classes_[best].tolist()
        for step in np.flatnonzero((codes != best).any(axis=0)):
            assert margins[step] == pytest.approx(scores.max() - scores[codes[:, step] != best[step]].max())


def test_probabilities_are_shared_among_the_valid_labellings():
    model = fitted([BIO], loss="log")
    x = np.random.default_rng(0).normal(size=(3, 5))
    codes, scores = enumerated(model, x, [None] * 3, must_close=False)
    expected = np.einsum("i,itc->tc", np.exp(scores) / np.exp(scores).sum(), np.eye(5)[codes])
    probabilities = model.predict_proba([x, x[:0]])[0]
    assert probabilities == pytest.approx(expected)
    assert not probabilities[0, np.char.startswith(model.classes_, "I")].any()


def test_the_rules_hold_for_partly_labelled_data_and_after_saving(tmp_path):
    model = fitted([[None, "I-a", "O", None, "B-a", None, "I-a", "O", "B-a", None]])
    save(model, tmp_path / "model")
    inside = [[0.0, 5.0, 0.0]] * 2
    assert load(tmp_path / "model").predict([inside])[0].tolist() == ["B-a", "I-a"]


def test_a_slip_is_named_and_changes_nothing():
    with pytest.warns(UserWarning, match="sequence 6, step 1, where 'I-a' follows 'O'"):
        model = fitted([*[BIO] * 6, ["O", "I-a"]])
    assert not breaches(model.predict([5 * np.eye(5)[[4, 2, 3]]])[0], must_close=False)


def test_iob1_spans_still_start_with_i():
    tags = ["O", "I-a", "I-a", "B-a", "O", "I-b", "O", "I-a"]
    model = fitted([tags], C=100)
    assert model.predict([np.equal.outer(tags, model.classes_)])[0].tolist() == tags


@pytest.mark.parametrize(
    "labels",
    [
        "I-a O I-b I-b",
        "B-flat E-flat E-flat B-flat C-sharp E-flat",
        "B-cell B-cell O I-cell I-cell O B-cell",
        "A B I C B I O",
        "S-wave S-wave B-wave O",
        " ? ".join(["?", "B-a", *["I-a"] * 30, "O", "?"]),
    ],
)
def test_labels_that_only_look_like_bio_get_no_rules(labels):
    assert forbidden_pairs(Labels.parse([[None if tag == "?" else tag for tag in labels.split()]])) is None


@pytest.mark.parametrize("labels", ["B I B B I", "B M E S", "B_a I_a OTHER", "? B-a ? I-a ? O ?"])
def test_other_spellings_of_tags_get_rules(labels):
    assert forbidden_pairs(Labels.parse([[None if tag == "?" else tag for tag in labels.split()]])).any()
