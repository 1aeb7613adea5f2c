"""Kernels for ensembles of local linear maps, compiled once for each instruction set.

Training puts one member in each vector lane; prediction puts one row in each lane.
"""

import numpy as np

from libc.math cimport INFINITY, exp
from libc.stdint cimport int32_t, uint8_t

from lanes cimport (
    WIDTH, add, add_product, div, if_less, lanes, load, look_up, mul, splat, store, sub,
)

include "member_blocks.pxi"
include "neighbourhood.pxi"
include "som.pxi"
include "supervised.pxi"
include "predict.pxi"
