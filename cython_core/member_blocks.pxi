# What the training loops share. A block is WIDTH members, with the member as the last axis.

# Past this many floats, the members' views of the rows are gathered anew in every epoch.
cdef Py_ssize_t MOST_CACHED_FLOATS = 1 << 25
cdef float FAR = 1e15  # where a node stands that must never win


cdef aligned_zeros(shape, dtype=np.float32):
    """Starts on a cache line, so that no vector straddles two."""
    size = prod(shape) * np.dtype(dtype).itemsize
    raw = np.zeros(size + 64, np.uint8)
    start = -raw.ctypes.data % 64
    return raw[start:start + size].view(dtype).reshape(shape)


def in_whole_groups(table):
    """An aligned copy in single precision, with zeros up to whole groups along the last axis."""
    *others, length = table.shape
    result = aligned_zeros((*others, padded(length)))
    result[..., :length] = table
    return result


cdef to_blocks(by_member):
    """(member, ...) to (block, flattened ..., lane). Spare lanes hold zeros."""
    by_member = np.asarray(by_member).reshape(len(by_member), -1)
    n_blocks = (len(by_member) + WIDTH - 1) // WIDTH
    blocks = aligned_zeros((n_blocks, by_member.shape[1], WIDTH), by_member.dtype)
    for block in range(n_blocks):
        members = by_member[block * WIDTH:(block + 1) * WIDTH]
        blocks[block, :, :len(members)] = members.T
    return blocks


cdef from_blocks(blocks, shape):
    by_member = np.asarray(blocks).transpose(0, 2, 1).reshape(-1, blocks.shape[1])
    return np.ascontiguousarray(by_member[:shape[0]]).reshape(shape)


cdef class Samples:
    """The training rows as each member sees them: in its subspace, at its own rate."""

    cdef const float[:, ::1] X
    cdef const int32_t[:, :, ::1] columns
    cdef const float[:, :, ::1] rates
    cdef float[:, :, ::1] gathered
    cdef Py_ssize_t n_blocks, n_rows, n_dims
    cdef bint cached, outgrows_cache, lone

    def __init__(self, X, subspaces, rates, lone=False):
        """A `lone` member fills every lane."""
        if lone:
            subspaces, rates = (np.repeat(array, WIDTH, axis=0) for array in (subspaces, rates))
        self.X, self.lone = X, lone
        self.columns = to_blocks(subspaces)
        self.rates = to_blocks(rates)
        self.n_blocks, self.n_dims = self.columns.shape[0], self.columns.shape[1]
        self.n_rows = len(X)
        n_floats = self.n_blocks * self.n_rows * self.n_dims * WIDTH
        self.cached = not lone and n_floats <= MOST_CACHED_FLOATS
        self.outgrows_cache = n_floats > 1 << 18
        self.gathered = aligned_zeros(
            (self.n_rows if self.cached else 2, self.n_blocks, self.n_dims * WIDTH)
        )


cdef inline float *view_of(
    Samples samples, Py_ssize_t block, const int32_t *order, Py_ssize_t turn
) noexcept nogil:
    """Where `view_row` puts the row of this turn. It stays there during the next turn."""
    return &samples.gathered[order[turn] if samples.cached else turn & 1, block, 0]


cdef inline const float *view_row(
    Samples samples, Py_ssize_t block, const int32_t *order, Py_ssize_t turn, Py_ssize_t epoch
) noexcept nogil:
    """The row of this turn. The next one is fetched meanwhile, as the order is random."""
    cdef Py_ssize_t row = order[turn], following = order[min(turn + 1, samples.n_rows - 1)], i
    cdef float *x = view_of(samples, block, order, turn)
    cdef const int32_t *columns = &samples.columns[block, 0, 0]
    cdef const float *source = &samples.X[row, 0]
    prefetch(&samples.rates[block, following, 0])
    if samples.cached and epoch > 0:
        for i in range(samples.n_dims if samples.outgrows_cache else 0):
            prefetch(&samples.gathered[following, block, i * WIDTH])
        return x
    for i in range(samples.n_dims):
        prefetch(&samples.X[following, columns[i * WIDTH]])
    if samples.lone:
        for i in range(samples.n_dims):
            store(x + i * WIDTH, splat(source[columns[i * WIDTH]]))
    else:
        for i in range(samples.n_dims * WIDTH):
            x[i] = source[columns[i]]
    return x


cdef inline void measure_some(
    const float *x, const float *prototypes, const int count, Py_ssize_t n_dims, float *distances
) noexcept nogil:
    cdef lanes[4] total
    cdef lanes offset, here
    cdef Py_ssize_t i, k
    for i in range(count):
        total[i] = splat(0)
    for k in range(n_dims):
        here = hold(x + k * WIDTH)
        for i in range(count):
            offset = sub(here, load(prototypes + (i * n_dims + k) * WIDTH))
            total[i] = add_product(total[i], offset, offset)
    for i in range(count):
        store(distances + i * WIDTH, total[i])


cdef inline void measure_distances(
    const float *x, const float *prototypes, Py_ssize_t n_nodes, Py_ssize_t n_dims,
    float *distances,
) noexcept nogil:
    """Squared, to each node. Four nodes at a time hide the latency of the sums."""
    cdef Py_ssize_t node = 0
    while node + 4 <= n_nodes:
        measure_some(x, prototypes + node * n_dims * WIDTH, 4, n_dims, distances + node * WIDTH)
        node += 4
    for node in range(node, n_nodes):
        measure_some(x, prototypes + node * n_dims * WIDTH, 1, n_dims, distances + node * WIDTH)


cdef inline lanes nearest_nodes(const float *distances, Py_ssize_t n_nodes) noexcept nogil:
    cdef lanes nearest = splat(INFINITY), winners = splat(0), number = splat(0), distance
    cdef Py_ssize_t node
    for node in range(n_nodes):
        distance = load(distances + node * WIDTH)
        winners = if_less(distance, nearest, number, winners)
        nearest, number = least(distance, nearest), add(number, splat(1))
    return winners


cdef inline lanes of_winners(
    const float *values, Py_ssize_t pitch, Py_ssize_t n_nodes, lanes winners
) noexcept nogil:
    """In each lane, the value of its winner. Node i's vector is at values[i * pitch]."""
    cdef lanes chosen = load(values), number = splat(1)
    cdef Py_ssize_t node
    for node in range(1, n_nodes):  # the last node that is not past the winner is the winner
        chosen = if_less(winners, number, chosen, load(values + node * pitch))
        number = add(number, splat(1))
    return chosen
