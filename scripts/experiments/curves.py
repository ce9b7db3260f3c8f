"""Learning curves beside other libraries, all on the same features. The last two need GRAPHKERNEL_DATA.

ocr         error against labelled words, and the labels that the graph saves
unlabelled  error against the size of the pool, with 40 words labelled
speech      frame error against labelled utterances
uspst       error on the unlabelled digits against the labelled ones
"""

from functools import partial
from typing import NamedTuple

import numpy as np
import pandas as pd
import peers
import tasks
from joblib import Memory
from runner import argument_parser, cache_folder, output_path, plot_curves, print_table, run

from graphkernel import SequenceLabeler

OURS, WITHOUT_GRAPH = "graphkernel", "graphkernel, RBF alone"
SUPERVISED_PEERS = {"CRFsuite": peers.crfsuite, "SVC": peers.svc}
GRAPH_PEERS = {"LabelSpreading": peers.label_spreading, "Poisson learning": peers.poisson}
ALL_METHODS = [OURS, WITHOUT_GRAPH, *SUPERVISED_PEERS, *GRAPH_PEERS]


class Curve(NamedTuple):
    title: str
    xlabel: str
    points: list[tuple[int, int]]  # Labelled sequences, and all sequences in the pool.
    quick_pool: int
    x: str = "labelled"


CURVES = {
    "ocr": Curve(
        "Handwriting ({}), in a pool of 6,251 words",
        "Labelled words",
        [(labelled, tasks.OCR_POOL) for labelled in (5, 10, 20, 40, 80, 160, 320, 640)],
        quick_pool=120,
    ),
    "unlabelled": Curve(
        "Handwriting ({}), 40 labelled words",
        "Words in the pool",
        [(40, pool) for pool in (100, 400, 1600, tasks.OCR_POOL)],
        quick_pool=120,
        x="pool",
    ),
    "speech": Curve(
        "Phones of ARCTIC frames, in a pool of 493 utterances",
        "Labelled utterances",
        [(labelled, tasks.ARCTIC_POOL) for labelled in (1, 2, 5, 10, 20)],
        quick_pool=6,
    ),
    "uspst": Curve(
        "The 2,007 digits of USPST",
        "Labelled digits",
        [(labelled, tasks.USPST_POOL) for labelled in (25, 50, 100, 200, 400)],
        quick_pool=200,
    ),
}
DRAWS = {
    **{features: partial(tasks.ocr, features) for features in ("raw", "smoothed", "strokes")},
    "speech": tasks.arctic,
    "uspst": tasks.uspst_at_random,
}


def trial(seed: int, data: str, method: str, labelled: int, pool: int, memory: str) -> dict[str, float]:
    task = DRAWS[data](labelled, seed, pool=pool)
    if (
        data == "uspst" and method in GRAPH_PEERS
    ):  # They add the test to their graph, so it would be in twice.
        task = tasks.Task(*task.labelled(), task.X_test, task.y_test)
    if (method, data) == ("CRFsuite", "strokes"):  # They have length 1, and so need far larger weights.
        return {"error": peers.crfsuite(task, c2=0.003)}
    if method in SUPERVISED_PEERS:
        return {"error": SUPERVISED_PEERS[method](task)}
    if method in GRAPH_PEERS:
        return {"error": GRAPH_PEERS[method](task, Memory(memory, verbose=0))}
    return {"error": task.error(SequenceLabeler("auto" if method == OURS else "rbf", memory=memory))}


def print_labels_saved(summary: pd.DataFrame) -> None:
    """For each point on our curve, the labels that RBF alone needs for that error, by log interpolation."""
    ours, plain = (summary[summary["method"] == method] for method in (OURS, WITHOUT_GRAPH))
    errors, counts = np.minimum.accumulate(plain["mean"].to_numpy()), plain["labelled"].to_numpy()
    print()
    for labelled, error in zip(ours["labelled"], ours["mean"], strict=True):
        needed = np.exp(np.interp(-error, -errors, np.log(counts), left=np.nan, right=np.nan))
        if np.isfinite(needed):
            print(f"{labelled} with the graph are worth {needed:.0f} without ({needed / labelled:.1f}x).")


def main() -> None:
    parser = argument_parser(__doc__, seeds=3)
    parser.add_argument("curve", choices=CURVES)
    parser.add_argument(
        "--features", choices=["strokes", "smoothed", "raw"], default="strokes", help="for handwriting"
    )
    parser.add_argument("--no-peers", action="store_true", help="only our own two lines")
    options = parser.parse_args()
    curve = CURVES[options.curve]
    if options.curve in DRAWS:
        name = data = options.curve
    else:
        name, data = f"{options.curve}-{options.features}", options.features
    methods = [method for method in ALL_METHODS if data != "speech" or method not in GRAPH_PEERS]
    methods, points = methods[:2] if options.no_peers else methods, curve.points
    if options.quick:
        points, options.seeds = [(points[0][0], curve.quick_pool)], 1

    settings = [
        {"data": data, "method": method, "labelled": labelled, "pool": pool}
        for labelled, pool in points
        for method in methods
    ]
    summary = run(name, partial(trial, memory=cache_folder(options)), settings, options)
    print_table(summary, "method", curve.x)
    if curve.x == "labelled":
        print_labels_saved(summary)
    picture = output_path(name, options, ".png")
    plot_curves(summary, curve.x, "method", picture, title=curve.title.format(data), xlabel=curve.xlabel)


if __name__ == "__main__":
    main()
