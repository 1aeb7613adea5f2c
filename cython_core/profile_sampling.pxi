# The m/z steps of a profile: how even they are, their gaps, and their bins.


def share_of_even_steps(const double[:] mz, double most_change):
    """Of the steps after the first, those that differ from the one before by less than a share."""
    cdef Py_ssize_t point, n_even = 0
    cdef double step
    for point in range(2, mz.shape[0]):
        step = mz[point] - mz[point - 1]
        n_even += fabs(step - (mz[point - 1] - mz[point - 2])) < most_change * step
    return n_even / <double>max(mz.shape[0] - 2, 1)


def count_odd_steps(const double[::1] mz, double gap_ratio):
    """How many steps are 0, and how many are over `gap_ratio` times the one before."""
    cdef Py_ssize_t point, n_repeats = mz.shape[0] > 1 and mz[0] == mz[1], n_gaps = 0
    with nogil:
        for point in range(2, mz.shape[0]):
            n_repeats += mz[point] == mz[point - 1]
            n_gaps += mz[point] - mz[point - 1] > gap_ratio * (mz[point - 1] - mz[point - 2])
    return n_repeats, n_gaps


def fill_gaps(
    const double[::1] mz, const double[::1] intensity, const double[::1] usual_step,
    double filling, int longest_gap,
):
    """The m/z and intensity with the points that are missing at each gap's `usual_step`.

    A gap of over `longest_gap` points is shortened in its middle, so that the flanks of peaks keep
    their spacing.
    """
    cdef int[::1] n_steps = np.empty(usual_step.shape[0], np.intc)
    cdef Py_ssize_t gap, at = 0, n_points = 1
    cdef int taken
    cdef double step
    with nogil:
        for gap in range(n_steps.shape[0]):
            step = mz[gap + 1] - mz[gap]
            if step < 1.4 * usual_step[gap] or step == 0:  # most are no gap
                n_steps[gap] = 1
            else:
                n_steps[gap] = <int>max(min(rint(step / usual_step[gap]), longest_gap), 1)
            n_points += n_steps[gap]
    result = np.empty((2, n_points))
    cdef double[:, ::1] filled = result
    with nogil:
        for gap in range(n_steps.shape[0]):
            filled[0, at], filled[1, at] = mz[gap], intensity[gap]
            step = min(usual_step[gap], (mz[gap + 1] - mz[gap]) / n_steps[gap])
            for taken in range(1, n_steps[gap]):
                if 2 * taken < n_steps[gap]:
                    filled[0, at + taken] = mz[gap] + taken * step
                else:
                    filled[0, at + taken] = mz[gap + 1] - (n_steps[gap] - taken) * step
                filled[1, at + taken] = filling
            at += n_steps[gap]
        filled[0, at], filled[1, at] = mz[mz.shape[0] - 1], intensity[mz.shape[0] - 1]
    return result[0], result[1]


def lone_share(const double[::1] intensity):
    """Of the points above zero, those between two zeros. Noise that tops a cut-off makes them."""
    cdef Py_ssize_t point, n_lone = 0, n_above = 0
    with nogil:
        for point in range(intensity.shape[0]):
            n_above += intensity[point] > 0
        for point in range(1, intensity.shape[0] - 1):
            n_lone += (
                (intensity[point] > 0) & (intensity[point - 1] <= 0) & (intensity[point + 1] <= 0)
            )
    return n_lone / <double>max(n_above, 1)


def least_rise(const double[::1] rising):
    """The least step above 0 between neighbours, or 0 if they are all the same."""
    cdef double least = INFINITY
    cdef Py_ssize_t at
    for at in range(1, rising.shape[0]):
        if 0 < rising[at] - rising[at - 1] < least:
            least = rising[at] - rising[at - 1]
    return least if least < INFINITY else 0.0


def typical_steps(
    const double[::1] mz, const Py_ssize_t[::1] borders, int n_sampled, double share
):
    """In each stretch between two borders, that quantile of a few steps from all over it."""
    result = np.empty(borders.shape[0] - 1)
    cdef double[::1] typical = result, ordered = np.empty(n_sampled)
    cdef Py_ssize_t stretch, point
    cdef int n_seen
    cdef double spacing
    for stretch in range(typical.shape[0]):
        spacing = (borders[stretch + 1] - 1 - borders[stretch]) / <double>n_sampled
        for n_seen in range(n_sampled):
            point = min(<Py_ssize_t>(borders[stretch] + n_seen * spacing), mz.shape[0] - 2)
            insert_in_order(&ordered[0], n_seen, mz[point + 1] - mz[point])
        typical[stretch] = ordered[<int>(share * n_sampled)]
    return result


def mean_of_bins(
    const double[::1] mz, const double[::1] intensity,
    const Py_ssize_t[::1] ends, const Py_ssize_t[::1] sizes,
):
    """The middle m/z and mean intensity of bins, of `sizes[i]` points up to the point `ends[i]`."""
    result = np.empty((2, mz.shape[0]))
    cdef double[:, ::1] bins = result
    cdef Py_ssize_t stretch, size, point, first = 0, n_bins = 0
    cdef double total
    with nogil:
        for stretch in range(sizes.shape[0]):
            size = sizes[stretch]
            while first + size <= ends[stretch]:
                total = 0
                for point in range(first, first + size):
                    total += intensity[point]
                bins[0, n_bins] = (mz[first] + mz[first + size - 1]) / 2
                bins[1, n_bins] = total / size
                first, n_bins = first + size, n_bins + 1
    return result[0, :n_bins], result[1, :n_bins]
