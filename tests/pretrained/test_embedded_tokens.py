from pathlib import Path

import numpy as np

from graphkernel import load
from graphkernel.features import EmbeddedTokens


def test_train_sets_capitals_beside_an_uncased_encoder_and_embeds_once(run, tiny, runs):
    text = "will\tAUX\n\nWill\tPROPN\n\nmay\tAUX\n\nMay\tPROPN\n"
    Path("a.conll").write_text(text)
    run(f"train a.conll -m m --embedding {tiny('bert')} --kernel rbf")
    assert len(runs) == 1
    assert run("predict a.conll -m m").stdout == text
    assert load("m")[0].revision_ in run("info -m m").stdout


def test_fitting_and_transforming_apart_give_the_same(tiny):
    X = [["a", "cat"], [], ["the", "Dog", "ran"]]
    together = EmbeddedTokens(tiny("bert")).fit_transform(X)
    apart = EmbeddedTokens(tiny("bert")).fit(iter(X)).transform(X)
    np.testing.assert_allclose(np.vstack(together), np.vstack(apart), atol=1e-4)
