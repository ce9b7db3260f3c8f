"""What each kernel, the graph and the chain give on handwriting, and how the graph's settings matter.

40 labelled words in a pool of 1,000, few enough for the exact PointCloud kernel, tested on fold 0.
For your own data, run `graphkernel ablate`.
"""

from functools import partial

import tasks
from runner import argument_parser, cache_folder, output_path, plot_bars, print_table, run

from graphkernel import SequenceLabeler
from graphkernel.kernels import RBF, Manifold, PointCloud
from graphkernel.model_selection import ablate


def mix(weight: float = 0.5, **manifold: object) -> dict[str, object]:
    return {"kernel": weight * Manifold(**manifold) + (1 - weight) * RBF()}


GRAPHS = {
    "PointCloud alone": {"kernel": PointCloud()},
    "Manifold alone": {"kernel": Manifold()},
    "RBF times Manifold": {"kernel": RBF() * Manifold()},
    **{f"graph weight {weight}": mix(weight) for weight in (0.2, 0.8)},
    **{f"neighbours {count}": mix(n_neighbors=count) for count in (5, 20)},
    **{f"rank {rank}": mix(n_components=rank) for rank in (25, 100)},
    "power 1": mix(power=1),
    "diffusion, time 30": mix(diffusion_time=30),
    **{f"window {window}": mix(window=window) for window in (0, 2)},
    "principal axes 12": mix(n_axes=12),
    "order 2": mix() | {"order": 2},
}


def trial(seed: int, study: str, features: str, labelled: int, pool: int, memory: str) -> dict[str, float]:
    """Each model's error, and that less the reference's."""
    task = tasks.ocr(features, labelled, seed, pool=pool)
    reference, rows = ({}, {}) if study == "kernels" else (mix(), {"kernels": [], "variants": GRAPHS})
    model = SequenceLabeler(memory=memory, **reference)
    found = ablate(model, task.X, task.y, test=(task.X_test, task.y_test), **rows)
    return {
        f"{figure}: {row['model']}": 100 * row[figure]
        for row in found.records()
        for figure in ("error", "difference", "graph_effect", "chain_effect")
        if row[figure] is not None
    }


def main() -> None:
    options = argument_parser(__doc__, seeds=5).parse_args()
    studies = [("kernels", "strokes"), ("kernels", "raw"), ("graphs", "strokes")][
        : 1 if options.quick else None
    ]
    sizes = {"labelled": 5, "pool": 40} if options.quick else {"labelled": 40, "pool": 1000}
    settings = [{"study": study, "features": features} | sizes for study, features in studies]
    summary = run("ablation", partial(trial, memory=cache_folder(options)), settings, options)
    summary[["figure", "model"]] = summary["figure"].str.split(": ", n=1, expand=True)
    for _, study in summary.groupby("study", sort=False):
        print_table(study, "model", ["features", "figure"])
    errors = summary.query("study == 'kernels' and figure == 'error'")
    picture = output_path("ablation", options, ".png")
    plot_bars(errors, "model", "features", picture, title="Kernel ablation", xlabel="Error (%)")


if __name__ == "__main__":
    main()
