"""Bounds on the error that a model will make on new examples."""

from graphkernel.theory._bound import Bound
from graphkernel.theory._certificate import certify
from graphkernel.theory._decoder import RandomizedDecoder
from graphkernel.theory._pac_bayes import pac_bayes_bound
from graphkernel.theory._theorems import Comparison, compare_theorems, theorem_1, theorem_2

__all__ = [
    "Bound",
    "Comparison",
    "RandomizedDecoder",
    "certify",
    "compare_theorems",
    "pac_bayes_bound",
    "theorem_1",
    "theorem_2",
]
