"""Ways to describe a peptide by numbers."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from msensemble.plugin import (
    AMINO_ACIDS,
    BondTable,
    FeatureExtractor,
    Floats,
    Peptides,
    State,
    hookimpl,
    letter_table,
    residue_masses,
)

GAS_CONSTANT_TIMES_500_K = 8.314462618e-3 * 500  # kJ/mol
ARGININE_BASICITY = 1000.0  # taken off every energy, so that its exponential fits a float32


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
    # pyopenms 3.6 has cysteine's two values exchanged, which would add 880 kJ/mol to a site.
    left, right = np.maximum(left, right), np.minimum(left, right)
    left[0], right[0] = 916.84, -95.82  # the termini
    energies = np.array(np.broadcast_arrays(left[:, None] + right, side)) - ARGININE_BASICITY
    shares = np.exp(energies / GAS_CONSTANT_TIMES_500_K).sum(axis=0)
    return np.maximum(shares, 1e-30).astype(np.float32)  # denormal floats are slow


def gb500(basicity_sums: Floats) -> Floats:
    """Gas-phase basicity at 500 K, in kJ/mol."""
    return ARGININE_BASICITY + GAS_CONSTANT_TIMES_500_K * np.log(basicity_sums)


class TabulatedFeatures:
    """Saves its names and look-up tables, so that a model outlives changes in their sources."""

    def tabulate(self) -> State:
        raise NotImplementedError

    @cached_property
    def _state(self) -> State:
        return self.tabulate()

    @property
    def names(self) -> list[str]:
        return self._state.values["names"]

    @property
    def tables(self) -> dict[str, Floats]:
        return self._state.arrays

    def get_state(self) -> State:
        return self._state

    def set_state(self, state: State) -> None:
        state.require_version(1)
        self._state = state


class HeurFeatures(TabulatedFeatures):
    """The 18 features of OpenMS's predictor: counts, mass, basicity and ten AAindex sums."""

    counted = "RFHMQY"
    scales = (
        *("ARGP820102", "FAUJ880111", "FINA770101", "KHAG800101", "NADH010106"),
        *("NADH010107", "OOBM850104", "ROBB760107", "VASM830103", "WILM950102"),
    )

    def tabulate(self) -> State:
        masses = residue_masses(average=True)
        columns = [*map(indicator, self.counted), letter_table(masses), scale_table(self.scales)]
        tables = {
            "sums": np.column_stack(columns),
            "water": np.array([masses["water"]]),
            "basicity": basicity_table(),
        }
        return State(
            values={"names": [*self.counted, "mass", "GB500", *self.scales]}, arrays=tables
        )

    def transform(self, peptides: Peptides) -> Floats:
        sums = peptides.sum_residues(self.tables["sums"])
        sums[:, 6] += self.tables["water"]
        return np.insert(sums, 7, gb500(peptides.sum_bonds(self.tables["basicity"])), axis=1)


class AAIndexFeatures(TabulatedFeatures):
    """Sums of every complete AAindex1 scale, with length, mass and residue classes."""

    classes = (
        ("acidic", "DE"),
        ("basic", "HKR"),
        ("polar", "CDEHKNQRSTY"),
        ("aliphatic", "AILV"),
        ("arginine", "R"),
    )

    def tabulate(self) -> State:
        from aaindex import aaindex1

        scales = [c for c in aaindex1.record_codes() if None not in aaindex1[c]["values"].values()]
        masses = residue_masses()
        columns = [indicator(letters) for _, letters in self.classes]
        columns += [indicator(AMINO_ACIDS), letter_table(masses), scale_table(scales)]
        classes = [name for name, _ in self.classes]
        names = [*classes, "length", "mass", *scales, *(f"{c} fraction" for c in classes)]
        tables = {"sums": np.column_stack(columns), "water": np.array([masses["water"]])}
        return State(values={"names": names}, arrays=tables)

    def transform(self, peptides: Peptides) -> Floats:
        sums = peptides.sum_residues(self.tables["sums"])
        sums[:, 6] += self.tables["water"]
        return np.hstack([sums, sums[:, :5] / sums[:, [5]]])


def bonds(left: str, right: str) -> Floats:
    """Counts bonds between the letters. "." is any residue, "-" a terminus."""
    sides = [side.replace(".", AMINO_ACIDS).replace("-", "\0") for side in (left, right)]
    return np.outer(*map(indicator, sides))


class CompositionFeatures(TabulatedFeatures):
    """Composition, termini, charge, retention, cleavage context and modifications."""

    scales = (
        *("retention (WILM950102)", "retention (MEEJ800102)", "retention (GUOD860101)"),
        *("hydropathy (KYTJ820101)", "hydrophilicity (PARJ860101)"),
        *("helix (CHOP780201)", "sheet (CHOP780202)"),
    )
    pairs = ("N G", "D GP", "KR P", "DE DE", "FILVWY FILVWY", "AFILVWY P")
    n_positions = 3

    def bond_columns(self) -> dict[str, Floats]:
        any_bond, before_cut = bonds(".-", "."), AMINO_ACIDS.replace("P", "")
        mass = any_bond * letter_table(residue_masses())
        scales = {name: scale_table([name.strip(")").split("(")[1]])[:, 0] for name in self.scales}
        return {
            "unoxidised M": bonds(".-", "M"),
            "oxidised M": 0 * any_bond,
            "other modifications": 0 * any_bond,
            "GB500": basicity_table(),
            "log length": any_bond,
            "mass": mass,
            "mass for each charge": mass,
            "net charge": bonds(".-", "HKR") - bonds(".-", "DE"),
            **{f"has {letter}": bonds(".-", letter) for letter in "RHM"},
            "basic": bonds(".-", "HKR"),
            "aromatic": bonds(".-", "FWY"),
            "acidic": bonds(".-", "DE"),
            "aliphatic": bonds(".-", "ILV"),
            "ends in R": bonds("R", "-"),
            "ends in K": bonds("K", "-"),
            "missed cleavages": bonds("KR", before_cut),
            "missed R": bonds("R", before_cut),
            "missed before acid": bonds("KR", "DE"),
            "acid before K or R": bonds("DE", "KR"),
            "missed at an end": bonds("-KR", "KR"),
            "starts with Q": bonds("-", "Q"),
            "starts hydrophobic": bonds("-", "FILMVWY"),
            **{letter: bonds(".-", letter) for letter in AMINO_ACIDS.replace("M", "")},
            **{pair.replace(" ", " before "): bonds(*pair.split()) for pair in self.pairs},
            **{name: any_bond * scale for name, scale in scales.items()},
            **{f"mean {name}": any_bond * scale for name, scale in scales.items()},
        }

    def tabulate(self) -> State:
        columns = self.bond_columns()
        at = {name: number for number, name in enumerate(columns)}
        steps = [
            *(("divide", at[f"mean {name}"], at["log length"], 0) for name in self.scales),
            ("divide", at["mass for each charge"], at["basic"], 1),
            ("log", at["log length"], 1, 0),
            ("log", at["GB500"], GAS_CONSTANT_TIMES_500_K, ARGININE_BASICITY),
            *(("cap", at[f"has {letter}"], 1, 0) for letter in "RHM"),
        ]
        codes = {"retention": "WILM950102", "helix": "CHOP780201", "volume": "BIGC670101"}
        traits = {name: scale_table([code])[:, 0] for name, code in codes.items()}
        traits |= {letters: indicator(letters) for letters in ("DE", "HKR", "P", "G")}
        places = range(1, self.n_positions + 1)
        names = [*columns, *(f"{trait} at {place}" for place in places for trait in traits)]
        by_letter = np.stack(list(traits.values()), axis=1, dtype=np.float32)
        tables = {
            "bonds": np.stack(list(columns.values()), axis=2, dtype=np.float32),
            "positions": np.array([by_letter] * self.n_positions),
        }
        return State(values={"names": names, "steps": steps}, arrays=tables)

    def steps(self) -> list[Sequence[Any]]:
        return self.get_state().values["steps"]

    @cached_property
    def _table(self) -> BondTable:
        return BondTable(self.tables["bonds"], self.tables["positions"], self.steps())

    def transform(self, peptides: Peptides) -> Floats:
        features = self._table.apply(peptides)
        for name, counts in peptides.modifications.items():
            if name == "Oxidation (M)":
                features[:, 0] -= counts
                features[:, 1] = counts
            elif name != "Carbamidomethyl (C)":  # usually fixed, and so left unwritten
                features[:, 2] += counts
        return features


class EndSum(NamedTuple):
    """A feature that adds up a value for each letter, at some distances from a peptide's ends."""

    values: Floats  # a `letter_table`
    # The weight of each distance. "before" and "after" lie outside the peptide.
    before: Sequence[float] = ()
    first: Sequence[float] = ()
    last: Sequence[float] = ()
    after: Sequence[float] = ()


def only(*places: int) -> list[float]:
    """Weights of 1 for these places, where 1 is the residue next to the end."""
    return [float(place in places) for place in range(1, max(places) + 1)]


class ContextFeatures(CompositionFeatures):
    """Composition, with the residues around both cleavage sites and the place in the protein.

    A peptide that comes without its protein gets the flanks of an average one.
    """

    reach = 20  # residues on either side; a longer reach gained nothing in cross-validation

    def end_sums(self) -> dict[str, EndSum]:
        hydropathy, terminus = scale_table(["KYTJ820101"])[:, 0], indicator("\0")
        sums = {
            "protein N-terminus": EndSum(terminus, before=only(1)),
            "protein C-terminus": EndSum(terminus, after=only(1)),
            "follows R": EndSum(indicator("R"), before=only(1)),
        }
        near = {"KR": indicator("KR"), "DE": indicator("DE"), "hydropathy": hydropathy}
        for name, values in near.items():
            sums |= {f"{name} {at} before": EndSum(values, before=only(at)) for at in (2, 3)}
            sums |= {f"{name} {at} after": EndSum(values, after=only(at)) for at in (1, 2)}
        for letters in ("KR", "DE"):
            sums[f"{letters} 2 to 6 before"] = EndSum(near[letters], before=only(2, 3, 4, 5, 6))
            sums[f"{letters} 1 to 5 after"] = EndSum(near[letters], after=only(1, 2, 3, 4, 5))
        sums["P 2 before"] = EndSum(indicator("P"), before=only(2))
        sums["P 2 after"] = EndSum(indicator("P"), after=only(2))

        # Summed over the residues up to the terminus, these steps give log(1 + distance).
        log_steps, any_residue = (
            np.diff(np.log1p(range(self.reach + 1))).tolist(),
            indicator(AMINO_ACIDS),
        )
        sums["log distance to N-terminus"] = EndSum(any_residue, before=log_steps)
        sums["log distance to C-terminus"] = EndSum(any_residue, after=log_steps)
        window = [0.5 / self.reach] * self.reach
        around = {"hydropathy": hydropathy, "C": indicator("C"), "KR": indicator("KR")}
        for name, values in around.items():
            sums[f"{name} around"] = EndSum(values, before=window, after=window)

        inside = {"DE": indicator("DE"), "P": indicator("P"), "hydropathy": hydropathy}
        for name, values in inside.items():
            sums |= {f"{name} {at} from the end": EndSum(values, last=only(at)) for at in (2, 3)}
        for letters in ("C", "E", "M", "ST"):
            sums[f"starts with {letters}"] = EndSum(indicator(letters), first=only(1))
        return sums

    def tabulate(self) -> State:
        own, sums = super().tabulate(), self.end_sums()
        tables = {}
        for side in ("before", "first", "last", "after"):
            weights = [getattr(feature, side) for feature in sums.values()]
            tables[side] = np.zeros((max(map(len, weights)), 128, len(sums)), np.float32)
            for column, (feature, at) in enumerate(zip(sums.values(), weights, strict=True)):
                tables[side][: len(at), :, column] = np.outer(at, feature.values)
        # The average flanks: any residue anywhere, but K or R before the peptide.
        anywhere, cut = indicator(AMINO_ACIDS) / len(AMINO_ACIDS), indicator("KR") / 2
        outside = np.concatenate([tables["before"][1:], tables["after"]]).sum(axis=0)
        tables["unknown_flanks"] = (anywhere @ outside + cut @ tables["before"][0]).astype("f4")
        values = {**own.values, "names": [*own.values["names"], *sums]}
        return State(values=values, arrays={**own.arrays, **tables})

    @cached_property
    def _table(self) -> BondTable:
        ends = dict(self.tables)
        bonds, positions = ends.pop("bonds"), ends.pop("positions")
        return BondTable(bonds, positions, self.steps(), ends)


@hookimpl
def msensemble_feature_extractors() -> dict[str, type[FeatureExtractor]]:
    return {
        "heur": HeurFeatures,
        "aaindex": AAIndexFeatures,
        "composition": CompositionFeatures,
        "context": ContextFeatures,
    }
