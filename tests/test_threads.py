import threading
from itertools import count

import pytest

from msensemble.threads import thread_map


@pytest.mark.parametrize("n_jobs", [1, 3])
def test_items_are_read_only_a_little_ahead_of_the_work(n_jobs):
    finished, ahead = [], []

    def items():
        for number in range(200):
            ahead.append(number - len(finished))
            yield number

    def work(number):
        finished.append(number)
        return -number

    assert list(thread_map(work, items(), n_jobs)) == [-number for number in range(200)]
    assert max(ahead) <= 2 * n_jobs


def test_a_slow_item_does_not_stop_the_work_on_later_ones():
    last_is_done = threading.Event()

    def work(number):
        if number == 49:
            last_is_done.set()
        return number > 0 or last_is_done.wait(20)

    assert all(thread_map(work, range(50), 2))


def test_a_failure_ends_the_work():
    with pytest.raises(ZeroDivisionError):
        list(thread_map(lambda number: 1 / (number - 5), count(), 2))
