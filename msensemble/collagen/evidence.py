"""Lays out the samples as `Evidence`, in which an animal's chains together are one protein."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ..peptides.fasta import Proteins
from ..search.evidence import Component, Evidence, Hit, Matches, SpotEvidence
from ..search.forms import Forms
from ..search.indexing import database_checksum
from ..search.settings import Settings
from ..search.verdicts import with_verdicts
from .fingerprint import DEAMIDATION, CollagenSearch
from .helices import UNKNOWN
from .library import Library
from .samples import Finding, Sample

# Masses do not tell which residue is modified. They are taken in this order.
HYDROXYLATIONS = {"P": "Oxidation (P)", "M": "Oxidation (M)", "K": "Oxidation (K)"}
DEAMIDATIONS = {"N": "Deamidated (N)", "Q": "Deamidated (Q)"}
MODIFICATIONS = (*HYDROXYLATIONS.values(), *DEAMIDATIONS.values())
LEAST_LOG_ODDS_LISTED = -1.0  # of a form that does not show


def collagen_evidence(
    search: CollagenSearch,
    spots: Sequence[SpotEvidence],
    samples: Sequence[Sample],
    settings: Settings,
) -> Evidence:
    hits, searched = _Hits(search), []
    for spot, sample in zip(spots, samples, strict=True):
        if sample.test:
            is_background = np.zeros(len(spot.peaks), bool)
            for peaks in sample.contaminants.values():
                is_background[peaks] = True
            spot = replace(
                spot, prior_calibration=sample.test.calibration, is_background=is_background
            )
            components = [Component([hits.of(spot, own)], True) for own in sample.findings]
            next_expect = np.nan if components else sample.test.expect
            spot = replace(spot, components=components, next_expect=next_expect)
        searched.append(spot)
    judged = with_verdicts(searched, hits.proteins, settings.fdr)
    checksum = database_checksum(search.library.proteins)
    return Evidence(judged, hits.proteins, settings, True, checksum)


def _joined_chains(library: Library) -> list[tuple[str, str]]:
    records = []
    for animal in library.animals:
        helices = sorted(animal.helices, key=lambda helix: helix.chain)
        accessions = "+".join(library.proteins.accession(helix.protein) for helix in helices)
        chains = ", ".join(dict.fromkeys(helix.chain for helix in helices))
        sequence = UNKNOWN.join(dict.fromkeys(helix.residues for helix in helices))
        records.append((f"{accessions} Helices of {chains} OS={animal.name}", sequence))
    return records


class _Hits:
    def __init__(self, search: CollagenSearch) -> None:
        self._search, library = search, search.library
        self._records = _joined_chains(library)
        self.proteins = Proteins.from_records(self._records)
        self._sites = {own: library.count_residues(own) for own in HYDROXYLATIONS | DEAMIDATIONS}

    def of(self, spot: SpotEvidence, finding: Finding) -> Hit:
        """Of the best animal that has a sequence."""
        search, forms = self._search, self._search.library.forms
        animal, *group = search.tree.animals(finding.naming.tied)
        is_own = search.library.has_variant[animal, forms.variant]
        n_amides = self._sites["N"] + self._sites["Q"]
        seen = [
            own
            for own in finding.sightings
            if is_own[own.form] and own.deamidations <= n_amides[forms.variant[own.form]]
        ]
        likely = np.flatnonzero(is_own & (search.log_odds > LEAST_LOG_ODDS_LISTED)).tolist()
        keys = [(own.form, own.deamidations) for own in seen]
        listed = sorted({*keys, *((form, 0) for form in likely)})
        all_forms = self._forms(animal, listed)
        row_of = {key: row for row, key in enumerate(listed)}
        row = np.array([row_of[key] for key in keys], int)
        peak = np.array([own.peak for own in seen], int)
        assert spot.prior_calibration
        error = 1e6 * (spot.prior_calibration.correct(spot.peaks.mz[peak]) / all_forms.mz[row] - 1)
        return Hit(
            protein=animal,
            score=finding.score,
            expect=finding.expect,
            calibration=spot.prior_calibration,
            forms=all_forms,
            matches=Matches(peak, row, all_forms[row], error),
            n_peptides=len(set(peak.tolist())),
            group=tuple(sorted(group)),
        )

    def _forms(self, animal: int, listed: list[tuple[int, int]]) -> Forms:
        library, sequence = self._search.library, self._records[animal][1]
        form, deamidations = np.array(listed, int).reshape(-1, 2).T
        variant = library.forms.variant[form]
        variants = [library.variants[row] for row in variant.tolist()]
        counts = []
        for left, residues in (
            (library.forms.hydroxylations[form], HYDROXYLATIONS),
            (deamidations, DEAMIDATIONS),
        ):
            for residue in residues:
                counts.append(np.minimum(left, self._sites[residue][variant]))
                left = left - counts[-1]
        log_odds = self._search.log_odds[form]
        return Forms(
            start=np.array([sequence.find(own.sequence) + 1 for own in variants], int),
            length=np.array([len(own.sequence) for own in variants], int),
            missed_cleavages=np.array([own.locus.missed_cleavages for own in variants], int),
            mz=library.forms.mz[form] + DEAMIDATION * deamidations,
            odds=np.exp(log_odds),
            log_intensity=np.full(len(form), np.nan),
            modification_counts=np.column_stack(counts),
            modification_names=MODIFICATIONS,
        )
