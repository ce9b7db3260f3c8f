"""The model file: versioned, checksummed, written atomically, and free of pickle."""

from graphkernel.persistence._file import load, save

__all__ = ["load", "save"]
