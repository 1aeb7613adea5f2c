"""The passes over all forms that building a peptide index needs."""

import numpy as np

from libc.math cimport log
from libc.stdint cimport int32_t, int64_t, uint32_t, uint64_t


cdef union Single:
    float value
    uint32_t bits  # positive numbers sort as their bits do


cdef enum:
    ROW_BITS = 32  # a sort key has the m/z in its upper half and the row in its lower half


def shared_log_odds(
    const float[::1] log_odds, const int64_t[::1] parent, double lowest, double highest
):
    """Divides the odds among neighbouring forms with one parent and one value, within limits."""
    result = np.empty(log_odds.shape[0])
    cdef double[::1] shared = result
    cdef Py_ssize_t first = 0, end, form, other, n_forms = log_odds.shape[0]
    cdef int n_alike
    with nogil:
        for form in range(n_forms):
            shared[form] = max(min(<double>log_odds[form], highest), lowest)
        while first < n_forms:
            end = first + 1
            while end < n_forms and parent[end] == parent[first]:
                end += 1
            if end > first + 1:
                for form in range(first, end):
                    n_alike = 0
                    for other in range(first, end):
                        n_alike += log_odds[other] == log_odds[form]
                    if n_alike > 1:
                        shared[form] = max(shared[form] - log(n_alike), lowest)
            first = end
    return result


def tally_on_grid(const double[::1] values, const int64_t[::1] borders, const double[::1] grid):
    """For each run of values, how many lie at each point of an even grid.

    A value is split between its two nearest points.
    """
    result = np.zeros((borders.shape[0] - 1, grid.shape[0]))
    cdef double[:, ::1] tally = result
    cdef double position, lowest = grid[0], per_step = 1 / (grid[1] - grid[0])
    cdef Py_ssize_t run, row, below, last_below = grid.shape[0] - 2
    with nogil:
        for run in range(tally.shape[0]):
            for row in range(borders[run], borders[run + 1]):
                position = (values[row] - lowest) * per_step
                below = max(0, min(<Py_ssize_t>position, last_below))
                tally[run, below] += 1 - (position - below)
                tally[run, below + 1] += position - below
    return result


def sum_runs(const double[::1] values, const int64_t[::1] borders):
    """The sum of the values from each border to the next."""
    result = np.empty(borders.shape[0] - 1)
    cdef double[::1] sums = result
    cdef double total
    cdef Py_ssize_t run, row
    with nogil:
        for run in range(sums.shape[0]):
            total = 0
            for row in range(borders[run], borders[run + 1]):
                total += values[row]
            sums[run] = total
    return result


def expected_by_step(const double[::1] mz, const double[::1] odds, double step, Py_ssize_t n_steps):
    """For each step of m/z, the summed chances of its forms."""
    result = np.zeros(n_steps)
    cdef double[::1] expected = result
    cdef Py_ssize_t form
    with nogil:
        for form in range(mz.shape[0]):
            expected[<Py_ssize_t>(mz[form] / step)] += odds[form] / (1 + odds[form])
    return result


def sort_keys(const double[::1] mz):
    """Integers that sort as the m/z in single precision do, and then as their rows."""
    result = np.empty(mz.shape[0], np.uint64)
    cdef uint64_t[::1] keys = result
    cdef Single single
    cdef Py_ssize_t row
    with nogil:
        for row in range(mz.shape[0]):
            single.value = mz[row]
            keys[row] = <uint64_t>single.bits << ROW_BITS | <uint64_t>row
    return result


def unpack_keys(const uint64_t[::1] keys):
    """The m/z and the row of each of the `sort_keys`."""
    result = np.empty(keys.shape[0], np.float32), np.empty(keys.shape[0], np.uint32)
    cdef float[::1] mz = result[0]
    cdef uint32_t[::1] rows = result[1]
    cdef Single single
    cdef Py_ssize_t i
    with nogil:
        for i in range(keys.shape[0]):
            single.bits = keys[i] >> ROW_BITS
            mz[i], rows[i] = single.value, <uint32_t>keys[i]
    return result


cdef enum:
    ROWS_PER_BLOCK = 32  # fewer than most proteins have forms


cdef class ProteinFinder:
    """Finds the protein of a form, from tables small enough for the processor's cache."""

    cdef const int64_t[::1] first_form
    cdef const int32_t[::1] protein_of_block  # that of the block's first row

    def __init__(self, first_form):
        self.first_form = first_form
        blocks_before = -(-first_form // ROWS_PER_BLOCK)
        proteins = np.arange(len(first_form) - 1, dtype=np.int32)
        self.protein_of_block = proteins.repeat(np.diff(blocks_before))

    def of_rows(self, const uint32_t[::1] rows):
        result = np.empty(rows.shape[0], np.int32)
        cdef int32_t[::1] proteins = result
        cdef Py_ssize_t i, protein
        with nogil:
            for i in range(rows.shape[0]):
                proteins[i] = self.protein_of_block[rows[i] // ROWS_PER_BLOCK]
            for i in range(rows.shape[0]):
                protein = proteins[i]
                protein += self.first_form[protein + 1] <= rows[i]  # as a rule the only step
                while self.first_form[protein + 1] <= rows[i]:
                    protein += 1
                proteins[i] = protein
        return result
