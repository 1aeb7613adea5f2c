"""Sums over the residues of peptides that are spans of one buffer of letters."""

import numpy as np

from libc.stdint cimport int64_t, uint8_t


def residue_sums(
    const uint8_t[::1] residues, const int64_t[::1] starts, const int64_t[::1] ends,
    const float[:, ::1] table,
):
    """For each peptide, the sum of table[letter] over its residues."""
    result = np.zeros((starts.shape[0], table.shape[1]), np.float32)
    cdef float[:, ::1] sums = result
    cdef Py_ssize_t peptide, position, column
    cdef const float *values
    cdef float *total
    with nogil:
        for peptide in range(starts.shape[0]):
            total = &sums[peptide, 0]
            for position in range(starts[peptide], ends[peptide]):
                values = &table[residues[position], 0]
                for column in range(table.shape[1]):
                    total[column] += values[column]
    return result


def bond_sums(
    const uint8_t[::1] residues, const int64_t[::1] starts, const int64_t[::1] ends,
    const double[:, ::1] table,
):
    """For each peptide, the sum of table[left, right] over its n + 1 backbone sites.

    Letter 0 stands for what lies beyond either terminus.
    """
    result = np.empty(starts.shape[0])
    cdef double[::1] sums = result
    cdef Py_ssize_t peptide, position
    cdef uint8_t left
    cdef double total
    with nogil:
        for peptide in range(starts.shape[0]):
            left, total = 0, 0
            for position in range(starts[peptide], ends[peptide]):
                total += table[left, residues[position]]
                left = residues[position]
            sums[peptide] = total + table[left, 0]
    return result
