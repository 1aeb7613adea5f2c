"""The figures of docs/zooms.md: `python benchmarks/zooms.py [PART...]`.

The model of detectability is fitted anew for each of four folds, with whole families held out.
"""

import shutil
import sys
import tempfile
from collections.abc import Iterable, Sequence
from functools import cache, partial
from itertools import combinations
from pathlib import Path
from typing import NamedTuple
from unittest.mock import patch

import numpy as np
import pandas as pd
import simulated_collagen as simulated
from collagen_model import (
    FIRST_GUESS,
    MASS_RANGE,
    fit_effects,
    in_range,
    labelled_peaks,
    labels,
    mammals,
    search_with,
)
from shared_data import ALBUMINS, COLLAGEN, PLATE, fasta
from timing import command

from msensemble import PeakList, Spectrum, identify, zooms
from msensemble.collagen import pipeline
from msensemble.collagen.deamidation import (
    clear_envelopes,
    fit_envelope,
    is_under_type_iii,
    measure_deamidation,
)
from msensemble.collagen.fingerprint import CollagenSearch
from msensemble.collagen.library import build_library
from msensemble.collagen.samples import examine
from msensemble.collagen.tree import Tree, build_tree
from msensemble.peptides.fasta import read_fasta
from msensemble.taxonomy.lineages import (
    down_to_species,
    header_lineage,
    is_within,
    organism_of,
    shared_lineage,
)
from msensemble.taxonomy.vertebrates import Lineage, vertebrates

N_FOLDS = 4
MOST_EXPECT = 0.01
N_THINNINGS = 3


class Answer(NamedTuple):
    clade: Lineage = ()
    species: Sequence[Lineage] = ()


@cache
def peak_lists() -> list[PeakList]:
    return labelled_peaks()


@cache
def truths() -> list[Lineage]:
    return [down_to_species(vertebrates().by_taxid(taxid)) for taxid in labels().taxid]


@cache
def folds() -> np.ndarray:
    families = labels().family
    by_size = families.value_counts().sort_index().sort_values(ascending=False, kind="stable")
    return families.map({name: n % N_FOLDS for n, name in enumerate(by_size.index)}).to_numpy()


@cache
def held_out_effects(fold: int) -> dict[str, float]:
    rows = np.flatnonzero(folds() != fold)
    return fit_effects([peak_lists()[row] for row in rows], labels().family.iloc[rows])


@cache
def held_out_search(fold: int) -> CollagenSearch:
    return search_with(mammals(), held_out_effects(fold))


def answer(search: CollagenSearch, peaks: PeakList) -> Answer:
    findings = examine(search, peaks, (), MOST_EXPECT).findings
    if not findings or not findings[0].naming.clade:
        return Answer()
    naming = findings[0].naming
    return Answer(naming.clade, [search.tree.placements[own].lineage for own in naming.tied])


def held_out_answers(lists: Sequence[PeakList]) -> list[Answer]:
    return [answer(held_out_search(fold), own) for fold, own in zip(folds(), lists, strict=True)]


def as_clade(clade: Lineage) -> Answer:
    """With every species that the FASTA has in it."""
    animals = mammals().library.animals
    return Answer(clade, [own.lineage for own in animals if is_within(own.lineage, clade)])


def is_wrong(clade: Lineage, truth: Lineage) -> bool:
    return bool(clade) and not is_within(truth, clade) and not is_within(clade, truth)


def measures(answers: Iterable[Answer]) -> pd.Series:
    """In percent. At a rank, right is that all the species are in the true taxon; wrong, none."""
    rows = []
    for (clade, species), label, truth in zip(
        answers, labels().itertuples(), truths(), strict=True
    ):
        row = {"clade wrong": is_wrong(clade, truth), "no answer": not clade}
        for rank in ("family", "genus"):
            row[f"names a {rank}"] = any(taxon.rank == rank for taxon in clade)
        for rank in ("family", "genus"):
            if getattr(label, f"{rank}_in_fasta") is True:
                name = getattr(label, rank)
                is_in = [any(taxon.name == name for taxon in own) for own in species]
                row[f"{rank} right"] = bool(is_in) and all(is_in)
                row[f"{rank} wrong"] = bool(is_in) and not any(is_in)
        rows.append(row)
    return 100 * pd.DataFrame(rows).astype(float).mean()


def thinned(seed: int) -> list[PeakList]:
    random = np.random.default_rng(seed)
    return [own[np.sort(random.permutation(len(own))[: len(own) // 4])] for own in peak_lists()]


def accuracy() -> None:
    unfitted = search_with(mammals(), FIRST_GUESS)

    def compared(lists: list[PeakList]) -> pd.DataFrame:
        answers = held_out_answers(lists)
        no_relatives = (Answer(shared_lineage(own.species), own.species) for own in answers)
        methods = {
            "zooms": answers,
            "zooms, all species of its clade": (as_clade(own.clade) for own in answers),
            "clade of the tied species": no_relatives,
            "detectability not fitted": (answer(unfitted, own) for own in lists),
        }
        return pd.DataFrame({name: measures(own) for name, own in methods.items()}).T

    table = compared(peak_lists())
    pampa = (down_to_species(vertebrates().by_name(name)) for name in labels().pampa_answer)
    table.loc["PAMPA, all species of its clade"] = measures(map(as_clade, pampa))
    print(table.round(1).to_string())
    print("A quarter of the peaks")
    quarters = sum(compared(thinned(seed)) for seed in range(N_THINNINGS)) / N_THINNINGS
    print(quarters.round(1).to_string())


def tree_without(genus: str) -> Tree:
    proteins = mammals().library.proteins
    names = ([t.name for t in header_lineage(proteins.header(row))] for row in range(len(proteins)))
    kept = proteins.select(row for row, own in enumerate(names) if genus not in own)
    return build_tree(build_library(kept, MASS_RANGE))


def unsequenced() -> None:
    """With the true genus taken out of the FASTA."""
    rows = []
    for genus, own in labels()[labels().genus_in_fasta.eq(True)].groupby("genus"):
        search = search_with(tree_without(genus), held_out_effects(folds()[own.index[0]]))
        for row in own.index:
            clade, species = answer(search, peak_lists()[row])
            truth, ranks = truths()[row], [taxon.rank for taxon in clade]
            rows.append(
                {
                    "genus": genus,
                    "holds the truth": is_within(truth, clade),
                    "wrong": is_wrong(clade, truth),
                    "another genus": "genus" in ranks and is_wrong(clade, truth),
                    "an order or narrower": "order" in ranks,
                    "clade of the tied species holds it": is_within(truth, shared_lineage(species)),
                }
            )
    table = pd.DataFrame(rows).set_index("genus")
    print(f"{len(table)} spectra of {table.index.nunique()} genera")
    by_genus = table.groupby("genus").mean()
    means = {"by spectrum": table.mean(), "by genus": by_genus.mean()}
    fold = pd.Series(folds()).groupby(labels().genus).first()[by_genus.index]
    means["families of the choice"] = by_genus[fold % 2 == 0].mean()
    means["the others"] = by_genus[fold % 2 == 1].mean()
    print((100 * pd.DataFrame(means)).round(1).to_string())


def bacteria() -> None:
    print(zooms(PLATE / "spots", fasta("collagen")).tables["taxa"].status.value_counts())


def mixtures() -> None:
    """Real peak lists of two families, calibrated and added together."""
    alone, calibrated = [], {}
    for row, (fold, peaks) in enumerate(zip(folds(), peak_lists(), strict=True)):
        search = held_out_search(fold)
        if search.test(peaks).expect < MOST_EXPECT and not peaks.average_masses:
            sample = examine(search, peaks, (), MOST_EXPECT)
            alone.append(len(sample.findings) == 2)
            heights = peaks.intensity / np.median(peaks.intensity)
            calibrated[row] = sample.test.calibration.correct(peaks.mz), heights
    print(f"A second animal in {sum(alone)} of {len(alone)} single spectra")

    random, rows = np.random.default_rng(0), []
    while len(rows) < 100:
        pair = random.choice(list(calibrated), 2)
        if len(set(labels().family[pair])) == 1 or len(set(folds()[pair])) > 1:
            continue
        mz, heights = map(np.concatenate, zip(*(calibrated[row] for row in pair), strict=True))
        order = np.argsort(mz)
        is_apart = np.diff(mz[order], prepend=0) > 0.1
        peaks = in_range(PeakList(mz, heights)[order[is_apart]])
        findings = examine(held_out_search(folds()[pair[0]]), peaks, (), MOST_EXPECT).findings
        wrong = [all(is_wrong(f.naming.clade, truths()[row]) for row in pair) for f in findings]
        rows.append({"two animals": len(findings) == 2, "a wrong clade": any(wrong)})
    print((100 * pd.DataFrame(rows).mean()).to_string())


def deamidation() -> None:
    animals, random, rows = simulated.animals(), np.random.default_rng(0), []
    digest = simulated.peptides(animals["Ovis aries"])
    for resolution in (6000, 12_000, 20_000):
        for share in (0, 0.1, 0.3, 0.5, 0.8, 1):
            peaks = simulated.isotope_peaks(random, digest, share)
            spectrum = simulated.profile(random, peaks, resolution=resolution)
            tables = zooms(spectrum, simulated.fasta_text(animals)).tables
            errors = 100 * (tables["deamidation"].deamidation - share).abs()
            sample = 100 * abs(tables["taxa"].deamidation[0] - share)
            rows.append(
                {
                    "resolution": resolution,
                    "sample": sample,
                    "peptides": len(errors),
                    "within 5": (errors <= 5).sum(),
                    "within two errors": (errors <= 200 * tables["deamidation"].error).sum(),
                    "peptide": errors.max(),
                }
            )
    table = pd.DataFrame(rows)
    summary = dict.fromkeys(table.columns[1:], "sum") | {"sample": "max", "peptide": "max"}
    print(
        "Simulated; the largest errors in points",
        table.groupby("resolution").agg(summary),
        sep="\n",
    )

    tables = zooms(sorted((COLLAGEN / "profile").glob("*.txt.gz")), fasta("collagen")).tables
    by_peptide = tables["deamidation"].pivot(index="peptide", columns="spectrum").deamidation
    by_peptide.loc["sample"] = tables["taxa"].deamidation.to_numpy()
    print("A real triplicate", (100 * by_peptide).round().to_string(header=False), sep="\n")


def deamidation_errors() -> None:
    """Of real profiles. A peptide with no amide, fitted as if it had one, has a true share of 0."""
    search = search_with(mammals(), pipeline.shipped_effects())
    library, measured, rows = search.library, [], []
    for label, peaks in zip(labels().itertuples(), peak_lists(), strict=True):
        if peaks.average_masses or (test := search.test(peaks)).expect > MOST_EXPECT:
            continue
        found = search.fingerprint(peaks, test.calibration)
        material = "parchment" if label.file.startswith("profile/") else "bone"
        for envelope in clear_envelopes(library, peaks, found):
            has_amide = "Q" in library.variants[library.forms.variant[envelope.form]].sequence
            if has_amide or is_under_type_iii(library.forms.mz[envelope.form], 1):
                continue
            if fitted := fit_envelope(envelope, 1):
                rows.append(("no amide", material, fitted.share / fitted.error))
        for variant, fitted in measure_deamidation(library, peaks, found):
            measured.append(((material, label.sample, variant), fitted))
    for (key, one), (other_key, other) in combinations(measured, 2):
        if key == other_key:
            apart = abs(one.share - other.share) / np.hypot(one.error, other.error)
            rows.append(("one peptide twice", key[0], apart))
    table = pd.DataFrame(rows, columns=["test", "material", "errors"])
    within = {f"within {n}": lambda own, n=n: 100 * (own <= n).mean() for n in (1, 2)}
    print(table.groupby(["test", "material"]).errors.agg(count="size", **within).round())


def by_identify() -> None:
    """The column `taxon` of `identify`, beside the organism of its top entry."""
    spectra = [
        Spectrum(own.mz, own.intensity, str(row), mass_type=own.mass_type)
        for row, own in enumerate(peak_lists())
    ]
    parts = []
    for fold in range(N_FOLDS):
        with patch.object(pipeline, "shipped_effects", partial(held_out_effects, fold)):
            own = [spectra[row] for row in np.flatnonzero(folds() == fold)]
            parts.append(identify(own, fasta("collagen"), variable="Oxidation (P)").proteins)
    hits = pd.concat(parts)
    rows = []
    for hit in hits[hits.identified].drop_duplicates("spectrum").itertuples():
        truth, clade = truths()[int(hit.spectrum)], vertebrates().by_name(hit.taxon)
        rows.append(
            {
                "wrong": is_wrong(clade, truth),
                "an order or narrower": any(taxon.rank == "order" for taxon in clade),
                "top entry wrong": is_wrong(header_lineage(hit.description), truth),
            }
        )
    print(f"{len(rows)} of {len(spectra)} identified", 100 * pd.DataFrame(rows).mean(), sep="\n")


def albumins() -> None:
    """The `taxon` of real albumin digests, with and without their own species in the FASTA."""
    proteins = read_fasta([ALBUMINS / "standards.fasta"])
    records = {proteins.header(row): proteins.sequence(row) for row in range(len(proteins))}
    for spot in sorted((ALBUMINS / "spots").iterdir()):
        best = identify(spot, records).proteins.iloc[0]
        own = organism_of(best.description).name
        others = {header: sequence for header, sequence in records.items() if own not in header}
        other = identify(spot, others).proteins.iloc[0]
        entry = organism_of(other.description).name if other.identified else "nothing"
        print(f"{spot.stem}: {own} as '{best.taxon}'; without it {entry} as '{other.taxon}'")


def speed() -> None:
    """The command on 200 peak lists. It keeps no cache, so every start is cold."""
    lists = [COLLAGEN / file for file in labels().file if file.endswith((".txt", ".csv"))]
    with tempfile.TemporaryDirectory() as scratch:
        (plate := Path(scratch, "plate")).mkdir()
        for number, file in enumerate((2 * lists)[:200]):
            shutil.copy(file, plate / f"{number}{file.suffix}")
        seconds, gigabytes = command(
            "zooms", plate, "--fasta", *fasta("collagen"), "-o", plate / "out"
        )
        print(f"{seconds:.1f} s, {gigabytes:.2f} GB")


PARTS = (
    *(accuracy, unsequenced, bacteria, mixtures, deamidation, deamidation_errors),
    *(by_identify, albumins, speed),
)

if __name__ == "__main__":
    for part in PARTS:
        if part.__name__ in sys.argv[1:] or len(sys.argv) == 1:
            print(f"\n## {part.__name__}", flush=True)
            part()
