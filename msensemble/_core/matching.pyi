from ..arrays import Floats, Ints

def error_density(errors: Floats, scales: Floats) -> Floats: ...
def shortlist(
    form_mz: Floats,
    form_protein: Ints,
    form_odds: Floats,
    log_none_seen: Floats,
    abundances: Floats,
    peak_mz: Floats,
    first: Ints,
    last: Ints,
    scales: Floats,
    chance: Floats,
    length: int,
) -> tuple[Ints, Ints, Ints, Ints, Ints]: ...
def fit_lines(
    n_hits: Ints,
    peak: Ints,
    error: Floats,
    weight: Floats,
    x: Floats,
    scale: Floats,
    prior_covariance: Floats,
) -> tuple[Floats, Floats, Floats]: ...
