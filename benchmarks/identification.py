"""Prints every accuracy figure of docs/identification.md beside its target.

Name parts to run only those: python benchmarks/identification.py plate thinned
"""

import operator
import sys
from collections.abc import Iterator
from contextlib import ExitStack
from functools import partial
from typing import Any
from unittest.mock import patch

import numpy as np
import pandas as pd
from error_rates import false_among_replicates, foreign_spots, jittered, shuffled_table
from held_out import (
    TUNING_FOLDS,
    ArginineRule,
    as_predictor,
    cross_fitted_predictor,
    labels,
    plate_only_predictor,
)
from instruments import (
    KNOWN_DATABASES,
    LINEAR,
    bare_lists,
    disguised_plate,
    judge_known,
    known_lists,
    known_thinned,
    linear_plate,
    shared_protein,
)
from plate_search import FOUR_PROTEOMES, best_hits, first_hits, judge, judge_thinned, plate_spectra
from shared_data import ALBUMINS, COLLAGEN, PLATE, fasta, read_table

from msensemble import Spectrum, identify, pick
from msensemble.peptides.fasta import read_fasta
from msensemble.search import response_fit

Figure = tuple[str, float, str, float]  # what, measured, "≥" or "≤", target
OURS, OFF = "`intensity`", "predictions off"
THINNINGS = {
    "all peaks": lambda **settings: judge(PLATE / "spots", **settings),
    "half, at random": partial(judge_thinned, 0.5),
    "35%, at random": partial(judge_thinned, 0.35),
    "tallest half": lambda **settings: judge(plate_spectra(0.5, None), **settings),
    "tallest quarter": lambda **settings: judge(plate_spectra(0.25, None), **settings),
}


def scorers() -> dict[str, dict[str, Any]]:
    return {
        OURS: {"model": cross_fitted_predictor()},
        OFF: {"scorer": "intensity(uses_predictions=False)"},
        "arginine rule": {"model": as_predictor(ArginineRule())},
        "`poisson`": {"scorer": "poisson"},
        "`mowse`": {"scorer": "mowse"},
    }


def foreign_percent(spots: pd.DataFrame) -> float:
    return 100 * spots.foreign.sum() / max(spots.marked.sum(), 1)


def paired_gain(ours: pd.DataFrame, other: pd.DataFrame) -> tuple[float, float, float]:
    """In points, with a 95% interval from resampling proteins, whose spots are not independent."""
    by_protein = (100 * (ours.right - other.right)).groupby(labels().protein)
    sums, sizes = by_protein.sum().to_numpy(), by_protein.size().to_numpy()
    draws = np.random.default_rng(0).integers(len(sums), size=(4000, len(sums)))
    low, high = np.percentile(sums[draws].sum(axis=1) / sizes[draws].sum(axis=1), [2.5, 97.5])
    return sums.sum() / sizes.sum(), low, high


def show(title: str, table: pd.DataFrame, **style: Any) -> None:
    print(f"{title}\n\n{table.to_markdown(**style)}\n", flush=True)


def plate() -> Iterator[Figure]:
    model, is_labelled = cross_fitted_predictor(), labels().labelled
    own = best_hits(identify(PLATE / "spots", fasta("r_baltica"), model=model))
    right = own.query("component == 1").set_index("spectrum").right.reindex(is_labelled.index)
    yield (
        "R. baltica alone: right protein first, %",
        100 * right[is_labelled].eq(True).mean(),
        "≥",
        85,
    )
    spots = judge(PLATE / "spots", model=model)
    yield (
        "Four proteomes: right protein first, %",
        100 * spots["first"][is_labelled].mean(),
        "≥",
        97,
    )
    yield "Spots identified, of 245", spots.identified.sum(), "≥", 185
    yield "Foreign hits, % of identifications", foreign_percent(spots), "≤", 2
    yield "Second proteins found, of 41", spots.second.sum(), "≥", 33


def thinned() -> Iterator[Figure]:
    runs = {
        (peaks, name): search(**settings)
        for name, settings in scorers().items()
        for peaks, search in THINNINGS.items()
    }
    labelled = labels().query("labelled")
    untuned = labelled.index[~labelled.fold.isin(TUNING_FOLDS)]

    def table(cell: Any, rows: Any) -> pd.DataFrame:
        return pd.DataFrame({peaks: {n: cell(peaks, n) for n in rows} for peaks in THINNINGS})

    def right(spots: pd.Index, peaks: str, name: str) -> float:
        return 100 * runs[peaks, name].right[spots].mean()

    def gain(spots: pd.Index, peaks: str, name: str) -> tuple[float, float, float]:
        return paired_gain(runs[peaks, OURS].loc[spots], runs[peaks, name].loc[spots])

    def gain_text(*arguments: Any) -> str:
        return "{:+.1f} ({:.1f} to {:.1f})".format(*gain(*arguments))

    for which, spots in ("labelled", labelled.index), ("untuned labelled", untuned):
        title = f"Rightly identified, % of the {len(spots)} {which} spots"
        show(title, table(partial(right, spots), scorers()), floatfmt=".1f")
        title = f"Gain of {OURS} on them, in points (95% interval)"
        show(title, table(partial(gain_text, spots), list(scorers())[1:]))
    foreign = table(lambda *run: foreign_percent(runs[run]), scorers())
    show("Foreign hits, % of identifications", foreign, floatfmt=".1f")

    for peaks, target in ("half, at random", 70), ("35%, at random", 75):
        yield f"{peaks}: rightly identified, %", right(labelled.index, peaks, OURS), "≥", target
        yield f"{peaks}: foreign hits, %", foreign.loc[OURS, peaks], "≤", 2
    for peaks in THINNINGS:
        yield f"{peaks}: gain from predictions", gain(labelled.index, peaks, OFF)[0], "≥", -1


def other_samples() -> Iterator[Figure]:
    search = partial(
        identify,
        fasta=[ALBUMINS / "standards.fasta", *fasta("e_coli")],
        model=plate_only_predictor(),
    )
    truth = read_table(ALBUMINS / "labels.tsv").set_index("spectrum").protein
    hits = first_hits(search(ALBUMINS / "spots"))
    yield "Albumins with the right species first", hits.protein.eq(truth).sum(), "≥", 7
    hits = first_hits(search([ALBUMINS / "spots" / f"pmf_H{n}.txt" for n in (1, 2, 3)]))
    yield (
        "Replicates of one albumin identified",
        hits[hits.identified].protein.eq(truth).sum(),
        "≥",
        3,
    )

    search = partial(identify, fasta=fasta("collagen", "e_coli"), variable="Oxidation (P)")
    hits = first_hits(search(COLLAGEN / "profile"))
    is_type_one = hits.description.str.contains("COL1A")
    yield "Raw collagen spectra identified as type I", (is_type_one & hits.identified).sum(), "≥", 4
    hits = first_hits(search(PLATE / "spots"))
    is_collagen = hits.description.str.contains(r"GN=COL\d")
    yield "Plate spots identified as collagen", (is_collagen & hits.identified).sum(), "≤", 2
    entries = read_fasta(fasta("collagen")), read_fasta(fasta("e_coli"))
    share = 100 * len(entries[0]) / sum(map(len, entries))
    what = "Plate spots with a collagen first, % (target: its share of the entries)"
    yield what, 100 * is_collagen.mean(), "≤", round(share, 1)


def other_instrument() -> Iterator[Figure]:
    """A few peaks of each albumin spot, with a model that has seen only the plate."""
    random, peaks = np.random.default_rng(0), pick(ALBUMINS / "spots")
    truth = read_table(ALBUMINS / "labels.tsv").set_index("spectrum").protein
    databases = [ALBUMINS / "standards.fasta", *fasta("e_coli", "yeast")]
    choices = {**scorers(), OURS: {"model": plate_only_predictor()}}
    columns = {}
    for heading, size, power in ("14 at random", 14, 0), ("7, mostly tall", 7, 1):
        lists = [
            Spectrum(few.mz.to_numpy(), few.intensity.to_numpy(), f"{name} {draw}")
            for name, spot in peaks.groupby("spectrum")
            for draw in range(20)
            for few in [spot.iloc[draw_rows(random, spot.intensity**power, size)]]
        ]
        columns[heading] = {}
        for name, settings in choices.items():
            hits = first_hits(identify(lists, databases, plate_background=False, **settings))
            groups = (hits.protein + ";" + hits.group)[hits.identified]
            n_right = sum(truth[spot.split()[0]] in group for spot, group in groups.items())
            columns[heading][name] = 100 * n_right / len(lists)
    show("Thinned albumin spots rightly identified, %", pd.DataFrame(columns), floatfmt=".1f")
    yield from ()  # it has no target


def draw_rows(random: np.random.Generator, weights: pd.Series, size: int) -> np.ndarray:
    return random.choice(len(weights), size, replace=False, p=weights / weights.sum())


def replicates() -> Iterator[Figure]:
    random, n_found = np.random.default_rng(0), []
    spots = [spot for spot in plate_spectra() if labels().labelled[spot.id]][::10]
    for spot in spots:
        copies = jittered(spot, 20, random)
        result = identify(copies, FOUR_PROTEOMES, model=cross_fitted_predictor())
        hits = result.proteins.query("identified")
        n_found.append((hits.spectrum.nunique(), (hits.protein == labels().protein[spot.id]).sum()))
    identified, with_label = np.min(n_found, axis=0)
    yield f"Of 20 jittered copies, identified; worst of {len(spots)} spots", identified, "≥", 20
    yield "The same, with the labelled protein among those identified", with_label, "≥", 20
    yield "False identifications among copies, %", 100 * false_among_replicates(), "≤", 1.2


def linear() -> Iterator[Figure]:
    """With a model that has seen only the reflector plate."""
    model = plate_only_predictor()
    for kind, target in ("peaks", 53), ("profile", 52):
        n_identified, n_foreign = linear_plate(kind, model=model)
        yield f"linear/plate/{kind}: identified, of 57", n_identified, "≥", target
        yield "The same, proteins outside its two organisms", n_foreign, "≤", 0
    verdicts = judge_known(identify(LINEAR / "known" / "peaks", KNOWN_DATABASES, model=model))
    yield "linear/known: right, of 58", verdicts.right.sum(), "≥", 57
    yield "linear/known: wrong", verdicts.wrong.sum(), "≤", 0
    lists = bare_lists(known_lists(), lambda spot: spot)
    alone = pd.concat(judge_known(identify(one, KNOWN_DATABASES, model=model)) for one in lists)
    print(f"Bare lists, each alone: {alone.right.sum():.0f} right, {alone.wrong.sum():.0f} wrong")

    choices = {OURS: {"model": model}, **{n: scorers()[n] for n in (OFF, "`poisson`")}}
    runs = {
        peaks: {name: known_thinned(peaks, **settings) for name, settings in choices.items()}
        for peaks in ("all peaks", "half, at random", "8 tallest")
    }
    for verdict in "right", "wrong":
        table = pd.DataFrame(runs).map(lambda run, column: 100 * run[column].mean(), column=verdict)
        show(f"linear/known as bare lists: {verdict}, %", table, floatfmt=".1f")
    yield "Half the peaks: right, %", 100 * runs["half, at random"][OURS].right.mean(), "≥", 82


def disguised() -> Iterator[Figure]:
    for name, share in disguised_plate(model=cross_fitted_predictor()).items():
        yield f"Peptides matched as {name}, %", 100 * share, "≥", 96
    yield "A shared protein found, %", 100 * shared_protein(model=cross_fitted_predictor()), "≥", 90


def error_probabilities() -> Iterator[Figure]:
    """A foreign hit is false, and so is a false native one in proportion to its proteome."""
    runs = [plate_spectra(0.35, seed) for seed in range(5)]
    results = (identify(run, FOUR_PROTEOMES, model=cross_fitted_predictor()) for run in runs)
    hits = pd.concat(map(best_hits, results))
    foreign_share = 1 - len(read_fasta(FOUR_PROTEOMES[:1])) / len(read_fasta(FOUR_PROTEOMES))
    by_range = hits.groupby(pd.cut(hits.error_probability, [0, 0.01, 0.1, 0.5, 1]), observed=True)
    table = by_range.agg(hits=("foreign", "size"), promised=("error_probability", "mean"))
    show("Error probabilities", table.assign(found=by_range.foreign.mean() / foreign_share))
    yield from ()  # it has no target


def parts_off() -> Iterator[Figure]:
    """What the batch's own response and satellites add, each by leaving it out."""
    unchanged = {"side_effect": lambda response, *_: response}
    ways: dict[str, list[str]] = {
        "all": [],
        "no satellites": ["_with_satellites"],
        "no fitted response": ["_with_odds", "_with_heights"],
    }
    rows = {}
    for name, steps in ways.items():
        with ExitStack() as patches:
            for step in steps:
                patches.enter_context(patch.object(response_fit, step, **unchanged))
            thin = judge_thinned(0.35, model=cross_fitted_predictor())
            half = known_thinned("half, at random", model=plate_only_predictor())
        rows[name] = {
            "plate, 35%": thin.right[thin.labelled].mean(),
            "linear, half": half.right.mean(),
        }
    show("Rightly identified, %", 100 * pd.DataFrame(rows).T, floatfmt=".1f")
    yield from ()  # it has no target


def absent() -> Iterator[Figure]:
    yield (
        "Without R. baltica: spots identified in a batch",
        foreign_spots([plate_spectra()]),
        "≤",
        2,
    )
    yield "Without R. baltica: spots identified alone", foreign_spots(plate_spectra()), "≤", 6


def shuffled() -> Iterator[Figure]:
    table = shuffled_table()
    show("Chance hits in shuffled databases, as a multiple of the promise", table, floatfmt=".2f")
    yield "Chance hits over the promise, highest", table.max(axis=None), "≤", 2
    yield "Chance hits over the promise, lowest", table.min(axis=None), "≥", 0.5


if __name__ == "__main__":
    everything = [plate, linear, disguised, thinned, other_samples, other_instrument]
    everything += [replicates, absent, shuffled, error_probabilities, parts_off]
    parts = {part.__name__: part for part in everything}
    if unknown := set(sys.argv[1:]) - set(parts):
        sys.exit(f"There is no part '{unknown.pop()}'. The parts are {', '.join(parts)}.")
    holds = {"≥": operator.ge, "≤": operator.le}
    rows = [
        (what, f"{value:.3g}", f"{side} {target}", "yes" if holds[side](value, target) else "no")
        for name in sys.argv[1:] or parts
        for what, value, side, target in parts[name]()
    ]
    show(
        "Targets", pd.DataFrame(rows, columns=["figure", "measured", "target", "met"]), index=False
    )
