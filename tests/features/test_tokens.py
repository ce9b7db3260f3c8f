import numpy as np
import pytest
from sklearn.pipeline import make_pipeline

from graphkernel import SequenceLabeler, load, save
from graphkernel.features import TokenFeatures
from graphkernel.io import read_conll

ALPHABETS = {"Latin": "abcdefghijkl", "Devanagari": "कखगघचछजझटठडढ", "Han": "山川田人口木水火金土日月"}


def made_up_text(alphabet, count=400):
    """Two open classes that are spelt alike. Only the marker before a word tells them apart."""
    rng = np.random.default_rng(0)
    spellings = sorted({"".join(rng.choice(list(alphabet), 4)) for _ in range(60)})
    words = rng.permutation(spellings)[:40].reshape(2, 20).tolist()
    kinds = rng.integers(2, size=count)
    return words, [[alphabet[kind], str(rng.choice(words[kind]))] for kind in kinds]


@pytest.mark.parametrize("script", ALPHABETS)
def test_unlabelled_text_teaches_the_classes_of_words(script):
    words, unlabelled = made_up_text(ALPHABETS[script])
    X, y = [[word] for own in words for word in own[:3]], [["first"]] * 3 + [["second"]] * 3
    others, truth = [[word] for own in words for word in own[3:]], [["first"]] * 17 + [["second"]] * 17

    def accuracy(text):
        model = make_pipeline(TokenFeatures(), SequenceLabeler("rbf", transition_scale=0))
        return model.fit(X + text, y + [None] * len(text)).score(others, truth)

    assert accuracy([]) < 0.75
    assert accuracy(unlabelled) == 1


def test_a_sentence_is_described_alone_and_alike_after_saving(tmp_path):
    _, text = made_up_text(ALPHABETS["Latin"], 50)
    model = make_pipeline(TokenFeatures(8), SequenceLabeler("rbf", transition_scale=0))
    save(model.fit(text, [["a", "b"]] + [None] * 49), tmp_path / "model")
    odd = ["", " ", "New York", "\ud800", "\0", "٣", "🙂", "x" * 10_000]
    together = model[0].transform([[], text[0], odd, [], text[1], []])
    assert [len(each) for each in together] == [0, 2, 8, 0, 2, 0]
    assert np.isfinite(together[2]).all()
    assert load(tmp_path / "model")[0].transform([odd])[0] == pytest.approx(together[2], abs=1e-6)
    assert model[0].transform([[]])[0].shape == (0, together[1].shape[1])


def test_composed_and_decomposed_letters_are_one_word():
    features = TokenFeatures().fit([["caf\u00e9"]])
    assert np.array_equal(*features.transform([["caf\u00e9"], ["cafe\u0301"]]))


@pytest.mark.parametrize(
    ("X", "message"),
    [
        ("a text", "list of sentences"),
        (["a text"], "Sentence 0 must be a list of words"),
        ([["a", None]], "Word 1 of sentence 0"),
        ([[]], "no words"),
    ],
)
def test_a_fault_is_named(X, message):
    with pytest.raises(ValueError, match=message):
        TokenFeatures().fit(X)


def test_english_parts_of_speech_from_fifty_sentences(data_folder):
    text = read_conll(data_folder / "text" / "ud_ewt" / "en_ewt-ud-dev.conllu.gz")
    features = TokenFeatures().fit(text.data[:1700])
    model = SequenceLabeler("rbf", transition_scale=0.6)
    model.fit(features.transform(text.data[:1700:34]), text.target[:1700:34])
    assert model.score(features.transform(text.data[1700:]), text.target[1700:]) > 0.77
