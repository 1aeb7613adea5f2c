"""Peak lists and profiles as text."""

from collections.abc import Iterator
from pathlib import Path

from msensemble import InputError, Spectrum, read_columns, read_numbers, read_text

HEADINGS = {
    "m/z": ["mz", "mass", "masses", "centroidmass", "mh"],
    "intensity": ["intensity", "intens", "int", "height", "area", "abundance"],
}


class TextReader:
    """Columns of m/z and, if there is one, intensity; with or without a header."""

    suffixes = (".txt", ".tsv", ".csv", ".dat", ".xy", ".asc", ".pkl")

    def read(self, path: Path) -> Iterator[Spectrum]:
        text = read_text(path)
        table = read_columns(text, HEADINGS) or read_numbers(text, list(HEADINGS))
        if table is None or not table.line_numbers:
            raise InputError("it holds no column of m/z values")
        has_heights = any(table.columns.get("intensity", ()))
        yield Spectrum(table.numbers("m/z"), table.numbers("intensity") if has_heights else None)
