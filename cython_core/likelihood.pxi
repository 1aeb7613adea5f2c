# The likelihood ratio of the `intensity` scorer. search/regimes.py has its terms in words.

cdef double NEGLIGIBLE = 0.01  # a peak's likelihood ratio


cdef inline double height_ratio(
    double height, double mean, double sd, double odd_share
) noexcept nogil:
    """How much likelier a peak's height score is for its peptide than by chance."""
    cdef double likely = exp(0.5 * height * height - 0.5 * ((height - mean) / sd) ** 2) / sd
    return (1 - odd_share) * likely + odd_share


cdef inline double interpolated(const double *values, Py_ssize_t last, double at) noexcept nogil:
    cdef Py_ssize_t below = min(<Py_ssize_t>at, last - 1)
    return values[below] + (at - below) * (values[below + 1] - values[below])


def log_likelihood_ratios(
    regimes, const double[::1] abundance, const double[::1] log_prior,
    const double[:, ::1] log_unseen, candidates, const double[::1] heights, weighed,
):
    """For each of the `Candidates`, averaged over the `Regimes`. `heights` may be None."""
    cdef const int64_t[::1] of_candidate = candidates.candidate, of_peak = candidates.peak
    cdef const double[::1] error_density = candidates.error_density, chance = candidates.chance
    cdef const double[::1] odds = candidates.odds, expected = candidates.expected_heights
    cdef const double[:, ::1] tally = weighed.tally, satellites = weighed.satellite_density
    cdef const double[::1] satellite_odds = weighed.satellite_odds
    cdef double height_sd = candidates.height_sd, typical_odds = regimes.typical_odds
    cdef double absence_weight = regimes.absence_weight, usual_height = regimes.usual_height
    cdef double odd_share = regimes.odd_height_share

    cdef Py_ssize_t n_peaks = chance.shape[0], n_levels = abundance.shape[0]
    result = np.empty(tally.shape[0])
    cdef double[::1] score = result
    cdef double[::1] work = np.empty(5 * n_peaks + 1 + 2 * n_levels)
    cdef double *per_chance = &work[0]  # by peak, as are the next two
    cdef double *as_usual = per_chance + n_peaks
    cdef double *relief = as_usual + n_peaks
    cdef double *ratios = relief + n_peaks + 1  # of the matched peaks: trusted, then distrusted
    cdef double *evidence = ratios + 2 * n_peaks  # by regime
    cdef LogProduct seen
    cdef double trusted, distrusted, ratio, explained, unseen, top, total
    cdef Py_ssize_t candidate, peak, regime, i, n_matched, first, match = 0
    cdef bint is_trusted, has_heights = heights is not None

    with nogil:
        # Each peak that the protein explains leaves one less to chance: n^k (n - k)! / n!.
        relief[0] = 0
        for peak in range(n_peaks):
            relief[peak + 1] = relief[peak] + log(<double>n_peaks / (n_peaks - peak))
            per_chance[peak], as_usual[peak] = 1 / (n_peaks * chance[peak]), typical_odds
            if has_heights:
                as_usual[peak] *= height_ratio(heights[peak], usual_height, 1, odd_share)

        for candidate in range(tally.shape[0]):
            n_matched = 0
            for peak in range(n_peaks):
                trusted, distrusted, first = satellites[candidate, peak], 0, match
                while (
                    match < of_peak.shape[0]
                    and of_candidate[match] == candidate and of_peak[match] == peak
                ):
                    ratio = error_density[match] * odds[match]
                    if has_heights:
                        ratio *= height_ratio(heights[peak], expected[match], height_sd, odd_share)
                    trusted += ratio
                    distrusted += error_density[match] * as_usual[peak]
                    match += 1
                ratios[2 * n_matched] = trusted * per_chance[peak]
                ratios[2 * n_matched + 1] = distrusted * per_chance[peak]
                n_matched += (match > first) | (trusted * per_chance[peak] > NEGLIGIBLE)

            top, total = -INFINITY, 0
            for regime in range(2 * n_levels):
                is_trusted, seen, explained = regime < n_levels, LogProduct(1, 0), 0
                for i in range(n_matched):
                    ratio = abundance[regime % n_levels] * ratios[2 * i + (not is_trusted)]
                    multiply(&seen, 1 + ratio)
                    explained += ratio / (1 + ratio)
                unseen = abundance[regime] * satellite_odds[candidate] if is_trusted else 0
                for i in range(tally.shape[1]):
                    unseen += tally[candidate, i] * log_unseen[regime, i]
                evidence[regime] = log_of(&seen) - absence_weight * unseen + log_prior[regime]
                evidence[regime] += interpolated(relief, n_peaks, explained)
                top = max(top, evidence[regime])
            for regime in range(2 * n_levels):
                total += exp(evidence[regime] - top)
            score[candidate] = top + log(total)
    return result
