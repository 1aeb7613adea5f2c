cdef class Neighbourhood:
    """exp(-r / width), for r the steps from a member's winner to each of its nodes."""

    cdef const uint8_t[:, :, ::1] steps  # (member, winner, node)
    cdef Py_ssize_t n_nodes, n_levels
    cdef float[256] by_steps
    # Where all members have one topology, as on a grid, a table in registers serves every lane.
    cdef bint shared
    cdef float[:, ::1] by_winner  # (node, winner)

    def __init__(self, steps):
        self.steps = steps
        self.n_nodes = steps.shape[1]
        self.n_levels = min(max(int(steps.max()) + 1, self.n_nodes), 256)
        self.shared = (steps == steps[0]).all()
        self.by_winner = aligned_zeros((self.n_nodes, (self.n_nodes // WIDTH + 1) * WIDTH))


cdef inline void set_width(Neighbourhood neighbourhood, double width) noexcept nogil:
    cdef Py_ssize_t r, winner, node
    cdef double strength
    for r in range(neighbourhood.n_levels):
        strength = exp(-r / width)
        # Denormal floats are slow, and far too small to move a weight.
        neighbourhood.by_steps[r] = strength if strength > 1e-12 else 0
    for node in range(neighbourhood.n_nodes):
        for winner in range(neighbourhood.n_nodes):
            r = neighbourhood.steps[0, winner, node]
            neighbourhood.by_winner[node, winner] = neighbourhood.by_steps[r]


cdef inline void spread(
    Neighbourhood neighbourhood, Py_ssize_t block, lanes winners, float *strengths
) noexcept nogil:
    cdef Py_ssize_t n_nodes = neighbourhood.n_nodes, lane, node
    cdef float[WIDTH] winner_of_lane
    cdef const uint8_t *steps
    if neighbourhood.shared:
        for node in range(n_nodes):
            store(
                strengths + node * WIDTH,
                look_up(&neighbourhood.by_winner[node, 0], n_nodes, winners),
            )
        return
    store(winner_of_lane, winners)
    for lane in range(min(<Py_ssize_t>WIDTH, neighbourhood.steps.shape[0] - block * WIDTH)):
        steps = &neighbourhood.steps[block * WIDTH + lane, <Py_ssize_t>winner_of_lane[lane], 0]
        for node in range(n_nodes):
            strengths[node * WIDTH + lane] = neighbourhood.by_steps[steps[node]]
