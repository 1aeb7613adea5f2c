"""The shortlist and the likelihood against plain NumPy and SciPy, on simulated peak lists."""

import threading
from dataclasses import replace
from functools import cache

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from msensemble_plugins.scorers import REGIMES
from scipy import special, stats
from simulate import random_proteins

from msensemble._core import matching
from msensemble.calibration.mass_error import Calibration
from msensemble.intensity.predictor import as_model
from msensemble.intensity.search_model import SearchModel
from msensemble.peptides.fasta import read_fasta
from msensemble.peptides.given_sequences import database_files
from msensemble.search.database import LOG_UNSEEN, Database
from msensemble.search.index import ODDS_WITHOUT_MODEL, cautious_odds
from msensemble.search.indexing import build_index
from msensemble.search.response import TRAITS_OF_KIND, Response, Satellites
from msensemble.search.settings import Settings
from msensemble.search.waves import finished, map_in_waves
from msensemble.spectra.spectrum import PeakList

seeds = st.integers(0, 10_000)
SHIFTS = np.array([0, 7.0035, -29.0144])
TWIN = 1200  # a copy of protein 3


@cache
def database(heaviest=1e6):
    proteins = random_proteins(np.random.default_rng(0), TWIN)
    proteins |= {"twin": list(proteins.values())[3], "giant": "".join(list(proteins.values())[:9])}
    settings = Settings.from_options({"fasta": ["any"], "protein_mass": (0, heaviest)})
    model = SearchModel(as_model("maldi"))
    index = build_index(read_fasta(database_files(proteins)), settings.digestion, model)
    random = np.random.default_rng(0)
    rates = random.uniform(0, 0.3, (len(TRAITS_OF_KIND), 2))
    response = Response(
        by_trait=random.normal(0, 0.5, 7),
        by_mz=random.normal(0, 0.5, 8),
        satellites=Satellites(np.array([21.98, -64.0]), rates, np.full(2, 0.02)),
    )
    return Database(index, settings).responding(response)


def shortlist(searched, *arguments):
    return finished(searched.shortlist(*arguments))


def query_of(seed, searched, offset=0.0):
    """Some peptides of one protein, their salts and unrelated peaks."""
    random = np.random.default_rng(seed)
    forms = searched.index.forms_of(seed % 8).mz
    own = random.choice(forms, min(12, len(forms)), replace=False)
    mz = np.concatenate([own, own[:3] + 21.98, random.uniform(700, 3000, random.integers(30))])
    noise = random.choice([4, 15, 120])
    mz = np.sort(mz * (1 + 1e-6 * random.normal(offset, noise, len(mz))))
    heights = random.lognormal(size=len(mz)) if seed % 3 else None
    doubt = np.diag([max(abs(offset), random.uniform(0.2, 1) * noise), 0.3 * noise]) ** 2
    return searched.query(PeakList(mz, heights), Calibration(np.zeros(2), doubt, noise))


def plain_hits(index, query, shift):
    """Every pair of a peak and a form within its window, with the error."""
    mz, moved = index.forms.mz.astype(np.float32), query.mz + shift
    window = 4 * (1e-6 * query.mz * query.spread)
    low, high = (np.float32(moved + side * window)[:, None] for side in (-1, 1))
    peak, form = np.nonzero((mz > low) & (mz <= high))
    order = np.lexsort((mz[form], peak))
    peak, form = peak[order], form[order]
    protein = index.first_form.searchsorted(form, "right") - 1
    return protein, peak, form, 1e6 * (moved[peak] - mz[form]) / query.mz[peak]


@given(seeds, st.sampled_from([1, 5, 40, 1300]), st.sampled_from([1e6, 40]))
def test_the_first_pass_keeps_the_allowed_proteins_that_explain_most(seed, length, heaviest):
    searched = database(heaviest)
    index, query = searched.index, query_of(seed, searched)
    query = replace(query, reach=np.full(len(query.mz), np.inf))
    job = matching.Shortlisting(
        searched.forms, matching.Query(query), None, SHIFTS, length, length, LOG_UNSEEN, 0.25
    )
    matching.JobList([job]).work()
    (listed, shift, *_), _, _ = job.results()
    weight = cautious_odds(index.forms.odds)
    summed = np.bincount(np.repeat(range(len(index.proteins)), np.diff(index.first_form)), weight)
    for number, moved_by in enumerate(SHIFTS):
        protein, peak, form, error = plain_hits(index, query, moved_by)
        gain = query.own_peak_share / query.chance[peak] * weight[form] / (summed[protein] + 3)
        terms = np.log1p(gain * stats.t.pdf(error, 5, 0, query.spread[peak]))
        score = np.bincount(protein, terms, len(summed)) * (index.protein_mass <= 1000 * heaviest)
        n_peaks = np.bincount(np.unique([protein, peak], axis=1)[0], minlength=len(summed))
        least = max(np.sort(score)[-min(length, len(score))], 1e-4)
        own = listed[shift == number].tolist()
        assert len(set(own)) == len(own) <= length
        assert (score[own] > 0.98 * least - 1e-4).all()
        assert set(np.flatnonzero((score > 1.02 * least) & (n_peaks > 1))) <= set(own)


@given(seeds, st.sampled_from([0, 10]))
def test_each_candidate_has_its_best_line_and_all_matches_near_it(seed, tolerance):
    searched = database().within(tolerance)
    index, query = searched.index, query_of(seed, searched)
    found = shortlist(searched, query, SHIFTS, 4)
    got, hits = found.candidates, [plain_hits(index, query, shift) for shift in SHIFTS]
    assert np.bincount(found.shift, minlength=1).max() <= 4
    for row, (protein, shift) in enumerate(zip(got.protein, found.shift, strict=True)):
        _, peak, form, error = (column[hits[shift][0] == protein] for column in hits[shift])
        odds = ODDS_WITHOUT_MODEL * np.sqrt(index.forms.odds[form] / ODDS_WITHOUT_MODEL)
        weight = odds / (len(query.mz) * query.chance[peak])
        ratio = weight * stats.t.pdf(error, 5, 0, query.spread[peak])
        none_seen = index.odds_tally[protein] @ LOG_UNSEEN
        level = (np.log1p(np.outer(ratio, matching.ABUNDANCES)).sum(axis=0) + none_seen).argmax()
        (line,), (fit,), (cost,) = matching.fit_lines(
            np.array([len(peak)]),
            peak,
            error,
            weight * matching.ABUNDANCES[level],
            query.lever,
            query.noise,
            query.calibration.covariance,
        )
        assert found.lines[row] == pytest.approx(line, rel=1e-4, abs=1e-4)
        assert found.evidence[row] == pytest.approx(fit - cost + none_seen[level], abs=1e-4)
        error -= line[0] + line[1] * query.lever[peak]
        is_kept, own = np.abs(error) < query.reach[peak], got.candidate == row
        assert got.peak[own].tolist() == peak[is_kept].tolist()
        assert got.form[own].tolist() == form[is_kept].tolist()
        assert got.error[own] == pytest.approx(error[is_kept], abs=1e-3)
    assert got.error_density == pytest.approx(stats.t.pdf(got.error, 5, 0, got.noise[got.peak]))
    assert (np.abs(got.error) < (tolerance or np.inf)).all()


def test_a_scan_finds_a_protein_far_off():
    query = query_of(1, database(), offset=400.0)
    found = shortlist(database(), query)
    best = found.evidence.argmax()
    assert len(query.scan.offsets) > 5
    assert found.candidates.protein[best] in (1, TWIN + 1)
    assert found.lines[best, 0] == pytest.approx(400, abs=30)


@given(seeds)
def test_all_forms_are_tallied_and_their_satellites_found(seed):
    searched, query = database(), query_of(seed, database())
    index, response, found = (
        searched.index,
        searched.response,
        shortlist(searched, query, SHIFTS, 3),
    )
    got = found.candidates
    for row, protein in enumerate(got.protein):
        own = slice(*index.first_form[protein : protein + 2])
        mz, kind = index.forms.mz[own], index.kind[own]
        log_odds = response.log_odds(index.forms.odds[own], kind, mz)
        assert got.sum_over_forms(np.log)[row] == pytest.approx(
            log_odds.clip(-9, 3).sum(), abs=0.01
        )
        parent = (log_odds > np.log(0.06)) * special.expit(log_odds)
        weight = parent[:, None] * response.satellites.rates[kind]
        assert got.satellite_odds[row] == pytest.approx(weight.sum(), rel=1e-5)
        offset, slope = found.lines[row, :2]
        peaks = query.mz * (1 - 1e-6 * (offset + slope * query.lever)) + SHIFTS[found.shift[row]]
        errors = 1e6 * (peaks[:, None] / (mz[:, None] + response.satellites.shifts).ravel() - 1)
        density = stats.t.pdf(errors, 5, 0, query.noise[:, None]) @ weight.ravel()
        assert got.satellite_density[row] == pytest.approx(density, rel=1e-4, abs=3e-6)


def plain_likelihood(c, regimes):
    n_peaks, scores = len(c.mz), np.empty((2, len(regimes.abundances), len(c)))
    height = c.height_scores[c.peak]
    relief = np.cumsum(np.log(n_peaks / np.arange(n_peaks, 0, -1)))
    guesses = [(c.odds, c.expected_heights, c.height_sd), (regimes.typical_odds, 0.4, 1)]
    by_trust = np.zeros((2, len(c), n_peaks))
    for ratios, (odds, mean, sd) in zip(by_trust, guesses, strict=True):
        likely = stats.norm.pdf(height, mean, sd) / stats.norm.pdf(height)
        factor = 1 if c.intensity is None else 0.9 * likely + 0.1
        np.add.at(ratios, (c.candidate, c.peak), odds * c.error_density * factor)
    by_trust[0] += c.satellite_density
    by_trust /= n_peaks * c.chance
    by_trust *= (by_trust[0] > 0.01) | (by_trust[1] > 0)
    for level, a in enumerate(regimes.abundances):
        unseen = (
            c.sum_over_forms(lambda odds, a=a: np.log1p(a * odds)) + a * c.satellite_odds,
            c.sum_over_forms(np.ones_like) * np.log1p(a * regimes.typical_odds),
        )
        for trust, ratios in enumerate(a * by_trust):
            bonus = np.interp((ratios / (1 + ratios)).sum(axis=1), 1 + np.arange(n_peaks), relief)
            scores[trust, level] = np.log1p(ratios).sum(axis=1) - 0.6 * unseen[trust] + bonus
    prior = np.outer([0.85, 0.15], regimes.abundance_prior)
    return special.logsumexp(scores, axis=(0, 1), b=prior[..., None])


@given(seeds)
def test_the_likelihood_is_averaged_over_the_regimes(seed):
    candidates = shortlist(database(), query_of(seed, database()), SHIFTS).candidates
    plain = plain_likelihood(candidates, REGIMES)
    assert REGIMES.log_likelihood_ratios(candidates) == pytest.approx(plain)


def test_regimes_need_a_probability_for_each_abundance():
    with pytest.raises(ValueError, match="for each"):
        replace(REGIMES, abundances=(1.0,))


@given(seeds)
def test_rivals_for_a_peak_and_repeated_masses_are_found(seed):
    searched, random = database(), np.random.default_rng(seed)
    found = shortlist(searched, query_of(seed, searched), SHIFTS)
    c, merit = found.candidates, random.integers(3, size=len(found.candidates.peak))
    best = {}
    for match in np.argsort(-merit, kind="stable"):
        best.setdefault((c.candidate[match], c.peak[match]), match)
    assert c.best_for_each_peak(merit).form.tolist() == c.form[sorted(best.values())].tolist()

    order, seen, n_repeats = random.permutation(len(c)), set(), np.zeros(len(c))
    for row in order:
        for mz in c.forms.mz[c.candidate == row].astype(np.float32):
            n_repeats[row] += (found.shift[row], mz) in seen
            seen.add((found.shift[row], mz))
    shares = matching.repeated_shares(searched.forms, c.candidate, c.form, found.shift, order)
    assert shares == pytest.approx(n_repeats / np.bincount(c.candidate, minlength=len(c)))


def test_the_proteins_with_all_of_some_masses_are_those_that_are_allowed():
    masses = database().index.forms_of(3).mz[5:11].astype(np.float32).astype(float)
    assert matching.proteins_with_all(database().forms, masses) == {3, TWIN, TWIN + 1}
    assert matching.proteins_with_all(database(200).forms, masses) == {3, TWIN}
    assert not matching.proteins_with_all(database().forms, np.append(masses, [1.0, 1e5]))


@pytest.mark.parametrize("n_spots", [0, 1, 5, 70])
@pytest.mark.parametrize("n_threads", [1, 2, 5])
def test_waves_give_the_results_in_order_and_run_all_python_here(n_spots, n_threads):
    threads = set()

    def search(seed):
        evidence = []
        for step in range(seed * 7 % 4):  # some need no job, and others several
            found = yield from database().shortlist(query_of(seed + step, database()), SHIFTS)
            evidence.append(found.evidence.tolist())
            threads.add(threading.current_thread())
        return evidence

    one_by_one = [finished(search(seed)) for seed in range(n_spots)]
    assert list(map_in_waves(search, range(n_spots), n_threads)) == one_by_one
    assert threads <= {threading.current_thread()}


def test_an_error_in_one_search_ends_the_waves_and_their_threads():
    def search(seed):
        yield from database().shortlist(query_of(seed, database()))
        return 1 / (seed - 30)

    n_threads = threading.active_count()
    with pytest.raises(ZeroDivisionError):
        list(map_in_waves(search, range(70), 2))
    assert threading.active_count() <= n_threads
