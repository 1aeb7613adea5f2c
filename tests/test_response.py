"""What the certain hits teach the scorer, on simulated peak lists."""

import numpy as np
import pytest
from plain_digest import plain_forms
from simulate import random_proteins, write_fasta

from msensemble import Spectrum, identify
from msensemble.calibration.samples import same_samples
from msensemble.search import batch
from msensemble.search.response import TRAITS

PROTEINS = random_proteins(np.random.default_rng(0), 200)
SODIUM = 21.9819


@pytest.fixture(scope="module")
def fasta(tmp_path_factory):
    path = tmp_path_factory.mktemp("database") / "simulated.fasta"
    write_fasta(PROTEINS, path)
    return path


@pytest.fixture(scope="module")
def forms(fasta):
    """Of twenty proteins, with the model's predictions."""
    lists = [np.unique([mz for _, mz in plain_forms(PROTEINS[n])]) for n in list(PROTEINS)[:20]]
    found = identify([Spectrum(mz) for mz in lists], fasta, missed_cleavages=1)
    return [own for _, own in found.peptides.query("component == 1").groupby("protein")]


@pytest.fixture
def fitted(monkeypatch, fasta):
    def fitted(spots):
        fits, fit = [], batch.fit_response
        monkeypatch.setattr(batch, "fit_response", lambda *a: fits.append(fit(*a)) or fits[-1])
        result = identify(spots, fasta)
        return fits[0], result

    return fitted


def spots_of(forms, chance, height=lambda own: 0):
    random = np.random.default_rng(0)
    kept = [own[random.random(len(own)) < chance(own)] for own in forms]
    return [
        Spectrum(
            own.mz.to_numpy() * random.normal(1, 5e-6, len(own)),
            np.exp(height(own) + random.normal(0, 0.3, len(own))),
        )
        for own in kept
    ]


def test_predictions_are_trusted_as_far_as_the_batch_bears_them_out(forms, fitted):
    faithful, _ = fitted(
        spots_of(forms, lambda own: own.detectability, lambda own: own.predicted_log_intensity)
    )
    unrelated, _ = fitted(spots_of(forms, lambda own: 0.25))
    assert faithful.trust > 0.7 > 0.25 > abs(unrelated.trust)
    assert faithful.height_slope > 0.7 > 0.25 > abs(unrelated.height_slope)


def test_a_trait_that_the_instrument_favours_is_found(forms, fitted):
    response, _ = fitted(spots_of(forms, lambda own: 0.1 + 0.5 * own.sequence.str.contains("C")))
    assert TRAITS[response.by_trait.argmax()] == "has cysteine"
    assert response.by_trait.max() > 1.5


def test_a_satellite_counts_only_in_a_batch_that_shows_it(forms, fitted):
    likeliest = forms[-1].nlargest(7, "detectability").mz.to_numpy()
    faint = Spectrum(np.append(likeliest[:3], likeliest[3:] + SODIUM), id="faint")
    plain = spots_of(forms[:-1], lambda own: own.detectability)
    plain = [Spectrum(np.append(spot.mz, spot.mz[::3] + 7.3)) for spot in plain]
    salted = [Spectrum(np.append(spot.mz, spot.mz[::3] + SODIUM)) for spot in plain]
    (without, first), (response, second) = fitted([*plain, faint]), fitted([*salted, faint])
    assert not without.satellites.shifts.size
    assert response.satellites.shifts[response.satellites.rates.max(axis=0) > 0.1].tolist() == [
        SODIUM
    ]
    before, after = (r.proteins.query("spectrum == 'faint'").score.max() for r in (first, second))
    assert after > before + 5


def test_replicates_are_one_sample_and_long_unrelated_lists_are_not():
    random = np.random.default_rng(0)
    one, *others = (
        1.000495 * random.choice(np.arange(800, 3000), n, False) for n in (30, 300, 300)
    )
    copies = [np.append(random.choice(one, 20, False), other[:10]) for other in others]
    assert same_samples([*copies, *others, one]).tolist() == [0, 0, 2, 3, 0]
