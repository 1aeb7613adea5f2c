"""What a quantizer gets and gives, and the training rules that quantizers build on."""

from dataclasses import dataclass

import numpy as np

from .._core import maps
from ..arrays import Bools, Floats, Ints
from ..errors import InputError
from ..threads import chunks, thread_count, thread_map

UNCONNECTED = 255
CACHED_VECTORS = 192
N_SQUARINGS = 5


@dataclass(frozen=True)
class MemberData:
    """The training set of every member.

    Args:
        X: Standardised float32, shape (rows, features).
        subspaces: The columns that each member sees, shape (members, dims).
        rates: A factor of 0 to 1 on the learning rate, shape (members, rows); 0 is out of the
            bag.
        random: The source of every draw, so that the seed decides the model.
        n_jobs: Threads; -1 is every core.
    """

    X: Floats
    subspaces: Ints
    rates: Floats
    random: np.random.Generator
    n_jobs: int | None = None

    def shuffles(self, n_epochs: int) -> Ints:
        """The order of the rows in each epoch.

        Args:
            n_epochs: Passes over the data.

        Returns:
            Row numbers, shape (epochs, rows).
        """
        rows = np.tile(np.arange(len(self.X), dtype=np.int32), (n_epochs, 1))
        return self.random.permuted(rows, axis=1, out=rows)

    def random_rows(self, n_rows: int) -> Floats:
        """For each member, rows in its subspace; distinct ones while they last.

        Args:
            n_rows: How many each member gets.

        Returns:
            Shape (members, n_rows, dims).
        """
        draws = [
            self.random.choice(len(self.X), n_rows, replace=n_rows > len(self.X))
            for _ in self.subspaces
        ]
        return self.X[np.array(draws)[:, :, None], self.subspaces[:, None, :]]

    def member_groups(self, n_nodes: int) -> list[slice]:
        """Whole vectors of members, few enough for the fastest cache, and some for each thread.

        Args:
            n_nodes: The nodes of each member.

        Returns:
            Slices that together cover the members.
        """
        n_members, n_dims = self.subspaces.shape
        for_each_thread = -(-n_members // (maps.GROUP * thread_count(self.n_jobs)))
        in_cache = max(1, CACHED_VECTORS // (n_nodes * n_dims))
        return chunks(n_members, min(for_each_thread, in_cache) * maps.GROUP)


@dataclass(frozen=True)
class Codebooks:
    """The result of the unsupervised phase.

    Args:
        prototypes: Shape (members, nodes, dims).
        steps: The distance from node to node along the map, 0 to 255 (unconnected). Shape
            (nodes, nodes) or (members, nodes, nodes).
    """

    prototypes: Floats
    steps: Ints

    def kernel_arrays(self, data: MemberData) -> tuple[Floats, Ints]:
        """Both arrays as the kernels take them on trust; a plugin may have made them.

        Args:
            data: The training set that they must fit.

        Returns:
            float32 prototypes, shape (members, nodes, dims), and uint8 steps, shape (members,
            nodes, nodes).
        """
        members, dims = data.subspaces.shape
        shape = np.shape(self.prototypes)
        if shape[::2] != (members, dims) or len(shape) != 3 or not shape[1]:
            raise InputError(f"prototypes have shape {shape}, not ({members}, nodes, {dims})")
        steps = np.clip(self.steps, 0, UNCONNECTED)
        steps = np.broadcast_to(steps, (members, shape[1], shape[1]))
        return np.ascontiguousarray(self.prototypes, np.float32), steps.astype(np.uint8, order="C")


def decay(first: float, last: float, n_epochs: int) -> Floats:
    """Equation 2.3 of the thesis: one value for each epoch, falling exponentially.

    Args:
        first: The value in the first epoch, above 0.
        last: The value that it would reach after the last epoch, above 0.
        n_epochs: Passes over the data.

    Returns:
        Shape (epochs,).
    """
    if min(first, last) <= 0:
        raise InputError(f"a step size or width must be above 0, not {min(first, last)}")
    return first * (last / first) ** (np.arange(n_epochs) / n_epochs)


def grid_steps(grid: tuple[int, int]) -> tuple[Ints, Ints]:
    """Lays nodes out on a rectangular grid.

    Args:
        grid: Its rows and columns.

    Returns:
        Each node's position, the longer side first, shape (nodes, 2), and the Manhattan
        distances between them, shape (nodes, nodes).
    """
    positions = np.indices(sorted(grid, reverse=True)).reshape(2, -1).T
    return positions, np.abs(positions[:, None] - positions).sum(axis=2)


def principal_axes(covariances: Floats) -> Floats:
    """The first two principal components, each one standard deviation long.

    By the power method, which is good enough to start from and much quicker than all of eigh.

    Args:
        covariances: Shape (matrices, dims, dims).

    Returns:
        Shape (matrices, 2, dims).
    """
    axes, each = [], np.arange(len(covariances))
    for _ in range(2):
        power = covariances
        for _ in range(N_SQUARINGS):
            power = power / (np.abs(np.einsum("mii->mi", power)).sum(axis=1)[:, None, None] + 1e-12)
            power = power @ power
        axis = power[each, np.einsum("mii->mi", power).argmax(axis=1)]
        axis /= np.linalg.norm(axis, axis=1, keepdims=True) + 1e-30
        variance = np.sum((covariances @ axis[..., None])[..., 0] * axis, axis=1, keepdims=True)
        axes.append(axis := axis * np.sqrt(np.maximum(variance, 0)))
        covariances = covariances - axis[:, :, None] * axis[:, None, :]
    return np.stack(axes, axis=1)


def train_prototypes(
    rule: str,
    data: MemberData,
    start: Codebooks,
    step_sizes: Floats,
    widths: Floats | None = None,
    *,
    exponent: float = 2.0,
    growth: tuple[float, int, int, float, float] | None = None,
) -> Codebooks:
    """Trains every member's prototypes, with one step size and width for each epoch.

    Args:
        rule: "som", "neural-gas", "growing-neural-gas", "fuzzy-c-means" or "mlsim".
        data: The members' training set.
        start: The first prototypes, and the steps between their nodes.
        step_sizes: Shape (epochs,).
        widths: Shape (epochs,). A node r steps from the winner, or of rank r, is pulled by
            exp(-r / width).
        exponent: The fuzziness, or MLSIM's p.
        growth: For the growing gas: the neighbours' share of a step, the rows between two
            insertions, the oldest edge, and the decay of errors at an insertion and at each
            row.

    Returns:
        Prototypes of shape (members, nodes, dims), with the steps of `start`. A growing gas
        keeps only as many nodes as its largest member grew, and leaves them unconnected.
    """
    prototypes, steps = start.kernel_arrays(data)
    widths = np.ones(len(step_sizes)) if widths is None else widths
    if len(step_sizes) != len(widths):
        raise InputError("there must be as many step sizes as widths")
    if (rule == "growing-neural-gas") != bool(growth):
        raise InputError("growth settings belong to a growing gas, and it needs them")
    if growth and (prototypes.shape[1] < 2 or min(growth[1:3]) < 1 or not 0 <= growth[4] < 1):
        raise InputError("a growing gas needs 2 nodes, an interval and age of 1, a decay below 1")
    orders = data.shuffles(len(widths))

    def train(group: slice) -> tuple[Floats, Bools | None]:
        own = data.subspaces[group], data.rates[group], prototypes[group], steps[group]
        return maps.train_prototypes(
            rule, data.X, *own, orders, step_sizes, widths, exponent, growth
        )

    trained, edges = zip(
        *thread_map(train, data.member_groups(prototypes.shape[1]), data.n_jobs), strict=True
    )
    if not growth:
        return Codebooks(np.concatenate(trained), start.steps)
    # Nodes outside a member's graph go last, as copies of its first, so that they never win.
    in_graph = np.concatenate(edges).max(axis=2)
    order = np.argsort(~in_graph, axis=1, kind="stable")[:, : in_graph.sum(axis=1).max()]
    member = np.arange(len(order))[:, None]
    order = np.where(in_graph[member, order], order, order[:, :1])
    alone = UNCONNECTED * (1 - np.eye(order.shape[1], dtype=int))
    return Codebooks(np.concatenate(trained)[member, order], alone)
