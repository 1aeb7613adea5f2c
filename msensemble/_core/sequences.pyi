from ..arrays import Floats, Ints

def residue_sums(residues: Ints, starts: Ints, ends: Ints, table: Floats) -> Floats: ...
def checksums(residues: Ints, starts: Ints, ends: Ints) -> Ints: ...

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
