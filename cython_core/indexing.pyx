"""The passes over all forms that building a peptide index needs."""

import numpy as np

cimport cython
from libc.math cimport log
from libc.stdint cimport int32_t, int64_t, uint32_t, uint64_t


cdef union Single:
    float value
    uint32_t bits  # positive numbers sort as their bits do


cdef enum:
    ROW_BITS = 32  # a sort key has the m/z in its upper half and the row in its lower half
    ROWS_PER_BLOCK = 16  # fewer than most proteins have forms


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
    # NumPy would ask for huge pages, which a virtual machine is slow to supply.
    result = np.frombuffer(bytearray(mz.shape[0] * sizeof(uint64_t)), np.uint64)
    cdef uint64_t[::1] keys = result
    cdef Single single
    cdef Py_ssize_t row
    with nogil:
        for row in range(mz.shape[0]):
            single.value = mz[row]
            keys[row] = <uint64_t>single.bits << ROW_BITS | <uint64_t>row
    return result


@cython.final
cdef class KeyReader:
    """Looks up the forms that `sort_keys` stand for."""

    cdef const float[::1] form_odds
    # These two find a form's protein, and are small enough for the processor's cache.
    cdef const int64_t[::1] first_form
    cdef const int32_t[::1] protein_of_block  # that of the block's first row

    def __init__(self, form_odds, first_form):
        self.form_odds, self.first_form = form_odds, first_form
        blocks_before = (first_form + ROWS_PER_BLOCK - 1) // ROWS_PER_BLOCK
        proteins = np.arange(len(first_form) - 1, dtype=np.int32)
        self.protein_of_block = proteins.repeat(np.diff(blocks_before))

    def read(self, const uint64_t[::1] keys):
        """The m/z, row, protein and odds of each."""
        columns = [np.empty(keys.shape[0], kind) for kind in ("f4", "u4", "i4", "f4")]
        cdef float[::1] mz, odds
        cdef uint32_t[::1] rows
        cdef int32_t[::1] proteins
        mz, rows, proteins, odds = columns
        cdef Single single
        cdef Py_ssize_t i, protein
        with nogil:
            for i in range(keys.shape[0]):
                single.bits = keys[i] >> ROW_BITS
                mz[i], rows[i] = single.value, <uint32_t>keys[i]
            # In a loop without branches, the processor waits for many rows at once.
            for i in range(keys.shape[0]):
                odds[i] = self.form_odds[rows[i]]
            for i in range(keys.shape[0]):
                protein = self.protein_of_block[rows[i] // ROWS_PER_BLOCK]
                proteins[i] = protein + (self.first_form[protein + 1] <= rows[i])
            for i in range(keys.shape[0]):
                while self.first_form[proteins[i] + 1] <= rows[i]:  # past proteins with few forms
                    proteins[i] += 1
        return columns
