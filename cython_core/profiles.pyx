"""The built-in picker's passes over the points of a profile, around what pyopenms does.

They run without the GIL, so that threads can pick several spectra at once. The modules
plugins/profile*.py call them, and name and explain the thresholds that they pass in.
"""

import numpy as np

from cython cimport floating
from libc.math cimport INFINITY, fabs, rint, sqrtf
from libc.stdint cimport uint8_t


cdef inline void insert_in_order(double *ordered, int length, double value) noexcept nogil:
    """Sorts a handful of values as they come."""
    while length and ordered[length - 1] > value:
        ordered[length] = ordered[length - 1]
        length -= 1
    ordered[length] = value


include "profile_sampling.pxi"
include "profile_signal.pxi"
include "profile_tops.pxi"
