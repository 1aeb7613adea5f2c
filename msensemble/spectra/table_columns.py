"""The spectra of one list of rows. Each column is understood, or is the cause of a refusal."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from ..arrays import Floats, Ints
from ..errors import InputError
from .column_roles import DECLARED_BY_HEADING, INTENSITY, MZ, REMARK, SPOT, UNKNOWN
from .grid import Column, Grid
from .mass_likeness import are_same_peaks, is_ordered, is_sampled_evenly
from .spectrum import NOTHING_DECLARED, Declared, Spectrum, as_mass_type
from .table_parts import mz_place
from .unmarked_spectra import recurrence, restart, short_restart

_PROTON = 1.007276  # Da
WELL = re.compile(r"(\w+[ _-])?[A-Pa-p]\d{1,2}")
_YES_OR_NO = {"", "0", "1", "yes", "no", "y", "n", "true", "false", "x", "*", "+", "-"}
_IONS_BY_SIGN = {"+": "MH+", "p": "MH+", "-": "M-H-", "n": "M-H-"}


def spectra_in_columns(grid: Grid) -> Iterator[Spectrum]:
    """One for each name in the columns that name spots, and each column of intensities."""
    if not grid.rows:
        yield Spectrum(np.empty(0))
        return
    masses = grid.columns[mz_place(grid)]
    others = [column for column in grid.columns if column is not masses and any(column.cells)]
    mz = masses.numbers(MZ) * (1000 if masses.role.label.lower() == "kda" else 1)
    if np.isnan(mz).any():
        raise InputError(f"line {grid.lines[np.isnan(mz).argmax()]}: the m/z is missing")
    heights = _height_columns(
        others, masses, mz, is_pair=len(grid.headings) == 2 and masses.place == 0
    )
    places = {column.place for column in heights}
    others = [column for column in others if column.place not in places]
    for column in others:
        _refuse_further_peaks(column, masses)
    by_kind = {column.role.kind: column for column in reversed(others)}
    groups = _rows_by_name([column for column in others if _names_spots(column, mz, by_kind)], mz)
    describe = _Description(masses, mz, by_kind)
    if len(heights) > 1:
        yield from _wide(heights, groups, describe)
        return
    intensity = heights[0].numbers(INTENSITY) if heights else np.full(len(mz), np.nan)
    for name, rows in groups.items():
        is_missing = np.isnan(intensity[rows])
        if is_missing.any() and not is_missing.all():
            line = grid.lines[rows[is_missing.argmax()]]
            raise InputError(f"line {line}: the intensity is missing")
        yield from describe.spectra(name, rows, None if is_missing.any() else intensity)


def _wide(
    heights: Sequence[Column], groups: dict[str, Ints], describe: "_Description"
) -> Iterator[Spectrum]:
    """A spectrum lacks the peaks for which it has 0 or nothing. In a profile, 0 is a point."""
    is_profile = is_sampled_evenly(describe.mz)
    labels = [c.role.label if c.role.kind == INTENSITY else c.heading for c in heights]
    for number, (column, label) in enumerate(zip(heights, labels, strict=True), 1):
        intensity = column.numbers(INTENSITY)
        is_there = ~np.isnan(intensity) & (is_profile | (intensity != 0))
        for name, rows in groups.items():
            full_name = f"{name} {label or number}".lstrip()
            yield from describe.spectra(full_name, rows[is_there[rows]], intensity)


def _height_columns(
    columns: Sequence[Column], masses: Column, mz: Floats, is_pair: bool
) -> list[Column]:
    if named := [column for column in columns if column.role.kind == INTENSITY]:
        best = min(named, key=lambda column: (column.role.rank, bool(column.role.label)))
        alike = [column for column in named if column.role.spelling == best.role.spelling]
        scaled = re.compile(r"%|^(rel|norm|log)", re.IGNORECASE)
        return [column for column in alike if not scaled.search(column.role.label)] or [best]
    numeric = [column for column in columns if any(map(_starts_as_number, column.cells))]
    if is_pair:  # the second holds intensities, whatever the sample is called
        found = [
            column
            for column in numeric
            if column.role.kind in (UNKNOWN, REMARK, SPOT, "y")
            and not column.heading.lower().startswith("log")
            and not (column.role.kind == SPOT and _repeats(column) and not is_sampled_evenly(mz))
        ]
    else:
        found = [column for column in numeric if _may_be_named_after_spot(column, numeric)]
    found = [c for c in found if _is_mostly_numbers(c) and not _runs_with_the_lists(c, mz)]
    for column in found:
        _refuse_further_peaks(column, masses, may_be_spot=True)
    return [c for c in found if c.values is None or not are_same_peaks(mz, c.values)]


def _may_be_named_after_spot(column: Column, columns: Sequence[Column]) -> bool:
    """A heading such as "Protein 2" is no remark if it is one of a series, or lacks peaks."""
    if column.role.kind != REMARK or column.values is None:
        return column.role.kind == UNKNOWN and bool(column.heading)
    stems = [re.sub(r"\d", "", each.heading) for each in (column, *columns)]
    is_absent = np.nan_to_num(column.values) == 0
    has_gaps = is_absent.sum() > 1 and len(set(column.values[~is_absent])) > 2
    return stems.count(stems[0]) > 2 or bool(has_gaps and column.values[~is_absent].min() > 1)


def _starts_as_number(cell: str) -> bool:
    return cell.lstrip("+-.,")[:1].isdigit()


def _is_mostly_numbers(column: Column) -> bool:
    """A slip in a column of heights is reported, and does not make it a column of words."""
    if column.values is not None:
        return True
    filled = [cell for cell in column.cells if cell]
    n_numbers = sum(re.fullmatch(r"[-+\d.,eE'’ ]+", cell) is not None for cell in filled)
    return 2 * n_numbers > len(filled)


def _refuse_further_peaks(column: Column, masses: Column, may_be_spot: bool = False) -> None:
    if column.role.kind not in (UNKNOWN, MZ) or (values := column.values) is None:
        return
    if masses.values is None or are_same_peaks(masses.values, values):
        return
    if column.may_hold_masses_as(masses, column.role.kind == MZ or column.place > 1):
        raise InputError(
            f"{column} may hold more masses; head each list's column 'm/z', "
            "or that of the heights 'intensity'"
        )
    if WELL.fullmatch(column.heading) and not may_be_spot:
        raise InputError(
            f"{column} may be another spot; name all columns of heights after their spots"
        )


def _repeats(column: Column) -> bool:
    return 2 * len(set(column.cells)) <= len(column.cells)


def _filled_down(cells: Sequence[str]) -> list[str]:
    last = ""
    return [last := cell or last for cell in cells]


def _runs_with_the_lists(column: Column, mz: Floats) -> bool:
    """Whether it changes where, and only where, the m/z start again."""
    if not column.cells[0] or is_ordered(mz):
        return False
    names = np.array(_filled_down(column.cells))
    changes = np.flatnonzero(names[1:] != names[:-1]) + 1
    if not 0 < 3 * len(changes) < len(mz):
        return False
    lists = np.split(mz, changes)
    are_long = min(map(len, lists)) > 2 or restart(mz) is not None
    return are_long and all(map(is_ordered, lists))


def _names_spots(column: Column, mz: Floats, by_kind: dict[str, Column]) -> bool:
    kind, distinct = column.role.kind, set(column.cells)
    if kind == SPOT:
        is_row_number = len(distinct) == len(mz) > 1 and all(map(str.isdecimal, distinct))
        is_main = column.role.spelling in ("spectrum", "spot", "well", "sample")
        return not is_row_number if is_main else _repeats(column) or column.values is None
    if kind in ("x", "y") and {"x", "y"} <= by_kind.keys():
        return _repeats(column)
    if kind not in (UNKNOWN, REMARK, "x", "y") or len(distinct) == 1:
        return False
    if _runs_with_the_lists(column, mz):
        return True
    if not _repeats(column):
        return False
    if column.cells[0] and all(WELL.fullmatch(cell) for cell in distinct - {""}):
        return True
    is_flag = {cell.lower() for cell in distinct} <= _YES_OR_NO
    is_measured = column.values is not None and (not column.heading or (column.values % 1).any())
    if kind == REMARK or is_flag or is_measured or not column.cells[0]:
        return False
    raise InputError(f"{column} may name spots; head it 'spot' if it does, and 'comment' if not")


def _rows_by_name(columns: Sequence[Column], mz: Floats) -> dict[str, Ints]:
    """An empty cell has the name above it. A column that tells no more apart is left out."""
    used: list[tuple[int, list[str]]] = []
    n_names = 0
    for column in sorted(columns, key=lambda c: (c.role.kind != SPOT, c.role.rank)):
        if not column.cells[0]:
            raise InputError(f"line {column.lines[0]}: {column} names no spot")
        more = [*used, (column.place, _filled_down(column.cells))]
        n_more = len(set(zip(*(cells for _, cells in more), strict=True)))
        if n_more > n_names or column.role.kind in ("x", "y"):
            used, n_names = more, n_more
    groups = defaultdict(list)
    for row, key in enumerate(zip(*(cells for _, cells in sorted(used)), strict=True)):
        groups[" ".join(key)].append(row)
    return {name: np.array(rows) for name, rows in groups.items()} or {"": np.arange(len(mz))}


class _Description:
    """Makes spectra of rows, with all that the other known columns say of them."""

    def __init__(self, masses: Column, mz: Floats, by_kind: dict[str, Column]) -> None:
        self.mz, self._masses, self._by_kind = mz, masses, by_kind
        self._level = np.nan_to_num(self._values("MS level"), nan=1)
        self._charge = np.nan_to_num(self._charges())
        with np.errstate(all="ignore"):
            from_width = mz / self._values("peak width")
        self._resolution = self._values("resolution") if "resolution" in by_kind else from_width

    def spectra(self, name: str, rows: Ints, intensity: Floats | None) -> Iterator[Spectrum]:
        is_survey = self._level[rows] == 1
        if not is_survey.all():
            yield Spectrum(np.empty(0), id=name, ms_level=2)
            if not len(rows := rows[is_survey]):
                return
        self._refuse_joined_lists(name, rows, None if intensity is None else intensity[rows])
        first = {kind: c.cells[rows[0]] for kind, c in self._by_kind.items() if len(rows)}
        sign = "-" if (self._charge[rows] < 0).any() else first.get("polarity", "")[:1].lower()
        declared = Declared.checked(
            first.get("declared ion") or _IONS_BY_SIGN.get(sign),
            first.get("declared mass type"),
            self._resolution[rows],
        )
        by_heading = DECLARED_BY_HEADING.get(self._masses.role.spelling, NOTHING_DECLARED)
        spectrum = Spectrum(self._singly_charged(rows), id=name, declared=by_heading.over(declared))
        yield replace(
            spectrum,
            intensity=None if intensity is None else intensity[rows],
            mass_type=as_mass_type(first.get("mass type")),
        )

    def _refuse_joined_lists(self, name: str, rows: Ints, intensity: Floats | None) -> None:
        if is_ordered(mz := self.mz[rows]):
            return
        cause, again = "the order starts again", restart(mz)
        if again is None and intensity is not None:
            again = restart(intensity)  # lists may be sorted by height
        # Rows that share a name are taken for one spectrum unless the signs are strong.
        if again is None and not name:
            again = short_restart(mz, intensity)
        if again is None and not name:
            cause, again = "masses come a second time from here on", recurrence(mz, intensity)
        if again is not None:
            raise InputError(
                f"line {self._masses.lines[rows[again]]}: {cause}, as in another spectrum; "
                "name the spectra in a column 'spot', or sort the rows by m/z if they are one"
            )

    def _values(self, kind: str) -> Floats:
        values = self._by_kind[kind].values if kind in self._by_kind else None
        return np.full(len(self.mz), np.nan) if values is None else values

    def _charges(self) -> Floats:
        if (column := self._by_kind.get("charge")) is None:
            return np.zeros(len(self.mz))
        cells = [re.sub(r"^(\d+)([-+])$", r"\2\1", cell) for cell in column.cells]  # from "2+"
        return np.array([float(c) if re.fullmatch(r"[-+]?\d+(\.0*)?", c) else 0 for c in cells])

    def _singly_charged(self, rows: Ints) -> Floats:
        mz, charge, spelling = self.mz[rows], self._charge[rows], self._masses.role.spelling
        extra = np.maximum(np.abs(charge) - 1, 0)
        if not extra.any() or spelling in ("mh", "mr", "neutralmass"):
            return mz
        if "mass" in spelling and "charge" not in spelling and "centroid" not in spelling:
            raise InputError(
                f"line {self._masses.lines[rows[extra.argmax()]]}: the charge is above 1, and "
                f"{self._masses} may or may not be divided by it; head it 'm/z', 'MH+' or 'Mr'"
            )
        return mz + extra * (mz - np.sign(charge) * _PROTON)
