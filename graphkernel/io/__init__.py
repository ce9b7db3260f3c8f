"""From users' files to sequences, and from predictions back to files."""

from graphkernel.io.annotations import read_annotation, write_annotation
from graphkernel.io.dataset import Dataset
from graphkernel.io.letter_data import read_letter_data
from graphkernel.io.npz import read_npz
from graphkernel.io.recordings import read_recordings
from graphkernel.io.segments import Segment, to_segments
from graphkernel.io.svmhmm import read_svmhmm
from graphkernel.io.table import read_table

__all__ = [
    "Dataset",
    "Segment",
    "read_annotation",
    "read_letter_data",
    "read_npz",
    "read_recordings",
    "read_svmhmm",
    "read_table",
    "to_segments",
    "write_annotation",
]
