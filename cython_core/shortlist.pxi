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


cdef Py_ssize_t try_shift(
    FirstPass first_pass, SecondPass second_pass, const double[::1] shifts, Py_ssize_t shift,
    Trial *trials, Py_ssize_t length, Py_ssize_t count, Entry *heap, MatchList matches,
) except -1 nogil:
    """Leaves the best trials at the front, appends their matches, and gives their number."""
    cdef Py_ssize_t i, n_trials = 0, first_match = matches.count
    first_pass.run(shifts[shift], heap, length)
    for i in range(length):
        trials[n_trials].protein, trials[n_trials].shift = heap[i].row, shift
        trials[n_trials].is_kept = False
        n_trials += heap[i].row >= 0
    for i in range(n_trials):
        prefetch_ahead(first_pass.forms, trials, i, n_trials)
        second_pass.run(trials + i, shifts[shift], matches)
    n_trials = keep_best(trials, n_trials, count, heap)
    drop_other_matches(trials, n_trials, matches, first_match)
    return n_trials


def shortlist(
    SearchedForms forms, Query query, Response response, const double[::1] shifts,
    Py_ssize_t length, Py_ssize_t count, const double[:, ::1] log_unseen, double usual_odds,
):
    """For the peaks moved by each shift, the best `count` of the first pass's `length` proteins.

    `log_unseen` is the log chance that a form does not show, by its place in the odds tally and by
    ABUNDANCES. Returns the two tuples of `as_columns`, and the results of `FormWeigher`, or None if
    the response is None.
    """
    cdef Py_ssize_t shift, n_kept = 0, room = shifts.shape[0] * count
    cdef FirstPass first_pass = FirstPass(forms, query)
    cdef SecondPass second_pass = SecondPass(forms, query, log_unseen, usual_odds)
    cdef FormWeigher weigher = FormWeigher(forms, query, response, room) if response else None
    cdef MatchList matches = MatchList()
    cdef uint8_t[::1] heap = np.empty(max(length, count) * sizeof(Entry), np.uint8)
    cdef uint8_t[::1] trial_bytes = np.empty((room + length) * sizeof(Trial), np.uint8)
    cdef Trial *trials = <Trial *>&trial_bytes[0]
    cdef bint had_turn

    with nogil:
        had_turn = leave_turn()
        for shift in range(shifts.shape[0]):
            n_kept += try_shift(
                first_pass, second_pass, shifts, shift, trials + n_kept, length, count,
                <Entry *>&heap[0], matches,
            )
        if weigher is not None:
            weigher.run(trials, n_kept, shifts)
        if had_turn:
            await_turn()
    weighed = None if weigher is None else tuple([own[:n_kept] for own in weigher.results])
    return (*as_columns(trials, n_kept, matches, query), weighed)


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
