from ..arrays import Floats, Ints

def error_density(errors: Floats, scales: Floats) -> Floats: ...
def spans(
    mz: Floats, first_in_cell: Ints, cells_per_da: float, low: Floats, high: Floats
) -> Ints: ...
def shortlist(
    form_mz: Floats,
    form_protein: Ints,
    form_share: Floats,
    allowed: Ints,
    peak_mz: Floats,
    first: Ints,
    last: Ints,
    scales: Floats,
    gains: Floats,
    length: int,
    room: int,
    factors: Floats = ...,
    priors: Floats = ...,
) -> tuple[Ints, Ints, Ints, Ints]: ...
def fit_lines(
    n_hits: Ints,
    peak: Ints,
    error: Floats,
    weight: Floats,
    x: Floats,
    scale: Floats,
    prior_covariance: Floats,
) -> tuple[Floats, Floats, Floats]: ...
def weigh_forms(
    first: Ints,
    last: Ints,
    form_mz: Floats,
    form_odds: Floats,
    form_kind: Ints,
    trust: float,
    by_kind: Floats,
    by_mz: Floats,
    mz_step: float,
    grid: Floats,
    shifts: Floats,
    rates: Floats,
    least_odds: float,
    peak_mz: Floats,
    noise: Floats,
) -> tuple[Floats, Floats, Floats]: ...
