def train_som(
    X, subspaces, rates, start, steps,
    const int32_t[:, ::1] orders, const double[::1] step_sizes, const double[::1] sigmas,
):
    """Kohonen's rule (thesis, equation 2.1) for every member. Returns the prototypes."""
    cdef Samples samples = Samples(X, subspaces, rates)
    cdef Neighbourhood neighbourhood = Neighbourhood(steps)
    cdef float[:, :, ::1] prototypes = to_blocks(start)
    cdef Py_ssize_t n_nodes = start.shape[1], n_dims = samples.n_dims
    cdef float[:, ::1] scratch = aligned_zeros((2, n_nodes * WIDTH))
    cdef float *distances = &scratch[0, 0]
    cdef float *strengths = &scratch[1, 0]
    cdef Py_ssize_t block, epoch, turn, row, node, k
    cdef const float *x
    cdef float *weight
    cdef lanes winners, rate, pull, old

    with nogil:
        for epoch in range(orders.shape[0]):
            set_width(neighbourhood, sigmas[epoch])
            for turn in range(orders.shape[1]):
                row = orders[epoch, turn]
                for block in range(samples.n_blocks):
                    x = view_row(samples, block, row, epoch)
                    weight = &prototypes[block, 0, 0]
                    winners = find_winners(x, weight, n_nodes, n_dims, distances)
                    spread(neighbourhood, block, winners, strengths)
                    rate = mul(splat(step_sizes[epoch]), load(&samples.rates[block, row, 0]))
                    for node in range(n_nodes):
                        pull = mul(rate, load(strengths + node * WIDTH))
                        for k in range(n_dims):
                            old = load(weight)
                            store(weight, add_product(old, pull, sub(load(x + k * WIDTH), old)))
                            weight += WIDTH
    return from_blocks(prototypes, start.shape)
