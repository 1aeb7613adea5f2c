# Fritzke's growing neural gas. Each member has a graph of its own, so this part is scalar.

cdef class Graphs:
    cdef float[:, :, ::1] prototypes  # in blocks, shared with the training loop
    cdef int32_t[:, :, ::1] ages  # (member, node, node): 0 for no edge, else the age plus 1
    cdef double[:, ::1] errors  # (member, node), in units of `error_unit`
    cdef Py_ssize_t n_nodes, n_dims, interval, oldest, turn
    cdef float neighbour_share
    cdef double split_decay, decay, error_unit

    def __init__(
        self, prototypes, n_members, n_nodes, n_dims, neighbour_share, interval, oldest,
        split_decay, decay,
    ):
        self.prototypes, self.n_nodes, self.n_dims = prototypes, n_nodes, n_dims
        self.neighbour_share, self.interval, self.oldest = neighbour_share, interval, oldest
        self.split_decay, self.decay, self.error_unit = split_decay, decay, 1
        self.errors = np.zeros((n_members, n_nodes))
        ages = np.zeros((n_members, n_nodes, n_nodes), np.int32)
        ages[:, 0, 1] = ages[:, 1, 0] = 1
        self.ages = ages
        for member in range(n_members):
            for node in range(2, n_nodes):
                send_away(self, member, node)


cdef inline float *coordinate(
    Graphs graphs, Py_ssize_t member, Py_ssize_t node, Py_ssize_t k
) noexcept nogil:
    if graphs.ages.shape[0] == 1:  # a lone map has its nodes in the lanes
        return &graphs.prototypes[0, node // WIDTH * graphs.n_dims + k, node % WIDTH]
    return &graphs.prototypes[member // WIDTH, node * graphs.n_dims + k, member % WIDTH]


cdef inline void send_away(Graphs graphs, Py_ssize_t member, Py_ssize_t node) noexcept nogil:
    cdef Py_ssize_t k
    for k in range(graphs.n_dims):
        coordinate(graphs, member, node, k)[0] = FAR


cdef inline void set_age(
    int32_t *ages, Py_ssize_t n_nodes, Py_ssize_t a, Py_ssize_t b, int32_t age
) noexcept nogil:
    ages[a * n_nodes + b] = ages[b * n_nodes + a] = age


cdef inline Py_ssize_t worst_neighbour(
    Graphs graphs, Py_ssize_t member, Py_ssize_t node
) noexcept nogil:
    """-1 for a node with no edge."""
    cdef Py_ssize_t other, worst = -1
    for other in range(graphs.n_nodes):
        if graphs.ages[member, node, other] and (
            worst < 0 or graphs.errors[member, other] > graphs.errors[member, worst]
        ):
            worst = other
    return worst


cdef inline void pull_by_edges(
    Graphs graphs, Py_ssize_t block, lanes winners, const float *distances, const float *rates,
    float *strengths,
) noexcept nogil:
    cdef Py_ssize_t n_nodes = graphs.n_nodes, lane, member, node, winner
    cdef float[WIDTH] first, second
    cdef lanes nearest = splat(INFINITY), seconds = splat(0), distance
    cdef int32_t *ages
    cdef int32_t age
    for node in range(n_nodes):
        distance = if_less(
            magnitude(sub(winners, splat(node))), splat(0.5), splat(INFINITY),
            load(distances + node * WIDTH),
        )
        seconds = if_less(distance, nearest, splat(node), seconds)
        nearest = least(distance, nearest)
        store(strengths + node * WIDTH, splat(0))
    store(first, winners)
    store(second, seconds)
    for lane in range(min(<Py_ssize_t>WIDTH, graphs.ages.shape[0] - block * WIDTH)):
        if rates[lane] == 0:
            continue
        member, winner = block * WIDTH + lane, <Py_ssize_t>first[lane]
        ages = &graphs.ages[member, 0, 0]
        graphs.errors[member, winner] += distances[winner * WIDTH + lane] * graphs.error_unit
        set_age(ages, n_nodes, winner, <Py_ssize_t>second[lane], -1)
        for node in range(n_nodes):
            age = ages[winner * n_nodes + node]
            strengths[node * WIDTH + lane] = graphs.neighbour_share * (age != 0)
            age = (age > 0) * (age + 1) + (age < 0)
            set_age(ages, n_nodes, winner, node, age)
            if age > graphs.oldest + 1:
                set_age(ages, n_nodes, winner, node, 0)
                if worst_neighbour(graphs, member, node) < 0:
                    graphs.errors[member, node] = strengths[node * WIDTH + lane] = 0
                    send_away(graphs, member, node)
        strengths[winner * WIDTH + lane] = 1


cdef inline void insert_node(Graphs graphs, Py_ssize_t member) noexcept nogil:
    """Between the node with the most error and its worst neighbour, if a node is to spare."""
    cdef Py_ssize_t node, k, worst = -1, spare = -1, partner
    cdef double *errors = &graphs.errors[member, 0]
    for node in range(graphs.n_nodes - 1, -1, -1):
        if worst_neighbour(graphs, member, node) < 0:
            spare = node
        elif worst < 0 or errors[node] >= errors[worst]:
            worst = node
    if spare < 0:
        return
    partner = worst_neighbour(graphs, member, worst)
    for k in range(graphs.n_dims):
        coordinate(graphs, member, spare, k)[0] = (
            coordinate(graphs, member, worst, k)[0] + coordinate(graphs, member, partner, k)[0]
        ) / 2
    set_age(&graphs.ages[member, 0, 0], graphs.n_nodes, worst, partner, 0)
    set_age(&graphs.ages[member, 0, 0], graphs.n_nodes, worst, spare, 1)
    set_age(&graphs.ages[member, 0, 0], graphs.n_nodes, partner, spare, 1)
    errors[worst] *= 1 - graphs.split_decay
    errors[partner] *= 1 - graphs.split_decay
    errors[spare] = (errors[worst] + errors[partner]) / 2


cdef inline void finish_turn(Graphs graphs) noexcept nogil:
    cdef Py_ssize_t member, node
    # Letting new errors count for more is the same as letting all old ones decay.
    graphs.error_unit /= 1 - graphs.decay
    graphs.turn += 1
    if graphs.turn % graphs.interval and graphs.error_unit < 1e100:
        return
    for member in range(graphs.ages.shape[0]):
        for node in range(graphs.n_nodes):
            graphs.errors[member, node] /= graphs.error_unit
        if graphs.turn % graphs.interval == 0:
            insert_node(graphs, member)
    graphs.error_unit = 1
