# Lets the threads of a search run Python in turns, and only their long kernels side by side.
#
# NumPy gives the GIL away in many calls of a few microseconds, and waking the other thread costs
# more than that. A thread that waits for its turn does not wait for the GIL, so it sleeps on.

from cpython.pythread cimport (
    WAIT_LOCK, PyThread_acquire_lock, PyThread_allocate_lock, PyThread_release_lock,
    PyThread_type_lock,
)

cdef extern from "pythread.h" nogil:
    unsigned long PyThread_get_thread_ident()

cdef PyThread_type_lock turn = PyThread_allocate_lock()
cdef unsigned long whose_turn = 0


cdef inline bint leave_turn() noexcept nogil:
    """Gives whether it was this thread's. If not, nothing happens."""
    global whose_turn
    if whose_turn != PyThread_get_thread_ident():
        return False
    whose_turn = 0
    PyThread_release_lock(turn)
    return True


cdef inline void await_turn() noexcept nogil:
    global whose_turn
    PyThread_acquire_lock(turn, WAIT_LOCK)
    whose_turn = PyThread_get_thread_ident()


def in_turn(function, *arguments):
    """Calls the function once it is this thread's turn."""
    with nogil:
        await_turn()
    try:
        return function(*arguments)
    finally:
        leave_turn()


def out_of_turn(function, *arguments):
    """Lets other threads have turns while the function runs."""
    cdef bint had_turn = leave_turn()
    try:
        return function(*arguments)
    finally:
        if had_turn:
            with nogil:
                await_turn()
