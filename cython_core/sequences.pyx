"""Sums over the residues of peptides that are spans of one buffer of letters."""

import numpy as np

cimport cython
from libc.math cimport logf
from libc.stdint cimport int64_t, uint8_t, uint32_t


cdef inline void add_row(float *total, const float *values, Py_ssize_t length) noexcept nogil:
    cdef Py_ssize_t column
    for column in range(length):
        total[column] += values[column]


cdef enum:
    BLOCK = 16  # columns whose sums stay in registers while a peptide's letters go by


cdef inline void sum_block_of_bonds(
    float *sums, const float *bonds, Py_ssize_t n_letters, Py_ssize_t n_columns,
    const uint8_t *letters, Py_ssize_t length,
) noexcept nogil:
    """Sets BLOCK sums. `bonds` points at the first of their columns."""
    cdef float[BLOCK] total
    cdef Py_ssize_t i, left = 0, right
    for i in range(BLOCK):
        total[i] = 0
    for i in range(length + 1):
        right = letters[i] if i < length else 0
        add_row(total, bonds + (left * n_letters + right) * n_columns, BLOCK)
        left = right
    for i in range(BLOCK):
        sums[i] = total[i]


def residue_sums(
    const uint8_t[::1] residues, const int64_t[::1] starts, const int64_t[::1] ends,
    const float[:, ::1] table,
):
    """For each peptide, the sum of table[letter] over its residues."""
    result = np.zeros((starts.shape[0], table.shape[1]), np.float32)
    cdef float[:, ::1] sums = result
    cdef Py_ssize_t peptide, position
    cdef float total
    with nogil:
        for peptide in range(starts.shape[0]):
            if table.shape[1] == 1:  # the usual case, whose sum can stay in a register
                total = 0
                for position in range(starts[peptide], ends[peptide]):
                    total += table[residues[position], 0]
                sums[peptide, 0] = total
            else:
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


cdef inline void add_walk(
    float *total, const float[:, :, ::1] table, const uint8_t *letter, int step, Py_ssize_t most
) noexcept nogil:
    """Adds table[distance, letter] along a sequence. The 0 at its end is the last letter added."""
    cdef Py_ssize_t distance
    for distance in range(min(most, table.shape[0])):
        add_row(total, &table[distance, letter[distance * step], 0], table.shape[2])
        if letter[distance * step] == 0:
            return


@cython.final
cdef class EndFeatures:
    """Sums of table[distance, letter], walking inwards and outwards from a peptide's two ends."""

    cdef const float[:, :, ::1] before, first, last, after
    cdef const float[::1] unknown_flanks

    def __init__(self, before, first, last, after, unknown_flanks):
        self.before, self.first, self.last, self.after = before, first, last, after
        self.unknown_flanks = unknown_flanks

    cdef void describe(
        self, const uint8_t *residues, Py_ssize_t size, Py_ssize_t start, Py_ssize_t end, float *row
    ) noexcept nogil:
        add_walk(row, self.first, residues + start, 1, end - start)
        add_walk(row, self.last, residues + end - 1, -1, end - start)
        if (start == 0 or residues[start - 1] == 0) and (end == size or residues[end] == 0):
            add_row(row, &self.unknown_flanks[0], self.unknown_flanks.shape[0])
        else:
            add_walk(row, self.before, residues + start - 1, -1, start)
            add_walk(row, self.after, residues + end, 1, size - end)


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
    cdef EndFeatures end_features  # the last columns, or None
    cdef Py_ssize_t n_end_columns

    def __init__(self, bonds, positions, steps, EndFeatures end_features):
        self.bonds, self.positions, self.steps = bonds, positions, steps
        self.end_features = end_features
        self.n_end_columns = 0 if end_features is None else end_features.unknown_flanks.shape[0]

    def of_spans(
        self, const uint8_t[::1] residues, const int64_t[::1] starts, const int64_t[::1] ends
    ):
        cdef Py_ssize_t i, n_own = self.n_columns(), size = residues.shape[0]
        result = np.zeros((starts.shape[0], n_own + self.n_end_columns), np.float32)
        cdef float[:, ::1] out = result
        with nogil:
            for i in range(starts.shape[0]):
                self.describe(&residues[starts[i]], ends[i] - starts[i], &out[i, 0])
                if self.n_end_columns:
                    self.end_features.describe(
                        &residues[0], size, starts[i], ends[i], &out[i, n_own]
                    )
        return result

    cdef inline Py_ssize_t n_columns(self) noexcept nogil:
        return self.bonds.shape[2] + self.positions.shape[0] * self.positions.shape[2]

    cdef void describe(self, const uint8_t *letters, Py_ssize_t length, float *row) noexcept nogil:
        cdef Py_ssize_t n_sums = self.bonds.shape[2], n_traits = self.positions.shape[2], i, first
        cdef uint8_t left = 0
        cdef float a, b
        cdef float *x
        if n_sums >= BLOCK:
            for i in range((n_sums + BLOCK - 1) // BLOCK):
                first = min(i * BLOCK, n_sums - BLOCK)  # the last block may overlap the one before
                sum_block_of_bonds(
                    row + first, &self.bonds[0, 0, first], self.bonds.shape[1], n_sums,
                    letters, length,
                )
        else:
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
