from ..arrays import Bools, Floats, Ints

INSTRUCTION_SET: str
GROUP: int
OPERATIONS: tuple[str, ...]

class EndFeatures:
    def __init__(
        self, before: Floats, first: Floats, last: Floats, after: Floats, unknown_flanks: Floats
    ) -> None: ...

class BondFeatures:
    def __init__(
        self, bonds: Floats, positions: Floats, steps: Floats, end_features: EndFeatures | None
    ) -> None: ...
    def of_spans(self, residues: Ints, starts: Ints, ends: Ints) -> Floats: ...

class FeatureSpace:
    def __init__(self, mean: Floats, scale: Floats, knots: Floats, values: Floats) -> None: ...
    def columns(self, X: Floats) -> Floats: ...

class Members:
    def __init__(
        self,
        subspaces: Ints,
        sizes: Ints,
        prototypes: Floats,
        levels: Floats,
        slopes: Floats,
        softness: Floats,
        weights: Floats,
    ) -> None: ...
    def outputs(self, columns: Floats) -> Floats: ...

class Ensemble:
    def __init__(
        self, members: Members, space: FeatureSpace, scale: float, mean: float, line: Floats
    ) -> None: ...
    def predict(self, X: Floats) -> Floats: ...

def in_whole_groups(table: Floats) -> Floats: ...
def usable_instruction_sets() -> list[str]: ...
def train_prototypes(
    rule_name: str,
    X: Floats,
    subspaces: Ints,
    rates: Floats,
    start: Floats,
    steps: Ints,
    orders: Ints,
    step_sizes: Floats,
    widths: Floats,
    exponent: float,
    growth: tuple[float, int, int, float, float] | None,
) -> tuple[Floats, Bools | None]: ...
def train_outputs(
    X: Floats,
    y: Floats,
    subspaces: Ints,
    rates: Floats,
    prototypes: Floats,
    steps: Ints,
    start_levels: Floats,
    start_slopes: Floats,
    own_weight: float,
    ensemble_weights: Floats,
    least_distance: float,
    orders: Ints,
    step_sizes: Floats,
    widths: Floats,
) -> tuple[Floats, Floats]: ...
def solve_members(
    columns: Floats,
    residual: Floats,
    weights: Floats,
    trial_starts: Ints,
    n_trial_rows: int,
    subspaces: Ints,
    sizes: Ints,
    seed_rows: Ints,
    softness: Floats,
    step: float,
    level_ridge: float,
    slope_ridge: float,
    freedom_cost: float,
) -> tuple[Ints, Floats, Floats, Floats, Floats]: ...
def permutation_losses(
    members: Members,
    columns: Floats,
    y: Floats,
    judged: Ints,
    shifts: Floats,
    of_slopes: bool,
    square_weight: float,
) -> Floats: ...
