"""Decides how the reading and picking of a batch is shared among the cores.

| the work | is done |
|---|---|
| peak lists | one after the other; threads would only hand each other the GIL |
| a few profiles, or any with another author's plugin | on threads |
| a plate of profiles | here and in worker processes |
"""

import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import accumulate, chain, islice
from operator import length_hint
from pathlib import Path
from typing import Any

from ..plugin.offers import BUILT_IN
from ..threads import Item, Result, thread_count, thread_map
from .finding import SpectrumFile, size_of
from .spectrum import Spectrum

MOST_CORES = 8  # more would mostly wait for the one that hands out the work, and take memory
# From these sizes on, a spectrum takes much longer to pick than to hand over.
FEWEST_SHARED_POINTS = 5000
FEWEST_SHARED_BYTES = 16 << 10
BYTES_PER_WORKER = 16 << 20  # of input; less is done before a worker has started
_BYTES_PER_POINT = 12  # in memory, about as in a file
_WORKER_MODULES = ("pyopenms", f"{__package__}.spots")
_MOST_GLANCED_FILES = 1000  # those of about a hundred Bruker spots


def is_long(spectrum: Spectrum) -> bool:
    """An array that is still to be decoded may not tell its length, and then counts as long."""
    return length_hint(spectrum.mz, FEWEST_SHARED_POINTS) >= FEWEST_SHARED_POINTS


def is_built_in(component: object) -> bool:
    """Any other may have been registered at run time, or keep state, so no worker gets it."""
    module = type(component).__module__
    if module.startswith("msensemble.") and "picker" in vars(component):  # as zooms wraps one
        return is_built_in(vars(component)["picker"])
    return module.startswith(BUILT_IN)


def start_worker_early(paths: Sequence[Path], n_jobs: int) -> None:
    """Before plugins are loaded and files are told apart, if a glance shows a plate of profiles.

    The worker is then ready about when this process is, and `Sharing` finds it waiting.
    """
    inside = (
        Path(top, name) for path in paths for top, _, names in os.walk(path) for name in names
    )
    sizes = map(_bytes_at, islice(chain(paths, inside), _MOST_GLANCED_FILES))
    totals = accumulate(size for size in sizes if size >= FEWEST_SHARED_BYTES)
    if thread_count(n_jobs) > 1 and any(total >= BYTES_PER_WORKER for total in totals):
        from .workers import start_workers

        start_workers(1, [*_WORKER_MODULES, f"{BUILT_IN}pickers", f"{BUILT_IN}readers"])


class Sharing:
    """Starts the workers at once, so that they get ready while this process imports and opens."""

    def __init__(
        self,
        n_cores: int,
        picker: object,
        files: Sequence[SpectrumFile],
        objects: Sequence[Any],
    ) -> None:
        self._n_cores, self._n_workers = n_cores, 0
        self._modules = list(_WORKER_MODULES)
        components = [picker, *(file.reader for file in files if file.reader)]
        if self._n_cores == 1 or not all(map(is_built_in, components)):
            return
        sizes = [*map(_bytes_in_file, files), *map(_bytes_in_object, objects)]
        n_bytes = sum(size for size in sizes if size >= FEWEST_SHARED_BYTES)
        if wanted := min(self._n_cores - 1, n_bytes // BYTES_PER_WORKER):
            from .workers import start_workers

            self._modules += {type(component).__module__ for component in components}
            self._n_workers = start_workers(wanted, self._modules)

    def map(
        self,
        function: Callable[[Item], Result],
        items: Iterable[Item],
        is_worth_sharing: Callable[[Item], bool],
    ) -> Iterator[Result]:
        """Reads only a few items ahead, so that memory does not grow with their number."""
        items = iter(items)
        for item in items:
            if not is_worth_sharing(item):
                yield function(item)
            elif self._n_workers:
                from .workers import worker_map

                yield from worker_map(
                    function, chain([item], items), is_worth_sharing, self._n_workers, self._modules
                )
            else:
                yield from thread_map(function, chain([item], items), self._n_cores)


def _bytes_in_file(file: SpectrumFile) -> int:
    return file.size + _bytes_beside(file.path)


def _bytes_at(path: Path) -> int:
    return size_of(path) + _bytes_beside(path)


def _bytes_beside(path: Path) -> int:
    return size_of(path.with_suffix(".ibd")) if path.suffix.lower() == ".imzml" else 0


def _bytes_in_object(source: Any) -> int:
    if isinstance(source, Spectrum):
        return _BYTES_PER_POINT * getattr(source.mz, "size", 0)
    if hasattr(source, "getSpectra"):  # a pyopenms MSExperiment
        return _BYTES_PER_POINT * source.getSize()
    return _BYTES_PER_POINT * source.size() if hasattr(source, "get_peaks") else 0
