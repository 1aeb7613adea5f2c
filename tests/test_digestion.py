import numpy as np
import pyopenms
import pytest
from hypothesis import given
from hypothesis import strategies as st
from plain_digest import plain_forms

from msensemble import InputError
from msensemble.peptides.digestion import Digestion, protein_parts
from msensemble.peptides.fasta import Proteins
from msensemble.peptides.properties import isoelectric_points, protein_masses
from msensemble.plugin import AMINO_ACIDS

ANY_MASS = (1.0, 30_000.0)
ENZYMES = sorted(pyopenms.ProteaseDB().getAllNames())
sequences = st.lists(st.text(AMINO_ACIDS + "KRMP", min_size=1, max_size=40), min_size=1, max_size=3)


def as_proteins(chains):
    return Proteins.from_records([(f"P{number}", chain) for number, chain in enumerate(chains)])


def forms(chain, **rules):
    digest = Digestion(mass_range=ANY_MASS, **rules).digest(as_proteins([chain]))
    return sorted(zip(digest.peptides.sequences(), digest.mz.tolist(), strict=True))


def assert_as_pyopenms(chains, **rules):
    digest = Digestion(**rules).digest(as_proteins(chains))
    for number, chain in enumerate(chains):
        own = digest[np.flatnonzero(digest.protein == number)]
        ours = set(zip(own.peptides.sequences(), own.mz.tolist(), strict=True))
        theirs = plain_forms(chain, **rules)
        # Unimod's average shifts rest on other atomic weights than pyopenms's formulas.
        close = 0.02 if rules.get("average_masses") else 1e-4
        for these, those in (ours, theirs), (theirs, ours):
            for peptide, mz in these:
                assert any(peptide == p and abs(mz - m) < close for p, m in those), (peptide, mz)


@pytest.mark.parametrize("enzyme", ENZYMES)
def test_every_enzyme_cuts_as_in_pyopenms(enzyme):
    random = np.random.default_rng(0)
    length = 12 if enzyme == "unspecific cleavage" else 200
    chain = "".join(random.choice(list(AMINO_ACIDS), length)) + "WKPMRPHPKPPEEDD"
    assert_as_pyopenms([chain], enzyme=enzyme, variable=(), mass_range=ANY_MASS)


@given(
    sequences,
    st.fixed_dictionaries(
        {
            "enzyme": st.sampled_from(["Trypsin", "Lys-C", "Asp-N", "Chymotrypsin"]),
            "missed_cleavages": st.integers(0, 3),
            "fixed": st.sampled_from(
                [(), ("Carbamidomethyl (C)",), ("Dimethyl (K)", "Dimethyl (N-term)")]
            ),
            "variable": st.lists(
                st.sampled_from(
                    ["Oxidation (M)", "Oxidation (P)", "Phospho (S)", "Deamidated (N)"]
                ),
                max_size=3,
                unique=True,
            ).map(tuple),
            "max_variable": st.integers(0, 3),
            "methionine_loss": st.booleans(),
            "mass_range": st.sampled_from([ANY_MASS, (500.0, 1500.0)]),
            "average_masses": st.booleans(),
        }
    ),
)
def test_forms_and_masses_are_those_of_pyopenms(chains, rules):
    assert_as_pyopenms(chains, **rules)


def test_modifications_of_one_mass_are_counted_by_mass_and_not_by_site():
    found = forms("AMPPMPPG", variable=("Oxidation (M)", "Oxidation (P)"))
    assert np.diff([mz for _, mz in found]) == pytest.approx([15.9949] * 5, abs=1e-4)


def test_a_variable_modification_replaces_the_fixed_one_of_its_site():
    (_, alkylated), (_, other) = forms("ACG", variable=("Propionamide (C)",))
    assert other - alkylated == pytest.approx(71.0371 - 57.0215, abs=1e-3)


def test_only_the_start_of_a_protein_takes_a_protein_terminal_modification():
    found = forms("MAGKSGR", missed_cleavages=0, variable=("Acetyl (Protein N-term)",))
    assert [peptide for peptide, _ in found] == ["AGK", "AGK", "MAGK", "MAGK", "SGR"]


def test_a_terminal_modification_of_one_residue_needs_that_residue():
    found = forms("QGKAQR", missed_cleavages=0, variable=("Gln->pyro-Glu (N-term Q)",))
    assert [peptide for peptide, _ in found] == ["AQR", "QGK", "QGK"]


def test_no_peptide_holds_an_unknown_residue():
    assert {peptide for peptide, _ in forms("AGKAZRSBKGGR")} == {"AGK", "GGR"}


def test_parts_add_up_to_the_whole_digest(monkeypatch):
    monkeypatch.setattr("msensemble.peptides.digestion.RESIDUES_PER_PART", 150)
    random = np.random.default_rng(0)
    proteins = as_proteins(["".join(random.choice(list(AMINO_ACIDS), n)) for n in [400, 9, 90] * 3])

    def rows(*parts):
        digests = [Digestion().digest(proteins, part) for part in parts]
        return sorted(row for d in digests for row in zip(d.protein, d.mz.round(4), strict=True))

    assert len(protein_parts(proteins)) > 3
    assert rows(*protein_parts(proteins)) == rows(slice(None))


@pytest.mark.parametrize(
    ("rules", "words"),
    [
        ({"enzyme": "tripsin"}, "did you mean 'Trypsin'"),
        ({"missed_cleavages": -1}, "must be 0 to 20"),
        ({"mass_range": (900, 800)}, "must rise"),
        ({"variable": ("Carbamidomethyl (C)",)}, "both fixed and variable"),
        ({"fixed": ("Carbamidomethyl (C)", "Propionamide (C)")}, "the same site"),
        ({"variable": ("Oxidation (M)", "Phospho (S)"), "max_variable": 100}, "limit of 5000"),
    ],
)
def test_rules_that_cannot_hold_are_refused(rules, words):
    with pytest.raises(InputError, match=words):
        Digestion(**rules)


def test_names_are_taken_as_people_type_them():
    rules = Digestion("lys-c", fixed=("none",), variable=("phospho(ST)",))
    assert rules == Digestion("Lys-C", fixed=(), variable=("Phospho (S)", "Phospho (T)"))


@given(sequences)
def test_protein_masses_are_those_of_pyopenms(chains):
    expected = [pyopenms.AASequence.fromString(chain).getAverageWeight() for chain in chains]
    assert protein_masses(as_proteins(chains), slice(None)) == pytest.approx(expected, abs=0.01)


def test_isoelectric_points():
    neutral, acidic, basic = isoelectric_points(as_proteins(["GG", "GDDE", "GKKR"]), np.arange(3))
    assert neutral == pytest.approx((3.6 + 8.6) / 2, abs=0.01)
    assert acidic < 3.6
    assert basic > 11
