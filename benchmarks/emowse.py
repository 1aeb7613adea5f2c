"""Accuracy and CPU time beside EMBOSS emowse, on labelled spots against the four proteomes.

emowse can neither calibrate nor tell background, so it gets lists in which both are done. We get
the same lists, and then the raw ones. Our model never saw these spots' proteins, and the scorer's
constants were chosen on other spots. EMBOSS_SHARE names the folder with EMBOSS's acd and data.
"""

import gzip
import os
import re
import resource
import shutil
import subprocess
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path

import pandas as pd
from held_out import fold_of_protein, labels
from plate_search import FOUR_PROTEOMES, first_hits
from shared_data import PLATE, maldi_table, read_table
from speed_search import keep_bytecode, new_cache
from timing import command
from train_shipped import train_maldi

from msensemble import identify, read_results
from msensemble.peptides.chemistry import PROTON, find_modification, residue_masses

EMBOSS = Path(os.environ.get("EMBOSS_SHARE", "/usr/share/EMBOSS"))
FOLDS = (2, 3)  # neither is a tuning fold
N_SPOTS = 43
REPEATS = 5  # of our searches, of which the median counts
INDEXES = ("with the index build", "cached")
TOLERANCE_PERCENT = 0.003  # 30 ppm

Answers = dict[str, str]  # the first protein of each spot


def cpu_seconds() -> float:
    """Of this process and its finished children."""
    usages = map(resource.getrusage, (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN))
    return sum(usage.ru_utime + usage.ru_stime for usage in usages)


def measured(search: Callable[[], Answers]) -> tuple[int, float]:
    """The spots whose first protein is right, and the CPU seconds."""
    start = cpu_seconds()
    answers = pd.Series(search())
    elapsed = cpu_seconds() - start
    truth = labels().loc[answers.index]
    return int(((answers == truth.protein) | (answers == truth.second_protein)).sum()), elapsed


def write_inputs(scratch: Path) -> None:
    """The unpacked database, the held-out model, and a folder for each kind of list."""
    with (scratch / "four.fasta").open("wb") as database:
        for path in FOUR_PROTEOMES:
            content = path.read_bytes()
            database.write(gzip.decompress(content) if path.suffix == ".gz" else content)

    table = maldi_table()
    unseen = table[~table.protein.map(fold_of_protein()).isin(FOLDS)]
    train_maldi(unseen).save(scratch / "held_out.msmodel")

    spots = labels()[labels().labelled & labels().fold.isin(FOLDS)].sample(N_SPOTS, random_state=0)
    peaks = read_table(PLATE / "peaks.tsv")
    for folder in "raw", "clean", "neutral":
        (scratch / folder).mkdir()
    for name, raw in peaks[peaks.spectrum.isin(spots.index)].groupby("spectrum"):
        clean = raw[raw.background == 0]
        lists = {
            "raw": raw[["mz", "area"]],
            "clean": clean[["mz_recalibrated", "area"]],
            "neutral": (clean.mz_recalibrated - PROTON).round(4),
        }
        for folder, columns in lists.items():
            columns.to_csv(scratch / folder / f"{name}.txt", sep="\t", header=False, index=False)


def configure_emowse(scratch: Path) -> None:
    """Allows a tolerance below 1,000 ppm, and gives it our masses of cysteine and water."""
    definition = shutil.copytree(EMBOSS / "acd", scratch / "acd") / "emowse.acd"
    floor = r'(float: tolerance \[[^]]*minimum: )"[^"]*"'
    definition.write_text(re.sub(floor, r'\1"0.0001"', definition.read_text()))

    def both_masses(name: str, modification: str = "") -> str:
        return " ".join(
            str(
                residue_masses(average)[name]
                + (find_modification(modification).shift(average) if modification else 0)
            )
            for average in (True, False)
        )

    masses = (EMBOSS / "data" / "Emolwt.dat").read_text()
    masses = re.sub(r"(?m)^C\s.*", f"C {both_masses('C', 'Carbamidomethyl (C)')}", masses)
    masses = re.sub(r"(?m)^Water\s.*", f"Water {both_masses('water')}", masses)  # exchanged there
    (scratch / "masses.dat").write_text(masses)


def with_emowse(scratch: Path) -> Answers:
    options = f"-auto -stdout -mono -weight 0 -mwdata masses.dat -tolerance {TOLERANCE_PERCENT}"
    answers = {}
    for path in (scratch / "neutral").iterdir():
        report = subprocess.check_output(
            ["emowse", "four.fasta", path, *options.split()],
            cwd=scratch,
            env={**os.environ, "EMBOSS_ACDROOT": str(scratch / "acd")},
            text=True,
        )
        first = re.search(r"(?m)^ +1 +: (\S+)", report)
        answers[path.stem] = first[1] if first else ""
    return answers


def with_command(scratch: Path, lists: str) -> Answers:
    inputs = scratch / lists, "--fasta", scratch / "four.fasta"
    model = scratch / "held_out.msmodel"
    command("identify", *inputs, "--model", model, "--threads", 1, "-o", scratch / "results")
    return first_hits(read_results(scratch / "results")).protein.to_dict()


def with_python(scratch: Path, lists: str) -> Answers:
    model = scratch / "held_out.msmodel"
    result = identify(scratch / lists, scratch / "four.fasta", model=model, threads=1)
    return first_hits(result).protein.to_dict()


def compare(scratch: Path) -> None:
    write_inputs(scratch)
    configure_emowse(scratch)
    keep_bytecode(scratch)
    new_cache(scratch)
    with_command(scratch, "clean")  # leaves the bytecode

    print(
        f"| search | first protein right, of {N_SPOTS} | CPU seconds | ratio |\n" + "|---" * 4 + "|"
    )
    right, theirs = measured(partial(with_emowse, scratch))
    print(f"| emowse, clean lists | {right} | {theirs:.3g} | 1 |", flush=True)
    ways = {
        "command line, clean lists": partial(with_command, scratch, "clean"),
        "command line, raw lists": partial(with_command, scratch, "raw"),
        "Python, clean lists": partial(with_python, scratch, "clean"),
    }
    for way, search in ways.items():
        runs = []
        for _ in range(REPEATS):
            new_cache(scratch)
            runs.append([measured(search) for _ in INDEXES])
        for index, own in zip(INDEXES, zip(*runs, strict=True), strict=True):
            right, ours = sorted(own)[REPEATS // 2]
            print(f"| {way}, {index} | {right} | {ours:.3g} | {theirs / ours:.3g} |", flush=True)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        compare(Path(folder))
