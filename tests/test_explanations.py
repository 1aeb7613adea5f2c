"""Explanations of simulated peaks, whose masses come from pyopenms."""

import numpy as np
import pandas as pd
import pyopenms
import pytest
from simulate import TRYPSIN, random_proteins, write_fasta

from msensemble import Spectrum, combine, identify, read_results, write_results

PROTEINS = random_proteins(np.random.default_rng(3), 60)
SIGNAL = "MGWSCIILFLVATATGVHS"
TAIL = "WQQGNVFSLSPGK"
CORE = PROTEINS["SIM001"][1:] + "KEEQYNSTYRIYPTNGYTR"
SECRETED = f"{SIGNAL}EVQLVESGGGLVQPGGSLR{CORE}{TAIL}"


def weigh(sequence, extra="", alkylated=True, average=False):
    text = sequence.replace("C", "C(Carbamidomethyl)") if alkylated else sequence
    formula = pyopenms.AASequence.fromString(text).getFormula() + pyopenms.EmpiricalFormula(extra)
    return (formula.getAverageWeight() if average else formula.getMonoWeight()) + 1.007276


def cut(sequence, enzyme="Trypsin", missed=0, lengths=(7, 28)):
    digestion, peptides = pyopenms.ProteaseDigestion(), []
    digestion.setEnzyme(enzyme)
    digestion.setMissedCleavages(missed)
    digestion.digest(pyopenms.AASequence.fromString(sequence), peptides, *lengths)
    return [peptide.toString() for peptide in peptides]


def spot(masses, name="spot", seed=0, ppm=4):
    mz = np.unique(masses)
    mz = np.sort(mz * (1 + 1e-6 * np.random.default_rng(seed).normal(0, ppm, len(mz))))
    return Spectrum(mz, np.full(len(mz), 100.0), name)


def strays(random, count):
    return 1.000495 * random.integers(800, 3000, count) + random.normal(0, 0.05, count)


def row_at(result, mz):
    return result.peaks.loc[(result.peaks.mz - mz).abs().idxmin()]


@pytest.fixture(scope="module")
def fasta(tmp_path_factory):
    path = tmp_path_factory.mktemp("explanations") / "proteins.fasta"
    others = {name: sequence for name, sequence in PROTEINS.items() if name != "SIM001"}
    write_fasta(others | {"SECRETED": SECRETED}, path)
    return path


@pytest.fixture(scope="module")
def plate(fasta):
    """Methyl esters, sodium salts, a label that no list has, and stray peaks."""
    random, spots, truth = np.random.default_rng(0), [], {}
    for name in list(PROTEINS)[1:41]:
        peptides = cut(PROTEINS[name])
        masses = dict.fromkeys(map(weigh, peptides), "peptide")
        for peptide in peptides:
            if "E" in peptide and random.random() < 0.3:
                masses[weigh(peptide, "CH2")] = "methyl ester"
            if random.random() < 0.1:
                masses[weigh(peptide, "H-1Na1")] = "sodium salt"
            if "Y" in peptide and random.random() < 0.4:
                masses[weigh(peptide, "H-1I1")] = ""
        masses |= dict.fromkeys(strays(random, 10), "")
        masses = {mz: masses[mz] for mz in sorted(masses) if 701 < mz < 3999}
        spots.append(spot(list(masses), name, seed=len(spots)))
        truth[name] = list(masses.values())
    result = identify(spots, fasta, contaminants=False, plate_background=False)
    return result, result.peaks.assign(truth=np.concatenate(list(truth.values())))


def test_threads_change_no_table_and_no_file(plate, fasta, tmp_path, monkeypatch):
    monkeypatch.setattr("msensemble_plugins.analyses.batch.FEWEST_PEAKS_FOR_THREADS", 0)
    spots = [
        Spectrum(peaks.mz.to_numpy(), peaks.intensity.to_numpy(), name)
        for name, peaks in plate[1].groupby("spectrum")
    ]
    one, three = (identify(spots, fasta, threads=threads) for threads in (1, 3))
    assert (one.peaks.kind == "salt").any()
    for name, table in one.tables.items():
        pd.testing.assert_frame_equal(table, three.tables[name], check_exact=True)
    write_results(one, tmp_path / "one")
    write_results(three, tmp_path / "three")
    for name in "report.html", "results.mzTab", "peaks.tsv":
        assert (tmp_path / "one" / name).read_bytes() == (tmp_path / "three" / name).read_bytes()


def test_common_chemistry_is_found_and_few_explanations_are_false(plate):
    _, peaks = plate
    for words in "methyl ester", "sodium salt":
        assert (peaks.explanation[peaks.truth == words] == words).mean() > 0.85
    shown = peaks[~peaks.kind.isin(["", "peptide"])]
    assert (shown.explanation != shown.truth).mean() < 0.08
    assert shown.q_value.max() <= 0.05


def test_an_explanation_names_its_peptide_and_parent(plate):
    result, peaks = plate
    salts = peaks[(peaks.explanation == "sodium salt") & (peaks.truth == "sodium salt")]
    parents = peaks.set_index(["spectrum", "peak"])
    for row in salts.itertuples():
        assert result.sequences[row.protein][row.start - 1 : row.end] == row.sequence
        error = 1e6 * (row.calibrated_mz / weigh(row.sequence, "H-1Na1") - 1)
        assert row.error_ppm == pytest.approx(error, abs=0.3)
        assert parents.explanation[row.spectrum, row.parent_peak] == "peptide"
    assert len(salts) > 30


def test_the_open_search_finds_a_label_with_its_residue(plate):
    shifts = plate[0].tables["shifts"]
    assert sorted(shifts["shift"]) == pytest.approx([14.016, 21.982, 125.897], abs=0.005)
    iodine = shifts.loc[shifts["shift"].idxmax()]
    assert (iodine.residue, iodine.unimod) == ("Y", "Iodo")


def test_the_chemistry_is_summed_up(plate):
    share = plate[0].tables["chemistry"].set_index("chemistry").share
    assert share["salts"] == pytest.approx(0.1, abs=0.03)
    assert 0.15 < share["methylated"] < 0.3
    assert share["overalkylated"] < 0.01


def test_stray_peaks_alone_stay_unexplained(fasta):
    random = np.random.default_rng(1)
    spots = [
        spot([*map(weigh, cut(PROTEINS[name])), *strays(random, 20)], name)
        for name in list(PROTEINS)[1:31]
    ]
    result = identify(spots, fasta)
    assert (~result.peaks.kind.isin(["", "peptide"])).sum() < 0.02 * 20 * len(spots)
    assert result.tables["shifts"].empty


@pytest.fixture(scope="module")
def secreted(fasta):
    plain = [p for p in cut(CORE) if p not in ("EEQYNSTYR", "IYPTNGYTR")]
    others = [weigh(p) for p in ("EVQLVESGGGLVQPGGSLR", TAIL[:-1], "IYPTSGYTR")]
    glycans = [weigh("EEQYNSTYR", glycan) for glycan in ("C56H92N4O39", "C62H102N4O44")]
    return identify(spot([*map(weigh, plain), *others, *glycans]), fasta)


def test_one_spot_shows_its_mature_chain(secreted):
    (chain,) = secreted.tables["chains"].itertuples()
    assert (chain.start, chain.end) == (len(SIGNAL) + 1, len(SECRETED) - 1)
    assert (chain.n_terminus, chain.c_terminus) == (
        "after a signal peptide",
        "without its last K or R",
    )
    sure = secreted.peaks.query("kind not in ('', 'substitution')")
    covered = {place for row in sure.itertuples() for place in range(row.start, row.end + 1)}
    assert chain.coverage == pytest.approx(len(covered) / (len(SECRETED) - len(SIGNAL) - 1))


def test_glycans_and_substitutions_are_named(secreted):
    (chain,) = secreted.tables["chains"].itertuples()
    assert set(chain.glycans.split("; ")) == {f"EEQYNSTYR: N-glycan G{n}F" for n in (0, 1)}
    assert chain.substitutions == "IYPTNGYTR: substitution N→S (a guess)"
    assert not secreted.proteins.relative.any()


def test_a_doubtful_peak_moves_no_end(fasta, monkeypatch):
    monkeypatch.setattr("msensemble_plugins.analyses.chains.SURE_Q_VALUE", -1)
    peptides = [*cut(CORE)[1:], "EVQLVESGGGLVQPGGSLR", TAIL[:-1]]
    (chain,) = identify(spot(list(map(weigh, peptides))), fasta).tables["chains"].itertuples()
    assert (chain.start, chain.end) == (1, len(SECRETED))
    assert chain.n_terminus == "not sure; one peak suggests: after a signal peptide"
    assert chain.c_terminus == "not sure; one peak suggests: without its last K or R"


def test_a_match_in_a_signal_peptide_does_not_show_that_it_was_kept(fasta):
    peptides = [SECRETED[:38], *cut(CORE)[1:]]
    result = identify(spot(list(map(weigh, peptides))), fasta, mass_range=(700, 5000))
    assert result.peptides.query("matched").start.min() == 1
    assert result.tables["chains"].n_terminus.item().startswith("not sure; a match lies in")


def test_a_side_product_of_a_background_peak_names_that_peak(fasta):
    trypsin = [842.5094, 1045.5637, 2211.1040]
    spots = [
        spot([*map(weigh, cut(PROTEINS[name])), *trypsin, 2211.1040 + 57.0215], name)
        for name in list(PROTEINS)[1:4]
    ]
    peaks = identify(spots, fasta).peaks
    children = peaks[peaks.explanation.str.startswith("background peak")]
    parents = peaks.set_index(["spectrum", "peak"]).mz
    assert len(children)
    for child in children.itertuples():
        assert parents[child.spectrum, child.parent_peak] == pytest.approx(2211.104, abs=0.1)


def test_a_chain_is_whole_unless_a_peak_shows_its_end(fasta):
    (chain,) = identify(spot(list(map(weigh, cut(CORE)[1:]))), fasta).tables["chains"].itertuples()
    assert (chain.start, chain.end) == (1, len(SECRETED))
    assert chain.n_terminus == chain.c_terminus == "not seen"


def test_disulfides_are_sought_only_if_cysteines_are_free(tmp_path):
    one, other = "GYSLGNWVCAAK", "TFESCNFNTQATNR"
    base = PROTEINS["SIM002"].replace("C", "A") + "K"
    write_fasta(
        {"LINKED": base + one + other, **PROTEINS} | {"SIM002": "MK"}, tmp_path / "db.fasta"
    )
    pair = weigh(one, alkylated=False) + weigh(other, "H-2", alkylated=False) - 1.007276
    peaks = spot([*map(weigh, cut(base)), pair])
    row = row_at(identify(peaks, tmp_path / "db.fasta", fixed="none"), pair)
    assert (row.sequence, row.explanation) == (
        one,
        f"disulfide to {other} at {len(base + one) + 1}",
    )
    assert row_at(identify(peaks, tmp_path / "db.fasta"), pair).kind != "disulfide"


def test_further_missed_and_irregular_cleavages(fasta):
    sequence = PROTEINS["SIM003"]
    twice = [p for p in cut(sequence, missed=2) if p not in cut(sequence, missed=1)][:5]
    pieces = [p[p.index("F") + 1 :] for p in cut(sequence) if "F" in p[:-8] and "FP" not in p]
    result = identify(
        spot([weigh(p) for p in cut(sequence) + twice + pieces]), fasta, missed_cleavages=1
    )
    for peptides, words in (twice, "further missed cleavage"), (pieces, "cleavage after F"):
        rows = [row_at(result, weigh(peptide)) for peptide in peptides]
        assert rows and [row.sequence for row in rows] == peptides
        assert all(row.explanation.startswith(words) for row in rows)


def test_background_is_named_even_with_no_protein(fasta):
    ladder = 18.010565 + 22.98922 + 44.026215 * np.arange(20, 28)
    result = identify(spot([*TRYPSIN, *ladder, 861.0794, 877.0533]), fasta)
    assert not result.proteins.identified.any()
    assert row_at(result, TRYPSIN[0]).explanation == "porcine trypsin VATVSLPR"
    assert row_at(result, 877.05).kind == "matrix"
    assert {row_at(result, mz).explanation for mz in ladder} == {"polyethylene glycol ladder"}


def test_a_stated_tolerance_holds_for_explanations(fasta):
    noisy = [spot(TRYPSIN, name=str(seed), seed=seed, ppm=10) for seed in range(8)]
    assert identify(noisy, fasta).peaks.error_ppm.abs().max() > 5
    assert 2 < identify(noisy, fasta, tolerance=5).peaks.error_ppm.abs().max() <= 5


def test_calibrants_are_named_by_the_kind_of_masses_searched(fasta):
    light = np.array([951.234, 1333.777, 1801.111, 2222.555, 2750.987])
    heavy = light * 1.00064
    settings = {"calibrants": light, "average_calibrants": heavy, "average_masses": True}
    peaks = identify([spot(heavy, str(n), n, ppm=20) for n in range(4)], fasta, **settings).peaks
    assert set(peaks.explanation) == {"calibrant"}
    assert peaks.error_ppm.abs().max() < 100


def test_average_masses(fasta):
    spots, salts = [], []
    for name in list(PROTEINS)[1:13]:
        peptides = cut(PROTEINS[name])
        own = [weigh(peptide, "H-1K1", average=True) for peptide in peptides[::4]]
        masses = [*(weigh(peptide, average=True) for peptide in peptides), *own]
        spots.append(spot(masses, name, seed=len(spots), ppm=60))
        salts += own
    peaks = identify(spots, fasta, average_masses=True).peaks
    found = peaks[peaks.explanation == "potassium salt"]
    assert 0.7 * len(salts) < len(found) <= len(salts)
    assert abs(found.error_ppm.median()) < 25


@pytest.mark.parametrize(
    "settings",
    [
        {"semi_specific": True},
        {"enzyme": "unspecific cleavage"},
        {"variable": "none"},
        {"scorer": "poisson"},
    ],
)
def test_other_settings(settings, tmp_path):
    write_fasta(dict(list(PROTEINS.items())[:5]), tmp_path / "few.fasta")
    peptides = cut(PROTEINS["SIM004"])
    peaks = spot([*map(weigh, peptides), *(weigh(p, "H-1Na1") for p in peptides[:6])])
    result = identify(peaks, tmp_path / "few.fasta", **settings)
    assert (result.peaks.explanation == "peptide").any() == result.proteins.identified.any()
    assert result.proteins.relative.dtype == bool
    if "enzyme" in settings:  # one that cuts anywhere misses no site
        assert not result.tables["chemistry"].query("chemistry == 'miscleaved'").possible.any()


def test_the_tables_are_stored_and_pooled(secreted, tmp_path):
    write_results(secreted, tmp_path)
    again = read_results(tmp_path)
    assert again.peaks.explanation.tolist() == secreted.peaks.explanation.tolist()
    pooled = combine({"one": again, "two": again}).tables
    assert pooled["chains"].spectrum.tolist() == ["one/spot", "two/spot"]
    assert set(pooled["chemistry"].batch) == {"one", "two"}


def test_coverage_is_pooled_over_enzymes(fasta, tmp_path, run):
    sequence, covered = PROTEINS["SIM005"], set()
    for folder, enzyme in ("trypsin", "Trypsin"), ("aspn", "Asp-N"):
        result = identify(spot(list(map(weigh, cut(sequence, enzyme)))), fasta, enzyme=enzyme)
        write_results(result, tmp_path / folder)
        for row in result.peptides.query("matched and identified").itertuples():
            covered |= set(range(row.start, row.end + 1))
    output = tmp_path / "coverage.tsv"
    assert run("coverage", tmp_path / "trypsin", tmp_path / "aspn", "-o", output)[0] == 0
    (row,) = pd.read_csv(output, sep="\t").itertuples()
    assert (row.protein, row.enzymes, row.spectra) == ("SIM005", "Trypsin; Asp-N", 2)
    assert row.best_coverage < row.coverage == pytest.approx(len(covered) / len(sequence), abs=1e-3)
    gaps = [map(int, gap.split(" to ")) for gap in row.gaps.split("; ")]
    missing = {place for first, last in gaps for place in range(first, last + 1)}
    assert missing == set(range(1, len(sequence) + 1)) - covered


def test_coverage_refuses_another_folder(tmp_path, run):
    status, _, errors = run("coverage", tmp_path)
    assert status == 1 and "not a folder that identify wrote" in errors


def test_a_relative_is_marked_and_a_faint_digest_of_the_entry_is_not(fasta):
    random, spots = np.random.default_rng(2), []
    for name in list(PROTEINS)[1:21]:
        letters = np.array(list(PROTEINS[name]))
        differs = (random.random(len(letters)) < 0.06) & ~np.isin(letters, list("KRP"))
        letters[differs] = random.choice(list("ADEGNSTV"), differs.sum())
        in_arginine = [peptide for peptide in cut(PROTEINS[name]) if peptide.endswith("R")]
        spots += [
            spot(list(map(weigh, cut("".join(letters)))), f"relative of {name}"),
            spot([*map(weigh, in_arginine), *strays(random, 8)], f"faint {name}"),
        ]
    proteins = identify(spots, fasta).proteins
    marked = proteins[proteins.identified].groupby(proteins.spectrum.str.split().str[0]).relative
    assert marked.size().min() >= 15
    assert marked.mean()["relative"] > 0.6
    assert marked.mean()["faint"] <= 0.1
    assert not proteins.relative[~proteins.identified].any()


def test_unknown_residues_and_bare_masses(tmp_path):
    sequence = PROTEINS["SIM006"]
    write_fasta(
        {"ODD": "MX" + sequence[2:100] + "BZU" + sequence[100:] + "X"}, tmp_path / "odd.fasta"
    )
    peaks = spot(list(map(weigh, cut(sequence))))
    for heights in None, np.zeros(len(peaks.mz)):
        result = identify(Spectrum(peaks.mz, heights), tmp_path / "odd.fasta")
        assert result.tables["chains"].protein.tolist() == ["ODD"]
        assert not result.peaks.sequence.str.contains("[XBZ]").any()


def test_real_albumin_starts_after_its_propeptide_and_is_no_rat(data, tmp_path):
    folder = data / "maldi" / "albumins"
    mouse = [folder / "spots" / f"pmf_H{number}.txt" for number in (1, 2, 3)]
    result = identify(mouse, folder / "standards.fasta")
    assert result.tables["chains"].query("protein == 'P07724'").start.tolist() == [25, 25, 25]
    assert not result.proteins.relative.any()
    first = identify(mouse, folder / "standards.fasta", organism="Rattus norvegicus").proteins
    assert first.query("identified and component == 1").relative.sum() >= 2
