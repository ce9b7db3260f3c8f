"""What each part of the kernel contributes, on smoothed handwriting or on a table of your own.

Handwriting: 40 labelled words in a pool of 1,000, few enough for the exact PointCloud kernel, tested on
fold 0. With --data, each draw holds out a third of the table's labelled sequences as its test.
"""

from functools import partial
from pathlib import Path

import numpy as np
import tasks
from runner import argument_parser, cache_folder, output_path, plot_bars, print_table, run

from graphkernel import SequenceLabeler
from graphkernel.features import Standardizer
from graphkernel.io import read_table
from graphkernel.kernels import RBF, Kernel, Linear, Manifold, PointCloud, Polynomial

POINT_CLOUD_STEPS = 10_000


def mix(weight: float = 0.6, base: Kernel | None = None, **manifold: object) -> dict[str, object]:
    return {"kernel": weight * Manifold(**manifold) + (1 - weight) * (base or RBF())}


REFERENCE = "reference: 0.6 Manifold + 0.4 RBF"
VARIANTS = {
    REFERENCE: mix(),
    "auto": {},
    "no graph: linear": {"kernel": Linear(), "C": 0.1},
    "no graph: polynomial": {"kernel": Polynomial()},
    "no graph: RBF": {"kernel": RBF()},
    "base: polynomial": mix(base=Polynomial()),
    "PointCloud alone": {"kernel": PointCloud()},
    "Manifold alone": {"kernel": Manifold()},
    **{f"graph weight {weight}": mix(weight) for weight in (0.2, 0.4, 0.8)},
    **{f"neighbours {count}": mix(n_neighbors=count) for count in (5, 20)},
    **{f"rank {rank}": mix(n_components=rank) for rank in (25, 100, 800)},
    **{f"power {power}": mix(power=power) for power in (1, 2, 4)},
    "diffusion, time 30": mix(diffusion_time=30),
    **{f"window {window}": mix(window=window) for window in (0, 2, (0, 1))},
    **{f"principal axes {count}": mix(n_axes=count) for count in (12, 128)},
    "no chain": mix() | {"transition_scale": 0},
    "no chain, window 0": mix(window=0) | {"transition_scale": 0},
    "order 2": mix() | {"order": 2},
}


def table_task(path: str, labelled: int | None, seed: int) -> tasks.Task:
    table = read_table(path)
    X = Standardizer().fit_transform(table.data)
    has_labels = [labels is not None and np.not_equal(labels, None).any() for labels in table.target]
    drawn = np.random.RandomState(seed).permutation(np.flatnonzero(has_labels))
    if len(drawn) < 3:
        raise SystemExit(f"{path} has {len(drawn)} labelled sequences, and the ablation needs at least 3.")
    test, train = drawn[: len(drawn) // 3], drawn[len(drawn) // 3 :][:labelled]
    y, pool = tasks.keep_labels(table.target, train), np.setdiff1d(np.arange(len(X)), test)
    return tasks.Task(
        [X[i] for i in pool], [y[i] for i in pool], [X[i] for i in test], [table.target[i] for i in test]
    )


def trial(seed: int, variant: str, data: str, labelled: int, pool: int, memory: str) -> dict[str, float]:
    """The error, which is missing for PointCloud on more steps than it takes."""
    task = (
        tasks.ocr("smoothed", labelled, seed, pool=pool)
        if data == "OCR"
        else table_task(data, labelled, seed)
    )
    settings = VARIANTS[variant]
    if isinstance(settings.get("kernel"), PointCloud) and sum(map(len, task.X)) > POINT_CLOUD_STEPS:
        return {"error": np.nan}
    return {"error": task.error(SequenceLabeler(memory=memory, **settings))}


def main() -> None:
    parser = argument_parser(__doc__, seeds=5)
    parser.add_argument("--data", type=Path, help="a CSV or TSV table with `sequence` and `label` columns")
    parser.add_argument(
        "--labelled", type=int, default=40, help="the most sequences to train on (default 40)"
    )
    options = parser.parse_args()
    data, name = (
        (str(options.data.resolve()), f"ablation-{options.data.stem}")
        if options.data
        else ("OCR", "ablation")
    )
    labelled, pool = (5, 40) if options.quick else (options.labelled, 1000)
    variants = list(VARIANTS)[:: 3 if options.quick else 1]
    settings = [
        {"variant": variant, "data": data, "labelled": labelled, "pool": pool} for variant in variants
    ]
    summary = run(
        name, partial(trial, memory=cache_folder(options)), settings, options, ("variant", REFERENCE)
    )
    print_table(summary, "variant", "figure")
    errors, picture = summary[summary["figure"] == "error"], output_path(name, options, ".png")
    plot_bars(errors, "variant", "figure", picture, title="Kernel ablation", xlabel="Error (%)")


if __name__ == "__main__":
    main()
