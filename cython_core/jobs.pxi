# Work that any thread can do without the GIL. search/waves.py hands it out.

from cpython.pythread cimport (
    WAIT_LOCK, PyThread_acquire_lock, PyThread_allocate_lock, PyThread_free_lock,
    PyThread_release_lock, PyThread_type_lock,
)
from cpython.ref cimport PyObject


cdef class Job:
    cdef int run(self) except -1 nogil:
        return 0


cdef class JobList:
    cdef list jobs  # keeps them alive
    cdef PyObject **job_at
    cdef Py_ssize_t count, n_taken
    cdef PyThread_type_lock lock

    def __cinit__(self, jobs):
        self.jobs, self.lock = list(jobs), PyThread_allocate_lock()
        self.job_at = <PyObject **>resized(NULL, (len(self.jobs) + 1) * sizeof(PyObject *))
        cdef Job job
        for job in self.jobs:
            self.job_at[self.count] = <PyObject *>job
            self.count += 1

    def __dealloc__(self):
        free(self.job_at)
        PyThread_free_lock(self.lock)

    def work(self):
        """Does jobs until none is left to start. Several threads may call it at once."""
        cdef Py_ssize_t own
        with nogil:
            while True:
                PyThread_acquire_lock(self.lock, WAIT_LOCK)
                own = self.n_taken
                self.n_taken += 1
                PyThread_release_lock(self.lock)
                if own >= self.count:
                    break
                (<Job>self.job_at[own]).run()
