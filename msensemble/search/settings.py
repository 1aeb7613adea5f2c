"""Every setting of a search, and run.toml, where they are kept."""

import re
import tomllib
from collections.abc import Mapping
from dataclasses import asdict, dataclass, fields, replace
from functools import cached_property
from importlib.metadata import version
from math import inf
from numbers import Integral, Real
from pathlib import Path
from types import UnionType
from typing import Any, Self, get_args, get_origin

import tomli_w

from ..calibration.calibrant_lists import read_calibrants
from ..errors import InputError, unknown_name
from ..io.files import naming, read_text
from ..peptides.digestion import Digestion
from ..peptides.enzymes import enzyme_name

RUN_FORMAT = 2
ION_SPELLINGS = {
    "MH+": ("m+h", "m+h+", "mh", "positive"),
    "M": ("mr", "neutral"),
    "M-H-": ("m-h", "negative"),
}
OPEN_SETTINGS = ("average_masses", "ion", "fixed", "missed_cleavages")
STORED_MODEL = "details/model.msmodel"  # where a result folder keeps a model that has no other file


@dataclass(frozen=True)
class Settings:
    """docs/identification.md explains each. Values are checked. None is to be worked out."""

    spectra: tuple[str, ...] = ()
    fasta: tuple[str, ...] = ()
    scorer: str = "intensity"
    model: str = "maldi"
    picker: str = "pyopenms"
    replicates: str = ""
    enzyme: str = Digestion.enzyme
    semi_specific: bool = Digestion.semi_specific
    missed_cleavages: int | None = None
    fixed: tuple[str, ...] | None = None
    variable: tuple[str, ...] = Digestion.variable
    max_variable: int = Digestion.max_variable
    methionine_loss: bool = Digestion.methionine_loss
    mass_range: tuple[float, float] = Digestion.mass_range
    average_masses: bool | None = None
    ion: str | None = None
    protein_mass: tuple[float, float] = (0.0, inf)  # kDa
    organism: tuple[str, ...] = ()
    tolerance: float = 0.0  # ppm; 0 follows the calibration achieved
    calibrants: tuple[float, ...] = ()
    average_calibrants: tuple[float, ...] = ()  # take their place in a search of average masses
    contaminants: bool = True
    plate_background: bool = True
    max_components: int = 3
    fdr: float = 0.01
    threads: int = -1

    def __post_init__(self) -> None:
        enzymes = _typed("enzyme", self.enzyme, tuple[str, ...])
        object.__setattr__(self, "enzyme", enzyme_name(enzymes))
        for field in fields(self):
            object.__setattr__(
                self, field.name, _typed(field.name, getattr(self, field.name), field.type)
            )
        for name, exact in asdict(self.digestion).items():
            if getattr(self, name) is not None:
                object.__setattr__(self, name, exact)
        if self.ion is not None:
            object.__setattr__(self, "ion", _ion_name(self.ion))
        rules = {
            "no protein database was given; name one with --fasta, or fasta= in Python": self.fasta,
            "tolerance must be 0 to 2000 ppm": 0 <= self.tolerance <= 2000,
            "fdr must be a share between 0 and 1": 0 < self.fdr < 1,
            "max_components must be 1, 2 or 3": 1 <= self.max_components <= 3,
            "protein_mass must rise": self.protein_mass[0] < self.protein_mass[1],
            "calibrants must be positive masses": all(
                0 < mz < inf for mz in self.calibrants + self.average_calibrants
            ),
            "threads must not be 0": self.threads,
        }
        for rule, holds in rules.items():
            if not holds:
                raise InputError(rule)

    @cached_property
    def digestion(self) -> Digestion:
        """With the usual value of whatever is open."""
        given = {field.name: getattr(self, field.name) for field in fields(Digestion)}
        if self.fixed is None:
            variable = Digestion(fixed=(), variable=self.variable, max_variable=0).variable
            given["fixed"] = tuple(name for name in Digestion.fixed if name not in variable)
        return Digestion(**{name: value for name, value in given.items() if value is not None})

    def with_defaults(self, average_masses: bool, ion: str | None) -> Self:
        """With nothing left open."""
        return replace(
            self,
            average_masses=average_masses,
            ion=ion or "MH+",
            fixed=self.digestion.fixed,
            missed_cleavages=self.digestion.missed_cleavages,
        )

    @classmethod
    def from_options(cls, options: dict[str, Any]) -> Self:
        known = [field.name for field in fields(cls)]
        if strangers := set(options) - set(known):
            raise unknown_name("setting", min(strangers), known)
        return cls(**options)

    def to_toml(self, found: Mapping[str, Any] | None = None) -> str:
        """`found` is what the search worked out. It is for the reader, and sets nothing."""
        stated = {name: "auto" if value is None else value for name, value in asdict(self).items()}
        about = {"format": RUN_FORMAT, "written_by": f"msensemble {version('msensemble')}"}
        return tomli_w.dumps(about | stated | ({"found": found} if found else {}))


def calibrant_options(options: dict[str, Any], folder: Path = Path()) -> dict[str, list[float]]:
    """With masses in the place of lists, of both kinds if a list has both."""
    calibrants = read_calibrants(options.get("calibrants", ()), folder)
    masses = {"calibrants": [calibrant.mz for calibrant in calibrants]}
    if any(calibrant.average_mz for calibrant in calibrants):
        masses["average_calibrants"] = [each.average_mz or each.mz for each in calibrants]
    return masses


def read_run_file(path: Path) -> dict[str, Any]:
    """The settings that a run.toml states. Its relative paths start at its own folder."""
    with naming(path):
        try:
            options = tomllib.loads(read_text(path))
        except tomllib.TOMLDecodeError as error:
            raise InputError(f"this is not TOML ({error})") from None
        options.pop("written_by", None)
        options.pop("found", None)
        if _typed("format", options.pop("format", RUN_FORMAT), int) > RUN_FORMAT:
            raise InputError("a later release wrote it; upgrade msensemble")
        for name in {"spectra", "fasta"} & options.keys():
            options[name] = [
                str(path.parent / p) for p in _typed(name, options[name], tuple[str, ...])
            ]
        if (model := path.parent / str(options.get("model", ""))).is_file():
            options["model"] = str(model)
        options |= calibrant_options(options, path.parent)
        Settings.from_options({"fasta": "given later", **options})
        return options


def _ion_name(text: str) -> str:
    key = re.sub(r"[\s\[\]]", "", text.lower().replace("−", "-"))
    for name, spellings in ION_SPELLINGS.items():
        if key in (name.lower(), *spellings):
            return name
    raise unknown_name("ion", text, ION_SPELLINGS)


def _typed(name: str, value: Any, kind: Any) -> Any:
    """The value as its setting's type. One item stands for a list of one."""
    if get_origin(kind) is UnionType:
        given = value if isinstance(value, list | tuple) else [value]
        is_open = value is None or [str(word).lower() for word in given] == ["auto"]
        return None if is_open else _typed(name, value, get_args(kind)[0])
    if get_origin(kind) is tuple:
        item, second = get_args(kind)
        items = (
            [value]
            if isinstance(value, str | Real) or not hasattr(value, "__iter__")
            else list(value)
        )
        if second is not Ellipsis and len(items) != 2:
            raise InputError(f"{name} must be two numbers, not {value!r}")
        return tuple(_typed(name, one, item) for one in items)
    accepted, words = {
        str: (str, "text"),
        bool: (bool, "true or false"),
        int: (Integral, "a whole number"),
        float: (Real, "a number"),
    }[kind]
    if not isinstance(value, accepted) or isinstance(value, bool) != (kind is bool):
        raise InputError(f"{name} must be {words}, not {value!r}")
    return kind(value)
