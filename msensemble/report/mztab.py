"""results.mzTab: mzTab 1.0.0 of type Identification, in Summary mode."""

from collections import defaultdict
from collections.abc import Iterator
from importlib.metadata import version
from pathlib import Path
from typing import Any

import pandas as pd

from ..io.table_writer import defuse, format_rows, one_line
from ..peptides.chemistry import Modification, find_modification
from ..results.identification import Identification
from .exchange import (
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
    sections = {
        ("PRH", "PRT"): _proteins(identified_proteins(result), search),
        ("PSH", "PSM"): _matches(identified_matches(result), search),
    }
    with path.open("w", encoding="utf-8", newline="") as stream:
        stream.writelines(f"MTD\t{key}\t{value}\n" for key, value in _metadata(result, software))
        for (header, prefix), table in sections.items():
            if len(table):
                table.insert(0, header, prefix)
                stream.write("\n" + "\t".join(table) + "\n")
                stream.writelines(format_rows(table, escape=list, missing=NULL))


def _text(text: str) -> str:
    """mzTab has no quoting, and a spreadsheet would read on to the end of an opening quote."""
    safe = defuse(one_line(text))
    return f"'{safe}" if safe.startswith('"') or safe.lower() == NULL else safe or NULL


def _texts(column: pd.Series) -> pd.Series:
    return column.map({text: _text(text) for text in column.unique()})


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
    id_formats: dict[tuple[int, str], set[str]] = defaultdict(set)
    for source in spectrum_sources(result).itertuples():
        id_formats[source.run, source.file].add(source.id_format)
    for (number, file), formats in id_formats.items():
        yield from _run(f"ms_run[{number}]", file, formats - {""})


def _run(key: str, file: str, id_formats: set[str]) -> Iterator[tuple[str, str]]:
    path = Path(file.lower().removesuffix(".gz"))
    if file and id_formats:  # the specification wants both or neither
        yield f"{key}-format", FILE_FORMATS.get(path.suffix or path.name, OTHER_FILE_FORMAT)
    yield f"{key}-location", Path(file).absolute().as_uri() if file else NULL
    if file and id_formats:
        accession = min(id_formats)
        name = ID_FORMATS.get(accession, "native spectrum identifier format")
        yield f"{key}-id_format", f"[MS, {one_line(accession)}, {name}, ]"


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


def _proteins(hits: pd.DataFrame, search: dict[str, Any]) -> pd.DataFrame:
    return pd.DataFrame(
        {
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
    )


def _matches(matches: pd.DataFrame, search: dict[str, Any]) -> pd.DataFrame:
    # A peptide that occurs twice in its protein is one PSM in two rows.
    same_match = matches.groupby(["spectrum", "component", "sequence", "modifications"], sort=False)
    references = zip(matches.run.tolist(), matches.native_id.tolist(), strict=True)
    return pd.DataFrame(
        {
            "sequence": matches.sequence,
            "PSM_ID": same_match.ngroup() + 1,
            "accession": _texts(matches.protein),
            "unique": NULL,
            **search,
            "search_engine_score[1]": matches.expect,
            "modifications": matches.placements.map(_modifications),
            "retention_time": NULL,
            "charge": matches.charge,
            "exp_mass_to_charge": [f"{mz:.5f}" for mz in matches.observed_mz.tolist()],
            "calc_mass_to_charge": [f"{mz:.5f}" for mz in matches.mz.tolist()],
            "spectra_ref": [
                f"ms_run[{run}]:{one_line(native_id)}" if native_id else NULL
                for run, native_id in references
            ],
            **matches[["pre", "post", "start", "end"]],
            "opt_global_spectrum": _texts(matches.spectrum),
            "opt_global_calibrated_mz": matches.calibrated_mz,
            "opt_global_intensity": matches.intensity,
            "opt_global_predicted_log_intensity": matches.predicted_log_intensity,
        }
    )


def _modifications(placements: list[Placement]) -> str:
    """Such as "2-UNIMOD:4,5|9-UNIMOD:35", where the oxidation is on residue 5 or 9."""
    entries = []
    for placement in placements:
        places = list(map(str, placement.positions))
        if placement.count < len(places):
            places = ["|".join(places)] * placement.count
        entries += [f"{place}-{_accession(placement.modification)}" for place in places]
    return ",".join(entries) or NULL
