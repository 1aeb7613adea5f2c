"""What a quantizer gets and gives, and the self-organising map that others can build on."""

from dataclasses import dataclass

import numpy as np

from .._core import maps
from ..arrays import Floats, Ints
from ..errors import InputError
from ..threads import chunks, thread_count, thread_map

WIDEST_VECTOR = 16


@dataclass(frozen=True)
class MemberData:
    """The training set of every member."""

    X: Floats  # (rows, features), standardised float32
    subspaces: Ints  # (members, dims): the columns that each member sees
    rates: Floats  # (members, rows): a factor of 0 to 1 on the learning rate; 0 is out of the bag
    random: np.random.Generator
    n_jobs: int | None = None

    def shuffles(self, n_epochs: int) -> Ints:
        """The order of the rows in each epoch."""
        rows = np.tile(np.arange(len(self.X), dtype=np.int32), (n_epochs, 1))
        return self.random.permuted(rows, axis=1)

    def member_groups(self) -> list[slice]:
        """One group for each thread, in whole vectors."""
        n_members = len(self.subspaces)
        vectors_each = -(-n_members // (WIDEST_VECTOR * thread_count(self.n_jobs)))
        return chunks(n_members, vectors_each * WIDEST_VECTOR)


@dataclass(frozen=True)
class Codebooks:
    """The result of the unsupervised phase."""

    prototypes: Floats  # (members, nodes, dims)
    steps: Ints  # from node to node, 0 to 255: (nodes, nodes) or (members, nodes, nodes)

    def kernel_arrays(self, data: MemberData) -> tuple[Floats, Ints]:
        """Both arrays as the kernels take them on trust; a plugin may have made them."""
        members, dims = data.subspaces.shape
        shape = np.shape(self.prototypes)
        if shape[::2] != (members, dims) or len(shape) != 3 or not shape[1]:
            raise InputError(f"prototypes have shape {shape}, not ({members}, nodes, {dims})")
        steps = np.broadcast_to(np.clip(self.steps, 0, 255), (members, shape[1], shape[1]))
        return np.ascontiguousarray(self.prototypes, np.float32), steps.astype(np.uint8, order="C")


def decay(first: float, last: float, n_epochs: int) -> Floats:
    """Equation 2.3 of the thesis: one value for each epoch, falling exponentially."""
    return first * (last / first) ** (np.arange(n_epochs) / n_epochs)


def train_som(data: MemberData, start: Codebooks, step_sizes: Floats, sigmas: Floats) -> Codebooks:
    """Kohonen's online rule on any neighbourhood, with one step size and σ for each epoch."""
    if len(step_sizes) != len(sigmas):
        raise InputError("there must be as many step sizes as sigmas")
    prototypes, steps = start.kernel_arrays(data)
    orders = data.shuffles(len(sigmas))

    def train(group: slice) -> Floats:
        return maps.train_som(
            data.X,
            data.subspaces[group],
            data.rates[group],
            prototypes[group],
            steps[group],
            orders,
            step_sizes,
            sigmas,
        )

    groups = thread_map(train, data.member_groups(), data.n_jobs)
    return Codebooks(np.concatenate(list(groups)), start.steps)
