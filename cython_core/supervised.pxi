cdef inline void evaluate_nodes(
    const float *x, const float *prototypes, const float *levels, float *slopes,
    Py_ssize_t n_nodes, Py_ssize_t n_dims, float *distances, float *outputs,
    const float *last_x, const float *slope_steps,
) noexcept nogil:
    """Each node's squared distance and output. Two at a time hide the latency of the sums.

    Unless `last_x` is NULL, the slopes first step along its offsets, in the same pass.
    """
    cdef lanes[2] distance, output, step
    cdef lanes offset, slope, centre, here, before
    cdef Py_ssize_t[2] node
    cdef Py_ssize_t pair, i, k, at
    for pair in range((n_nodes + 1) // 2):
        for i in range(2):
            node[i] = min(2 * pair + i, n_nodes - 1)
            distance[i], output[i], step[i] = splat(0), load(levels + node[i] * WIDTH), splat(0)
            if last_x != NULL and node[i] == 2 * pair + i:  # an odd node out steps only once
                step[i] = load(slope_steps + node[i] * WIDTH)
        for k in range(n_dims):
            here = hold(x + k * WIDTH)
            before = here if last_x == NULL else hold(last_x + k * WIDTH)
            for i in range(2):
                at = (node[i] * n_dims + k) * WIDTH
                centre, slope = hold(prototypes + at), load(slopes + at)
                if last_x != NULL:
                    slope = add_product(slope, step[i], sub(before, centre))
                    store(slopes + at, slope)
                offset = sub(here, centre)
                distance[i] = add_product(distance[i], offset, offset)
                output[i] = add_product(output[i], slope, offset)
        for i in range(2):
            store(distances + node[i] * WIDTH, distance[i])
            store(outputs + node[i] * WIDTH, output[i])


cdef inline void step_levels(
    float *levels, Py_ssize_t n_nodes, const float *distances, float *strengths, lanes error,
    float least_distance,
) noexcept nogil:
    """Moves the levels, and turns each node's strength into the step for its slopes."""
    cdef lanes step, distance
    cdef Py_ssize_t node
    for node in range(n_nodes):
        step = mul(error, load(strengths + node * WIDTH))
        store(levels + node * WIDTH, add(load(levels + node * WIDTH), step))
        distance = greatest(load(distances + node * WIDTH), splat(least_distance))
        store(strengths + node * WIDTH, div(step, distance))


cdef inline float mean_output(const float *outputs, Py_ssize_t n_members) noexcept nogil:
    """Adds in one order whatever WIDTH is. Spare lanes hold zeros."""
    cdef float[4] partial
    cdef Py_ssize_t group, i
    partial[:] = [0, 0, 0, 0]
    for group in range((n_members + 3) // 4):
        for i in range(4):
            partial[i] += outputs[4 * group + i]
    return ((partial[0] + partial[1]) + (partial[2] + partial[3])) / n_members


def train_outputs(
    X, const float[::1] y, subspaces, rates, prototypes, steps, start_levels, start_slopes,
    float own_weight, ensemble_weights, float least_distance,
    const int32_t[:, ::1] orders, const double[::1] step_sizes, const double[::1] widths,
):
    """The supervised phase with negative correlation (thesis, Algorithm 1, steps 8 to 13).

    A member descends own_weight * (y - f_m) + ensemble_weights[m, row] * (y - mean f).
    Returns the nodes' levels and slopes.
    """
    cdef Samples samples = Samples(X, subspaces, rates)
    cdef Neighbourhood neighbourhood = Neighbourhood(steps)
    cdef const float[:, :, ::1] centres = to_blocks(prototypes)
    cdef const float[:, :, ::1] coupling = to_blocks(ensemble_weights)
    cdef float[:, :, ::1] levels = to_blocks(start_levels)
    cdef float[:, :, ::1] slopes = to_blocks(start_slopes)
    cdef Py_ssize_t n_members = prototypes.shape[0], n_nodes = prototypes.shape[1]
    cdef Py_ssize_t n_blocks = samples.n_blocks, n_dims = samples.n_dims
    cdef float[:, :, ::1] distances = aligned_zeros((n_blocks, n_nodes, WIDTH))
    cdef float[:, :, ::1] strengths = aligned_zeros((n_blocks, n_nodes, WIDTH))
    cdef float[:, ::1] outputs = aligned_zeros((n_blocks, WIDTH))
    cdef float[:, ::1] by_node = aligned_zeros((n_nodes, WIDTH))
    cdef Py_ssize_t place, block, epoch, turn, row
    cdef const int32_t *order
    cdef const float *x
    cdef const float *last_x
    cdef lanes winners, error, ensemble_error

    with nogil:
        for epoch in range(orders.shape[0]):
            set_width(neighbourhood, widths[epoch])
            order = &orders[epoch, 0]
            # Slopes lag one turn behind, so an epoch has one more turn, only to catch up.
            for turn in range(samples.n_rows + 1):
                for place in range(n_blocks):
                    # Back and forth, so that a turn starts on the blocks that are still cached.
                    block = n_blocks - 1 - place if turn & 1 else place
                    if turn < samples.n_rows:
                        prefetch(&coupling[block, order[turn], 0])
                        x = view_row(samples, block, order, turn, epoch)
                    else:
                        x = view_of(samples, block, order, turn - 1)
                    last_x = view_of(samples, block, order, turn - 1) if turn else NULL
                    evaluate_nodes(
                        x, &centres[block, 0, 0], &levels[block, 0, 0], &slopes[block, 0, 0],
                        n_nodes, n_dims, &distances[block, 0, 0], &by_node[0, 0],
                        last_x, &strengths[block, 0, 0],
                    )
                    winners = nearest_nodes(&distances[block, 0, 0], n_nodes)
                    spread(neighbourhood, block, winners, &strengths[block, 0, 0])
                    store(&outputs[block, 0], of_winners(&by_node[0, 0], WIDTH, n_nodes, winners))
                if turn == samples.n_rows:
                    break
                row = order[turn]
                ensemble_error = splat(y[row] - mean_output(&outputs[0, 0], n_members))
                for block in range(n_blocks):
                    error = mul(splat(own_weight), sub(splat(y[row]), load(&outputs[block, 0])))
                    error = add_product(error, load(&coupling[block, row, 0]), ensemble_error)
                    error = mul(error, load(&samples.rates[block, row, 0]))
                    step_levels(
                        &levels[block, 0, 0], n_nodes, &distances[block, 0, 0],
                        &strengths[block, 0, 0], mul(error, splat(step_sizes[epoch])),
                        least_distance,
                    )
    return from_blocks(levels, start_levels.shape), from_blocks(slopes, start_slopes.shape)
