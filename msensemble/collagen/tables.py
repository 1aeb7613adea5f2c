"""The tables of `zooms`. docs/zooms.md lists their columns."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from functools import cache
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd

from ..search.evidence import Evidence, SpotEvidence
from ..taxonomy.lineages import shared_lineage
from ..taxonomy.vertebrates import Lineage, Taxon
from .deamidation import pooled
from .samples import FEWEST_PEAKS, N_SCORES_KEPT, Finding, Sample
from .separation import MARKER_LETTERS, Marker
from .tree import Tree

NO_COLLAGEN, TOO_POOR = "no collagen", "too poor to tell"
FEWEST_PEPTIDES = 5  # of collagen, for a name
FEWEST_PEAKS_TO_DENY = 15  # a shorter list could be collagen's without showing it
LEAST_PROBABILITY_LISTED = 0.01
SAME_MASS = 0.005  # Da

_FORM = {"sequence": str, "hydroxylations": "Int64", "mz": float, "observed_mz": float}
_FORM |= {"deamidations": "Int64"}
COLUMNS: dict[str, dict[str, Any]] = {
    "taxa": {
        **{"spectrum": str, "identified": bool, "status": str, "taxon": str, "taxid": "Int64"},
        **{"rank": str, "common_name": str, "probability": float, "unsequenced": float},
        **{"species": str, "runner_up": str, "margin": float, "separating_peaks": str},
        **{"second_taxon": str, "contaminants": str, "deamidation": float},
        **{"deamidation_of": str},
        **{"collagen_peaks": int, "q_value": float, "lineage": str, "message": str},
    },
    "markers": {
        **{"spectrum": str, "component": int, "marker": str, "letter": str},
        **_FORM,
        **{"intensity": float, "taxa": str},
    },
    "separating": {
        **{"spectrum": str, "component": int, "peptide": str, "weight": float},
        **{"species": str, **_FORM, "runner_up": str},
        **{f"runner_up_{name}": kind for name, kind in _FORM.items()},
    },
    "candidates": {
        **{"spectrum": str, "component": int, "depth": int, "taxon": str, "rank": str},
        **{"common_name": str, "probability": float, "score": float},
    },
    "deamidation": {
        **{"spectrum": str, "peptide": str, "sequence": str, "glutamines": int},
        **{"deamidation": float, "error": float},
    },
}

Row = dict[str, Any]


def collagen_tables(
    tree: Tree, evidence: Evidence, samples: Sequence[Sample]
) -> dict[str, pd.DataFrame]:
    layout = _Layout(tree)
    rows: dict[str, list[Row]] = {name: [] for name in COLUMNS}
    for spot, sample in zip(evidence.spots, samples, strict=True):
        rows["taxa"].append(layout.taxon(spot, sample))
        if not rows["taxa"][-1]["identified"]:
            continue
        rows["deamidation"] += layout.deamidation(spot, sample)
        for number, finding in enumerate(_accepted(spot, sample), 1):
            for name, listed in (
                ("markers", layout.markers(spot, finding)),
                ("separating", layout.separators(spot, finding)),
                ("candidates", layout.candidates(finding)),
            ):
                rows[name] += ({"spectrum": spot.name, "component": number} | r for r in listed)
    return {name: _table(rows[name], columns) for name, columns in COLUMNS.items()}


def _table(rows: list[Row], columns: dict[str, Any]) -> pd.DataFrame:
    no_text = {name: "" for name, kind in columns.items() if kind is str}
    return pd.DataFrame([no_text | row for row in rows], columns=list(columns)).astype(columns)


def _accepted(spot: SpotEvidence, sample: Sample) -> list[Finding]:
    pairs = zip(sample.findings, spot.components, strict=True)
    return [finding for finding, component in pairs if component.is_identified]


def _n_collagen_peaks(finding: Finding) -> int:
    return len({seen.peak for seen in finding.sightings})


def _refusal(spot: SpotEvidence, sample: Sample) -> tuple[str, str] | None:
    """The status and message of a sample that gets no name."""
    n_peaks = len(spot.peaks)
    if spot.failure:
        return "failed", spot.failure
    if spot.peaks.average_masses:
        return TOO_POOR, "the isotopes are not resolved; collagens need a reflector spectrum"
    if n_peaks < FEWEST_PEAKS or (not sample.findings and n_peaks < FEWEST_PEAKS_TO_DENY):
        return TOO_POOR, f"only {n_peaks} peaks are in the mass range"
    if not sample.findings:
        return NO_COLLAGEN, f"the {n_peaks} peaks fit collagen no better than chance"
    first = sample.findings[0]
    if not _accepted(spot, sample):
        return TOO_POOR, f"chance gives {first.expect:.2g} fits to collagen as good as this"
    if (n_matched := _n_collagen_peaks(first)) < FEWEST_PEPTIDES:
        return TOO_POOR, f"only {n_matched} peaks are collagen's"
    if not first.naming.clade:
        return TOO_POOR, "it is collagen, but the peaks support no clade of the FASTA's animals"
    return None


class _Layout:
    def __init__(self, tree: Tree) -> None:
        self._tree, self._library = tree, tree.library
        self._allowed = np.array(tree.animals(tree.sequenced.tolist()), int)
        self._n_members = self._count_members(self._allowed.tolist())
        self._taxa_with = cache(self._find_taxa_with)

    def taxon(self, spot: SpotEvidence, sample: Sample) -> Row:
        row = {
            "spectrum": spot.name,
            "contaminants": ";".join(sample.contaminants),
            "collagen_peaks": _n_collagen_peaks(sample.findings[0]) if sample.findings else 0,
            "q_value": spot.components[0].q_value if spot.components else np.nan,
        }
        if refusal := _refusal(spot, sample):
            return row | {"identified": False, "status": refusal[0], "message": refusal[1]}
        first, *others = _accepted(spot, sample)
        naming, taxon = first.naming, first.naming.clade[-1]
        if naming.runner_up is not None:
            peaks = (own.best.peak for own in first.separators if own.weight > 0 and own.best)
            row |= {
                "runner_up": self._name(naming.runner_up),
                "margin": first.scores[naming.ranking[0]] - first.scores[naming.runner_up],
                "separating_peaks": ";".join(
                    f"{spot.peaks.mz[peak]:.2f}" for peak in peaks if peak is not None
                ),
            }
        return row | {
            "identified": True,
            "status": "identified",
            "taxon": taxon.name,
            "taxid": taxon.taxid or None,
            "rank": taxon.rank,
            "common_name": taxon.common_name,
            "probability": naming.probabilities[naming.clade],
            "unsequenced": naming.unsequenced,
            "species": ";".join(map(self._name, naming.tied)),
            "second_taxon": ";".join(other.naming.clade[-1].name for other in others),
            **self._sample_deamidation(sample),
            "lineage": ";".join(
                own.name
                for own in naming.clade
                if own.rank in ("class", "order", "family", "genus")
            ),
        }

    def markers(self, spot: SpotEvidence, finding: Finding) -> Iterator[Row]:
        for marker in finding.markers:
            variant = self._library.variant_of(marker.form)
            row = {"marker": variant.name, "letter": MARKER_LETTERS[variant.locus]}
            if marker.peak is not None:
                heights = spot.peaks.intensity
                row["taxa"] = self._taxa_with(marker.form)
                row |= {} if heights is None else {"intensity": heights[marker.peak]}
            yield row | self._form(spot, marker)

    def separators(self, spot: SpotEvidence, finding: Finding) -> Iterator[Row]:
        naming = finding.naming
        for best, runner_up, weight in finding.separators:
            if (either := best or runner_up) and naming.runner_up is not None:
                yield {
                    "peptide": self._library.variant_of(either.form).name,
                    "weight": weight,
                    "species": self._name(naming.ranking[0]),
                    "runner_up": self._name(naming.runner_up),
                    **self._form(spot, best),
                    **{f"runner_up_{k}": value for k, value in self._form(spot, runner_up).items()},
                }

    def candidates(self, finding: Finding) -> Iterator[Row]:
        """A tree, each clade before its members. Clades in which nothing happens are left out."""
        naming, placements = finding.naming, self._tree.placements
        probability, scores = naming.probabilities, {}
        shown = {*naming.ranking[:N_SCORES_KEPT], naming.runner_up}
        for placement, score in reversed(finding.scores.items()):
            if placement in shown:
                scores[placements[placement].lineage] = score - max(finding.scores.values())
        likely = (clade for clade, own in probability.items() if own >= LEAST_PROBABILITY_LISTED)
        listed = {*scores, *(clade for clade in likely if len(clade) >= len(naming.clade))}
        listed |= set(map(shared_lineage, pairwise(sorted(listed))))
        listed.discard(())

        def likeliest_first(clade: Lineage) -> list[tuple[float, str]]:
            above = (clade[:depth] for depth in range(1, len(clade) + 1))
            return [(-probability.get(own, 0), own[-1].name) for own in above]

        for clade in sorted(listed, key=likeliest_first):
            yield {
                "depth": sum(clade[:depth] in listed for depth in range(len(clade))),
                "taxon": clade[-1].name,
                "rank": clade[-1].rank,
                "common_name": clade[-1].common_name,
                "probability": probability.get(clade, 0),
                "score": scores.get(clade),
            }

    def deamidation(self, spot: SpotEvidence, sample: Sample) -> Iterator[Row]:
        for row, (share, error) in sample.deamidation.items():
            variant = self._library.variants[row]
            yield {
                "spectrum": spot.name,
                "peptide": variant.name,
                "sequence": variant.sequence,
                "glutamines": variant.sequence.count("Q"),
                "deamidation": share,
                "error": error,
            }

    def _sample_deamidation(self, sample: Sample) -> Row:
        """Peptides deamidate at their own rates, so samples are best compared by one of them."""
        for row, measure in sample.deamidation.items():
            if MARKER_LETTERS.get((variant := self._library.variants[row]).locus) == "P1":
                return {"deamidation": measure.share, "deamidation_of": variant.name}
        basis = "other peptides" if sample.deamidation else ""
        return {"deamidation": pooled(sample.deamidation.values()).share, "deamidation_of": basis}

    def _name(self, placement: int) -> str:
        return self._library.animals[self._tree.animals([placement])[0]].name

    def _form(self, spot: SpotEvidence, marker: Marker | None) -> Row:
        if marker is None:
            return {}
        return {
            "sequence": self._library.variant_of(marker.form).sequence,
            "hydroxylations": self._library.forms.hydroxylations[marker.form],
            "mz": self._library.forms.mz[marker.form],
            "observed_mz": None if marker.peak is None else spot.peaks.mz[marker.peak],
            "deamidations": None if marker.peak is None else marker.deamidations,
        }

    def _count_members(self, animals: list[int]) -> Counter[Taxon]:
        return Counter(taxon for row in animals for taxon in self._library.animals[row].lineage)

    def _find_taxa_with(self, form: int) -> str:
        """The widest clades whose every animal in the FASTA has this mass at this locus."""
        library, forms = self._library, self._library.forms
        is_alike = np.abs(forms.mz - forms.mz[form]) < SAME_MASS
        is_alike &= library.locus[forms.variant] == library.locus[forms.variant[form]]
        has_mass = library.has_variant[np.ix_(self._allowed, forms.variant[is_alike])].any(axis=1)
        animals = self._allowed[has_mass].tolist()
        n_with_mass = self._count_members(animals)
        members: dict[Taxon, list[Lineage]] = defaultdict(list)
        for lineage in (library.animals[animal].lineage for animal in animals):
            whole = (taxon for taxon in lineage if n_with_mass[taxon] == self._n_members[taxon])
            members[next(whole, lineage[-1])].append(lineage)
        taxa = [shared_lineage(lineages)[-1] for lineages in members.values()]
        largest_first = sorted(taxa, key=lambda taxon: (-n_with_mass[taxon], taxon.name))
        return ";".join(taxon.name for taxon in largest_first)
