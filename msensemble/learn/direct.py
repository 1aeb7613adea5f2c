"""The direct solver: chooses shapes and shrinkage by cross-validation, then solves the members.

Solving each of M members once, in turn, for the negative correlation loss of strength λ gives it
the share λ / ((1 − λ)·M + λ) of its fit to the residual. The shares add up to the "travel".
"""

from dataclasses import dataclass, replace

import numpy as np

from ..arrays import Floats, Ints
from ..threads import thread_map
from .chains import Chain, Recipe, Rows
from .ensemble import Members
from .resampling import grouped_folds

RECIPES = (
    Recipe(((3, 1), (3, 2), (5, 2), (4, 3), (2, 4)), 0.7, 24, 0.3, 0.2),  # smooth
    Recipe(((12, 1), (12, 2), (4, 2), (6, 3), (4, 4), (10, 5)), 0.15, 16, 0.15, 0.2),  # detailed
    Recipe(((12, 3), (12, 6), (3, 8)), 0.2, 4, 0.0, 0.5),  # many features at once
)
SEARCH_STEP, LONGEST_SEARCH = 0.25, 1024
FINAL_STEP, MOST_MEMBERS = 0.12, 2048
N_FOLDS, ROWS_TO_HOLD_OUT = 5, 500  # at least two folds, and more until they hold so many rows
FEWEST_ROWS_TO_SEARCH = 10


@dataclass(frozen=True)
class DirectSettings:
    """What the user has fixed. None is set from the data."""

    n_members: int | None
    n_nodes: int | None
    n_dims: int | None
    strength: float | None

    def recipes(self) -> list[Recipe]:
        return [
            replace(r, shapes=tuple((self.n_nodes or n, self.n_dims or k) for n, k in r.shapes))
            for r in RECIPES
        ]


@dataclass(frozen=True)
class Trial:
    recipe: Recipe
    travel: float
    loss: float


def solve_directly(
    rows: Rows, settings: DirectSettings, random: np.random.Generator, n_jobs: int | None
) -> tuple[Members, float]:
    """The members, and the λ that their shares amount to."""
    trials = _cross_validate(rows, settings.recipes(), random, n_jobs)
    if settings.strength is None:
        plans = _plan_chains(trials, settings.n_members)
    else:
        length = settings.n_members or 100
        step = settings.strength / ((1 - settings.strength) * length + settings.strength)
        plans = [(min(trials, key=lambda trial: trial.loss).recipe, length, step)]

    def solve(job: tuple[tuple[Recipe, int, float], np.random.Generator]) -> Members:
        (recipe, length, step), own_random = job
        chain = Chain(rows, np.arange(len(rows)), len(rows), recipe, step, own_random)
        if settings.strength is None:
            return chain.grow_to(length).members().weighted(step / len(plans))
        # Scaled so that a target that every member can fit is met exactly; at λ = 0 it is a mean.
        weight = step / (1 - (1 - step) ** length) if step > 1e-9 else 1 / length
        return chain.grow_to(length).members().weighted(weight)

    chains = thread_map(solve, zip(plans, random.spawn(len(plans)), strict=True), n_jobs)
    _, length, step = plans[0]
    return Members.join(list(chains)).as_mean(), step * length / (1 + step * (length - 1))


def _plan_chains(trials: list[Trial], n_members: int | None) -> list[tuple[Recipe, int, float]]:
    """The recipe, length and step of up to four chains. Better recipes get more of them."""
    best = min(trials, key=lambda trial: trial.loss)
    total = n_members or int(np.clip(4 * best.travel / FINAL_STEP, 32, MOST_MEMBERS))
    n_chains = next(n for n in (4, 2, 1) if n == 1 or total >= n * max(4, best.travel / 0.25))
    merit = np.array([(best.loss / trial.loss) ** 12 for trial in trials])
    counts, plans = np.zeros(len(trials)), []
    for chain in range(n_chains):
        pick = int(np.argmax(merit / (1 + 2 * counts)))
        counts[pick] += 1
        length = (total + chain) // n_chains
        plans.append((trials[pick].recipe, length, min(1.0, trials[pick].travel / length)))
    return plans


def _cross_validate(
    rows: Rows, recipes: list[Recipe], random: np.random.Generator, n_jobs: int | None
) -> list[Trial]:
    splits = _splits(rows, random)
    if not splits:
        return [Trial(recipes[0], 4.0, 1.0)]
    chains = [
        [Chain(rows, *split, recipe, SEARCH_STEP, random.spawn(1)[0]) for split in splits]
        for recipe in recipes
    ]
    lengths = np.unique(np.geomspace(2, LONGEST_SEARCH, 18).round().astype(int)).tolist()
    losses = np.full((len(recipes), len(lengths)), np.inf)
    live = list(range(len(recipes)))
    for turn, length in enumerate(lengths):
        growing = [(chain, length) for recipe in live for chain in chains[recipe]]
        list(thread_map(lambda job: job[0].grow_to(job[1]), growing, n_jobs))
        for recipe in live:
            losses[recipe, turn] = sum(chain.held_out_loss() for chain in chains[recipe]) + 1e-12
        live = [recipe for recipe in live if _is_promising(losses[recipe, : turn + 1], length)]
    # The final chains see more rows and take smaller steps, so they can go further.
    return [
        Trial(recipe, 1.25 * SEARCH_STEP * lengths[curve.argmin()], float(curve.min()))
        for recipe, curve in zip(recipes, losses, strict=True)
    ]


def _is_promising(curve: Floats, length: int) -> bool:
    """Until its last two stretches, which double its length, gain nothing that matters."""
    return length < 16 or curve[:-2].min() - curve[-2:].min() > 1e-3 * curve.min() + 1e-5 * curve[0]


def _splits(rows: Rows, random: np.random.Generator) -> list[tuple[Ints, int]]:
    """For each fold, the rows with those held out last, and how many come before those."""
    # Copies of a row stay together, or they would vouch for each other.
    fingerprints = np.zeros(len(rows))
    for column in rows.columns:
        fingerprints += random.normal() * column
    distinct, copy_of = np.unique(fingerprints, return_inverse=True)
    if len(distinct) < FEWEST_ROWS_TO_SEARCH or len(distinct) < len(rows) / 20:
        copy_of = np.arange(len(rows))
    if len(rows) < FEWEST_ROWS_TO_SEARCH:
        return []
    folds = grouped_folds(copy_of, N_FOLDS)
    tried = int(np.clip(np.ceil(N_FOLDS * ROWS_TO_HOLD_OUT / len(rows)), 2, N_FOLDS))
    return [(np.argsort(folds == k, kind="stable"), int(np.sum(folds != k))) for k in range(tried)]
