"""Splits FASTA text into its headers and one buffer of residues."""

import numpy as np

from cpython.unicode cimport (
    PyUnicode_1BYTE_KIND,
    PyUnicode_2BYTE_KIND,
    PyUnicode_DATA,
    PyUnicode_FindChar,
    PyUnicode_KIND,
)
from libc.stdint cimport uint8_t, uint16_t, uint32_t

# Python stores a text's characters in the narrowest of these that holds them all.
ctypedef fused Character:
    uint8_t
    uint16_t
    uint32_t

cdef enum:
    NO_RESIDUE = 0x80  # a bit that no capital has

SKIPPED, STRANGER = 0, NO_RESIDUE


cdef inline Py_ssize_t find(str text, Py_UCS4 wanted, Py_ssize_t start) except -1:
    """Where the character next stands, or the end of the text."""
    cdef Py_ssize_t at = PyUnicode_FindChar(text, wanted, start, len(text), 1)
    return len(text) if at < 0 else at


cdef inline uint8_t residue_of(uint32_t character, const uint8_t[::1] table) noexcept nogil:
    return table[character] if character < table.shape[0] else NO_RESIDUE


cdef Py_ssize_t translate(
    const Character *text, Py_ssize_t start, Py_ssize_t end, const uint8_t[::1] table,
    uint8_t *residues, Py_ssize_t *stranger,
) noexcept nogil:
    """Returns the number of residues, and notes where the first stranger is, if there is one."""
    cdef Py_ssize_t at, size = 0
    cdef uint8_t residue, bits = 0
    for at in range(start, end):
        residues[size] = residue = residue_of(text[at], table)
        size += residue != 0
        bits |= residue
    if bits & NO_RESIDUE:
        while residue_of(text[start], table) != NO_RESIDUE:
            start += 1
        stranger[0] = start
    return size


def split_records(str text, Py_ssize_t start, const uint8_t[::1] table):
    """Reads the records from the '>' at `start` on. Stops at the end of a sequence are dropped.

    Args:
        text: With a line feed at each line's end.
        start: Where the first record begins.
        table: For each character of a sequence: its residue, SKIPPED or STRANGER.

    Returns:
        The headers; the residues with a zero around each sequence; where those zeros are; and,
        by record, the first character that has no place in a sequence.
    """
    # NumPy would ask for huge pages, which a virtual machine is slow to supply.
    cdef uint8_t[::1] residues = bytearray(len(text) + 1)
    cdef const void *data = PyUnicode_DATA(text)
    cdef Py_ssize_t first, end, stranger, size = 1
    cdef list headers = [], borders = [0]
    cdef dict strangers = {}
    while start < len(text):
        first = find(text, "\n", start)
        headers.append(text[start + 1:first])
        start = end = find(text, ">", first)
        while end > first and text[end - 1].isspace():
            end -= 1
        while end > first and text[end - 1] == "*":
            end -= 1

        stranger = -1
        if PyUnicode_KIND(text) == PyUnicode_1BYTE_KIND:
            size += translate(<const uint8_t *>data, first, end, table, &residues[size], &stranger)
        elif PyUnicode_KIND(text) == PyUnicode_2BYTE_KIND:
            size += translate(<const uint16_t *>data, first, end, table, &residues[size], &stranger)
        else:
            size += translate(<const uint32_t *>data, first, end, table, &residues[size], &stranger)
        if stranger >= 0:
            strangers[len(headers) - 1] = text[stranger]
        borders.append(size)
        residues[size] = 0
        size += 1
    return headers, np.asarray(residues[:size]), np.array(borders, np.int64), strangers
