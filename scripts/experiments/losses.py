"""The seven losses on handwriting and speech, each with its C chosen on validation data.

Handwriting: 40 smoothed words from folds 2-9, validated on fold 1, tested on fold 0. Speech: one utterance
from the first 453, validated on the next 40, tested on the last 100; it needs GRAPHKERNEL_DATA. The kernel is
RBF, so that only the loss differs. Each draw chooses its own C.
"""

import os
import time
import warnings

import tasks
from runner import argument_parser, output_path, plot_bars, print_table, run
from sklearn.exceptions import ConvergenceWarning

from graphkernel import SequenceLabeler

LOSSES = ("m3", "slack", "multiclass", "bound_hinge", "bound", "ramp", "log")
GRID = {"log": (1, 10, 100, 1000)}  # The log loss never reaches 0, so it wants a higher C than the hinges.
DEFAULT_GRID = (0.1, 1, 10, 100)


def trial(seed: int, data: str, loss: str, labelled: int, n_tried: int) -> dict[str, float]:
    if data == "speech":
        task, test = (tasks.arctic(labelled, seed, validation=flag) for flag in (True, False))
    else:
        task, test = (tasks.ocr("smoothed", labelled, seed, validation=flag) for flag in (True, False))
    tried = []
    for C in GRID.get(loss, DEFAULT_GRID)[:n_tried]:
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always", ConvergenceWarning)
            start = time.process_time()
            model = SequenceLabeler("rbf", loss, C=C).fit(*task.labelled())
        figures = {"C": C, "CPU seconds": time.process_time() - start, "converged": not caught}
        tried.append((model.score(task.X_test, task.y_test), model, figures))
    _, model, figures = max(tried, key=lambda each: each[0])
    return {"error": 100 * (1 - model.score(test.X_test, test.y_test)), **figures}


def main() -> None:
    options = argument_parser(__doc__, seeds=5).parse_args()
    sizes = {"handwriting": 2 if options.quick else 40}
    if "GRAPHKERNEL_DATA" in os.environ and not options.quick:
        sizes["speech"] = 1
    settings = [
        {"data": data, "loss": loss, "labelled": labelled, "n_tried": 1 if options.quick else 4}
        for data, labelled in sizes.items()
        for loss in LOSSES
    ]
    summary = run("losses", trial, settings, options)
    print_table(summary, "loss", ["data", "figure"])
    errors, picture = summary[summary["figure"] == "error"], output_path("losses", options, ".png")
    plot_bars(errors, "data", "loss", picture, title="The seven losses", xlabel="Error (%)")


if __name__ == "__main__":
    main()
