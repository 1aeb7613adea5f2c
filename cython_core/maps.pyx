"""Kernels for ensembles of local linear maps and their features, built for each instruction set.

Online training puts one member in each vector lane. All else puts one row in each lane.
"""

from math import prod

import numpy as np

cimport cython
from cpython.buffer cimport PyBUF_C_CONTIGUOUS, PyBUF_WRITABLE, PyBuffer_Release, PyObject_GetBuffer
from cython cimport floating
from libc.math cimport INFINITY, exp, logf
from libc.stdint cimport int32_t, int64_t, uint8_t
from libc.stdlib cimport free, malloc
from libc.string cimport memcpy, memset

from lanes cimport (
    GROUP, WIDTH, add, add_product, div, greatest, group_sum, group_sums, hold, if_less, lanes,
    least, load, look_up, magnitude, mul, multiply_add, padded, permute,
    power, prefetch, splat, store, sub, transpose,
)

include "member_blocks.pxi"
include "neighbourhood.pxi"
include "growing_gas.pxi"
include "prototypes.pxi"
include "supervised.pxi"
include "gating.pxi"
include "feature_space.pxi"
include "predict.pxi"
include "direct.pxi"
include "permutation.pxi"
include "bonds.pxi"
