"""What the search works out for itself, on simulated peak lists."""

import tomllib
from dataclasses import replace

import numpy as np
import pandas as pd
import pyopenms
import pytest
from plain_digest import plain_forms
from simulate import random_proteins, write_fasta

from msensemble import Spectrum, combine, identify, read_results, write_results
from msensemble.plugin import Declared

PROTEINS = random_proteins(np.random.default_rng(0), 300)
NAMES = list(PROTEINS)
PROTON = 1.007276


@pytest.fixture(scope="module")
def fasta(tmp_path_factory):
    path = tmp_path_factory.mktemp("database") / "simulated.fasta"
    write_fasta(PROTEINS, path)
    return path


def spots(count, error=lambda mz: 0, noise=6, shift=0.0, n_peaks=22, first=0, **rules):
    """Each holds peptides of one protein, and is named after it. `error` is in ppm."""
    random, made = np.random.default_rng(1), []
    rules = {"missed_cleavages": 0, "variable": (), **rules}
    for name in NAMES[first : first + count]:
        mz = np.unique([mz for _, mz in plain_forms(PROTEINS[name], **rules)])
        mz = random.permutation(mz)[:n_peaks] + shift
        made.append(Spectrum(mz * (1 + 1e-6 * random.normal(error(mz), noise, len(mz))), id=name))
    return made


def linear(count, first=0):
    def bent(mz):
        return -1000 - 1000 * np.log(mz / 1400) ** 2

    return spots(count, bent, noise=90, first=first, average_masses=True)


def assert_all_found(result, **columns):
    spectra = result.spectra
    assert spectra.protein.tolist() == spectra.spectrum.tolist()
    assert set(spectra.status) == {"identified"}
    for name, value in columns.items():
        assert set(spectra[name]) == {value}


USUAL = {
    "masses": "monoisotopic",
    "ion": "MH+",
    "cysteine": "Carbamidomethyl (C)",
    "missed_cleavages": 1,
}


@pytest.mark.parametrize("count", [1, 8])
@pytest.mark.parametrize(
    ("made", "expected"),
    [
        ({}, {}),
        ({"shift": -PROTON}, {"ion": "M"}),
        ({"shift": -2 * PROTON}, {"ion": "M-H-"}),
        ({"error": lambda mz: 1950}, {}),
        ({"error": lambda mz: -1950, "shift": -PROTON}, {"ion": "M"}),
        ({"error": lambda mz: 640}, {}),
        ({"average_masses": True}, {"masses": "average"}),
        ({"fixed": ()}, {"cysteine": "free"}),
        ({"fixed": ("Propionamide (C)",)}, {"cysteine": "Propionamide (C)"}),
        ({"missed_cleavages": 2, "n_peaks": 40}, {"missed_cleavages": 2}),
    ],
)
def test_what_is_not_stated_is_worked_out(fasta, count, made, expected):
    result = identify(spots(count, **made), fasta)
    assert_all_found(result, **USUAL | expected)
    assert not result.remarks
    assert result.peptides.error_ppm.abs().median() < 8


@pytest.mark.parametrize("count", [1, 12])
def test_linear_mode_is_recognised_and_its_curve_removed(fasta, count):
    result = identify(linear(count), fasta)
    assert_all_found(result, masses="average", ion="MH+")
    assert result.peptides.error_ppm.std() < 110


@pytest.mark.parametrize(("n_linear", "n_sharp"), [(3, 9), (9, 3)])
def test_lists_of_both_modes_can_be_in_one_batch(fasta, n_linear, n_sharp):
    result = identify(linear(n_linear) + spots(n_sharp, first=20), fasta)
    assert_all_found(result)
    assert result.spectra.masses.tolist() == ["average"] * n_linear + ["monoisotopic"] * n_sharp


def test_one_spot_may_lie_far_from_the_others(fasta):
    assert_all_found(identify(spots(8) + spots(1, lambda mz: 1400, first=20), fasta))


@pytest.mark.parametrize(
    ("made", "stated", "column", "words"),
    [
        ({"fixed": ()}, {"fixed": "Carbamidomethyl (C)"}, "cysteine", "cysteine is free"),
        ({"shift": -PROTON}, {"ion": "MH+"}, "ion", "the ion is M,"),
        ({"average_masses": True}, {"average_masses": False}, "masses", "masses are average"),
        ({"missed_cleavages": 2}, {"missed_cleavages": 1}, "missed_cleavages", "two missed"),
        ({"noise": 15}, {"tolerance": 10}, "ion", "the tolerance should be"),
    ],
)
def test_what_is_stated_is_obeyed_with_a_remark(fasta, made, stated, column, words):
    result = identify(spots(8, **made), fasta, **stated)
    assert set(result.spectra[column]) == {USUAL[column]}
    assert any(words in remark for remark in result.remarks)


@pytest.mark.parametrize(
    ("made", "variable", "cysteine"),
    [
        ((), "Propionamide (C)", "free"),
        (("Carbamidomethyl (C)",), "Propionamide (C)", "Carbamidomethyl (C)"),
        (("Carbamidomethyl (C)",), "Carbamidomethyl (C)", "free"),
        (("Propionamide (C)",), "Carbamidomethyl (C)", "Propionamide (C)"),
    ],
)
def test_a_variable_state_of_cysteine_leaves_the_other_open(fasta, made, variable, cysteine):
    result = identify(spots(8, fixed=made), fasta, variable=variable)
    assert_all_found(result, cysteine=cysteine)
    assert (result.peaks.explanation == "peptide").mean() > 0.95


def test_auto_opens_a_setting_that_a_run_file_states(fasta, tmp_path):
    (tmp_path / "run.toml").write_text('fixed = ["Carbamidomethyl (C)"]')
    result = identify(spots(4, fixed=()), fasta, config=tmp_path / "run.toml", fixed=["auto"])
    assert_all_found(result, cysteine="free")


def test_any_stated_state_of_cysteine_can_be_contradicted(fasta):
    stated = {"fixed": "Carboxymethyl (C)"}
    (remark,) = identify(spots(8), fasta, **stated).remarks
    assert "cysteine is carbamidomethyl, but the search used carboxymethyl" in remark
    assert not identify(spots(8, fixed=("Carboxymethyl (C)",)), fasta, **stated).remarks


def test_a_list_of_low_resolution_can_be_stated_to_be_monoisotopic(fasta):
    lists = [replace(spot, declared=Declared(resolution=1500)) for spot in spots(4, noise=40)]
    result = identify(lists, fasta, average_masses=False)
    assert_all_found(result, masses="monoisotopic")
    assert not result.remarks


def test_masses_of_whole_envelopes_stay_average(fasta):
    lists = [replace(spot, mass_type="average") for spot in linear(4)]
    result = identify(lists, fasta, average_masses=False)
    assert_all_found(result, masses="average")
    assert "can only be average" in result.remarks[0]


def test_a_stated_tolerance_is_a_hard_limit(fasta):
    errors = identify(spots(8, noise=12), fasta, tolerance=10).peptides.error_ppm.abs()
    assert 8 < errors.max() <= 10


def test_a_declared_ion_holds_for_a_spot_too_faint_to_show_it(fasta):
    (faint,) = spots(1, shift=-2 * PROTON, n_peaks=3)
    assert identify(faint, fasta).spectra.ion[0] == "MH+"
    assert identify(replace(faint, declared=Declared("M-H-")), fasta).spectra.ion[0] == "M-H-"


def test_reference_spots_calibrate_one_that_is_too_faint_to_calibrate_itself(fasta):
    standards = np.array([951.234, 1333.777, 1801.111, 2222.555, 2750.987])
    (faint,) = spots(1, lambda mz: 1500, noise=100, n_peaks=3)
    references = [Spectrum(standards * (1 + 1e-6 * ppm), id=str(ppm)) for ppm in (1490, 1500, 1510)]
    result = identify([faint, *references], fasta, calibrants=standards)
    assert result.spectra.offset_ppm.tolist() == pytest.approx([1500] * 4, abs=150)


def test_the_findings_are_said_stored_and_worked_out_anew(run, fasta, tmp_path):
    for name, made in {"a": {"shift": -PROTON, "fixed": ()}, "b": {}}.items():
        np.savetxt(tmp_path / f"{name}.txt", spots(1, **made)[0].mz, "%.4f")
    _, _, said = run("identify", tmp_path / "a.txt", "--fasta", fasta, "-o", tmp_path / "a")
    assert "neutral masses, free cysteine" in said
    assert "neutral masses, free cysteine" in (tmp_path / "a" / "report.html").read_text("utf-8")
    stored = tomllib.loads((tmp_path / "a" / "run.toml").read_text())
    assert (stored["ion"], stored["found"]["ion"], stored["found"]["cysteine"]) == (
        "auto",
        "M",
        "free",
    )
    other = identify(tmp_path / "b.txt", config=tmp_path / "a" / "run.toml")
    write_results(combine([read_results(tmp_path / "a"), other]), tmp_path / "both")
    assert read_results(tmp_path / "both").spectra.ion.tolist() == ["M", "MH+"]


def test_pooled_spectra_are_exported_with_their_own_cysteines(fasta, tmp_path):
    states = {"free": (), "usual": ("Carbamidomethyl (C)",), "gel": ("Propionamide (C)",)}
    parts = {name: identify(spots(3, fixed=fixed), fasta) for name, fixed in states.items()}
    write_results(combine(parts), tmp_path, idxml=True)
    lines = [line.split("\t") for line in (tmp_path / "results.mzTab").read_text().splitlines()]
    (header,) = (line for line in lines if line[0] == "PSH")
    matches = pd.DataFrame([line for line in lines if line[0] == "PSM"], columns=header)
    matches = matches[matches.sequence.str.contains("C")]
    weight = [pyopenms.AASequence.fromString(s).getMonoWeight() + PROTON for s in matches.sequence]
    for accession, shift in {4: 57.02146, 24: 71.03711, 35: 15.99491}.items():
        weight += shift * matches.modifications.str.count(rf"UNIMOD:{accession}\b")
    assert matches.calc_mass_to_charge.astype(float).tolist() == pytest.approx(list(weight))
    declared = {line[1]: line[2] for line in lines if line[0] == "MTD"}
    assert "No fixed" in declared["fixed_mod[1]"]
    assert "Propionamide" in declared["variable_mod[3]"]
    (idxml,) = tmp_path.glob("*.idXML")
    assert "C(Propionamide)" in idxml.read_text()


def test_a_protein_whose_score_favours_its_absence_is_never_identified(tmp_path):
    write_fasta(
        {"giant": "".join(PROTEINS[name] for name in NAMES[100:200])}, tmp_path / "db.fasta"
    )
    result = identify(spots(60), tmp_path / "db.fasta")
    absent = result.proteins.query("score <= 0")
    assert len(absent) > 30
    assert (absent.expect >= 1).all()
    assert result.peptides.merge(absent[["spectrum"]]).matched.all()


@pytest.fixture(scope="module")
def dirty_fasta(tmp_path_factory):
    path = tmp_path_factory.mktemp("database") / "dirty.fasta"
    headers = {
        NAMES[0]: "sp|TRYP_PIG|",
        NAMES[1]: "sp|P04264|K2C1_HUMAN Keratin, type II cytoskeletal 1",
        NAMES[2]: "sp|P02769|ALBU_BOVIN Albumin",
        NAMES[3]: "X1 Trypsin inhibitor",
    }
    write_fasta({headers.get(name, name): sequence for name, sequence in PROTEINS.items()}, path)
    return path


def mixed(*parts):
    return Spectrum(np.concatenate([spots(1, first=n, n_peaks=size)[0].mz for n, size in parts]))


def test_contaminants_are_marked_listed_last_and_no_success(dirty_fasta):
    batch = [mixed((0, 20)), mixed((0, 20), (9, 9)), mixed((1, 8)), mixed((1, 12), (10, 12))]
    result = identify(batch, dirty_fasta, max_components=1)
    assert result.spectra.status.tolist() == ["contaminant", "identified"] * 2
    assert result.spectra.protein.tolist() == ["TRYP_PIG", NAMES[9], "P04264", NAMES[10]]
    second = result.proteins.query("identified and spectrum == '2'")
    assert second.contaminant.tolist() == [False, True]
    again = combine([result]).proteins
    assert again.q_value.tolist() == pytest.approx(result.proteins.q_value.tolist())


def test_the_terminal_names_a_contaminant_that_is_alone(run, dirty_fasta, tmp_path):
    np.savetxt(tmp_path / "a.txt", np.sort(mixed((0, 20)).mz), "%.4f")
    _, _, said = run("identify", tmp_path / "a.txt", "--fasta", dirty_fasta, "-o", tmp_path / "a")
    assert "only contaminants were found: 1 (TRYP_PIG)" in said


def test_a_keratin_or_albumin_that_is_the_sample_is_named(dirty_fasta):
    result = identify([mixed((1, 22)), mixed((2, 8)), mixed((3, 8))], dirty_fasta)
    assert result.spectra.protein.tolist() == ["P04264", "P02769", "X1"]
    assert set(result.spectra.status) == {"identified"}


def test_an_albumin_that_comes_with_many_proteins_is_a_contaminant(dirty_fasta):
    result = identify([mixed((2, 9), (n, 20)) for n in range(10, 14)], dirty_fasta)
    assert result.proteins.query("identified").contaminant.tolist() == [False, True] * 4


@pytest.mark.parametrize("name", ["B part", "B Isoform 2 of the whole"])
def test_the_whole_protein_is_preferred_to_a_part_that_lacks_nothing_seen(tmp_path, name):
    part = PROTEINS[NAMES[0]] + "R"
    tail = "A" + PROTEINS[NAMES[1]][: len(part) // 2 if "part" in name else None]
    write_fasta({name: part, "A whole": part + tail}, tmp_path / "db.fasta")
    (spot,) = spots(1)
    best = identify(spot, tmp_path / "db.fasta").proteins.iloc[0]
    assert (best.protein, best.group) == ("A", "B")


def test_the_group_holds_every_protein_that_is_not_clearly_worse(tmp_path):
    own = PROTEINS[NAMES[0]]
    # R and GV differ by 0.011 Da, so half of the twins lack one mass, and match it as well.
    entries = {f"twin{n}": own + "R" + "G" * 40 + ("R", "GV")[n % 2] for n in range(40)}
    entries["far"] = own[: len(own) // 2]
    write_fasta(entries, tmp_path / "db.fasta")
    mz = np.append(spots(1, n_peaks=12)[0].mz, PROTON + 18.01056 + 57.02146 * 40 + 156.1)
    best = identify(Spectrum(mz), tmp_path / "db.fasta").proteins.iloc[0]
    assert {best.protein, *best.group.split(";")} == set(entries) - {"far"}
