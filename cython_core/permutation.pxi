cdef inline lanes weighted_loss(
    Mixture mixture, bint soft, const float *y, float square_weight
) noexcept nogil:
    cdef lanes output = mixed_output(mixture, soft)
    return mul(output, sub(mul(splat(square_weight), output), add(load(y), load(y))))


def permutation_losses(
    Members members, const float[:, ::1] columns, const float[::1] y,
    const uint8_t[:, :] judged, const double[:, ::1] shifts, bint of_slopes,
    float square_weight,
):
    """How much each member's mean squared error on its `judged` rows grows with a dim shuffled.

    The rows are in random order, so rotating them by a share shifts[member, repeat] shuffles
    them. With `of_slopes` the nodes' slopes are rotated instead. Returns (members, dims).
    Of the error y^2 - 2 y f + f^2, the last term is weighted by `square_weight`.
    """
    cdef Py_ssize_t n_rows = y.shape[0], most_nodes = members.levels.shape[1]
    cdef Py_ssize_t n_repeats = shifts.shape[1], stride = members.subspaces.shape[1]
    result = np.zeros((judged.shape[0], stride))
    cdef double[:, ::1] losses = result
    # A member's rows stand twice in succession, so that a rotation is a plain offset.
    cdef float[:, ::1] x = aligned_zeros((stride, 2 * padded(n_rows) + GROUP))
    cdef float[:, ::1] targets = aligned_zeros((2, padded(n_rows + 1)))
    cdef float[:, ::1] nodes = aligned_zeros((2 * most_nodes, WIDTH))
    cdef float[:, ::1] sums = aligned_zeros((stride, GROUP))
    cdef Py_ssize_t[::1] picked = np.zeros(n_rows + 1, np.intp)
    cdef Py_ssize_t m, n, row, k, vector, at, node, repeat, shift
    cdef Member member
    cdef Mixture mixture
    cdef lanes distance, output, offset, loss, before, change, own, moved, softness
    cdef bint soft

    with nogil:
        for m in range(judged.shape[0]):
            member, n = member_at(members, m), 0
            soft, softness = member.softness > 0, splat(member.softness)
            for row in range(n_rows):
                picked[n] = row
                n += judged[m, row]
            for row in range(padded(n)):
                targets[0, row], targets[1, row] = y[picked[min(row, n - 1)]], row < n
            for k in range(member.n_dims):
                for row in range(n):
                    x[k, row] = x[k, n + row] = columns[member.columns[k], picked[row]]
            memset(&sums[0, 0], 0, stride * GROUP * sizeof(float))

            for vector in range(padded(n) // WIDTH):
                at, mixture = vector * WIDTH, no_nodes(soft)
                for node in range(member.n_nodes):
                    distance, output = splat(0), splat(member.levels[node])
                    for k in range(member.n_dims):
                        offset = sub(load(&x[k, at]), splat(member.prototypes[node * stride + k]))
                        distance = add_product(distance, offset, offset)
                        output = add_product(
                            output, splat(member.slopes[node * stride + k]), offset
                        )
                    store(&nodes[2 * node, 0], distance)
                    store(&nodes[2 * node + 1, 0], output)
                    mixture = with_node(mixture, distance, output, softness, soft)
                before = weighted_loss(mixture, soft, &targets[0, at], square_weight)

                # Only one dim changes, so each node's distance and output need only an update.
                for k in range(member.n_dims):
                    own, change = load(&x[k, at]), splat(0)
                    for repeat in range(n_repeats):
                        shift = <Py_ssize_t>(
                            shifts[m, repeat] * (member.n_nodes if of_slopes else n)
                        )
                        moved = splat(0) if of_slopes else sub(load(&x[k, at + shift]), own)
                        mixture = no_nodes(soft)
                        for node in range(member.n_nodes):
                            offset = sub(own, splat(member.prototypes[node * stride + k]))
                            distance, output = load(&nodes[2 * node, 0]), load(
                                &nodes[2 * node + 1, 0]
                            )
                            if of_slopes:
                                output = add_product(output, offset, splat(
                                    member.slopes[(node + shift) % member.n_nodes * stride + k]
                                    - member.slopes[node * stride + k]
                                ))
                            else:
                                distance = greatest(splat(0), add_product(
                                    distance, moved, add(add(offset, offset), moved)
                                ))
                                output = add_product(
                                    output, moved, splat(member.slopes[node * stride + k])
                                )
                            mixture = with_node(mixture, distance, output, softness, soft)
                        loss = weighted_loss(mixture, soft, &targets[0, at], square_weight)
                        change = add(change, sub(loss, before))
                    store(&sums[k, at % GROUP], add_product(
                        load(&sums[k, at % GROUP]), change, load(&targets[1, at])
                    ))
            for k in range(member.n_dims):
                losses[m, k] = group_sum(&sums[k, 0]) / max(n * n_repeats, 1)
    return result
