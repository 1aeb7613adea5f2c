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
    *("channel", "isotopelabeltype", "labeltype", "isotopelabel", "label"),
)
# Columns that tell apart the parts of a peptide's signal in one run, which add up.
PART_OF_PEPTIDE = (
    "(precursor|product|fragment)?(charges?|mz)|z|fragment(ion)?|transition|fraction|psm|"
    "scan(number|nr|id)?|rt|retention(time)?"
)
_MEANS = {"mean", "average", "avg", "median"}
_TOTALS = {"total", "sum", "summed", "max", "min"}
_MEASURE = r"intensit(y|ies)|abundance|peak|area|height|quantity|[(\[].*[)\]]"
_LABELS = ("light", "medium", "heavy", "l", "m", "h")
_RAW_FILE = re.compile(r"(?i)\.(raw|d|wiff2?|mzml|mzxml|dia|htrms)(\.gz|\.dia)?$")


def is_summary(heading: str) -> bool:
    """Of other columns, as "Total area" and "Mean area WT" are, but not "Area total lysate"."""
    words = set(re.findall(r"[^\W_]+", re.sub(_MEASURE, "", heading.lower()))) - {"of", "grand"}
    return bool(words & _MEANS) or (bool(words) and words <= _TOTALS)


def columns_but(descriptions: str, header: Header) -> Iterator[tuple[int, str]]:
    """The position and heading of each column that may be named after a run."""
    for at, (key, heading) in enumerate(zip(header.keys, header.headings, strict=True)):
        is_total = key.removeprefix("grand") in _MEANS | _TOTALS
        if not (re.fullmatch(rf"|unnamed\d+|{descriptions}", key) or is_total):
            yield at, heading


def file_stem(path: str) -> str:
    return _RAW_FILE.sub("", PureWindowsPath(path).name)


def without_scan(spectra: pd.Series) -> pd.Series:
    """The run of an MS/MS spectrum that is called run.scan.scan.charge."""
    return spectra.str.replace(r"\.(\d+)\.\d+\.\d$", "", regex=True)


def joined_names(first: pd.Series, second: pd.Series | str) -> pd.Series:
    return (first + " " + second).str.strip()


def run_columns(table: Columns) -> list[str]:
    """Those that it has, but for a "label" that is no isotope's and the numbers of MS/MS scans."""
    keys = list(filter(table.has, RUN_COLUMNS))
    if "label" in keys and not table.text("label").str.lower().isin(_LABELS).all():
        keys.remove("label")
    if "spectrum" in keys and len(keys) > 1:
        spectra = table.text("spectrum")
        if spectra.is_unique and spectra.str.fullmatch(r"(.*scan=)?\d+").all():
            keys.remove("spectrum")
    return keys


def runs_of_users_table(table: Columns) -> pd.Series:
    """From the best column that names runs, and each other one that divides them further."""
    runs = table.text()
    for key in run_columns(table):
        names = without_scan(table.text(key)) if key == "spectrum" else table.text(key)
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
