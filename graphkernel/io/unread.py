"""Formats that people bring and we do not read, each with the way to export it."""

from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from graphkernel._runtime.errors import InputError


class Unread(NamedTuple):
    noun: str
    advice: str
    suffixes: tuple[str, ...]
    starts: tuple[bytes, ...] = ()  # Its first bytes tell it under any name.


_AS_XLSX = "Open it, and save it as .xlsx or CSV."
_THROUGH_MNE = "Export it as EDF from its own program, or with MNE's `raw.export('NAME.edf')`."

_UNREAD = (
    Unread(
        "a MATLAB file",
        "In MATLAB, export it as CSV with `writetable(array2table(X), 'NAME.csv')`.",
        (".mat",),
        (b"MATLAB ",),
    ),
    Unread(
        "an EyeLink recording, and not the European Data Format",
        "Export a sample report as CSV from Data Viewer.",
        (),
        (b"SR_RESEARCH",),
    ),
    Unread(
        "a workbook in Excel's old format, or one with a password",
        "Open it, and save it without a password as .xlsx or CSV.",
        (".xls",),
        (b"\xd0\xcf\x11\xe0",),
    ),
    Unread("a workbook in another format than .xlsx", _AS_XLSX, (".ods", ".xlsb", ".numbers")),
    Unread(
        "a single NumPy array", "Save it with `numpy.savez('NAME.npz', X=array)`.", (".npy",), (b"\x93NUMPY",)
    ),
    Unread(
        "a pickle, which could run code when it is opened",
        "Save its table as CSV or Parquet.",
        (".pkl", ".pickle"),
    ),
    Unread("a file of R", "In R, export it with `write.csv`.", (".rds", ".rdata", ".rda")),
    Unread("a file of SPSS, Stata or SAS", "Export it as CSV.", (".sav", ".dta", ".sas7bdat")),
    Unread("an Arrow file", "Save it as Parquet.", (".feather", ".arrow"), (b"ARROW1",)),
    Unread("a raw file of ActiGraph", "Export it as CSV from ActiLife.", (".gt3x", ".agd")),
    Unread("a raw file of Axivity", "Export it as CSV from OmGui.", (".cwa",)),
    Unread("a recording of MNE", _THROUGH_MNE, (".fif",)),
    Unread("a recording of EEGLAB", _THROUGH_MNE, (".set", ".fdt")),
    Unread(
        "a recording of BrainVision", _THROUGH_MNE, (".vhdr", ".eeg"), (b"Brain Vision ", b"BrainVision ")
    ),
    Unread("a WFDB record", "Convert it to EDF with WFDB's `mit2edf`.", (".hea",)),
    Unread(
        "a recording of AcqKnowledge, Spike2 or LabChart",
        "Export it as EDF or text.",
        (".acq", ".smr", ".smrx", ".adicht"),
    ),
    Unread("a recording of LabVIEW or pCLAMP", "Export it as CSV.", (".tdms", ".abf")),
    Unread("a C3D file of motion capture", "Export its trajectories as CSV.", (".c3d",)),
    Unread("an archive", "Extract the files in it.", (".zip", ".7z", ".bz2", ".xz")),
)
# Pickles and archives lie beside data for many reasons.
OF_DATA = tuple(
    suffix
    for each in _UNREAD
    for suffix in each.suffixes
    if not each.noun.startswith(("a pickle", "an archive"))
)


def refuse_if_known(path: Path) -> None:
    """Call it for a file that could not be read, or whose suffix is no format's."""
    if form := _format_of(path):
        raise InputError(f"{path} is {form.noun}. graphkernel does not read that. {form.advice}", path)


def how_to_export(files: Iterable[Path]) -> str:
    """Sentences on the first file of each of these formats, each after a space."""
    firsts: dict[Unread, Path] = {}
    for file in files:
        if (form := _format_of(file)) and form.suffixes:
            firsts.setdefault(form, file)
    return "".join(f" {file.name} is {form.noun}. {form.advice}" for form, file in firsts.items())


def _format_of(path: Path) -> Unread | None:
    opening = b""
    if path.is_file():  # A pipe can be read only once.
        with path.open("rb") as file:
            opening = file.read(16)
    by_content = (each for each in _UNREAD if opening.startswith(each.starts))
    by_name = (each for each in _UNREAD if path.suffix.lower() in each.suffixes)
    return next(by_content, None) or next(by_name, None)
