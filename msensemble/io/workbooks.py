"""Turns the sheets of a workbook into text, for the readers of tables."""

import zipfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from ..errors import InputError
from .files import MOST_TEXT_BYTES, open_unpacked

WORKBOOK_SUFFIXES = (".xlsx", ".xlsm", ".xls", ".ods")


def read_sheets(path: Path) -> Iterator[tuple[str, str]]:
    """The sheets of an Excel or OpenDocument workbook.

    Args:
        path: The workbook, gzipped or not.

    Returns:
        Each sheet's name and its rows as lines, with tabs between cells and a decimal point.

    Raises:
        InputError: If it is no workbook, or unpacks to more than `MOST_TEXT_BYTES`.
    """
    from python_calamine import CalamineError, CalamineWorkbook

    try:
        with open_unpacked(path) as stream:
            _refuse_large_archive(stream)
            workbook = CalamineWorkbook.from_filelike(stream)
        for name in workbook.sheet_names:
            sheet = workbook.get_sheet_by_name(name, load_merged_cells=False)
            rows = sheet.to_python(skip_empty_area=False)
            yield name, "\n".join("\t".join(map(_as_text, row)) for row in rows)
    except (CalamineError, zipfile.BadZipFile):
        raise InputError("this is not a workbook, or it is damaged") from None


def _as_text(cell: object) -> str:
    return f"{cell:.15g}" if isinstance(cell, float) else " ".join(str(cell).split())


def _refuse_large_archive(stream: Any) -> None:
    if zipfile.is_zipfile(stream):
        unpacked = sum(member.file_size for member in zipfile.ZipFile(stream).infolist())
        if unpacked > MOST_TEXT_BYTES:
            raise InputError(f"it unpacks to more than the limit of {MOST_TEXT_BYTES >> 30} GiB")
    stream.seek(0)
