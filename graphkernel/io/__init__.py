"""From users' files to sequences and graphs, and from predictions back to files."""

from typing import TYPE_CHECKING

from graphkernel._runtime.exports import lazy_exports

if TYPE_CHECKING:
    from graphkernel.io.annotations.files import read_annotation, write_annotation
    from graphkernel.io.conll.document import read_conll, write_conll
    from graphkernel.io.dataset import Dataset
    from graphkernel.io.edge_list import read_edge_list
    from graphkernel.io.graphml import read_graphml
    from graphkernel.io.letter_data import read_letter_data
    from graphkernel.io.linqs import read_linqs
    from graphkernel.io.npz import read_npz
    from graphkernel.io.recordings import read_recordings
    from graphkernel.io.segments import Segment, to_segments
    from graphkernel.io.svmhmm import read_svmhmm
    from graphkernel.io.table import read_table
else:
    __getattr__, __dir__ = lazy_exports(__name__)

__all__ = [
    "Dataset",
    "Segment",
    "read_annotation",
    "read_conll",
    "read_edge_list",
    "read_graphml",
    "read_letter_data",
    "read_linqs",
    "read_npz",
    "read_recordings",
    "read_svmhmm",
    "read_table",
    "to_segments",
    "write_annotation",
    "write_conll",
]
