# Where peaks fall that have nothing to do with the protein being tried.

cdef const double SPACING = 1.000495  # Da between the clusters of peptide masses
CLUSTER_SPACING = SPACING
cdef double CLUSTER_WIDTH = 0.028  # a cluster's deviation, in Da
cdef double CLUSTER_WIDENING = 2.4e-5  # and more for each Da
cdef double BLURRED_VARIANCE = 0.1  # Da²; from here on the clusters overlap, and the comb is flat
cdef double OFF_CLUSTER_SHARE = 0.12  # of peaks that are no peptides, or salts of them
cdef double OWN_SHARE = 0.2  # how far a list's own peaks shape the envelope
cdef double OWN_WIDTH = 200  # Da
cdef Py_ssize_t MOST_SAMPLED_PEAKS = 64  # are enough for an envelope that broad
cdef double LEAST_DENSITY = 1e-5  # for each Da, so that a lone peak's match is not worth everything

ctypedef struct Comb:  # about one m/z: floor + height * exp(sharpness * distance²)
    float floor, height, sharpness


cdef inline float bell(float exponent) noexcept nogil:
    """exp of a negative number, to within 1e-5, in a form that compilers vectorise.

    It is the 32nd power of the reciprocal of the series for a 32nd of the opposite number.
    """
    cdef float x = exponent * <float>(-1.0 / 32), one = 1, value
    value = one + x * <float>0.2
    value = one + x * <float>0.25 * value
    value = one + x * <float>(1.0 / 3) * value
    value = one + x * <float>0.5 * value
    value = one + x * value
    value *= value
    value *= value
    value *= value
    value *= value
    return one / (value * value)


cdef inline Comb comb_about(double mz, double uncertainty) noexcept nogil:
    cdef double variance = (CLUSTER_WIDTH + CLUSTER_WIDENING * mz) ** 2
    variance += (1e-6 * uncertainty * mz) ** 2
    if variance >= BLURRED_VARIANCE:
        return Comb(1, 0, 0)
    return Comb(
        OFF_CLUSTER_SHARE, (1 - OFF_CLUSTER_SHARE) / sqrt(2 * M_PI * variance), -0.5 / variance
    )


cdef inline float comb_at(Comb comb, double mz) noexcept nogil:
    cdef float off_centre = mz - SPACING * <int32_t>(mz * (1 / SPACING) + 0.5)
    return comb.floor + comb.height * bell(comb.sharpness * off_centre * off_centre)


def comb_density(const double[::1] mz, const double[::1] uncertainty):
    """How much denser than on average peptides are at each m/z, known to so many ppm."""
    result = np.empty(mz.shape[0])
    cdef double[::1] density = result
    cdef Py_ssize_t i
    for i in range(mz.shape[0]):
        density[i] = comb_at(comb_about(mz[i], uncertainty[i]), mz[i])
    return result


def comb_product(const double[::1] mz, const double[::1] uncertainty, const double[::1] factors):
    """The product of `comb_density` over at most 200 peaks, multiplied by each of the factors."""
    result = np.ones(factors.shape[0])
    cdef double[::1] product = result
    cdef Comb comb
    cdef double peak
    cdef Py_ssize_t i, trial
    for i in range(mz.shape[0]):
        comb, peak = comb_about(mz[i], uncertainty[i]), mz[i]
        for trial in range(factors.shape[0]):
            product[trial] *= comb_at(comb, factors[trial] * peak)
    return result


def chance_density(
    const double[::1] mz, const double[::1] spread, bint average_masses, const double[::1] envelope
):
    """As `calibration.chance.chance_density`, which checks the arrays."""
    result = np.zeros(mz.shape[0])
    cdef double[::1] chance = result
    cdef Py_ssize_t i, other, n_peaks = mz.shape[0], stride = n_peaks // MOST_SAMPLED_PEAKS + 1
    cdef Py_ssize_t n_sampled = (n_peaks + stride - 1) // stride
    cdef double density, centre
    cdef float distance, sharpness = -0.5 / OWN_WIDTH ** 2
    for other in range(n_sampled):
        centre = mz[other * stride]
        for i in range(n_peaks):
            distance = mz[i] - centre
            chance[i] += bell(sharpness * distance * distance)
    for i in range(n_peaks):
        density = max(chance[i] / (n_sampled * OWN_WIDTH * sqrt(2 * M_PI)), LEAST_DENSITY)
        if envelope is not None:
            density = OWN_SHARE * density + (1 - OWN_SHARE) * envelope[i]
        if not average_masses:
            density *= comb_at(comb_about(mz[i], spread[i]), mz[i])
        chance[i] = 1e-6 * mz[i] * density
    return result


def satellite_density(
    const double[::1] mz, const double[::1] noise, const double[::1] shifts,
    const double[::1] shares,
):
    """The chance density of peaks one modification from another: a pair is not two coincidences.

    `mz` rises. `shares` are those of all peaks that are such a form of another, for each shift.
    """
    result = np.zeros(mz.shape[0])
    cdef double[::1] density = result
    cdef Py_ssize_t i, shift, closest, n_peaks = mz.shape[0]
    cdef double wanted, error
    for shift in range(shifts.shape[0]):
        closest = 0
        for i in range(n_peaks):
            wanted = mz[i] - shifts[shift]
            while closest + 1 < n_peaks and (mz[closest] + mz[closest + 1]) / 2 < wanted:
                closest += 1
            error = 1e6 * (mz[closest] - wanted) / mz[i]
            density[i] += shares[shift] / n_peaks * t_density(error, noise[i])
    return result
