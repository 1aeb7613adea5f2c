"""The plain mean, models that cover part of a table, names of proteins, and standards."""

import numpy as np
import pandas as pd
import pytest
from simulated_tables import QUICK, intensity_table

from msensemble import InputError, PeakIntensityPredictor, quantify

SMALL = pd.DataFrame(
    {
        "protein": ["sp|P1|ONE_BOVIN"] * 3 + ["TWO_BOVIN", "P3"],
        "sequence": ["AAAAMAK", "AAAAM(Oxidation)AK", "CCCCCCK", "DDDDDDR", "EEEEEEK"],
        "intensity": [90, 10, 300, 400, 800],
    }
)


def test_the_mean_is_over_peptides_and_stands_in_where_nothing_corrects():
    result = quantify(SMALL, standards={"P1": 2}, method="mean")
    assert result["mean"].tolist() == result.corrected.tolist() == [800, 400, 200]
    assert result.amount.tolist() == pytest.approx([8, 4, 2])


def test_proteins_are_matched_by_any_of_their_names_and_the_rest_is_said(tmp_path):
    fasta = tmp_path / "p.fasta"
    fasta.write_text(">sp|P1|ONE_BOVIN\nAAAAMAKCCCCCCK\n>sp|P2|TWO_BOVIN\nDDDDDDR\n")
    result = quantify(SMALL, fasta, {"sp|P3|THREE_BOVIN": 1, "P9": 1})
    np.testing.assert_array_equal(result.ibaq, [np.nan, 400, 200])
    np.testing.assert_array_equal(result.known_amount, [1, np.nan, np.nan])
    assert [note.rpartition(": ")[2] for note in result.attrs["notes"]] == ["P9", "1"]


def test_a_model_that_covers_few_proteins_corrects_none():
    table = intensity_table(8)
    result = quantify(table, model=PeakIntensityPredictor(learner=QUICK).fit(table[8:]))
    assert result.corrected.equals(result["mean"])
    assert "trained on 7 of the 8 proteins" in result.attrs["notes"][0]


def test_the_zero_of_a_model_does_not_set_its_proteins_apart():
    table = intensity_table(8)
    flyers = table[table.sequence.str.endswith("R")]  # which the model puts well above 0
    model = PeakIntensityPredictor(learner=QUICK).fit(
        pd.concat([intensity_table(seed=1), table[:8]])
    )
    result = quantify(flyers, model=model)
    assert result.is_corrected.tolist() == [False] + [True] * 7
    assert np.log(result.corrected / result["mean"])[1:].mean() == pytest.approx(0, abs=0.15)


def test_standards_in_a_workbook(tmp_path):
    known = pd.DataFrame({"Accession": ["P1", "P3", "Total"], "Amount (fmol)": [1.125, 4, 5.125]})
    known.to_excel(tmp_path / "known.xlsx", index=False)
    result = quantify(SMALL, standards=tmp_path / "known.xlsx")
    assert (result.known_amount.dropna().tolist(), result.attrs["notes"]) == ([4, 1.125], [])


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("protein;amount\nP1;5.000\nP3;50\n", "'5.000' is ambiguous"),
        ("protein,amount\nP1,5,000\nP3,50\n", "damaged"),
        ("protein,amount,unit\nP1,5,pmol\nP3,50,fmol\n", "in one unit"),
        ("protein,amount (a),amount (b)\nP1,5,6\n", "several columns"),
        ("protein,amount (log10)\nP1,5\n", "logarithms"),
        ("protein,amount\nP1,5\n,6\n", "line 3: the amount has no protein"),
    ],
)
def test_standards_that_could_be_misread_are_refused(tmp_path, text, cause):
    (tmp_path / "known.csv").write_text(text)
    with pytest.raises(InputError, match=cause):
        quantify(SMALL, standards=tmp_path / "known.csv")
