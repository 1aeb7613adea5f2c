"""Times `zooms`, the readers of peak lists and `quantify`, at a usual size and at ten times that.

    python benchmarks/speed_inputs.py [NAME...]

The inputs repeat real data. A call from Python is timed after the imports, and a command with them.
"""

import sys
import tempfile
from collections.abc import Callable, Iterator, Sequence
from functools import cache, partial
from itertools import cycle, islice, zip_longest
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
import plate_files as files
from picking import raw_spectra
from shared_data import COLLAGEN, DATA, LINEAR, PLATE, fasta
from timing import command, seconds

from msensemble import Spectrum, pick, quantify, zooms

Writer = Callable[[int, Path], Path]  # from a count and an empty folder to the input
N_FEATURES = 500  # the masses that the spots of a wide table share
N_PRECURSORS = 10_000  # in each run of a DIA report


@cache
def lists_in(folder: Path) -> list[Spectrum]:
    by_name = pick(folder).groupby("spectrum")
    return [Spectrum(rows.mz.to_numpy(), rows.intensity.to_numpy()) for _, rows in by_name]


def spots(count: int) -> Iterator[tuple[str, Spectrum]]:
    return ((f"S{n}", s) for n, s in enumerate(islice(cycle(lists_in(PLATE / "spots")), count)))


def of_spots(write: files.Writer, folder: Path = PLATE / "spots") -> Writer:
    return lambda count, target: write(lists_in(folder), count, target)


def one_table(lines: Callable[[int], Sequence[str]]) -> Writer:
    def write(count: int, folder: Path) -> Path:
        (folder / "table.tsv").write_text("".join(lines(count)))
        return folder / "table.tsv"

    return write


def long_table(count: int) -> list[str]:
    layout = "\t{:.4f}\t{:g}\n"
    return ["spot\tm/z\tintensity\n", *(files.as_text(s, n + layout) for n, s in spots(count))]


def blocks(count: int) -> list[str]:
    return [f"Spot {name}\n{files.as_text(spectrum)}\n" for name, spectrum in spots(count)]


def side_by_side(count: int) -> list[str]:
    columns = [[f"m/z {n}\tintensity {n}", *files.as_text(s).splitlines()] for n, s in spots(count)]
    return ["\t".join(row) + "\n" for row in zip_longest(*columns, fillvalue="\t")]


def features(count: int) -> pd.DataFrame:
    """The heights of each spot, at the masses that most spots have."""
    heights = {
        name: pd.Series(s.intensity, s.mz.round() * 1.0005).groupby(level=0).max()
        for name, s in spots(len(lists_in(PLATE / "spots")))
    }
    table = pd.DataFrame(heights)
    table = table.loc[table.count(axis=1).nlargest(N_FEATURES).index].sort_index().fillna(0)
    table = table.iloc[:, np.arange(count) % table.shape[1]]
    return table.set_axis([f"S{n}" for n in range(count)], axis=1).set_axis(table.index.round(4))


def column_for_each(count: int) -> list[str]:
    return [features(count).to_csv(sep="\t", index_label="m/z", float_format="%.8g")]


def row_for_each(count: int) -> list[str]:
    return [features(count).T.to_csv(sep="\t", index_label="spot", float_format="%.8g")]


def sheets(count: int, folder: Path) -> Path:
    import openpyxl

    book = openpyxl.Workbook(write_only=True)
    for name, spectrum in spots(count):
        sheet = book.create_sheet(name)
        for row in [("m/z", "intensity"), *zip(spectrum.mz, spectrum.intensity, strict=True)]:
            sheet.append(row)
        sheet.close()
    book.save(folder / "plate.xlsx")
    return folder / "plate.xlsx"


def flex_exports(count: int, folder: Path) -> Path:
    contents = map(Path.read_bytes, sorted((LINEAR / "plate/peaks").iterdir()))
    return files.file_for_each(contents, count, folder, ".tsv")


def picked_table(count: int, folder: Path) -> Path:
    table = one_table(long_table)(count, folder)
    command("pick", table, "-o", folder / "peaks.tsv")
    return folder / "peaks.tsv"


def maxquant(n_copies: int, folder: Path) -> Path:
    """Each copy of the table has proteins and peptides of its own."""
    path = DATA / "table_formats/maxquant_peptides_whole.txt.gz"
    table, copies = pd.read_csv(path, sep="\t", dtype=str, na_filter=False), []
    for number, letter in enumerate(["", *"ADEFGHILN"][:n_copies]):
        proteins = {
            name: table[name] + f"-{number}" for name in ("Proteins", "Leading razor protein")
        }
        copies.append(table.assign(Sequence=letter + table.Sequence, **proteins))
    pd.concat(copies).to_csv(folder / "peptides.txt", sep="\t", index=False)
    return folder / "peptides.txt"


def dia_report(n_runs: int, folder: Path, suffix: str = ".tsv") -> Path:
    """The 60 columns of DIA-NN, around the peptides of another laboratory."""
    peptides = pd.read_csv(DATA / "esi/navarro_hye_swath.tsv.gz", sep="\t").dropna()[:N_PRECURSORS]
    real = pd.read_csv(DATA / "table_formats/diann_1.9_report.tsv", sep="\t")
    run = real.iloc[np.arange(len(peptides)) % len(real)].reset_index(drop=True)
    for name in ("Modified.Sequence", "Stripped.Sequence", "Precursor.Id"):
        run[name] = peptides.sequence.to_numpy()
    run["Protein.Group"] = run["Protein.Ids"] = peptides.protein.to_numpy()
    run["Precursor.Quantity"] = run["Precursor.Normalised"] = peptides.intensity.to_numpy()
    run["Run"] = run["File.Name"] = "RUN"
    path = folder / f"report{suffix}"
    if suffix == ".parquet":
        pd.concat(run.assign(Run=f"run{n}") for n in range(n_runs)).to_parquet(path, index=False)
    else:
        header, _, rows = run.to_csv(sep="\t", index=False).partition("\n")
        path.write_text(
            "".join([header, "\n", *(rows.replace("RUN\t", f"run{n}\t") for n in range(n_runs))])
        )
    return path


class Case(NamedTuple):
    command: str
    write: Writer
    count: int  # the usual one
    unit: str


CASES = {
    "zooms lists": Case("zooms", of_spots(files.text_files, COLLAGEN / "pin_hole"), 96, "spots"),
    "zooms profiles": Case("zooms", lambda *to: files.mzxml_files(raw_spectra(), *to), 24, "spots"),
    "zip": Case("pick", of_spots(files.zipped(files.text_files)), 384, "lists"),
    "flexAnalysis exports": Case("pick", flex_exports, 384, "lists"),
    "imzML": Case("pick", of_spots(files.imzml), 1000, "pixels"),
    "MGF": Case("pick", of_spots(files.mgf), 384, "lists"),
    "workbook": Case("pick", sheets, 96, "sheets"),
    "long table": Case("pick", one_table(long_table), 384, "spots"),
    "table of pick": Case("pick", picked_table, 384, "spots"),
    "blocks": Case("pick", one_table(blocks), 384, "spots"),
    "side by side": Case("pick", one_table(side_by_side), 96, "spots"),
    "column for each spot": Case("pick", one_table(column_for_each), 384, "spots"),
    "row for each spot": Case("pick", one_table(row_for_each), 384, "spots"),
    "MaxQuant": Case("quantify", maxquant, 1, "× 8,800 peptides"),
    "DIA-NN": Case("quantify", dia_report, 4, "runs"),
    "DIA-NN Parquet": Case("quantify", partial(dia_report, suffix=".parquet"), 4, "runs"),
}
CALLS = {
    "pick": partial(pick, n_jobs=-1),
    "zooms": partial(zooms, fasta=fasta("collagen")),
    "quantify": quantify,
}


def measure(case: Case, count: int) -> tuple[float, float, float]:
    """The seconds of the call and of the command, and the command's peak memory in GB."""
    with tempfile.TemporaryDirectory() as folder, tempfile.TemporaryDirectory() as results:
        path = case.write(count, Path(folder))
        options = ["--fasta", *fasta("collagen")] if case.command == "zooms" else []
        in_python = seconds(partial(CALLS[case.command], path), 1 + (count == case.count))
        return in_python, *command(case.command, path, *options, "-o", Path(results, "out"))


if __name__ == "__main__":
    print("| input | size | Python | command | memory |\n" + "|---" * 5 + "|")
    for name in sys.argv[1:] or CASES:
        for count in (CASES[name].count, 10 * CASES[name].count):
            call, whole, memory = measure(CASES[name], count)
            size = f"{count:,} {CASES[name].unit}"
            print(
                f"| {name} | {size} | {call:.2f} s | {whole:.2f} s | {memory:.2f} GB |", flush=True
            )
