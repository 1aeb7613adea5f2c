"""results.idXML, for OpenMS tools."""

from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np
import pyopenms

from ..io.table_writer import one_line
from ..peptides.chemistry import Modification
from ..peptides.enzymes import pyopenms_names
from ..results.identification import Identification
from .exchange import (
    Placement,
    identified_matches,
    identified_proteins,
    searched_modifications,
    spectrum_sources,
)

RUN = "msensemble"


def write_idxml(result: Identification, path: Path) -> None:
    matches = pyopenms.PeptideIdentificationList()
    table, placements = identified_matches(result)
    native_ids = spectrum_sources(result)["native_id"]
    for match in table.itertuples():
        own = placements[match.placements]
        matches.append(_peptide_identification(match, own, native_ids[match.source]))
    pyopenms.IdXMLFile().store(str(path), [_protein_identification(result)], matches)


def _scored_by_expect(identification: Any) -> Any:
    identification.setIdentifier(RUN)
    identification.setScoreType("expect")
    identification.setHigherScoreBetter(False)
    return identification


def _protein_identification(result: Identification) -> Any:
    settings, search = result.settings, pyopenms.SearchParameters()
    search.db = one_line("; ".join(settings.fasta))
    search.charges = "-1" if settings.ion == "M-H-" else "1"
    # idXML has room for one enzyme; the parameter names them all.
    search.digestion_enzyme = pyopenms.ProteaseDB().getEnzyme(pyopenms_names(settings.enzyme)[0])
    search.setMetaValue("enzymes", settings.enzyme)
    if settings.semi_specific:
        search.setMetaValue("EnzymeTermSpecificity", "semi")
    search.missed_cleavages = settings.missed_cleavages
    searched = searched_modifications(result)
    search.fixed_modifications = list(searched["fixed"])
    search.variable_modifications = list(searched["variable"])
    if settings.average_masses:
        search.mass_type = pyopenms.ProteinIdentification.PeakMassType.AVERAGE

    run = _scored_by_expect(pyopenms.ProteinIdentification())
    run.setSearchEngine("msensemble")
    run.setSearchEngineVersion(version("msensemble"))
    run.setDateTime(pyopenms.DateTime.now())
    run.setSearchParameters(search)
    for protein in identified_proteins(result).itertuples():
        hit = pyopenms.ProteinHit()
        hit.setAccession(one_line(protein.protein))
        hit.setDescription(one_line(protein.description))
        hit.setSequence(result.sequences[protein.protein])
        hit.setScore(protein.expect)
        hit.setCoverage(100 * protein.coverage)
        hit.setMetaValue("q_value", protein.q_value)
        run.insertHit(hit)
    return run


def _peptide_identification(match: Any, placements: list[Placement], native_id: str) -> Any:
    evidence = pyopenms.PeptideEvidence()
    evidence.setProteinAccession(one_line(match.protein))
    evidence.setStart(match.start - 1)
    evidence.setEnd(match.end - 1)
    evidence.setAABefore(match.pre.replace("-", "["))
    evidence.setAAAfter(match.post.replace("-", "]"))

    hit = pyopenms.PeptideHit()
    hit.setSequence(_modified(match.sequence, placements))
    hit.setCharge(int(match.charge))
    hit.setScore(match.expect)
    hit.setPeptideEvidences([evidence])
    for name in ("calibrated_mz", "intensity", "predicted_log_intensity"):
        if np.isfinite(value := getattr(match, name)):
            hit.setMetaValue(name, float(value))

    identification = _scored_by_expect(pyopenms.PeptideIdentification())
    identification.setMZ(match.observed_mz)
    identification.setMetaValue("spectrum", one_line(match.spectrum))
    if native_id:
        identification.setMetaValue("spectrum_reference", one_line(native_id))
    identification.setHits([hit])
    return identification


def _modified(sequence: str, placements: list[Placement]) -> Any:
    """An `AASequence` cannot leave a site open, so each modification takes the first free ones."""
    peptide, taken = pyopenms.AASequence.fromString(sequence), set[int]()
    for placement in placements:
        entry = _openms_entry(placement.modification)
        for position in sorted(set(placement.positions) - taken)[: placement.count]:
            taken.add(position)
            if position == 0:
                peptide.setNTerminalModification(entry)
            elif position > len(sequence):
                peptide.setCTerminalModification(entry)
            else:
                peptide.setModification(position - 1, entry)
    return peptide


def _openms_entry(modification: Modification) -> Any:
    """Its name or, for a mass that Unimod lacks, an entry that is written as K[+123.4567]."""
    if modification.accession:
        return modification.name
    entry, label = pyopenms.ResidueModification(), f"[{modification.monoisotopic_shift:+.4f}]"
    if modification.is_terminal:
        terminus = modification.site[0]
        entry.setFullId(f".{terminus.lower()}{label}")
        entry.setTermSpecificity(getattr(entry.TermSpecificity, f"{terminus}_TERM"))
    else:
        entry.setFullId(modification.residue + label)
        entry.setOrigin(modification.residue)
    entry.setFullName(label)
    entry.setDiffMonoMass(modification.monoisotopic_shift)
    return entry
