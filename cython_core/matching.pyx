"""Matches peaks to masses: calibration, the shortlist of proteins, and their likelihood.

Constants with no other origin were chosen on the reflector plate of docs/identification.md.
"""

import numpy as np

from libc.math cimport (
    INFINITY, M_PI, exp, expf, fabs, isnan, log, logf, nextafterf, sqrt, tanh,
)
from libc.stdint cimport int32_t, int64_t, uint8_t, uint32_t, uint64_t
from libc.stdlib cimport free, realloc
from libc.string cimport memcpy, memmove, memset

include "mass_errors.pxi"
include "match_lists.pxi"
include "jobs.pxi"
include "error_lines.pxi"
include "chance.pxi"
include "calibrants.pxi"
include "first_pass.pxi"
include "second_pass.pxi"
include "form_weights.pxi"
include "shortlist.pxi"
include "likelihood.pxi"
include "rivals.pxi"
