"""The columns that follow from the q-values, which change whenever results are pooled."""

import numpy as np
import pandas as pd

from ..search.statistics import component_q_values
from .identification import Identification

COMPONENT = ["spectrum", "component"]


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
    expect = tested_components(result).pivot(index="spectrum", columns="component", values="expect")
    q_values = pd.DataFrame(
        component_q_values(expect.to_numpy(float)), expect.index, expect.columns
    ).stack()  # fmt: skip

    def q_of(table: pd.DataFrame) -> pd.Series:
        own = q_values.reindex(pd.MultiIndex.from_frame(table[COMPONENT])).set_axis(table.index)
        return own.astype(float).where(table["rank"] == 1, 1.0) if "rank" in table else own

    tables = {
        name: table.assign(identified=q_of(table) <= result.settings.fdr)
        for name, table in result.tables.items()
        if {*COMPONENT, "identified"} <= set(table)
    }
    proteins = tables["proteins"] = tables["proteins"].assign(q_value=q_of(result.proteins))
    return result.with_tables(**tables, spectra=with_verdicts(result.spectra, proteins))


def with_verdicts(spectra: pd.DataFrame, proteins: pd.DataFrame) -> pd.DataFrame:
    """With the status and message of each spectrum that has a hit."""
    first = proteins[(proteins.component == 1) & (proteins["rank"] == 1)]
    best = first.set_index("spectrum").reindex(spectra.spectrum).set_axis(spectra.index)
    has_hit, is_identified = best.expect.notna(), best.identified.eq(True)
    doubt = [f"chance gives {expect:.2g} hits as good as the best one" for expect in best.expect]
    status = np.where(is_identified, "identified", "not identified")
    return spectra.assign(
        status=spectra.status.mask(has_hit, status),
        message=spectra.message.mask(has_hit, np.where(is_identified, "", doubt)),
    )
