# The direct solver: each member in turn is the least-squares fit to what the others left.

cdef enum:
    CHUNK = 256  # rows whose gates and products stay in the first-level cache


cdef class NodeRegression:
    """Ridge regression of the residual on each node's rows, weighted by its gate."""

    cdef float[:, ::1] gates, products
    cdef float[:, :, ::1] sums  # (node, product, GROUP)
    cdef double[:, ::1] matrix
    cdef double[::1] moments, means
    cdef double level_ridge, slope_ridge

    def __init__(self, n_nodes, n_dims, level_ridge, slope_ridge):
        most = product_count(n_dims)
        self.gates = aligned_zeros((n_nodes, CHUNK))
        self.products = aligned_zeros((most, CHUNK))
        self.sums = aligned_zeros((n_nodes, most, GROUP))
        self.matrix = np.zeros((n_dims, n_dims + 1))
        self.moments, self.means = np.zeros(most), np.zeros(n_dims)
        self.level_ridge, self.slope_ridge = level_ridge, slope_ridge


cdef inline Py_ssize_t product_count(Py_ssize_t n_dims) noexcept nogil:
    """1, r, then for each dim x, x r and x times the dims up to it; rounded up to fours."""
    return (2 + 2 * n_dims + n_dims * (n_dims + 1) // 2 + 3) // 4 * 4


cdef inline void fill_chunk(
    NodeRegression regression, const Member *member, const float *rows, Py_ssize_t pitch,
    const float *residual, const float *weights, Py_ssize_t n_vectors,
) noexcept nogil:
    cdef Py_ssize_t vector, at, node, k, j
    cdef lanes total, distance, offset, share, x, weighted, r
    cdef float *gates = &regression.gates[0, 0]
    cdef float *product
    for vector in range(n_vectors):
        at = vector * WIDTH
        total = splat(0)
        for node in range(member.n_nodes):
            distance = splat(0)
            for k in range(member.n_dims):
                x = load(rows + member.columns[k] * pitch + at)
                offset = sub(x, splat(member.prototypes[node * member.stride + k]))
                distance = add_product(distance, offset, offset)
            share = gate(distance, splat(member.softness))
            store(gates + node * CHUNK + at, share)
            total = add(total, share)
        share, r = div(load(weights + at), total), load(residual + at)
        product = &regression.products[0, at]
        store(product, share)
        store(product + CHUNK, mul(share, r))
        product += 2 * CHUNK
        for k in range(member.n_dims):
            weighted = mul(share, load(rows + member.columns[k] * pitch + at))
            store(product, weighted)
            store(product + CHUNK, mul(weighted, r))
            product += 2 * CHUNK
            for j in range(k + 1):
                store(product, mul(weighted, load(rows + member.columns[j] * pitch + at)))
                product += CHUNK


cdef inline void add_chunk(
    NodeRegression regression, Py_ssize_t n_nodes, Py_ssize_t n_products, Py_ssize_t n_groups
) noexcept nogil:
    cdef Py_ssize_t node, four, part, group, i, at
    cdef lanes[4] total
    cdef lanes share
    cdef float *sums
    cdef const float *products
    cdef const float *gates
    for four in range(n_products // 4):
        products = &regression.products[4 * four, 0]
        for node in range(n_nodes):
            sums, gates = &regression.sums[node, 4 * four, 0], &regression.gates[node, 0]
            for part in range(GROUP // WIDTH):
                for i in range(4):
                    total[i] = load(sums + i * GROUP + part * WIDTH)
                for group in range(n_groups):
                    at = group * GROUP + part * WIDTH
                    share = load(gates + at)
                    for i in range(4):
                        total[i] = add_product(total[i], share, load(products + i * CHUNK + at))
                for i in range(4):
                    store(sums + i * GROUP + part * WIDTH, total[i])


cdef inline double solve_node(
    NodeRegression regression, const Member *member, Py_ssize_t node, float *level, float *slopes,
    double *freedom,
) noexcept nogil:
    """Returns the fall in the squared error, and adds the degrees of freedom spent."""
    cdef Py_ssize_t n = member.n_dims, width = regression.matrix.shape[1], k, j, i, at = 2
    cdef double *moments = &regression.moments[0]
    cdef double *means = &regression.means[0]
    cdef double *A = &regression.matrix[0, 0]  # the lower triangle, and the right side in column n
    cdef double inverse, value, gain, ridge
    for k in range(product_count(n)):
        moments[k] = group_sum(&regression.sums[node, k, 0])
    inverse = 1 / (moments[0] + 1e-9)
    # The second term outweighs the rounding of single-precision sums.
    ridge = regression.slope_ridge * member.softness + 1e-4 * moments[0]
    for k in range(n):
        means[k] = moments[at] * inverse
        A[k * width + n] = moments[at + 1] - means[k] * moments[1]
        for j in range(k + 1):
            A[k * width + j] = moments[at + 2 + j] - moments[at] * means[j]
        A[k * width + k] += ridge
        at += 3 + k

    inverse = 1 / (moments[0] + regression.level_ridge)
    value = moments[1] * inverse
    gain = value * moments[1]
    freedom[0] += moments[0] * inverse
    for k in range(n):  # Gaussian elimination; the diagonal ends up inverted
        inverse = 1 / max(A[k * width + k], ridge)
        A[k * width + k] = inverse
        gain += A[k * width + n] * A[k * width + n] * inverse
        freedom[0] += 1 - ridge * inverse
        for i in range(k + 1, n):
            for j in range(k + 1, i + 1):
                A[i * width + j] -= A[i * width + k] * inverse * A[j * width + k]
            A[i * width + n] -= A[i * width + k] * inverse * A[k * width + n]
    for k in range(n - 1, -1, -1):
        for i in range(k + 1, n):
            A[k * width + n] -= A[i * width + k] * A[i * width + n]
        A[k * width + n] *= A[k * width + k]
        slopes[k] = A[k * width + n]
        value += A[k * width + n] * (member.prototypes[node * member.stride + k] - means[k])
    level[0] = value
    return gain


cdef double solve_member(
    NodeRegression regression, Member *member, const float *rows, Py_ssize_t pitch,
    const float *residual, const float *weights, Py_ssize_t first, Py_ssize_t last,
    double freedom_cost,
) noexcept nogil:
    """Fills in the levels and slopes from rows first to last. Returns the gain, less its cost."""
    cdef Py_ssize_t n_products = product_count(member.n_dims), node, n_groups
    cdef double gain = 0, freedom = 0
    for node in range(member.n_nodes):
        memset(&regression.sums[node, 0, 0], 0, n_products * GROUP * sizeof(float))
    while first < last:
        n_groups = min(<Py_ssize_t>CHUNK, last - first) // GROUP
        fill_chunk(
            regression, member, rows + first, pitch, residual + first, weights + first,
            n_groups * GROUP // WIDTH,
        )
        add_chunk(regression, member.n_nodes, n_products, n_groups)
        first += CHUNK
    for node in range(member.n_nodes):
        gain += solve_node(
            regression, member, node, <float *>member.levels + node,
            <float *>member.slopes + node * member.stride, &freedom,
        )
    return gain - freedom_cost * freedom


def solve_members(
    const float[:, ::1] columns, float[::1] residual, const float[::1] weights,
    const int32_t[::1] trial_starts, Py_ssize_t n_trial_rows,
    const int32_t[:, :, ::1] subspaces, const int32_t[:, :, ::1] sizes,
    const int32_t[:, :, ::1] seed_rows, const float[:, ::1] softness,
    float step, double level_ridge, double slope_ridge, double freedom_cost,
):
    """Adds members one by one, each the best of its candidates, and updates the residual.

    The candidates' arrays have the axes (member, candidate, ...); `seed_rows` become prototypes.
    Rows past `weights` are only predicted. Member m's candidates compete on the `n_trial_rows`
    from trial_starts[m]. Lengths are whole groups.
    Returns each member's chosen candidate, gain, prototypes, levels and slopes.
    """
    cdef Py_ssize_t n_members = subspaces.shape[0], n_candidates = subspaces.shape[1]
    cdef Py_ssize_t n_nodes = seed_rows.shape[2], stride = subspaces.shape[2]
    cdef Py_ssize_t pitch = columns.shape[1], m, turn, candidate, node, k, first, last
    cdef NodeRegression regression = NodeRegression(n_nodes, stride, level_ridge, slope_ridge)
    results = (
        np.zeros(n_members, np.int32),
        np.full(n_members, -np.inf),
        np.zeros((n_members, n_nodes, stride), np.float32),
        np.zeros((n_members, n_nodes), np.float32),
        np.zeros((n_members, n_nodes, stride), np.float32),
    )
    cdef int32_t[::1] chosen = results[0]
    cdef double[::1] gains = results[1]
    cdef float[:, :, ::1] prototypes = results[2], slopes = results[4]
    cdef float[:, ::1] levels = results[3]
    cdef Member member
    cdef double gain

    with nogil:
        for m in range(n_members):
            # The last turn fits the best candidate on all rows.
            for turn in range(n_candidates + 1):
                candidate, first, last = turn, trial_starts[m], trial_starts[m] + n_trial_rows
                if turn == n_candidates:
                    candidate, first, last = chosen[m], 0, weights.shape[0]
                member = Member(
                    &subspaces[m, candidate, 0], &prototypes[m, 0, 0], &slopes[m, 0, 0],
                    &levels[m, 0], sizes[m, candidate, 0], sizes[m, candidate, 1], stride,
                    softness[m, candidate],
                )
                memset(&slopes[m, 0, 0], 0, n_nodes * stride * sizeof(float))
                for node in range(n_nodes):
                    levels[m, node] = 0
                    for k in range(stride):
                        prototypes[m, node, k] = (
                            columns[member.columns[k], seed_rows[m, candidate, node]]
                            if node < member.n_nodes and k < member.n_dims else 0
                        )
                gain = solve_member(
                    regression, &member, &columns[0, 0], pitch, &residual[0], &weights[0],
                    first, last, freedom_cost,
                )
                if gain > gains[m] or turn == n_candidates:
                    chosen[m], gains[m] = candidate, gain
            add_outputs(&member, &columns[0, 0], pitch, pitch, -step, &residual[0])
    return results
