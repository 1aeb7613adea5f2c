from ..arrays import Floats, Ints

INSTRUCTION_SET: str

def usable_instruction_sets() -> list[str]: ...
def train_som(
    X: Floats,
    subspaces: Ints,
    rates: Floats,
    start: Floats,
    steps: Ints,
    orders: Ints,
    step_sizes: Floats,
    sigmas: Floats,
) -> Floats: ...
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
    sigmas: Floats,
) -> tuple[Floats, Floats]: ...
def predict(
    X: Floats,
    subspaces: Ints,
    prototypes: Floats,
    levels: Floats,
    slopes: Floats,
    member_weights: Floats,
) -> Floats: ...
