cdef enum:
    ROWS_AT_ONCE = 128

cdef double LARGEST_INPUT = 1e12  # standard deviations; its square must fit a float


cdef class FeatureSpace:
    """Standardises rows and warps them, with the row as the last axis."""

    cdef const double[::1] mean, scale
    cdef const float[:, ::1] knots, gradients, floors  # (piece, feature), in whole groups

    def __init__(self, mean, scale, knots, values):
        self.mean, self.scale = mean, 1 / scale
        spans = np.diff(knots)
        gradients = np.diff(values) / np.where(spans > 0, spans, np.float32(1))
        padding = (0, padded(len(mean)) - len(mean)), (0, 0)
        self.knots = np.ascontiguousarray(np.pad(knots, padding).T)
        self.gradients = np.ascontiguousarray(np.pad(gradients, padding).T)
        self.floors = np.ascontiguousarray(np.pad(values[:, :1], padding).T)

    def columns(self, const floating[:, ::1] X):
        """Shape (features, rows), with the rows padded by zeros to whole groups."""
        result = aligned_zeros((X.shape[1], padded(X.shape[0])))
        cdef float[:, ::1] out = result
        cdef Py_ssize_t n_rows = X.shape[0], start = 0
        with nogil:
            while start < n_rows:
                place_rows(
                    self, &X[start, 0], min(<Py_ssize_t>ROWS_AT_ONCE, n_rows - start),
                    &out[0, start], out.shape[1],
                )
                start += ROWS_AT_ONCE
        result[:, n_rows:] = 0
        return result


cdef inline float standardised(double x, double mean, double scale, double most) noexcept nogil:
    return max(-most, min(most, (x - mean) * scale))


cdef inline lanes fetch(const float *source, const bint across) noexcept nogil:
    return load(source) if across else splat(source[0])


cdef inline void warp(
    FeatureSpace space, float *values, Py_ssize_t feature, const bint across
) noexcept nogil:
    """One vector: of a feature's rows or, if `across`, of one row's features from this one on."""
    cdef lanes x = load(values), total, left, right
    cdef Py_ssize_t piece
    if space.knots.shape[0] == 0:
        return
    total, right = fetch(&space.floors[0, feature], across), fetch(&space.knots[0, feature], across)
    for piece in range(space.gradients.shape[0]):
        left, right = right, fetch(&space.knots[piece + 1, feature], across)
        total = add_product(
            total, fetch(&space.gradients[piece, feature], across),
            sub(greatest(least(x, right), left), left),
        )
    store(values, total)


cdef void place_rows(
    FeatureSpace space, const floating *X, Py_ssize_t n_rows, float *out, Py_ssize_t pitch
) noexcept nogil:
    cdef Py_ssize_t n_features = space.mean.shape[0], feature, row, vector
    cdef float *column
    cdef double mean, scale, most = LARGEST_INPUT  # local, or each store would reload them
    for feature in range(n_features):
        column, mean, scale = out + feature * pitch, space.mean[feature], space.scale[feature]
        for row in range(n_rows):
            column[row] = standardised(X[row * n_features + feature], mean, scale, most)
        for row in range(n_rows, padded(n_rows)):
            column[row] = 0
        for vector in range((n_rows + WIDTH - 1) // WIDTH):
            warp(space, column + vector * WIDTH, feature, False)


cdef void place_one_row(FeatureSpace space, const floating *x, float *out) noexcept nogil:
    """The features side by side, and zeros up to a whole group."""
    cdef Py_ssize_t n_features = space.mean.shape[0], feature, vector
    cdef const double *mean = &space.mean[0]
    cdef const double *scale = &space.scale[0]
    cdef double most = LARGEST_INPUT
    for feature in range(n_features):
        out[feature] = standardised(x[feature], mean[feature], scale[feature], most)
    for feature in range(n_features, padded(n_features)):
        out[feature] = 0
    for vector in range(padded(n_features) // WIDTH):
        warp(space, out + vector * WIDTH, vector * WIDTH, True)


cdef class Members:
    """The arrays of a fitted ensemble, held so that a call costs next to nothing."""

    cdef const int32_t[:, ::1] subspaces, sizes
    cdef const float[:, :, ::1] prototypes, slopes
    cdef const float[:, ::1] levels
    cdef const float[::1] softness, weights
    cdef SideBySide side_by_side  # made when first needed

    def __init__(self, subspaces, sizes, prototypes, levels, slopes, softness, weights):
        self.subspaces, self.sizes, self.prototypes = subspaces, sizes, prototypes
        self.levels, self.slopes, self.softness, self.weights = levels, slopes, softness, weights

    def predict(self, FeatureSpace space, X, double scale, double mean, double[::1] out):
        """Writes the weighted sum of the members' outputs, times `scale`, plus `mean`."""
        if len(X) == 1 and self.side_by_side is None:
            self.side_by_side = SideBySide(self)
        # By hand, as Cython takes longer to choose a type than one row takes to predict.
        if X.itemsize == sizeof(float):
            predict_rows[float](self, space, X, scale, mean, out)
        else:
            predict_rows[double](self, space, X, scale, mean, out)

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


cdef predict_rows(
    Members members, FeatureSpace space, const floating[:, ::1] X, double scale, double mean,
    double[::1] out,
):
    cdef Py_ssize_t pitch = min(<Py_ssize_t>ROWS_AT_ONCE, padded(X.shape[0]))
    cdef Py_ssize_t n_scratch = (members.slopes.shape[2] + 2 * members.slopes.shape[1]) * WIDTH
    cdef Py_ssize_t start = 0, n_rows, m, row
    cdef SideBySide side_by_side = members.side_by_side
    cdef float[ROWS_AT_ONCE] totals
    cdef Member member
    cdef size_t n_floats = (X.shape[1] + 1) * pitch + n_scratch
    cdef char *memory = <char *>malloc(n_floats * sizeof(float) + 64)
    if memory == NULL:
        raise MemoryError
    cdef float *rows = <float *>(memory + (-<size_t>memory & 63))
    with nogil:
        while start < X.shape[0]:
            n_rows = min(pitch, X.shape[0] - start)
            if X.shape[0] == 1:
                rows[0] = 0
                place_one_row(space, &X[0, 0], rows + GROUP)
                totals[0] = one_row(side_by_side, rows, rows + (X.shape[1] + 1) * pitch)
            else:
                place_rows(space, &X[start, 0], n_rows, rows, pitch)
                memset(totals, 0, sizeof(totals))
                for m in range(members.weights.shape[0]):
                    member = member_at(members, m)
                    add_outputs(&member, rows, pitch, n_rows, members.weights[m], totals)
            for row in range(n_rows):
                out[start + row] = totals[row] * scale + mean
            start += n_rows
    free(memory)


cdef inline Member member_at(Members members, Py_ssize_t m) noexcept nogil:
    return Member(
        &members.subspaces[m, 0], &members.prototypes[m, 0, 0], &members.slopes[m, 0, 0],
        &members.levels[m, 0], members.sizes[m, 0], members.sizes[m, 1],
        members.subspaces.shape[1], members.softness[m],
    )


cdef class SideBySide:
    """The members in blocks, so that a single row keeps every lane busy."""

    cdef const int32_t[:, :, ::1] places
    cdef const float[:, :, ::1] prototypes, levels, slopes, softness
    cdef const float[::1] weights
    cdef Py_ssize_t n_nodes, n_dims

    def __init__(self, Members members):
        sizes = np.asarray(members.sizes)
        self.n_nodes, self.n_dims = members.prototypes.shape[1], members.prototypes.shape[2]
        has_node = np.arange(self.n_nodes) < sizes[:, :1]
        has_dim = np.arange(self.n_dims) < sizes[:, 1:]
        # A spare dim reads the zero before the row, and has zeros in its prototypes and slopes.
        self.places = to_blocks(np.where(has_dim, np.add(members.subspaces, GROUP), 0))
        prototypes = np.where(has_node[..., None], members.prototypes, np.float32(FAR))
        self.prototypes = to_blocks(prototypes * has_dim[:, None])
        self.levels = to_blocks(members.levels * has_node)
        self.slopes = to_blocks(members.slopes * (has_node[..., None] & has_dim[:, None]))
        self.softness, self.weights = to_blocks(members.softness), members.weights


cdef float one_row(SideBySide members, const float *row, float *scratch) noexcept nogil:
    """Rounds as `add_outputs` does. Feature j is at row[GROUP + j]."""
    cdef Py_ssize_t n_nodes = members.n_nodes, n_dims = members.n_dims, block, i
    cdef float *distances = scratch + n_dims * WIDTH
    cdef float *outputs = distances + n_nodes * WIDTH
    cdef bint soft = members.softness[0, 0, 0] > 0
    cdef float total = 0
    cdef Mixture mixture
    for block in range(members.places.shape[0]):
        for i in range(n_dims * WIDTH):
            scratch[i] = row[(&members.places[block, 0, 0])[i]]
        evaluate_nodes(
            scratch, &members.prototypes[block, 0, 0], &members.levels[block, 0, 0],
            <float *>&members.slopes[block, 0, 0], n_nodes, n_dims, distances, outputs, NULL, NULL,
        )
        mixture = no_nodes(soft)
        for i in range(n_nodes):
            mixture = with_node(
                mixture, load(distances + i * WIDTH), load(outputs + i * WIDTH),
                load(&members.softness[block, 0, 0]), soft,
            )
        store(outputs, mixed_output(mixture, soft))
        for i in range(min(<Py_ssize_t>WIDTH, members.weights.shape[0] - block * WIDTH)):
            total = multiply_add(members.weights[block * WIDTH + i], outputs[i], total)
    return total
