# Joins the two passes, and keeps the best proteins for a peak list and for each of its decoys.

cdef Py_ssize_t keep_best(
    Trial *trials, Py_ssize_t n_trials, Py_ssize_t count, Entry *heap
) noexcept nogil:
    """Moves the `count` of the highest evidence to the front, in their order. Gives how many."""
    cdef Py_ssize_t i, n_kept = 0
    fill_heap(heap, count, -INFINITY)
    for i in range(n_trials):
        if <float>trials[i].evidence > heap[0].score:
            replace_least(heap, count, Entry(trials[i].evidence, i))
    for i in range(count):
        if heap[i].row >= 0:
            trials[heap[i].row].is_kept = True
    for i in range(n_trials):
        if trials[i].is_kept:
            trials[n_kept] = trials[i]
            n_kept += 1
    return n_kept


cdef void drop_other_matches(
    Trial *trials, Py_ssize_t n_trials, MatchList matches, Py_ssize_t first
) noexcept nogil:
    """Of those from `first` on."""
    cdef Py_ssize_t i, size
    matches.count = first
    for i in range(n_trials):
        size = trials[i].matches.stop - trials[i].matches.first
        memmove(
            matches.at + matches.count, matches.at + trials[i].matches.first, size * sizeof(Match)
        )
        trials[i].matches = Span(matches.count, matches.count + size)
        matches.count += size


cdef class Shortlisting(Job):
    """For the peaks moved by each shift, the best `count` of the first pass's `length` proteins.

    `log_unseen` is the log chance that a form does not show, by its place in the odds tally and by
    ABUNDANCES. The response may be None.
    """

    cdef FirstPass first_pass
    cdef SecondPass second_pass
    cdef FormWeigher weigher
    cdef const double[::1] shifts
    cdef Py_ssize_t length, count, n_kept
    cdef Entry *heap
    cdef Trial *trials
    cdef MatchList matches

    def __init__(
        self, SearchedForms forms, Query query, Response response, const double[::1] shifts,
        Py_ssize_t length, Py_ssize_t count, const double[:, ::1] log_unseen, double usual_odds,
    ):
        cdef Py_ssize_t room = shifts.shape[0] * count
        self.shifts, self.length, self.count, self.matches = shifts, length, count, MatchList()
        self.first_pass = FirstPass(forms, query)
        self.second_pass = SecondPass(forms, query, log_unseen, usual_odds)
        self.weigher = FormWeigher(forms, query, response, room) if response else None
        self.heap = <Entry *>resized(NULL, max(length, count) * sizeof(Entry))
        self.trials = <Trial *>resized(NULL, (room + length) * sizeof(Trial))

    def __dealloc__(self):
        free(self.heap)
        free(self.trials)

    def results(self):
        """The two tuples of `as_columns`, and those of `FormWeigher` if there is a response."""
        weighed = self.weigher and tuple([own[:self.n_kept] for own in self.weigher.results])
        return (*as_columns(self.trials, self.n_kept, self.matches, self.first_pass.query), weighed)

    cdef int run(self) except -1 nogil:
        cdef Py_ssize_t shift
        self.first_pass.take_memory()
        for shift in range(self.shifts.shape[0]):
            self.n_kept += self.try_shift(shift, self.trials + self.n_kept)
        self.first_pass.give_back_memory()
        if self.weigher is not None:
            self.weigher.run(self.trials, self.n_kept, self.shifts)
        return 0

    cdef Py_ssize_t try_shift(self, Py_ssize_t shift, Trial *trials) except -1 nogil:
        """Leaves the best trials at the front, appends their matches, and gives their number."""
        cdef Py_ssize_t i, n_trials = 0, first_match = self.matches.count
        self.first_pass.run(self.shifts[shift], self.heap, self.length)
        for i in range(self.length):
            trials[n_trials].protein, trials[n_trials].shift = self.heap[i].row, shift
            trials[n_trials].is_kept = False
            n_trials += self.heap[i].row >= 0
        for i in range(n_trials):
            prefetch_ahead(self.first_pass.forms, trials, i, n_trials)
            self.second_pass.run(trials + i, self.shifts[shift], self.matches)
        n_trials = keep_best(trials, n_trials, self.count, self.heap)
        drop_other_matches(trials, n_trials, self.matches, first_match)
        return n_trials


cdef tuple as_columns(const Trial *trials, Py_ssize_t n_trials, MatchList matches, Query query):
    """For each candidate its protein, shift, cost, evidence and line; then for each match its
    candidate, peak, form, error and that error's density.
    """
    rows, numbers = np.empty((2, n_trials), np.int64), np.empty((2, n_trials))
    lines = np.empty((n_trials, 5))
    match_rows, errors = np.empty((3, matches.count), np.int64), np.empty((2, matches.count))
    cdef int64_t[:, ::1] row = rows, match_row = match_rows
    cdef double[:, ::1] number = numbers, line = lines, error = errors
    cdef const Trial *trial
    cdef Match match
    cdef Py_ssize_t i, at
    for i in range(n_trials):
        trial = trials + i
        row[0, i], row[1, i] = trial.protein, trial.shift
        number[0, i], number[1, i] = trial.fit.cost, trial.evidence
        (<Line *>&line[i, 0])[0] = trial.fit.line
        for at in range(trial.matches.first, trial.matches.stop):
            match = matches.at[at]
            match_row[0, at], match_row[1, at], match_row[2, at] = i, match.peak, match.form
            error[0, at] = match.error
            error[1, at] = t_density(match.error, query.noise[match.peak])
    return (*rows, *numbers, lines), (*match_rows, *errors)
