# Mass errors follow Student's t with five degrees of freedom: heavy tails, and no exponential.

cdef double T_PEAK = 0.37960669  # its density at zero
cdef double WINDOW_SCALES = 4  # either side of a peak, in which a match is sought; holds 99%
WINDOW = WINDOW_SCALES


cdef inline double t_shape(double squared) noexcept nogil:
    cdef double base = 1 / (1 + 0.2 * squared)
    return base * base * base


cdef inline double t_density(double error, double scale) noexcept nogil:
    cdef double precision = 1 / scale
    return T_PEAK * precision * t_shape((error * precision) ** 2)


def error_density(const double[::1] errors, const double[::1] scales):
    """The density of each mass error, for each unit of error."""
    result = np.empty(errors.shape[0])
    cdef double[::1] density = result
    cdef Py_ssize_t i
    for i in range(errors.shape[0]):
        density[i] = t_density(errors[i], scales[i])
    return result


ctypedef struct LogProduct:  # one logarithm for many factors
    double product, log_so_far


cdef inline void multiply(LogProduct *total, double factor) noexcept nogil:
    total.product *= factor
    if not 1e-200 < total.product < 1e200:
        total[0] = LogProduct(1, log_of(total))


cdef inline double log_of(const LogProduct *total) noexcept nogil:
    return total.log_so_far + log(total.product)
