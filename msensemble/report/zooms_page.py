"""report.html of `zooms`: one page that holds its own data and styles, and has no script."""

import re
from collections import defaultdict
from importlib.metadata import version
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from ..results.identification import Identification
from .templating import page_environment

MOST_PLOTS = 6  # for one animal
MARGIN = 9.0  # Da on each side of a deciding peak
WIDEST_PLOT = 70.0  # Da; masses further apart are not drawn together
PLOT_WIDTH, PLOT_HEIGHT = 300, 70

Row = dict[str, Any]


class Peaks(NamedTuple):
    mz: np.ndarray  # as measured
    calibrated_mz: np.ndarray
    height: np.ndarray


def render_zooms_page(result: Identification) -> bytes:
    environment = page_environment()
    environment.filters |= {"number": _number, "percent": _percent}
    page = environment.get_template("zooms.html").render(
        spots=_spots(result),
        organisms=result.settings.organism,
        databases=[Path(name).name for name in result.settings.fasta],
        skipped=result.skipped,
        version=version("msensemble"),
        width=PLOT_WIDTH,
        height=PLOT_HEIGHT,
    )
    return re.sub(r"\n +", "\n", page).encode("utf-8", "replace")


def _number(value: float | None, decimals: int = 2) -> str:
    return "" if value is None else f"{value:.{decimals}f}"


def _percent(share: float | None) -> str:
    if share is None:
        return ""
    return ">99%" if share > 0.99 else "<1%" if share < 0.01 else f"{share:.0%}"


def _rows(table: pd.DataFrame) -> list[Row]:
    """With None for a missing value."""
    return table.astype(object).where(table.notna(), None).to_dict("records")


def _spots(result: Identification) -> list[Row]:
    grouped: dict[tuple[str, str, int], list[Row]] = defaultdict(list)
    for name in ("candidates", "markers", "separating", "deamidation"):
        for row in _rows(result.tables[name]):
            grouped[name, row["spectrum"], row.get("component", 1)].append(row)
    all_peaks = result.peaks[["mz", "calibrated_mz", "intensity"]].fillna(1.0).to_numpy()
    peak_rows = result.peaks.groupby("spectrum").indices

    spots = _rows(result.tables["taxa"])
    for spot in spots:
        name = spot["spectrum"]
        peaks = Peaks(*all_peaks[peak_rows.get(name, [])].T)
        spot["n_peaks"] = len(peaks.mz)
        spot["peptides"] = grouped["deamidation", name, 1]
        spot["animals"] = [
            {
                "taxon": taxon,
                "candidates": grouped["candidates", name, component],
                "markers": grouped["markers", name, component],
                "plots": [
                    row | _plot(row, peaks)
                    for row in grouped["separating", name, component][:MOST_PLOTS]
                ],
            }
            for component, taxon in enumerate([spot["taxon"], spot["second_taxon"]], 1)
            if taxon
        ]
        spot["kind"] = {"identified": "identified", "failed": "failed"}.get(
            spot["status"], "not-identified"
        )
        if spot["second_taxon"]:
            spot["kind"] = "mixture"
    return spots


def _plot(separator: Row, peaks: Peaks) -> Row:
    """The peaks around the two masses, or around the one that decides if they lie far apart."""
    sides = [
        (separator[f"{prefix}mz"], separator[f"{prefix}observed_mz"], kind)
        for prefix, kind in (("", "identified"), ("runner_up_", "predicted"))
        if separator[f"{prefix}mz"] is not None
    ]
    if np.ptp([mz for mz, _, _ in sides]) > WIDEST_PLOT:
        sides = [max(sides, key=lambda side: side[1] is not None)]
    low, high = min(side[0] for side in sides) - MARGIN, max(side[0] for side in sides) + MARGIN
    near = np.flatnonzero((peaks.calibrated_mz > low) & (peaks.calibrated_mz < high))
    tallest = max(peaks.height[near].max(initial=0), np.median(peaks.height)) or 1.0

    def x(mz: float) -> float:
        return round(PLOT_WIDTH * (mz - low) / (high - low), 1)

    sticks: dict[str, str] = defaultdict(str)
    for row in near:
        kinds = (k for _, seen, k in sides if seen and abs(seen - peaks.mz[row]) < 1e-3)
        length = PLOT_HEIGHT * peaks.height[row] / tallest
        sticks[next(kinds, "unmatched")] += f"M{x(peaks.calibrated_mz[row])} 0v{-length:.1f}"
    marks = [{"x": x(mz), "mz": mz, "kind": kind} for mz, _, kind in sides]
    return {"sticks": sticks, "marks": marks, "low": low, "high": high}
