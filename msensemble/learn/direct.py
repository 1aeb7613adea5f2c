"""The direct solver: boosted local linear maps, set up by cross-validation.

Cross-validation finds each base learner's loss and its best learning rate × rounds, the product
that decides how closely boosting fits. A few boosting runs of the better ones are then averaged.

λ only sets the learning rate. Solving each of M members once, in turn, for the negative correlation
loss of strength λ gives it the share λ / ((1 − λ)·M + λ) of its fit to the residual.

Constants marked "tuned" were chosen by trial on the thesis's benchmarks, our peptide sets and
public tables of R; benchmarks/regression.py says which of its sets were among them.
"""

from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from ..arrays import Floats
from ..threads import thread_map
from .boosting import BaseLearner, BoostingRun, MapSize, Rows, Split
from .ensemble import Members
from .resampling import grouped_folds

# The base learners. Tuned.
SMOOTH = BaseLearner(
    sizes=(
        MapSize(nodes=3, dims=1),
        MapSize(nodes=3, dims=2),
        MapSize(nodes=5, dims=2),
        MapSize(nodes=4, dims=3),
        MapSize(nodes=2, dims=4),
    ),
    softness=0.7,
    n_candidates=24,
    complexity_cost=0.3,
    exploration=0.2,
)
DETAILED = BaseLearner(
    sizes=(
        MapSize(nodes=16, dims=1),
        MapSize(nodes=16, dims=2),
        MapSize(nodes=12, dims=3),
        MapSize(nodes=4, dims=2),
        MapSize(nodes=4, dims=4),
        MapSize(nodes=10, dims=5),
    ),
    softness=0.15,
    n_candidates=10,
    complexity_cost=0.15,
    exploration=0.2,
)
WIDE = BaseLearner(
    sizes=(MapSize(nodes=12, dims=3), MapSize(nodes=12, dims=6), MapSize(nodes=3, dims=8)),
    softness=0.2,
    n_candidates=4,
    complexity_cost=0.0,
    exploration=0.5,
)

# The folds. Tuned.
N_FOLDS = 5
FEWEST_FOLDS_RUN, ROWS_TO_HOLD_OUT = 2, 500  # more folds are run until they hold so many rows
FEWEST_ROWS_TO_SEARCH = 10
UNSEARCHED_RATE_TIMES_ROUNDS = 4.0  # with fewer rows than that
MOST_COPIES_OF_A_ROW = 20  # on average; more are the levels of discrete features, not copies

# The search, with early stopping. Tuned.
SEARCH_LEARNING_RATE = 0.35
# The rounds at which the loss is measured. Each is about √2 times the one before.
CHECKPOINTS: list[int] = np.unique(np.geomspace(2, 1024, num=18).round().astype(int)).tolist()
FEWEST_SEARCH_ROUNDS, MOST_SEARCH_ROUNDS = 16, 350  # the latter times the rows' effort
# From so many rounds on, a base learner stops if its loss is this many times the best one's.
ROUNDS_TO_CATCH_UP, HOPELESS_LOSS = 70, 1.25
PATIENCE = 2  # checkpoints, which double the rounds
LEAST_GAIN_OF_BEST_LOSS, LEAST_GAIN_OF_FIRST_LOSS = 1e-3, 1e-5

# The final runs. Tuned.
FINAL_LEARNING_RATE = 0.12  # unless the number of members is fixed or at a limit
FINAL_EXTENSION = 1.25  # they see more rows and learn more slowly, so they can fit more closely
FEWEST_MEMBERS, MOST_MEMBERS = 32, 2048
RUN_COUNTS = (4, 2)  # the first that the members suffice for; else there is one run
FEWEST_ROUNDS, HIGHEST_LEARNING_RATE = 4, 0.25  # of each of several runs
MERIT_EXPONENT = 12  # a base learner with 6% more loss has half the merit

MEMBERS_AT_FIXED_STRENGTH = 100  # the thesis's M
# Anything tiny: they prevent a division by zero.
LEAST_LOSS, LEAST_LEARNING_RATE = 1e-12, 1e-9


@dataclass(frozen=True, kw_only=True)
class DirectSettings:
    """What the user has fixed. None is set from the data."""

    n_members: int | None
    n_nodes: int | None
    n_dims: int | None
    strength: float | None

    def base_learners(self) -> list[BaseLearner]:
        return [
            replace(learner, sizes=tuple(map(self._fixed, learner.sizes)))
            for learner in (SMOOTH, DETAILED, WIDE)
        ]

    def _fixed(self, size: MapSize) -> MapSize:
        return MapSize(nodes=self.n_nodes or size.nodes, dims=self.n_dims or size.dims)


@dataclass(frozen=True)
class Trial:
    """What cross-validation found for one base learner."""

    base_learner: BaseLearner
    rate_times_rounds: float  # the learning rate × rounds that a final run should have
    loss: float


@dataclass(frozen=True)
class RunPlan:
    """One of the final boosting runs."""

    base_learner: BaseLearner
    n_rounds: int
    learning_rate: float
    member_weight: float  # of each of its members in the ensemble's sum

    @property
    def strength(self) -> float:
        """The λ that the learning rate amounts to."""
        return self.learning_rate * self.n_rounds / (1 + self.learning_rate * (self.n_rounds - 1))


@dataclass(frozen=True)
class Solution:
    members: Members
    strength: float  # the λ of the best base learner's run


def solve_directly(
    rows: Rows, settings: DirectSettings, random: np.random.Generator, n_jobs: int | None
) -> Solution:
    """Cross-validates the base learners, then boosts the better ones on all rows."""
    trials = _cross_validate(rows, settings.base_learners(), random, n_jobs)
    if settings.strength is None:
        plans = _plan_runs(trials, settings.n_members)
    else:
        n_rounds = settings.n_members or MEMBERS_AT_FIXED_STRENGTH
        plans = [_plan_at_strength(_best(trials).base_learner, n_rounds, settings.strength)]
    split, randoms = Split.all_training(len(rows)), random.spawn(len(plans))

    def boost(number: int) -> Members:
        plan = plans[number]
        run = BoostingRun(rows, split, plan.base_learner, plan.learning_rate, randoms[number])
        return run.grow_to(plan.n_rounds).members().weighted(plan.member_weight)

    members = Members.join(list(thread_map(boost, range(len(plans)), n_jobs)))
    return Solution(members=members.as_mean(), strength=plans[0].strength)


def _best(trials: list[Trial]) -> Trial:
    return min(trials, key=lambda trial: trial.loss)


def _plan_at_strength(base_learner: BaseLearner, n_rounds: int, strength: float) -> RunPlan:
    rate = strength / ((1 - strength) * n_rounds + strength)
    # Scaled so that a target that every member can fit is met exactly; at λ = 0 it is a mean.
    weight = rate / (1 - (1 - rate) ** n_rounds) if rate > LEAST_LEARNING_RATE else 1 / n_rounds
    return RunPlan(base_learner, n_rounds, learning_rate=rate, member_weight=weight)


def _plan_runs(trials: list[Trial], n_members: int | None) -> list[RunPlan]:
    """Shares the members among runs that are averaged. Better base learners get more runs."""
    best = _best(trials)
    if n_members is None:
        wanted = max(RUN_COUNTS) * best.rate_times_rounds / FINAL_LEARNING_RATE
        n_members = int(np.clip(wanted, FEWEST_MEMBERS, MOST_MEMBERS))
    shortest_run = max(FEWEST_ROUNDS, best.rate_times_rounds / HIGHEST_LEARNING_RATE)
    n_runs = next((count for count in RUN_COUNTS if n_members >= count * shortest_run), 1)

    merits = np.array([(best.loss / trial.loss) ** MERIT_EXPONENT for trial in trials])
    runs_given, plans = np.zeros(len(trials)), []
    for run in range(n_runs):
        # Runs go out in proportion to merit, as seats do by the Sainte-Laguë method.
        winner = int(np.argmax(merits / (1 + 2 * runs_given)))
        runs_given[winner] += 1
        trial = trials[winner]
        n_rounds = (n_members + run) // n_runs  # the last runs take the remainder
        rate = min(1.0, trial.rate_times_rounds / n_rounds)
        plans.append(
            RunPlan(trial.base_learner, n_rounds, learning_rate=rate, member_weight=rate / n_runs)
        )
    return plans


class LearningCurve:
    """One base learner's held-out loss at each checkpoint so far, summed over the folds."""

    def __init__(
        self, rows: Rows, splits: list[Split], learner: BaseLearner, random: np.random.Generator
    ) -> None:
        self.base_learner = learner
        self.runs = [
            BoostingRun(rows, split, learner, SEARCH_LEARNING_RATE, own_random)
            for split, own_random in zip(splits, random.spawn(len(splits)), strict=True)
        ]
        self.losses: list[float] = []

    def measure(self) -> None:
        self.losses.append(sum(run.held_out_loss() for run in self.runs) + LEAST_LOSS)

    def is_falling(self) -> bool:
        """Whether the last checkpoints gained anything that matters."""
        losses = self.losses
        gain = min(losses[:-PATIENCE]) - min(losses[-PATIENCE:])
        return gain > LEAST_GAIN_OF_BEST_LOSS * min(losses) + LEAST_GAIN_OF_FIRST_LOSS * losses[0]

    def trial(self) -> Trial:
        best = int(np.argmin(self.losses))
        # A loss that was still falling when the search ended is lowest further on.
        best += PATIENCE * (best == len(self.losses) - 1)
        best_rounds = CHECKPOINTS[min(best, len(CHECKPOINTS) - 1)]
        product = FINAL_EXTENSION * SEARCH_LEARNING_RATE * best_rounds
        return Trial(self.base_learner, rate_times_rounds=product, loss=min(self.losses))


def _cross_validate(
    rows: Rows, base_learners: list[BaseLearner], random: np.random.Generator, n_jobs: int | None
) -> list[Trial]:
    splits = _splits(rows, random)
    if not splits:
        smooth = base_learners[0]
        return [Trial(smooth, rate_times_rounds=UNSEARCHED_RATE_TIMES_ROUNDS, loss=1.0)]
    curves = [LearningCurve(rows, splits, learner, random) for learner in base_learners]
    growing = curves
    for n_rounds in CHECKPOINTS:
        if n_rounds > MOST_SEARCH_ROUNDS * rows.effort:
            break
        runs = [run for curve in growing for run in curve.runs]
        list(thread_map(partial(BoostingRun.grow_to, n_rounds=n_rounds), runs, n_jobs))
        for curve in growing:
            curve.measure()
        if n_rounds >= FEWEST_SEARCH_ROUNDS:
            growing = [curve for curve in growing if curve.is_falling()]
        if n_rounds >= ROUNDS_TO_CATCH_UP:
            limit = HOPELESS_LOSS * min(min(curve.losses) for curve in curves)
            growing = [curve for curve in growing if min(curve.losses) < limit]
    return [curve.trial() for curve in curves]


def _splits(rows: Rows, random: np.random.Generator) -> list[Split]:
    """The folds to run; none if there are too few rows."""
    # Copies of a row stay together, or they would vouch for each other.
    distinct, groups = np.unique(_fingerprints(rows, random), return_inverse=True)
    if len(rows) < FEWEST_ROWS_TO_SEARCH:
        return []
    if len(distinct) < max(FEWEST_ROWS_TO_SEARCH, len(rows) / MOST_COPIES_OF_A_ROW):
        groups = np.arange(len(rows))
    folds = grouped_folds(groups, N_FOLDS)
    folds_needed = np.ceil(N_FOLDS * ROWS_TO_HOLD_OUT / len(rows))
    return [
        Split(training=np.flatnonzero(folds != fold), held_out=np.flatnonzero(folds == fold))
        for fold in range(int(np.clip(folds_needed, FEWEST_FOLDS_RUN, N_FOLDS)))
    ]


def _fingerprints(rows: Rows, random: np.random.Generator) -> Floats:
    """A random projection, which is equal only for equal rows."""
    fingerprints = np.zeros(len(rows))
    for column in rows.columns:
        fingerprints += random.normal() * column
    return fingerprints
