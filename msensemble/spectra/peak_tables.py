"""Spectra from a table in text, with or without a header."""

import io
import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace

import numpy as np

from ..arrays import Floats
from ..errors import InputError
from ..io.table_reader import (
    MOST_TITLE_ROWS,
    Layout,
    Table,
    content_lines,
    find_decimal_mark,
    find_header,
    head,
    is_number,
    split_cells,
)
from .spectrum import Declared, NotSpectraError, Spectrum, as_mass_type, refuse_too_many_points

HEADINGS = {
    "m/z": [
        *("mz", "moverz", "masscharge", "masstocharge", "mass", "masses", "centroidmass"),
        *("centroidmz", "centroid", "mh", "peakmass", "peakmz", "observedmz", "observedmass"),
        *("measmz", "monoisotopicmass", "monoisotopicmz"),
    ],
    "intensity": [
        *("intensity", "intensities", "intens", "int", "height", "peakheight", "peakintensity"),
        *("absintensity", "absoluteintensity", "absint", "ai", "area", "peakarea", "clusterarea"),
        *("abundance", "counts", "signal", "i", "relativeintensity", "relintensity", "relintens"),
        *("relint", "relativeabundance"),
    ],
    "spectrum": ["spectrum", "spot", "well", "sample"],
    "mass type": ["masstype"],
    "declared ion": ["declaredion"],
    "declared mass type": ["declaredmasstype"],
    "resolution": ["resolution", "res", "resol", "resolvingpower"],
    "peak width": ["fwhm"],
}
_FAULTY_NUMBER = re.compile(r"\d[.,]\d|^(#[\w/]+[!?]?|n/?an?|-?inf(inity)?|)$", re.IGNORECASE)


def read_peak_table(text: str) -> Iterator[Spectrum]:
    """One spectrum or, if a column names them, several.

    Args:
        text: A table with a column of m/z and perhaps one of intensities, in any of the layouts
            of docs/inputs.md.

    Returns:
        The spectra, in the order of the table.

    Raises:
        NotSpectraError: If the text has no column of m/z values.
        InputError: If it has one, and a row is faulty.
    """
    text = unicodedata.normalize("NFKC", text)
    start = head(text)
    layout = _with_header(start) or _without_header(start)
    if layout is None:
        raise NotSpectraError("it holds no column of m/z values")
    if "spectrum" not in layout.positions:
        refuse_too_many_points(text.count("\n") - layout.n_lines_above)
        is_long_and_plain = len(text) > len(start) and len(layout.positions) == 2
        if is_long_and_plain and (spectrum := _read_quickly(text, layout)):
            yield spectrum
            return
    table = _without_footer(layout.table(text))
    whole = _spectrum(table)
    resolution = _resolutions(table, whole.mz)
    groups = defaultdict(list)
    for row, name in enumerate(table.columns.get("spectrum", ())):
        groups[name].append(row)
    for name, rows in groups.items() or [("", list(range(len(whole.mz))))]:
        intensity = None if whole.intensity is None else whole.intensity[rows]
        if intensity is not None and (is_missing := np.isnan(intensity)).any():
            if not is_missing.all():
                line = table.line_numbers[rows[is_missing.argmax()]]
                raise InputError(f"line {line}: the intensity is missing")
            intensity = None
        first = {column: cells[rows[0]] for column, cells in table.columns.items() if rows}
        declared = Declared.checked(
            first.get("declared ion"), first.get("declared mass type"), resolution[rows]
        )
        mass_type = as_mass_type(first.get("mass type"))
        yield Spectrum(whole.mz[rows], intensity, name, mass_type=mass_type, declared=declared)


def _resolutions(table: Table, mz: Floats) -> Floats:
    """NaN where the table gives none."""
    with suppress(InputError), np.errstate(all="ignore"):
        if "resolution" in table.columns:
            return table.numbers("resolution", _decimal_marks(table)[0])
        if "peak width" in table.columns:
            return mz / table.numbers("peak width", _decimal_marks(table)[0])
    return np.full(len(mz), np.nan)


def _with_header(text: str) -> Layout | None:
    layout = find_header(text, HEADINGS)
    if layout is None:
        return None
    table, positions = layout.table(text), dict(layout.positions)
    if table.line_numbers and not any(map(is_number, table.columns["m/z"][:3])):
        return None  # a title, such as "Mass; of spot A1"
    if table.line_numbers and not re.search(r"\d", "".join(c[0] for c in table.columns.values())):
        layout = replace(layout, n_lines_above=table.line_numbers[0])  # a row of units
    lines = text.splitlines()
    for number in table.line_numbers:
        (cells,) = split_cells([lines[number - 1]], layout.separator)
        if any(map(is_number, cells[len(layout.header) :])):
            if len(layout.header) == 1:
                return None
            raise InputError(f"line {number} has more cells than the header")
    names = table.columns.get("spectrum", [])
    if len(set(names)) == len(names) > 1 and all(map(str.isdecimal, names)):
        del positions["spectrum"]  # it numbers the rows
    # Of two columns, the one beside the m/z holds intensities, whatever the sample is called.
    if len(layout.header) == 2 and positions["m/z"] == 0:
        beside = replace(layout, positions={"": 1}).table(text).columns[""]
        if beside and all(map(is_number, beside)):
            positions = {"m/z": 0, "intensity": 1}
    return replace(layout, positions=positions)


def _without_header(text: str) -> Layout | None:
    lines, numbers = content_lines(text)
    is_numeric = [_is_row_of_numbers(line) for line in lines]
    # A title may be a whole number too, but then no run of numbers follows it.
    starts = (
        row
        for row, line in enumerate(lines)
        if is_numeric[row] and (all(is_numeric[row : row + 3]) or re.search(r"\d[.,]\d", line))
    )
    first = next(starts, MOST_TITLE_ROWS)
    if first >= MOST_TITLE_ROWS or sum(is_numeric) < min(3, len(lines) / 2):
        return None
    sample = [line.strip() for line in lines[first : first + 50] if _is_row_of_numbers(line)]
    separator = _separator("\n".join(sample))
    rows = split_cells(lines[first : first + 50], separator)
    widths = [sum(map(is_number, row)) for row in rows]
    if len(rows) == 1 and widths[0] > 2:
        raise InputError("its numbers stand in one line; give each m/z a line of its own")
    if len(rows) > 2 and widths[0] == 1 < min(widths[1:]):  # the number of peaks, or of the spot
        first, rows = first + 1, rows[1:]
    (above,) = split_cells(lines[first - 1 : first], separator) or [[]]
    at = next((column for column, cell in enumerate(rows[0]) if cell.strip()), 0)
    cells = [row[at].strip() if at < len(row) else "" for row in rows]
    counting = ([str(n) for n in range(low, low + len(rows))] for low in (0, 1))
    if widths[-1] > 1 and cells in counting and any("." in c or "," in c for c in rows[0][at + 1]):
        at += 1
    elif separator == "," and widths[-1] > 2 and "." not in "".join(sample):
        raise InputError(
            f"line {numbers[first]}: its commas may be decimal marks or separators; "
            "save the numbers with a decimal point"
        )
    if len(above) == len(rows[0]) > at + 1 and is_number(above[at + 1]):
        first -= bool(_FAULTY_NUMBER.search(above[at]))  # so that it is reported
    return Layout(numbers[first] - 1, separator, {"m/z": at, "intensity": at + 1})


def _is_row_of_numbers(line: str) -> bool:
    cells = re.split(r'[\s,;|"]+', line.strip(' \t,;|"'))
    return all(is_number(cell) and cell.count(".") < 2 for cell in cells[:2])  # no date


def _separator(sample: str) -> str:
    """Commas separate columns only if nothing else does and they cannot all be decimal marks."""
    has_blanks = re.search(r'[\d"] +["\d]', sample)
    by_comma = "," in sample and not has_blanks and re.search(r'\.|,.*,|, |",', sample)
    return next((s for s in "\t;|" if s in sample), "," if by_comma else " ")


def _is_text(cell: str) -> bool:
    return not (cell[:1].isdigit() or is_number(cell) or _FAULTY_NUMBER.search(cell))


def _without_footer(table: Table) -> Table:
    """Also without the rows that have none of our columns filled."""
    rows = [
        row for row, cells in enumerate(zip(*table.columns.values(), strict=True)) if any(cells)
    ]
    while rows and _is_text(table.columns["m/z"][rows[-1]]):
        rows.pop()
    columns = {name: [cells[row] for row in rows] for name, cells in table.columns.items()}
    return Table(columns, [table.line_numbers[row] for row in rows])


def _decimal_marks(table: Table) -> tuple[str, str]:
    """Of m/z and intensity. Where one column leaves doubt, the other may settle it."""
    mz, intensity = table.columns["m/z"], table.columns.get("intensity", [])
    mz_mark = find_decimal_mark(mz + intensity)
    return mz_mark, find_decimal_mark([*intensity, f"0{mz_mark}5"])


def _spectrum(table: Table) -> Spectrum:
    mz_mark, intensity_mark = _decimal_marks(table)
    mz = table.numbers("m/z", mz_mark)
    if np.isnan(mz).any():
        raise InputError(f"line {table.line_numbers[np.isnan(mz).argmax()]}: the m/z is missing")
    has_heights = any(table.columns.get("intensity", ()))
    return Spectrum(mz, table.numbers("intensity", intensity_mark) if has_heights else None)


def _read_quickly(text: str, layout: Layout) -> Spectrum | None:
    """A long table of nothing but numbers. None if it is anything else."""
    import pandas as pd

    start = head(text)
    sample = layout.table(start)
    mz_mark, intensity_mark = _decimal_marks(sample)
    if mz_mark != intensity_mark or not any(sample.columns.get("intensity", ())):
        return None
    columns = [layout.positions["m/z"], layout.positions["intensity"]]
    try:
        cells = pd.read_csv(
            io.BytesIO(layout.text_of_rows(text).encode()),
            sep=r"\s+" if layout.separator == " " else layout.separator,
            decimal=mz_mark,
            header=None,
            usecols=columns,
            dtype=float,
            na_filter=False,
        )
    except ValueError:
        return None
    return Spectrum(*(cells[column].to_numpy() for column in columns))
