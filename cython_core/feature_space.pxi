# Takes rows from the user's units to those of the maps.

cdef enum:
    ROWS_AT_ONCE = 64  # whose features stay in the first-level cache

cdef float LARGEST_INPUT = 1e12  # standard deviations; its square must fit a float


cdef struct Piece:  # of a feature's broken line
    float left, right, gradient


cdef class FeatureSpace:
    """Standardises rows and warps them, with the row as the last axis."""

    cdef const double[::1] mean, scale
    cdef const float[:, ::1] knots, gradients, floors  # (piece, feature), in whole groups
    # The same without the pieces of no length, of which a discrete feature has many.
    cdef const float[:, ::1] pieces
    cdef const int64_t[::1] first_piece  # of each feature

    def __init__(self, mean, scale, knots, values):
        self.mean, self.scale = mean, 1 / scale
        spans = np.diff(knots)
        gradients = np.diff(values) / np.where(spans > 0, spans, np.float32(1))
        self.knots, self.gradients = in_whole_groups(knots.T), in_whole_groups(gradients.T)
        self.floors = in_whole_groups(values[:, :1].T)
        ends = knots[:, :spans.shape[1]], knots[:, 1:]
        self.pieces = np.stack([*ends, gradients], axis=2)[spans != 0]
        self.first_piece = np.cumsum([0, *np.count_nonzero(spans, axis=1)], dtype=np.int64)

    def columns(self, const floating[:, ::1] X):
        """Shape (features, rows), with the rows padded by zeros to whole groups."""
        result = aligned_zeros((X.shape[1], padded(X.shape[0])))
        cdef float[:, ::1] out = result, placed = aligned_zeros((X.shape[1], ROWS_AT_ONCE))
        cdef Py_ssize_t start = 0, n_rows, feature
        with nogil:
            while start < X.shape[0]:
                n_rows = min(<Py_ssize_t>ROWS_AT_ONCE, X.shape[0] - start)
                place_rows(self, &X[start, 0], n_rows, &placed[0, 0], NULL)
                for feature in range(X.shape[1]):
                    memcpy(&out[feature, start], &placed[feature, 0], n_rows * sizeof(float))
                start += n_rows
        return result


cdef struct Demand:  # what a prediction wants of the features
    const uint8_t *is_used  # by any member; the others are not placed
    const double *line  # a slope for each, in the user's units
    double *sums  # of those slopes times the features, for each row


cdef inline void standardise(
    const floating *x, const double *mean, const double *scale, const bint each_its_own,
    Py_ssize_t count, float *out,
) noexcept nogil:
    cdef Py_ssize_t i
    for i in range(count):
        out[i] = (x[i] - mean[i if each_its_own else 0]) * scale[i if each_its_own else 0]


cdef inline lanes bounded(lanes x) noexcept nogil:
    return greatest(least(x, splat(LARGEST_INPUT)), splat(-LARGEST_INPUT))


cdef inline lanes along_piece(
    lanes total, lanes x, lanes left, lanes right, lanes gradient
) noexcept nogil:
    return add_product(total, gradient, sub(greatest(least(x, right), left), left))


cdef inline void warp_tile(FeatureSpace space, Py_ssize_t feature, float *values) noexcept nogil:
    cdef lanes[STRIPS] x, total
    cdef Py_ssize_t s, at
    cdef const Piece *pieces = <const Piece *>&space.pieces[0, 0]
    for s in range(STRIPS):
        x[s] = bounded(load(values + s * WIDTH))
        total[s] = splat(space.floors[0, feature]) if space.knots.shape[0] else x[s]
    for at in range(space.first_piece[feature], space.first_piece[feature + 1]):
        for s in range(STRIPS):
            total[s] = along_piece(
                total[s], x[s], splat(pieces[at].left), splat(pieces[at].right),
                splat(pieces[at].gradient),
            )
    for s in range(STRIPS):
        store(values + s * WIDTH, total[s])


cdef inline void turn_rows(
    const floating *X, Py_ssize_t n_rows, Py_ssize_t pitch, Py_ssize_t n_columns, floating *out
) noexcept nogil:
    """Up to WIDTH columns, each to ROWS_AT_ONCE values with zeros at the end."""
    cdef Py_ssize_t row, column, done = 0
    if floating is float:
        while n_columns == WIDTH and done + WIDTH <= n_rows:
            transpose(X + done * pitch, pitch, out + done, ROWS_AT_ONCE)
            done += WIDTH
    for column in range(n_columns if done < ROWS_AT_ONCE else 0):
        for row in range(done, n_rows):
            out[column * ROWS_AT_ONCE + row] = X[row * pitch + column]
        for row in range(n_rows, ROWS_AT_ONCE):
            out[column * ROWS_AT_ONCE + row] = 0


cdef void place_rows(
    FeatureSpace space, const floating *X, Py_ssize_t n_rows, float *out, const Demand *demand
) noexcept nogil:
    """Each feature becomes ROWS_AT_ONCE values. With no `demand`, every feature is placed."""
    cdef Py_ssize_t n_features = space.mean.shape[0], feature, row, tile, first = 0
    cdef Py_ssize_t n_turned = min(<Py_ssize_t>WIDTH, n_features)
    cdef floating[WIDTH * ROWS_AT_ONCE] turned
    cdef double[ROWS_AT_ONCE] sums
    cdef const floating *raw
    cdef float *placed
    cdef double slope
    memset(sums, 0, sizeof(sums))
    for feature in range(n_features):
        if feature % WIDTH == 0:
            first = min(feature, n_features - n_turned)  # the last block may overlap the one before
            turn_rows(X + first, n_rows, n_features, n_turned, &turned[0])
        raw, placed = &turned[(feature - first) * ROWS_AT_ONCE], out + feature * ROWS_AT_ONCE
        if demand != NULL and demand.line[feature] != 0:
            slope = demand.line[feature]
            for row in range(ROWS_AT_ONCE):
                sums[row] += slope * raw[row]
        if demand == NULL or demand.is_used[feature]:
            standardise(
                raw, &space.mean[feature], &space.scale[feature], False, ROWS_AT_ONCE, placed
            )
            for tile in range(ROWS_AT_ONCE // TILE):
                warp_tile(space, feature, placed + tile * TILE)
    for row in range(n_rows if demand != NULL else 0):
        demand.sums[row] = sums[row]


cdef void place_one_row(
    FeatureSpace space, const floating *x, float *out, const Demand *demand
) noexcept nogil:
    """The features side by side, and zeros up to a whole group."""
    cdef Py_ssize_t n_features = space.mean.shape[0], feature, vector, piece, at
    cdef double line = 0
    cdef lanes value, total
    for feature in range(n_features):
        line += demand.line[feature] * x[feature]
    demand.sums[0] = line
    memset(out + padded(n_features) - GROUP, 0, GROUP * sizeof(float))
    standardise(x, &space.mean[0], &space.scale[0], True, n_features, out)
    for vector in range(padded(n_features) // WIDTH):
        at = vector * WIDTH
        value = bounded(load(out + at))
        total = load(&space.floors[0, at]) if space.knots.shape[0] else value
        for piece in range(space.gradients.shape[0]):
            total = along_piece(
                total, value, load(&space.knots[piece, at]), load(&space.knots[piece + 1, at]),
                load(&space.gradients[piece, at]),
            )
        store(out + at, total)
