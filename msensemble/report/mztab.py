"""results.mzTab: mzTab 1.0.0 of type Identification, in Summary mode."""

import os
from collections import defaultdict
from collections.abc import Iterator, Mapping
from functools import cache
from importlib.metadata import version
from pathlib import Path
from urllib.parse import quote

import numpy as np
import pandas as pd

from .._core.cells import Column, Reals, Words
from ..arrays import Ints
from ..io.table_writer import MZ_DECIMALS, as_cells, defuse, lines_of, one_line
from ..peptides.chemistry import Modification, find_modification
from ..results.identification import Identification
from ..results.types import Texts
from .exchange import (
    Matches,
    Placement,
    identified_matches,
    identified_proteins,
    searched_modifications,
    spectrum_sources,
)

NULL = "null"
EXPECT = "[MS, MS:1001192, Expect value, ]"
Q_VALUE = "[MS, MS:1001869, protein-level q-value, ]"
NONE_SEARCHED = {
    "fixed": "[MS, MS:1002453, No fixed modifications searched, ]",
    "variable": "[MS, MS:1002454, No variable modifications searched, ]",
}
FILE_FORMATS = {
    ".mzml": "[MS, MS:1000584, mzML format, ]",
    ".imzml": "[MS, MS:1000584, mzML format, ]",
    ".mzxml": "[MS, MS:1000566, ISB mzXML format, ]",
    ".mzdata": "[MS, MS:1000564, PSI mzData format, ]",
    ".mgf": "[MS, MS:1001062, Mascot MGF format, ]",
    "fid": "[MS, MS:1000825, Bruker FID format, ]",
}
OTHER_FILE_FORMAT = "[MS, MS:1000560, mass spectrometer file format, ]"
ID_FORMATS = {
    "MS:1000774": "multiple peak list nativeID format",
    "MS:1000776": "scan number only nativeID format",
    "MS:1000777": "spectrum identifier nativeID format",
    "MS:1001530": "mzML unique identifier",
}
UNIMOD_POSITIONS = {
    "anywhere": "Anywhere",
    "N-term": "Any N-term",
    "C-term": "Any C-term",
    "protein N-term": "Protein N-term",
    "protein C-term": "Protein C-term",
}


def write_mztab(result: Identification, path: Path) -> None:
    software = f"[MS, MS:1001456, analysis software, msensemble {version('msensemble')}]"
    search = {
        "database": _text("; ".join(Path(name).name for name in result.settings.fasta)),
        "database_version": NULL,
        "search_engine": software,
    }
    sources = spectrum_sources(result)
    runs = pd.factorize(sources["file"])[0] + 1
    metadata = [*_metadata(result, software), *_runs(runs, sources["file"], sources["id_format"])]
    references = [
        f"ms_run[{run}]:{one_line(native_id)}" if native_id else NULL
        for run, native_id in zip(runs.tolist(), sources["native_id"], strict=True)
    ]
    with path.open("wb") as stream:
        stream.write("".join(f"MTD\t{key}\t{value}\n" for key, value in metadata).encode())
        stream.writelines(_proteins(identified_proteins(result), search))
        stream.writelines(_matches(identified_matches(result), references, search))


def _section(n_rows: int, columns: Mapping[str, pd.Series | Column | str]) -> Iterator[bytes]:
    """Nothing if there are no rows. A string stands in every row."""

    def cells_of(column: pd.Series | Column | str) -> Column:
        if isinstance(column, str):
            return Words(np.zeros(n_rows, np.int64), [column], NULL)
        return column if isinstance(column, Column) else as_cells(column, list, NULL)

    if n_rows:
        yield ("\n" + "\t".join(columns) + "\n").encode()
        yield from lines_of([cells_of(column) for column in columns.values()])


def _text(text: str) -> str:
    """mzTab has no quoting, and a spreadsheet would read on to the end of an opening quote."""
    safe = defuse(one_line(text))
    return f"'{safe}" if safe.startswith('"') or safe.lower() == NULL else safe or NULL


def _texts(column: pd.Series) -> Column:
    """Of a column that holds users' text."""
    return as_cells(column, lambda texts: list(map(_text, texts)), NULL)


def _masses(column: pd.Series) -> Column:
    return Reals(column.to_numpy(float), MZ_DECIMALS, after_point=True, missing=NULL)


def _metadata(result: Identification, software: str) -> Iterator[tuple[str, str]]:
    settings = result.settings
    yield "mzTab-version", "1.0.0"
    yield "mzTab-mode", "Summary"
    yield "mzTab-type", "Identification"
    yield "description", "Peptide mass fingerprinting. A PSM is a peak, scored as its protein is."
    yield "software[1]", software
    for number, name in enumerate(["scorer", "enzyme", "missed_cleavages", "semi_specific"], 1):
        yield f"software[1]-setting[{number}]", _text(f"{name} = {getattr(settings, name)}")
    yield "protein_search_engine_score[1]", EXPECT
    yield "protein_search_engine_score[2]", Q_VALUE
    yield "psm_search_engine_score[1]", EXPECT
    yield "false_discovery_rate", f"[MS, MS:1001214, protein-level global FDR, {settings.fdr:g}]"
    yield from _modification_lines(searched_modifications(result))


def _runs(runs: Ints, files: Texts, id_formats: Texts) -> Iterator[tuple[str, str]]:
    """A run is a file. The arguments have an entry for each spectrum."""
    formats_of: dict[tuple[int, str], set[str]] = defaultdict(set)
    for run, file, id_format in zip(runs.tolist(), files, id_formats, strict=True):
        formats_of[run, file].add(id_format)
    folder_uri = cache(lambda folder: Path(folder).absolute().as_uri().removesuffix("/"))
    for (run, file), formats in formats_of.items():
        key, (folder, name) = f"ms_run[{run}]", os.path.split(file)
        accession = min(formats - {""}, default="") if file else ""
        if accession:  # the specification wants both formats or neither
            _, dot, ending = name.lower().removesuffix(".gz").rpartition(".")
            yield f"{key}-format", FILE_FORMATS.get(dot + ending, OTHER_FILE_FORMAT)
        location = f"{folder_uri(folder)}/{quote(os.fsencode(name))}" if file else NULL
        yield f"{key}-location", location
        if accession:
            words = ID_FORMATS.get(accession, "native spectrum identifier format")
            yield f"{key}-id_format", f"[MS, {one_line(accession)}, {words}, ]"


def _modification_lines(searched: dict[str, tuple[str, ...]]) -> Iterator[tuple[str, str]]:
    for kind, none in NONE_SEARCHED.items():
        if not searched[kind]:
            yield f"{kind}_mod[1]", none
        for number, modification in enumerate(map(find_modification, searched[kind]), 1):
            key, accession = f"{kind}_mod[{number}]", _accession(modification)
            title = f'"{modification.title}"' if "," in modification.title else modification.title
            is_both = modification.residue not in ("X", modification.site)
            yield key, f"[{accession.partition(':')[0]}, {accession}, {title}, ]"
            yield f"{key}-site", modification.site + f" {modification.residue}" * is_both
            yield f"{key}-position", UNIMOD_POSITIONS[modification.position]


def _accession(modification: Modification) -> str:
    return modification.accession.upper() or f"CHEMMOD:{modification.monoisotopic_shift:+.4f}"


def _proteins(hits: pd.DataFrame, search: dict[str, str]) -> Iterator[bytes]:
    columns = {
        "PRH": "PRT",
        "accession": _texts(hits.protein),
        "description": _texts(hits.description),
        "taxid": NULL,
        "species": NULL,
        **search,
        "best_search_engine_score[1]": hits.expect,
        "best_search_engine_score[2]": hits.q_value,
        "ambiguity_members": _texts(hits.group.str.replace(";", ",")),
        "modifications": NULL,
        "protein_coverage": hits.coverage,
        "opt_global_best_spectrum": _texts(hits.spectrum),
    }
    return _section(len(hits), columns)


def _matches(identified: Matches, references: list[str], search: dict[str, str]) -> Iterator[bytes]:
    """`references` has an entry for each spectrum."""
    matches, placements = identified
    # A peptide that occurs twice in its protein is one PSM in two rows.
    same_match = matches.groupby(["source", "component", "sequence", "modifications"], sort=False)
    modifications = list(map(_modifications, placements))
    columns = {
        "PSH": "PSM",
        "sequence": matches.sequence,
        "PSM_ID": same_match.ngroup() + 1,
        "accession": _texts(matches.protein),
        "unique": NULL,
        **search,
        "search_engine_score[1]": matches.expect,
        "modifications": Words(matches.placements.to_numpy(), modifications, NULL),
        "retention_time": NULL,
        "charge": matches.charge,
        "exp_mass_to_charge": _masses(matches.observed_mz),
        "calc_mass_to_charge": _masses(matches.mz),
        "spectra_ref": Words(matches.source.to_numpy(), references, NULL),
        **{name: matches[name] for name in ("pre", "post", "start", "end")},
        "opt_global_spectrum": _texts(matches.spectrum),
        "opt_global_calibrated_mz": matches.calibrated_mz,
        "opt_global_intensity": matches.intensity,
        "opt_global_predicted_log_intensity": matches.predicted_log_intensity,
    }
    return _section(len(matches), columns)


def _modifications(placements: list[Placement]) -> str:
    """Such as "2-UNIMOD:4,5|9-UNIMOD:35", where the oxidation is on residue 5 or 9."""
    entries = []
    for placement in placements:
        places = list(map(str, placement.positions))
        if placement.count < len(places):
            places = ["|".join(places)] * placement.count
        entries += [f"{place}-{_accession(placement.modification)}" for place in places]
    return ",".join(entries) or NULL
