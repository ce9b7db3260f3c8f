"""Part-of-speech tags from 50 sentences, by `graphkernel train`, beside CRFsuite. Needs GRAPHKERNEL_DATA.

The pool is the development file of UD English EWT, in which all but 50 random sentences lose their tags.
The test is the test file or, with --validation, the last 300 sentences of the pool, left out of it.
"""

import os
import sys
from functools import cache, partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import pycrfsuite
from runner import argument_parser, cache_folder, print_table, run

from graphkernel import SequenceLabeler, load
from graphkernel.cli import main as command_line
from graphkernel.io import read_conll
from graphkernel.metrics import label_error

FOLDER = Path(os.environ.get("GRAPHKERNEL_DATA", "."), "text", "ud_ewt")
LABELLED, LEFT_OUT, QUICK_POOL = 50, 300, 100
PEER, PEER_FEATURES, OURS, PRETRAINED = "CRFsuite", "CRFsuite's features", "TokenFeatures", "DistilBERT"
ALONE, WITHOUT_GRAPH, DEFAULT = "labelled text only", "no graph", "default"
ENCODER = "distilbert/distilbert-base-uncased"


@cache
def sentences(part: str) -> list[tuple[list[str], list[str]]]:
    text = read_conll(FOLDER / f"en_ewt-ud-{part}.conllu.gz")
    return [(words, tags.tolist()) for words, tags in zip(text.data, text.target, strict=True)]


def usual_features(words: list[str]) -> list[dict[str, Any]]:
    """The word, its neighbours, its affixes and its shape."""
    lowered = ["", *map(str.lower, words), ""]
    return [
        {
            "bias": 1,
            "word": {"left": lowered[at], "here": lowered[at + 1], "right": lowered[at + 2]},
            "prefix": word[:2].lower(),
            "suffix": {str(length): word[-length:].lower() for length in (1, 2, 3)},
            "shape": {
                test: str(getattr(word, test)()) for test in ("istitle", "isupper", "isdigit", "isalnum")
            },
        }
        for at, word in enumerate(words)
    ]


def train_crfsuite(features: Any, y: Any, path: str) -> None:
    trainer = pycrfsuite.Trainer(params={"c2": 0.05}, verbose=False)
    for sentence, tags in zip(features, y, strict=True):
        trainer.append(sentence, tags)
    trainer.train(path)


def by_crfsuite(X: list[Any], y: list[Any], X_test: list[Any], folder: str) -> list[list[str]]:
    train_crfsuite(map(usual_features, X), y, f"{folder}/model")
    with (tagger := pycrfsuite.Tagger()).open(f"{folder}/model"):
        return [tagger.tag(usual_features(words)) for words in X_test]


def by_train(X: list[Any], y: list[Any], options: list[str], folder: str) -> Any:
    with open(f"{folder}/pool.conll", "w", encoding="utf-8") as file:
        for words, tags in zip(X, y, strict=True):
            file.writelines(
                f"{word}\t{tag}\n" for word, tag in zip(words, tags or "_" * len(words), strict=True)
            )
            file.write("\n")
    command_line(
        ["train", file.name, "--model", f"{folder}/model", "--quiet", *options], standalone_mode=False
    )
    return load(f"{folder}/model")


def trial(
    seed: int, method: str, variant: str, validation: bool, quick: bool, memory: str
) -> dict[str, float]:
    pool = sentences("dev")
    pool, test = (pool[:-LEFT_OUT], pool[-LEFT_OUT:]) if validation or quick else (pool, sentences("test"))
    pool = pool[:QUICK_POOL] if quick else pool
    chosen = set(np.random.RandomState(seed).permutation(len(pool))[:LABELLED])
    kept = [index for index in range(len(pool)) if index in chosen or variant != ALONE]
    X, y = [pool[index][0] for index in kept], [pool[index][1] if index in chosen else None for index in kept]
    X_test, y_test = map(list, zip(*test, strict=True))
    kernel = "rbf" if variant == WITHOUT_GRAPH else "auto"
    with TemporaryDirectory() as folder:
        if method == PEER:
            return {"error": 100 * label_error(y_test, by_crfsuite(X, y, X_test, folder))}
        if method == PEER_FEATURES:
            model = SequenceLabeler(kernel, memory=memory).fit(list(map(usual_features, X)), y)
            X_test = list(map(usual_features, X_test))
        else:
            options = [
                "--kernel",
                kernel,
                "--memory",
                memory,
                *["--embedding", ENCODER] * (method == PRETRAINED),
            ]
            model = by_train(X, y, options, folder)
    if method == PRETRAINED:
        model[0].set_params(memory=memory)  # So that the test is embedded once.
    estimator = model if method == PEER_FEATURES else model[-1]
    return {"error": 100 * label_error(y_test, model.predict(X_test)), "graph": estimator.graph_weight_}


def main() -> None:
    parser = argument_parser(__doc__, seeds=3)
    parser.add_argument("--pretrained", action="store_true", help="with DistilBERT too")
    parser.add_argument("--validation", action="store_true", help="test within the pool, to choose settings")
    options = parser.parse_args()
    if not FOLDER.is_dir():
        sys.exit("Set GRAPHKERNEL_DATA to a folder that holds text/ud_ewt. See datasets/ud_ewt/README.md.")
    methods = [OURS] if options.quick else [PEER_FEATURES, OURS, *[PRETRAINED] * options.pretrained]
    settings = [{"method": PEER, "variant": ALONE}]
    settings += [
        {"method": method, "variant": each} for method in methods for each in (ALONE, WITHOUT_GRAPH, DEFAULT)
    ]
    run_one = partial(trial, validation=options.validation, quick=options.quick, memory=cache_folder(options))
    summary = run(f"tags{'-validation' * options.validation}", run_one, settings, options)
    print_table(summary[summary["figure"] == "error"], "method", "variant")


if __name__ == "__main__":
    main()
