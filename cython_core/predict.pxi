# Applies a fitted ensemble to rows.

cdef class Members:
    """The arrays of a fitted ensemble, held so that a call costs next to nothing."""

    cdef const int32_t[:, ::1] subspaces, sizes
    cdef const float[:, :, ::1] prototypes, slopes
    cdef const float[:, ::1] levels
    cdef const float[::1] softness, weights

    def __init__(self, subspaces, sizes, prototypes, levels, slopes, softness, weights):
        self.subspaces, self.sizes, self.prototypes = subspaces, sizes, prototypes
        self.levels, self.slopes, self.softness, self.weights = levels, slopes, softness, weights

    def outputs(self, const float[:, ::1] columns):
        """Each member's output for `FeatureSpace.columns`, padding included."""
        result = np.zeros((self.weights.shape[0], columns.shape[1]), np.float32)
        cdef float[:, ::1] out = result
        cdef Py_ssize_t m, n_rows = columns.shape[1]
        cdef Member member
        with nogil:
            for m in range(out.shape[0]):
                member = member_at(self, m)
                add_outputs(&member, &columns[0, 0], n_rows, n_rows, 1, &out[m, 0])
        return result


cdef class Ensemble:
    """The members' weighted sum, times `scale`, plus `mean`, plus `line` times the raw row."""

    cdef Members members
    cdef FeatureSpace space
    cdef double scale, mean
    cdef const double[::1] line
    cdef const uint8_t[::1] is_used
    cdef SideBySide side_by_side  # made when first needed

    def __init__(self, Members members, FeatureSpace space, scale, mean, line):
        self.members, self.space, self.scale, self.mean = members, space, scale, mean
        self.line = line
        has_dim = np.arange(members.subspaces.shape[1]) < np.asarray(members.sizes)[:, 1:]
        uses = np.bincount(np.asarray(members.subspaces)[has_dim], minlength=len(line))
        self.is_used = (uses > 0).view(np.uint8)

    def predict(self, X):
        """X has shape (rows, features), and is contiguous in single or double precision."""
        result = np.empty(len(X))
        # Plain buffers, as Cython takes longer to set up typed views than one row takes to predict.
        cdef Py_buffer rows, out
        PyObject_GetBuffer(X, &rows, PyBUF_C_CONTIGUOUS)
        PyObject_GetBuffer(result, &out, PyBUF_WRITABLE)
        try:
            if rows.itemsize == sizeof(float):
                predict_rows[float](self, <float *>rows.buf, rows.shape[0], <double *>out.buf)
            else:
                predict_rows[double](self, <double *>rows.buf, rows.shape[0], <double *>out.buf)
        finally:
            PyBuffer_Release(&rows)
            PyBuffer_Release(&out)
        return result


cdef predict_rows(Ensemble ensemble, const floating *X, Py_ssize_t n_all, double *out):
    cdef Members members = ensemble.members
    if n_all == 1 and ensemble.side_by_side is None:
        ensemble.side_by_side = SideBySide(members)
    cdef Py_ssize_t pitch = GROUP if n_all == 1 else ROWS_AT_ONCE
    cdef Py_ssize_t n_scratch = (members.slopes.shape[2] + 2 * members.slopes.shape[1]) * WIDTH
    n_scratch += padded(members.weights.shape[0])
    cdef Py_ssize_t n_features = ensemble.line.shape[0], start = 0, n_rows, m, row
    cdef float[ROWS_AT_ONCE] totals
    cdef Member member
    cdef Demand demand = Demand(&ensemble.is_used[0], &ensemble.line[0], out)
    cdef char *memory = <char *>malloc(((n_features + 1) * pitch + n_scratch) * sizeof(float) + 64)
    if memory == NULL:
        raise MemoryError
    cdef float *rows = <float *>(memory + (-<size_t>memory & 63))
    with nogil:
        while start < n_all:
            n_rows, demand.sums = min(pitch, n_all - start), out + start
            if n_all == 1:
                rows[0] = 0
                place_one_row(ensemble.space, X, rows + GROUP, &demand)
                totals[0] = one_row(ensemble.side_by_side, rows, rows + (n_features + 1) * pitch)
            else:
                place_rows(ensemble.space, X + start * n_features, n_rows, rows, &demand)
                memset(totals, 0, sizeof(totals))
                for m in range(members.weights.shape[0]):
                    member = member_at(members, m)
                    add_outputs(&member, rows, pitch, n_rows, members.weights[m], totals)
            for row in range(n_rows):
                out[start + row] += totals[row] * ensemble.scale + ensemble.mean
            start += n_rows
    free(memory)


cdef inline Member member_at(Members members, Py_ssize_t m) noexcept nogil:
    return Member(
        &members.subspaces[m, 0], &members.prototypes[m, 0, 0], &members.slopes[m, 0, 0],
        &members.levels[m, 0], members.sizes[m, 0], members.sizes[m, 1],
        members.subspaces.shape[1], members.softness[m],
    )


@cython.final
cdef class SideBySide:
    """The members in blocks of like size, so that a single row keeps every lane busy."""

    cdef const int32_t[:, ::1] block_sizes  # nodes and dims
    # Vectors, block after block.
    cdef const int32_t[::1] places
    cdef const float[::1] prototypes, levels, slopes, softness
    cdef const float[::1] weights
    cdef const int64_t[::1] lane_of_member

    def __init__(self, Members members):
        sizes = np.asarray(members.sizes)
        has_node = np.arange(members.prototypes.shape[1]) < sizes[:, :1]
        has_dim = np.arange(members.prototypes.shape[2]) < sizes[:, 1:]
        # A spare dim reads the zero before the row, and has zeros in its prototypes and slopes.
        places = np.where(has_dim, np.add(members.subspaces, GROUP), 0)
        prototypes = np.where(has_node[..., None], members.prototypes, np.float32(FAR))
        prototypes, levels = prototypes * has_dim[:, None], members.levels * has_node
        slopes = members.slopes * (has_node[..., None] & has_dim[:, None])

        order = np.lexsort(sizes.T)
        groups = [order[first:first + WIDTH] for first in range(0, len(order), WIDTH)]
        self.block_sizes = np.array([sizes[group].max(axis=0) for group in groups])
        blocks = list(zip(groups, *np.transpose(self.block_sizes)))
        self.places = in_lanes([places[group, :dims] for group, _, dims in blocks])
        self.prototypes = in_lanes([prototypes[group, :n, :dims] for group, n, dims in blocks])
        self.slopes = in_lanes([slopes[group, :n, :dims] for group, n, dims in blocks])
        self.levels = in_lanes([levels[group, :n] for group, n, _ in blocks])
        self.softness = in_lanes([np.asarray(members.softness)[group] for group in groups])
        self.weights, self.lane_of_member = members.weights, np.argsort(order).astype(np.int64)


cdef in_lanes(blocks):
    """Arrays of up to WIDTH members each, as one run of vectors."""
    vectors = [to_blocks(block).ravel() for block in blocks]
    return np.concatenate(vectors, out=aligned_zeros((sum(map(len, vectors)),), vectors[0].dtype))


cdef float one_row(SideBySide members, const float *row, float *scratch) noexcept nogil:
    """Rounds as `add_outputs` does. Feature j is at row[GROUP + j]."""
    cdef Py_ssize_t n_nodes, n_dims, block, i, first_dim = 0, first_node = 0, first_weight = 0
    cdef float *by_member = scratch
    cdef float *x = by_member + members.softness.shape[0]
    cdef float *distances
    cdef float *outputs
    cdef bint soft = members.softness[0] > 0
    cdef float total = 0
    cdef Mixture mixture
    for block in range(members.block_sizes.shape[0]):
        n_nodes, n_dims = members.block_sizes[block, 0], members.block_sizes[block, 1]
        distances, outputs = x + n_dims * WIDTH, x + (n_dims + n_nodes) * WIDTH
        for i in range(n_dims * WIDTH):
            x[i] = row[members.places[first_dim + i]]
        evaluate_nodes(
            x, &members.prototypes[first_weight], &members.levels[first_node],
            <float *>&members.slopes[first_weight], n_nodes, n_dims, distances, outputs, NULL, NULL,
        )
        mixture = no_nodes(soft)
        for i in range(n_nodes):
            mixture = with_node(
                mixture, load(distances + i * WIDTH), load(outputs + i * WIDTH),
                load(&members.softness[block * WIDTH]), soft,
            )
        store(by_member + block * WIDTH, mixed_output(mixture, soft))
        first_dim += n_dims * WIDTH
        first_node += n_nodes * WIDTH
        first_weight += n_nodes * n_dims * WIDTH
    for i in range(members.weights.shape[0]):
        total = multiply_add(members.weights[i], by_member[members.lane_of_member[i]], total)
    return total
