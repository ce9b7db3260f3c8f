"""Why the log loss needs another C and another transition scale than m3, on validation data alone.

The RBF kernel, without the graph. Handwriting: 40 smoothed words from folds 2-9, scored on fold 1. Speech:
one utterance from the first 453, scored on the next 40; it needs GRAPHKERNEL_DATA.
"""

import os
from functools import partial

import tasks
from runner import argument_parser, print_table, run

from graphkernel import SequenceLabeler

CASES = {"40 words": partial(tasks.ocr, "smoothed", 40), "speech": partial(tasks.arctic, 1)}
MODELS = {  # The loss, C and the transition scale.
    "m3": ("m3", 1, 0.6),
    "log, as m3": ("log", 1, 0.6),
    "log, C = 50": ("log", 50, 0.6),
    "log, C = 10,000": ("log", 10_000, 0.6),
    "log, C = 50, scale 0.05": ("log", 50, 0.05),
}


def trial(seed: int, case: str, model: str) -> dict[str, float]:
    task, (loss, C, scale) = CASES[case](seed, validation=True), MODELS[model]
    labeler = SequenceLabeler("rbf", loss, C=C, transition_scale=scale).fit(*task.labelled())
    return {"error": 100 * (1 - labeler.score(task.X_test, task.y_test))}


def main() -> None:
    options = argument_parser(__doc__, seeds=5).parse_args()
    cases = list(CASES) if "GRAPHKERNEL_DATA" in os.environ and not options.quick else ["40 words"]
    settings = [{"case": case, "model": model} for case in cases for model in MODELS]
    summary = run("log_loss", trial, settings, options, baseline=("model", "m3"))
    print_table(summary, "model", ["case", "figure"])


if __name__ == "__main__":
    main()
