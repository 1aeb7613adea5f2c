"""The compiled kernels of cython_core/: arrays in, arrays out, nothing checked."""
