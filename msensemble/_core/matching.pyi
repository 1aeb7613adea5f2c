from collections.abc import Iterable

from ..arrays import Floats, Ints

ABUNDANCES: Floats
CLUSTER_SPACING: float
ON_LINE: float
WINDOW: float

class SearchedForms:
    def __init__(self, index: object, cells_per_da: float, allowed: Ints) -> None: ...

class Query:
    def __init__(self, query: object) -> None: ...

class Response:
    def __init__(self, response: object, mz_step: float, grid: Floats) -> None: ...

class Job: ...

class JobList:
    def __init__(self, jobs: Iterable[Job]) -> None: ...
    def work(self) -> None: ...

class Shortlisting(Job):
    def __init__(
        self,
        forms: SearchedForms,
        query: Query,
        response: Response | None,
        shifts: Floats,
        length: int,
        count: int,
        log_unseen: Floats,
        usual_odds: float,
    ) -> None: ...
    def results(
        self,
    ) -> tuple[
        tuple[Ints, Ints, Floats, Floats, Floats],
        tuple[Ints, Ints, Ints, Floats, Floats],
        tuple[Floats, Floats, Floats] | None,
    ]: ...

def error_density(errors: Floats, scales: Floats) -> Floats: ...
def fit_lines(
    n_hits: Ints,
    peak: Ints,
    error: Floats,
    weight: Floats,
    x: Floats,
    scale: Floats,
    prior_covariance: Floats,
) -> tuple[Floats, Floats, Floats]: ...
def comb_density(mz: Floats, uncertainty: Floats) -> Floats: ...
def comb_product(mz: Floats, uncertainty: Floats, factors: Floats) -> Floats: ...
def chance_density(
    mz: Floats, spread: Floats, average_masses: bool, envelope: Floats | None
) -> Floats: ...
def satellite_density(mz: Floats, noise: Floats, shifts: Floats, shares: Floats) -> Floats: ...
def calibrant_line(
    mz: Floats,
    x: Floats,
    noise: Floats,
    spread: Floats,
    chance: Floats,
    prior_covariance: Floats,
    calibrants: Floats,
    odds: Floats,
    odds_in_range: Floats,
) -> tuple[tuple[float, ...], int]: ...
def log_likelihood_ratios(
    regimes: object,
    abundance: Floats,
    log_prior: Floats,
    log_unseen: Floats,
    candidates: object,
    heights: Floats | None,
    weighed: object,
) -> Floats: ...
def best_for_each_peak(candidate: Ints, peak: Ints, merit: Floats) -> Ints: ...
def likeliest_masses(forms: SearchedForms, form: Ints, winner: Ints) -> tuple[Ints, Floats]: ...
def proteins_with_all(forms: SearchedForms, mz: Floats) -> set[int]: ...
def repeated_shares(
    forms: SearchedForms, candidate: Ints, form: Ints, shift: Ints, order: Ints
) -> Floats: ...
