# The direct solver: each member in turn is the least-squares fit to what the others left.

cdef enum:
    CHUNK = 128  # rows whose gates and products stay in the first-level cache
    # The sums of so many products for so many nodes fit the processor's registers.
    PRODUCTS_AT_ONCE = 3
    NODES_AT_ONCE = 4 + WIDTH // 16 * 2


@cython.final
cdef class NodeRegression:
    """Ridge regression of the residual on each node's rows, weighted by its gate."""

    cdef float[:, ::1] gates, products
    cdef float[:, :, ::1] sums  # (product, node, GROUP)
    # These hold one node in each lane.
    cdef float[:, :, ::1] matrix
    cdef float[:, ::1] moments, means
    cdef float level_ridge, slope_ridge

    def __init__(self, n_nodes, n_dims, level_ridge, slope_ridge):
        most = product_count(n_dims)
        self.gates = aligned_zeros((n_nodes, CHUNK))
        self.products = aligned_zeros((most, CHUNK))
        self.sums = aligned_zeros((most, padded(n_nodes) + 1, GROUP))
        self.matrix = aligned_zeros((n_dims, n_dims + 1, WIDTH))
        self.moments, self.means = aligned_zeros((most, WIDTH)), aligned_zeros((n_dims, WIDTH))
        self.level_ridge, self.slope_ridge = level_ridge, slope_ridge


cdef inline Py_ssize_t product_count(Py_ssize_t n_dims) noexcept nogil:
    """1, r, then for each dim x, x r and x times the dims up to it; rounded up."""
    cdef Py_ssize_t count = 2 + 2 * n_dims + n_dims * (n_dims + 1) // 2
    return (count + PRODUCTS_AT_ONCE - 1) // PRODUCTS_AT_ONCE * PRODUCTS_AT_ONCE


cdef inline void fill_strips(
    const Member *member, const float *rows, Py_ssize_t pitch, const float *residual,
    const float *weights, float *gates, float *product, const int n_strips,
) noexcept nogil:
    """The nodes' gates, and the products divided by the sum of the gates."""
    cdef lanes[STRIPS] total, distance, share, weighted
    cdef lanes centre, offset, softness = splat(member.softness)
    cdef Py_ssize_t node, k, j, s
    cdef const float *x
    for s in range(n_strips):
        total[s] = splat(0)
    for node in range(member.n_nodes):
        for s in range(n_strips):
            distance[s] = splat(0)
        for k in range(member.n_dims):
            x = rows + member.columns[k] * pitch
            centre = splat(member.prototypes[node * member.stride + k])
            for s in range(n_strips):
                offset = sub(load(x + s * WIDTH), centre)
                distance[s] = add_product(distance[s], offset, offset)
        for s in range(n_strips):
            share[s] = gate(distance[s], softness)
            store(gates + node * CHUNK + s * WIDTH, share[s])
            total[s] = add(total[s], share[s])
    for s in range(n_strips):
        share[s] = div(load(weights + s * WIDTH), total[s])
        store(product + s * WIDTH, share[s])
        store(product + CHUNK + s * WIDTH, mul(share[s], load(residual + s * WIDTH)))
    product += 2 * CHUNK
    for k in range(member.n_dims):
        x = rows + member.columns[k] * pitch
        for s in range(n_strips):
            weighted[s] = mul(share[s], load(x + s * WIDTH))
            store(product + s * WIDTH, weighted[s])
            store(product + CHUNK + s * WIDTH, mul(weighted[s], load(residual + s * WIDTH)))
        product += 2 * CHUNK
        for j in range(k + 1):
            x = rows + member.columns[j] * pitch
            for s in range(n_strips):
                store(product + s * WIDTH, mul(weighted[s], load(x + s * WIDTH)))
            product += CHUNK


cdef void fill_chunk(
    NodeRegression regression, const Member *member, const float *rows, Py_ssize_t pitch,
    const float *residual, const float *weights, Py_ssize_t n_rows,
) noexcept nogil:
    cdef Py_ssize_t at = 0
    cdef float *gates = &regression.gates[0, 0]
    cdef float *products = &regression.products[0, 0]
    while at + TILE <= n_rows:
        fill_strips(
            member, rows + at, pitch, residual + at, weights + at, gates + at, products + at, STRIPS
        )
        at += TILE
    while at < n_rows:
        fill_strips(
            member, rows + at, pitch, residual + at, weights + at, gates + at, products + at, 1
        )
        at += WIDTH


cdef inline void add_for_nodes(
    NodeRegression regression, Py_ssize_t first_node, const int n_nodes, Py_ssize_t n_products,
    Py_ssize_t n_groups, bint is_first,
) noexcept nogil:
    cdef lanes[PRODUCTS_AT_ONCE][NODES_AT_ONCE] total
    cdef lanes[PRODUCTS_AT_ONCE] product
    cdef lanes share
    cdef Py_ssize_t block, part, group, i, node, at, pitch = regression.sums.shape[1] * GROUP
    cdef const float *gates = &regression.gates[first_node, 0]
    cdef const float *products
    cdef float *sums
    for block in range(n_products // PRODUCTS_AT_ONCE):
        products = &regression.products[block * PRODUCTS_AT_ONCE, 0]
        for part in range(GROUP // WIDTH):
            sums = &regression.sums[block * PRODUCTS_AT_ONCE, first_node, part * WIDTH]
            for i in range(PRODUCTS_AT_ONCE):
                for node in range(n_nodes):
                    total[i][node] = splat(0) if is_first else load(sums + i * pitch + node * GROUP)
            for group in range(n_groups):
                at = group * GROUP + part * WIDTH
                for i in range(PRODUCTS_AT_ONCE):
                    product[i] = hold(products + i * CHUNK + at)
                for node in range(n_nodes):
                    share = hold(gates + node * CHUNK + at)
                    for i in range(PRODUCTS_AT_ONCE):
                        total[i][node] = add_product(total[i][node], share, product[i])
            for i in range(PRODUCTS_AT_ONCE):
                for node in range(n_nodes):
                    store(sums + i * pitch + node * GROUP, total[i][node])


cdef void add_chunk(
    NodeRegression regression, Py_ssize_t n_nodes, Py_ssize_t n_products, Py_ssize_t n_groups,
    bint is_first,
) noexcept nogil:
    """Adds each product, times each node's gate, to the sums."""
    cdef Py_ssize_t node = 0, count
    # Constant arguments, so that the compiler makes an unrolled copy for each case.
    while node < n_nodes:
        count = min(<Py_ssize_t>NODES_AT_ONCE, n_nodes - node)
        if count > 5:
            add_for_nodes(regression, node, NODES_AT_ONCE, n_products, n_groups, is_first)
        elif count == 5:
            add_for_nodes(regression, node, 5, n_products, n_groups, is_first)
        elif count == 4:
            add_for_nodes(regression, node, 4, n_products, n_groups, is_first)
        elif count == 3:
            add_for_nodes(regression, node, 3, n_products, n_groups, is_first)
        elif count == 2:
            add_for_nodes(regression, node, 2, n_products, n_groups, is_first)
        else:
            add_for_nodes(regression, node, 1, n_products, n_groups, is_first)
        node += count


cdef inline lanes less_product(lanes total, lanes a, lanes b) noexcept nogil:
    return sub(total, mul(a, b))


cdef double solve_nodes(
    NodeRegression regression, const Member *member, Py_ssize_t first, double freedom_cost
) noexcept nogil:
    """WIDTH nodes from `first` on. Returns the fall in the squared error, less its cost."""
    cdef Py_ssize_t n = member.n_dims, width = regression.matrix.shape[1], k, j, i, at = 2
    cdef lanes *moments = <lanes *>&regression.moments[0, 0]
    cdef lanes *means = <lanes *>&regression.means[0, 0]
    # The lower triangle, and the right side in column n.
    cdef lanes *A = <lanes *>&regression.matrix[0, 0, 0]
    cdef lanes inverse, factor, level, gain, freedom, ridge
    for k in range(product_count(n)):
        moments[k] = group_sums(&regression.sums[k, first, 0])
    inverse = div(splat(1), add(moments[0], splat(1e-9)))
    # The second term outweighs the rounding of single precision.
    ridge = add_product(splat(regression.slope_ridge * member.softness), splat(1e-4), moments[0])
    for k in range(n):
        means[k] = mul(moments[at], inverse)
        A[k * width + n] = less_product(moments[at + 1], means[k], moments[1])
        for j in range(k + 1):
            A[k * width + j] = less_product(moments[at + 2 + j], moments[at], means[j])
        A[k * width + k] = add(A[k * width + k], ridge)
        at += 3 + k

    inverse = div(splat(1), add(moments[0], splat(regression.level_ridge)))
    level = mul(moments[1], inverse)
    gain, freedom = mul(level, moments[1]), mul(moments[0], inverse)
    for k in range(n):  # Gaussian elimination; the diagonal ends up inverted
        inverse = div(splat(1), greatest(A[k * width + k], ridge))
        A[k * width + k] = inverse
        gain = add_product(gain, mul(A[k * width + n], inverse), A[k * width + n])
        freedom = add(freedom, less_product(splat(1), ridge, inverse))
        for i in range(k + 1, n):
            factor = mul(A[i * width + k], inverse)
            for j in range(k + 1, i + 1):
                A[i * width + j] = less_product(A[i * width + j], factor, A[j * width + k])
            A[i * width + n] = less_product(A[i * width + n], factor, A[k * width + n])
    for k in range(n - 1, -1, -1):
        for i in range(k + 1, n):
            A[k * width + n] = less_product(A[k * width + n], A[i * width + k], A[i * width + n])
        A[k * width + n] = mul(A[k * width + n], A[k * width + k])
        level = less_product(level, A[k * width + n], means[k])

    cdef float[WIDTH] at_origin, net_gains
    cdef float slope
    cdef double total = 0
    store(at_origin, level)
    store(net_gains, less_product(gain, splat(freedom_cost), freedom))
    for i in range(min(<Py_ssize_t>WIDTH, member.n_nodes - first)):
        total += net_gains[i]
        for k in range(n if member.slopes != NULL else 0):
            at, slope = (first + i) * member.stride + k, regression.matrix[k, n, i]
            (<float *>member.slopes)[at] = slope
            at_origin[i] += slope * member.prototypes[at]
            (<float *>member.levels)[first + i] = at_origin[i]
    return total


cdef double solve_member(
    NodeRegression regression, Member *member, const float *rows, Py_ssize_t pitch,
    const float *residual, const float *weights, Py_ssize_t first, Py_ssize_t last,
    double freedom_cost,
) noexcept nogil:
    """Fits rows first to last, and returns the gain less its cost.

    The member's levels and slopes are filled in, unless it has none because it is only tried.
    """
    cdef Py_ssize_t n_products = product_count(member.n_dims), at = first, n_rows, block
    cdef double gain = 0
    while at < last:
        n_rows = min(<Py_ssize_t>CHUNK, last - at)
        fill_chunk(regression, member, rows + at, pitch, residual + at, weights + at, n_rows)
        add_chunk(regression, member.n_nodes, n_products, n_rows // GROUP, at == first)
        at += CHUNK
    for block in range((member.n_nodes + WIDTH - 1) // WIDTH):
        gain += solve_nodes(regression, member, block * WIDTH, freedom_cost)
    return gain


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
    cdef float[:, ::1] levels = results[3], tried = np.zeros((n_nodes, stride), np.float32)
    cdef const float *column
    cdef Member member
    cdef double gain

    with nogil:
        for m in range(n_members):
            # The last turn fits the best candidate on all rows. A lone one needs no trial.
            for turn in range(n_candidates == 1, n_candidates + 1):
                candidate, first, last = turn, trial_starts[m], trial_starts[m] + n_trial_rows
                if turn == n_candidates:
                    candidate, first, last = chosen[m], 0, weights.shape[0]
                member = Member(
                    &subspaces[m, candidate, 0], &tried[0, 0], NULL, NULL,
                    sizes[m, candidate, 0], sizes[m, candidate, 1], stride, softness[m, candidate],
                )
                if turn == n_candidates:
                    member.prototypes = &prototypes[m, 0, 0]
                    member.slopes, member.levels = &slopes[m, 0, 0], &levels[m, 0]
                for k in range(member.n_dims):
                    column = &columns[member.columns[k], 0]
                    for node in range(member.n_nodes):
                        (<float *>member.prototypes)[node * stride + k] = (
                            column[seed_rows[m, candidate, node]]
                        )
                gain = solve_member(
                    regression, &member, &columns[0, 0], pitch, &residual[0], &weights[0],
                    first, last, freedom_cost,
                )
                if gain > gains[m] or turn == n_candidates:
                    chosen[m], gains[m] = candidate, gain
            add_outputs(&member, &columns[0, 0], pitch, pitch, -step, &residual[0])
    return results
