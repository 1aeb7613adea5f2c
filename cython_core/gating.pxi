# How a member turns its nodes' outputs into one. With a softness of 0 the winner takes all.

cdef struct Mixture:
    lanes value  # the winner's output, or the sum of gate * output
    lanes norm  # the winner's squared distance, or the sum of the gates


cdef inline lanes gate(lanes distance, lanes softness) noexcept nogil:
    """(1 + distance / softness)^-4: like a Gaussian near the prototype, and it needs no exp."""
    cdef lanes share = div(softness, add(softness, distance))
    share = mul(share, share)
    return add_product(splat(1e-20), share, share)


cdef inline Mixture no_nodes(bint soft) noexcept nogil:
    cdef Mixture mixture
    mixture.value, mixture.norm = splat(0), splat(0 if soft else INFINITY)
    return mixture


cdef inline Mixture with_node(
    Mixture mixture, lanes distance, lanes output, lanes softness, bint soft
) noexcept nogil:
    cdef lanes share
    if soft:
        share = gate(distance, softness)
        mixture.value = add_product(mixture.value, share, output)
        mixture.norm = add(mixture.norm, share)
    else:
        mixture.value = if_less(distance, mixture.norm, output, mixture.value)
        mixture.norm = least(distance, mixture.norm)
    return mixture


cdef inline lanes mixed_output(Mixture mixture, bint soft) noexcept nogil:
    return div(mixture.value, mixture.norm) if soft else mixture.value


cdef struct Member:
    const int32_t *columns
    const float *prototypes  # (node, dim), with `stride` floats to a node
    const float *slopes  # likewise
    const float *levels
    Py_ssize_t n_nodes, n_dims, stride
    float softness


cdef enum:
    # Vectors of rows in flight at once: enough to hide the latency of an addition.
    STRIPS = 4
    TILE = STRIPS * WIDTH


cdef inline void strip_outputs(
    const Member *member, const float *rows, Py_ssize_t pitch, lanes *outputs,
    const int n_strips, const bint soft,
) noexcept nogil:
    cdef Mixture[STRIPS] mixture
    cdef lanes[STRIPS] distance, output
    cdef lanes centre, slope, offset, softness = splat(member.softness)
    cdef Py_ssize_t node, k, s
    cdef const float *x
    for s in range(n_strips):
        mixture[s] = no_nodes(soft)
    for node in range(member.n_nodes):
        for s in range(n_strips):
            distance[s] = splat(0)
            output[s] = splat(member.levels[node])
        for k in range(member.n_dims):
            x = rows + member.columns[k] * pitch
            centre = splat(member.prototypes[node * member.stride + k])
            slope = splat(member.slopes[node * member.stride + k])
            for s in range(n_strips):
                offset = sub(load(x + s * WIDTH), centre)
                distance[s] = add_product(distance[s], offset, offset)
                output[s] = add_product(output[s], slope, offset)
        for s in range(n_strips):
            mixture[s] = with_node(mixture[s], distance[s], output[s], softness, soft)
    for s in range(n_strips):
        outputs[s] = mixed_output(mixture[s], soft)


cdef void add_outputs(
    const Member *member, const float *rows, Py_ssize_t pitch, Py_ssize_t n_rows,
    float weight, float *totals,
) noexcept nogil:
    """totals += weight * output. Feature j starts at rows[j * pitch], padded to whole vectors."""
    cdef lanes[STRIPS] outputs
    cdef Py_ssize_t row = 0, s, n_strips
    # Constant arguments, so that the compiler makes an unrolled copy for each case.
    while row < n_rows:
        n_strips = STRIPS if n_rows - row > TILE - WIDTH else 1
        if n_strips == STRIPS and member.softness > 0:
            strip_outputs(member, rows + row, pitch, outputs, STRIPS, True)
        elif n_strips == STRIPS:
            strip_outputs(member, rows + row, pitch, outputs, STRIPS, False)
        else:
            strip_outputs(member, rows + row, pitch, outputs, 1, member.softness > 0)
        for s in range(n_strips):
            store(totals + row, add_product(load(totals + row), splat(weight), outputs[s]))
            row += WIDTH
