"""Splits runs of peaks one isotope apart into the envelopes that make them up."""

import numpy as np

from libc.math cimport fabs, fmax, fmin, sqrt
from libc.stdint cimport uint8_t

cdef enum:
    LONGEST_RUN = 40
    N_ISOTOPES = 14
    MOST_SULPHURS = 20  # more than averagine has; about those of a whole metallothionein
    MOST_ROWS = LONGEST_RUN + 3  # with an unseen peak before the run and two after it

cdef double SPACING = 1.00286
cdef double SHAPE_ERROR = 0.10  # of an isotope's height, from composition and the detector
cdef double SPILL = 0.03  # error that a peak adds to the height of the next
cdef double SPILL_BELOW = 0.02  # and of the one before, which may be a faint parent
cdef double SULPHUR = 0.03  # likewise, two isotopes higher: one atom more adds 4.5%
cdef double LEAST_T = 3.2  # standard errors by which an envelope must stand out
cdef double SULPHUR_MASS = 31.972
cdef double SULPHUR_33 = 0.0076, SULPHUR_34 = 0.0429  # natural abundances
cdef double MASS_PER_SULPHUR = 200  # Da, at least: about every other residue is Cys or Met
cdef double SULPHUR_COST = 0.5  # in squared standard errors, for each atom more than averagine's
cdef double SULPHUR_SHIFT = 0.005  # Da; half of what sulphur-34 lies below two carbon-13
# A form further from there than both of these is no such surplus.
cdef double SULPHUR_REACH = 0.01  # Da
cdef double REACH_PER_TOLERANCE = 0.15


cdef struct Run:
    # Row 0 is the unseen peak before the run, and rows 1 to length were seen.
    int length
    Py_ssize_t peak[MOST_ROWS]
    double height[MOST_ROWS]
    double pattern[N_ISOTOPES]
    double amount[MOST_ROWS]  # of the envelope that starts at each row
    int n_envelopes
    double cost  # the squared misfit, and what each envelope has to gain


cdef inline double share(Run *run, int start, int row) noexcept nogil:
    return run.pattern[row - start] if 0 <= row - start < N_ISOTOPES else 0


cdef Py_ssize_t next_isotope(
    const double[::1] mz, const double[::1] height, const double[::1] tolerance,
    const uint8_t[::1] taken, Py_ssize_t peak,
) noexcept nogil:
    """The tallest free peak one isotope above, or -1."""
    cdef double target = mz[peak] + SPACING
    cdef Py_ssize_t best = -1, low = peak + 1, high = mz.shape[0], other
    while low < high:
        other = (low + high) // 2
        if mz[other] < target - tolerance[peak]:
            low = other + 1
        else:
            high = other
    for other in range(low, min(low + 64, mz.shape[0])):
        if mz[other] > target + tolerance[peak]:
            break
        if not taken[other] and (best < 0 or height[other] > height[best]):
            best = other
    return best


cdef void sweep(double *gram, int size, int pivot, double sign) noexcept nogil:
    """Takes a column into the regression (sign 1) or out of it (sign -1)."""
    cdef double *top = gram + pivot * size
    cdef double inverse = 1 / top[pivot], factor
    cdef int row, column
    for row in range(size):
        if row != pivot:
            factor = gram[row * size + pivot] * inverse
            for column in range(size):
                gram[row * size + column] -= factor * top[column]
    for row in range(size):
        top[row] *= sign * inverse
        gram[row * size + pivot] = top[row]
    top[pivot] = -inverse


cdef void fit(Run *run, double noise, double unseen) noexcept nogil:
    """Stepwise weighted least squares: envelopes enter and leave by their t value."""
    cdef double gram[MOST_ROWS * MOST_ROWS]
    cdef double line[MOST_ROWS]
    cdef bint chosen[MOST_ROWS]
    cdef int n = run.length + 1, size = n + 1, row, i, j, worst, best, _step
    cdef double variance, spill, t, lowest, highest
    for i in range(size * size):
        gram[i] = 0
    for row in range(n + 2):
        spill = fmax(
            SPILL * run.height[max(row - 1, 0)], SPILL_BELOW * run.height[min(row + 1, n + 1)]
        )
        variance = noise ** 2 + (SHAPE_ERROR * run.height[row]) ** 2 + spill ** 2
        variance += (SULPHUR * run.height[max(row - 2, 0)]) ** 2
        if not 0 < row < n:
            variance += unseen ** 2
        for i in range(n):
            line[i] = share(run, i, row)
        line[n] = run.height[row]
        for i in range(size):
            if line[i] != 0:
                for j in range(size):
                    gram[i * size + j] += line[i] * line[j] / variance
    for i in range(n):
        chosen[i] = False
    for _step in range(4 * n):
        worst = best = -1
        lowest, highest = LEAST_T, LEAST_T
        for i in range(n):
            t = gram[i * size + n] / sqrt(fabs(gram[i * size + i]))
            if chosen[i] and t < lowest:
                worst, lowest = i, t
            # The monoisotopic peak can be unseen only where it is far from the tallest.
            elif not chosen[i] and t > highest and (i > 0 or run.pattern[2] > run.pattern[0]):
                best, highest = i, t
        i = worst if worst >= 0 else best
        if i < 0:
            break
        sweep(gram, size, i, -1 if chosen[i] else 1)
        chosen[i] = not chosen[i]
    run.n_envelopes = 0
    for i in range(n):
        run.amount[i] = fmax(gram[i * size + n], 0) if chosen[i] else 0
        run.n_envelopes += run.amount[i] > 0
    run.cost = gram[n * size + n] + run.n_envelopes * LEAST_T ** 2


cdef double first_mz(Run *run, const double[::1] mz, int start) noexcept nogil:
    """The monoisotopic m/z, from those peaks that are mostly this envelope's."""
    cdef double total = 0, weights = 0, own, everyone, weight
    cdef int row, other
    for row in range(max(start, 1), min(start + N_ISOTOPES, run.length + 1)):
        own, everyone = run.amount[start] * share(run, start, row), 0
        for other in range(row + 1):
            everyone += run.amount[other] * share(run, other, row)
        if own > 0:
            weight = own ** 2 * (own / everyone) ** 6
            total += weight * (mz[run.peak[row]] - (row - start) * SPACING)
            weights += weight
    return total / weights


cdef void set_pattern(
    Run *run, const double[:, ::1] patterns, double mass_step, double mass, int n_sulphurs
) noexcept nogil:
    """Averagine's, with `n_sulphurs` more atoms in place of as much of its mass."""
    cdef double rest = mass - n_sulphurs * SULPHUR_MASS
    cdef double place = fmin(rest / mass_step, patterns.shape[0] - 1.001)
    cdef Py_ssize_t below = <Py_ssize_t>place
    cdef int row, _atom
    for row in range(N_ISOTOPES):
        run.pattern[row] = patterns[below, row] + (place - below) * (
            patterns[below + 1, row] - patterns[below, row]
        )
    for _atom in range(n_sulphurs):
        for row in reversed(range(N_ISOTOPES)):
            run.pattern[row] = (
                (1 - SULPHUR_33 - SULPHUR_34) * run.pattern[row]
                + SULPHUR_33 * share(run, 1, row)
                + SULPHUR_34 * share(run, 2, row)
            )


cdef int mark_surplus(
    Run *run, const double[::1] mz, double tolerance, bint *is_surplus
) noexcept nogil:
    """Counts the envelopes that lie where sulphur would put them: 2 to 4 above a taller one."""
    cdef int row, parent, count = 0
    cdef double expected, reach = fmax(SULPHUR_REACH, REACH_PER_TOLERANCE * tolerance)
    for row in range(run.length + 1):
        is_surplus[row] = False
        if row > 1 and run.amount[row - 1] > run.amount[row - 2] > 0:
            continue  # a peptide that is mostly deamidated once may well be so twice
        for parent in range(max(row - 4, 0), row - 1):
            if 0 < run.amount[row] < run.amount[parent]:
                expected = first_mz(run, mz, parent) + (row - parent) * SPACING - SULPHUR_SHIFT
                if fabs(first_mz(run, mz, row) - expected) < reach:
                    is_surplus[row] = True
        count += is_surplus[row]
    return count


cdef bint drops_only_surplus(Run *trial, Run *run, bint *is_surplus) noexcept nogil:
    cdef int row
    for row in range(run.length + 1):
        if not is_surplus[row] and (trial.amount[row] > 0) != (run.amount[row] > 0):
            return False
    return trial.n_envelopes < run.n_envelopes


cdef int weakest_link(Run *run) noexcept nogil:
    cdef int row, weakest = LONGEST_RUN // 2
    for row in range(LONGEST_RUN // 2, LONGEST_RUN):
        if run.height[row] < run.height[weakest]:
            weakest = row
    return weakest


def find_envelopes(
    const double[::1] mz, const double[::1] height, const double[::1] noise,
    const double[::1] limit, const double[::1] tolerance,
    const double[:, ::1] patterns, double mass_step,
):
    """Rows of monoisotopic m/z, summed height, signal to noise, and number of peaks seen.

    Peaks lower than `limit` are missing from the input. Row i of `patterns` holds the 14 isotope
    shares at i × `mass_step`.
    """
    result = np.empty((2 * mz.shape[0], 4))
    cdef double[:, ::1] found = result
    cdef uint8_t[::1] taken = np.zeros(mz.shape[0], np.uint8)
    cdef Py_ssize_t first, peak, n_found = 0
    cdef int row, n_sulphurs
    cdef double mass, norm, unseen
    cdef bint is_surplus[MOST_ROWS]
    cdef Run run, averagine, trial
    with nogil:
        for first in range(mz.shape[0]):
            if taken[first]:
                continue
            run.length, peak = 0, first
            while peak >= 0 and run.length < LONGEST_RUN:
                run.length += 1
                run.peak[run.length], run.height[run.length] = peak, height[peak]
                peak = next_isotope(mz, height, tolerance, taken, peak)
            if peak >= 0:
                run.length = weakest_link(&run)
            for row in range(1, run.length + 1):
                taken[run.peak[row]] = True
            unseen = 0.35 * limit[first]
            run.height[0] = run.height[run.length + 1] = unseen
            run.height[run.length + 2] = 0

            mass = mz[run.peak[(run.length + 1) // 2]]
            set_pattern(&run, patterns, mass_step, mass, 0)
            fit(&run, noise[first], unseen)
            if mark_surplus(&run, mz, tolerance[first], is_surplus):
                averagine = trial = run
                for n_sulphurs in range(1, <int>fmin(mass / MASS_PER_SULPHUR, MOST_SULPHURS) + 1):
                    set_pattern(&trial, patterns, mass_step, mass, n_sulphurs)
                    fit(&trial, noise[first], unseen)
                    trial.cost += SULPHUR_COST * n_sulphurs
                    if trial.cost < run.cost and drops_only_surplus(&trial, &averagine, is_surplus):
                        run = trial

            norm = 0
            for row in range(N_ISOTOPES):
                norm += run.pattern[row] ** 2
            for row in range(run.length + 1):
                if run.amount[row] > 0:
                    found[n_found, 0] = first_mz(&run, mz, row)
                    found[n_found, 1] = run.amount[row]
                    found[n_found, 2] = run.amount[row] * sqrt(norm) / noise[first]
                    found[n_found, 3] = run.length + 1 - max(row, 1)
                    n_found += 1
    return result[:n_found]
