"""Public data sets, ready for `SequenceLabeler` or `GraphLabeler`.

The OCR words come with the package. The others are read from the folder that the environment variable
GRAPHKERNEL_DATA names; their cards, in the repository's datasets/ folder, say where to get them.
"""

from graphkernel.datasets.external import load_arctic, load_uspst
from graphkernel.datasets.linked import load_cora, load_webkb
from graphkernel.datasets.ocr_words import load_ocr

__all__ = ["load_arctic", "load_cora", "load_ocr", "load_uspst", "load_webkb"]
