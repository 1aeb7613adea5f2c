"""The columns that follow from the q-values, which change whenever results are pooled."""

from collections import Counter
from typing import Any

import numpy as np
import pandas as pd

from ..arrays import Floats
from ..search.statistics import BestHits, error_probabilities, judge
from .identification import Identification
from .types import rows_of, text_column

COMPONENT = ["spectrum", "component"]
BEST_HIT_BLANKS = {"protein": "", "description": "", "expect": np.nan, "coverage": np.nan}


def tested_components(result: Identification) -> pd.DataFrame:
    """The best expect value of each component that was sought, listed or not."""
    proteins, spectra = result.proteins, result.spectra
    is_best = proteins["rank"].to_numpy() == 1
    name, component, expect = (proteins[own].to_numpy()[is_best] for own in [*COMPONENT, "expect"])
    next_expect = spectra.next_expect.to_numpy(float)
    is_sought = ~np.isnan(next_expect)
    unlisted, n_listed = spectra.spectrum.to_numpy()[is_sought], Counter(name)
    columns = {
        "spectrum": text_column([*name, *unlisted]),
        "component": np.array([*component.tolist(), *(n_listed[own] + 1 for own in unlisted)], int),
        "expect": np.concatenate([expect, next_expect[is_sought]]),
    }
    return pd.DataFrame(columns)


def with_new_q_values(result: Identification) -> Identification:
    """Renews `identified` in every table that has it beside `spectrum` and `component`."""
    best = result.proteins.loc[result.proteins["rank"] == 1, [*COMPONENT, "protein", "contaminant"]]
    tests = tested_components(result).merge(best, "left")
    tests = tests.merge(result.spectra[["spectrum", "sample"]], "left")
    tests["q_value"], tests["odds"] = judge(
        BestHits(
            spot=tests.spectrum.to_numpy(str),
            sample=tests["sample"].to_numpy(str),
            protein=tests.protein.fillna("").to_numpy(str),
            expect=tests.expect.to_numpy(float),
            is_contaminant=tests.contaminant.eq(True).to_numpy(bool),
        )
    )

    def of_components(table: pd.DataFrame, column: str) -> Floats:
        return table[COMPONENT].merge(tests, "left", COMPONENT)[column].to_numpy(float)

    def q_of(table: pd.DataFrame) -> Floats:
        return np.where(table.get("rank", 1) == 1, of_components(table, "q_value"), 1.0)

    tables = {
        name: table.assign(identified=q_of(table) <= result.settings.fdr)
        for name, table in result.tables.items()
        if {*COMPONENT, "identified"} <= set(table)
    }
    proteins = tables["proteins"].assign(q_value=q_of(result.proteins))
    tables["proteins"] = with_error_probabilities(proteins, of_components(proteins, "odds"))
    return result.with_tables(**tables, spectra=with_best_hits(result.spectra, proteins))


def with_error_probabilities(proteins: pd.DataFrame, odds: Floats) -> pd.DataFrame:
    """`odds` are those of each row's component."""
    is_best = (proteins["rank"] == 1).to_numpy()
    wrong = error_probabilities(odds, proteins.score.to_numpy(float), is_best)
    return proteins.assign(error_probability=wrong)


def with_best_hits(spectra: pd.DataFrame, proteins: pd.DataFrame) -> pd.DataFrame:
    """With the status, message and protein of each spectrum that has a hit."""
    first = np.flatnonzero(proteins["rank"].to_numpy() == 1)
    is_identified = proteins.identified.to_numpy(bool)
    first = first[np.argsort(~is_identified[first], kind="stable")]
    spot = rows_of(proteins.spectrum, spectra.spectrum)[first]
    spot, leading = np.unique(spot, return_index=True)
    spot, best = spot[spot >= 0], first[leading][spot >= 0]

    def with_cells(earlier: Any, cells: Any) -> Any:
        column = np.array(np.broadcast_to(earlier, len(spectra)), np.asarray(cells).dtype)
        column[spot] = cells
        return text_column(column) if column.dtype == object else column

    def of_best(name: str) -> Any:
        return proteins[name].array.take(best).to_numpy()

    verdicts = map(_verdict, is_identified[best], of_best("contaminant"), of_best("expect"))
    status, message = np.array(list(verdicts), object).reshape(-1, 2).T
    return spectra.assign(
        status=with_cells(spectra.status.to_numpy(), status),
        message=with_cells(spectra.message.to_numpy(), message),
        **{name: with_cells(blank, of_best(name)) for name, blank in BEST_HIT_BLANKS.items()},
    )


def _verdict(is_identified: bool, is_contaminant: bool, expect: float) -> tuple[str, str]:
    """The status and the message."""
    if not is_identified:
        return "not identified", f"chance gives {expect:.2g} hits as good as the best one"
    if is_contaminant:
        return "contaminant", "only contaminants were identified"
    return "identified", ""
