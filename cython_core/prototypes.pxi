# The unsupervised phase. The rules share one loop, and differ in how hard a row pulls each node.

cdef enum Rule:
    KOHONEN, NEURAL_GAS, GROWING_GAS, FUZZY_C_MEANS, SCALE_INVARIANT

RULES = ("som", "neural-gas", "growing-neural-gas", "fuzzy-c-means", "mlsim")


cdef inline void pull_by_rank(
    Neighbourhood neighbourhood, const float *distances, float *strengths
) noexcept nogil:
    cdef Py_ssize_t n_nodes = neighbourhood.n_nodes, node, other
    cdef lanes rank, own, first_is_nearer
    memset(strengths, 0, n_nodes * WIDTH * sizeof(float))
    for node in range(n_nodes):
        own, rank = load(distances + node * WIDTH), load(strengths + node * WIDTH)
        for other in range(node + 1, n_nodes):
            first_is_nearer = if_less(load(distances + other * WIDTH), own, splat(0), splat(1))
            rank = add(rank, sub(splat(1), first_is_nearer))
            store(strengths + other * WIDTH, add(load(strengths + other * WIDTH), first_is_nearer))
        rank = least(rank, splat(255))
        store(strengths + node * WIDTH, look_up(neighbourhood.by_steps, min(n_nodes, 256), rank))


cdef inline void pull_by_membership(
    float *distances, Py_ssize_t n_nodes, float fuzziness, float *strengths
) noexcept nogil:
    cdef Py_ssize_t node
    cdef lanes nearest = splat(INFINITY), total = splat(0), share
    for node in range(n_nodes):
        store(distances + node * WIDTH, add(load(distances + node * WIDTH), splat(1e-12)))
        nearest = least(nearest, load(distances + node * WIDTH))
    for node in range(n_nodes):
        share = power(div(nearest, load(distances + node * WIDTH)), 1 / (fuzziness - 1))
        store(strengths + node * WIDTH, share)
        total = add(total, share)
    for node in range(n_nodes):
        share = div(load(strengths + node * WIDTH), total)
        store(strengths + node * WIDTH, power(share, fuzziness))


cdef inline lanes closest_angles(
    const float *x, const float *prototypes, Py_ssize_t n_nodes, Py_ssize_t n_dims
) noexcept nogil:
    cdef lanes best = splat(-INFINITY), winners = splat(0), product, length, weight
    cdef Py_ssize_t node, k
    for node in range(n_nodes):
        product, length = splat(0), splat(1e-20)
        for k in range(n_dims):
            weight = load(prototypes + (node * n_dims + k) * WIDTH)
            product = add_product(product, weight, load(x + k * WIDTH))
            length = add_product(length, weight, weight)
        # The signed square of the cosine ranks alike and needs no root.
        product = div(mul(product, magnitude(product)), length)
        winners = if_less(best, product, splat(node), winners)
        best = greatest(best, product)
    return winners


cdef inline void hebbian_step(
    const float *x, float *prototypes, lanes winners, lanes rate, const float *strengths,
    Py_ssize_t n_nodes, Py_ssize_t n_dims, float exponent,
) noexcept nogil:
    """Every node moves along sign(e) |e|^(p - 1), for e the winner's residual."""
    cdef lanes residual, size
    cdef float *weight
    cdef Py_ssize_t node, k
    for k in range(n_dims):
        residual = splat(0)
        for node in range(n_nodes):
            weight = prototypes + (node * n_dims + k) * WIDTH
            residual = if_less(winners, splat(node), residual, load(weight))
        residual = sub(load(x + k * WIDTH), residual)
        size = mul(rate, power(greatest(magnitude(residual), splat(1e-6)), exponent - 1))
        if exponent != 1:
            size = least(size, magnitude(residual))  # a step past the row would diverge
        residual = if_less(residual, splat(0), sub(splat(0), size), size)
        for node in range(n_nodes):
            weight = prototypes + (node * n_dims + k) * WIDTH
            store(weight, add_product(load(weight), load(strengths + node * WIDTH), residual))


cdef inline void pull_towards(
    const float *x, float *weight, lanes rate, const float *strengths,
    Py_ssize_t n_nodes, Py_ssize_t n_dims,
) noexcept nogil:
    cdef lanes pull, old
    cdef Py_ssize_t node, k
    for node in range(n_nodes):
        pull = mul(rate, load(strengths + node * WIDTH))
        for k in range(n_dims):
            old = load(weight)
            store(weight, add_product(old, pull, sub(load(x + k * WIDTH), old)))
            weight += WIDTH


cdef inline void as_running_mean(
    lanes rate, float *strengths, float *totals, Py_ssize_t n_nodes
) noexcept nogil:
    """Turns weights into the pulls that keep each node at the weighted mean of the rows so far."""
    cdef lanes weight, total
    cdef Py_ssize_t node
    for node in range(n_nodes):
        weight = mul(rate, load(strengths + node * WIDTH))
        total = add(load(totals + node * WIDTH), weight)
        store(totals + node * WIDTH, total)
        store(strengths + node * WIDTH, div(weight, add(total, splat(1e-30))))


def train_prototypes(
    rule_name, X, subspaces, rates, start, steps, const int32_t[:, ::1] orders,
    const double[::1] step_sizes, const double[::1] widths, float exponent, growth,
):
    """Trains every member by one of RULES. Returns the prototypes, and the edges that grew.

    A node r steps from the winner, or of rank r, feels exp(-r / width). `exponent` is MLSIM's p
    or the fuzziness, and `growth` holds the settings of a growing gas.
    """
    cdef Rule rule = RULES.index(rule_name)
    cdef Samples samples = Samples(X, subspaces, rates)
    cdef Neighbourhood neighbourhood = Neighbourhood(steps)
    cdef float[:, :, ::1] prototypes = to_blocks(start)
    cdef Py_ssize_t n_nodes = start.shape[1], n_dims = samples.n_dims
    cdef Graphs graphs = Graphs(prototypes, *start.shape, *growth) if growth else None
    # Fuzzy c-means is a batch rule: the prototypes move only at the end of an epoch.
    cdef float[:, :, ::1] moving = to_blocks(start) if rule == FUZZY_C_MEANS else prototypes
    cdef float[:, ::1] totals = aligned_zeros((samples.n_blocks, n_nodes * WIDTH))
    cdef float[:, ::1] scratch = aligned_zeros((2, n_nodes * WIDTH))
    cdef float *distances = &scratch[0, 0]
    cdef float *strengths = &scratch[1, 0]
    cdef Py_ssize_t block, epoch, turn, row
    cdef const float *x
    cdef float *weights
    cdef lanes winners, rate

    with nogil:
        for epoch in range(orders.shape[0]):
            set_width(neighbourhood, widths[epoch])
            for turn in range(orders.shape[1]):
                row = orders[epoch, turn]
                for block in range(samples.n_blocks):
                    x, weights = view_row(samples, block, row, epoch), &prototypes[block, 0, 0]
                    rate = mul(splat(step_sizes[epoch]), load(&samples.rates[block, row, 0]))
                    if rule == SCALE_INVARIANT:
                        winners = closest_angles(x, weights, n_nodes, n_dims)
                        spread(neighbourhood, block, winners, strengths)
                        hebbian_step(
                            x, weights, winners, rate, strengths, n_nodes, n_dims, exponent
                        )
                        continue
                    winners = find_winners(x, weights, n_nodes, n_dims, distances)
                    if rule == KOHONEN:
                        spread(neighbourhood, block, winners, strengths)
                    elif rule == NEURAL_GAS:
                        pull_by_rank(neighbourhood, distances, strengths)
                    elif rule == GROWING_GAS:
                        pull_by_edges(
                            graphs, block, winners, distances, &samples.rates[block, row, 0],
                            strengths,
                        )
                    else:
                        pull_by_membership(distances, n_nodes, exponent, strengths)
                        as_running_mean(rate, strengths, &totals[block, 0], n_nodes)
                        rate = splat(1)
                    pull_towards(x, &moving[block, 0, 0], rate, strengths, n_nodes, n_dims)
                if rule == GROWING_GAS:
                    finish_turn(graphs)
            if rule == FUZZY_C_MEANS:
                prototypes[...] = moving
                totals[...] = 0
    return from_blocks(prototypes, start.shape), np.asarray(graphs.ages) > 0 if growth else None
