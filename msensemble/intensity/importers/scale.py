"""Brings intensities to a linear scale, and refuses those whose scale is in doubt."""

import re
from collections.abc import Sequence

import numpy as np

from ...arrays import Floats
from ...errors import InputError

BASES = {"log2": 2.0, "log10": 10.0, "ln": np.e}
SCALES = ("linear", *BASES)
LARGEST_LOG = 50  # 2^50 is a thousand times the largest intensity that any instrument reports
# From the 5th to the 95th percentile, the intensities of each public set span a factor of 27 or
# more, and their logarithms one of 3.2 or less. A few values span less by chance.
WIDEST_SPAN_OF_LOGS = 5
WIDEST_SPAN_OF_FEW_LOGS = 2
FEW = 10
_HOW = "give --scale log2, log10, ln or linear (in Python, read_intensities(table, scale=...))"
_LOG_IN_HEADING = re.compile(r"(?i)(?<![a-z])(log[ _]?2|log[ _]?10|ln|log)(?![a-z\d])|^log\d*")


def scale_in_heading(heading: str) -> str | None:
    """One of BASES, "log" if it gives no base, or None."""
    found = _LOG_IN_HEADING.search(heading)
    return re.sub("[ _]", "", found[0].lower()) if found else None


def declared_scale(headings: Sequence[str]) -> str | None:
    """The scale that the headings of intensities name, as "log2 intensity" does."""
    scales = {scale_in_heading(heading) for heading in headings}
    if scales == {None}:
        return None
    if len(scales) > 1 or not scales <= set(BASES):
        heading = next(filter(scale_in_heading, headings))
        raise InputError(f"the column '{heading}' seems to hold logarithms; {_HOW}")
    return scales.pop()


def as_linear(values: Floats, scale: str | None, lines: Sequence[int]) -> Floats:
    """With NaN for what was not measured. `values` has a row for each of the lines."""
    linear = values
    if scale in BASES:
        # Tables write 0 for no value, unless the logarithms are centred and lie on both sides.
        is_centred = (values[np.isfinite(values)] < 0).any()
        with np.errstate(over="ignore"):
            linear = np.where((values == 0) & ~is_centred, np.nan, BASES[scale] ** values)
        if (values > LARGEST_LOG).any():
            row, column = np.argwhere(values > LARGEST_LOG)[0]
            raise InputError(
                f"line {lines[row]}: {values[row, column]:g} is too large for a {scale} intensity"
            )
    if (is_faulty := np.isinf(linear) | (linear < 0)).any():
        row, column = np.argwhere(is_faulty)[0]
        raise InputError(
            f"line {lines[row]}: {linear[row, column]:g} is no intensity; for logarithms, {_HOW}"
        )
    if scale is None and _look_like_logarithms(measured := linear[linear > 0]):
        raise InputError(
            f"the intensities, {measured.min():.3g} to {measured.max():.3g}, look like "
            f"logarithms; {_HOW}"
        )
    return np.where(linear > 0, linear, np.nan)


def _look_like_logarithms(values: Floats) -> bool:
    """Shares of a total, which stay below 1, and whole numbers do not."""
    if len(values) < 2 or not 1 < values.max() <= LARGEST_LOG or (values % 1 == 0).all():
        return False
    low, high = np.percentile(values, [5, 95])
    return high / low < (WIDEST_SPAN_OF_FEW_LOGS if len(values) < FEW else WIDEST_SPAN_OF_LOGS)
