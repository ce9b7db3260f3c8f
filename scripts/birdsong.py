"""Syllables from 30 s of annotated song, through the command line.

The files in name order: the first two thirds are the pool, and the rest the test. Each seed shuffles the pool
and annotates files until they last 30 s. The error is over every 2 ms of the test, silence included. The
syllable error is the edit distance between each song's true and predicted syllables, over the true count.

Usage: GRAPHKERNEL_DATA=FOLDER python scripts/birdsong.py [--seeds 0 1 2] [--pool-only] [options of train]
"""

import argparse
import os
import shutil
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import soundfile
from rapidfuzz.distance import Levenshtein
from speech_cli import graphkernel

from graphkernel.io import read_annotation

ANNOTATED_SECONDS, SCORED_EVERY = 30, 0.002


def split(files: list[Path]) -> tuple[list[Path], list[Path]]:
    return files[: 2 * len(files) // 3], files[2 * len(files) // 3 :]


def sampled(track: Path, duration: float) -> np.ndarray:
    times = np.arange(SCORED_EVERY / 2, duration, SCORED_EVERY)
    labels = np.full(len(times), "", object)
    for start, end, label in read_annotation(track):
        labels[(start <= times) & (times < end)] = label
    return labels


def measure(pool: list[Path], test: list[Path], seed: int, options: list[str]) -> tuple[float, float, float]:
    """The error and the syllable error in %, and the seconds of training."""
    with TemporaryDirectory() as folder:
        given, predicted, model = (Path(folder, name) for name in ("given", "predicted", "song.model"))
        given.mkdir()
        seconds = 0.0
        for index in np.random.RandomState(seed).permutation(len(pool)):
            shutil.copy(pool[index].with_suffix(".txt"), given)
            if (seconds := seconds + soundfile.info(pool[index]).duration) >= ANNOTATED_SECONDS:
                break
        start = time.perf_counter()
        graphkernel("train", *pool, "--annotations", given, "--background", "sil", "--model", model, *options)
        training = time.perf_counter() - start
        graphkernel("predict", *test, "--model", model, "--format", "audacity", "--output", predicted)
        wrong, edits, n_syllables = [], 0, 0
        for file in test:
            track, duration = file.with_suffix(".txt"), soundfile.info(file).duration
            wrong.append(sampled(track, duration) != sampled(predicted / track.name, duration))
            true, found = (
                [each.label for each in read_annotation(own)] for own in (track, predicted / track.name)
            )
            edits, n_syllables = edits + Levenshtein.distance(true, found), n_syllables + len(true)
    return 100 * np.concatenate(wrong).mean(), 100 * edits / n_syllables, training


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--seeds", type=int, nargs="+", default=[0, 1, 2])
    parser.add_argument("--pool-only", action="store_true", help="split the pool again, to compare settings")
    arguments, options = parser.parse_known_args()
    files = sorted(Path(os.environ.get("GRAPHKERNEL_DATA", "."), "birdsong").glob("*.flac"))
    if not files:
        sys.exit("Set GRAPHKERNEL_DATA to a folder that holds birdsong/. See datasets/birdsong/README.md.")
    pool, test = split(split(files)[0] if arguments.pool_only else files)
    print("seed  error, %  syllable error, %  training, s")
    results = []
    for seed in arguments.seeds:
        results.append(measure(pool, test, seed, options))
        print_row(str(seed), *results[-1])
    print_row("mean", *np.mean(results, axis=0))


def print_row(seed: str, error: float, syllable_error: float, seconds: float) -> None:
    print(f"{seed:>4}  {error:8.2f}  {syllable_error:17.2f}  {seconds:11.0f}", flush=True)


if __name__ == "__main__":
    main()
