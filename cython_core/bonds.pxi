# Peptides' features: sums over their bonds, and over the residues at and around their ends.

cdef enum:
    SUMS_AT_ONCE = 6  # vectors that stay in registers while a peptide's letters go by


cdef inline void add_row(float *total, const float *values, Py_ssize_t length) noexcept nogil:
    cdef Py_ssize_t column
    for column in range(length):
        total[column] += values[column]


cdef inline void sum_bonds(
    float *sums, const float[:, :, ::1] bonds, Py_ssize_t first, const uint8_t *letters,
    Py_ssize_t length,
) noexcept nogil:
    """Sets SUMS_AT_ONCE vectors from column `first` on. Those that would overhang move back."""
    cdef lanes[SUMS_AT_ONCE] total
    cdef Py_ssize_t[SUMS_AT_ONCE] column
    cdef Py_ssize_t i, at, left = 0
    for i in range(SUMS_AT_ONCE):
        column[i] = min(first + i * WIDTH, bonds.shape[2] - WIDTH)
        total[i] = splat(0)
    for at in range(length):
        for i in range(SUMS_AT_ONCE):
            total[i] = add(total[i], load(&bonds[left, letters[at], column[i]]))
        left = letters[at]
    for i in range(SUMS_AT_ONCE):
        store(sums + column[i], add(total[i], load(&bonds[left, 0, column[i]])))


cdef inline void add_walk(
    float *total, const float[:, :, ::1] table, const uint8_t *letter, int step, Py_ssize_t most
) noexcept nogil:
    """Adds table[distance, letter] along a sequence. The 0 at its end is the last letter added."""
    cdef Py_ssize_t distance
    for distance in range(min(most, table.shape[0])):
        add_row(total, &table[distance, letter[distance * step], 0], table.shape[2])
        if letter[distance * step] == 0:
            return


@cython.final
cdef class EndFeatures:
    """Sums of table[distance, letter], walking inwards and outwards from a peptide's two ends."""

    cdef const float[:, :, ::1] before, first, last, after
    cdef const float[::1] unknown_flanks

    def __init__(self, before, first, last, after, unknown_flanks):
        self.before, self.first, self.last, self.after = before, first, last, after
        self.unknown_flanks = unknown_flanks

    cdef void describe(
        self, const uint8_t *residues, Py_ssize_t size, Py_ssize_t start, Py_ssize_t end, float *row
    ) noexcept nogil:
        add_walk(row, self.first, residues + start, 1, end - start)
        add_walk(row, self.last, residues + end - 1, -1, end - start)
        if (start == 0 or residues[start - 1] == 0) and (end == size or residues[end] == 0):
            add_row(row, &self.unknown_flanks[0], self.unknown_flanks.shape[0])
        else:
            add_walk(row, self.before, residues + start - 1, -1, start)
            add_walk(row, self.after, residues + end, 1, size - end)


cdef enum Operation:
    DIVIDE, LOG, CAP, LOG_RATIO, PRODUCT

OPERATIONS = ("divide", "log", "cap", "log ratio", "product")


@cython.final
cdef class BondFeatures:
    """Sums of bonds[left, right] and of positions[offset, letter], finished by a few steps.

    A peptide has n + 1 bonds, and letter 0 stands for what lies beyond either terminus.
    A step is (operation, column, a, b), as `BondTable` describes it.
    """

    cdef const float[:, :, ::1] bonds, positions
    cdef const float[:, ::1] steps
    cdef EndFeatures end_features  # the last columns, or None
    cdef Py_ssize_t n_end_columns

    def __init__(self, bonds, positions, steps, EndFeatures end_features):
        self.bonds, self.positions, self.steps = bonds, positions, merged(steps)
        self.end_features = end_features
        self.n_end_columns = 0 if end_features is None else end_features.unknown_flanks.shape[0]

    def of_spans(
        self, const uint8_t[::1] residues, const int64_t[::1] starts, const int64_t[::1] ends
    ):
        result = np.empty((starts.shape[0], self.n_columns()), np.float32)
        cdef float[:, ::1] out = result
        with nogil:
            self.describe(
                &residues[0], residues.shape[0], &starts[0], &ends[0], starts.shape[0], &out[0, 0]
            )
        return result

    cdef inline Py_ssize_t n_columns(self) noexcept nogil:
        cdef Py_ssize_t n_traits = self.positions.shape[0] * self.positions.shape[2]
        return self.bonds.shape[2] + n_traits + self.n_end_columns

    cdef void describe(
        self, const uint8_t *residues, Py_ssize_t size, const int64_t *starts, const int64_t *ends,
        Py_ssize_t n_peptides, float *rows,
    ) noexcept nogil:
        cdef Py_ssize_t pitch = self.n_columns(), n_rows, i
        cdef Py_ssize_t n_own = pitch - self.n_end_columns
        while n_peptides > 0:  # a group at a time, so that a step is decoded once for many
            n_rows = min(<Py_ssize_t>GROUP, n_peptides)
            memset(rows, 0, n_rows * pitch * sizeof(float))
            for i in range(n_rows):
                self.add_up(residues + starts[i], ends[i] - starts[i], rows + i * pitch)
                if self.n_end_columns:
                    self.end_features.describe(
                        residues, size, starts[i], ends[i], rows + i * pitch + n_own
                    )
            for i in range(self.steps.shape[0]):
                take_step(&self.steps[i, 0], rows, n_rows, pitch)
            starts, ends, rows = starts + n_rows, ends + n_rows, rows + n_rows * pitch
            n_peptides -= n_rows

    cdef void add_up(self, const uint8_t *letters, Py_ssize_t length, float *row) noexcept nogil:
        cdef Py_ssize_t n_sums = self.bonds.shape[2], n_traits = self.positions.shape[2], i
        cdef uint8_t left = 0
        if n_sums >= WIDTH:
            for i in range((n_sums - 1) // (SUMS_AT_ONCE * WIDTH) + 1):
                sum_bonds(row, self.bonds, i * SUMS_AT_ONCE * WIDTH, letters, length)
        else:
            for i in range(length):
                add_row(row, &self.bonds[left, letters[i], 0], n_sums)
                left = letters[i]
            add_row(row, &self.bonds[left, 0, 0], n_sums)
        for i in range(min(length, self.positions.shape[0])):
            add_row(row + n_sums + i * n_traits, &self.positions[i, letters[i], 0], n_traits)


cdef inline void take_step(
    const float *step, float *rows, Py_ssize_t n_rows, Py_ssize_t pitch
) noexcept nogil:
    cdef Py_ssize_t row, i, n_columns = <Py_ssize_t>step[4]
    cdef int operation = <int>step[0]
    cdef float a = step[2], b = step[3], divisor
    cdef float *x
    for row in range(n_rows):
        x = rows + row * pitch + <Py_ssize_t>step[1]
        if operation == DIVIDE:
            divisor = b + rows[row * pitch + <Py_ssize_t>a]
            for i in range(n_columns):
                x[i] /= divisor
        elif operation == LOG:
            x[0] = a * logf(x[0]) + b
        elif operation == CAP:
            x[0] = min(x[0], a)
        elif operation == LOG_RATIO:
            x[0] = logf(rows[row * pitch + <Py_ssize_t>a] / b)
        else:
            x[0] = rows[row * pitch + <Py_ssize_t>a] * rows[row * pitch + <Py_ssize_t>b]


cdef merged(steps):
    """Adds a count of columns to each step, so that like divisions of neighbours become one."""
    runs = []
    for operation, column, a, b in steps.tolist():
        if runs and operation == DIVIDE:
            first, count = runs[len(runs) - 1][1::3]
            is_next = runs[len(runs) - 1] == [operation, column - count, a, b, count]
            if is_next and not first <= a < column:  # else the run changes its own divisor
                runs.pop()
                runs.append([operation, first, a, b, count + 1])
                continue
        runs.append([operation, column, a, b, 1])
    return np.array(runs, np.float32).reshape(-1, 5)
