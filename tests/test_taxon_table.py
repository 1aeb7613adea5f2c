"""When a collagen among a spot's hits starts the search that `zooms` does."""

from dataclasses import replace
from unittest import mock

import pytest
from msensemble_plugins.analyses import taxon_table

from msensemble import identify, pipeline
from msensemble.peptides.fasta import Proteins
from msensemble.plugin import header_lineage


@pytest.fixture(scope="module")
def evidence(example):
    with mock.patch.object(pipeline, "all_tables", wraps=pipeline.all_tables) as tables:
        identify(example / "plate.mzML.gz", example / "proteins.fasta")
    return tables.call_args.args[0]


@pytest.mark.parametrize(
    ("rank", "expect", "taxon"), [(1, 3.0, "Ovis"), (2, 0.5, "Ovis"), (2, 3.0, "Bos taurus")]
)
def test_only_a_runner_up_that_chance_explains_does_not(evidence, monkeypatch, rank, expect, taxon):
    database = evidence.proteins
    records = [(database.header(row), database.sequence(row)) for row in range(len(database))]
    proteins = Proteins.from_records([*records, ("COL OS=Bos taurus", "GPA" * 100)])
    spot = next(spot for spot in evidence.spots if spot.has_plausible_hit)
    hits = [spot.components[0].best]
    hits.insert(rank - 1, replace(hits[0], protein=len(database), group=(), expect=expect))
    spot = replace(spot, components=[replace(spot.components[0], hits=hits, is_identified=False)])
    monkeypatch.setattr(taxon_table, "collagen_clades", lambda *_: [header_lineage("X OS=Ovis")])

    table = taxon_table.taxon_table(replace(evidence, spots=[spot], proteins=proteins))

    assert table.taxon[table.collagen].tolist() == [taxon]
