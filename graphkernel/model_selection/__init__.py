"""Choosing a model's settings, and choosing which sequences to label next."""

from graphkernel.model_selection.splitter import LabeledKFold
from graphkernel.model_selection.suggestion import suggest

__all__ = ["LabeledKFold", "suggest"]
