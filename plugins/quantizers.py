"""Ways to place the prototypes of a local linear map. The defaults are the thesis's."""

from dataclasses import dataclass

import numpy as np

from msensemble.plugin import (
    Codebooks,
    InputError,
    MemberData,
    Quantizer,
    decay,
    grid_steps,
    hookimpl,
    principal_axes,
    train_prototypes,
    unknown_name,
)

MOST_ROWS_FOR_COMPONENTS = 4096


def starting_map(data: MemberData, grid: tuple[int, int], start: str) -> Codebooks:
    """Random rows, or the grid spread over ±1 standard deviation of the first two components."""
    positions, steps = grid_steps(grid)
    if start == "random":
        return Codebooks(data.random_rows(len(positions)), steps)
    if start != "pca":
        raise unknown_name("start", start, ["pca", "random"])
    columns = data.X[:: -(-len(data.X) // MOST_ROWS_FOR_COMPONENTS)].T.copy()
    covariances = np.array([view @ view.T for view in (columns[s] for s in data.subspaces)])
    extent = positions.max(axis=0)
    coordinates = (2 * positions - extent) / np.maximum(extent, 1)
    axes = principal_axes(covariances.astype(float) / columns.shape[1])
    return Codebooks(coordinates @ axes, steps)


def along_spanning_tree(trained: Codebooks) -> Codebooks:
    """Gives nodes that have no grid the steps along their shortest spanning tree.

    Like a grid's, these steps make a positive definite neighbourhood. With ranks, or a graph that
    has cycles, the supervised phase can diverge.
    """
    prototypes = trained.prototypes
    n_members, n_nodes, _ = prototypes.shape
    member, steps = np.arange(n_members), np.zeros((n_members, n_nodes, n_nodes), np.int16)
    newest, parents = np.zeros(n_members, int), np.zeros((n_members, n_nodes), int)
    gaps, joined = np.full(parents.shape, np.inf), np.zeros(parents.shape, bool)
    for _ in range(n_nodes - 1):  # Prim's algorithm
        joined[member, newest] = True
        distances = np.sum((prototypes - prototypes[member, newest][:, None]) ** 2, axis=2)
        parents = np.where(distances < gaps, newest[:, None], parents)
        gaps = np.where(joined, np.inf, np.minimum(gaps, distances))
        newest = gaps.argmin(axis=1)
        via_parent = (steps[member, parents[member, newest]] + 1) * joined
        steps[member, newest] = steps[member, :, newest] = via_parent
    return Codebooks(prototypes, steps)


@dataclass(frozen=True)
class SelfOrganisingMap:
    """Kohonen's map on a rectangular grid."""

    start: str = "pca"
    step_size: tuple[float, float] = (0.5, 0.01)
    sigma: tuple[float, float] = (2.0, 0.4)

    def quantize(self, data: MemberData, grid: tuple[int, int], n_epochs: int) -> Codebooks:
        schedule = decay(*self.step_size, n_epochs), 2 * decay(*self.sigma, n_epochs) ** 2
        return train_prototypes("som", data, starting_map(data, grid, self.start), *schedule)


@dataclass(frozen=True)
class NeuralGas:
    """Nodes with no grid, each pulled by its rank in distance from the row."""

    start: str = "pca"
    step_size: tuple[float, float] = (0.5, 0.01)
    reach: tuple[float, float] = (10.0, 0.5)

    def quantize(self, data: MemberData, grid: tuple[int, int], n_epochs: int) -> Codebooks:
        schedule = decay(*self.step_size, n_epochs), decay(*self.reach, n_epochs)
        gas = train_prototypes("neural-gas", data, starting_map(data, grid, self.start), *schedule)
        return along_spanning_tree(gas)


@dataclass(frozen=True)
class GrowingNeuralGas:
    """Starts with two nodes and adds one where the error is largest, up to the grid's number."""

    start: str = "pca"
    step_size: float = 0.1
    neighbour_step_size: float = 0.001
    interval: int = 600
    oldest_edge: int = 88
    split_decay: float = 0.5
    error_decay: float = 0.0005

    def quantize(self, data: MemberData, grid: tuple[int, int], n_epochs: int) -> Codebooks:
        pair = starting_map(data, (1, 2), self.start).prototypes
        n_nodes = max(2, grid[0] * grid[1])
        start = Codebooks(pair[:, np.arange(n_nodes) % 2], np.zeros((1, 1), int))
        step_sizes = decay(self.step_size, self.step_size, n_epochs)
        growth = (
            self.neighbour_step_size / self.step_size,
            *(self.interval, self.oldest_edge, self.split_decay, self.error_decay),
        )
        gas = train_prototypes("growing-neural-gas", data, start, step_sizes, growth=growth)
        return along_spanning_tree(gas)


@dataclass(frozen=True)
class FuzzyCMeans:
    """Each node is the mean of all rows, weighted by their degree of membership."""

    start: str = "pca"
    fuzziness: float = 2.0

    def quantize(self, data: MemberData, grid: tuple[int, int], n_epochs: int) -> Codebooks:
        if self.fuzziness <= 1:
            raise InputError(f"the fuzziness must be above 1, not {self.fuzziness}")
        start = starting_map(data, grid, self.start)
        means = train_prototypes(
            "fuzzy-c-means", data, start, np.ones(n_epochs), exponent=self.fuzziness
        )
        return along_spanning_tree(means)


@hookimpl
def msensemble_quantizers() -> dict[str, type[Quantizer]]:
    return {
        "som": SelfOrganisingMap,
        "neural-gas": NeuralGas,
        "growing-neural-gas": GrowingNeuralGas,
        "fuzzy-c-means": FuzzyCMeans,
    }
