"""Runs the analysis plugins on `Evidence`, and adds what they give to the tables."""

import re

import pandas as pd

from ..plugin.faults import Breach, blaming
from ..plugin.registry import plugin_registry
from ..search.evidence import Evidence
from .identification import KEYS, TABLE_NAME
from .tables import own_tables
from .types import typed


def all_tables(evidence: Evidence) -> dict[str, pd.DataFrame]:
    """The tables that every result has, and those of every analysis that is switched on."""
    tables, registry = own_tables(evidence), plugin_registry()
    for analysis in registry.names("analysis"):
        given = registry.create("analysis", analysis).tables(evidence)
        with blaming(registry.find("analysis", analysis)):
            for name, table in given.items():
                tables[name] = typed(_checked(name, table, tables))
    return tables


def _checked(name: str, table: pd.DataFrame, tables: dict[str, pd.DataFrame]) -> pd.DataFrame:
    if not re.fullmatch(TABLE_NAME, name):
        raise Breach(f"named a table '{name}'; use lower-case letters, digits and _")
    if table.columns.has_duplicates or not all(isinstance(c, str) and c for c in table.columns):
        raise Breach(f"must give each column of '{name}' a name of its own")
    if not len(table.columns):
        raise Breach(f"gave '{name}' no column; name them, for a search with nothing to list")
    spots = set(tables["spectra"].spectrum.tolist())
    if "spectrum" in table and not spots.issuperset(table.spectrum.unique().tolist()):
        raise Breach(f"has a spectrum in '{name}' that is no spot's name")
    if name not in tables:
        return table.reset_index(drop=True)
    if name not in KEYS:
        raise Breach(f"gave the table '{name}', which the result has already")
    key = KEYS[name]
    has_same_rows = all(own in table and table[own].equals(tables[name][own]) for own in key)
    if not has_same_rows and (not set(key) <= set(table) or table.duplicated(key).any()):
        raise Breach(f"must name each row that it adds to '{name}' once, by {', '.join(key)}")
    if taken := set(table) & set(tables[name]) - set(key):
        raise Breach(f"gave '{name}' the column '{min(taken)}', which it has already")
    if has_same_rows:
        return pd.concat([tables[name], table.drop(columns=key)], axis=1)
    return tables[name].merge(table.astype(tables[name].dtypes[key].to_dict()), "left", key)
