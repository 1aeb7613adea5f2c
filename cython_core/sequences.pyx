"""Sums over the residues of peptides that are spans of one buffer of letters."""

import numpy as np

from libc.stdint cimport int64_t, uint8_t, uint32_t


def residue_sums(
    const uint8_t[::1] residues, const int64_t[::1] starts, const int64_t[::1] ends,
    const float[:, ::1] table,
):
    """For each peptide, the sum of table[letter] over its residues."""
    result = np.zeros((starts.shape[0], table.shape[1]), np.float32)
    cdef float[:, ::1] sums = result
    cdef Py_ssize_t peptide, position, column
    cdef float total
    cdef float *row
    cdef const float *values
    with nogil:
        for peptide in range(starts.shape[0]):
            if table.shape[1] == 1:  # the usual case, whose sum can stay in a register
                total = 0
                for position in range(starts[peptide], ends[peptide]):
                    total += table[residues[position], 0]
                sums[peptide, 0] = total
            else:
                for position in range(starts[peptide], ends[peptide]):
                    row, values = &sums[peptide, 0], &table[residues[position], 0]
                    for column in range(table.shape[1]):
                        row[column] += values[column]
    return result


cdef uint32_t CRC_POLYNOMIAL = 0xEDB88320U  # zlib's, with its bits reversed
cdef uint32_t[4][256] CRC_OF_BYTE  # followed by 0 to 3 zeros, so that four bytes go at once


cdef void fill_crc_table() noexcept:
    cdef uint32_t byte, crc
    cdef int n_zeros
    for byte in range(256):
        crc = byte
        for n_zeros in range(4):
            for _ in range(8):
                crc = (crc >> 1) ^ (CRC_POLYNOMIAL if crc & 1 else 0U)
            CRC_OF_BYTE[n_zeros][byte] = crc


fill_crc_table()


def checksums(const uint8_t[::1] residues, const int64_t[::1] starts, const int64_t[::1] ends):
    """For each peptide, what zlib.crc32 gives for its letters."""
    result = np.empty(starts.shape[0], np.uint32)
    cdef uint32_t[::1] out = result
    cdef uint32_t crc
    cdef Py_ssize_t peptide, at, end
    with nogil:
        for peptide in range(starts.shape[0]):
            crc, at, end = 0xFFFFFFFFU, starts[peptide], ends[peptide]
            while at + 4 <= end:
                crc = (
                    CRC_OF_BYTE[3][<uint8_t>crc ^ residues[at]]
                    ^ CRC_OF_BYTE[2][<uint8_t>(crc >> 8) ^ residues[at + 1]]
                    ^ CRC_OF_BYTE[1][<uint8_t>(crc >> 16) ^ residues[at + 2]]
                    ^ CRC_OF_BYTE[0][<uint8_t>(crc >> 24) ^ residues[at + 3]]
                )
                at += 4
            for at in range(at, end):
                crc = CRC_OF_BYTE[0][<uint8_t>crc ^ residues[at]] ^ (crc >> 8)
            out[peptide] = ~crc
    return result
