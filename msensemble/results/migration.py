"""Brings a result folder of format 1 up to date."""

from contextlib import suppress
from dataclasses import replace
from typing import Any

import pandas as pd

from ..errors import InputError
from ..io.files import as_paths
from ..peptides.fasta import read_fasta
from ..peptides.notation import parse_forms
from ..search.chemistry import cysteine_of
from ..search.indexing import database_checksum
from ..spectra.spectrum import INDEX_ID, MZML_ID
from .identification import Identification
from .peptide_table import modification_table
from .significance import BEST_HIT_BLANKS, with_best_hits, with_new_q_values

_FILES = {
    "proteins": "proteins.tsv",
    "peptides": "peptides.tsv",
    "spectra": "spectra.tsv",
    "peaks": "details/peaks.tsv",
    "sequences": "details/sequences.tsv",
}
_COLUMNS = {
    "str": "spectrum protein description group sequence modifications status masses calibration "
    "message file mass_type",
    "int64": "component rank matched_peptides start end missed_cleavages peaks background_peaks "
    "searched_peaks calibrants",
    "bool": "identified matched hidden background",
    "float64": "score expect q_value coverage intensity_explained mass pI mz observed_mz error_ppm "
    "intensity predicted_log_intensity detectability offset_ppm slope_ppm_per_kda tolerance_ppm "
    "next_expect calibrated_mz",
}
_TYPES = {name: kind for kind, names in _COLUMNS.items() for name in names.split()}

# The columns that spectra.tsv has gained since, under the one that they follow.
_LATER_COLUMNS = {
    "status": [*BEST_HIT_BLANKS, "sample"],
    "masses": ["ion", "cysteine", "missed_cleavages"],
}

# Such a folder has no list of its contents. This is what one would say.
FORMAT_1_CONTENTS: dict[str, Any] = {
    "format": 1,
    "files": _FILES,
    "columns": dict.fromkeys(_FILES, _TYPES),
    "checksums": {},
    "has_model": False,
    "remarks": [],
    "skipped": {},
}


def from_format_1(result: Identification) -> Identification:
    """It named a match's peak only by its m/z, and its modifications only in words."""
    peaks = result.peaks.copy()
    peaks.insert(1, "peak", peaks.groupby("spectrum").cumcount())
    rows = peaks.rename(columns={"mz": "observed_mz"}).drop_duplicates(["spectrum", "observed_mz"])
    peptides = result.peptides.merge(rows[["spectrum", "observed_mz", "peak"]], "left")
    peptides = peptides.astype({"peak": "Int64"})
    matched = peptides[peptides.matched]
    counts = parse_forms(matched.sequence, matched.modifications).modifications
    result = result.with_tables(
        peaks=peaks,
        peptides=peptides,
        modifications=modification_table(matched, counts),
        spectra=_with_native_ids(result.spectra),
    )
    result = _with_later_columns(result)
    # It has no checksum. The files that it names, if they are still there, are the best guess.
    with suppress(InputError):
        checksum = database_checksum(read_fasta(as_paths(result.settings.fasta)))
        result = replace(result, checksums={"fasta": checksum})
    return result


def _with_native_ids(spectra: pd.DataFrame) -> pd.DataFrame:
    """An id was kept only at the end of a name. It stays empty where it cannot be known."""
    in_name = spectra.spectrum.str.extract(r" (\w+=[\w.-]+(?: \w+=[\w.-]+)*)$", expand=False)
    file = spectra.file.str.lower().str.removesuffix(".gz")
    kind = file.str.rpartition(".")[2]
    id_format = kind.map({"mzml": MZML_ID, "mzxml": "MS:1000776", "mzdata": "MS:1000777"})
    # Elsewhere, MS/MS scans that were passed over may have stood between the spectra.
    is_countable = id_format.isna() & ~kind.isin(["mgf", "xml"])
    index = "index=" + spectra.groupby("file").cumcount().astype(str)
    return spectra.assign(
        native_id=index.where(is_countable, in_name.fillna("")),
        id_format=id_format.mask(is_countable, INDEX_ID).fillna(""),
    )


def _with_later_columns(result: Identification) -> Identification:
    """That release took every spot for a sample of its own, and no protein for a contaminant."""
    digestion = result.settings.digestion
    result = result.with_tables(
        proteins=result.proteins.assign(contaminant=False),
        spectra=result.spectra.assign(
            sample=result.spectra.spectrum,
            ion="MH+",
            cysteine=cysteine_of(digestion),
            missed_cleavages=digestion.missed_cleavages,
        ),
    )
    # Its q-values and verdicts stay as they were written.
    wrong = with_new_q_values(result).proteins.error_probability
    best = with_best_hits(result.spectra, result.proteins)[list(BEST_HIT_BLANKS)]
    return result.with_tables(
        proteins=result.proteins.assign(error_probability=wrong),
        spectra=_in_present_order(result.spectra.assign(**best)),
    )


def _in_present_order(spectra: pd.DataFrame) -> pd.DataFrame:
    """Pooled tables take their order from the first result, which may be this one."""
    later = {name for names in _LATER_COLUMNS.values() for name in names}
    order = []
    for name in spectra.columns:
        if name not in later:
            order += [name, *_LATER_COLUMNS.get(name, [])]
    return spectra[order]
