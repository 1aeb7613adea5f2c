"""Classifiers that label the nodes of unsupervised maps (Corchado, Baruque and Gabrys, 2006)."""

from dataclasses import replace
from numbers import Integral, Real
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import check_scalar
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from ..arrays import Floats, Ints
from ..errors import unknown_name
from ..hookspecs import AggregationRule
from ..threads import chunks
from .checks import MOST_NODES, generator, member_shares, refuse_huge, relative_weights
from .diagnostics import MemberDiagnostics
from .ensemble import ROWS_PER_TASK, MapEnsemble, Members
from .quantization import Codebooks, MemberData, decay, principal_axes, train_prototypes
from .resampling import draw_bags, draw_rates
from .scaling import Scaling

STARTS = ("random", "pca", "chained")
N_PCA_BAGS = 10
STEP_SIZE, LAST_SIGMA = (0.1, 0.005), 0.3


class MLSIMEnsembleClassifier(ClassifierMixin, BaseEstimator):
    """Bagged maximum likelihood scale invariant maps: rings of nodes that win by angle, and vote.

    Args:
        n_estimators: The number of maps.
        n_nodes: The nodes of each map.
        p: The exponent of the learning rule: 2 suits normal residuals, 1 heavy tails.
        start: "random" rows, a cross along a bagged "pca", or "chained" from the previous map.
        n_epochs: Passes over the data.
        bootstrap: If False, every map learns from every row.
        centre: Angles are seen from the mean of the data; if False, from the origin.
        aggregation: Weighs the maps' votes.
        random_state: Seeds every draw.

    Attributes:
        prototypes_: Shape (maps, nodes, features), in the units of X.
        node_shares_: Shape (maps, nodes, classes): each class's share of the rows that a node won.

    Examples:
        >>> from sklearn.datasets import make_blobs
        >>> X, y = make_blobs(200, centers=[(-5, -5), (5, 5)], random_state=0)
        >>> model = MLSIMEnsembleClassifier(random_state=0).fit(X, y)
        >>> model.predict([[-5, -5], [5, 5]]).tolist()
        [0, 1]
    """

    is_ring = True

    def __init__(
        self,
        n_estimators: int = 10,
        *,
        n_nodes: int = 20,
        p: float = 2.0,
        start: str = "chained",
        n_epochs: int = 40,
        bootstrap: bool = True,
        centre: bool = True,
        aggregation: str | AggregationRule = "majority",
        random_state: Any = None,
    ) -> None:
        self.n_estimators = n_estimators
        self.n_nodes = n_nodes
        self.p = p
        self.start = start
        self.n_epochs = n_epochs
        self.bootstrap = bootstrap
        self.centre = centre
        self.aggregation = aggregation
        self.random_state = random_state

    def fit(self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        """Trains the maps without the classes, then labels each node by the rows that it wins.

        Args:
            X: Shape (rows, features).
            y: The classes, shape (rows,).
            sample_weight: Shape (rows,), at least 0. It scales a row's learning rate and its say
                in a node's label.

        Returns:
            This estimator.
        """
        rows, labels = validate_data(self, X, y, dtype=np.float64)
        check_classification_targets(labels)
        refuse_huge(rows)
        check_scalar(self.n_estimators, "n_estimators", Integral, min_val=1)
        check_scalar(self.n_nodes, "n_nodes", Integral, min_val=1, max_val=MOST_NODES)
        check_scalar(self.n_epochs, "n_epochs", Integral, min_val=1)
        check_scalar(self.p, "p", Real, min_val=0, include_boundaries="neither")
        if self.start not in STARTS:
            raise unknown_name("start", self.start, STARTS)
        self.classes_, codes = np.unique(labels, return_inverse=True)
        weights = relative_weights(sample_weight, len(rows))

        scaling = Scaling.standard(rows, np.zeros(1))  # class numbers are left as they are
        if not self.centre:
            scaling = replace(scaling, feature_mean=0 * scaling.feature_mean)
        random = generator(self.random_state)
        rates = draw_rates(random, self.n_estimators, weights, self.bootstrap)
        subspaces = np.tile(np.arange(rows.shape[1], dtype=np.int32), (self.n_estimators, 1))
        prototypes = self._train(MemberData(scaling.rows(rows), subspaces, rates, random))
        self.prototypes_ = prototypes * scaling.feature_scale + scaling.feature_mean
        if self.is_ring:  # the nearest of unit vectors is the one at the smallest angle
            prototypes /= np.linalg.norm(prototypes, axis=2, keepdims=True) + np.float32(1e-20)

        levels = np.zeros(prototypes.shape[:2], np.float32)
        members = Members.winner_takes_all(subspaces, prototypes, levels, 0 * prototypes)
        winners = MapEnsemble(scaling, members).winners(rows)
        self.node_shares_ = self._label(prototypes, winners, codes, weights)
        # Each member outputs the number of its winner's class.
        members = replace(members, levels=self.node_shares_.argmax(axis=2).astype(np.float32))
        diagnostics = MemberDiagnostics(MapEnsemble(scaling, members), rows, codes.astype(float))
        votes = member_shares(self.aggregation, diagnostics)
        self.ensemble_ = MapEnsemble(scaling, members.weighted(votes))
        return self

    def predict_proba(self, X: ArrayLike) -> Floats:
        """The share of the votes. The winners' class shares break ties, and speak for one map.

        Args:
            X: Shape (rows, features).

        Returns:
            Shape (rows, classes), in the order of `classes_`. Each row adds up to 1.
        """
        check_is_fitted(self)
        rows = validate_data(self, X, reset=False, dtype=[np.float64, np.float32])
        ballots = self.node_shares_
        if self.n_estimators > 1:
            ballots = 0.9999 * np.eye(len(self.classes_))[ballots.argmax(axis=2)] + 0.0001 * ballots
        result = np.zeros((len(rows), len(self.classes_)))
        for part in chunks(len(rows), ROWS_PER_TASK):
            for m, winners in enumerate(self.ensemble_.winners(rows[part])):
                result[part] += self.ensemble_.members.weights[m] * ballots[m, winners]
        return result / result.sum(axis=1, keepdims=True)

    def predict(self, X: ArrayLike) -> NDArray[Any]:
        """The class with the most votes.

        Args:
            X: Shape (rows, features).

        Returns:
            Shape (rows,), with values from `classes_`.
        """
        best = self.predict_proba(X).argmax(axis=1)
        return self.classes_[best]

    def _train(self, data: MemberData) -> Floats:
        nodes = np.arange(self.n_nodes)
        steps = np.abs(nodes[:, None] - nodes)
        if self.is_ring:
            steps = np.minimum(steps, self.n_nodes - steps)
        sigmas = decay(max(np.sqrt(self.n_nodes / 8), LAST_SIGMA), LAST_SIGMA, self.n_epochs)
        schedule = decay(*STEP_SIZE, self.n_epochs), 2 * sigmas**2

        def train(maps: slice, start: Floats) -> Floats:
            own = replace(data, subspaces=data.subspaces[maps], rates=data.rates[maps])
            first = np.broadcast_to(start, (len(own.rates), *start.shape[-2:]))
            codebooks = Codebooks(first, steps)
            return train_prototypes(
                "mlsim" if self.is_ring else "som", own, codebooks, *schedule, exponent=self.p
            ).prototypes

        if self.start == "random":
            return train(slice(None), data.random_rows(self.n_nodes))
        # The ring passes through both ends of each axis; an open chain covers half of it.
        angles = nodes * (2 if self.is_ring else 1) * np.pi / self.n_nodes
        trained = [np.column_stack([np.cos(angles), np.sin(angles)]) @ _bagged_axes(data)]
        if self.start == "pca":
            return train(slice(None), trained[0])
        for maps in chunks(self.n_estimators, 1):
            trained.append(train(maps, trained[-1]))
        return np.concatenate(trained[1:])

    def _label(self, prototypes: Floats, winners: Ints, codes: Ints, weights: Floats) -> Floats:
        """A node that won no row takes after the nearest that did."""
        n_classes, result = len(self.classes_), []
        for own, won in zip(prototypes, winners, strict=True):
            counts = np.bincount(won * n_classes + codes, weights, len(own) * n_classes)
            counts = counts.reshape(len(own), n_classes)
            used = np.flatnonzero(counts.any(axis=1))
            for idle in np.flatnonzero(~counts.any(axis=1)):
                counts[idle] = counts[used[np.sum((own[used] - own[idle]) ** 2, axis=1).argmin()]]
            result.append(counts / counts.sum(axis=1, keepdims=True))
        return np.array(result)


def _bagged_axes(data: MemberData) -> Floats:
    """The first two principal axes, averaged over bootstraps."""
    bags = draw_bags(data.random, N_PCA_BAGS, len(data.X))
    covariances = [np.atleast_2d(np.cov(data.X[bag], rowvar=False, bias=True)) for bag in bags]
    axes = principal_axes(np.array(covariances))
    return np.mean(axes * np.sign(np.sum(axes * axes[0], axis=2, keepdims=True)), axis=0)


class MLSIMClassifier(MLSIMEnsembleClassifier):
    """One maximum likelihood scale invariant map on all rows.

    It has the methods and attributes of `MLSIMEnsembleClassifier`.

    Args:
        n_nodes: The nodes of the map.
        p: The exponent of the learning rule: 2 suits normal residuals, 1 heavy tails.
        start: "random" rows, or a cross along a bagged "pca".
        n_epochs: Passes over the data.
        centre: Angles are seen from the mean of the data; if False, from the origin.
        random_state: Seeds every draw.

    Examples:
        >>> from sklearn.datasets import make_blobs
        >>> X, y = make_blobs(200, centers=[(-5, -5), (5, 5)], random_state=0)
        >>> model = MLSIMClassifier(random_state=0).fit(X, y)
        >>> model.predict([[-5, -5], [5, 5]]).tolist()
        [0, 1]
    """

    def __init__(
        self,
        n_nodes: int = 20,
        *,
        p: float = 2.0,
        start: str = "pca",
        n_epochs: int = 40,
        centre: bool = True,
        random_state: Any = None,
    ) -> None:
        super().__init__(
            1,
            n_nodes=n_nodes,
            p=p,
            start=start,
            n_epochs=n_epochs,
            bootstrap=False,
            centre=centre,
            random_state=random_state,
        )


class SOMEnsembleClassifier(MLSIMEnsembleClassifier):
    """The paper's point of comparison: bagged open chains of nodes, trained by Kohonen's rule.

    It has the methods and attributes of `MLSIMEnsembleClassifier`.

    Args:
        n_estimators: The number of maps.
        n_nodes: The nodes of each map.
        p: Not used.
        start: "random" rows, an arc along a bagged "pca", or "chained" from the previous map.
        n_epochs: Passes over the data.
        bootstrap: If False, every map learns from every row.
        centre: Whether the mean of the data is subtracted.
        aggregation: Weighs the maps' votes.
        random_state: Seeds every draw.

    Examples:
        >>> from sklearn.datasets import make_blobs
        >>> X, y = make_blobs(200, centers=[(-5, -5), (5, 5)], random_state=0)
        >>> model = SOMEnsembleClassifier(random_state=0).fit(X, y)
        >>> model.predict([[-5, -5], [5, 5]]).tolist()
        [0, 1]
    """

    is_ring = False
