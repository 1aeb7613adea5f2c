"""Each kernel against the time that its arithmetic would take at the processor's peak rate.

The peak is that of a large single-precision matrix product. The ratio is the share of it.
"""

from collections.abc import Iterator
from functools import partial

import numpy as np
from shared_data import fasta
from sklearn.datasets import make_friedman1
from timing import Row, seconds

from msensemble import LerrancoRegressor, PeakIntensityPredictor
from msensemble.learn.boosting import BaseLearner, BoostingRun, MapSize, Rows, Split
from msensemble.learn.online import OnlineMaps
from msensemble.peptides.digestion import Digestion
from msensemble.peptides.fasta import read_fasta
from msensemble.plugin import MemberData, decay
from msensemble.plugin.registry import resolve

N_ROWS, N_MEMBERS, N_NODES, N_DIMS, N_EPOCHS = 4096, 96, 10, 10, 10


def kernels() -> Iterator[tuple[str, partial[object], float]]:
    """A name, the work, and its additions, multiplications and divisions."""
    X, y = make_friedman1(N_ROWS, 20, random_state=0)
    settings = {"grid": (2, 5), "max_features": N_DIMS, "n_epochs": 2, "solver": "online"}
    model = LerrancoRegressor(N_MEMBERS, **settings).fit(X, y)
    scaling, members = model.ensemble_.scaling, model.ensemble_.members
    random, target = np.random.default_rng(0), scaling.targets(y)
    rates = np.ones((N_MEMBERS, N_ROWS), np.float32)
    data = MemberData(scaling.rows(X), members.subspaces, rates, random)
    weights = N_ROWS * N_MEMBERS * N_NODES * N_DIMS

    som = partial(resolve("quantizer", "som").quantize, data, (2, 5), N_EPOCHS)
    yield "placing prototypes", som, 6 * weights * N_EPOCHS
    schedule = decay(0.3, 0.01, N_EPOCHS), decay(2, 0.4, N_EPOCHS)
    penalty = resolve("penalty", "upsilon")
    descent = partial(
        OnlineMaps.untrained(data, som()).trained, data, target, penalty, 0.5, *schedule
    )
    yield "online solver", descent, 8 * weights * N_EPOCHS
    yield "prediction", partial(model.ensemble_.predict, X), 5 * weights
    relevance = partial(model.feature_relevance, X, y, training=False)
    yield "permutation relevance", relevance, (5 + 5 * 7) * weights

    rows = Rows(scaling.columns(X), target, rates[0], np.full(20, 1 / 20))
    learner = BaseLearner((MapSize(10, 4),), 0.2, 16, 0, 1)
    run = BoostingRun(rows, Split.all_training(N_ROWS), learner, 0.1, random)
    # For each node: a distance in 4 dims, a gate, and 20 sums. Half the rows judge a candidate.
    operations = 256 * (16 / 2 + 1) * N_ROWS * 10 * (12 + 6 + 2 * 20)
    yield "direct solver", partial(lambda: run.grow_to(run.n_rounds + 256)), operations

    peptides = Digestion().digest(read_fasta(fasta("e_coli"))).peptides[:4096]
    extractor = PeakIntensityPredictor().model.extractor
    additions = (peptides.lengths + 1).sum() * extractor.tables["bonds"].shape[2]
    yield "peptide features", partial(extractor.transform, peptides), additions


def rows() -> Iterator[Row]:
    square = np.ones((2048, 2048), np.float32)
    peak = 2 * 2048**3 / seconds(lambda: square @ square, 5)
    for name, work, operations in kernels():
        yield name, f"peak of {peak / 1e9:.0f} GFLOP/s", seconds(work, 5), operations / peak, None
