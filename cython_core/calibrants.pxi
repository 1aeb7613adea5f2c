# Calibrates a peak list on the known masses that it holds.

cdef double FEW_CALIBRANTS = 0.15  # the factor on their odds in a clean spot
cdef double MOST_DOUBT = 0.1  # that the whole line is chance
cdef double LEAST_END_DOUBT = 0.05  # that an outermost calibrant is there by chance
cdef double MOST_END_DOUBT = 0.45  # so that, with two of them, the line keeps a share
cdef double ON_LINE_SCALES = 3  # of the noise
ON_LINE = ON_LINE_SCALES


cdef Fit fit_calibrants(
    const Hits *found, Match *scratch, const Line *prior, double abundance, Py_ssize_t left_out
) noexcept nogil:
    """With the odds multiplied by `abundance`, and none for the peak `left_out`."""
    cdef Hits hits = Hits(found.count, scratch, found.x, found.scale)
    cdef Py_ssize_t i
    for i in range(found.count):
        scratch[i] = found.match[i]
        scratch[i].weight *= abundance * (scratch[i].peak != left_out)
    return fit_line(&hits, prior)


cdef void allow_for(Line *line, const Line *other, double share) noexcept nogil:
    """Widens the line by the chance that the other is the true one."""
    cdef double offset = other.offset - line.offset, slope = other.slope - line.slope
    line.var_offset += share * (other.var_offset + offset * offset)
    line.covariance += share * (other.covariance + offset * slope)
    line.var_slope += share * (other.var_slope + slope * slope)


cdef Py_ssize_t line_through(
    Line *line, const Hits *hits, Match *scratch, const Line *prior, const double[::1] odds_in_range
) noexcept nogil:
    """Gives the number of peaks on the line, or 0 if chance explains the hits."""
    cdef Fit fit, best = Fit(prior[0], 0, 0)
    cdef Fit[2] without_end
    cdef LogProduct absence
    cdef double abundance, best_abundance = 0, log_odds, best_log_odds = -INFINITY
    cdef Py_ssize_t i, level, end, peak, n_close = 0
    cdef Py_ssize_t[2] outermost = [-1, -1]
    for level in range(2):
        abundance = 1 if level else FEW_CALIBRANTS
        fit, absence = fit_calibrants(hits, scratch, prior, abundance, -1), LogProduct(1, 0)
        for i in range(odds_in_range.shape[0]):
            multiply(&absence, 1 + abundance * odds_in_range[i])
        log_odds = fit.log_likelihood - fit.cost - log_of(&absence)
        if log_odds > best_log_odds:
            best, best_abundance, best_log_odds = fit, abundance, log_odds

    cdef double doubt = (1 - tanh(best_log_odds / 2)) / 2, off_line
    if doubt > MOST_DOUBT:
        return 0
    for i in range(hits.count):
        peak = hits.match[i].peak
        off_line = fabs(hits.match[i].error - error_at(&best.line, hits.x[peak]))
        if off_line < ON_LINE_SCALES * hits.scale[peak] and peak != outermost[1]:
            outermost[0], outermost[1] = outermost[0] if n_close else peak, peak
            n_close += 1

    # The outermost calibrants set the slope, and either may be a chance match.
    cdef double[2] end_doubt
    for end in range(2):
        fit = fit_calibrants(hits, scratch, prior, best_abundance, outermost[end])
        log_odds = fit.log_likelihood - fit.cost - (best.log_likelihood - best.cost)
        without_end[end] = fit
        end_doubt[end] = min(max(exp(log_odds), LEAST_END_DOUBT), MOST_END_DOUBT)
    line[0] = Line(best.line.offset, best.line.slope, 0, 0, 0)
    allow_for(line, &best.line, 1 - doubt - end_doubt[0] - end_doubt[1])
    allow_for(line, prior, doubt)
    for end in range(2):
        allow_for(line, &without_end[end].line, end_doubt[end])
    return n_close


def calibrant_line(
    const double[::1] mz, const double[::1] x, const double[::1] noise, const double[::1] spread,
    const double[::1] chance, const double[:, ::1] prior_covariance,
    const double[::1] calibrants, const double[::1] odds, const double[::1] odds_in_range,
):
    """The line as `fit_lines` gives it, and the number of peaks on it: 0 if chance explains them.

    `calibrants` rise. `odds_in_range` are those of the ones that could have shown.
    """
    cdef Line line, prior = about_zero(prior_covariance)
    cdef MatchList matches = MatchList(), scratch = MatchList()
    cdef Hits hits
    cdef double reach, error
    cdef Py_ssize_t peak, n_close, at = 0, n_calibrants = calibrants.shape[0]
    line = prior
    with nogil:
        for peak in range(mz.shape[0]):
            reach = 1e-6 * WINDOW_SCALES * spread[peak] * mz[peak]
            while at > 0 and calibrants[at - 1] >= mz[peak] - reach:
                at -= 1
            while at < n_calibrants and calibrants[at] < mz[peak] + reach:
                if calibrants[at] >= mz[peak] - reach:
                    error = 1e6 * (mz[peak] / calibrants[at] - 1)
                    matches.append(Match(at, peak, error, odds[at] / (mz.shape[0] * chance[peak])))
                at += 1
        scratch.reserve(matches.count)
        hits = Hits(matches.count, matches.at, &x[0], &noise[0])
        n_close = line_through(&line, &hits, scratch.at, &prior, odds_in_range)
    return (line.offset, line.slope, line.var_offset, line.covariance, line.var_slope), n_close
