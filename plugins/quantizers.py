"""Ways to place the prototypes of a local linear map."""

from dataclasses import dataclass

import numpy as np

from msensemble import Codebooks, Floats, MemberData, Quantizer, decay, hookimpl, train_som


@dataclass(frozen=True)
class SelfOrganisingMap:
    """Kohonen's map on a rectangular grid, started along the first principal components."""

    step_size: tuple[float, float] = (0.5, 0.01)
    sigma: tuple[float, float] = (2.0, 0.4)

    def quantize(self, data: MemberData, grid: tuple[int, int], n_epochs: int) -> Codebooks:
        positions = np.indices(sorted(grid, reverse=True)).reshape(2, -1).T
        steps = np.abs(positions[:, None] - positions).sum(axis=2)
        start = Codebooks(principal_plane(data, positions.astype(float)), steps)
        return train_som(
            data, start, decay(*self.step_size, n_epochs), decay(*self.sigma, n_epochs)
        )


def principal_plane(data: MemberData, positions: Floats) -> Floats:
    """Spreads grid positions over ±1 standard deviation of each subspace's first two components."""
    covariances = np.array([view.T @ view for view in (data.X[:, s] for s in data.subspaces)])
    variances, vectors = np.linalg.eigh(covariances.astype(float) / len(data.X))
    axes = (vectors * np.sqrt(np.maximum(variances, 0))[:, None])[:, :, :-3:-1]
    # LAPACK may return a vector or its negative.
    axes *= np.sign(np.take_along_axis(axes, np.abs(axes).argmax(axis=1, keepdims=True), axis=1))
    extent = positions.max(axis=0)
    coordinates = (2 * positions - extent) / np.maximum(extent, 1)
    return np.einsum("nc,mkc->mnk", coordinates[:, : axes.shape[2]], axes)


@hookimpl
def msensemble_quantizers() -> dict[str, type[Quantizer]]:
    return {"som": SelfOrganisingMap}
