"""Learning curves beside other libraries, all on the same features. Speech needs GRAPHKERNEL_DATA.

ocr         error against labelled words, and the labels that the graph saves
unlabelled  error against the size of the pool, with 40 words labelled
speech      frame error against labelled utterances
"""

from functools import partial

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
QUICK_POOL = {"ocr": 120, "speech": 6}


def trial(seed: int, data: str, method: str, labelled: int, pool: int, memory: str) -> dict[str, float]:
    if data == "speech":
        task = tasks.arctic(labelled, seed, pool=pool)
    else:
        task = tasks.ocr(data, labelled, seed, pool=pool)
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
    parser.add_argument("curve", choices=["ocr", "unlabelled", "speech"])
    parser.add_argument("--features", choices=["smoothed", "raw"], default="smoothed", help="for handwriting")
    options = parser.parse_args()
    data, methods, x = options.features, ALL_METHODS, "labelled"
    if options.curve == "ocr":
        title, xlabel = f"Handwriting ({data}), in a pool of 6,251 words", "Labelled words"
        points = [(labelled, tasks.OCR_POOL) for labelled in (5, 10, 20, 40, 80, 160, 320, 640)]
    elif options.curve == "unlabelled":
        title, xlabel, x = f"Handwriting ({data}), 40 labelled words", "Words in the pool", "pool"
        points = [(40, pool) for pool in (100, 400, 1600, tasks.OCR_POOL)]
    else:
        title, xlabel, data = (
            "Phones of ARCTIC frames, in a pool of 493 utterances",
            "Labelled utterances",
            "speech",
        )
        points, methods = [(labelled, tasks.ARCTIC_POOL) for labelled in (1, 2, 5, 10, 20)], ALL_METHODS[:4]
    if options.quick:
        points, options.seeds = [(points[0][0], QUICK_POOL["speech" if data == "speech" else "ocr"])], 1

    name = options.curve if data == "speech" else f"{options.curve}-{data}"
    settings = [
        {"data": data, "method": method, "labelled": labelled, "pool": pool}
        for labelled, pool in points
        for method in methods
    ]
    summary = run(name, partial(trial, memory=cache_folder(options)), settings, options)
    print_table(summary, "method", x)
    if x == "labelled":
        print_labels_saved(summary)
    plot_curves(summary, x, "method", output_path(name, options, ".png"), title=title, xlabel=xlabel)


if __name__ == "__main__":
    main()
