"""Learners that scikit-learn fits. Each is kept as plain arrays, and predicts without it."""

import warnings
from typing import Any, Self

import numpy as np

from msensemble.plugin import Floats, InputError, Learner, State, hookimpl

ROWS_AT_ONCE = 1024
MOST_SVR_ROWS = 50_000


class ReferenceLearner:
    """Options go to scikit-learn's estimator. It sees standardised features and targets."""

    arrays: dict[str, Any]

    def __init__(self, **options: Any) -> None:
        self.options = options

    def fitted_arrays(self, X: Floats, y: Floats, weights: Floats | None) -> dict[str, Any]:
        raise NotImplementedError

    def outputs(self, X: Floats) -> Floats:
        raise NotImplementedError

    def fit(self, X: Floats, y: Floats, sample_weight: Floats | None = None) -> Self:
        from sklearn.preprocessing import StandardScaler

        both = np.column_stack([X, y]).astype(float)
        scaler = StandardScaler().fit(both)
        both = scaler.transform(both)
        fitted = self.fitted_arrays(both[:, :-1], both[:, -1], sample_weight)
        self.arrays = {"mean": scaler.mean_, "scale": scaler.scale_, **fitted}
        return self

    def predict(self, X: Floats) -> Floats:
        mean, scale, result = self.arrays["mean"], self.arrays["scale"], np.empty(len(X))
        for start in range(0, len(X), ROWS_AT_ONCE):
            rows = slice(start, start + ROWS_AT_ONCE)
            result[rows] = self.outputs((X[rows] - mean[:-1]) / scale[:-1])
        return result * scale[-1] + mean[-1]

    def get_state(self) -> State:
        return State(arrays=self.arrays)

    def set_state(self, state: State) -> None:
        state.require_version(1)
        self.arrays = state.arrays


class Linear(ReferenceLearner):
    """Least squares; alpha above 0 makes it ridge regression."""

    def fitted_arrays(self, X: Floats, y: Floats, weights: Floats | None) -> dict[str, Any]:
        from sklearn.linear_model import Ridge

        # A trace of shrinkage, because sums of amino-acid scales repeat each other.
        line = Ridge(**{"alpha": 1e-6 * len(X), **self.options}).fit(X, y, weights)
        return {"weights0": line.coef_, "bias0": np.array([line.intercept_])}

    def outputs(self, X: Floats) -> Floats:
        return X @ self.arrays["weights0"] + self.arrays["bias0"]


class PartialLeastSquares(Linear):
    """Partial least squares, with five components unless told. It takes no sample weights."""

    def fitted(self, X: Floats, y: Floats) -> Any:
        """scikit-learn's model, with no more components than X has independent columns."""
        from sklearn.cross_decomposition import PLSRegression

        options = {"n_components": 5, **self.options}
        options["n_components"] = min(options["n_components"], max(1, np.linalg.matrix_rank(X)))
        return PLSRegression(scale=False, **options).fit(X, y)

    def fitted_arrays(self, X: Floats, y: Floats, weights: Floats | None) -> dict[str, Any]:
        line = self.fitted(X, y)
        return {"weights0": line.coef_.ravel(), "bias0": line.intercept_}


class NuSVR(ReferenceLearner):
    """Support vector regression with a radial kernel; takes nu, C and gamma."""

    def __init__(self, nu: float = 0.5, C: float = 1.0, gamma: float | None = None) -> None:
        super().__init__(nu=nu, C=C, gamma=gamma)

    def fitted_arrays(self, X: Floats, y: Floats, weights: Floats | None) -> dict[str, Any]:
        from sklearn import svm

        if len(X) > MOST_SVR_ROWS:
            raise InputError(f"nu-svr takes at most {MOST_SVR_ROWS:,} rows, not {len(X):,}")
        gamma = self.options["gamma"] or 0.5 / X.shape[1]
        machine = svm.NuSVR(**{**self.options, "gamma": gamma}).fit(X, y, weights)
        return {
            "vectors": machine.support_vectors_,
            "coefficients": machine.dual_coef_.ravel(),
            "bias": machine.intercept_,
            "gamma": np.array([gamma]),
        }

    def outputs(self, X: Floats) -> Floats:
        vectors = self.arrays["vectors"]
        distances = np.sum(X**2, axis=1)[:, None] - 2 * X @ vectors.T + np.sum(vectors**2, axis=1)
        similarities = np.exp(-self.arrays["gamma"] * distances)
        return similarities @ self.arrays["coefficients"] + self.arrays["bias"]


class RandomForest(ReferenceLearner):
    """A random forest of 500 trees that try a third of the features at each split."""

    def estimator(self) -> Any:
        from sklearn.ensemble import RandomForestRegressor

        usual = {"n_estimators": 500, "max_features": 1 / 3, "min_samples_leaf": 2}
        return RandomForestRegressor(**{**usual, "random_state": 0, **self.options})

    def fitted_arrays(self, X: Floats, y: Floats, weights: Floats | None) -> dict[str, Any]:
        trees = [tree.tree_ for tree in self.estimator().fit(X, y, weights).estimators_]
        roots = np.cumsum([0, *(tree.node_count for tree in trees[:-1])])
        # From a node to its children, in nodes; 0 at a leaf.
        strides = [
            np.maximum(np.stack([t.children_left, t.children_right]) - np.arange(t.node_count), 0)
            for t in trees
        ]
        return {
            "roots": roots,
            "strides": np.hstack(strides).astype(np.uint32),
            "features": np.concatenate([np.maximum(t.feature, 0) for t in trees]).astype(np.int32),
            "thresholds": np.concatenate([tree.threshold for tree in trees]),
            "values": np.concatenate([tree.value.ravel() for tree in trees]),
        }

    def outputs(self, X: Floats) -> Floats:
        strides, features = self.arrays["strides"], self.arrays["features"]
        X, n_trees = X.astype(np.float32), len(self.arrays["roots"])  # as scikit-learn compares
        nodes = np.repeat(self.arrays["roots"], len(X)).astype(np.int64)
        moving = np.arange(len(nodes))
        while len(moving):
            at = nodes[moving]
            right = X[moving % len(X), features[at]] > self.arrays["thresholds"][at]
            stride = strides[right.astype(int), at]
            nodes[moving] += stride
            moving = moving[stride > 0]  # only ever forward, so a damaged file cannot loop
        return self.arrays["values"][nodes].reshape(n_trees, -1).mean(axis=0)


class BaggedTrees(RandomForest):
    """100 regression trees on bootstraps, which try every feature at each split."""

    def __init__(self, **options: Any) -> None:
        super().__init__(**{"n_estimators": 100, "max_features": 1.0, **options})


class MLPEnsemble(ReferenceLearner):
    """Ten bagged perceptrons with six hidden nodes each."""

    def __init__(
        self, n_estimators: int = 10, n_hidden: int = 6, alpha: float = 1.0, random_state: int = 0
    ) -> None:
        super().__init__(hidden_layer_sizes=(n_hidden,), alpha=alpha)
        self.n_estimators, self.random_state = n_estimators, random_state

    def fitted_arrays(self, X: Floats, y: Floats, weights: Floats | None) -> dict[str, Any]:
        from sklearn.exceptions import ConvergenceWarning
        from sklearn.neural_network import MLPRegressor

        # Stopping after 200 steps is part of the regularisation. A temporary filter would not
        # hold while other threads train.
        warnings.filterwarnings("ignore", "lbfgs", ConvergenceWarning, "sklearn.neural_network")
        random, nets = np.random.RandomState(self.random_state), []
        for _ in range(self.n_estimators):
            bag = random.choice(
                len(X), len(X), p=None if weights is None else weights / sum(weights)
            )
            net = MLPRegressor(
                activation="tanh", solver="lbfgs", random_state=random, **self.options
            )
            nets.append(net.fit(X[bag], y[bag]))
        # Side by side they are one wider net.
        return {
            "weights0": np.hstack([net.coefs_[0] for net in nets]),
            "bias0": np.hstack([net.intercepts_[0] for net in nets]),
            "weights1": np.hstack([net.coefs_[1].ravel() for net in nets]) / len(nets),
            "bias1": np.mean([net.intercepts_[1] for net in nets], axis=0),
        }

    def outputs(self, X: Floats) -> Floats:
        hidden = np.tanh(X @ self.arrays["weights0"] + self.arrays["bias0"])
        return hidden @ self.arrays["weights1"] + self.arrays["bias1"]


@hookimpl
def msensemble_learners() -> dict[str, type[Learner]]:
    return {
        "linear": Linear,
        "pls": PartialLeastSquares,
        "nu-svr": NuSVR,
        "random-forest": RandomForest,
        "bagged-trees": BaggedTrees,
        "mlp-ensemble": MLPEnsemble,
    }
