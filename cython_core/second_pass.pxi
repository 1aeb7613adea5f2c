# The second pass: one protein's matches, and the abundance and line that suit it best.

cdef enum:
    N_ABUNDANCES = 3
    FEWEST_MATCHED_PEAKS = 2

cdef double[N_ABUNDANCES] ABUNDANCE = [0.15, 0.5, 1.5]  # factors on the odds
ABUNDANCES = np.array(ABUNDANCE)
cdef double CELL_MARGIN = 0.05  # Da; more than single precision moves a limit by

ctypedef struct Trial:
    Py_ssize_t protein
    Py_ssize_t shift  # which of them moved the peaks
    Fit fit
    double evidence  # roughly its log likelihood ratio
    Span matches
    bint is_kept


cdef inline Py_ssize_t cell_of(double above_origin, Py_ssize_t n_cells) noexcept nogil:
    """Of 1 Da. The last stands for all that is outside: a negative number becomes a vast one."""
    return min(<uint64_t><int64_t>above_origin, <uint64_t>(n_cells - 1))


cdef inline void prefetch_ahead(
    SearchedForms forms, const Trial *trials, Py_ssize_t current, Py_ssize_t n_trials
) noexcept nogil:
    """Asks for the memory of the next trials, each of which lies somewhere else."""
    cdef Py_ssize_t protein = trials[min(current + 1, n_trials - 1)].protein
    cdef Py_ssize_t form, first = forms.first_form[protein]
    prefetch(&forms.first_form[trials[min(current + 3, n_trials - 1)].protein])
    prefetch(&forms.odds_tally[protein, 0])
    prefetch(&forms.odds_tally[protein, forms.odds_tally.shape[1] - 1])
    for form in range(first, min(forms.first_form[protein + 1], first + BLOCK), 16):
        prefetch(&forms.form_mz[form])
        prefetch(&forms.form_mz[form] + 8)
        prefetch(&forms.form_odds[form])


cdef class SecondPass:
    cdef SearchedForms forms
    cdef Query query
    cdef const double[:, ::1] log_unseen
    cdef double usual_odds
    # For each whole Da from `origin`, the span of the peaks whose windows touch it.
    cdef int32_t[:, ::1] peaks_in_cell
    cdef double origin
    cdef int32_t[::1] next_place  # by peak, for sorting
    cdef MatchList unsorted

    def __init__(
        self, SearchedForms forms, Query query, const double[:, ::1] log_unseen, double usual_odds
    ):
        self.forms, self.query, self.unsorted = forms, query, MatchList()
        self.log_unseen, self.usual_odds = log_unseen, usual_odds
        self.next_place = np.empty(query.n_peaks + 1, np.int32)
        cdef Py_ssize_t peak, cell
        cdef double reach, low = INFINITY, high = 0
        for peak in range(query.n_peaks):
            reach = query.window(peak) + CELL_MARGIN
            low, high = min(low, query.mz[peak] - reach), max(high, query.mz[peak] + reach)
        self.origin = low
        self.peaks_in_cell = np.zeros((<Py_ssize_t>(high - low) + 2, 2), np.int32)
        for peak in range(query.n_peaks):
            reach = query.window(peak) + CELL_MARGIN
            low, high = query.mz[peak] - reach - self.origin, query.mz[peak] + reach - self.origin
            for cell in range(<Py_ssize_t>low, <Py_ssize_t>high + 1):
                if not self.peaks_in_cell[cell, 1]:
                    self.peaks_in_cell[cell, 0] = peak
                self.peaks_in_cell[cell, 1] = peak + 1

    cdef int run(self, Trial *trial, double shift, MatchList matches) except -1 nogil:
        """Appends the matches of the trial's protein, and fills in the rest of the trial."""
        self.find_matches(trial.protein, shift)
        matches.reserve(self.unsorted.count)
        cdef Match *own = matches.at + matches.count
        cdef Hits hits = Hits(self.unsorted.count, own, &self.query.lever[0], &self.query.noise[0])
        self.sort_into(own)
        cdef double none_seen = self.choose_abundance(trial.protein, own, hits.count)
        trial.fit = fit_line(&hits, &self.query.prior)

        cdef Py_ssize_t i, peak, n_kept = 0, n_peaks = 0
        for i in range(hits.count):
            peak = own[i].peak
            own[i].error -= error_at(&trial.fit.line, hits.x[peak])
            if fabs(own[i].error) < self.query.reach[peak]:
                n_peaks += not n_kept or peak != own[n_kept - 1].peak
                own[n_kept] = own[i]
                n_kept += 1
        trial.evidence = trial.fit.log_likelihood - trial.fit.cost + none_seen
        if n_peaks < FEWEST_MATCHED_PEAKS:
            trial.evidence = -INFINITY
        trial.matches = Span(matches.count, matches.count + n_kept)
        matches.count += n_kept
        return 0

    cdef int find_matches(self, Py_ssize_t protein, double shift) except -1 nogil:
        """In single precision, so that they are the hits of the first pass."""
        cdef const double *form_mz = &self.forms.form_mz[0]
        cdef const int32_t *cells = &self.peaks_in_cell[0, 0]
        cdef const int32_t *near
        cdef Py_ssize_t[BLOCK] near_form
        cdef Span block = Span(0, self.forms.first_form[protein])
        cdef Py_ssize_t stop = self.forms.first_form[protein + 1]
        cdef Py_ssize_t i, form, peak, n_near, n_cells = self.peaks_in_cell.shape[0]
        cdef double moved, window, odds, origin = self.origin + shift
        cdef float mz
        self.unsorted.count = 0
        while block.stop < stop:
            block, n_near = Span(block.stop, min(block.stop + BLOCK, stop)), 0
            for form in range(block.first, block.stop):  # with no branch to foresee
                near_form[n_near] = form
                n_near += cells[2 * cell_of(form_mz[form] - origin, n_cells) + 1] > 0
            for i in range(n_near):
                form = near_form[i]
                mz, near = form_mz[form], cells + 2 * cell_of(form_mz[form] - origin, n_cells)
                odds = sqrt(self.usual_odds * self.forms.form_odds[form])  # as `cautious_odds`
                self.unsorted.reserve(near[1] - near[0])
                for peak in range(near[0], near[1]):
                    moved, window = self.query.mz[peak] + shift, self.query.window(peak)
                    self.unsorted.at[self.unsorted.count] = Match(
                        form, peak, 1e6 * (moved - mz) / self.query.mz[peak],
                        odds / (self.query.n_peaks * self.query.chance[peak]),
                    )
                    self.unsorted.count += (
                        (<float>(moved - window) < mz) & (mz <= <float>(moved + window))
                    )
        return 0

    cdef void sort_into(self, Match *ordered) noexcept nogil:
        """By peak, and for one peak in rising m/z."""
        cdef int32_t *next_place = &self.next_place[0]
        cdef const Match *unsorted = self.unsorted.at
        cdef Match match
        cdef Py_ssize_t i, at
        memset(next_place, 0, self.next_place.shape[0] * sizeof(int32_t))
        for i in range(self.unsorted.count):
            next_place[unsorted[i].peak + 1] += 1
        for i in range(self.query.n_peaks):
            next_place[i + 1] += next_place[i]
        for i in range(self.unsorted.count):
            ordered[next_place[unsorted[i].peak]] = unsorted[i]
            next_place[unsorted[i].peak] += 1
        for i in range(1, self.unsorted.count):
            match, at = ordered[i], i
            while at and ordered[at - 1].peak == match.peak and ordered[at - 1].error < match.error:
                ordered[at] = ordered[at - 1]
                at -= 1
            ordered[at] = match

    cdef double choose_abundance(
        self, Py_ssize_t protein, Match *matches, Py_ssize_t count
    ) noexcept nogil:
        """Multiplies the weights by the likeliest. Gives its log chance that no form shows."""
        cdef LogProduct[N_ABUNDANCES] seen
        cdef double[N_ABUNDANCES] none_seen
        cdef double ratio, log_likelihood, highest = -INFINITY
        cdef Py_ssize_t i, level, best = 0
        for level in range(N_ABUNDANCES):
            seen[level], none_seen[level] = LogProduct(1, 0), 0
        for i in range(self.log_unseen.shape[0]):
            for level in range(N_ABUNDANCES):
                none_seen[level] += self.forms.odds_tally[protein, i] * self.log_unseen[i, level]
        for i in range(count):
            ratio = t_density(matches[i].error, self.query.spread[matches[i].peak])
            for level in range(N_ABUNDANCES):
                multiply(&seen[level], 1 + ABUNDANCE[level] * matches[i].weight * ratio)
        for level in range(N_ABUNDANCES):
            log_likelihood = log_of(&seen[level]) + none_seen[level]
            if log_likelihood > highest:
                best, highest = level, log_likelihood
        for i in range(count):
            matches[i].weight *= ABUNDANCE[best]
        return none_seen[best]
