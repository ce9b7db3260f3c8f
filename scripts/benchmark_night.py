"""The time and peak memory of `train` and `predict --format intervals` on a simulated night of EDF.

It has 32 channels at 256 Hz for 8 hours, with its stages as annotations. The file is kept in FOLDER.
"""

import argparse
import multiprocessing
import shutil
from pathlib import Path

import edfio
import numpy as np
from benchmark_week import measure

RATE, N_CHANNELS, EPOCH, N_EPOCHS = 256, 32, 30, 960


def write_night(path: Path) -> None:
    rng = np.random.default_rng(0)
    stages = np.repeat(rng.integers(5, size=N_EPOCHS // 8), 8)
    depth = np.repeat(stages, EPOCH * RATE)
    signals = [
        edfio.EdfSignal(
            rng.normal(scale=10 + 3 * (number % 5) * depth),
            RATE,
            label=f"EEG {number}",
            physical_range=(-500, 500),
        )
        for number in range(N_CHANNELS)
    ]
    notes = [edfio.EdfAnnotation(EPOCH * at, EPOCH, f"stage {stage}") for at, stage in enumerate(stages)]
    edfio.Edf(signals, annotations=notes).write(path)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    folder = parser.parse_args().folder
    folder.mkdir(exist_ok=True)
    night, model = folder / "night.edf", folder / "night.model"
    if not night.exists():
        with multiprocessing.Pool(1) as pool:  # A command would inherit this process's peak of memory.
            pool.apply(write_night, [night])
    shutil.rmtree(folder / ".graphkernel-cache", ignore_errors=True)
    command, outputs = ("-m", "graphkernel"), ("--format", "intervals", "--output", folder / "bouts.csv")
    measure("train", *command, "train", night, "--model", model)
    measure("predict", *command, "predict", night, "--model", model, *outputs)


if __name__ == "__main__":
    main()
