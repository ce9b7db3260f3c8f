"""The scikit-learn face: validation, label encoding and the estimators themselves."""

from graphkernel.estimators.graph import GraphLabeler
from graphkernel.estimators.sequence import SequenceLabeler

__all__ = ["GraphLabeler", "SequenceLabeler"]
