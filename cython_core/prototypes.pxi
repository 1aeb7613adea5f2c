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


cdef inline void measure_angles(
    const float *x, const float *prototypes, Py_ssize_t n_nodes, Py_ssize_t n_dims,
    float *distances,
) noexcept nogil:
    """Minus the signed square of the cosine, which ranks as the angle does and needs no root."""
    cdef lanes product, length, weight
    cdef Py_ssize_t node, k
    for node in range(n_nodes):
        product, length = splat(0), splat(-1e-20)
        for k in range(n_dims):
            weight = load(prototypes + (node * n_dims + k) * WIDTH)
            product = add_product(product, weight, load(x + k * WIDTH))
            length = add_product(length, weight, sub(splat(0), weight))
        store(distances + node * WIDTH, div(mul(product, magnitude(product)), length))


cdef inline void hebbian_step(
    const float *x, float *prototypes, lanes winners, lanes rate, const float *strengths,
    Py_ssize_t n_vectors, Py_ssize_t n_dims, float exponent, bint lone,
) noexcept nogil:
    """Every node moves along sign(e) |e|^(p - 1), for e the winner's residual."""
    cdef lanes residual, size
    cdef lanes holders = mul(winners, splat(1.0 / WIDTH)) if lone else winners
    cdef float *weight
    cdef Py_ssize_t vector, k
    for k in range(n_dims):
        residual = of_winners(prototypes + k * WIDTH, n_dims * WIDTH, n_vectors, holders)
        residual = sub(load(x + k * WIDTH), permute(residual, winners) if lone else residual)
        size = mul(rate, power(greatest(magnitude(residual), splat(1e-6)), exponent - 1))
        if exponent != 1:
            size = least(size, magnitude(residual))  # a step past the row would diverge
        residual = if_less(residual, splat(0), sub(splat(0), size), size)
        for vector in range(n_vectors):
            weight = prototypes + (vector * n_dims + k) * WIDTH
            store(weight, add_product(load(weight), load(strengths + vector * WIDTH), residual))


cdef inline void pull_towards(
    const float *x, float *weight, lanes rate, const float *strengths,
    Py_ssize_t n_nodes, Py_ssize_t n_dims,
) noexcept nogil:
    cdef lanes pull, old
    cdef Py_ssize_t node, k
    for node in range(n_nodes):
        pull = mul(rate, load(strengths + node * WIDTH))
        for k in range(n_dims):
            old = hold(weight)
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
    # A lone map would leave all lanes but one idle, so its nodes go side by side instead.
    cdef bint lone = len(start) == 1
    cdef Samples samples = Samples(X, subspaces, rates, lone)
    cdef Neighbourhood neighbourhood = Neighbourhood(steps)
    by_lane = start[0] if lone else start
    cdef Py_ssize_t n_nodes = start.shape[1], n_dims = samples.n_dims
    cdef Py_ssize_t n_vectors = (n_nodes + WIDTH - 1) // WIDTH if lone else n_nodes
    shape = samples.n_blocks, n_vectors * n_dims, WIDTH
    cdef float[:, :, ::1] prototypes = to_blocks(by_lane).reshape(shape), moving = prototypes
    if rule == FUZZY_C_MEANS:  # a batch rule: the prototypes move only at the end of an epoch
        moving = to_blocks(by_lane).reshape(shape)
    cdef Graphs graphs = Graphs(prototypes, *start.shape, *growth) if growth else None
    cdef float[:, ::1] totals = aligned_zeros((samples.n_blocks, n_nodes * WIDTH))
    cdef float[:, ::1] scratch = aligned_zeros((3, n_nodes * WIDTH))
    cdef float *distances = &scratch[0, 0]
    cdef float *strengths = &scratch[1, 0]
    cdef float *pulls = &scratch[2, 0] if lone else strengths
    cdef Py_ssize_t block, epoch, turn, node
    cdef const float *x
    cdef const float *row_rates
    cdef lanes winners, rate

    with nogil:
        for epoch in range(orders.shape[0]):
            set_width(neighbourhood, widths[epoch])
            for turn in range(orders.shape[1]):
                for block in range(samples.n_blocks):
                    x = view_row(samples, block, &orders[epoch, 0], turn, epoch)
                    if rule == SCALE_INVARIANT:
                        measure_angles(x, &prototypes[block, 0, 0], n_vectors, n_dims, distances)
                    else:
                        measure_distances(x, &prototypes[block, 0, 0], n_vectors, n_dims, distances)
                    if lone:
                        for node in range(n_nodes - 1, -1, -1):
                            store(distances + node * WIDTH, splat(distances[node]))
                    winners = nearest_nodes(distances, n_nodes)
                    row_rates = &samples.rates[block, orders[epoch, turn], 0]
                    rate = mul(splat(step_sizes[epoch]), load(row_rates))

                    if rule == NEURAL_GAS:
                        pull_by_rank(neighbourhood, distances, strengths)
                    elif rule == GROWING_GAS:
                        pull_by_edges(graphs, block, winners, distances, row_rates, strengths)
                    elif rule == FUZZY_C_MEANS:
                        pull_by_membership(distances, n_nodes, exponent, strengths)
                        as_running_mean(rate, strengths, &totals[block, 0], n_nodes)
                        rate = splat(1)
                    else:
                        spread(neighbourhood, block, winners, strengths)
                    if lone:
                        for node in range(n_nodes):
                            pulls[node] = strengths[node * WIDTH]

                    if rule == SCALE_INVARIANT:
                        hebbian_step(
                            x, &moving[block, 0, 0], winners, rate, pulls, n_vectors, n_dims,
                            exponent, lone,
                        )
                    else:
                        pull_towards(x, &moving[block, 0, 0], rate, pulls, n_vectors, n_dims)
                if rule == GROWING_GAS:
                    finish_turn(graphs)
            if rule == FUZZY_C_MEANS:
                prototypes[...] = moving
                totals[...] = 0
    blocks = np.asarray(prototypes).reshape(-1, by_lane[0].size, WIDTH)
    trained = from_blocks(blocks, by_lane.shape).reshape(start.shape)
    return trained, np.asarray(graphs.ages) > 0 if growth else None
