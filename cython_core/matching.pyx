"""Finds the proteins that a peak list points to, and the calibration line that suits each.

Mass errors follow Student's t with five degrees of freedom: heavy tails, and no exponential.
"""

import numpy as np

from libc.math cimport INFINITY, log, sqrt
from libc.stdint cimport int32_t, int64_t
from libc.string cimport memcpy

cdef enum:
    LEVELS = 3  # abundances that the first pass tries
    ROUNDS = 4  # of expectation and maximisation
    MOST_SEEDS = 10

cdef double T_PEAK = 0.37960669

ctypedef struct Tally:
    float[LEVELS] ratio
    int32_t hits  # after the shortlist is drawn: where a listed protein's next hit goes, as -1 - at

ctypedef struct Entry:
    float score
    int32_t protein
    int32_t level
    int32_t hits

ctypedef struct Line:  # error = offset + slope * x, with its covariance
    double offset, slope, var_offset, covariance, var_slope


cdef inline double t_shape(double squared) noexcept nogil:
    cdef double base = 1 / (1 + 0.2 * squared)
    return base * base * base


def error_density(const double[::1] errors, const double[::1] scales):
    """The density of each mass error, for each unit of error."""
    result = np.empty(errors.shape[0])
    cdef double[::1] density = result
    cdef Py_ssize_t i
    for i in range(errors.shape[0]):
        density[i] = T_PEAK / scales[i] * t_shape((errors[i] / scales[i]) ** 2)
    return result


cdef inline float rough_log(float value) noexcept nogil:
    """Within 0.03, from the bits of the exponent; finite for infinity."""
    cdef int32_t bits
    memcpy(&bits, &value, 4)
    return (bits - 1064992000) * 8.262958e-8


cdef inline void replace_least(Entry *heap, Py_ssize_t size, Entry entry) noexcept nogil:
    cdef Py_ssize_t at = 0, child = 1
    while child < size:
        if child + 1 < size and heap[child + 1].score < heap[child].score:
            child += 1
        if heap[child].score >= entry.score:
            break
        heap[at] = heap[child]
        at, child = child, 2 * child + 1
    heap[at] = entry


def shortlist(
    const float[::1] form_mz, const int32_t[::1] form_protein, const float[::1] form_odds,
    const float[:, ::1] log_none_seen, const double[::1] abundances,
    const double[:, ::1] peak_mz, const int64_t[:, ::1] first, const int64_t[:, ::1] last,
    const double[::1] scales, const double[::1] chance, Py_ssize_t length,
):
    """For each row of `peak_mz`, the proteins with the best likelihood ratio and two hits or more.

    A hit is one of the forms `first` to `last` of a peak. `scales` (Da) and `chance` (peaks for
    each Da) belong to the columns. Returns protein (-1 for a spare place), abundance level and
    number of hits, each of shape (rows, length), then the peak and form of the hits in that order.
    """
    cdef Py_ssize_t n_rows = peak_mz.shape[0], n_proteins = log_none_seen.shape[0]
    entries = np.empty((n_rows, length, 4), np.int32)
    cdef int32_t[:, :, ::1] entry_words = entries
    cdef int32_t[:, ::1] tally_words = np.empty((n_proteins, 4), np.int32)
    cdef Tally *tallies = <Tally *>&tally_words[0, 0]
    cdef Tally *tally
    cdef Entry *heap
    cdef Entry entry
    cdef Tally blank = Tally([1, 1, 1], 0)
    cdef float[LEVELS] gain
    cdef float score, weight, centre, precision
    cdef Py_ssize_t row, peak, form, protein, level, place, at = 0

    with nogil:
        for protein in range(n_proteins):
            tallies[protein] = blank
        for row in range(n_rows):
            for peak in range(peak_mz.shape[1]):
                centre, precision = peak_mz[row, peak], 1 / scales[peak]
                for level in range(LEVELS):
                    gain[level] = abundances[level] * T_PEAK * precision / chance[peak]
                for form in range(first[row, peak], last[row, peak]):
                    weight = form_odds[form] * t_shape(((form_mz[form] - centre) * precision) ** 2)
                    tally = &tallies[form_protein[form]]
                    tally.hits += 1
                    for level in range(LEVELS):
                        tally.ratio[level] *= 1 + gain[level] * weight

            heap = <Entry *>&entry_words[row, 0, 0]
            for place in range(length):
                heap[place] = Entry(-INFINITY, -1, 0, 0)
            for protein in range(n_proteins):
                tally = &tallies[protein]
                if tally.hits > 1:
                    entry = Entry(-INFINITY, protein, 0, tally.hits)
                    for level in range(LEVELS):
                        score = rough_log(tally.ratio[level]) + log_none_seen[protein, level]
                        if score > entry.score:
                            entry.score, entry.level = score, level
                    if entry.score > heap[0].score:
                        replace_least(heap, length, entry)
                tally[0] = blank

    hits = np.empty((2, entries[:, :, 3].sum()), np.int64)
    cdef int64_t[:, ::1] hit = hits
    with nogil:
        for row in range(n_rows):
            heap = <Entry *>&entry_words[row, 0, 0]
            for place in range(length):
                if heap[place].hits:
                    tallies[heap[place].protein].hits = -1 - at
                    at += heap[place].hits
            for peak in range(peak_mz.shape[1]):
                for form in range(first[row, peak], last[row, peak]):
                    tally = &tallies[form_protein[form]]
                    if tally.hits:
                        hit[0, -1 - tally.hits], hit[1, -1 - tally.hits] = peak, form
                        tally.hits -= 1
            for place in range(length):
                if heap[place].hits:
                    tallies[heap[place].protein].hits = 0
    return entries[:, :, 1], entries[:, :, 2], entries[:, :, 3], hits[0], hits[1]


cdef inline double line_variance(const Line *line, double x) noexcept nogil:
    return line.var_offset + x * (2 * line.covariance + x * line.var_slope)


cdef inline void observe(Line *line, double x, double error, double precision) noexcept nogil:
    """Updates the line with one measurement, as a Kalman filter does."""
    cdef double with_offset = line.var_offset + x * line.covariance
    cdef double with_slope = line.covariance + x * line.var_slope
    cdef double gain = precision / (1 + precision * (with_offset + x * with_slope))
    cdef double surprise = gain * (error - line.offset - line.slope * x)
    line.offset += with_offset * surprise
    line.slope += with_slope * surprise
    line.var_offset -= gain * with_offset * with_offset
    line.covariance -= gain * with_offset * with_slope
    line.var_slope -= gain * with_slope * with_slope


cdef inline double determinant(const Line *line) noexcept nogil:
    return line.var_offset * line.var_slope - line.covariance * line.covariance


cdef inline double occam_cost(const Line *line, const Line *prior) noexcept nogil:
    """What integrating over all lines takes off the best line's log likelihood (Laplace)."""
    cdef double a = line.offset, b = line.slope
    cdef double distance = a * a * prior.var_slope - 2 * a * b * prior.covariance
    distance = (distance + b * b * prior.var_offset) / determinant(prior)
    return 0.5 * (distance + log(determinant(prior) / determinant(line)))


ctypedef struct Hits:
    Py_ssize_t count
    const int64_t *peak  # rising
    const double *error
    const double *weight
    const double *x  # by peak
    const double *scale  # by peak


cdef double refit(Line *line, const Line *prior, const Hits *hits, bint finish) noexcept nogil:
    """Weighs the hits by `line` and fits it anew. To finish, gives its log likelihood instead."""
    cdef Line fitted = prior[0]
    cdef double total = 0, product = 1
    cdef double x, noise, variance, expected, ratio, squared, term, pull, pulled
    cdef Py_ssize_t i = 0, peak
    while i < hits.count:
        peak = hits.peak[i]
        x, noise = hits.x[peak], hits.scale[peak] ** 2
        variance = noise if finish else noise + line_variance(line, x)
        expected = line.offset + line.slope * x
        ratio, pull, pulled = 0, 0, 0
        while i < hits.count and hits.peak[i] == peak:
            squared = (hits.error[i] - expected) ** 2 / variance
            term = hits.weight[i] * T_PEAK / sqrt(variance) * t_shape(squared)
            ratio += term
            term *= 6 / (5 + squared)
            pull += term
            pulled += term * hits.error[i]
            i += 1
        product *= 1 + ratio
        if product > 1e200:
            total, product = total + log(product), 1
        if pull > 0 and not finish:
            observe(&fitted, x, pulled / pull, pull / ((1 + ratio) * noise))
    if finish:
        return total + log(product)
    line[0] = fitted
    return 0


def fit_lines(
    const int64_t[::1] n_hits, const int64_t[::1] peak, const double[::1] error,
    const double[::1] weight, const double[::1] x, const double[::1] scale,
    const double[:, ::1] prior_covariance,
):
    """For each run of hits, the line that maximises the sum over peaks of
    log(1 + sum of weight * density(error - line)), under a Gaussian prior about zero.

    Returns lines (offset, slope, and their variance, covariance, variance), that sum, and its cost.
    """
    cdef Py_ssize_t n_runs = n_hits.shape[0], run, start = 0, seed, _
    lines, fits, costs = np.zeros((n_runs, 5)), np.zeros(n_runs), np.zeros(n_runs)
    cdef double[:, ::1] best_line = lines
    cdef double[::1] best_fit = fits, best_cost = costs
    cdef Line prior = Line(
        0, 0, prior_covariance[0, 0], prior_covariance[0, 1], prior_covariance[1, 1]
    )
    cdef Line line
    cdef Hits hits
    cdef Py_ssize_t n_seeds, at
    cdef double fit, cost

    with nogil:
        for run in range(n_runs):
            (<Line *>&best_line[run, 0])[0] = prior
            if not n_hits[run]:
                continue
            hits = Hits(n_hits[run], &peak[start], &error[start], &weight[start], &x[0], &scale[0])
            start += hits.count
            # A prior narrower than the noise leaves one optimum. Else hits serve as starts.
            n_seeds = min(hits.count, <Py_ssize_t>MOST_SEEDS)
            if line_variance(&prior, x[hits.peak[0]]) < scale[hits.peak[0]] ** 2:
                n_seeds = 0
            for seed in range(-1, n_seeds):
                line = prior
                if seed >= 0:
                    at = seed * hits.count // n_seeds
                    observe(&line, x[hits.peak[at]], hits.error[at], scale[hits.peak[at]] ** -2)
                for _ in range(ROUNDS):
                    refit(&line, &prior, &hits, False)
                fit, cost = refit(&line, &prior, &hits, True), occam_cost(&line, &prior)
                if seed < 0 or fit - cost > best_fit[run] - best_cost[run]:
                    (<Line *>&best_line[run, 0])[0] = line
                    best_fit[run], best_cost[run] = fit, cost
    return lines, fits, costs
