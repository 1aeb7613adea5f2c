"""Sums over the residues of peptides that are spans of one buffer of letters."""

import numpy as np

cimport cython
from libc.math cimport logf
from libc.stdint cimport int64_t, uint8_t, uint32_t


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


cdef uint32_t CRC_POLYNOMIAL = 0xEDB88320U  # zlib's, with its bits reversed
cdef uint32_t[256] CRC_OF_BYTE


cdef void fill_crc_table() noexcept:
    cdef uint32_t byte, crc
    for byte in range(256):
        crc = byte
        for _ in range(8):
            crc = (crc >> 1) ^ (CRC_POLYNOMIAL if crc & 1 else 0U)
        CRC_OF_BYTE[byte] = crc


fill_crc_table()


def checksums(const uint8_t[::1] residues, const int64_t[::1] starts, const int64_t[::1] ends):
    """For each peptide, what zlib.crc32 gives for its letters."""
    result = np.empty(starts.shape[0], np.uint32)
    cdef uint32_t[::1] out = result
    cdef uint32_t crc
    cdef Py_ssize_t peptide, position
    with nogil:
        for peptide in range(starts.shape[0]):
            crc = 0xFFFFFFFFU
            for position in range(starts[peptide], ends[peptide]):
                crc = CRC_OF_BYTE[<uint8_t>crc ^ residues[position]] ^ (crc >> 8)
            out[peptide] = ~crc
    return result


cdef enum Operation:
    DIVIDE, LOG, CAP

OPERATIONS = ("divide", "log", "cap")


@cython.final
cdef class BondFeatures:
    """Sums of bonds[left, right] and of positions[offset, letter], finished by a few steps.

    A peptide has n + 1 bonds, and letter 0 stands for what lies beyond either terminus.
    A step is (operation, column, a, b): x / (b + column a), a log(x) + b, or min(x, a).
    """

    cdef const float[:, :, ::1] bonds, positions
    cdef const float[:, ::1] steps

    def __init__(self, bonds, positions, steps):
        self.bonds, self.positions, self.steps = bonds, positions, steps

    def of_spans(
        self, const uint8_t[::1] residues, const int64_t[::1] starts, const int64_t[::1] ends
    ):
        result = np.zeros((starts.shape[0], self.n_columns()), np.float32)
        cdef float[:, ::1] out = result
        cdef Py_ssize_t i
        with nogil:
            for i in range(starts.shape[0]):
                self.describe(&residues[starts[i]], ends[i] - starts[i], &out[i, 0])
        return result

    cdef inline Py_ssize_t n_columns(self) noexcept nogil:
        return self.bonds.shape[2] + self.positions.shape[0] * self.positions.shape[2]

    cdef void describe(self, const uint8_t *letters, Py_ssize_t length, float *row) noexcept nogil:
        cdef Py_ssize_t n_sums = self.bonds.shape[2], n_traits = self.positions.shape[2], i
        cdef uint8_t left = 0
        cdef float a, b
        cdef float *x
        for i in range(length):
            add_row(row, &self.bonds[left, letters[i], 0], n_sums)
            left = letters[i]
        add_row(row, &self.bonds[left, 0, 0], n_sums)
        for i in range(min(length, self.positions.shape[0])):
            add_row(row + n_sums + i * n_traits, &self.positions[i, letters[i], 0], n_traits)
        for i in range(self.steps.shape[0]):
            x, a, b = row + <Py_ssize_t>self.steps[i, 1], self.steps[i, 2], self.steps[i, 3]
            if <int>self.steps[i, 0] == DIVIDE:
                x[0] /= b + row[<Py_ssize_t>a]
            elif <int>self.steps[i, 0] == LOG:
                x[0] = a * logf(x[0]) + b
            else:
                x[0] = min(x[0], a)
