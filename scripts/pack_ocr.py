"""Pack Taskar's letter.data as the words that `graphkernel.datasets.load_ocr` reads.

Usage: python scripts/pack_ocr.py LETTER_DATA
"""

import argparse
from pathlib import Path

import numpy as np

PACKED = Path(__file__).parent.parent / "datasets" / "ocr" / "words.npz"
LETTER, NEXT_ID, FOLD, FIRST_PIXEL = 1, 2, 5, 6


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("letter_data", type=Path, help="letter.data, or letter.data.gz")
    rows = np.loadtxt(parser.parse_args().letter_data, dtype="S8")
    last_letters = np.flatnonzero(rows[:, NEXT_ID] == b"-1")
    np.savez_compressed(
        PACKED,
        pixels=np.packbits(rows[:, FIRST_PIXEL:] == b"1", axis=1),
        letters=rows[:, LETTER].astype("S1"),
        lengths=np.diff(last_letters, prepend=-1).astype(np.uint8),
        folds=rows[last_letters, FOLD].astype(np.uint8),
    )
    print(f"Packed {len(last_letters):,} words into {PACKED} ({PACKED.stat().st_size:,} bytes).")


if __name__ == "__main__":
    main()
