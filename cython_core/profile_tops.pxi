# The tops of peaks in a smoothed profile without a baseline.


cdef bint stands_out(
    const float[::1] height, Py_ssize_t top, int side, int reach, float dip
) noexcept nogil:
    """Whether the signal dips before it gets higher. Of two equal points, the left is the top."""
    cdef Py_ssize_t distance
    cdef float flank
    for distance in range(1, reach + 1):
        flank = height[min(max(top + side * distance, 0), height.shape[0] - 1)]
        if flank < height[top] - dip:
            return True
        if flank > height[top] or (side < 0 and flank == height[top]):
            return False
    return True


def find_tops(
    const float[::1] height, const float[::1] noise, float signal_to_noise, *,
    int dip_reach, float dip_per_height, float dip_per_noise, float dip_per_shot_noise,
):
    """The local maxima above a signal to noise that stand out by the greatest of three dips."""
    result = np.empty(height.shape[0] // 2, np.intp)
    cdef Py_ssize_t[::1] tops = result
    cdef Py_ssize_t point, n_tops = 0
    cdef float y, dip
    with nogil:
        for point in range(1, height.shape[0] - 1):
            y = height[point]
            if y > signal_to_noise * noise[point] and height[point - 1] < y >= height[point + 1]:
                dip = max(
                    dip_per_height * y,
                    dip_per_noise * noise[point],
                    dip_per_shot_noise * sqrtf(y * noise[point]),
                )
                if stands_out(height, point, -1, dip_reach, dip):
                    tops[n_tops] = point
                    n_tops += stands_out(height, point, 1, dip_reach, dip)
    return result[:n_tops]


cdef Py_ssize_t first_from(const double[::1] rising, double value, Py_ssize_t at) noexcept nogil:
    """The first place that holds at least `value`. The search starts from a place nearby."""
    while at > 0 and rising[at - 1] >= value:
        at -= 1
    while at < rising.shape[0] and rising[at] < value:
        at += 1
    return at


def have_neighbour(const double[::1] mz, double distance, const double[::1] tolerance):
    """For each peak, whether another lies `distance` from it, within its tolerance."""
    result = np.empty(mz.shape[0], bool)
    cdef uint8_t[::1] has_one = result.view(np.uint8)
    cdef Py_ssize_t peak, other = 0
    for peak in range(mz.shape[0]):
        other = first_from(mz, mz[peak] + distance - tolerance[peak], other)
        has_one[peak] = other < mz.shape[0] and mz[other] < mz[peak] + distance + tolerance[peak]
    return result


def points_around(const Py_ssize_t[::1] tops, int reach, Py_ssize_t n_points):
    """Those within `reach` of any of the rising `tops`, each once."""
    result = np.empty(tops.shape[0] * (2 * reach + 1), np.intp)
    cdef Py_ssize_t[::1] points = result
    cdef Py_ssize_t at, point = 0, n_found = 0
    for at in range(tops.shape[0]):
        point = max(point, tops[at] - reach)
        while point <= min(tops[at] + reach, n_points - 1):
            points[n_found] = point
            point, n_found = point + 1, n_found + 1
    return result[:n_found]


def own_apexes(const double[::1] mz, const Py_ssize_t[::1] tops, const double[::1] apexes):
    """For each top, the nearest apex if that is between the points beside it; else its own m/z."""
    result = np.empty(tops.shape[0])
    cdef double[::1] own = result
    cdef Py_ssize_t at, top, nearest = 0, n_apexes = apexes.shape[0]
    for at in range(tops.shape[0]):
        top = tops[at]
        while nearest + 1 < n_apexes and (apexes[nearest] + apexes[nearest + 1]) / 2 < mz[top]:
            nearest += 1
        if n_apexes and mz[top - 1] < apexes[nearest] < mz[top + 1]:
            own[at] = apexes[nearest]
        else:
            own[at] = mz[top]
    return result
