"""Prints every figure of docs/explanations.md.

Name parts to run only those: python benchmarks/explanations.py peaks relatives
"""

import sys
import tempfile
from collections.abc import Callable, Iterable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from identification import show
from shared_data import ALBUMINS, DATA, LINEAR, PLATE, fasta, read_table

from msensemble import Identification, Spectrum, identify, use_plugins
from msensemble.peptides.fasta import Proteins, read_fasta
from msensemble.plugin import CLUSTER_SPACING

HERE = Path(__file__).parent
STANDARDS, WASTEWATER = ALBUMINS / "standards.fasta", DATA / "maldi" / "wastewater"
SAMPLES = {
    "reflector plate": (PLATE / "spots", fasta("r_baltica")),
    "albumins": (ALBUMINS / "spots", [STANDARDS]),
    "wastewater, AB": (WASTEWATER / "ab", [STANDARDS]),
    "wastewater, Bruker": (WASTEWATER / "bruker", [STANDARDS]),
    "linear mode": (LINEAR / "known" / "peaks", [LINEAR / "known" / "known.fasta"]),
}
N_PARTS = 10  # one part of the unmatched peaks is moved at a time, so that the rates stay
LEAST_INTENSITY_EXPLAINED = 0.4  # the baseline for `relative`
# The known first residues: EAHK, DAEHK and DTYK or DTHK of the albumins, and QYSP of amylase.
MATURE_STARTS = {"P07724": 25, "P19121": 27, "P02769": 25, "P08835": 25, "P04746": 16}


def of_identified_spots(result: Identification) -> pd.DataFrame:
    """The peaks that are not background, with whether each method explains them."""
    names = result.spectra.spectrum[result.spectra.status == "identified"]
    peaks = result.peaks[result.peaks.spectrum.isin(names) & ~result.peaks.background]
    is_matched = peaks.explanation == "peptide"
    return peaks.assign(
        search=is_matched,
        ours=peaks.explanation != "",
        short_list=is_matched | peaks.short_list.eq(True),
        long_list=is_matched | peaks.long_list.eq(True),
    )


def moved_peaks(peaks: pd.DataFrame, moved: pd.Index, databases: list[Path]) -> pd.DataFrame:
    """What a new search makes of these rows, each some 3 to 50 clusters away."""
    random = np.random.default_rng(len(moved))
    clusters = random.integers(3, 51, len(moved)) * random.choice([-1, 1], len(moved))
    peaks = peaks.copy()
    peaks.loc[moved, "mz"] += CLUSTER_SPACING * clusters
    spectra = [
        Spectrum(spot.mz.to_numpy(), spot.intensity.to_numpy(), name)
        for name, spot in peaks.sort_values("mz").groupby("spectrum")
    ]
    again = of_identified_spots(identify(spectra, databases))
    return again.merge(peaks.loc[moved, ["spectrum", "mz"]])


def peaks() -> None:
    methods, rows = ["search", "short_list", "long_list", "ours"], {}
    for name, (spectra, databases) in SAMPLES.items():
        with use_plugins(HERE / "fixed_list.py"):
            result = identify(spectra, databases)
            real = of_identified_spots(result)
            unmatched = np.random.default_rng(0).permutation(real.index[~real.search])
            move = partial(moved_peaks, result.peaks, databases=databases)
            in_parts = pd.concat(map(move, np.array_split(unmatched, N_PARTS)))
            at_once = move(unmatched)
        rows[f"{name}: {len(real)} real"] = real[methods].mean()
        # A moved peak that the search itself matches is counted there, and by no method.
        for how, moved in ("in parts", in_parts), ("at once", at_once):
            shares = moved[methods].mean()
            shares[methods[1:]] -= shares.search
            rows[f"{name}: {len(moved)} moved {how}"] = shares
        if name == "reflector plate":
            background = result.peaks[result.peaks.background]
            print(f"Background peaks named: {(background.explanation != '').mean():.0%}\n")
            for table in "shifts", "chemistry":
                show(table, result.tables[table], floatfmt=".3f", index=False)
    show("Peaks explained, %", 100 * pd.DataFrame(rows).T, floatfmt=".1f")


def search_records(spectra: Any, records: Iterable[tuple[str, str]]) -> Identification:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "proteins.fasta")
        path.write_text("".join(f">{header}\n{sequence}\n" for header, sequence in records))
        return identify(spectra, path)


def records(
    proteins: Proteins, keeps: Callable[[str], bool] = lambda _: True
) -> list[tuple[str, str]]:
    rows = [row for row in range(len(proteins)) if keeps(proteins.accession(row))]
    return [(proteins.header(row), proteins.sequence(row)) for row in rows]


def mutated(proteins: Proteins, share: float) -> Iterable[tuple[str, str]]:
    """A simulated relative of each: residues replaced by others of the same protein."""
    random = np.random.default_rng(0)
    for header, sequence in records(proteins):
        letters = np.array(list(sequence))
        is_replaced = random.random(len(letters)) < share
        letters[is_replaced] = random.choice(letters, is_replaced.sum())
        yield header, "".join(letters)


def marks(results: Iterable[Identification]) -> dict[str, int]:
    """Of the identified spots."""
    hits = pd.concat(result.proteins.query("identified") for result in results)
    by_spot = hits.groupby("spectrum")
    return {
        "identified": len(by_spot),
        "first protein marked": by_spot.relative.first().sum(),
        "any marked": by_spot.relative.any().sum(),
        "baseline marks": (by_spot.intensity_explained.sum() < LEAST_INTENSITY_EXPLAINED).sum(),
    }


def relatives() -> None:
    rows = {name: marks([identify(*sample)]) for name, sample in SAMPLES.items()}
    standards, truth = read_fasta([STANDARDS]), read_table(ALBUMINS / "labels.tsv")
    files = {path.stem: path for path in (ALBUMINS / "spots").iterdir()}
    rows["albumins, own species left out"] = marks(
        search_records([files[name] for name in own.spectrum], records(standards, protein.__ne__))
        for protein, own in truth.groupby("protein")
    )
    rows["BSA against human albumin"] = marks(
        [search_records(files["meuh"], records(standards, "P02768".__eq__))]
    )
    for name in "reflector plate", "linear mode":
        spectra, databases = SAMPLES[name]
        for share in 0.05, 0.1:
            result = search_records(spectra, mutated(read_fasta(databases), share))
            rows[f"{name}, {share:.0%} of residues replaced"] = marks([result])
    show("Spots marked `relative`", pd.DataFrame(rows).T)


def termini() -> None:
    samples = [SAMPLES[name] for name in ("albumins", "wastewater, AB", "wastewater, Bruker")]
    chains = pd.concat(identify(*sample).tables["chains"] for sample in samples)
    chains["annotated"] = chains.protein.map(MATURE_STARTS)
    counts = chains.value_counts(["protein", "annotated", "start", "n_terminus"], dropna=False)
    show("Where the mature chain starts", counts.sort_index().reset_index(), index=False)


if __name__ == "__main__":
    parts = {part.__name__: part for part in (peaks, relatives, termini)}
    if unknown := set(sys.argv[1:]) - set(parts):
        sys.exit(f"There is no part '{unknown.pop()}'. The parts are {', '.join(parts)}.")
    for name in sys.argv[1:] or parts:
        parts[name]()
