"""Does the default kernel ever do worse than RBF alone? Paired draws on real data and on hostile cases.

A case passes if the mean difference is at most 1 point plus two standard errors. "fixed mix" shows what
0.6 Manifold + 0.4 RBF would do unchecked. The Gaussian clouds, whose recipe varies, get twice the draws.
All but OCR and the hostile cases need GRAPHKERNEL_DATA.
"""

import os
from functools import partial

import graphs
import hostile
import numpy as np
import pandas as pd
import tasks
from runner import argument_parser, cache_folder, output_path, plot_bars, print_table, run

from graphkernel import SequenceLabeler
from graphkernel.kernels import RBF, Manifold
from graphkernel.metrics import label_error

OCR = {
    f"OCR {features}, {labelled} words": partial(tasks.ocr, features, labelled)
    for features, labelled in (("raw", 10), ("strokes", 40), ("strokes", 320))
} | {
    f"OCR strokes, {labelled} words of {pool}": partial(tasks.ocr, "strokes", labelled, pool=pool)
    for labelled, pool in ((40, 100), (300, 400))
}
EXTERNAL = {
    "USPST": tasks.uspst,
    "ARCTIC, 2 utterances": partial(tasks.arctic, 2),
    "ARCTIC, 4 utterances of 10": partial(tasks.arctic, 4, pool=10),
}


def split_webkb(seed: int) -> graphs.Split:
    """One university is left out, and a random third of the others' pages is labelled."""
    split, rng = graphs.split_webkb(seed % graphs.N_UNIVERSITIES), np.random.default_rng(seed)
    given = [{page: label for page, label in own.items() if rng.random() < 1 / 3} for own in split.given]
    return split._replace(given=given)


CLOUDS = "Gaussian clouds"
GRAPHS = {"WebKB": split_webkb, "Cora": graphs.split_cora}
KERNELS = {"auto": "auto", "rbf": "rbf", "fixed mix": 0.6 * Manifold() + 0.4 * RBF()}


def trial(seed: int, case: str, memory: str) -> dict[str, float]:
    if case in GRAPHS:
        split, errors = GRAPHS[case](seed), {}
        for kernel in ("auto", "rbf"):
            predicted = graphs.by_labeler(split, graphs.Method(True, True, {"kernel": kernel}), memory)
            errors[kernel] = 100 * label_error([split.truth], [predicted])
    else:
        task = (hostile.TASKS | OCR | EXTERNAL)[case](seed)
        errors = {
            name: task.error(SequenceLabeler(kernel, memory=memory)) for name, kernel in KERNELS.items()
        }
    return errors | {"auto - rbf": errors["auto"] - errors["rbf"]}


def main() -> None:
    options = argument_parser(__doc__, seeds=10).parse_args()
    cases = [*hostile.TASKS, *OCR, *([*EXTERNAL, *GRAPHS] if "GRAPHKERNEL_DATA" in os.environ else [])]
    settings = [{"case": case} for case in (cases[1:2] if options.quick else cases)]
    if not options.quick:
        settings += [{"case": CLOUDS, "seed": seed} for seed in range(options.seeds, 2 * options.seeds)]
    summary = run("safety", partial(trial, memory=cache_folder(options)), settings, options)
    print_table(summary, "case", "figure")
    errors, picture = summary[summary["figure"] != "auto - rbf"], output_path("safety", options, ".png")
    plot_bars(errors, "case", "figure", picture, title="Is the default safe?", xlabel="Error (%)")
    differences = summary[summary["figure"] == "auto - rbf"]
    failed = differences["case"][differences["mean"] > 1 + 2 * differences["se"]]
    if len(failed):
        raise SystemExit(f"\nThe default is worse than RBF on: {', '.join(failed)}")
    trials = pd.read_csv(output_path("safety", options, "-trials.csv"))
    worst = trials[trials["figure"] == "auto - rbf"].groupby("case", sort=False)["value"].max()
    print(f"\nAll {len(differences)} cases pass. The worst single draws:\n{worst.round(1).to_string()}")


if __name__ == "__main__":
    main()
