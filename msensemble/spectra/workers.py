"""Worker processes that take a share of what holds the GIL, as pyopenms's filters do.

`multiprocessing` would fork, after which pyopenms can hang, or run the user's script again. A
worker here is a fresh interpreter that gets pickled calls through a pipe. It only ever saves time:
nobody waits for it to start, and what it fails to do is done here, where a fault shows as usual.

loky 3.7 will not do. With it, `pick` on a plate of 384 takes about a tenth longer on two cores
(0.93 against 0.82 s for fids, 1.95 against 1.80 s for mzML). It also starts two resource trackers,
which run a file such as pickle.py from the user's folder, and warn of leaks after `os._exit`.
"""

import atexit
import gc
import os
import pickle
import subprocess
import sys
from collections import defaultdict, deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from functools import partial
from importlib import import_module
from pathlib import Path
from queue import Empty, Queue
from threading import Thread
from time import perf_counter
from typing import Any, Generic, NoReturn, TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")

IDLE_SECONDS = 10  # a worker waits so long for another plate, which then need not start one
# Work is sent ahead, since on busy cores an answer waits for milliseconds to be seen. More would
# take memory, and leave this process idle at the end.
SECONDS_AHEAD = 0.02
FEWEST_AHEAD, MOST_AHEAD = 2, 10  # calls
_LENGTH_BYTES = 8
_PIPE_BYTES = 1 << 20  # the most that Linux grants by default
_PROGRAM = f"import sys; sys.path[:] = sys.argv[2:]; import {__name__} as w; w.serve(sys.argv[1])"


@dataclass(frozen=True)
class _Job:
    """Sent once, before the items."""

    folder: Path  # that relative paths start from
    function: bytes


def _send(pipe: Any, message: bytes) -> None:
    for part in (len(message).to_bytes(_LENGTH_BYTES), message):
        rest = memoryview(part)
        while rest:
            rest = rest[pipe.write(rest) :]


def _receive(pipe: Any) -> bytearray:
    def read(n_bytes: int) -> bytearray:
        rest = memoryview(filled := bytearray(n_bytes))
        while rest:
            if not (n_read := pipe.readinto(rest)):
                raise EOFError
            rest = rest[n_read:]
        return filled

    return read(int.from_bytes(read(_LENGTH_BYTES)))


def serve(modules: str) -> NoReturn:
    """A worker's whole life. An empty answer says that a call failed."""
    answers = os.fdopen(os.dup(1), "wb", 0)
    os.dup2(2, 1)  # whatever a library prints must not get among the answers
    gc.disable()  # imports make no garbage
    for module in modules.split():
        import_module(module)
    gc.freeze()
    gc.enable()
    calls: Queue[bytearray] = Queue()

    def listen() -> None:
        with suppress(EOFError, OSError), os.fdopen(0, "rb", 0) as pipe:
            while True:
                calls.put(_receive(pipe))
        os._exit(0)

    Thread(target=listen, daemon=True).start()
    _send(answers, os.fsencode(__file__))
    function: Any = None
    with suppress(Empty, OSError):
        while True:
            message, answer = calls.get(timeout=IDLE_SECONDS), b""
            with suppress(Exception):
                if isinstance(content := pickle.loads(message), _Job):
                    function = None  # if this one cannot be had, the last must not stand in
                    os.chdir(content.folder)
                    function = pickle.loads(content.function)
                else:
                    answer = pickle.dumps(function(content), pickle.HIGHEST_PROTOCOL)
            _send(answers, answer)
    os._exit(0)


@dataclass(frozen=True)
class _Sent(Generic[Result]):
    call: Callable[[], Result]
    answer: Future[bytearray]

    def result(self) -> Result:
        answer = self.answer.result()
        return pickle.loads(answer) if answer else self.call()


class _Worker:
    def __init__(self, modules: Sequence[str]) -> None:
        # With -P and no empty path, it imports nothing from the folder that the user is in.
        self.process = subprocess.Popen(
            [sys.executable, "-P", "-c", _PROGRAM, " ".join(modules), *filter(None, sys.path)],
            bufsize=0,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            env=os.environ | {"OPENBLAS_NUM_THREADS": "1", "OMP_NUM_THREADS": "1"},
            pipesize=_PIPE_BYTES,
        )
        self.is_ready = False
        self._n_sent = self._n_answered = 0
        Thread(target=self._await_start, daemon=True).start()

    def has_room(self, seconds_per_call: float) -> bool:
        n_ahead = self._n_sent - self._n_answered
        is_short = n_ahead < MOST_AHEAD and n_ahead * seconds_per_call < SECONDS_AHEAD
        return self.is_ready and (n_ahead < FEWEST_AHEAD or is_short)

    @contextmanager
    def employed(self) -> Iterator["_Worker"]:
        """Has a thread for each pipe meanwhile. Afterwards the worker is idle again, or ended."""
        self._sender, self._receiver = ThreadPoolExecutor(1), ThreadPoolExecutor(1)
        self._has_job = False
        try:
            yield self
        finally:
            if not (is_idle := self._n_sent == self._n_answered):
                self.process.kill()  # which frees the two threads
            self._sender.shutdown()
            self._receiver.shutdown()
            _idle[os.getpid()].append(self) if is_idle else self.end()

    def _await_start(self) -> None:
        """It must run this very copy of the package."""
        with suppress(Exception):  # it was ended, or printed something else
            self.is_ready = _receive(self.process.stdout) == os.fsencode(__file__)

    def submit(self, function: Callable[[Item], Result], item: Item) -> _Sent[Result] | None:
        """None for what cannot be sent. The function is the same throughout an employment."""
        try:
            if not self._has_job:
                self._post(_Job(Path.cwd(), pickle.dumps(function, pickle.HIGHEST_PROTOCOL)))
                self._has_job = True
            return _Sent(partial(function, item), self._post(item))
        except Exception:  # pickling may raise anything
            return None

    def _post(self, content: object) -> Future[bytearray]:
        message = pickle.dumps(content, pickle.HIGHEST_PROTOCOL)
        self._n_sent += 1
        self._sender.submit(_send, self.process.stdin, message)
        return self._receiver.submit(self._answer)

    def _answer(self) -> bytearray:
        try:
            return _receive(self.process.stdout)
        except (EOFError, OSError):
            self.is_ready = False
            return bytearray()
        finally:
            self._n_answered += 1

    def end(self) -> None:
        with self.process:
            self.process.kill()


# By process id, since a program that forks must leave its parent's workers alone.
_idle: defaultdict[int, list[_Worker]] = defaultdict(list)


def _take_idle() -> _Worker | None:
    with suppress(IndexError):
        while (worker := _idle[os.getpid()].pop()).process.poll() is not None:
            worker.end()
        return worker
    return None


@atexit.register
def end_workers() -> None:
    while worker := _take_idle():
        worker.end()


def _take(count: int, modules: Sequence[str]) -> list[_Worker]:
    # An application that embeds Python would start itself again.
    if not Path(sys.executable or "").name.lower().startswith("python"):
        return []
    workers = []
    with suppress(OSError):  # the system grants no more
        for _ in range(count):
            workers.append(_take_idle() or _Worker(modules))
    return workers


def start_workers(count: int, modules: Sequence[str]) -> int:
    """Gives `worker_map` a head start, and says how many workers there are.

    A new one imports `modules` before it takes work.
    """
    workers = _take(count, modules)
    _idle[os.getpid()] += workers
    return len(workers)


def worker_map(
    function: Callable[[Item], Result],
    items: Iterable[Item],
    is_worth_sending: Callable[[Item], bool],
    n_workers: int,
    modules: Sequence[str],
) -> Iterator[Result]:
    """Like `map`. An item goes to a worker if any has room, and else stays."""
    in_order: deque[Result | _Sent[Result]] = deque()

    def results(must_wait: bool) -> Iterator[Result]:
        while in_order:
            if isinstance(first := in_order[0], _Sent) and not (must_wait or first.answer.done()):
                return
            in_order.popleft()
            yield first.result() if isinstance(first, _Sent) else first

    with ExitStack() as stack:
        workers = [stack.enter_context(worker.employed()) for worker in _take(n_workers, modules)]
        seconds = SECONDS_AHEAD  # that the last item took here
        for item in items:
            free = next((worker for worker in workers if worker.has_room(seconds)), None)
            if free and is_worth_sending(item) and (sent := free.submit(function, item)):
                in_order.append(sent)
            else:
                start = perf_counter()
                in_order.append(function(item))
                seconds = perf_counter() - start
            yield from results(must_wait=False)
        yield from results(must_wait=True)
