"""The search as a laboratory uses it, on simulated peak lists."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from plain_digest import plain_forms
from simulate import TRYPSIN, random_proteins, spot_peaks, write_fasta

from msensemble import InputError, PeakList, Spectrum, identify

PROTEINS = random_proteins(np.random.default_rng(0), 300)
NAMES = list(PROTEINS)
SCORERS = ["intensity", "intensity(uses_predictions=False)", "poisson", "mowse"]


@pytest.fixture(scope="module")
def fasta(tmp_path_factory):
    path = tmp_path_factory.mktemp("database") / "simulated.fasta"
    write_fasta(PROTEINS, path)
    return path


@pytest.fixture
def random():
    return np.random.default_rng(1)


def spot(random, *names):
    """Named after what it holds."""
    return Spectrum(*spot_peaks(random, [PROTEINS[name] for name in names]), "+".join(names))


def digest(name, **rules):
    return np.unique([mz for _, mz in plain_forms(PROTEINS[name], **rules)])


def noise(random, n_peaks):
    mz = 1.000495 * random.choice(np.arange(800, 3000), n_peaks, replace=False)
    return Spectrum(random.normal(mz, 0.05), random.lognormal(5, 1, n_peaks))


def found(result):
    hits = result.proteins.query("identified").groupby("spectrum").protein.agg(sorted)
    return [hits.get(name, []) for name in result.spectra.spectrum]


@pytest.mark.parametrize("scorer", SCORERS)
def test_every_scorer_finds_single_proteins_and_mixtures(random, fasta, scorer):
    contents = [NAMES[:1], NAMES[1:3], NAMES[3:6]]
    spots = [spot(random, *names) for names in contents] + [noise(random, 30)]
    assert found(identify(spots, fasta, scorer=scorer)) == [*contents, []]


def test_the_number_of_components_can_be_limited(random, fasta):
    result = identify(spot(random, *NAMES[:3]), fasta, max_components=2)
    assert result.proteins.groupby("component")["rank"].max().index.tolist() == [1, 2]


def test_the_tables_agree_with_each_other_and_with_the_sequence(random, fasta):
    result = identify(spot(random, NAMES[0]), fasta)
    best, matched, sequence = (
        result.proteins.iloc[0],
        result.peptides.query("matched"),
        PROTEINS[NAMES[0]],
    )
    assert result.peptides.mz.tolist() == pytest.approx(
        sorted(mz for _, mz in plain_forms(sequence)), abs=1e-4
    )
    assert [sequence[row.start - 1 : row.end] for row in matched.itertuples()] == list(
        matched.sequence
    )
    covered = {at for row in matched.itertuples() for at in range(row.start, row.end + 1)}
    assert best.coverage == pytest.approx(len(covered) / len(sequence))
    assert best.matched_peptides == len(matched)
    assert matched.error_ppm.abs().median() < 8
    own, sample = result.peaks.query("component == 1"), result.peaks.query("not background")
    assert set(own.mz) == set(matched.observed_mz)
    assert best.intensity_explained == pytest.approx(own.intensity.sum() / sample.intensity.sum())
    assert result.proteins.identified.tolist() == [True] + [False] * (len(result.proteins) - 1)


def test_neither_threads_nor_the_unit_of_intensity_change_a_result(random, fasta):
    spots = [spot(random, name) for name in NAMES[:4]]
    scaled = [replace(s, intensity=s.intensity * 1e-6) for s in spots]
    one, two = identify(spots, fasta, threads=1), identify(scaled, fasta, threads=2)
    pd.testing.assert_frame_equal(one.proteins, two.proteins)


def test_masses_alone_are_enough(random, fasta):
    bare = replace(spot(random, NAMES[0]), intensity=None)
    flat = replace(bare, intensity=np.ones(len(bare.mz)), id="flat")
    result = identify([bare, flat], fasta)
    assert found(result) == [NAMES[:1]] * 2
    assert result.proteins.query("identified").score.nunique() == 1


def test_heights_that_contradict_the_model_still_identify(random, fasta):
    usual = spot(random, NAMES[0])
    result = identify([usual, Spectrum(usual.mz, 1 / usual.intensity, "inverted")], fasta)
    assert found(result) == [NAMES[:1]] * 2
    assert result.proteins.query("identified").score.is_monotonic_decreasing


@pytest.mark.parametrize(
    "rules",
    [
        {"enzyme": "Lys-C", "fixed": ()},
        {"enzyme": "Asp-N", "fixed": ("Propionamide (C)",)},
        {"enzyme": "Chymotrypsin", "missed_cleavages": 2},
        {"fixed": ("Dimethyl (K)", "Dimethyl (N-term)")},
    ],
)
def test_other_enzymes_and_modifications(random, fasta, rules):
    peaks = Spectrum(random.choice(digest(NAMES[0], **rules), 14, replace=False) * (1 + 90e-6))
    right, tryptic = identify(peaks, fasta, **rules), identify(peaks, fasta)
    assert found(right) == [NAMES[:1]]
    # Some Lys-C peptides are tryptic too.
    assert right.peptides.matched.sum() > 1.5 * tryptic.peptides.matched.sum()


def test_a_variable_modification_is_reported_on_its_peptide(fasta):
    plain = digest(NAMES[0], variable=(), missed_cleavages=0)
    modified = np.setdiff1d(
        digest(NAMES[0], variable=["Phospho (Y)"], max_variable=1, missed_cleavages=0), plain
    )
    result = identify(Spectrum(np.append(plain, modified[0])), fasta, variable="Phospho (Y)")
    (row,) = result.peptides.query("matched and modifications != ''").itertuples()
    assert (row.modifications, row.mz) == ("Phospho (Y)", pytest.approx(modified[0]))


def test_linear_mode_is_searched_with_average_masses(random, fasta):
    mz = digest(NAMES[0], average_masses=True, missed_cleavages=0, variable=())
    mz *= 1 + random.normal(300e-6, 100e-6, len(mz))
    axis = np.arange(700, 4000, 0.1)
    humps = np.exp(-0.5 * ((axis[:, None] - mz) / (mz / 1200)) ** 2).sum(axis=1)
    profile = Spectrum(axis, random.poisson(20 + 800 * humps).astype(float), "linear")

    assert found(identify(Spectrum(mz), fasta, average_masses=True)) == [NAMES[:1]]
    assert identify(profile, fasta).spectra.masses[0] == "average"
    mixed = identify([spot(random, NAMES[1]), profile, spot(random, NAMES[2])], fasta)
    assert found(mixed) == [[NAMES[1]], [NAMES[0]], [NAMES[2]]]
    assert mixed.spectra.masses.tolist() == ["monoisotopic", "average", "monoisotopic"]


@pytest.mark.parametrize(("offset", "slope"), [(300, 0), (-300, 40), (0, -50)])
@pytest.mark.parametrize("standards", [TRYPSIN, []], ids=["trypsin", "no calibrant"])
def test_calibration_needs_no_setting(random, fasta, offset, slope, standards):
    mz = np.append(digest(NAMES[0], missed_cleavages=0), standards)
    error = random.normal(offset + slope * (mz - 1600) / 1000, 4)
    result = identify(Spectrum(mz * (1 + 1e-6 * error)), fasta)
    about = result.spectra.iloc[0]
    assert found(result) == [NAMES[:1]]
    assert (about.offset_ppm, about.slope_ppm_per_kda) == pytest.approx((offset, slope), abs=5)
    assert about.calibrants == about.background_peaks == len(standards)
    assert about.tolerance_ppm < 25


def test_the_tolerance_follows_the_instrument_unless_it_is_stated(random, fasta):
    def tolerance(ppm, **settings):
        lists = [digest(name, missed_cleavages=0) for name in NAMES[:6]]
        spots = [Spectrum(mz * random.normal(1, 1e-6 * ppm, len(mz))) for mz in lists]
        return identify(spots, fasta, **settings).spectra.tolerance_ppm.median()

    assert tolerance(2) < 8
    assert 45 < tolerance(25) < 80
    assert tolerance(2, tolerance=100) == pytest.approx(100, rel=0.2)


def test_own_calibrants_are_used_and_masked(random, fasta):
    standards = np.array([951.234, 1801.111, 2750.987])
    peaks = Spectrum(np.append(noise(random, 10).mz, standards) * (1 + 150e-6))
    about = identify(peaks, fasta, calibrants=standards).spectra.iloc[0]
    assert (about.calibration, about.calibrants, about.background_peaks) == ("calibrants", 3, 3)
    assert about.offset_ppm == pytest.approx(150, abs=5)


def test_a_salt_of_a_contaminant_is_masked_only_beside_it(fasta):
    salts = np.array([842.5094 + 21.9819, 2211.1040 + 37.9559, 1296.6848 + 21.9819])
    peaks = identify(Spectrum(np.append(TRYPSIN, salts)), fasta).peaks
    assert peaks.mz[~peaks.background].tolist() == [salts[2]]


def test_peaks_that_recur_with_different_proteins_are_background(random, fasta):
    shared = noise(random, 6).mz
    spots = [Spectrum(np.append(digest(n, missed_cleavages=0), shared)) for n in NAMES[:10]]
    for is_sought in True, False:
        peaks = identify(spots, fasta, plate_background=is_sought).peaks
        assert list(peaks.background[peaks.mz.isin(shared)]) == [is_sought] * 60


@pytest.mark.parametrize("n_peptides", [6, 40])
def test_a_protein_that_many_spots_share_is_no_background(random, fasta, n_peptides):
    bait, junk = digest(NAMES[-1], missed_cleavages=0)[:n_peptides], noise(random, 6).mz
    own = [np.append(digest(name, missed_cleavages=0), junk) for name in NAMES[:20]]
    result = identify(
        [Spectrum(np.append(mz, bait[: 40 * (n % 2)])) for n, mz in enumerate(own)], fasta
    )
    assert found(result) == [[name, *NAMES[-1:] * (n % 2)] for n, name in enumerate(NAMES[:20])]
    assert result.peaks.background[result.peaks.mz.isin(junk)].all()


def test_long_lists_that_share_masses_by_chance_keep_them(random, fasta):
    result = identify([noise(random, 300) for _ in range(40)], fasta, contaminants=False)
    assert result.peaks.background.mean() < 0.04


def test_replicates_of_one_spot_are_all_identified(random, fasta):
    one = spot(random, *NAMES[:2])
    copies = [
        Spectrum(one.mz * random.normal(1, 5e-6, len(one.mz)), one.intensity) for _ in range(20)
    ]
    assert found(identify(copies, fasta)) == [NAMES[:2]] * 20


def test_the_faint_end_of_a_dilution_series_keeps_its_peaks(random, fasta):
    mz = digest(NAMES[0], missed_cleavages=0)
    faint = [Spectrum(np.append(noise(random, 15).mz, mz[5:7])) for _ in range(12)]
    strong = [Spectrum(mz * random.normal(1, 8e-6, len(mz))) for _ in range(2)]
    faint = [Spectrum(np.append(spectrum.mz, TRYPSIN)) for spectrum in faint]
    for spots in faint, strong + faint:
        peaks = identify(spots, fasta).peaks
        assert list(peaks.background[peaks.mz.isin(mz[5:7])]) == [False] * 24


def test_the_shortlist_keeps_a_protein_that_shows_only_unlikely_peptides(random, fasta):
    forms = identify(spot(random, NAMES[0]), fasta).peptides
    mz = forms.nsmallest(len(forms) // 2, "detectability").mz.sample(10, random_state=0)
    assert found(identify(Spectrum(np.append(mz, noise(random, 8).mz)), fasta)) == [NAMES[:1]]


def test_a_sample_made_of_known_contaminants_is_identified(random, fasta, monkeypatch):
    mz = digest(NAMES[0], missed_cleavages=0)
    listed = np.rec.fromarrays([mz, np.full(len(mz), 0.05), mz.astype(str)], names="mz,odds,name")
    monkeypatch.setattr("msensemble.calibration.known_masses.contaminant_table", lambda: listed)
    result = identify([Spectrum(mz), Spectrum(np.append(digest(NAMES[1]), mz[:4]))], fasta)
    assert found(result) == [NAMES[:1], NAMES[1:2]]
    assert result.spectra.background_peaks.tolist() == [0, 4]


@pytest.fixture
def relatives(tmp_path):
    """One protein, a longer isoform in another species, and a distant relative."""
    own, other = PROTEINS[NAMES[0]] + "R", PROTEINS[NAMES[1]]
    entries = {
        "sp|P1|ONE_HUMAN One OS=Homo sapiens OX=9606": own,
        "sp|P2|ONE_MOUSE One OS=Mus musculus OX=10090": own + "A" + other,
        "XP_3.1 one [Danio rerio]": own[: len(own) * 2 // 3] + other,
    }
    write_fasta(entries, tmp_path / "relatives.fasta")
    return tmp_path / "relatives.fasta"


def test_proteins_that_the_peaks_cannot_tell_apart_are_one_group(fasta, relatives):
    peaks = Spectrum(digest(NAMES[0], missed_cleavages=0))
    hits = identify(peaks, [fasta, relatives]).proteins
    assert {hits.protein[0], *hits.group[0].split(";")} == {NAMES[0], "P1", "P2"}
    assert hits.protein[1] == "XP_3.1"
    assert hits.identified.sum() == 1


def test_a_homologue_needs_more_than_the_peptides_of_one_variant_residue(random, tmp_path):
    pieces = ["".join(random.choice(list("ADEFGLNSTVY"), 12)) + "R" for _ in range(16)]
    others = ["W" + piece[1:] for piece in pieces]  # a homologue that differs in each
    entry = [*pieces[:8], "H" + pieces[8][1:], *pieces[9:]]
    homologue = [*others[:7], *pieces[7:10], *others[10:]]
    database = {"entry": "".join(entry), "homologue": "".join(homologue)}

    def proteins_in(*sequences):
        mz = np.unique([mz for own in sequences for _, mz in plain_forms("".join(own))])
        return found(identify(Spectrum(mz), database))

    assert proteins_in(pieces) == [["entry"]]
    assert proteins_in(entry, homologue) == [["entry", "homologue"]]


@pytest.mark.parametrize(
    ("settings", "expected"),
    [
        ({"organism": "mus musculus"}, ("P2", "")),
        ({"organism": "MOUSE"}, ("P2", "")),
        ({"organism": "10090"}, ("P2", "")),
        ({"organism": "Danio"}, ("XP_3.1", "")),
        ({"organism": ["Mus musculus", "human"]}, ("P1", "P2")),
        ({"protein_mass": (0.135 * len(PROTEINS[NAMES[0]]), 500)}, ("P2", "")),
    ],
)
def test_filters(relatives, settings, expected):
    peaks = Spectrum(digest(NAMES[0], missed_cleavages=0))
    best = identify(peaks, relatives, **settings).proteins.iloc[0]
    assert (best.protein, best.group, best.identified) == (*expected, True)


@pytest.mark.parametrize("size", [1, 10, 300])
def test_a_database_of_any_size_finds_its_protein_and_no_noise(random, tmp_path, size):
    write_fasta({name: PROTEINS[name] for name in NAMES[:size]}, tmp_path / "db.fasta")
    spots = [spot(random, NAMES[0]), *(noise(random, n) for n in (3, 5, 20, 100, 400))]
    assert found(identify(spots, tmp_path / "db.fasta")) == [NAMES[:1]] + [[]] * 5


@pytest.mark.parametrize("scorer", ["intensity", "poisson", "mowse"])
def test_noise_gets_about_as_many_hits_as_the_expect_value_says(random, fasta, scorer):
    result = identify([noise(random, 30) for _ in range(100)], fasta, scorer=scorer)
    assert 3 <= (result.proteins.expect <= 0.1).sum() <= 20
    assert 50 <= (result.proteins.expect <= 1).sum() <= 200
    assert not result.proteins.identified.any()


def test_lists_with_too_little_to_search_say_so(fasta):
    spots = [Spectrum([1000.5, 1200.6]), Spectrum([100.0, 200.0, 9000.0]), Spectrum(TRYPSIN)]
    result = identify(spots, fasta)
    assert result.proteins.empty
    assert result.peptides.empty
    assert set(result.spectra.status) == {"not identified"}
    openings = [message.partition(" in the mass range")[0] for message in result.spectra.message]
    assert openings == ["only 2 peaks are", "no peak is", "no peak is"]


def test_of_a_very_long_list_the_tallest_peaks_are_searched(random, fasta):
    mz = np.sort(random.uniform(800, 3900, 1500))
    result = identify([PeakList(mz, mz), PeakList(mz)], fasta)
    assert result.peaks.mz.tolist() == mz[-1000:].tolist()
    assert "more than 1000 masses" in result.spectra.message[1]


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        ({"organism": "Homo sapiens"}, "no header of the database names the organism"),
        ({"protein_mass": (500, 600)}, "no protein of the database passes"),
        ({"mass_range": (29_000, 30_000)}, "no peptide within the mass range"),
        ({"calibrants": "absent.txt"}, "absent.txt: no such file"),
        ({"calibrants": -5}, "must be positive"),
        ({"tolerance": "wide"}, "tolerance must be a number"),
        ({"tolerence": 5}, "did you mean 'tolerance'"),
    ],
)
def test_settings_that_cannot_work_are_refused(random, fasta, settings, words):
    with pytest.raises(InputError, match=words):
        identify(spot(random, NAMES[0]), fasta, **settings)


def test_two_spectra_of_one_name_are_never_mixed_up(random, fasta):
    spots = [replace(spot(random, name), id="A1") for name in NAMES[:2]]
    with pytest.raises(InputError, match="two spectra have the name 'A1'"):
        identify(spots, fasta)
