"""Finds the proteins that a peak list points to, and the calibration line that suits each.

Mass errors follow Student's t with five degrees of freedom: heavy tails, and no exponential.
"""

import numpy as np

from libc.math cimport expf, log, logf, sqrt
from libc.stdint cimport int32_t, int64_t, uint8_t

cdef enum:
    BLOCK = 256
    ROUNDS = 4  # of expectation and maximisation
    MOST_SEEDS = 10
    REACH = 3

cdef double T_PEAK = 0.37960669

ctypedef struct Entry:
    float score
    int32_t protein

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


cdef inline void weigh(
    float *ratio, const float *mz, const int32_t *protein, const float *share, Py_ssize_t count,
    float centre, float precision, float gain,
) noexcept nogil:
    """Multiplies in one peak's hits. The first loop is apart so that it is vectorised."""
    cdef float[BLOCK] factor
    cdef float error, base, one = 1, fifth = 0.2
    cdef Py_ssize_t i, size, done = 0
    while done < count:
        size = min(<Py_ssize_t>BLOCK, count - done)
        for i in range(size):
            error = (mz[done + i] - centre) * precision
            base = one + fifth * error * error
            factor[i] = one + gain * share[done + i] / (base * base * base)
        for i in range(size):
            ratio[protein[done + i]] *= factor[i]
        done += size


cdef inline Py_ssize_t first_above(
    const float *mz, Py_ssize_t low, Py_ssize_t high, float limit
) noexcept nogil:
    cdef Py_ssize_t middle
    while low < high:
        middle = (low + high) // 2
        if mz[middle] > limit:
            high = middle
        else:
            low = middle + 1
    return low


def spans(
    const float[::1] mz, const int64_t[::1] first_in_cell, double cells_per_da,
    const double[::1] low, const double[::1] high,
):
    """In rising `mz`, the first value above each low limit and the first above each high one.

    `first_in_cell` has the first value at or above each multiple of 1 / cells_per_da, and then the
    number of values. It spares most of the waits for memory that a binary search has.
    """
    found = np.empty((2, low.shape[0]), np.int64)
    cdef int64_t[:, ::1] row = found
    cdef Py_ssize_t side, i, cell, last_cell = first_in_cell.shape[0] - 2
    cdef float limit
    with nogil:
        for i in range(low.shape[0]):
            for side in range(2):
                limit = high[i] if side else low[i]
                cell = <Py_ssize_t>min(max(limit * cells_per_da, 0), last_cell)
                row[side, i] = first_above(
                    &mz[0], first_in_cell[cell], first_in_cell[cell + 1], limit
                )
    return found


def shortlist(
    const float[::1] form_mz, const int32_t[::1] form_protein, const float[::1] form_share,
    const uint8_t[::1] allowed,
    const double[:, ::1] peak_mz, const int64_t[:, ::1] first, const int64_t[:, ::1] last,
    const double[::1] scales, const double[::1] gains, Py_ssize_t length, Py_ssize_t room,
    const double[::1] factors=np.ones(1), const double[::1] priors=np.ones(1),
):
    """For each row of `peak_mz`, the allowed proteins with the highest product over their hits of
    1 + gain * share * density(error).

    If the calibration is in doubt, the peaks are multiplied by each of `factors` in turn, with only
    the hits within REACH scales, and the products are averaged with the weights `priors`.

    A hit is one of the forms `first` to `last` of a peak. `scales` (Da) and `gains` belong to the
    columns. Returns the proteins, of shape (rows, length) with -1 for a spare place; then for each
    of their hits the flat place of its protein, its peak and its form. `room` guesses how many.
    """
    cdef Py_ssize_t n_rows = peak_mz.shape[0], n_proteins = allowed.shape[0]
    entries, hits = np.empty((n_rows, length, 2), np.int32), np.empty((room, 3), np.int64)
    cdef int32_t[:, :, ::1] entry_words = entries
    cdef int64_t[:, ::1] hit = hits
    # Four bytes a protein, since the search is as quick as this array is close to the processor.
    cdef float[::1] ratios = np.empty(n_proteins, np.float32)
    cdef float *ratio = &ratios[0]
    cdef bint is_scanned = factors.shape[0] > 1
    cdef float[::1] parts = np.empty(n_proteins if is_scanned else 1, np.float32)
    cdef float *part = &parts[0] if is_scanned else ratio
    cdef float centre, prior
    cdef const int32_t *owner = &form_protein[0]
    cdef Entry *heap
    cdef float least
    cdef Py_ssize_t row, peak, form, protein, place, trial, end, n_hits = 0

    with nogil:
        for row in range(n_rows):
            if is_scanned:
                for protein in range(n_proteins):
                    ratio[protein] = 1
            for trial in range(factors.shape[0]):
                for protein in range(n_proteins):
                    part[protein] = 1
                for peak in range(peak_mz.shape[1]):
                    centre = peak_mz[row, peak] * factors[trial]
                    form, end = first[row, peak], last[row, peak]
                    if is_scanned:
                        form = first_above(&form_mz[0], form, end, centre - REACH * scales[peak])
                        end = first_above(&form_mz[0], form, end, centre + REACH * scales[peak])
                    weigh(
                        part, &form_mz[0] + form, owner + form, &form_share[0] + form, end - form,
                        centre, 1 / scales[peak], gains[peak] * T_PEAK / scales[peak],
                    )
                if is_scanned:
                    prior = priors[trial]
                    for protein in range(n_proteins):
                        ratio[protein] += prior * (part[protein] - 1)

            heap, least = <Entry *>&entry_words[row, 0, 0], 1
            for place in range(length):
                heap[place] = Entry(least, -1)
            for protein in range(n_proteins):
                if ratio[protein] > least and allowed[protein]:
                    replace_least(heap, length, Entry(ratio[protein], protein))
                    least = heap[0].score

            for place in range(length):  # a listed protein's ratio now tells its place
                if heap[place].protein >= 0:
                    ratio[heap[place].protein] = -1 - place
            for peak in range(peak_mz.shape[1]):
                for form in range(first[row, peak], last[row, peak]):
                    if ratio[owner[form]] < 0:
                        if n_hits < room:
                            hit[n_hits, 0] = row * length - 1 - <Py_ssize_t>ratio[owner[form]]
                            hit[n_hits, 1], hit[n_hits, 2] = peak, form
                        n_hits += 1
    if n_hits > room:
        return shortlist(
            form_mz, form_protein, form_share, allowed, peak_mz, first, last, scales, gains,
            length, n_hits, factors, priors,
        )
    by_place = np.argsort(hits[:n_hits, 0], kind="stable")
    return (entries[:, :, 1], *np.ascontiguousarray(hits[by_place].T))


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


def weigh_forms(
    const int64_t[::1] first, const int64_t[::1] last,
    const double[::1] form_mz, const float[::1] form_odds, const uint8_t[::1] form_kind,
    double trust, const double[::1] by_kind, const double[::1] by_mz, double mz_step,
    const double[::1] grid,
    const double[::1] shifts, const double[:, ::1] rates, double least_odds,
    const double[:, ::1] peak_mz, const double[::1] noise,
):
    """Runs through the forms `first` to `last` of each candidate, with log odds of
    trust * log(form_odds) + by_kind[form_kind] + by_mz[form_mz / mz_step].

    A form with at least `least_odds` has a satellite at each of `shifts`, whose odds are those of
    the form, up to 1, times rates[form_kind]. `peak_mz` has a rising row for each candidate.

    Returns each candidate's tally of log odds on the even `grid`, the summed odds of its
    satellites, and for each peak those odds times the density of their errors in ppm.
    """
    cdef Py_ssize_t n_candidates = first.shape[0], n_peaks = noise.shape[0], width = grid.shape[0]
    tallies, loads = np.zeros((n_candidates, width)), np.zeros(n_candidates)
    densities = np.zeros((n_candidates, n_peaks))
    cdef double[:, ::1] tally = tallies, density = densities
    cdef double[::1] load = loads
    # For each whole Da above the lightest peak's, the first peak that is no more than 1 Da below.
    cdef Py_ssize_t n_cells = 0
    if n_candidates and n_peaks and shifts.shape[0]:
        n_cells = <Py_ssize_t>(peak_mz[0, n_peaks - 1] - peak_mz[0, 0]) + 5
    cdef int32_t[::1] from_peak = np.empty(n_cells + 1, np.int32)
    cdef Py_ssize_t candidate, form, at, shift, peak, cell
    cdef double log_odds, place, odds, mz, error, lightest, rate, own_load
    cdef double least_log_odds = log(least_odds), per_mz = 1 / mz_step
    cdef double per_point = 1 / (grid[1] - grid[0])
    cdef const double *peaks

    with nogil:
        peak = 0
        for cell in range(n_cells):
            while peak < n_peaks and peak_mz[0, peak] - peak_mz[0, 0] < cell - 4:
                peak += 1
            from_peak[cell] = peak
        for candidate in range(n_candidates):
            peaks = &peak_mz[candidate, 0]
            lightest, own_load = peaks[0] - 2, 0
            for form in range(first[candidate], last[candidate]):
                at = min(<Py_ssize_t>(form_mz[form] * per_mz), by_mz.shape[0] - 1)
                log_odds = trust * logf(form_odds[form]) + by_kind[form_kind[form]] + by_mz[at]
                place = (log_odds - grid[0]) * per_point
                place = min(max(place, 0), width - 1.000001)
                at = <Py_ssize_t>place
                tally[candidate, at] += at + 1 - place
                tally[candidate, at + 1] += place - at
                if not n_cells or log_odds < least_log_odds:
                    continue
                odds = 1 / (1 + expf(-log_odds))
                for shift in range(shifts.shape[0]):
                    rate = odds * rates[form_kind[form], shift]
                    own_load += rate
                    mz = form_mz[form] + shifts[shift]
                    if mz < lightest or mz >= lightest + n_cells:
                        continue
                    peak = from_peak[<Py_ssize_t>(mz - lightest)]
                    while peak < n_peaks and peaks[peak] < mz + 1:
                        error = 1e6 * (peaks[peak] - mz) / (mz * noise[peak])
                        density[candidate, peak] += (
                            rate * T_PEAK / noise[peak] * t_shape(error * error)
                        )
                        peak += 1
            load[candidate] = own_load
    return tallies, loads, densities
