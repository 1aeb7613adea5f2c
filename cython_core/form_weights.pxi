# Runs through all forms of each candidate, matched or not, with odds that are adapted to the batch.

cdef double SATELLITE_WINDOW = 10  # scales; further off, the density is below 1/9,000 of its top
cdef double LEAST_PARENT_ODDS = 0.06  # a less likely form's satellites would only cost time

ctypedef struct Parent:  # the peak would be this satellite of a form nearby
    int32_t peak, satellite


cdef class Response:
    """The arrays of a `search.response.Response`, and the even grid of the odds tally."""

    cdef double trust, per_mz
    cdef const double[::1] by_kind, by_mz, shifts, summed_rates, grid
    cdef const double[:, ::1] rates

    def __init__(self, response, double mz_step, const double[::1] grid):
        self.trust, self.per_mz, self.grid = response.trust, 1 / mz_step, grid
        self.by_kind, self.by_mz = response.odds_by_kind, response.odds_by_step
        self.shifts, self.rates = response.satellites.shifts, response.satellites.rates
        self.summed_rates = response.satellites.rates.sum(axis=1)


cdef inline double own_mz(Query query, const Trial *trial, Py_ssize_t peak) noexcept nogil:
    """As the candidate's own line has it, before the shift of a decoy."""
    return query.mz[peak] * (1 - 1e-6 * error_at(&trial.fit.line, query.lever[peak]))


cdef class ParentTable:
    """For each whole Da from `origin`, the peaks that could be a satellite of a form there."""

    cdef double origin
    cdef Py_ssize_t n_cells  # of which the last is empty
    cdef int32_t *first_in_cell  # with one more
    cdef Parent *parents
    cdef double[::1] low, high  # by peak: the m/z that any candidate's satellite must have

    def __init__(self, Query query):
        self.low, self.high = np.empty((2, query.n_peaks))

    def __dealloc__(self):
        free(self.first_in_cell)
        free(self.parents)

    cdef int fill(
        self, Query query, const Trial *trials, Py_ssize_t n_trials, const double[::1] shifts
    ) except -1 nogil:
        cdef Py_ssize_t i, peak, satellite, cell, n_parents = 0
        cdef double low, high, reach, lowest = query.mz[0], highest = query.mz[0]
        cdef Span cells
        for peak in range(query.n_peaks):
            low = high = query.mz[peak]
            for i in range(n_trials):
                low = min(low, own_mz(query, trials + i, peak))
                high = max(high, own_mz(query, trials + i, peak))
            reach = 1e-6 * SATELLITE_WINDOW * query.noise[peak] * high
            self.low[peak], self.high[peak] = low - reach, high + reach
            for satellite in range(shifts.shape[0]):
                lowest = min(lowest, self.low[peak] - shifts[satellite])
                highest = max(highest, self.high[peak] - shifts[satellite])
                n_parents += <Py_ssize_t>(self.high[peak] - self.low[peak]) + 2
        self.origin, self.n_cells = lowest, <Py_ssize_t>(highest - lowest) + 2
        self.parents = <Parent *>resized(self.parents, (n_parents + 1) * sizeof(Parent))
        self.first_in_cell = <int32_t *>resized(self.first_in_cell, (self.n_cells + 1) * 4)
        memset(self.first_in_cell, 0, (self.n_cells + 1) * 4)

        # Counted, summed to where each cell ends, and filled from there backwards.
        for peak in range(query.n_peaks):
            for satellite in range(shifts.shape[0]):
                cells = self.cells(peak, shifts[satellite])
                for cell in range(cells.first, cells.stop):
                    self.first_in_cell[cell] += 1
        for cell in range(self.n_cells):
            self.first_in_cell[cell + 1] += self.first_in_cell[cell]
        for peak in range(query.n_peaks):
            for satellite in range(shifts.shape[0]):
                cells = self.cells(peak, shifts[satellite])
                for cell in range(cells.first, cells.stop):
                    self.first_in_cell[cell] -= 1
                    self.parents[self.first_in_cell[cell]] = Parent(peak, satellite)
        return 0

    cdef inline Span cells(self, Py_ssize_t peak, double shift) noexcept nogil:
        return Span(
            <Py_ssize_t>(self.low[peak] - shift - self.origin),
            <Py_ssize_t>(self.high[peak] - shift - self.origin) + 1,
        )


cdef class FormWeigher:
    """A form's log odds are trust * log(odds) + by_kind[kind] + by_mz[mz / mz_step].

    A likely one has a satellite at each shift, with the form's probability times rates[kind].
    """

    cdef SearchedForms forms
    cdef Query query
    cdef Response response
    cdef ParentTable table
    cdef tuple results
    # For each candidate: its forms on the grid of log odds, the summed odds of its satellites, and
    # for each peak those odds times the density of their errors in ppm.
    cdef double[:, ::1] tally, density
    cdef double[::1] load

    def __init__(self, SearchedForms forms, Query query, Response response, Py_ssize_t room):
        self.forms, self.query, self.response = forms, query, response
        self.table = ParentTable(query)
        self.results = (
            np.empty((room, response.grid.shape[0])), np.empty(room),
            np.empty((room, query.n_peaks)),
        )
        self.tally, self.load, self.density = self.results

    cdef int run(
        self, const Trial *trials, Py_ssize_t n_trials, const double[::1] shifts
    ) except -1 nogil:
        cdef Py_ssize_t i
        self.table.fill(self.query, trials, n_trials, self.response.shifts)
        for i in range(n_trials):
            prefetch_ahead(self.forms, trials, i, n_trials)
            self.weigh(trials + i, shifts[trials[i].shift], i)
        return 0

    cdef void weigh(self, const Trial *trial, double moved_by, Py_ssize_t row) noexcept nogil:
        cdef const double *form_mz = &self.forms.form_mz[0]
        cdef const float *form_odds = &self.forms.form_odds[0]
        cdef const uint8_t *kind = &self.forms.kind[0]
        cdef double *tally = &self.tally[row, 0]
        cdef double *density = &self.density[row, 0]
        cdef Py_ssize_t width = self.tally.shape[1], last_step = self.response.by_mz.shape[0] - 1
        cdef double lowest = self.response.grid[0]
        cdef double per_point = 1 / (self.response.grid[1] - lowest)
        cdef double least = log(LEAST_PARENT_ODDS) if self.response.shifts.shape[0] else INFINITY
        memset(tally, 0, width * sizeof(double))
        memset(density, 0, self.query.n_peaks * sizeof(double))

        # In short loops without branches, which the processor could not foresee.
        cdef double[BLOCK] weight  # log odds at first, and then a probability
        cdef Py_ssize_t[BLOCK] parent_form
        cdef Span block = Span(0, self.forms.first_form[trial.protein]), near
        cdef Py_ssize_t stop = self.forms.first_form[trial.protein + 1]
        cdef Py_ssize_t form, i, at, n_likely, n_near
        cdef double log_odds, place, mz, load = 0
        cdef Parent parent
        while block.stop < stop:
            block, n_likely, n_near = Span(block.stop, min(block.stop + BLOCK, stop)), 0, 0
            for form in range(block.first, block.stop):
                at = min(<Py_ssize_t>(form_mz[form] * self.response.per_mz), last_step)
                log_odds = self.response.trust * logf(form_odds[form])
                log_odds += self.response.by_kind[kind[form]] + self.response.by_mz[at]
                place = min(max((log_odds - lowest) * per_point, 0), width - 1.000001)
                at = <Py_ssize_t>place
                tally[at] += at + 1 - place
                tally[at + 1] += place - at
                parent_form[n_likely], weight[n_likely] = form, log_odds
                n_likely += log_odds >= least
            for i in range(n_likely):
                form = parent_form[i]
                parent_form[n_near], weight[n_near] = form, 1 / (1 + expf(-weight[i]))
                load += weight[n_near] * self.response.summed_rates[kind[form]]
                near = self.parents_near(form_mz[form] - moved_by)
                n_near += near.stop > near.first
            for i in range(n_near):
                form = parent_form[i]
                near = self.parents_near(form_mz[form] - moved_by)
                for at in range(near.first, near.stop):
                    parent = self.table.parents[at]
                    mz = form_mz[form] + self.response.shifts[parent.satellite]
                    density[parent.peak] += (
                        weight[i] * self.response.rates[kind[form], parent.satellite]
                        * t_density(
                            1e6 * (own_mz(self.query, trial, parent.peak) + moved_by - mz) / mz,
                            self.query.noise[parent.peak],
                        )
                    )
        self.load[row] = load

    cdef inline Span parents_near(self, double mz) noexcept nogil:
        cdef Py_ssize_t cell = cell_of(mz - self.table.origin, self.table.n_cells)
        return Span(self.table.first_in_cell[cell], self.table.first_in_cell[cell + 1])
