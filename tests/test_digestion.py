from dataclasses import replace

import numpy as np
import pyopenms
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st
from plain_digest import plain_forms, plain_peptides, plain_shifts

from msensemble import InputError
from msensemble.peptides.chemistry import PROTON, all_modifications, find_modification
from msensemble.peptides.digestion import Digestion, protein_parts
from msensemble.peptides.fasta import Proteins, read_fasta
from msensemble.peptides.modification_spelling import COMMON_NAMES, COMMON_TITLES
from msensemble.peptides.properties import isoelectric_points, protein_masses
from msensemble.plugin import AMINO_ACIDS
from msensemble.search import indexing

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


@given(sequences)
def test_peptides_of_one_composition_weigh_exactly_the_same_anywhere(chains):
    # Hypothesis may draw the very words, and each protein is to hold them once.
    assume(not any("CHEMISTR" in chain or "STEMICHR" in chain for chain in chains))
    proteins = as_proteins([f"{chain}AKCHEMISTRAKSTEMICHR" for chain in ["A", *chains]])
    digest = Digestion(variable=()).digest(proteins)
    is_wanted = np.isin(digest.peptides.sequences(), ["CHEMISTR", "STEMICHR"])
    assert is_wanted.sum() == 2 * len(proteins)
    assert len(set(digest.mz[is_wanted])) == 1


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
        ({"enzyme": ["Trypsin", "GluX"]}, "no enzyme 'GluX'"),
        ({"enzyme": []}, "name an enzyme"),
        ({"enzyme": "Trypsin + no cleavage"}, "cannot be combined"),
        ({"variable": ("+80 (S)",)}, "Phospho .* or Sulfo"),
        ({"variable": ("+57.02",)}, "a mass and its site"),
        ({"variable": ("+57.02 (B)",)}, "no amino acid"),
        ({"variable": ("+0.0 (C)",)}, "and not 0"),
        ({"variable": ("-500 (C)",)}, "-187 to 10000"),
        ({"fixed": ("-100.5 (G)",)}, "more than the residue weighs"),
        ({"variable": ("oxidation",)}, "needs a site"),
        ({"fixed": ("+57.02 (C)",), "variable": ("CAM",)}, "both fixed and variable"),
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


@given(
    sequences,
    st.lists(st.sampled_from(["Trypsin", "V8-E", "Asp-N", "Glu-C+P", "PepsinA + P"]), min_size=1),
    st.fixed_dictionaries(
        {
            "missed_cleavages": st.integers(0, 3),
            "semi_specific": st.booleans(),
            "methionine_loss": st.booleans(),
        }
    ),
    st.sampled_from([ANY_MASS, (500.0, 1500.0)]),
)
def test_several_enzymes_and_semi_specific_ends(chains, enzymes, rules, mass_range):
    proteins = as_proteins(chains)
    digestion = Digestion(enzymes, fixed=(), variable=(), mass_range=mass_range, **rules)
    digest = digestion.digest(proteins)
    first = proteins.borders[digest.protein] + 1
    spans = digest.peptides.starts - first, digest.peptides.ends - first
    expected = [
        (number, start, end, missed)
        for number, chain in enumerate(chains)
        for start, end, missed in plain_peptides(chain, enzymes, **rules)
        if mass_range[0] <= bare_mz(chain[start:end]) <= mass_range[1]
    ]
    assert sorted(zip(digest.protein, *spans, digest.missed_cleavages, strict=True)) == expected
    assert Digestion(digestion.enzyme).enzyme == Digestion(enzymes[::-1]).enzyme == digestion.enzyme


def bare_mz(peptide):
    return pyopenms.AASequence.fromString(peptide).getMonoWeight() + PROTON


RIVALS = [
    *("Pyro-carbamidomethyl (N-term C)", "Ammonia-loss (N-term C)", "Propionamide (C)"),
    *("Gln->pyro-Glu (N-term Q)", "Deamidated (Q)", "Acetyl (N-term)", "+11.1234 (C-term)"),
    *("Met->Hsl (C-term M)", "Oxidation (M)", "Dioxidation (M)", "Oxidation (P)", "Oxidation (C)"),
]


@settings(max_examples=300)
@given(
    st.text("CQMP", min_size=2, max_size=5),
    st.sampled_from(
        [(), ("CAM",), ("CAM", "pyro-CAM", "pyro-Glu"), ("homoserine lactone", "+5.4321 (Q)")]
    ),
    st.lists(st.sampled_from(RIVALS), max_size=6, unique=True),
    st.integers(0, 4),
)
def test_forms_are_those_of_every_placement_once(peptide, fixed, variable, max_variable):
    fixed = [find_modification(name) for name in fixed]
    variable = [m for m in map(find_modification, variable) if m not in fixed]
    found = forms(
        peptide,
        fixed=[m.name for m in fixed],
        variable=[m.name for m in variable],
        max_variable=max_variable,
        methionine_loss=False,
    )
    shifts = sorted(shift for _, shift in plain_shifts(peptide, fixed, variable, max_variable))
    assert [mz - bare_mz(peptide) for _, mz in found] == pytest.approx(shifts, abs=1e-5)


@settings(max_examples=200)
@given(
    st.text("CQMPK", min_size=2, max_size=12),
    st.sampled_from(
        [
            ("CAM", "pyro-CAM", "pyro-Glu"),
            ("homoserine lactone", "-60.4321 (Q)"),
            ("+300.4321 (C)", "+200.4321 (M)", "+229.1629 (N-term)"),
        ]
    ),
    st.lists(st.sampled_from(RIVALS), max_size=3, unique=True),
    st.integers(0, 3),
    st.booleans(),
    st.data(),
)
def test_a_narrow_mass_range_loses_no_form(chain, fixed, variable, most, semi_specific, data):
    variable = [n for n in variable if find_modification(n) not in map(find_modification, fixed)]
    rules = Digestion(
        fixed=fixed,
        variable=variable,
        max_variable=most,
        semi_specific=semi_specific,
        mass_range=ANY_MASS,
    )
    every = rules.digest(as_proteins([chain])).mz
    low = data.draw(st.sampled_from(every.tolist()))
    found = replace(rules, mass_range=(low, low + 0.5)).digest(as_proteins([chain])).mz
    assert found.tolist() == every[(every >= low) & (every <= low + 0.5)].tolist()


@pytest.mark.parametrize("ring", ["Pyro-carbamidomethyl (N-term C)", "Ammonia-loss (N-term C)"])
def test_an_alkylated_first_cysteine_loses_ammonia_by_either_name(ring):
    masses = [mz for _, mz in forms("CAAAK", variable=(ring,))]
    assert masses == pytest.approx([503.228, 520.255], abs=1e-3)


@pytest.mark.parametrize(
    ("typed", "stored"),
    [
        *((name, name) for name in ENZYMES),
        ("LysC", "Lys-C"),
        ("Asp N", "Asp-N"),
        ("endoproteinase gluc", "Glu-C"),
        ("Glu-C/P", "staphylococcal protease/D"),
        ("Trypsin/Lys-C", "Trypsin + Lys-C"),
        ("glu-c+p+pepsinA+P + trypsin/p", "Trypsin/P + Glu-C+P + PepsinA + P"),
        (["GluC", "Trypsin", "trypsin"], "Trypsin + Glu-C"),
    ],
)
def test_spellings_of_enzymes(typed, stored):
    assert Digestion(typed).enzyme == stored


def test_glu_c_cuts_after_glutamate_only():
    found = forms("ADAEGEPAEK", enzyme="Glu-C", missed_cleavages=0)
    assert [peptide for peptide, _ in found] == ["ADAE", "GEPAE", "K"]


@pytest.mark.parametrize(
    ("typed", "stored"),
    [
        ("+57.02 (C)", ["Carbamidomethyl (C)"]),
        ("57,02 Da (c)", ["Carbamidomethyl (C)"]),
        ("+57 (C)", ["Carbamidomethyl (C)"]),
        ("+16 (M)", ["Oxidation (M)"]),
        ("+79.97 (S, T)", ["Phospho (S)", "Phospho (T)"]),
        ("+79.96 (S)", ["Mass+79.9600 (S)"]),
        ("+57.0200 (C)", ["Mass+57.0200 (C)"]),
        ("-17.03 (N-term Q)", ["Gln->pyro-Glu (N-term Q)"]),
        ("+42.01 (protein nterm)", ["Acetyl (Protein N-term)"]),
        ("+1.23456 (Protein C-term K)", ["Mass+1.2346 (Protein C-term K)"]),
        ("Hydroxyproline", ["Oxidation (P)"]),
        ("oxidized methionine", ["Oxidation (M)"]),
        ("pyroglu (N-term Q)", ["Gln->pyro-Glu (N-term Q)"]),
        ("Deamidation (NQ)", ["Deamidated (N)", "Deamidated (Q)"]),
    ],
)
def test_spellings_of_modifications(typed, stored):
    assert list(Digestion(fixed=(), variable=(typed,)).variable) == stored


def test_every_everyday_name_means_an_entry_of_unimod():
    for name, words in COMMON_NAMES.items():
        assert {find_modification(word).name for word in words} == {name}
    assert set(COMMON_TITLES) <= {modification.title for modification in all_modifications()}


@given(
    st.floats(1, 300),
    st.integers(2, 6),
    st.sampled_from(["C", "K", "N-term", "C-term K", "Protein N-term"]),
)
def test_a_mass_keeps_to_its_digits_and_is_found_by_its_name(mass, decimals, site):
    modification = find_modification(f"{mass:+.{decimals}f} ({site})")
    assert modification.monoisotopic_shift == pytest.approx(mass, abs=2 * 0.1 ** min(decimals, 4))
    assert find_modification(modification.name) == modification


def test_a_digest_past_the_limit_is_refused_before_it_is_indexed(example, monkeypatch):
    proteins, digestion = read_fasta([example / "proteins.fasta"]), Digestion(semi_specific=True)
    n_forms = len(digestion.digest(proteins).mz)
    assert digestion.estimate_forms(proteins) == pytest.approx(n_forms, rel=0.1)
    monkeypatch.setattr(indexing, "MOST_FORMS", n_forms // 2)
    with pytest.raises(InputError, match="would have about"):
        indexing.build_index(proteins, digestion, None)


@pytest.mark.parametrize(
    ("arguments", "shown", "left_out"),
    [
        (["enzymes"], "after K R, not before P", "Oxidation"),
        (["enzymes", "gluc"], "V8-DE", "Trypsin"),
        (["modifications"], "hydroxyproline", "Sulfo"),
        (["modifications", "--all"], "Sulfo (Y)", "Trypsin"),
        (["modifications", "hydroxyproline"], "Oxidation (P)", "Oxidation (M)"),
        (["modifications", "17.03"], "Gln->pyro-Glu", "Oxidation"),
    ],
)
def test_names_can_be_looked_up(run, arguments, shown, left_out):
    status, output, _ = run(*arguments)
    assert not status
    assert shown in output
    assert left_out not in output
