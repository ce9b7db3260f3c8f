"""Label sequences and graphs from a few labelled examples and many unlabelled ones."""

import lazy_loader

__version__ = "0.2.0"
__all__ = [
    "BoutRules",
    "GraphLabeler",
    "InputError",
    "Project",
    "SequenceLabeler",
    "SignalLabeler",
    "load",
    "save",
]

# The stub's names are imported on first use, so that `graphkernel --help` need not wait for numba.
__getattr__, __dir__, _ = lazy_loader.attach_stub(__name__, __file__)
