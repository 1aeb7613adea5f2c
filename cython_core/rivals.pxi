# Forms that compete for a peak, and proteins that share their masses.

cdef double SAME_MASS = 1.5e-7  # relative; single precision rounds one mass to values so far apart


def best_for_each_peak(
    const int64_t[::1] candidate, const int64_t[::1] peak, const double[::1] merit
):
    """For each match, the one of the highest merit among its candidate's matches to its peak."""
    result = np.empty(peak.shape[0], np.int64)
    cdef int64_t[::1] winner = result
    cdef Py_ssize_t best, stop, first = 0
    while first < peak.shape[0]:
        best, stop = first, first + 1
        while (
            stop < peak.shape[0]
            and peak[stop] == peak[first] and candidate[stop] == candidate[first]
        ):
            if merit[stop] > merit[best] or isnan(merit[best]):
                best = stop
            stop += 1
        while first < stop:
            winner[first] = best
            first += 1
    return result


def likeliest_masses(SearchedForms forms, const int64_t[::1] form, const int64_t[::1] winner):
    """The matches whose form has the mass of their winner's, and that mass in single precision."""
    rows, masses = np.empty(winner.shape[0], np.int64), np.empty(winner.shape[0])
    cdef int64_t[::1] row = rows
    cdef double[::1] mass = masses
    cdef Py_ssize_t i, n_kept = 0
    for i in range(winner.shape[0]):
        row[n_kept], mass[n_kept] = i, <float>forms.form_mz[form[winner[i]]]
        n_kept += fabs(<float>forms.form_mz[form[i]] / mass[n_kept] - 1) < SAME_MASS
    return rows[:n_kept], masses[:n_kept]


cdef bint has_protein(SearchedForms forms, Span span, int32_t protein) noexcept nogil:
    cdef Py_ssize_t form
    for form in range(span.first, span.stop):
        if forms.protein[form] == protein:
            return True
    return False


def proteins_with_all(SearchedForms forms, const double[::1] mz):
    """The set of allowed proteins that have a form of each of these very masses."""
    cdef int64_t[:, ::1] span_words = np.empty((mz.shape[0], 2), np.int64)
    cdef Span *spans = <Span *>&span_words[0, 0]
    cdef Py_ssize_t i, form, rarest = 0
    cdef int32_t protein
    for i in range(mz.shape[0]):
        spans[i] = forms.between(mz[i] * (1 - SAME_MASS), mz[i] * (1 + SAME_MASS))
        if spans[i].stop - spans[i].first < spans[rarest].stop - spans[rarest].first:
            rarest = i
    found = set()
    for form in range(spans[rarest].first, spans[rarest].stop):
        protein, i = forms.protein[form], 0
        while i < mz.shape[0] and (i == rarest or has_protein(forms, spans[i], protein)):
            i += 1
        if i == mz.shape[0] and forms.allowed[protein]:
            found.add(protein)
    return found


def repeated_shares(
    SearchedForms forms, const int64_t[::1] candidate, const int64_t[::1] form,
    const int64_t[::1] shift, const int64_t[::1] order,
):
    """For each candidate, the share of its matches whose mass was matched before, at its shift.

    The candidates are taken in this `order`, and each has matches.
    """
    result = np.zeros(shift.shape[0])
    cdef double[::1] share = result
    cdef int64_t[::1] first = np.zeros(shift.shape[0] + 1, np.int64)
    cdef int bits = (4 * len(form)).bit_length() + 1
    cdef uint64_t[::1] seen = np.zeros(1 << bits, np.uint64)  # a hash set, in which 0 is free
    cdef uint64_t key, slot, mixer = 0x9E3779B97F4A7C15ULL  # Fibonacci hashing
    cdef uint32_t mass_bits
    cdef float mz
    cdef Py_ssize_t i, own, match
    for match in range(form.shape[0]):
        first[candidate[match] + 1] = match + 1
    for i in range(order.shape[0]):
        own = order[i]
        for match in range(first[own], first[own + 1]):
            mz = <float>forms.form_mz[form[match]]
            memcpy(&mass_bits, &mz, sizeof(float))
            key = <uint64_t>shift[own] << 32 | mass_bits
            slot = key * mixer >> (64 - bits)
            while seen[slot] and seen[slot] != key:
                slot = (slot + 1) & (seen.shape[0] - 1)
            share[own] += seen[slot] == key
            seen[slot] = key
        share[own] /= first[own + 1] - first[own]
    return result
