"""The scikit-learn face: validation, label encoding and the estimators themselves."""

from typing import TYPE_CHECKING

from graphkernel._runtime.exports import lazy_exports

if TYPE_CHECKING:
    from graphkernel.estimators.graph import GraphLabeler
    from graphkernel.estimators.sequence import SequenceLabeler
    from graphkernel.estimators.signal import SignalLabeler
else:
    __getattr__, __dir__ = lazy_exports(__name__)

__all__ = ["GraphLabeler", "SequenceLabeler", "SignalLabeler"]
