"""Cuts a table into the lists that stand side by side in it, or one below the other."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import pairwise

import numpy as np

from ..errors import InputError
from ..io.headings import as_key
from ..io.table_reader import is_number, is_total, split_cells
from .column_roles import MZ, SPOT, role_of
from .grid import FAULTY_NUMBER, Grid, as_title, cell_at, count_masses, is_text
from .mass_likeness import is_ordered

Parts = Iterator[tuple[str, Grid]]  # each with its name, which is empty if it is the only one

_FEWEST_IN_BLOCK = 3


def mz_place(grid: Grid) -> int:
    roles = [role_of(heading) for heading in grid.headings]
    places = [at for at, role in enumerate(roles) if role.kind == MZ]
    return min(places, key=lambda at: (roles[at].rank, bool(roles[at].label)))


def side_by_side(grid: Grid) -> Parts:
    """One part for each time that the heading of the m/z comes."""
    roles = [role_of(heading) for heading in grid.headings]
    spelling = roles[mz_place(grid)].spelling
    places = [at for at, role in enumerate(roles) if role.spelling == spelling]
    if len(places) == 1:
        yield "", grid
        return
    # Columns before the first m/z are each list's own if they come again, and else shared.
    keys = [role.spelling or as_key(text) for role, text in zip(roles, grid.headings, strict=True)]
    first, second = places[:2]
    n_before = max(
        n
        for n in range(min(first, second - first - 1) + 1)
        if keys[first - n : first] == keys[second - n : second]
    )
    starts = [at - n_before for at in places]
    above = grid.text_lines[: grid.n_title_lines][-1:]
    (titles,) = split_cells(above, grid.separator) or [[]]
    spans = list(pairwise([*starts, len(grid.headings)]))
    for names in (
        [roles[at].label for at in places],
        [" ".join(titles[start:end]).strip() for start, end in spans],
        titles if len(titles) == len(places) else [""],
        [str(number) for number in range(1, len(places) + 1)],
    ):
        if all(names) and len(set(names)) == len(places):
            break
    for name, (start, end) in zip(names, spans, strict=True):
        yield name, grid.with_columns([*range(starts[0]), *range(start, end)])


@dataclass
class _Block:
    """Rows with no other line between them."""

    title: str = ""
    is_comment: bool = False  # the title
    title_row: int | None = None
    has_header: bool = False
    rows: list[int] = field(default_factory=list)


def one_below_the_other(grid: Grid) -> Parts:
    """One part for each title, or new start of the m/z after an empty line. Drops a footer."""
    blocks = _blocks(grid)
    whole = grid.with_rows([row for block in blocks for row in block.rows])
    parts = _joined(blocks, grid, whole) if len(blocks) > 1 else blocks
    if len(parts) < 2:
        yield "", grid if len(whole.rows) == len(grid.rows) else whole
        return
    parts[0].title = parts[0].title or grid.title
    for number, part in enumerate(parts, 1):
        yield part.title or str(number), grid.with_rows(part.rows)


def _blocks(grid: Grid) -> list[_Block]:
    at, blocks, n_rows = mz_place(grid), [_Block()], len(grid.rows)
    while n_rows and is_text(cell_at(grid.rows[n_rows - 1], at)):
        n_rows -= 1
        if count_masses(" ".join(grid.rows[n_rows])) > 2:
            raise InputError(f"line {grid.lines[n_rows]} may hold peaks, but not in the columns")
    keys = _keys(grid.headings)
    for number, (row, line) in enumerate(zip(grid.rows[:n_rows], grid.lines, strict=False)):
        has_mz = is_number(cell_at(row, at))
        if not has_mz and is_total(row) and is_text(cell_at(row, at)) and any(map(is_number, row)):
            continue
        is_peak = has_mz or not _is_title(row, at, grid.separator)
        between = grid.text_lines[grid.lines[number - 1] : line - 1] if number else ()
        if blocks[-1].rows and (between or not is_peak):
            blocks.append(_Block())
        block = blocks[-1]
        for comment in between:
            if _keys([comment]) == keys:
                block.has_header = True
            elif comment.lstrip(' "').startswith("#"):
                block.title, block.is_comment = as_title(comment), True
        if is_peak:
            block.rows.append(number)
        elif _keys(row) == keys:
            block.has_header = True
        elif len(row) > 1 and any(role_of(c).kind == MZ for c in row[:at] + row[at + 1 :]):
            if number and grid.separator != " ":
                raise InputError(f"line {line}: its columns differ from those above")
            block.title, block.title_row = as_title(" ".join(row)), number
        elif role_of(cell_at(row, at)).kind == MZ and number:
            block.has_header = True
        else:
            block.title, block.title_row = as_title(" ".join(row)), number
    return [block for block in blocks if block.rows]


def _keys(cells: Sequence[str]) -> str:
    return as_key("".join(cells))


def _is_title(row: list[str], at: int, separator: str) -> bool:
    cell = cell_at(row, at)
    if cell and FAULTY_NUMBER.search(cell):
        return False
    if separator == " ":  # the words of "Spot 2" are no cells
        return not any(re.search(r"\d[.,]\d", word) for word in row)
    return not any(map(is_number, row))


def _joined(blocks: list[_Block], grid: Grid, whole: Grid) -> list[_Block]:
    """Blocks that only go on with the list above are added to it."""
    mz = np.full(len(grid.rows), np.nan)
    mz[[row for block in blocks for row in block.rows]] = whole.columns[mz_place(grid)].numbers(MZ)
    has_first_title = bool(blocks[0].title or grid.title)
    is_one_order = any(
        column.values is not None
        and len(set(column.cells)) > len(blocks)
        and is_ordered(column.values)
        for column in whole.columns
    )
    is_spaced_out = all(len(block.rows) == 1 for block in blocks[1:-1] or blocks)
    has_names = any(role_of(heading).kind == SPOT for heading in grid.headings)
    parts = [_Block(blocks[0].title, rows=list(blocks[0].rows))]
    gaps: dict[
        bool, _Block
    ] = {}  # the first block below an empty line that is new, and that is not
    for above, block in pairwise(blocks):
        goes_on = is_ordered(mz[above.rows + block.rows])
        are_lists = all(
            len(each.rows) >= _FEWEST_IN_BLOCK and is_ordered(mz[each.rows])
            for each in (above, block)
        )
        if block.title_row is not None:
            if not has_first_title and (goes_on or not are_lists):
                raise InputError(
                    f"line {grid.lines[block.title_row]}: the m/z '{block.title[:40]}' "
                    "is not a number"
                )
            is_new = True
        elif has_names or (goes_on and not block.has_header):
            is_new = False
        elif block.has_header:
            is_new = not goes_on or (block.is_comment and has_first_title)
        elif is_spaced_out or (is_one_order and not are_lists):
            is_new = False
        elif not (is_new := are_lists or (block.is_comment and has_first_title)):
            raise _doubtful_gap(grid, block)
        if not (block.title or block.has_header):
            gaps.setdefault(is_new, block)
        if is_new:
            parts.append(_Block(block.title, rows=list(block.rows)))
        else:
            parts[-1].rows += block.rows
    if len(gaps) > 1:
        raise _doubtful_gap(grid, gaps[False])
    return parts


def _doubtful_gap(grid: Grid, below: _Block) -> InputError:
    return InputError(
        f"line {grid.lines[below.rows[0]]}: another spectrum may start after the gap above it; "
        "remove the gap, or give each spectrum a title"
    )
