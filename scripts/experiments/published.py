"""The published OCR protocols over all ten folds, and a split in which training and test share no word.

The last exists because the data has only 55 words, which a chain's transitions partly learn by heart.
"""

from functools import partial

import numpy as np
import tasks
from runner import argument_parser, output_path, plot_bars, print_table, run

from graphkernel import SequenceLabeler

MODELS = {
    "linear": {"kernel": "linear", "C": 0.1, "transition_scale": 1},
    "cubic": {"kernel": "poly", "transition_scale": 0.6},
    "RBF, no chain": {"kernel": "rbf", "transition_scale": 0},
    "RBF": {"kernel": "rbf", "transition_scale": 0.6},
    "RBF, order 2": {"kernel": "rbf", "order": 2, "transition_scale": (0.2, 2)},
    "RBF, chain chosen": {"kernel": "rbf"},
    "default": {},
    "default, order 2": {"order": 2},
}
PROTOCOLS = {
    "train 1 fold": ["linear", "cubic", "RBF"],
    "two of each word": ["RBF, order 2", "default, order 2"],
    "new words, 626 labelled": ["RBF, no chain", "RBF", "RBF, order 2", "RBF, chain chosen", "default"],
    "new words, 40 labelled": ["RBF, no chain", "RBF", "default"],
    "train 9 folds": ["linear", "RBF", "default", "RBF, order 2"],
}
FEATURES = ("raw", "strokes")
VOCABULARY_FOLDS = 5


def new_words(features: str, labelled: int, fold: int) -> tasks.Task:
    """A fifth of the vocabulary is the test. The words of the rest are the pool, and a word is a group."""
    spellings = tasks.spell(tasks.ocr_words(features).target)
    held_out = np.random.RandomState(0).permutation(np.unique(spellings))[fold::VOCABULARY_FOLDS]
    task = tasks.ocr_supervised(features, ~np.isin(spellings, held_out))
    return task._replace(y=tasks.draw_labels(task.y, labelled, fold), groups=tasks.spell(task.y))


def trial(seed: int, protocol: str, features: str, model: str) -> dict[str, float]:
    """`seed` numbers the fold."""
    folds = tasks.ocr_words(features).folds
    task = {
        "train 1 fold": partial(tasks.ocr_supervised, features, folds == seed),
        "train 9 folds": partial(tasks.ocr_supervised, features, folds != seed),
        "two of each word": partial(tasks.ocr_two_of_each, features, seed, seed),
        "new words, 626 labelled": partial(new_words, features, 626, seed),
        "new words, 40 labelled": partial(new_words, features, 40, seed),
    }[protocol]()
    if model == "linear":
        task = task.with_bias()
    return {"error": task.error(SequenceLabeler(**MODELS[model]))}


def main() -> None:
    parser = argument_parser(__doc__, seeds=10)
    parser.add_argument("--protocol", choices=PROTOCOLS, action="append", help="only these (default: all)")
    parser.add_argument("--features", choices=FEATURES, action="append", help="only these (default: both)")
    parser.add_argument("--model", choices=MODELS, action="append", help="only these (default: all)")
    options = parser.parse_args()
    settings = [
        {"protocol": protocol, "features": features, "model": model, "seed": fold}
        for protocol in options.protocol or PROTOCOLS
        for fold in range(min(options.seeds, VOCABULARY_FOLDS if protocol.startswith("new") else 10))
        for model in PROTOCOLS[protocol]
        if model in (options.model or MODELS)
        for features in options.features or FEATURES
    ]
    if options.quick:
        settings = [setting for setting in settings if setting["model"] == "linear"][:1]
    summary = run("published", trial, settings, options)
    print_table(summary, ["protocol", "model"], "features", digits=2)
    rows = summary.assign(row=summary["protocol"] + ": " + summary["model"])
    picture = output_path("published", options, ".png")
    plot_bars(rows, "row", "features", picture, title="Handwriting, over all folds", xlabel="Error (%)")


if __name__ == "__main__":
    main()
