"""Reads the user's calibrants."""

import os
import re
from numbers import Real
from pathlib import Path
from typing import Any

from ..errors import InputError
from ..io.files import naming, read_text

# Three digits and a fraction tell a mass from the numbers in a name, such as "ACTH 18-39".
_MASS = re.compile(r"(?<![\w.])\d{3,5}(?:\.\d+|,\d++(?!\.))")


def calibrant_masses(given: Any, folder: Path = Path()) -> list[float]:
    """From numbers, typed lists of them, and files with a calibrant on each line."""
    masses: list[float] = []
    for item in [given] if isinstance(given, str | os.PathLike | Real) else given:
        if re.fullmatch(r"[-+]?\d+(\.\d*)?", text := str(item).strip()):
            masses.append(float(text))
        elif re.fullmatch(r"[\d.,;\s]+", text):
            masses += _listed_masses(text)
        else:
            with naming(folder / text):
                masses += _listed_masses(read_text(folder / text))
    return masses


def _listed_masses(text: str) -> list[float]:
    """All the masses of a lone line. Of several lines, the first of each: other columns follow."""
    lines = [line for line in text.splitlines() if not line.startswith("#")]
    rows = [found for line in lines if (found := _MASS.findall(line))]
    if not rows:
        raise InputError("the calibrants hold no m/z with decimals, such as 1296.685")
    cells = rows[0] if len(rows) == 1 else [row[0] for row in rows]
    return [float(cell.replace(",", ".")) for cell in cells]
