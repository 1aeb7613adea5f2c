cdef inline lanes winner_outputs(
    const float *x, const float *prototypes, const float *levels, const float *slopes,
    lanes winners, Py_ssize_t n_nodes, Py_ssize_t n_dims,
) noexcept nogil:
    cdef lanes chosen = splat(0), output
    cdef Py_ssize_t node, k, at
    for node in range(n_nodes):
        output = load(levels + node * WIDTH)
        for k in range(n_dims):
            at = (node * n_dims + k) * WIDTH
            output = add_product(
                output, load(slopes + at), sub(load(x + k * WIDTH), load(prototypes + at))
            )
        # The last node that is not past the winner is the winner.
        chosen = if_less(winners, splat(node), chosen, output)
    return chosen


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
    cdef Py_ssize_t block, epoch, turn, row, node, k
    cdef const float *x
    cdef const float *centre
    cdef float *slope
    cdef lanes winners, ensemble_error, error, step, distance, offset
    cdef lanes floor = splat(least_distance)

    with nogil:
        for epoch in range(orders.shape[0]):
            set_width(neighbourhood, widths[epoch])
            for turn in range(orders.shape[1]):
                row = orders[epoch, turn]
                for block in range(n_blocks):
                    x = view_row(samples, block, row, epoch)
                    centre = &centres[block, 0, 0]
                    winners = find_winners(x, centre, n_nodes, n_dims, &distances[block, 0, 0])
                    spread(neighbourhood, block, winners, &strengths[block, 0, 0])
                    store(&outputs[block, 0], winner_outputs(
                        x, centre, &levels[block, 0, 0], &slopes[block, 0, 0],
                        winners, n_nodes, n_dims,
                    ))
                ensemble_error = splat(y[row] - mean_output(&outputs[0, 0], n_members))

                for block in range(n_blocks):
                    x = &samples.gathered[row if samples.cached else 0, block, 0]
                    error = mul(splat(own_weight), sub(splat(y[row]), load(&outputs[block, 0])))
                    error = add_product(error, load(&coupling[block, row, 0]), ensemble_error)
                    error = mul(error, load(&samples.rates[block, row, 0]))
                    error = mul(error, splat(step_sizes[epoch]))
                    centre = &centres[block, 0, 0]
                    slope = &slopes[block, 0, 0]
                    for node in range(n_nodes):
                        step = mul(error, load(&strengths[block, node, 0]))
                        store(&levels[block, node, 0], add(load(&levels[block, node, 0]), step))
                        distance = load(&distances[block, node, 0])
                        step = div(step, greatest(distance, floor))
                        for k in range(n_dims):
                            offset = sub(load(x + k * WIDTH), load(centre))
                            store(slope, add_product(load(slope), step, offset))
                            centre += WIDTH
                            slope += WIDTH
    return from_blocks(levels, start_levels.shape), from_blocks(slopes, start_slopes.shape)
