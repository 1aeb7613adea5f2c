from ..arrays import Floats

def find_envelopes(
    mz: Floats,
    height: Floats,
    noise: Floats,
    limit: Floats,
    tolerance: Floats,
    patterns: Floats,
    mass_step: float,
) -> Floats: ...
