"""Loads the public data sets. MSENSEMBLE_DATA names their folder; docs/benchmarks.md lists them."""

import os
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd
from linear_labels import calibrated, label_forms

from msensemble import pick
from msensemble.arrays import nearest
from msensemble.peptides.digestion import Digestion
from msensemble.peptides.fasta import Proteins, read_fasta
from msensemble.peptides.notation import describe_forms

DATA = Path(os.environ.get("MSENSEMBLE_DATA", Path(__file__).parents[2] / "shared" / "data"))
PLATE = DATA / "maldi" / "plate"
ALBUMINS = DATA / "maldi" / "albumins"
COLLAGEN = DATA / "maldi" / "collagen"
LINEAR = DATA / "maldi" / "linear"
# For the reflector spectra, relative to m/z.
HIDING_DISTANCE = 40e-6
MATCH_TOLERANCE = 20e-6  # narrow, since two missed cleavages are rare and chance is not
ESI_SETS = [
    *("gotti_ecoli_dia", "lfaq_yeast_ups2", "pnnl_human", "ramus_yeast_ups1", "shen_human_ecoli")
]


def fasta(*names: str) -> list[Path]:
    """Named even where the data is absent, so that tests can be collected and skip."""
    plain = [DATA / "fasta" / f"{name}.fasta" for name in names]
    return [path if path.exists() else path.with_suffix(".fasta.gz") for path in plain]


def read_table(path: Path) -> pd.DataFrame:
    return pd.read_csv(path, sep="\t")


def write_shuffled(proteins: Proteins, path: Path, seed: int, count: int | None = None) -> None:
    """Each protein with its residues in random order, round and round up to `count`."""
    random = np.random.default_rng(seed)
    with path.open("wb") as stream:
        for number in range(count or len(proteins)):
            start, end = proteins.borders[number % len(proteins) :][:2]
            sequence = random.permutation(proteins.residues[start + 1 : end]).tobytes()
            stream.write(b">shuffle%d\n%b\n" % (number, sequence))


def forms_of(proteins: Proteins, average_masses: bool = False) -> pd.DataFrame:
    """With up to two missed cleavages and two oxidised methionines."""
    digestion = Digestion(missed_cleavages=2, max_variable=2, average_masses=average_masses)
    digest = digestion.digest(proteins)
    forms = pd.DataFrame(describe_forms(digest.peptides)).assign(
        protein=[proteins.accession(i) for i in digest.protein],
        mz=digest.mz,
        missed_cleavages=digest.missed_cleavages,
        oxidations=digest.peptides.modifications["Oxidation (M)"],
    )
    return forms.drop_duplicates(["protein", "sequence", "modifications"], ignore_index=True)


@cache
def maldi_table() -> pd.DataFrame:
    """Every form of each labelled protein in each spot. An unseen form has no intensity.

    The `source` is "plate", "albumins" or "linear". The linear-mode plate is left out, for testing.
    """
    columns = ["source", "spectrum", "protein", "sequence", "modifications", "intensity"]
    return pd.concat([reflector_table(), linear_table()], ignore_index=True)[columns]


@cache
def linear_table() -> pd.DataFrame:
    """From the vendor's lists of the linear-mode spectra whose protein the producer names."""
    forms = forms_of(read_fasta([LINEAR / "known" / "known.fasta"]), average_masses=True)
    labels = read_table(LINEAR / "known" / "labels.tsv").set_index("spectrum").protein
    proteins = {spectrum: label.split(";")[0] for spectrum, label in labels.items()}
    return labelled_lists(LINEAR / "known" / "peaks", proteins, forms).assign(source="linear")


def labelled_lists(folder: Path, proteins: dict[str, str], forms: pd.DataFrame) -> pd.DataFrame:
    """The seen and unseen forms of each linear-mode list that `proteins` names."""
    spots = []
    for path in sorted(path for path in folder.glob("*.tsv") if path.stem in proteins):
        peaks = read_table(path).sort_values("m/z")
        own = forms[forms.protein == proteins[path.stem]]
        mz = calibrated(peaks["m/z"].to_numpy(), own)
        spots.append(label_forms(mz, peaks["Intens."].to_numpy(), own).assign(spectrum=path.stem))
    return pd.concat(spots, ignore_index=True)


@cache
def plate_peaks() -> pd.DataFrame:
    return read_table(PLATE / "peaks.tsv")


def reflector_peaks(spectrum: str, observed: pd.DataFrame) -> pd.DataFrame:
    """Calibrated `mz`, `intensity`, and `is_free` if neither background nor matched already."""
    peaks = plate_peaks().query("spectrum == @spectrum")
    if len(peaks):
        mz, intensity = peaks.mz_recalibrated.to_numpy(), peaks.area.to_numpy()
        is_background = peaks.background.to_numpy(bool)
    else:
        peaks = pick(list((ALBUMINS / "spots").glob(f"{spectrum}.*")))
        mz, intensity = peaks.mz.to_numpy(), peaks.intensity.to_numpy()
        measured = mz[nearest(mz, observed.mz.to_numpy())]
        mz = mz - np.polyval(np.polyfit(measured, measured - observed.mz, 2), mz)
        is_background = np.zeros(len(mz), bool)
    is_matched = np.isin(np.arange(len(mz)), nearest(mz, observed.mz.to_numpy()))
    return pd.DataFrame({"mz": mz, "intensity": intensity, "is_free": ~is_background & ~is_matched})


@cache
def reflector_table() -> pd.DataFrame:
    """The plate and the albumins.

    The source lists unseen peptides only if they are unmodified and fully cleaved, and none with
    two missed cleavages, so the others come from a digest. Forms that another peak may hide, or
    outside a spot's range, are left out.
    """
    details = read_table(DATA / "maldi" / "peptide_details.tsv")
    details["modifications"] = details.n_met_ox.map(
        lambda count: ["", "Oxidation (M)"][count] if count < 2 else f"{count} Oxidation (M)"
    )
    proteins = read_fasta([*fasta("r_baltica"), ALBUMINS / "standards.fasta"])
    wanted = set(details.protein)
    proteins = proteins.select(i for i in range(len(proteins)) if proteins.accession(i) in wanted)
    forms = forms_of(proteins)
    spots = details.groupby(["source", "spectrum", "protein"]).mh_theoretical.agg(["min", "max"])
    key = ["spectrum", "protein", "sequence", "modifications"]
    table = spots.reset_index().merge(forms).merge(details[[*key, "status", "intensity"]], "left")
    table = table.drop_duplicates(key).reset_index(drop=True)

    hidden = np.zeros(len(table), bool)
    for spectrum, spot in table.groupby("spectrum"):
        peaks = reflector_peaks(str(spectrum), spot[spot.status == "observed"])
        peak = nearest(peaks.mz.to_numpy(), spot.mz.to_numpy())
        error = np.abs(peaks.mz.to_numpy()[peak] / spot.mz.to_numpy() - 1)
        hidden[spot.index] = is_near = error < HIDING_DISTANCE
        is_alone = np.bincount(peak, is_near)[peak] == 1
        is_new = is_alone & (error < MATCH_TOLERANCE) & peaks.is_free.to_numpy()[peak]
        is_new &= spot.missed_cleavages.to_numpy() == 2
        table.loc[spot.index[is_new], "intensity"] = peaks.intensity.to_numpy()[peak[is_new]]
        table.loc[spot.index[is_new], "status"] = "observed"
    in_range = table.mz.between(table["min"] - 0.01, table["max"] + 0.01)
    usable = table.status.isin(["observed", "not_observed"]) | (
        table.status.isna() & ~hidden & in_range
    )
    return table[usable].reset_index(drop=True)


@cache
def esi_table(name: str) -> pd.DataFrame:
    """The proteins with at least four peptides."""
    table = read_table(DATA / "esi" / f"{name}.tsv.gz")
    return table[table.groupby("protein").sequence.transform("size") >= 4].reset_index(drop=True)
