"""The options that say how proteins are digested. Each is named as its field of `Digestion`.

None stands for an option that was not typed, so that a run.toml or the command's default applies.
"""

from typing import Annotated, Any

import typer


def _option(help: str, metavar: str | None = None) -> Any:
    return typer.Option(help=help, metavar=metavar, show_default=False)


Enzyme = Annotated[
    list[str] | None, _option("Repeat it for several in one digest. [default: Trypsin]", "NAME")
]
SemiSpecific = Annotated[bool | None, _option("Let one end of a peptide be anywhere.")]
MissedCleavages = Annotated[int | None, _option("[default: 1, or 2 if the data show it]", "N")]
_FIXED = "A name, '+57.02 (C)' or 'none'; repeatable."
Fixed = Annotated[list[str] | None, _option(f"{_FIXED} [default: Carbamidomethyl (C)]", "MOD")]
FixedOrFound = Annotated[
    list[str] | None, _option(f"{_FIXED} [default: cysteine as the data show it]", "MOD")
]
Variable = Annotated[
    list[str] | None,
    _option("Likewise; see 'msensemble modifications'. [default: Oxidation (M)]", "MOD"),
]
MaxVariable = Annotated[int | None, _option("On one peptide. [default: 5]", "N")]
MethionineLoss = Annotated[
    bool | None, _option("Also try each protein without its first M. [default: on]")
]
MassRange = Annotated[tuple[float, float] | None, _option("m/z. [default: 700 4000]", "LOW HIGH")]
AverageMasses = Annotated[bool | None, _option("For linear-mode spectra.")]
AverageMassesOrFound = Annotated[
    bool | None, _option("For linear-mode spectra. [default: from the data]")
]
