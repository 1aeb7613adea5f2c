"""Finds the peaks near given m/z among those of many spots, in constant time for each."""

import numpy as np

cimport cython
from cython cimport view
from libc.math cimport INFINITY, fabs
from libc.stdint cimport int64_t, uint8_t

cdef enum:
    CELLS_PER_PEAK = 4  # so that most cells are empty, and most m/z are dismissed at a glance


cdef struct Spot:
    double lowest, highest, cells_per_da
    int64_t first_cell, n_cells


cdef inline int64_t cell_of(const Spot *spot, double mz) noexcept nogil:
    cdef double cell = (min(max(mz, spot.lowest), spot.highest) - spot.lowest) * spot.cells_per_da
    return spot.first_cell + min(<int64_t>cell, spot.n_cells - 1)


@cython.final
cdef class PeakCells:
    """The m/z range of each spot is cut into equal cells, and the peaks are listed cell by cell."""

    cdef Spot[::1] spots
    cdef int64_t[::1] first_of_cell, rows
    cdef double[::1] mz

    def __init__(self, const int64_t[::1] spot, const double[::1] mz, Py_ssize_t n_spots):
        cdef Py_ssize_t n_peaks = mz.shape[0], n_cells = 0, i
        cdef int64_t[::1] cell = np.empty(n_peaks, np.int64)
        cdef int64_t place
        cdef Spot *own
        self.spots = view.array((max(n_spots, 1),), sizeof(Spot), "dddqq")
        self.first_of_cell = np.zeros(CELLS_PER_PEAK * n_peaks + 1, np.int64)
        self.rows, self.mz = np.empty(n_peaks, np.int64), np.empty(n_peaks)
        with nogil:
            for i in range(self.spots.shape[0]):
                self.spots[i] = Spot(INFINITY, -INFINITY, 0, 0, 0)
            for i in range(n_peaks):
                own = &self.spots[spot[i]]
                own.lowest, own.highest = min(own.lowest, mz[i]), max(own.highest, mz[i])
                own.n_cells += CELLS_PER_PEAK
            for i in range(n_spots):
                own = &self.spots[i]
                own.first_cell, n_cells = n_cells, n_cells + own.n_cells
                own.cells_per_da = own.n_cells / max(own.highest - own.lowest, 1.0)
            # A counting sort: each cell's count becomes its end, and then its start.
            for i in range(n_peaks):
                cell[i] = cell_of(&self.spots[spot[i]], mz[i])
                self.first_of_cell[cell[i]] += 1
            for i in range(n_cells):
                self.first_of_cell[i + 1] += self.first_of_cell[i]
            for i in range(n_peaks - 1, -1, -1):
                self.first_of_cell[cell[i]] -= 1
                place = self.first_of_cell[cell[i]]
                self.rows[place], self.mz[place] = i, mz[i]

    def near(
        self, const int64_t[::1] spot, const double[::1] mz, const uint8_t[::1] is_sought,
        const double[::1] ppm,
    ):
        """Shape (pairs, 2): the row of an m/z, and that of a peak within its spot's ppm of it."""
        cdef Py_ssize_t n_pairs = mz.shape[0] // 4 + 64  # a guess, which a second pass puts right
        cdef int64_t[:, ::1] pairs
        while True:
            pairs = room = np.empty((n_pairs + 1, 2), np.int64)
            with nogil:
                n_pairs = self.list_pairs(spot, mz, is_sought, ppm, pairs)
            if n_pairs < len(room):
                return room[:n_pairs]

    cdef Py_ssize_t list_pairs(
        self, const int64_t[::1] spot, const double[::1] mz, const uint8_t[::1] is_sought,
        const double[::1] ppm, int64_t[:, ::1] pairs,
    ) noexcept nogil:
        """Returns their number. Those that find no room overwrite the last row."""
        cdef Py_ssize_t n_pairs = 0, last = pairs.shape[0] - 1, i, place
        cdef Py_ssize_t n_spots = min(self.spots.shape[0], ppm.shape[0])
        cdef const Spot *own
        cdef double reach
        for i in range(mz.shape[0]):
            if not (is_sought[i] and 0 <= spot[i] < n_spots):
                continue
            own, reach = &self.spots[spot[i]], 1e-6 * ppm[spot[i]] * mz[i]
            if not (mz[i] + reach >= own.lowest and mz[i] - reach <= own.highest and own.n_cells):
                continue
            for place in range(
                self.first_of_cell[cell_of(own, mz[i] - reach)],
                self.first_of_cell[cell_of(own, mz[i] + reach) + 1],
            ):
                pairs[min(n_pairs, last), 0], pairs[min(n_pairs, last), 1] = i, self.rows[place]
                n_pairs += fabs(self.mz[place] - mz[i]) <= reach
        return n_pairs
