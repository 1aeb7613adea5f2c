"""The result of a search, and the q-values that turn its hits into identifications."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

import numpy as np
import pandas as pd

from ..errors import InputError
from ..search.settings import Settings
from ..search.statistics import q_values

TABLES = ("proteins", "peptides", "spectra", "peaks")


@dataclass(frozen=True)
class Identification:
    """The result of `identify`. docs/results.md lists the columns."""

    proteins: pd.DataFrame
    peptides: pd.DataFrame
    spectra: pd.DataFrame
    peaks: pd.DataFrame  # those within the mass range
    sequences: dict[str, str]  # of the rank-1 proteins, by accession
    settings: Settings
    skipped: Counter[str]  # counts, by what was passed over
    inputs: list[Path]  # the files that were read

    @property
    def tests(self) -> pd.DataFrame:
        """The best expect value of each component that was searched for, listed or not."""
        columns = ["spectrum", "component", "expect"]
        listed = self.proteins.loc[self.proteins["rank"] == 1, columns]
        unlisted = self.spectra.dropna(subset="next_expect")
        n_listed = listed.groupby("spectrum").size().reindex(unlisted.spectrum, fill_value=0)
        unlisted = unlisted.assign(component=n_listed.to_numpy() + 1, expect=unlisted.next_expect)
        return pd.concat([listed, unlisted[columns]], ignore_index=True)

    def in_order(self, spectra: Sequence[str]) -> Self:
        """With the rows of each table in the order of these names."""
        place = pd.Index(spectra).get_indexer
        tables = {
            name: getattr(self, name).sort_values(
                "spectrum", key=place, kind="stable", ignore_index=True
            )
            for name in TABLES
        }
        return replace(self, **tables)


def with_q_values(result: Identification) -> Identification:
    """Fills in q_value, identified and status. Each component is a batch of its own."""
    tests = result.tests.sort_values("component", kind="stable")
    tests["q"] = tests.groupby("component").expect.transform(lambda e: q_values(e.to_numpy()))
    # A later component was sought in what the earlier ones left, so it is no surer than they are.
    tests["q"] = tests.groupby("spectrum").q.cummax()

    def q_of(table: pd.DataFrame) -> pd.Series:
        key = ["spectrum", "component"]
        return table[key].merge(tests, "left", key).q.set_axis(table.index).astype(float)

    proteins, spectra, fdr = result.proteins, result.spectra, result.settings.fdr
    q = q_of(proteins).where(proteins["rank"] == 1, 1.0)
    best = spectra[["spectrum"]].merge(tests[tests.component == 1], "left").set_axis(spectra.index)
    has_hit, is_identified = spectra.spectrum.isin(proteins.spectrum), best.q <= fdr
    doubt = [f"chance gives {expect:.2g} hits as good as the best one" for expect in best.expect]
    return replace(
        result,
        proteins=proteins.assign(q_value=q, identified=q <= fdr),
        peptides=result.peptides.assign(identified=q_of(result.peptides) <= fdr),
        spectra=spectra.assign(
            status=spectra.status.mask(
                has_hit, np.where(is_identified, "identified", "not identified")
            ),
            message=spectra.message.mask(has_hit, np.where(is_identified, "", doubt)),
        ),
    )


def combine(
    results: Iterable[Identification] | Mapping[str, Identification], fdr: float | None = None
) -> Identification:
    """One result for several batches, with q-values over all of them.

    The keys of a mapping go before the names of its batches' spectra, as in "plate2/A1".
    """
    parts = (
        [_prefixed(*item) for item in results.items()]
        if isinstance(results, Mapping)
        else list(results)
    )
    if not parts:
        raise InputError("there is no result to combine")
    tables = {
        name: pd.concat([getattr(p, name) for p in parts], ignore_index=True) for name in TABLES
    }
    names = tables["spectra"].spectrum
    if names.duplicated().any():
        raise InputError(f"two spectra have the name '{names[names.duplicated()].iloc[0]}'")
    settings = replace(
        parts[0].settings,
        spectra=tuple(path for part in parts for path in part.settings.spectra),
        fdr=parts[0].settings.fdr if fdr is None else fdr,
    )
    pooled = Identification(
        **tables,
        sequences={name: letters for part in parts for name, letters in part.sequences.items()},
        settings=settings,
        skipped=sum((part.skipped for part in parts), Counter()),
        inputs=[path for part in parts for path in part.inputs],
    )
    return with_q_values(pooled)


def _prefixed(prefix: str, result: Identification) -> Identification:
    tables = {name: getattr(result, name) for name in TABLES}
    return replace(
        result, **{name: t.assign(spectrum=f"{prefix}/" + t.spectrum) for name, t in tables.items()}
    )
