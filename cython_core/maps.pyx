"""Kernels for ensembles of local linear maps, compiled once for each instruction set.

Online training puts one member in each vector lane. All else puts one row in each lane.
"""

from math import prod

import numpy as np

from cython cimport floating
from libc.math cimport INFINITY, exp
from libc.stdint cimport int32_t, uint8_t
from libc.stdlib cimport free, malloc
from libc.string cimport memset

from lanes cimport (
    GROUP, WIDTH, add, add_product, div, greatest, group_sum, if_less, lanes, least, load,
    look_up, magnitude, mul, multiply_add, padded, permute,
    power, prefetch, splat, store, sub,
)

include "member_blocks.pxi"
include "neighbourhood.pxi"
include "growing_gas.pxi"
include "prototypes.pxi"
include "supervised.pxi"
include "gating.pxi"
include "predict.pxi"
include "direct.pxi"
include "permutation.pxi"
