"""The lab's own names and notes for its spots, from a table by well."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple, Self

import pandas as pd

from ..errors import InputError
from ..io.files import PathLike, naming, read_text
from ..io.headings import Header
from ..io.table_reader import SEPARATORS, Layout, content_lines, find_header, split_cells
from ..io.workbooks import WORKBOOK_SUFFIXES, read_sheets
from ..results.identification import Identification
from ..results.types import typed
from .wells import Well, as_well, wells_in

HEADINGS = {
    "well": (
        *("well", "wells", "wellid", "wellposition", "position", "pos", "spot", "spotposition"),
        *("spotid", "targetposition", "spectrum"),
    ),
    "name": ("samplename", "name", "sample", "samples", "sampleid", "label", "id"),
    "notes": (
        *("samplenotes", "notes", "note", "comments", "comment", "remarks", "remark"),
        "description",
    ),
    "plate": ("plate", "platename", "plateid"),
}
MOST_ROWS = 100_000
FORM = "it needs the headings 'well' and 'name', between tabs, commas or semicolons"


class Sample(NamedTuple):
    well: str  # or a spectrum's whole name
    name: str = ""
    notes: str = ""
    plate: str = ""


@dataclass(frozen=True)
class SampleSheet:
    path: Path
    samples: Sequence[Sample]

    @classmethod
    def read(cls, path: PathLike) -> Self:
        """From text or a workbook, in which the first sheet with such a table counts."""
        path = Path(path)
        with naming(path):
            is_workbook = path.suffix.lower() in WORKBOOK_SUFFIXES
            for text in dict(read_sheets(path)).values() if is_workbook else [read_text(path)]:
                layout = find_header(text, HEADINGS, _has_names) or _without_header(text)
                if layout and (samples := list(dict.fromkeys(_samples(text, layout)))):
                    return cls(path, samples)
            raise InputError(f"it holds no table of samples; {FORM}")

    def of_spectra(self, names: Sequence[str]) -> dict[str, Sample]:
        """The sample of each spectrum that has one. A row must not fit two, nor two rows one."""
        by_name, by_well = defaultdict(list), defaultdict(list)
        for name in names:
            by_name[name.casefold()].append(name)
        for number, found in wells_in(names).items():
            by_well[Well.of(found)].append(names[number])
        has_plates = len({sample.plate for sample in self.samples}) > 1
        samples: dict[str, Sample] = {}
        with naming(self.path):
            for sample in self.samples:
                well = as_well(sample.well)
                fitting = by_well.get(well, []) if well else []
                if sample.plate and (has_plates or len(fitting) > 1):
                    fitting = [name for name in fitting if _is_on_plate(name, sample.plate)]
                fitting = fitting or by_name.get(sample.well.casefold(), [])
                if len(fitting) > 1:
                    raise InputError(
                        f"{sample.well} fits both '{fitting[0]}' and '{fitting[1]}'; add a column "
                        "'plate' with the part of their names that differs, or give whole names"
                    )
                if fitting and samples.setdefault(fitting[0], sample) != sample:
                    raise InputError(f"two of its rows are for '{fitting[0]}'")

            if not samples:
                raise InputError(
                    f"none of its wells, such as '{self.samples[0].well[:40]}', is that of a "
                    f"spectrum, such as '{names[0]}'"
                )
        return samples

    def added_to(self, result: Identification, samples: dict[str, Sample]) -> Identification:
        """With the names and notes that `of_spectra` gave, beside each spectrum's own name."""

        def with_columns(table: pd.DataFrame, *fields: str) -> pd.DataFrame:
            table = table.copy()
            for place, field in enumerate(fields, 1):
                cells = {name: getattr(sample, field) for name, sample in samples.items()}
                table.insert(place, f"sample_{field}", table.spectrum.map(cells).astype(object))
            return typed(table)

        used = set(samples.values())
        unused = [sample.well[:40] for sample in self.samples if sample not in used]
        remark = (
            f"Rows of {self.path.name} that fit no spectrum: {len(unused)} "
            f"({', '.join(unused[:5])}{', …' * (len(unused) > 5)})."
        )
        return replace(
            result.with_tables(
                spectra=with_columns(result.spectra, "name", "notes"),
                proteins=with_columns(result.proteins, "name"),
            ),
            remarks=(*result.remarks, remark) if unused else result.remarks,
            inputs=[*result.inputs, self.path],
        )


def _has_names(header: Header) -> bool:
    return header.position([*HEADINGS["name"], *HEADINGS["notes"]]) is not None


def _without_header(text: str) -> Layout | None:
    """Rows that each start with a well, and go on with its name and perhaps a note."""
    lines, _ = content_lines(text)
    for separator in SEPARATORS:
        if lines and all(as_well(line.partition(separator)[0].strip('"')) for line in lines):
            fields = ["well", "name"] if separator == " " else ["well", "name", "notes"]
            positions = {field: at for at, field in enumerate(fields)}
            return Layout(0, separator, positions, Header(tuple(fields)))
    return None


def _samples(text: str, layout: Layout) -> Iterator[Sample]:
    """Not by `Layout.table`, since a name may start with # and a note may run over lines."""
    lines, _ = content_lines(layout.text_of_rows(text))
    if len(lines) > MOST_ROWS:
        raise InputError(f"it has {len(lines)} rows; the limit is {MOST_ROWS}")
    # The empty last line stays a row of its own, unless it is within quotation marks.
    *rows, last_row = split_cells([*(f"{line} " for line in lines), ""], layout.separator)
    if last_row:
        raise InputError("a quotation mark is not closed")
    width = len(layout.header)
    for row in rows:
        cells = [" ".join(cell.split()) for cell in row] + [""] * width
        if cells[0].startswith("#") and not any(map(as_well, cells)):
            continue
        if any(cells[width:]):
            if width > 2:
                raise InputError(
                    f"the row that starts '{cells[0][:40]}' has more cells than there are "
                    "headings; put quotation marks around its text, or separate with tabs"
                )
            # With two columns, a separator too many can only be part of the name.
            glue = layout.separator.strip() + " "
            is_well_first = layout.positions["well"] == 0
            first, *middle, last = cells[: len(row)]
            pair = [[first], [*middle, last]] if is_well_first else [[first, *middle], [last]]
            cells = list(map(glue.join, pair))
        sample = Sample(**{field: cells[at] for field, at in layout.positions.items()})
        if sample.well and (sample.name or sample.notes):
            yield sample


def _is_on_plate(name: str, plate: str) -> bool:
    """The plate "2" is in "plate2/A1" and in "2_A1", but not in "A2" or "A1_2SRef"."""
    whole = rf"(?:(?<![^\W_])|(?<=plate)){re.escape(plate)}(?![^\W_])"
    return re.search(whole, name, re.IGNORECASE) is not None
