from ..arrays import Bools, Floats, Ints

def cleavage_sites(residues: Ints, table: Bools) -> Bools: ...
def cut_proteins(
    residues: Ints,
    borders: Ints,
    is_end: Bools,
    masses: Floats,
    lightest: float,
    heaviest: float,
    most_missed: int,
    methionine_loss: bool,
    semi_specific: bool,
) -> tuple[Ints, Ints, Ints, Ints, Floats]: ...
def count_letters(residues: Ints, starts: Ints, ends: Ints, letter: int, other: int) -> Ints: ...

class FormLister:
    def __init__(
        self,
        shifts: Floats,
        site: Ints,
        waits_for: Bools,
        max_variable: int,
        lowest: float,
        highest: float,
    ) -> None: ...
    def forms(self, mz: Floats, places: Ints) -> tuple[Ints, Floats, Ints]: ...
