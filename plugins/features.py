"""Ways to describe a peptide by numbers."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from msensemble import (
    AMINO_ACIDS,
    FeatureExtractor,
    Floats,
    Peptides,
    State,
    hookimpl,
    letter_table,
    residue_masses,
)

GAS_CONSTANT_TIMES_500_K = 8.314462618e-3 * 500  # kJ/mol


def indicator(letters: str) -> Floats:
    return letter_table(dict.fromkeys(letters, 1))


def scale_table(codes: Sequence[str]) -> Floats:
    """Columns of AAindex1, by letter."""
    from aaindex import aaindex1

    scales = [aaindex1[code]["values"] for code in codes]
    return letter_table({r: [scale[r] for scale in scales] for r in AMINO_ACIDS})


def basicity_table() -> Floats:
    """exp(E / RT) of each backbone site, plus that of the side chain to its right."""
    import pyopenms

    residues = {r: pyopenms.ResidueDB().getResidue(r) for r in AMINO_ACIDS}
    left = letter_table({r: x.getBackboneBasicityLeft() for r, x in residues.items()})
    right = letter_table({r: x.getBackboneBasicityRight() for r, x in residues.items()})
    side = letter_table({r: x.getSideChainBasicity() for r, x in residues.items()})
    left[0], right[0] = 916.84, -95.82  # the termini
    backbone = np.exp((left[:, None] + right) / GAS_CONSTANT_TIMES_500_K)
    return backbone + np.exp(side / GAS_CONSTANT_TIMES_500_K)


def gb500(peptides: Peptides, table: Floats) -> Floats:
    """Gas-phase basicity at 500 K, in kJ/mol."""
    return GAS_CONSTANT_TIMES_500_K * np.log(peptides.sum_bonds(table))


class TabulatedFeatures:
    """Saves its look-up tables, so that a model outlives changes in their sources."""

    def build_tables(self) -> dict[str, Floats]:
        raise NotImplementedError

    @cached_property
    def tables(self) -> dict[str, Floats]:
        return self.build_tables()

    def get_state(self) -> State:
        return State(arrays=self.tables)

    def set_state(self, state: State) -> None:
        state.require_version(1)
        self.tables = state.arrays


class HeurFeatures(TabulatedFeatures):
    """The 18 features of OpenMS's predictor: counts, mass, basicity and ten AAindex sums."""

    counted = "RFHMQY"
    scales = (
        *("ARGP820102", "FAUJ880111", "FINA770101", "KHAG800101", "NADH010106"),
        *("NADH010107", "OOBM850104", "ROBB760107", "VASM830103", "WILM950102"),
    )
    names = (*counted, "mass", "GB500", *scales)

    def build_tables(self) -> dict[str, Floats]:
        masses = residue_masses(average=True)
        columns = [*map(indicator, self.counted), letter_table(masses), scale_table(self.scales)]
        return {
            "sums": np.column_stack(columns),
            "water": np.array([masses["water"]]),
            "basicity": basicity_table(),
        }

    def transform(self, peptides: Peptides) -> Floats:
        sums = peptides.sum_residues(self.tables["sums"])
        sums[:, 6] += self.tables["water"]
        return np.insert(sums, 7, gb500(peptides, self.tables["basicity"]), axis=1)


class AAIndexFeatures(TabulatedFeatures):
    """Sums of every complete AAindex1 scale, with length, mass and residue classes."""

    classes = (
        ("acidic", "DE"),
        ("basic", "HKR"),
        ("polar", "CDEHKNQRSTY"),
        ("aliphatic", "AILV"),
        ("arginine", "R"),
    )

    @cached_property
    def scales(self) -> list[str]:
        from aaindex import aaindex1

        return [c for c in aaindex1.record_codes() if None not in aaindex1[c]["values"].values()]

    @property
    def names(self) -> list[str]:
        classes = [name for name, _ in self.classes]
        return [*self.scales, "length", "mass", *classes, *(f"{c} fraction" for c in classes)]

    def build_tables(self) -> dict[str, Floats]:
        masses = residue_masses()
        columns = [scale_table(self.scales), indicator(AMINO_ACIDS), letter_table(masses)]
        columns += [indicator(letters) for _, letters in self.classes]
        return {"sums": np.column_stack(columns), "water": np.array([masses["water"]])}

    def transform(self, peptides: Peptides) -> Floats:
        sums = peptides.sum_residues(self.tables["sums"])
        sums[:, len(self.scales) + 1] += self.tables["water"]
        fractions = sums[:, -len(self.classes) :] / sums[:, [len(self.scales)]]
        return np.hstack([sums, fractions])

    def get_state(self) -> State:
        return State(values={"scales": self.scales}, arrays=self.tables)

    def set_state(self, state: State) -> None:
        super().set_state(state)
        self.scales = state.values["scales"]


@hookimpl
def msensemble_feature_extractors() -> dict[str, type[FeatureExtractor]]:
    return {"heur": HeurFeatures, "aaindex": AAIndexFeatures}
