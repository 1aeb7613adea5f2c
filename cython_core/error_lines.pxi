# The calibration line that suits a set of matches, some of which are chance.

cdef enum:
    ROUNDS = 4  # of expectation and maximisation
    MOST_SEEDS = 10

ctypedef struct Line:  # error = offset + slope * x, with its covariance
    double offset, slope, var_offset, covariance, var_slope

ctypedef struct Sums:  # over measurements, each weighted by its precision
    double precision, x, x_squared, error, x_error

ctypedef struct Fit:
    Line line
    double log_likelihood
    double cost  # of the freedom to choose that line

ctypedef struct Hits:
    Py_ssize_t count
    const Match *match  # in the order of the peaks
    const double *x  # by peak
    const double *scale  # by peak


cdef inline Line about_zero(const double[:, ::1] covariance) noexcept nogil:
    return Line(0, 0, covariance[0, 0], covariance[0, 1], covariance[1, 1])


cdef inline double error_at(const Line *line, double x) noexcept nogil:
    return line.offset + line.slope * x


cdef inline double line_variance(const Line *line, double x) noexcept nogil:
    return line.var_offset + x * (2 * line.covariance + x * line.var_slope)


cdef inline void observe(Sums *sums, double x, double precision, double weighted) noexcept nogil:
    """Adds one measurement. `weighted` is its error times its precision."""
    sums.precision += precision
    sums.x += precision * x
    sums.x_squared += precision * x * x
    sums.error += weighted
    sums.x_error += weighted * x


cdef inline double determinant(const Line *line) noexcept nogil:
    return line.var_offset * line.var_slope - line.covariance * line.covariance


cdef inline Line posterior(const Line *prior, const Sums *sums) noexcept nogil:
    """Its covariance is the inverse of the prior's precision plus that of the measurements."""
    cdef double spread = determinant(prior)
    cdef double scale = 1 / (
        1 + prior.var_offset * sums.precision + 2 * prior.covariance * sums.x
        + prior.var_slope * sums.x_squared
        + spread * (sums.precision * sums.x_squared - sums.x * sums.x)
    )
    cdef Line line
    line.var_offset = scale * (prior.var_offset + spread * sums.x_squared)
    line.covariance = scale * (prior.covariance - spread * sums.x)
    line.var_slope = scale * (prior.var_slope + spread * sums.precision)
    line.offset = line.var_offset * sums.error + line.covariance * sums.x_error
    line.slope = line.covariance * sums.error + line.var_slope * sums.x_error
    return line


cdef inline double occam_cost(const Line *line, const Line *prior) noexcept nogil:
    """What integrating over all lines takes off the best line's log likelihood (Laplace)."""
    cdef double a = line.offset, b = line.slope
    cdef double distance = a * a * prior.var_slope - 2 * a * b * prior.covariance
    distance = (distance + b * b * prior.var_offset) / determinant(prior)
    return 0.5 * (distance + log(determinant(prior) / determinant(line)))


cdef double refit(Line *line, const Line *prior, const Hits *hits, bint finish) noexcept nogil:
    """Weighs the hits by `line` and fits it anew. To finish, gives its log likelihood instead."""
    cdef Sums sums = Sums(0, 0, 0, 0, 0)
    cdef LogProduct likelihood = LogProduct(1, 0)
    cdef double x, noise, precision, height, expected, ratio, base, term, pull, pulled
    cdef const Match *match = hits.match
    cdef const Match *end = match + hits.count
    cdef Py_ssize_t peak
    while match < end:
        peak = match.peak
        x, noise = hits.x[peak], hits.scale[peak] ** 2
        precision = 1 / (noise if finish else noise + line_variance(line, x))
        expected, height = error_at(line, x), T_PEAK * sqrt(precision)
        ratio, pull, pulled = 0, 0, 0
        while match < end and match.peak == peak:
            base = 1 / (1 + 0.2 * precision * (match.error - expected) ** 2)
            term = match.weight * height * base * base * base
            ratio += term
            term *= 1.2 * base  # how much Student's t trusts an error of that size
            pull += term
            pulled += term * match.error
            match += 1
        if finish:
            multiply(&likelihood, 1 + ratio)
        else:
            precision = 1 / ((1 + ratio) * noise)
            observe(&sums, x, precision * pull, precision * pulled)
    if finish:
        return log_of(&likelihood)
    line[0] = posterior(prior, &sums)
    return 0


cdef Fit fit_line(const Hits *hits, const Line *prior) noexcept nogil:
    """The line that maximises the sum over peaks of log(1 + sum of weight * density(error - line)).
    """
    cdef Fit tried, best = Fit(prior[0], 0, 0)
    cdef const Match *match = hits.match
    cdef Sums sums
    cdef double precision
    cdef Py_ssize_t seed, _, n_seeds = min(hits.count, <Py_ssize_t>MOST_SEEDS)
    if not hits.count:
        return best
    # A prior narrower than the noise leaves one optimum. Else hits serve as starts.
    if line_variance(prior, hits.x[match.peak]) < hits.scale[match.peak] ** 2:
        n_seeds = 0
    for seed in range(-1, n_seeds):
        tried.line = prior[0]
        if seed >= 0:
            match = hits.match + seed * hits.count // n_seeds
            sums, precision = Sums(0, 0, 0, 0, 0), 1 / hits.scale[match.peak] ** 2
            observe(&sums, hits.x[match.peak], precision, precision * match.error)
            tried.line = posterior(prior, &sums)
        for _ in range(ROUNDS):
            refit(&tried.line, prior, hits, False)
        tried.log_likelihood = refit(&tried.line, prior, hits, True)
        tried.cost = occam_cost(&tried.line, prior)
        if seed < 0 or tried.log_likelihood - tried.cost > best.log_likelihood - best.cost:
            best = tried
    return best


def fit_lines(
    const int64_t[::1] n_hits, const int64_t[::1] peak, const double[::1] error,
    const double[::1] weight, const double[::1] x, const double[::1] scale,
    const double[:, ::1] prior_covariance,
):
    """Fits a line to each run of hits, under a Gaussian prior about zero.

    Returns lines (offset, slope, and their variance, covariance, variance), their log likelihoods
    and their costs.
    """
    cdef Py_ssize_t n_runs = n_hits.shape[0], run, i, start = 0
    lines, fits, costs = np.empty((n_runs, 5)), np.empty(n_runs), np.empty(n_runs)
    cdef double[:, ::1] best_line = lines
    cdef double[::1] best_fit = fits, best_cost = costs
    cdef Line prior = about_zero(prior_covariance)
    cdef MatchList matches = MatchList()
    cdef Hits hits
    cdef Fit fit

    with nogil:
        for run in range(n_runs):
            matches.count = 0
            for i in range(start, start + n_hits[run]):
                matches.append(Match(0, peak[i], error[i], weight[i]))
            start += matches.count
            hits = Hits(matches.count, matches.at, &x[0], &scale[0])
            fit = fit_line(&hits, &prior)
            (<Line *>&best_line[run, 0])[0] = fit.line
            best_fit[run], best_cost[run] = fit.log_likelihood, fit.cost
    return lines, fits, costs
