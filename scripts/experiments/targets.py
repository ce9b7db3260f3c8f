"""The headline errors, all with the default settings. USPST needs GRAPHKERNEL_DATA."""

import os
from functools import partial

import tasks
from runner import argument_parser, cache_folder, output_path, plot_bars, print_table, run

from graphkernel import SequenceLabeler

TWO_OF_EACH = "strokes, two of each word, order 2"
ONE_FOLD = "strokes, fold 0 labelled, no unlabelled"
USPST = "USPST, 50 labels"
FEW_LABELS = {
    f"{features}, {n} words": (features, n) for features in ("raw", "strokes") for n in (10, 40, 160)
}


def trial(seed: int, case: str, memory: str) -> dict[str, float]:
    if case == TWO_OF_EACH:
        task = tasks.ocr_two_of_each("strokes", seed)
    elif case == ONE_FOLD:
        task = tasks.ocr_supervised("strokes", tasks.ocr_words("strokes").folds == 0)
    else:
        task = tasks.uspst(seed) if case == USPST else tasks.ocr(*FEW_LABELS[case], seed)
    model = partial(SequenceLabeler, order=2 if case == TWO_OF_EACH else 1, memory=memory)
    return {"default": task.error(model()), "RBF alone": task.error(model(kernel="rbf"))}


def main() -> None:
    options = argument_parser(__doc__, seeds=3).parse_args()
    settings = [{"case": case} for case in (*FEW_LABELS, TWO_OF_EACH)] + [{"case": ONE_FOLD, "seed": 0}]
    if options.quick:
        settings = [{"case": "strokes, 10 words", "seed": 0}]
    elif "GRAPHKERNEL_DATA" in os.environ:
        settings += [{"case": USPST, "seed": split} for split in range(10)]
    else:
        print("USPST is left out, because GRAPHKERNEL_DATA is not set.")
    summary = run("targets", partial(trial, memory=cache_folder(options)), settings, options)
    print_table(summary, "case", "figure")
    picture = output_path("targets", options, ".png")
    plot_bars(summary, "case", "figure", picture, title="With and without the graph", xlabel="Error (%)")


if __name__ == "__main__":
    main()
