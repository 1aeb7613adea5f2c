"""The columns that follow from the q-values, which change whenever results are pooled."""

import numpy as np
import pandas as pd

from ..arrays import Floats
from ..search.statistics import BestHits, error_probabilities, judge
from .identification import Identification

COMPONENT = ["spectrum", "component"]
BEST_HIT_COLUMNS = ["protein", "description", "expect", "coverage"]


def tested_components(result: Identification) -> pd.DataFrame:
    """The best expect value of each component that was sought, listed or not."""
    columns = [*COMPONENT, "expect"]
    listed = result.proteins.loc[result.proteins["rank"] == 1, columns]
    unlisted = result.spectra.dropna(subset="next_expect")
    n_listed = listed.groupby("spectrum").size().reindex(unlisted.spectrum, fill_value=0)
    unlisted = unlisted.assign(component=n_listed.to_numpy() + 1, expect=unlisted.next_expect)
    return pd.concat([listed, unlisted[columns]], ignore_index=True)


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
    first = proteins[proteins["rank"] == 1].sort_values(
        "identified", ascending=False, kind="stable"
    )
    best = first.drop_duplicates("spectrum").set_index("spectrum")
    best = best.reindex(spectra.spectrum).set_axis(spectra.index)
    has_hit, is_identified = best.expect.notna(), best.identified.eq(True)
    cases = [is_identified & best.contaminant.eq(True), is_identified]
    doubt = [f"chance gives {expect:.2g} hits as good as the best one" for expect in best.expect]
    status = np.select(cases, ["contaminant", "identified"], "not identified")
    message = np.select(cases, ["only contaminants were identified", ""], np.array(doubt))
    return spectra.assign(
        status=spectra.status.mask(has_hit, status),
        message=spectra.message.mask(has_hit, message),
        **best[BEST_HIT_COLUMNS].fillna({"protein": "", "description": ""}),
    )
