"""Certify a model of the OCR words, and print the two theorems' terms on the same words.

Folds 1 to 9 are the sample. Fold 0 only shows what error the certified decoder really makes.
"""

import argparse

from graphkernel import SequenceLabeler
from graphkernel.datasets import load_ocr
from graphkernel.features import GlyphSmoother
from graphkernel.theory import certify, compare_theorems, theorem_1, theorem_2

LETTERS, LONGEST, PIXELS = 26, 14, 128


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--quick", action="store_true", help="use folds 1 and 2 alone")
    X, y = load_ocr(folds=range(1, 3 if parser.parse_args().quick else 10), return_X_y=True)
    X_test, y_test = load_ocr(folds=0, return_X_y=True)
    X, X_test = GlyphSmoother().transform(X), GlyphSmoother().transform(X_test)

    certificate = certify(SequenceLabeler(kernel="rbf"), X, y, prior_size=0.25)
    print(certificate)
    print(f"  error on fold 0: {certificate.decoder.error(X_test, y_test):.4f}\n")

    model = SequenceLabeler(kernel="linear", C=0.1, transition_scale=1).fit(X, y)
    r, s = LETTERS**LONGEST, LONGEST * PIXELS + (LONGEST - 1)  # No pixel exceeds 1.
    print(f"A linear model, with {1 - model.score(X_test, y_test):.4f} of the letters of fold 0 wrong")
    print(theorem_1(model, X, y, r=r, s=s))
    print(theorem_2(model, X, y))

    # Theorem 2 is undefined at 2 s w for the trained w, where its logarithm is negative.
    print("\nTheorem 1 at w / 2s, and Theorem 2 at w")
    print(compare_theorems(model, X, y, r=r, s=s, scale=1 / (2 * s)))


if __name__ == "__main__":
    main()
