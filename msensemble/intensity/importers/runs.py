"""Finds the run that each row was measured in. A label channel is a run of its own."""

import re
from collections.abc import Iterator
from pathlib import PureWindowsPath

import pandas as pd

from ...errors import InputError
from ...io.headings import Header
from .columns import Columns

# Columns that name a run, best first.
RUN_COLUMNS = (
    *("spectrum", "run", "sample", "spot", "runname", "runid", "samplename", "sampleid", "well"),
    *("experiment", "replicate", "replicatename", "rawfile", "filename", "file", "spectrumfile"),
    *("condition", "bioreplicate", "techreplicate", "rep", "injection", "plate", "mixture"),
    *("channel", "isotopelabeltype", "labeltype", "isotopelabel"),
)
# Columns that tell apart the parts of a peptide's signal in one run, which add up.
PART_OF_PEPTIDE = (
    "(precursor|product|fragment)?(charges?|mz)|z|fragment(ion)?|transition|fraction|psm|"
    "scan(number|nr|id)?|rt|retention(time)?"
)
_SUMMARY = re.compile(r"(?i)(?<![^\W_])(total|sum|mean|average|avg|median|max|min)(?![^\W_])")
_RAW_FILE = re.compile(r"(?i)\.(raw|d|wiff2?|mzml|mzxml|dia|htrms)(\.gz|\.dia)?$")


def is_summary(heading: str) -> bool:
    """Of other columns, as in "Total" and "Mean intensity", but not "10 min"."""
    return bool(_SUMMARY.search(re.sub(r"\d[ _]?min", "", heading)))


def columns_but(descriptions: str, header: Header) -> Iterator[tuple[int, str]]:
    """The position and heading of each column that may be named after a run."""
    for at, (key, heading) in enumerate(zip(header.keys, header.headings, strict=True)):
        is_total = _SUMMARY.fullmatch(key.removeprefix("grand"))
        if not (re.fullmatch(rf"|unnamed\d+|{descriptions}", key) or is_total):
            yield at, heading


def file_stem(path: str) -> str:
    return _RAW_FILE.sub("", PureWindowsPath(path).name)


def without_scan(spectra: pd.Series) -> pd.Series:
    """The run of an MS/MS spectrum that is called run.scan.scan.charge."""
    return spectra.str.replace(r"\.(\d+)\.\d+\.\d$", "", regex=True)


def joined_names(first: pd.Series, second: pd.Series | str) -> pd.Series:
    return (first + " " + second).str.strip()


def runs_of_users_table(table: Columns) -> pd.Series:
    """From the best column that names runs, and each other one that divides them further."""
    runs = table.text()
    for key in filter(table.has, RUN_COLUMNS):
        names = table.text(key)
        if key == "spectrum":
            names = without_scan(names)
        if (runs == "").all():
            runs = names
        elif joined_names(runs, names).nunique() > runs.nunique():
            runs = joined_names(runs, names)
    if (is_empty := runs == "").any() and not is_empty.all():
        raise InputError(f"line {is_empty.idxmax()}: it names no run, as other rows do; fill it in")
    return runs


def with_heavy_channel(rows: pd.DataFrame) -> pd.Series:
    """The rows' runs. Where a peptide has a partner with an isotope label, the labelled get one."""
    is_heavy = rows.modifications.str.contains("Label:", regex=False)
    if not is_heavy.any():
        return rows.spectrum
    labels = rows.modifications.str.findall(r"Label:\S+ \(\w\)").str.join(" ")
    n_states = labels.groupby([rows.spectrum, rows.sequence]).transform("nunique")
    if n_states.max() == 1:
        return rows.spectrum
    residues = [label[-2] for label in set(re.findall(r"Label:\S+ \(\w\)", " ".join(set(labels))))]
    if len(residues) > len(set(residues)):
        raise InputError("peptides bear several isotope labels; add a column 'channel'")
    return joined_names(rows.spectrum, is_heavy.map({True: "heavy", False: "light"}))
