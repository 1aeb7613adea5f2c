from dataclasses import replace

import numpy as np
import pyopenms
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from msensemble_plugins.pickers import OpenMSPicker
from msensemble_plugins.profiles import configured
from simulated_spectra import errors_in_ppm, isotopes, masses, peptides, profile

from msensemble import InputError, Spectrum, identify, pick, read_text
from msensemble.plugin import Declared, deisotope, read_peak_table


@pytest.fixture
def random():
    return np.random.default_rng(11)


@pytest.fixture
def digest(random):
    return peptides(random)


def assert_finds(spectrum, truth, ppm=20):
    """Every mass, and few others."""
    peaks = pick(spectrum)
    assert errors_in_ppm(peaks.mz.to_numpy(), truth).max() < ppm
    assert len(peaks) <= 1.15 * len(truth)
    return peaks


@pytest.mark.parametrize(
    ("resolution", "n_points", "ppm"),
    [(3500, 60_000, 100), (12_000, 40_000, 10), (12_000, 120_000, 10), (25_000, 400_000, 10)],
)
def test_monoisotopic_peaks_up_to_4500_da(random, digest, resolution, n_points, ppm):
    amounts = random.lognormal(8, 1, len(digest))
    spectrum = profile(random, isotopes(digest, amounts), resolution, n_points)
    peaks = assert_finds(spectrum, masses(digest), ppm)
    assert set(peaks.mass_type) == {"monoisotopic"}


def test_intensity_is_the_height_of_the_whole_envelope(random, digest):
    amounts = random.lognormal(8, 1, len(digest))
    peaks = pick(profile(random, isotopes(digest, amounts)))
    found = peaks[errors_in_ppm(masses(digest), peaks.mz.to_numpy()) < 20]
    # Smoothing lowers every peak by a sixth or so.
    np.testing.assert_allclose(found.intensity, amounts, rtol=0.3)


@pytest.mark.parametrize(("scale", "offset"), [(1e-9, 0), (1e-3, -5), (1e30, 0), (1, 1e9)])
def test_the_unit_of_intensity_does_not_matter(random, digest, scale, offset):
    spectrum = profile(random, isotopes(digest, 200))
    expected, found = (
        pick(spectrum),
        pick(Spectrum(spectrum.mz, spectrum.intensity * scale + offset)),
    )
    np.testing.assert_allclose(found.mz, expected.mz, rtol=1e-6)
    np.testing.assert_allclose(found.intensity, expected.intensity * scale, rtol=0.05)


def test_a_giant_peak_hides_no_other(random, digest):
    found = pick(profile(random, np.r_[isotopes(digest, 400), [[720, 3e6], [721, 1e6]]]))
    assert errors_in_ppm(found.mz.to_numpy(), masses(digest)).max() < 20


@pytest.mark.parametrize(("shift", "ratio"), [(0.984, 1), (0.984, 3), (2.02, 3), (0.5, 0.5)])
def test_deamidated_and_overlapping_forms_are_both_found(random, shift, ratio):
    digest = peptides(random, high=3300)
    peaks = np.r_[isotopes(digest, 3000), isotopes(digest, 3000 * ratio, shift)]
    assert_finds(profile(random, peaks), np.r_[masses(digest), masses(digest) + shift], ppm=30)


def test_sulphur_gives_no_false_forms(random):
    rich = ["CCMMEPCLCK", "CCTKPESERMPCTEDYLSLILNR", "MCCMCMEMCCMPCTEDYLSLILNR"]
    digest = [pyopenms.AASequence.fromString(sequence) for sequence in rich]
    plain = peptides(random, 1500, 2500)
    peaks = pick(profile(random, isotopes(digest + plain, 20_000, n_isotopes=14)))
    np.testing.assert_allclose(peaks.mz, np.sort(masses(digest + plain)), rtol=20e-6)
    np.testing.assert_allclose(peaks.intensity, 20_000, rtol=0.25)


@pytest.mark.parametrize(("shift", "ratio"), [(2.016, 0.7), (2.06, 0.25)])
def test_a_form_too_tall_or_too_far_off_for_sulphur_is_found(random, shift, ratio):
    digest = peptides(random, high=2000)
    peaks = np.r_[isotopes(digest, 10_000), isotopes(digest, 10_000 * ratio, shift)]
    assert_finds(profile(random, peaks), np.r_[masses(digest), masses(digest) + shift], ppm=30)


def test_a_second_deamidation_is_not_taken_for_sulphur(random):
    digest, forms = peptides(random, high=1700), [(0, 10_000), (0.984, 25_000), (1.968, 13_000)]
    peaks = np.vstack([isotopes(digest, amount, shift) for shift, amount in forms])
    truth = np.concatenate([masses(digest) + shift for shift, _ in forms])
    assert_finds(profile(random, peaks), truth, ppm=30)


@pytest.mark.parametrize("resolution", [4000, 5000])
def test_merged_isotopes_keep_their_summed_height(random, resolution):
    digest = peptides(random, step=200)
    peaks = pick(profile(random, isotopes(digest, 10_000), resolution))
    heavy = peaks[peaks.mz > 3000]
    assert len(heavy) == (masses(digest) > 3000).sum()
    np.testing.assert_allclose(heavy.intensity, 10_000, rtol=0.2)


@pytest.mark.parametrize("ceiling", [0.3, 0.1])
def test_a_saturated_detector_gives_no_false_forms(random, ceiling):
    digest = peptides(random, high=3300)
    spectrum = profile(random, isotopes(digest, 50_000))
    clipped = spectrum.intensity.clip(max=ceiling * spectrum.intensity.max())
    assert_finds(Spectrum(spectrum.mz, clipped), masses(digest))


def test_a_parent_of_a_tenth_the_height_is_found(random):
    digest = peptides(random, high=2000)
    peaks = np.r_[isotopes(digest, 3000), isotopes(digest, 30_000, 0.984)]
    assert_finds(profile(random, peaks), np.r_[masses(digest), masses(digest) + 0.984], ppm=30)


@pytest.mark.parametrize("cut_off", [18, 24, 36, 100])
def test_a_profile_without_its_low_points(random, cut_off):
    digest = peptides(random, high=2500)
    spectrum = profile(random, isotopes(digest, 2000), baseline=0)
    intensity = spectrum.intensity + random.normal(0, 12, len(spectrum.mz))
    is_kept = intensity > cut_off
    assert_finds(Spectrum(spectrum.mz[is_kept], intensity[is_kept]), masses(digest))


@pytest.mark.parametrize("resolution", [400, 1000])
def test_linear_mode_gives_average_masses(random, digest, resolution):
    truth = np.array([peptide.getAverageWeight() + 1.007 for peptide in digest])
    peaks = assert_finds(profile(random, isotopes(digest, 500), resolution, 30_000), truth, 200)
    assert set(peaks.mass_type) == {"average"}


def test_linear_mode_that_resolves_its_clearest_peaks(random):
    light, heavy = peptides(random, 800, 1400, 60), peptides(random, 1900, 3000, 400)
    spectrum = profile(random, isotopes(light + heavy, 2000), 2000, 40_000)
    truth = np.array([peptide.getAverageWeight() + 1.007 for peptide in light + heavy])
    assert set(assert_finds(spectrum, truth, 200).mass_type) == {"average"}


@pytest.mark.parametrize(("resolution", "mass_type"), [(400, "average"), (9000, "monoisotopic")])
def test_a_profile_declares_what_it_shows(random, digest, resolution, mass_type):
    spectrum = profile(random, isotopes(digest, 2000), resolution)
    declared = OpenMSPicker().pick(replace(spectrum, declared=Declared(ion="M-H-"))).declared
    assert (declared.ion, declared.mass_type) == ("M-H-", mass_type)
    assert declared.resolution == pytest.approx(resolution, rel=0.2)


def test_a_profile_declared_as_average_is_picked_so(random, digest):
    spectrum = profile(random, isotopes(digest, 2000), 3000, 60_000)
    assert set(pick(spectrum).mass_type) == {"monoisotopic"}
    truth = np.array([peptide.getAverageWeight() + 1.007 for peptide in digest])
    declared = replace(spectrum, declared=Declared(mass_type="average"))
    assert set(assert_finds(declared, truth, 150).mass_type) == {"average"}


def test_a_list_is_deisotoped_unless_its_resolution_is_linear(digest):
    centroids = isotopes(digest, 2000)
    mz, height = centroids[centroids[:, 1] > 20].T
    fine, coarse = (
        OpenMSPicker().pick(Spectrum(mz, height, declared=Declared(resolution=resolution)))
        for resolution in (9000, 1200)
    )
    assert fine.declared == Declared(mass_type="monoisotopic", resolution=9000)
    assert len(fine) <= 1.15 * len(digest)
    assert coarse.declared == Declared(resolution=1200)
    assert coarse.mz.tolist() == mz.tolist()
    assert coarse.average_masses
    assert OpenMSPicker().pick(Spectrum(fine.mz, fine.intensity)).declared == Declared()


@pytest.mark.parametrize("baseline", [0, 0.05, 1, 1000])
def test_noise_gives_hardly_a_peak(random, baseline):
    assert len(pick(profile(random, [], baseline=baseline))) <= 2


@pytest.mark.parametrize("form", ["descending", "no zeros", "two decimals", "called centroided"])
def test_a_profile_as_exports_leave_it(random, digest, form):
    raw = profile(random, isotopes(digest, 2000), n_points=300_000, baseline=0.3)
    mz, height = raw.mz, raw.intensity
    spectrum = {
        "descending": Spectrum(mz[::-1], height[::-1]),
        "no zeros": Spectrum(mz[height > 0], height[height > 0]),
        "two decimals": Spectrum(mz.round(2), height),
        "called centroided": Spectrum(mz, height, is_profile=False),
    }[form]
    assert_finds(spectrum, masses(digest))


def test_centroids_are_deisotoped_once(random, digest):
    centroids = isotopes(digest, 2000)
    peaks = assert_finds(Spectrum(*centroids[centroids[:, 1] > 20].T), masses(digest), ppm=1)
    again = pick(Spectrum(peaks.mz, peaks.intensity))
    assert again[["mz", "intensity"]].equals(peaks[["mz", "intensity"]])


def test_centroids_with_all_the_noise_in_them(random, digest):
    raw, centroids = pyopenms.MSSpectrum(), pyopenms.MSSpectrum()
    spectrum = profile(random, isotopes(digest, 2000), baseline=200)
    raw.set_peaks((spectrum.mz, spectrum.intensity))
    pyopenms.PeakPickerHiRes().pick(raw, centroids)
    assert centroids.size() > 10_000
    assert_finds(centroids, masses(digest), ppm=30)


def test_a_profile_without_intensities_is_refused():
    with pytest.raises(InputError, match="no column is named intensity"):
        pick(Spectrum(np.linspace(800, 900, 5000)))


def test_bad_settings_are_refused():
    for picker in ("pyopenms(mode=fast)", "pyopenms(signal_to_noise=0)"):
        with pytest.raises(InputError, match="must be"):
            pick([842.5], picker=picker)
    with pytest.raises(RuntimeError):
        configured(pyopenms.SavitzkyGolayFilter(), frame_lenght=5)


heights = st.sampled_from([0, 0, 1, -3, 1e-20, 1e20]) | st.floats(0, 1e4)
steps = st.sampled_from([0, 1e-7, 0.01, 0.01, 0.3, 1.003, 500])
lengths = st.shared(st.sampled_from([1, 2, 29, 30, 31, 200, 2500]))


@settings(max_examples=60)
@given(
    arrays(float, lengths, elements=steps),
    arrays(float, lengths, elements=heights),
    st.sampled_from([0, 900]),
    st.sampled_from([None, True, False]),
)
def test_any_spectrum_gives_sound_peaks(steps, heights, start, is_profile):
    peaks = pick(Spectrum(start + steps.cumsum(), heights, is_profile=is_profile))
    assert peaks.mz.is_monotonic_increasing
    assert np.isfinite(peaks[["mz", "intensity"]]).all(axis=None)


@pytest.mark.parametrize("value", [np.nan, np.inf])
def test_the_envelope_kernel_is_given_only_finite_values(value):
    with pytest.raises(ValueError, match="finite"):
        deisotope(np.array([900.0, 901]), np.array([1, value]), noise=1, limit=1, tolerance=0.1)


def test_real_peak_lists_come_through_unchanged(data):
    maldi = data / "maldi"
    paths = [*maldi.glob("*/spots/*"), *maldi.glob("collagen/peak_lists/*")]
    expected = [next(read_peak_table(read_text(path))).cleaned().mz for path in paths]
    assert len(paths) == 258
    assert pick(paths).mz.tolist() == np.concatenate(expected).tolist()


def test_real_collagen_profiles_are_identified(data):
    fasta = [data / "fasta" / f"{name}.fasta.gz" for name in ("collagen", "e_coli")]
    result = identify(data / "maldi/collagen/profile", fasta, variable=["Oxidation (P)"])
    best = result.proteins.query("rank == 1 and component == 1 and identified")
    assert best.description.str.contains("COL1A").tolist() == [True] * 4


def test_real_profiles_get_their_instrument_s_kind_of_masses(data):
    linear = pick(sorted(data.glob("maldi/linear/*/profile")))
    assert linear.spectrum.nunique() == 111
    assert set(linear.mass_type) == {"average"}
    blurred = pick(sorted(data.glob("maldi/collagen/reference/*Whale*")))
    assert set(blurred.mass_type) == {"monoisotopic"}
