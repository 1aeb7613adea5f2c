# What the training loops share. A block is WIDTH members, with the member as the last axis.

# Past this many floats, the members' views of the rows are gathered anew in every epoch.
cdef Py_ssize_t MOST_CACHED_FLOATS = 1 << 25


cdef aligned_zeros(shape, dtype=np.float32):
    """Starts on a cache line, so that no vector straddles two."""
    size = prod(shape) * np.dtype(dtype).itemsize
    raw = np.zeros(size + 64, np.uint8)
    start = -raw.ctypes.data % 64
    return raw[start:start + size].view(dtype).reshape(shape)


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
    cdef bint cached

    def __init__(self, X, subspaces, rates):
        self.X = X
        self.columns = to_blocks(subspaces)
        self.rates = to_blocks(rates)
        self.n_blocks, self.n_dims = self.columns.shape[0], self.columns.shape[1]
        self.n_rows = len(X)
        self.cached = self.n_blocks * self.n_rows * self.n_dims * WIDTH <= MOST_CACHED_FLOATS
        self.gathered = aligned_zeros(
            (self.n_rows if self.cached else 1, self.n_blocks, self.n_dims * WIDTH)
        )


cdef inline const float *view_row(
    Samples samples, Py_ssize_t block, Py_ssize_t row, Py_ssize_t epoch
) noexcept nogil:
    cdef float *x = &samples.gathered[row if samples.cached else 0, block, 0]
    cdef const int32_t *columns = &samples.columns[block, 0, 0]
    cdef const float *source = &samples.X[row, 0]
    cdef Py_ssize_t i
    if epoch == 0 or not samples.cached:
        for i in range(samples.n_dims * WIDTH):
            x[i] = source[columns[i]]
    return x


cdef inline lanes find_winners(
    const float *x, const float *prototypes, Py_ssize_t n_nodes, Py_ssize_t n_dims,
    float *distances,
) noexcept nogil:
    """Each lane's nearest node. Leaves every node's squared distance in `distances`."""
    cdef lanes nearest = splat(INFINITY), winners = splat(0), distance, offset
    cdef Py_ssize_t node, k
    for node in range(n_nodes):
        distance = splat(0)
        for k in range(n_dims):
            offset = sub(load(x + k * WIDTH), load(prototypes + (node * n_dims + k) * WIDTH))
            distance = add_product(distance, offset, offset)
        store(distances + node * WIDTH, distance)
        winners = if_less(distance, nearest, splat(node), winners)
        nearest = least(distance, nearest)
    return winners
