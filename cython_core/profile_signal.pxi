# The heights of a profile: into pyopenms and out of it, and what is measured block by block.

cdef enum:
    INTERPOLATION_STEP = 32  # points; as good as interpolating at each, and much quicker


def scale_to_one(
    const double[::1] intensity, double lowest, double unit, float[:] scaled, float[:] means,
    int block,
):
    """Fills `scaled`, and `means` with the mean of each `block` of those values."""
    cdef Py_ssize_t point, at
    cdef double factor = 1 / unit
    cdef float total
    with nogil:
        for point in range(intensity.shape[0]):
            scaled[point] = <float>((intensity[point] - lowest) * factor)
        for at in range(means.shape[0]):
            total = 0
            for point in range(at * block, (at + 1) * block):
                total += scaled[point]
            means[at] = total / block


def less_baseline(const float[:] signal, const float[::1] baseline, int block):
    """`baseline` has a value for each `block` of points. The last holds for those left over."""
    result = np.empty(signal.shape[0], np.float32)
    cdef float[::1] flat = result
    cdef Py_ssize_t point, at
    with nogil:
        for at in range(baseline.shape[0]):
            for point in range(at * block, (at + 1) * block):
                flat[point] = signal[point] - baseline[at]
        for point in range(baseline.shape[0] * block, signal.shape[0]):
            flat[point] = signal[point] - baseline[baseline.shape[0] - 1]
    return result


def running_quantile(const floating[:] values, int window, double share=0.5):
    """Of the `window` values around each. They are mirrored at both ends."""
    result = np.empty(values.shape[0], np.float32 if floating is float else np.float64)
    cdef floating[::1] quantile = result
    cdef double[::1] ordered = np.empty(window)
    cdef Py_ssize_t centre, near, last = values.shape[0] - 1
    cdef int n_seen
    for centre in range(values.shape[0]):
        for n_seen in range(window):
            near = abs(centre + n_seen - window // 2)
            near = min(max(min(near, 2 * max(last, 1) - near), 0), last)
            insert_in_order(&ordered[0], n_seen, values[near])
        quantile[centre] = ordered[<int>(share * window)]
    return result


def at_each_point(const double[:, ::1] of_blocks, Py_ssize_t n_points):
    """For each row, which has one value for each block, a row of `n_points` by interpolation."""
    result = np.empty((of_blocks.shape[0], n_points), np.float32)
    cdef float[:, ::1] of_points = result
    cdef Py_ssize_t n_blocks = of_blocks.shape[1], size = n_points // n_blocks
    cdef Py_ssize_t row, part, first, point, below
    cdef double middle, slope
    cdef float value
    with nogil:
        for row in range(of_blocks.shape[0]):
            for part in range((n_points + INTERPOLATION_STEP - 1) // INTERPOLATION_STEP):
                first = part * INTERPOLATION_STEP
                middle = max(first + INTERPOLATION_STEP // 2, size / 2.0)
                below = <Py_ssize_t>(middle / size - 0.5)
                if below + 1 < n_blocks:
                    slope = (of_blocks[row, below + 1] - of_blocks[row, below]) / size
                    value = <float>(slope * (middle - (below + 0.5) * size) + of_blocks[row, below])
                else:
                    value = <float>of_blocks[row, n_blocks - 1]
                for point in range(first, min(first + INTERPOLATION_STEP, n_points)):
                    of_points[row, point] = value
    return result


def half_height_points(
    const double[:, ::1] blocks, const Py_ssize_t[::1] top, const double[::1] half_height
):
    """In each block, the nearest points below half height to the left and right of its top.

    Where there is none, the top stands in.
    """
    result = np.empty((2, blocks.shape[0]), np.intp)
    cdef Py_ssize_t[:, ::1] found = result
    cdef Py_ssize_t block, point, side
    for block in range(blocks.shape[0]):
        for side in range(2):
            point = top[block]
            while 0 <= point < blocks.shape[1] and blocks[block, point] >= half_height[block]:
                point += 1 if side else -1
            found[side, block] = point if 0 <= point < blocks.shape[1] else top[block]
    return result[0], result[1]
