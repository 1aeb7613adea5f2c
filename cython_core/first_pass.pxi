# The first pass: the proteins that explain a peak list best as it stands, from the forms by mass.

cdef extern from * nogil:
    """
    #if defined(__GNUC__)
      /* Without the asm, GCC drops a function that only prefetches. */
      #define prefetch(address) do { __builtin_prefetch(address); __asm__ volatile(""); } while (0)
    #else
      #define prefetch(address) ((void)(address))
    #endif
    """
    void prefetch(const void *address)

cdef enum:
    BLOCK = 256  # forms that are weighed at a time
    COLUMNS = 1024  # in which the proteins are laid out, to find the best
    SCAN_WINDOW = 3  # scales

ctypedef struct Entry:
    float score
    int32_t row  # -1 for a spare place

ctypedef struct Span:
    Py_ssize_t first, stop

ctypedef struct Bisection:  # for the first m/z above the limit, which is at `low` in the end
    Py_ssize_t low, high
    float limit


cdef inline void bisect(const float *mz, Bisection *searches, Py_ssize_t count) noexcept nogil:
    """A step of each in turn, so that they all wait for memory at the same time."""
    cdef Bisection *own
    cdef Py_ssize_t i, middle, is_above, n_open = count
    while n_open:
        n_open = 0
        for i in range(count):
            own = searches + i
            if own.low < own.high:
                middle = (own.low + own.high) // 2
                is_above = mz[middle] > own.limit  # a number: no branch to foresee
                own.high -= is_above * (own.high - middle)
                own.low += (1 - is_above) * (middle + 1 - own.low)
                n_open += 1


cdef class SearchedForms:
    """The arrays of a `PeptideIndex`, and which of its proteins may be found."""

    cdef const float[::1] mz, share, form_odds
    cdef const int32_t[::1] protein
    cdef const int64_t[::1] first_in_cell, first_form
    cdef const double[::1] form_mz
    cdef const float[:, ::1] odds_tally
    cdef const uint8_t[::1] kind, allowed
    cdef double cells_per_da

    def __init__(self, index, double cells_per_da, const uint8_t[::1] allowed):
        self.mz, self.protein, self.share = index.mz, index.protein, index.share
        self.form_mz, self.form_odds, self.kind = index.forms.mz, index.forms.odds, index.kind
        self.first_form, self.odds_tally = index.first_form, index.odds_tally
        self.first_in_cell, self.cells_per_da = index.first_in_cell, cells_per_da
        self.allowed = allowed

    cdef inline Bisection towards(self, float limit) noexcept nogil:
        """The cells spare most of the waits for memory that a binary search has."""
        cdef Py_ssize_t cell = <Py_ssize_t>min(
            max(limit * self.cells_per_da, 0), self.first_in_cell.shape[0] - 2
        )
        return Bisection(self.first_in_cell[cell], self.first_in_cell[cell + 1], limit)

    cdef inline Span between(self, double low, double high) noexcept nogil:
        cdef Bisection[2] ends = [self.towards(low), self.towards(high)]
        bisect(&self.mz[0], ends, 2)
        return Span(ends[0].low, ends[1].low)

    cdef inline void prefetch_span(self, Span span) noexcept nogil:
        """Its start; the processor follows on by itself."""
        cdef Py_ssize_t line
        for line in range(min((span.stop - span.first) // 16, 8)):
            prefetch(&self.mz[span.first + 16 * line])
            prefetch(&self.protein[span.first + 16 * line])
            prefetch(&self.share[span.first + 16 * line])


cdef class Query:
    """The arrays of a `search.query.Query`."""

    cdef const double[::1] mz, lever, noise, spread, reach, chance
    cdef const double[::1] scan_offsets, scan_priors, scan_spread
    cdef Line prior
    cdef Py_ssize_t n_peaks
    cdef double own_peak_share

    def __init__(self, query):
        self.mz, self.lever, self.chance = query.mz, query.lever, query.chance
        self.noise, self.spread, self.reach = query.noise, query.spread, query.reach
        self.scan_offsets, self.scan_priors, self.scan_spread = query.scan
        self.prior, self.n_peaks = about_zero(query.calibration.covariance), len(query.mz)
        self.own_peak_share = query.own_peak_share

    cdef inline double window(self, Py_ssize_t peak) noexcept nogil:
        """How far either side of a peak its matches are sought, in Da."""
        return WINDOW_SCALES * (1e-6 * self.mz[peak] * self.spread[peak])


cdef inline void fill_heap(Entry *heap, Py_ssize_t size, float score) noexcept nogil:
    cdef Py_ssize_t place
    for place in range(size):
        heap[place] = Entry(score, -1)


cdef inline void replace_least(Entry *heap, Py_ssize_t size, Entry entry) noexcept nogil:
    cdef Py_ssize_t at = 0, child = 1
    while child < size:
        if child + 1 < size and heap[child + 1].score < heap[child].score:
            child += 1
        if heap[child].score >= entry.score:
            break
        heap[at] = heap[child]
        at, child = child, 2 * child + 1
    heap[at] = entry


cdef inline void weigh(
    float *ratio, const float *mz, const int32_t *protein, const float *share, Py_ssize_t count,
    float centre, float precision, float gain,
) noexcept nogil:
    """Multiplies in one peak's hits. The first loop is apart so that it is vectorised."""
    cdef float[BLOCK] factor
    cdef float error, base, one = 1, fifth = 0.2
    cdef Py_ssize_t i, size, done = 0
    while done < count:
        size = min(<Py_ssize_t>BLOCK, count - done)
        for i in range(size):
            error = (mz[done + i] - centre) * precision
            base = one + fifth * error * error
            factor[i] = one + gain * share[done + i] / (base * base * base)
        for i in range(size):
            ratio[protein[done + i]] *= factor[i]
        done += size


cdef class FirstPass:
    """A protein's ratio is the product over its hits of 1 + gain * share * density(error).

    If the calibration is in doubt, each offset of the scan is tried, and the ratios are averaged.
    """

    cdef SearchedForms forms
    cdef Query query
    # Four bytes a protein, since the search is as quick as these are close to the processor.
    cdef float *ratio  # and after those, if offsets are scanned, the ratios at one of them
    cdef Py_ssize_t n_proteins
    cdef Bisection *ends  # of each peak's window, and then of its window at one offset

    def __init__(self, SearchedForms forms, Query query):
        self.forms, self.query, self.n_proteins = forms, query, forms.allowed.shape[0]
        self.ends = <Bisection *>resized(NULL, 4 * query.n_peaks * sizeof(Bisection))

    def __dealloc__(self):
        free(self.ends)
        free(self.ratio)

    cdef int take_memory(self) except -1 nogil:
        """Only while it runs, so that one job after another gets the same, cached memory."""
        cdef Py_ssize_t n_rows = 1 + (self.query.scan_offsets.shape[0] > 1)
        self.ratio = <float *>resized(self.ratio, n_rows * self.n_proteins * sizeof(float))
        return 0

    cdef void give_back_memory(self) noexcept nogil:
        free(self.ratio)
        self.ratio = NULL

    cdef void run(self, double shift, Entry *heap, Py_ssize_t length) noexcept nogil:
        """Fills `heap` for the peaks moved by `shift`."""
        cdef float *ratio = self.ratio
        cdef float *part
        cdef float prior
        cdef double moved, window, offset
        cdef Py_ssize_t peak, trial, protein, n_proteins = self.n_proteins
        for peak in range(self.query.n_peaks):
            moved, window = self.query.mz[peak] + shift, self.query.window(peak)
            self.ends[2 * peak] = self.forms.towards(moved - window)
            self.ends[2 * peak + 1] = self.forms.towards(moved + window)
        bisect(&self.forms.mz[0], self.ends, 2 * self.query.n_peaks)
        if self.query.scan_offsets.shape[0] == 1:
            self.weigh_peaks(ratio, self.ends, shift, 0)
        else:
            part = ratio + n_proteins
            for protein in range(n_proteins):
                ratio[protein] = 1
            for trial in range(self.query.scan_offsets.shape[0]):
                offset = self.query.scan_offsets[trial]
                self.weigh_peaks(part, self.narrowed(shift, offset), shift, offset)
                prior = self.query.scan_priors[trial]
                for protein in range(n_proteins):
                    ratio[protein] += prior * (part[protein] - 1)
        self.list_best(heap, length)

    cdef inline float centre(self, Py_ssize_t peak, double shift, double offset) noexcept nogil:
        return (self.query.mz[peak] + shift) * (1 + 1e-6 * offset)

    cdef Bisection *narrowed(self, double shift, double offset) noexcept nogil:
        """The part of each peak's window that lies near the offset."""
        cdef Bisection *ends = self.ends + 2 * self.query.n_peaks
        cdef Py_ssize_t peak, first, stop
        cdef double reach
        for peak in range(self.query.n_peaks):
            first, stop = self.ends[2 * peak].low, self.ends[2 * peak + 1].low
            reach = SCAN_WINDOW * 1e-6 * self.query.mz[peak] * self.query.scan_spread[peak]
            ends[2 * peak] = Bisection(first, stop, self.centre(peak, shift, offset) - reach)
            ends[2 * peak + 1] = Bisection(first, stop, self.centre(peak, shift, offset) + reach)
        bisect(&self.forms.mz[0], ends, 2 * self.query.n_peaks)
        return ends

    cdef void weigh_peaks(
        self, float *ratio, const Bisection *ends, double shift, double offset
    ) noexcept nogil:
        cdef const uint8_t *allowed = &self.forms.allowed[0]
        cdef Py_ssize_t peak, ahead, protein, first
        cdef double per_ppm, scale, gain
        for protein in range(self.n_proteins):
            ratio[protein] = allowed[protein]  # 0 stays 0
        for peak in range(self.query.n_peaks):
            ahead = min(peak + 2, self.query.n_peaks - 1)
            self.forms.prefetch_span(Span(ends[2 * ahead].low, ends[2 * ahead + 1].low))
            first, per_ppm = ends[2 * peak].low, 1e-6 * self.query.mz[peak]
            scale = per_ppm * self.query.scan_spread[peak]
            gain = self.query.own_peak_share * per_ppm / self.query.chance[peak]
            weigh(
                ratio, &self.forms.mz[0] + first, &self.forms.protein[0] + first,
                &self.forms.share[0] + first, ends[2 * peak + 1].low - first,
                self.centre(peak, shift, offset), 1 / scale, gain * T_PEAK / scale,
            )

    cdef void list_best(self, Entry *heap, Py_ssize_t length) noexcept nogil:
        """The best proteins lie in the columns with the best tops, which vectors find quickly."""
        cdef const float *ratio = self.ratio
        cdef float[COLUMNS] top
        cdef float least = 1
        cdef Py_ssize_t row, column, protein, n_proteins = self.n_proteins
        for column in range(COLUMNS):
            top[column] = 1
        for row in range(n_proteins // COLUMNS + 1):
            for column in range(min(n_proteins - row * COLUMNS, <Py_ssize_t>COLUMNS)):
                top[column] = max(top[column], ratio[row * COLUMNS + column])
        fill_heap(heap, length, least)
        for column in range(COLUMNS):
            if top[column] > heap[0].score:
                replace_least(heap, length, Entry(top[column], column))
        least = heap[0].score
        fill_heap(heap, length, max(nextafterf(least, 0), 1))
        for column in range(COLUMNS):
            protein = column if top[column] >= least and top[column] > 1 else n_proteins
            while protein < n_proteins:
                if ratio[protein] > heap[0].score:
                    replace_least(heap, length, Entry(ratio[protein], protein))
                protein += COLUMNS
