cdef enum:
    # Vectors of rows in flight at once: enough to hide the latency of an addition.
    STRIPS = 4
    TILE = STRIPS * WIDTH


cdef inline void member_output(
    const float *tile, const int32_t *columns, const float *prototypes, const float *levels,
    const float *slopes, Py_ssize_t n_nodes, Py_ssize_t n_dims, lanes *chosen,
) noexcept nogil:
    cdef lanes[STRIPS] nearest, distance, output
    cdef lanes centre, slope, offset
    cdef Py_ssize_t node, k, s
    cdef const float *x
    for s in range(STRIPS):
        nearest[s] = splat(INFINITY)
        chosen[s] = splat(levels[0])
    for node in range(n_nodes):
        for s in range(STRIPS):
            distance[s] = splat(0)
            output[s] = splat(levels[node])
        for k in range(n_dims):
            x = tile + columns[k] * TILE
            centre = splat(prototypes[node * n_dims + k])
            slope = splat(slopes[node * n_dims + k])
            for s in range(STRIPS):
                offset = sub(load(x + s * WIDTH), centre)
                distance[s] = add_product(distance[s], offset, offset)
                output[s] = add_product(output[s], slope, offset)
        for s in range(STRIPS):
            chosen[s] = if_less(distance[s], nearest[s], output[s], chosen[s])
            nearest[s] = if_less(distance[s], nearest[s], distance[s], nearest[s])


def predict(
    const float[:, ::1] X, const int32_t[:, ::1] subspaces, const float[:, :, ::1] prototypes,
    const float[:, ::1] levels, const float[:, :, ::1] slopes, const float[::1] member_weights,
):
    """The weighted sum of the members' winner-takes-all outputs, for each row."""
    cdef Py_ssize_t n_rows = X.shape[0], n_tiles = (n_rows + TILE - 1) // TILE
    cdef float[:, ::1] tile = aligned_zeros((X.shape[1], TILE))
    result = np.empty(n_tiles * TILE, np.float32)
    cdef float[::1] out = result
    cdef lanes[STRIPS] total, output
    cdef Py_ssize_t t, row, column, m, s

    with nogil:
        for t in range(n_tiles):
            for row in range(min(<Py_ssize_t>TILE, n_rows - t * TILE)):
                for column in range(X.shape[1]):
                    tile[column, row] = X[t * TILE + row, column]
            for s in range(STRIPS):
                total[s] = splat(0)
            for m in range(prototypes.shape[0]):
                member_output(
                    &tile[0, 0], &subspaces[m, 0], &prototypes[m, 0, 0], &levels[m, 0],
                    &slopes[m, 0, 0], prototypes.shape[1], prototypes.shape[2], output,
                )
                for s in range(STRIPS):
                    total[s] = add_product(total[s], splat(member_weights[m]), output[s])
            for s in range(STRIPS):
                store(&out[t * TILE + s * WIDTH], total[s])
    return result[:n_rows]
