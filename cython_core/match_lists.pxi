# Lists of matches that grow without the GIL.

ctypedef struct Match:
    int64_t form
    int64_t peak
    double error  # ppm
    double weight  # the odds of the form, over the density of unrelated peaks


cdef void *resized(void *memory, size_t n_bytes) except NULL nogil:
    memory = realloc(memory, n_bytes)
    if not memory:
        with gil:
            raise MemoryError
    return memory


cdef class MatchList:
    cdef Match *at
    cdef Py_ssize_t count, room

    def __dealloc__(self):
        free(self.at)

    cdef inline int reserve(self, Py_ssize_t n_more) except -1 nogil:
        if self.count + n_more >= self.room:
            self.at = <Match *>resized(self.at, 2 * (self.count + n_more + 1) * sizeof(Match))
            self.room = 2 * (self.count + n_more + 1)
        return 0

    cdef inline int append(self, Match match) except -1 nogil:
        self.reserve(1)
        self.at[self.count] = match
        self.count += 1
        return 0
