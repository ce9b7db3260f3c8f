"""Public data sets, ready for `SequenceLabeler`. The OCR words come with the package."""

from graphkernel.datasets.ocr_words import load_ocr

__all__ = ["load_ocr"]
