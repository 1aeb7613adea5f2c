"""Sums over the residues of peptides that are spans of one buffer of letters."""

import numpy as np

from libc.stdint cimport int64_t, uint8_t


cdef inline void add_row(float *total, const float *values, Py_ssize_t length) noexcept nogil:
    cdef Py_ssize_t column
    for column in range(length):
        total[column] += values[column]


def residue_sums(
    const uint8_t[::1] residues, const int64_t[::1] starts, const int64_t[::1] ends,
    const float[:, ::1] table,
):
    """For each peptide, the sum of table[letter] over its residues."""
    result = np.zeros((starts.shape[0], table.shape[1]), np.float32)
    cdef float[:, ::1] sums = result
    cdef Py_ssize_t peptide, position
    with nogil:
        for peptide in range(starts.shape[0]):
            for position in range(starts[peptide], ends[peptide]):
                add_row(&sums[peptide, 0], &table[residues[position], 0], table.shape[1])
    return result


def bond_sums(
    const uint8_t[::1] residues, const int64_t[::1] starts, const int64_t[::1] ends,
    const float[:, :, ::1] table,
):
    """For each peptide, the sum of table[left, right] over its n + 1 backbone sites.

    Letter 0 stands for what lies beyond either terminus.
    """
    result = np.zeros((starts.shape[0], table.shape[2]), np.float32)
    cdef float[:, ::1] sums = result
    cdef Py_ssize_t peptide, position
    cdef uint8_t left
    with nogil:
        for peptide in range(starts.shape[0]):
            left = 0
            for position in range(starts[peptide], ends[peptide]):
                add_row(&sums[peptide, 0], &table[left, residues[position], 0], table.shape[2])
                left = residues[position]
            add_row(&sums[peptide, 0], &table[left, 0, 0], table.shape[2])
    return result
