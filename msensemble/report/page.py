"""report.html: one page that holds its own data, styles and script."""

import base64
import hashlib
import re
from collections import defaultdict
from datetime import date
from importlib.metadata import version
from typing import Any, NamedTuple

import pandas as pd

from ..results import findings
from ..results.identification import Identification
from ..results.types import texts_of
from .page_data import page_data
from .settings_words import plate_name, settings_in_words
from .templating import TEMPLATES, page_environment
from .wells import ROW_NAMES, lay_out

# They become one script, in which each may use those before it.
SCRIPTS = ("elements", "data", "words", "plots", "spectrum", "evidence", "list", "navigation")
NUMBER = re.compile(r"(\d+)")
KIND_WORDS = {
    "identified": "one protein",
    "mixture": "mixture",
    "contaminant": "only contaminants",
    "not-identified": "not identified",
    "failed": "failed",
}


class Spot(NamedTuple):
    """What the well map shows of it."""

    name: str
    label: str  # with the lab's own name
    kind: str  # a key of `KIND_WORDS`
    answer: str


def render_page(result: Identification) -> bytes:
    sources = [(TEMPLATES / f"{name}.js").read_text("utf-8") for name in SCRIPTS]
    script = "\n".join(['"use strict";', *sources])
    found = findings.identified_hits(result)
    proteins = {hit.protein for hit in found if not hit.contaminant}
    spots = _spots(result.spectra, found)
    names, kinds = [spot.name for spot in spots], [spot.kind for spot in spots]
    page = (
        page_environment()
        .get_template("report.html")
        .render(
            plate_name=plate_name(result.settings),
            outcome=f"{findings.share_identified(result)} identified",
            n_proteins=findings.counted(len(proteins), "protein"),
            date=date.today().isoformat(),
            version=version("msensemble"),
            settings=settings_in_words(result.settings),
            skipped=result.skipped,
            searched_as=findings.describe_readings(result),
            remarks=result.remarks,
            cautions=findings.describe_cautions(found),
            findings=findings.describe_taxa(found),
            chemistry=findings.chemistry_of(result),
            shifts=findings.shifts_of(result),
            spots=spots,
            longest_name=max(map(len, names)),
            kinds=kinds,
            kind_words=KIND_WORDS,
            plates=lay_out(names),
            row_names=ROW_NAMES,
            data=page_data(result, names, kinds=kinds, kind_words=KIND_WORDS),
            script=script,
            script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
        )
    )
    return page.encode("utf-8", "replace")


def _spots(spectra: pd.DataFrame, found: list[findings.IdentifiedHit]) -> list[Spot]:
    """In the order of their names."""
    proteins = defaultdict(list)
    for hit in found:
        if not hit.contaminant:
            proteins[hit.spectrum].append("perhaps a relative of " * hit.relative + hit.protein)
    columns = (texts_of(spectra, column) for column in ("spectrum", "sample_name", "status"))
    spots = []
    for name, own_name, status in zip(*columns, strict=True):
        kind = "mixture" if len(proteins[name]) > 1 else status.replace(" ", "-")
        label = f"{name} ({own_name})" if own_name else name
        spots.append(Spot(name, label, kind, ", ".join(proteins[name]) or KIND_WORDS[kind]))
    return sorted(spots, key=lambda spot: _natural_order(spot.name))


def _natural_order(name: str) -> list[Any]:
    """A2 comes before A10."""
    parts = NUMBER.split(name.casefold())
    parts[1::2] = map(int, parts[1::2])
    return parts
