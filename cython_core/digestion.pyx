"""Cuts proteins into peptides and lists their forms. Position i is the bond before residue i.

How many rows a result has is known only afterwards. So rows are counted beyond the room that there
is for them, and the work is done again if the room was too small.
"""

import numpy as np

cimport cython
from libc.stdint cimport int16_t, int32_t, int64_t, uint8_t


cdef enum:
    N_CODES = 32  # the low five bits tell the capitals apart
    CODE_MASK = N_CODES - 1
    BLOCK = 32  # letters that are compared at once; most peptides are no longer
    SPARE_ROWS = 1000  # so that a small digest is seldom done twice


def cleavage_sites(const uint8_t[::1] residues, const uint8_t[:, :, ::1] table):
    """Whether each bond ends a protein, or is cut by the table's entry for P2, P1 and P1′."""
    result = np.zeros(residues.shape[0], np.uint8)
    cdef uint8_t[::1] is_end = result
    cdef const uint8_t *cuts = &table[0, 0, 0]
    cdef size_t p2, p1, after
    cdef Py_ssize_t i
    with nogil:
        for i in range(2, residues.shape[0]):
            p2, p1 = residues[i - 2] & CODE_MASK, residues[i - 1] & CODE_MASK
            after = residues[i] & CODE_MASK
            is_end[i] = cuts[(p2 * N_CODES + p1) * N_CODES + after] | (after == 0)
    return result.view(bool)


cdef struct Protein:
    int64_t number
    int64_t offset  # of its first residue among all
    Py_ssize_t length
    bint loses_methionine  # and is not cut after it anyway
    # For each bond:
    double *mass_before
    int32_t *cuts_up_to
    # The bonds that are cut, the last being the C-terminus:
    int32_t *cuts
    Py_ssize_t n_cuts


cdef inline void survey(
    Protein *protein, const uint8_t *letters, const uint8_t *is_end, const double *masses
) noexcept nogil:
    """Fills in the protein's cuts and its columns for each bond."""
    cdef double mass = 0
    cdef Py_ssize_t bond, n_cuts = 0
    protein.mass_before[0] = protein.cuts_up_to[0] = 0
    for bond in range(1, protein.length + 1):
        mass += masses[letters[bond - 1]]
        protein.cuts[n_cuts] = bond
        n_cuts += is_end[bond]
        protein.mass_before[bond] = mass
        protein.cuts_up_to[bond] = n_cuts
    protein.n_cuts = n_cuts


cdef inline bint is_start(const Protein *protein, Py_ssize_t bond) noexcept nogil:
    if bond <= protein.loses_methionine:
        return True
    return protein.cuts_up_to[bond] > protein.cuts_up_to[bond - 1]


cdef inline int cuts_inside(
    const Protein *protein, Py_ssize_t start, Py_ssize_t end
) noexcept nogil:
    return protein.cuts_up_to[end - 1] - protein.cuts_up_to[start]


cdef struct SpanList:
    double lightest
    double heaviest
    Py_ssize_t most_missed
    Py_ssize_t size
    Py_ssize_t room  # the columns have one more row, which takes all that do not fit
    int64_t *protein
    int64_t *start
    int64_t *end
    int16_t *missed
    double *mass


cdef inline bint add_if_in_range(
    SpanList *spans, const Protein *protein, Py_ssize_t start, Py_ssize_t end, Py_ssize_t missed
) noexcept nogil:
    """Returns whether a longer peptide may be in range."""
    cdef Py_ssize_t row = min(spans.size, spans.room)
    cdef double mass = protein.mass_before[end] - protein.mass_before[start]
    spans.protein[row] = protein.number
    spans.start[row] = protein.offset + start
    spans.end[row] = protein.offset + end
    spans.missed[row] = missed
    spans.mass[row] = mass
    spans.size += (spans.lightest <= mass) & (mass <= spans.heaviest)  # a branch would be slower
    return mass <= spans.heaviest


cdef inline void add_specific(SpanList *spans, const Protein *protein) noexcept nogil:
    """The peptides cut at both ends, one number of missed cleavages after another."""
    cdef Py_ssize_t missed, start, end, cut
    cdef bint any_is_light
    for missed in range(min(spans.most_missed + 1, protein.n_cuts)):
        any_is_light = False
        for start in range(1 + protein.loses_methionine):
            any_is_light |= add_if_in_range(spans, protein, start, protein.cuts[missed], missed)
        for cut in range(protein.n_cuts - missed - 1):
            start, end = protein.cuts[cut], protein.cuts[cut + missed + 1]
            any_is_light |= add_if_in_range(spans, protein, start, end, missed)
        if not any_is_light:
            return


cdef inline bint is_allowed(
    const SpanList *spans, const Protein *protein, Py_ssize_t start, Py_ssize_t end
) noexcept nogil:
    return (
        0 <= start and end <= protein.length
        and cuts_inside(protein, start, end) <= spans.most_missed
        and protein.mass_before[end] - protein.mass_before[start] <= spans.heaviest
    )


cdef inline void add_semi_specific(SpanList *spans, const Protein *protein) noexcept nogil:
    """The peptides cut at the start, then those cut only at the end."""
    cdef Py_ssize_t start, end, cut, first_start
    for start in range(protein.length):
        end = start + 1
        while is_start(protein, start) and is_allowed(spans, protein, start, end):
            add_if_in_range(spans, protein, start, end, cuts_inside(protein, start, end))
            end += 1
    for cut in range(protein.n_cuts):
        first_start = end = protein.cuts[cut]
        while is_allowed(spans, protein, first_start - 1, end):
            first_start -= 1
        for start in range(first_start, end):
            if not is_start(protein, start):
                add_if_in_range(spans, protein, start, end, cuts_inside(protein, start, end))


def cut_proteins(
    const uint8_t[::1] residues, const int64_t[::1] borders, const uint8_t[::1] is_end,
    const double[::1] masses, double lightest, double heaviest, Py_ssize_t most_missed,
    bint methionine_loss, bint semi_specific,
):
    """The protein, start, end, missed cleavages and summed residue mass of each peptide."""
    n_bonds = np.diff(borders).max(initial=1)  # of the longest protein
    cdef double[::1] mass_before = np.empty(n_bonds)
    cdef int32_t[::1] cuts_up_to = np.empty(n_bonds, np.int32), cuts = np.empty(n_bonds, np.int32)
    cdef Protein protein
    protein.mass_before, protein.cuts_up_to = &mass_before[0], &cuts_up_to[0]
    protein.cuts = &cuts[0]

    cdef int64_t[::1] numbers, starts, ends
    cdef int16_t[::1] missed
    cdef double[::1] mass
    cdef SpanList spans
    cdef Py_ssize_t number, offset, room = residues.shape[0] // 4 + SPARE_ROWS  # trypsin needs less
    while True:
        columns = [np.empty(room + 1, kind) for kind in ("i8", "i8", "i8", "i2", "f8")]
        numbers, starts, ends, missed, mass = columns
        spans = SpanList(
            lightest=lightest, heaviest=heaviest, most_missed=most_missed, size=0, room=room,
            protein=&numbers[0], start=&starts[0], end=&ends[0], missed=&missed[0], mass=&mass[0],
        )
        with nogil:
            for number in range(borders.shape[0] - 1):
                offset = borders[number] + 1
                protein.number, protein.offset = number, offset
                protein.length = borders[number + 1] - offset
                protein.loses_methionine = (
                    methionine_loss and residues[offset] == c"M" and not is_end[offset + 1]
                )
                survey(&protein, &residues[offset], &is_end[offset], &masses[0])
                if semi_specific:
                    add_semi_specific(&spans, &protein)
                else:
                    add_specific(&spans, &protein)
        if spans.size <= room:
            return [column[:spans.size] for column in columns]
        room = spans.size


# From place BLOCK - n on, this has n ones and then zeros.
cdef uint8_t[2 * BLOCK] ONES_THEN_ZEROS = [1] * BLOCK + [0] * BLOCK


cdef inline uint8_t count_in_block(
    const uint8_t *letters, Py_ssize_t length, uint8_t letter, uint8_t other
) noexcept nogil:
    """Reads a whole BLOCK whatever the length, which compiles to a few vector instructions."""
    cdef const uint8_t *is_inside = &ONES_THEN_ZEROS[BLOCK - min(length, <Py_ssize_t>BLOCK)]
    cdef uint8_t count = 0
    cdef int i
    for i in range(BLOCK):
        count += ((letters[i] == letter) | (letters[i] == other)) & is_inside[i]
    return count


def count_letters(
    const uint8_t[::1] residues, const int64_t[::1] starts, const int64_t[::1] ends,
    uint8_t letter, uint8_t other,
):
    """How often each peptide has either letter."""
    result = np.empty(starts.shape[0], np.int16)
    cdef int16_t[::1] counts = result
    cdef Py_ssize_t peptide, at, end, count, last_block = residues.shape[0] - BLOCK
    with nogil:
        for peptide in range(starts.shape[0]):
            at, end, count = starts[peptide], ends[peptide], 0
            while at < end and at <= last_block:
                count += count_in_block(&residues[at], end - at, letter, other)
                at += BLOCK
            while at < end:
                count += residues[at] == letter or residues[at] == other
                at += 1
            counts[peptide] = count
    return result


@cython.final
cdef class FormLister:
    """Lists every count of each variable modification that a peptide has room for.

    Args:
        shifts: The mass of each modification.
        site: For each, a number below theirs. Modifications with one site share its places.
        waits_for: Whether the row's modification is left out while the column's, an earlier one,
            still has a free place.
        max_variable: The most modifications of a form.
        lowest: The m/z below which forms are left out.
        highest: The m/z above which they are.
    """

    cdef const double[::1] shifts
    cdef const int64_t[::1] site
    cdef const uint8_t[:, ::1] waits_for
    cdef int max_variable
    cdef double lowest, highest
    # The form in hand:
    cdef const int16_t[:, ::1] places  # of each modification in each peptide
    cdef Py_ssize_t peptide
    cdef int16_t[::1] count, taken_of_site
    # The result, with one more row than `room`, which takes all that do not fit:
    cdef Py_ssize_t size, room
    cdef int64_t[::1] parent
    cdef double[::1] mz
    cdef int16_t[:, ::1] counts

    def __init__(self, shifts, site, waits_for, max_variable, lowest, highest):
        self.shifts, self.site, self.waits_for = shifts, site, waits_for
        self.max_variable, self.lowest, self.highest = max_variable, lowest, highest
        self.count, self.taken_of_site = np.zeros((2, len(shifts)), np.int16)

    def forms(self, const double[::1] mz, const int16_t[:, ::1] places):
        """Each form's peptide, its m/z, and its counts in shape (modifications, forms)."""
        cdef Py_ssize_t peptide
        self.places, self.room = places, mz.shape[0] * 3 // 2 + SPARE_ROWS  # as a rule enough
        while True:
            self.parent = parent = np.empty(self.room + 1, np.int64)
            self.mz = form_mz = np.empty(self.room + 1)
            self.counts = counts = np.empty((places.shape[0], self.room + 1), np.int16)
            self.size = 0
            with nogil:
                for peptide in range(mz.shape[0]):
                    self.peptide = peptide
                    if places.shape[0]:
                        self.vary(0, mz[peptide], self.max_variable)
                    else:
                        self.add_if_in_range(mz[peptide])
            if self.size <= self.room:
                return parent[:self.size], form_mz[:self.size], counts[:, :self.size]
            self.room = self.size

    cdef inline int free_places(self, Py_ssize_t modification) noexcept nogil:
        return self.places[modification, self.peptide] - self.taken_of_site[self.site[modification]]

    cdef inline void vary(self, Py_ssize_t modification, double mz, int n_left) noexcept nogil:
        """Goes through the counts of this modification and of all later ones."""
        cdef int count, most = max(0, min(self.free_places(modification), n_left))
        cdef Py_ssize_t earlier
        for earlier in range(modification):
            if self.waits_for[modification, earlier] and self.free_places(earlier) > 0:
                most = 0
        for count in range(most + 1):
            self.count[modification] = count
            if modification + 1 == self.shifts.shape[0]:
                self.add_if_in_range(mz + count * self.shifts[modification])
            else:
                self.taken_of_site[self.site[modification]] += count
                self.vary(modification + 1, mz + count * self.shifts[modification], n_left - count)
                self.taken_of_site[self.site[modification]] -= count

    cdef inline void add_if_in_range(self, double mz) noexcept nogil:
        cdef Py_ssize_t modification, row = min(self.size, self.room)
        self.parent[row], self.mz[row] = self.peptide, mz
        for modification in range(self.count.shape[0]):
            self.counts[modification, row] = self.count[modification]
        self.size += (self.lowest <= mz) & (mz <= self.highest)
