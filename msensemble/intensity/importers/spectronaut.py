"""Spectronaut's report in long form."""

import re

import pandas as pd

from .export_format import ExportFormat


def _notation(sequences: pd.Series, _: pd.Series) -> pd.Series:
    """Older releases give a modification as its elements: C[+C2+H3+N+O]."""

    def as_mass(found: re.Match[str]) -> str:
        import pyopenms

        terms = re.findall(r"([-+])([A-Z][a-z]?\d*)", found[0])
        weights = (
            int(f"{s}1") * pyopenms.EmpiricalFormula(atoms).getMonoWeight() for s, atoms in terms
        )
        return f"[{sum(weights):+.4f}]"

    return sequences.str.replace(r"\[(?:[-+](?:[CHNOPS]|Se|Na)\d*)+\]", as_mass, regex=True)


REPORT = ExportFormat(
    name="Spectronaut",
    signature=("rfilename", "egmodifiedsequence"),
    sequence=("egmodifiedsequence",),
    protein=("pgproteingroups", "pgproteinaccessions"),
    intensity=("fgquantity", "egtotalquantitysettings"),
    run=("rfilename",),
    precursor=("fgcharge", "egprecursorid"),
    q_value=("egqvalue",),
    notation=_notation,
)
