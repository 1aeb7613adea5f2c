"""Writes columns of numbers and words as rows of UTF-8 text, without the GIL.

Numbers come out as Python's % and repr give them.
"""

import numpy as np

cimport cython
from cpython.bytes cimport PyBytes_FromStringAndSize
from cpython.ref cimport PyObject
from libc.math cimport copysign, fabs, isnan, log10
from libc.stdint cimport int8_t, int64_t, uint8_t, uint64_t
from libc.stdio cimport snprintf
from libc.stdlib cimport free, malloc, realloc
from libc.string cimport memcpy

cdef enum:
    LONGEST_NUMBER = 330  # bytes; the largest double has 309 digits before the point
    MOST_DIGITS = 9
    MOST_POWER = 300
    LEAST_PLAIN_EXPONENT = -4  # a smaller number is written with its exponent

cdef double[MOST_POWER + 1] POWER_OF_TEN
POWER_OF_TEN[:] = [float(f"1e{power}") for power in range(MOST_POWER + 1)]
# A scaled number below this is off by less than NEAR_HALF, so that it rounds as the exact one does.
cdef double MOST_SCALED = 1e11, NEAR_HALF = 1e-4


cdef class Column:
    """`missing` is written for a cell that has no value."""

    cdef readonly Py_ssize_t length
    cdef Py_ssize_t widest, n_missing_bytes
    cdef bytes missing
    cdef const char *missing_bytes

    cdef start(self, Py_ssize_t length, Py_ssize_t widest, str missing):
        self.missing = missing.encode()
        self.missing_bytes, self.n_missing_bytes = self.missing, len(self.missing)
        self.length, self.widest = length, max(widest, self.n_missing_bytes)

    cdef char *write(self, char *out, Py_ssize_t row) noexcept nogil:
        """Writes at most `widest` bytes, and returns their end."""
        return copy(out, self.missing_bytes, self.n_missing_bytes)


@cython.final
cdef class Words(Column):
    """Each cell is the number of one of the words, or -1 if it is missing."""

    cdef const int64_t[::1] cells, borders
    cdef bytes text
    cdef const char *letters

    def __init__(self, cells, list words, str missing):
        cdef list encoded = [word.encode("utf-8", "replace") for word in words]
        cdef int64_t[::1] borders = np.zeros(len(words) + 1, np.int64)
        cdef Py_ssize_t i, widest = 0
        for i in range(len(words)):
            borders[i + 1] = borders[i] + len(<bytes>encoded[i])
            widest = max(widest, borders[i + 1] - borders[i])
        if len(cells) and cells.max() >= len(words):
            raise IndexError("a cell has no word")
        self.cells, self.borders = np.ascontiguousarray(cells, np.int64), borders
        self.text = b"".join(encoded)
        self.letters = self.text
        self.start(len(cells), widest, missing)

    cdef char *write(self, char *out, Py_ssize_t row) noexcept nogil:
        cdef int64_t word = self.cells[row]
        if word < 0:
            return Column.write(self, out, row)
        cdef int64_t first = self.borders[word]
        return copy(out, self.letters + first, self.borders[word + 1] - first)


@cython.final
cdef class Integers(Column):
    cdef const int64_t[::1] cells
    cdef const uint8_t[::1] is_missing

    def __init__(self, cells, is_missing, str missing):
        self.cells = np.ascontiguousarray(cells, np.int64)
        self.is_missing = np.ascontiguousarray(is_missing, bool).view(np.uint8)
        self.start(min(len(cells), len(is_missing)), LONGEST_NUMBER, missing)

    cdef char *write(self, char *out, Py_ssize_t row) noexcept nogil:
        cdef int64_t value = self.cells[row]
        if self.is_missing[row]:
            return Column.write(self, out, row)
        if value < 0:
            return write_digits(copy(out, "-", 1), -<uint64_t>value, 0)
        return write_digits(out, value, 0)


@cython.final
cdef class Reals(Column):
    """With so many `digits`: after the point, as by %f, or else significant ones, as by %g."""

    cdef const double[::1] cells
    cdef int digits
    cdef bint after_point

    def __init__(self, cells, int digits, bint after_point, str missing):
        if not 1 <= digits <= MOST_DIGITS:
            raise ValueError(f"a number gets 1 to {MOST_DIGITS} digits")
        self.cells = np.ascontiguousarray(cells, float)
        self.digits, self.after_point = digits, after_point
        self.start(len(cells), LONGEST_NUMBER, missing)

    cdef char *write(self, char *out, Py_ssize_t row) noexcept nogil:
        cdef double value = self.cells[row]
        if isnan(value):
            return Column.write(self, out, row)
        out = write_sign(out, value)
        if self.after_point:
            return write_fixed(out, fabs(value), self.digits)
        return write_significant(out, fabs(value), self.digits)


@cython.final
cdef class ExactReals(Column):
    """With the fewest digits that give each number back, as by repr."""

    cdef const double[::1] cells
    cdef int8_t[::1] decimals  # 0 for a number that is left to repr, which is slow
    cdef Words by_repr

    def __init__(self, cells, str missing):
        cdef Py_ssize_t row
        self.cells = cells = np.ascontiguousarray(cells, float)
        self.decimals = decimals = np.empty(len(cells), np.int8)
        with nogil:
            for row in range(self.cells.shape[0]):
                self.decimals[row] = fewest_decimals(fabs(self.cells[row]))
        is_long = (decimals == 0) & ~np.isnan(cells)
        words = list(map(repr, cells[is_long].tolist()))
        self.by_repr = Words(np.where(is_long, is_long.cumsum() - 1, -1), words, missing)
        self.start(len(cells), LONGEST_NUMBER, missing)

    cdef char *write(self, char *out, Py_ssize_t row) noexcept nogil:
        if self.decimals[row] == 0:
            return self.by_repr.write(out, row)
        out = write_sign(out, self.cells[row])
        return write_fixed(out, fabs(self.cells[row]), self.decimals[row])


def number_objects(list cells):
    """Each cell's place among the distinct ones, and those. Only strings are compared by value."""
    result = np.empty(len(cells), np.int64)
    cdef int64_t[::1] places = result
    cdef list distinct = []
    cdef dict place_of = {}
    cdef Py_ssize_t row
    for row in range(len(cells)):
        cell = cells[row]
        if row > 0 and cell is cells[row - 1]:
            places[row] = places[row - 1]
        elif type(cell) is str and (place := place_of.get(cell)) is not None:
            places[row] = place
        else:
            places[row] = len(distinct)
            if type(cell) is str:
                place_of[cell] = len(distinct)
            distinct.append(cell)
    return result, distinct


def join_rows(list columns, Py_ssize_t first, Py_ssize_t stop, char between, char after):
    """The rows from `first` to `stop`, with one byte `between` cells and one `after` each row."""
    cdef Py_ssize_t n_columns = len(columns), widest_row = 0, size = 0, room = 0, row, i
    cdef Column column
    for column in columns:
        stop, widest_row = min(stop, column.length), widest_row + column.widest + 1
    cdef PyObject **own = <PyObject **>malloc((n_columns + 1) * sizeof(PyObject *))
    cdef char *text = NULL
    cdef char *out
    try:
        if own == NULL:
            raise MemoryError
        for i in range(n_columns):
            own[i] = <PyObject *>columns[i]
        with nogil:
            for row in range(max(first, 0), stop if n_columns else 0):
                if size + widest_row > room:
                    room = 2 * (size + widest_row)
                    out = <char *>realloc(text, room)
                    if out == NULL:
                        raise MemoryError
                    text = out
                out = text + size
                for i in range(n_columns):
                    out = copy((<Column>own[i]).write(out, row), &between, 1)
                (out - 1)[0] = after
                size = out - text
        return PyBytes_FromStringAndSize(text, size)
    finally:
        free(text)
        free(own)


cdef inline char *copy(char *out, const char *source, Py_ssize_t size) noexcept nogil:
    memcpy(out, source, size)
    return out + size


cdef inline char *write_digits(char *out, uint64_t number, int decimals) noexcept nogil:
    """With a point before the last `decimals` of them: 5 and 2 give 0.05."""
    cdef int n_digits = 1, place
    cdef uint64_t rest = number
    while rest >= 10:
        rest, n_digits = rest // 10, n_digits + 1
    n_digits = max(n_digits, decimals + 1)
    cdef char *end = out + n_digits + (decimals > 0)
    out = end
    for place in range(1, n_digits + 1):
        out -= 1
        out[0] = c"0" + number % 10
        number //= 10
        if place == decimals:
            out -= 1
            out[0] = c"."
    return end


cdef inline int64_t surely_rounded(double scaled) noexcept nogil:
    """-1 where the error of scaling could decide."""
    if not scaled < MOST_SCALED:
        return -1
    cdef int64_t whole = <int64_t>(scaled + 0.5)
    return whole if fabs(scaled - whole) < 0.5 - NEAR_HALF else -1


cdef inline int fewest_decimals(double value) noexcept nogil:
    """0 if a few will not do, or if repr would write an exponent."""
    cdef int decimals
    cdef int64_t number
    if value >= 1 / POWER_OF_TEN[-LEAST_PLAIN_EXPONENT] or value == 0:
        for decimals in range(1, MOST_DIGITS + 1):
            number = surely_rounded(value * POWER_OF_TEN[decimals])
            if number / POWER_OF_TEN[decimals] == value:
                return decimals
    return 0


cdef inline char *write_sign(char *out, double value) noexcept nogil:
    return copy(out, "-", 1) if copysign(1, value) < 0 else out


cdef inline char *write_fixed(char *out, double value, int decimals) noexcept nogil:
    cdef int64_t number = surely_rounded(value * POWER_OF_TEN[decimals])
    if number < 0:
        return with_point(out, snprintf(out, LONGEST_NUMBER - 1, "%.*f", decimals, value))
    return write_digits(out, number, decimals)


cdef inline char *write_significant(char *out, double value, int digits) noexcept nogil:
    cdef int exponent = 0, decimals = 0
    cdef int64_t number = -1
    if value == 0:
        return copy(out, "0", 1)
    if 1 / POWER_OF_TEN[MOST_POWER - MOST_DIGITS] < value < POWER_OF_TEN[digits]:
        exponent = <int>(log10(value) + MOST_POWER) - MOST_POWER
        decimals = max(digits - 1 - exponent, 0)
        number = surely_rounded(value * POWER_OF_TEN[decimals])
    # Rounding, of the number or of its logarithm, may have crossed a power of ten.
    if not POWER_OF_TEN[digits - 1] <= number < POWER_OF_TEN[digits]:
        return with_point(out, snprintf(out, LONGEST_NUMBER - 1, "%.*g", digits, value))
    cdef bint shows_exponent = exponent < LEAST_PLAIN_EXPONENT
    if shows_exponent:
        decimals = digits - 1
    while decimals > 0 and number % 10 == 0:
        number, decimals = number // 10, decimals - 1
    out = write_digits(out, number, decimals)
    if shows_exponent:
        out = write_digits(copy(out, "e-0", 3 if exponent > -10 else 2), -exponent, 0)
    return out


cdef inline char *with_point(char *written, int size) noexcept nogil:
    """C follows the program's locale, which may have a decimal comma."""
    cdef int i
    for i in range(size):
        if written[i] == c",":
            written[i] = c"."
    return written + size
