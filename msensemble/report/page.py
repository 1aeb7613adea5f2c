"""report.html: one page that holds its own data, styles and script."""

import base64
import hashlib
import re
from dataclasses import asdict
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from jinja2 import Environment, FileSystemLoader, StrictUndefined

from ..results.findings import describe_findings
from ..results.identification import Identification
from .wells import ROW_NAMES, lay_out

TEMPLATES = Path(__file__).parent / "templates"
LEAST_DETECTABILITY_SHOWN = 0.3  # for a peptide that no peak matches


def write_page(result: Identification, path: Path) -> None:
    script = (TEMPLATES / "report.js").read_text("utf-8")
    environment = Environment(
        loader=FileSystemLoader(TEMPLATES),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":"), "allow_nan": False}
    spots = _spots(result)
    page = environment.get_template("report.html").render(
        spots=spots,
        plates=lay_out([spot["spectrum"] for spot in spots]),
        row_names=ROW_NAMES,
        n_proteins=result.proteins.protein[result.proteins.identified].nunique(),
        settings=asdict(result.settings),
        databases=[Path(name).name for name in result.settings.fasta],
        findings=describe_findings(result),
        skipped=result.skipped,
        version=version("msensemble"),
        data=_plot_data(result, spots),
        script=script,
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
    )
    path.write_text(page, "utf-8", "replace", newline="")


def _spots(result: Identification) -> list[dict[str, Any]]:
    """The rows of `result.spectra`, each with the best hit of every component."""
    spots = {spot["spectrum"]: {**spot, "hits": []} for spot in result.spectra.to_dict("records")}
    for hit in result.proteins[result.proteins["rank"] == 1].to_dict("records"):
        spots[hit["spectrum"]]["hits"].append(hit)
    for spot in spots.values():
        is_mixture = sum(hit["identified"] and not hit["contaminant"] for hit in spot["hits"]) > 1
        spot["kind"] = "mixture" if is_mixture else spot["status"].replace(" ", "-")
    return [spots[name] for name in sorted(spots, key=_natural_order)]


def _natural_order(name: str) -> list[Any]:
    """A2 comes before A10."""
    parts = re.split(r"(\d+)", name.casefold())
    return [int(part) if number % 2 else part for number, part in enumerate(parts)]


def _verdict(spot: dict[str, Any], fdr: float) -> str:
    """Why the spot was or was not identified."""
    if not spot["hits"]:
        opening = "Failed" if spot["status"] == "failed" else "Not identified"
        return f"{opening}: {spot['message']}."
    best, *others = spot["hits"]
    evidence = (
        f"matches {best['matched_peptides']} peptides among the {spot['searched_peaks']} peaks "
        f"searched. Chance gives {best['expect']:.2g} hits as good, and the q-value of "
        f"{best['q_value']:.2g} is {'within' if best['identified'] else 'above'} "
        f"the limit of {fdr:g}."
    )
    if not best["identified"]:
        return f"Not identified. The best candidate, {best['protein']}, {evidence}"
    also = " and ".join(hit["protein"] for hit in others if hit["identified"])
    return f"{best['protein']} {evidence}" + (also and f" The other peaks also identify {also}.")


def _calibration(spot: dict[str, Any]) -> str:
    if pd.isna(spot["tolerance_ppm"]):
        return ""
    return (
        f"Calibration: {spot['calibration']}; offset {spot['offset_ppm']:+.0f} ppm, "
        f"tolerance {spot['tolerance_ppm']:.0f} ppm."
    )


def _plot_data(result: Identification, spots: list[dict[str, Any]]) -> dict[str, Any]:
    """What the script draws a spot from, when that spot is chosen."""
    names = pd.Index([spot["spectrum"] for spot in spots])
    peptides = result.peptides
    likely = peptides.detectability >= LEAST_DETECTABILITY_SHOWN
    form = dict.fromkeys(["component", "start", "end", "modifications"]) | {"mz": 4}
    form |= {"predicted_log_intensity": 2}
    match = {"observed_mz": 4, "error_ppm": 1, "intensity": None, "missed_cleavages": None}
    hit = dict.fromkeys(["component", "rank", "protein", "description", "group", "identified"])
    hit |= dict.fromkeys(["expect", "q_value", "matched_peptides", "mass"])
    hit |= {"score": 1, "coverage": 3, "intensity_explained": 3, "pI": 1}
    peak = {"mz": 4, "calibrated_mz": 4} | dict.fromkeys(["intensity", "background", "component"])
    return {
        "spots": [
            {
                "name": spot["spectrum"],
                "kind": spot["kind"],
                "verdict": _verdict(spot, result.settings.fdr),
                "calibration": _calibration(spot),
            }
            for spot in spots
        ],
        "sequences": list(result.sequences.items()),
        "hits": _by_spot(result.proteins, names, hit),
        "peaks": _by_spot(result.peaks, names, peak),
        "matches": _by_spot(peptides[peptides.matched], names, form | match),
        "unseen": _by_spot(peptides[~peptides.matched & ~peptides.hidden & likely], names, form),
    }


def _by_spot(
    table: pd.DataFrame, names: pd.Index, decimals: dict[str, int | None]
) -> dict[str, Any]:
    """Columns in the order of the spots, and the row at which each spot starts."""
    spot = names.get_indexer(table.spectrum)
    order = np.argsort(spot, kind="stable")
    columns = {}
    for name, digits in decimals.items():
        values = table[name].to_numpy()[order]
        if values.dtype.kind == "f":
            rounded = values if digits is None else values.round(digits)
            values = np.where(np.isfinite(values), rounded, np.array(None))
        columns[name] = (values.astype(int) if values.dtype == bool else values).tolist()
    starts = spot[order].searchsorted(np.arange(len(names) + 1))
    return {"starts": starts.tolist(), "columns": columns}
