"""Choosing a model's settings, weighing its parts, choosing what to label next, and auditing the result."""

from graphkernel.model_selection._results import Ablation
from graphkernel.model_selection.ablation import ablate
from graphkernel.model_selection.auditing import audit, audit_clips
from graphkernel.model_selection.evidence import Audit
from graphkernel.model_selection.splitter import LabeledKFold
from graphkernel.model_selection.suggestion import stretch_length, suggest

__all__ = ["Ablation", "Audit", "LabeledKFold", "ablate", "audit", "audit_clips", "stretch_length", "suggest"]
