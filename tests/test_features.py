import pickle

import numpy as np
import pyopenms
import pytest
from aaindex import aaindex1

from msensemble import BondTable, InputError
from msensemble.peptides.notation import parse_peptides
from msensemble.plugin import AMINO_ACIDS
from msensemble.plugin.registry import resolve


def described(name, *peptides):
    extractor = resolve("feature extractor", name)
    rows = extractor.transform(parse_peptides(peptides))
    return [dict(zip(extractor.names, row.tolist(), strict=True)) for row in rows]


@pytest.mark.parametrize("name", ["heur", "composition"])
def test_gas_phase_basicity(name):
    expected = {"LTSEAR": 1000.0, "ALEGDEK": 927.108, "AAGGLLEE": 916.846, "RLTSEAK": 1000.0}
    found = [row["GB500"] for row in described(name, *expected)]
    assert found == pytest.approx(list(expected.values()), abs=2e-3)


def test_heur_is_what_openms_defined():
    (row,) = described("heur", sequence := "HFMQYRRAK")
    assert len(row) == 18
    assert [row[letter] for letter in "RFHMQY"] == [2, 1, 1, 1, 1, 1]
    assert row["mass"] == pytest.approx(pyopenms.AASequence.fromString(sequence).getAverageWeight())
    scale = aaindex1["OOBM850104"]["values"]
    assert row["OOBM850104"] == pytest.approx(sum(scale[letter] for letter in sequence))


def test_aaindex_has_every_complete_scale():
    (row,) = described("aaindex", "DEKRAIST")
    complete = [
        c
        for c in aaindex1.record_codes()
        if all(aaindex1[c]["values"][r] is not None for r in AMINO_ACIDS)
    ]
    assert len(complete) > 530
    assert set(complete) <= set(row)
    assert (row["length"], row["acidic"], row["arginine fraction"]) == (8, 2, 1 / 8)


def test_composition():
    plain, modified, short = described(
        "composition", "QDKMMRPK", "QDKM(Oxidation)MRPK(Acetyl)", "G"
    )
    expected = {"missed cleavages": 1, "KR before P": 1, "has M": 1, "net charge": 2, "DE at 2": 1}
    assert {name: plain[name] for name in expected} == expected
    assert plain["log length"] == pytest.approx(np.log(8))
    assert plain["mass for each charge"] == pytest.approx(plain["mass"] / 4)
    assert plain["mean helix (CHOP780201)"] == pytest.approx(plain["helix (CHOP780201)"] / 8)
    changed = {name: value for name, value in modified.items() if value != plain[name]}
    assert changed == {"unoxidised M": 1, "oxidised M": 1, "other modifications": 1}
    assert (short["G at 1"], short["volume at 2"]) == (1, 0)


def test_a_bond_table_pickles_and_refuses_a_step_outside_it():
    bonds = np.ones((128, 128, 2))
    table = pickle.loads(pickle.dumps(BondTable(bonds, steps=[("divide", 0, 1, 1)])))
    assert table.apply(parse_peptides(["AAA"])).tolist() == [pytest.approx([0.8, 4])]
    with pytest.raises(InputError, match="no column"):
        BondTable(bonds, steps=[("divide", 0, 2, 1)])
