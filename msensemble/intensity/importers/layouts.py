"""The peptide tables of other programs, each recognised by its columns.

Column names are keys: in lower case, without anything but letters and digits.
"""

import re
from collections.abc import Callable
from dataclasses import dataclass

import pandas as pd


@dataclass(frozen=True)
class Layout:
    name: str
    signature: tuple[str, ...]  # columns that it always has
    sequence: tuple[str, ...]  # here and below, the first column that is present counts
    protein: tuple[str, ...]
    intensity: tuple[str, ...]  # patterns; each column that matches is a run
    run: tuple[str, ...] = ()
    precursor: tuple[str, ...] = ()  # where rows repeat one measurement, what tells those apart
    q_value: tuple[str, ...] = ()
    # From the columns of sequences and modifications to a notation that we read.
    notation: Callable[[pd.Series, pd.Series], pd.Series] | None = None
    lists_unseen: bool = False  # if not, a missing intensity says nothing


def _alphapept(sequences: pd.Series, _: pd.Series) -> pd.Series:
    """Lower-case codes stand before their residue."""
    titles = {"ox": "Oxidation", "c": "Carbamidomethyl", "p": "Phospho", "deam": "Deamidated"}
    acetylated = sequences.str.replace(r"^a(?!m)", "(Acetyl)", regex=True)
    return acetylated.str.replace(
        r"(?<![(a-z])(?<!\(A)([a-z]+)([A-Z])",
        lambda found: f"{found[2]}({titles.get(found[1], found[1])})",
        regex=True,
    )


def _fragpipe(sequences: pd.Series, _: pd.Series) -> pd.Series:
    return sequences.str.replace(r"[nc](?=\[)", "", regex=True)


def _spectronaut(sequences: pd.Series, _: pd.Series) -> pd.Series:
    """Older releases give a modification as its elements: C[+C2+H3+N+O]."""

    def as_mass(found: re.Match[str]) -> str:
        import pyopenms

        terms = re.findall(r"([-+])([A-Z][a-z]?\d*)", found[0])
        weights = (
            int(f"{s}1") * pyopenms.EmpiricalFormula(atoms).getMonoWeight() for s, atoms in terms
        )
        return f"[{sum(weights):+.4f}]"

    return sequences.str.replace(r"\[(?:[-+](?:[CHNOPS]|Se|Na)\d*)+\]", as_mass, regex=True)


def _placed(sequence: str, labels: list[tuple[int, str]]) -> str:
    for position, label in sorted(labels, reverse=True):
        sequence = f"{sequence[:position]}[{label}]{sequence[position:]}"
    return sequence


def _proteome_discoverer(sequences: pd.Series, modifications: pd.Series) -> pd.Series:
    """From "2xCarbamidomethyl [C11; C24]; 1xAcetyl [N-Term]". An unplaced site is its first."""

    def place(annotated: str, listed: str) -> str:
        sequence, labels = re.sub(r"\[.*?\]|\.", "", annotated).upper(), []
        for count, title, sites in re.findall(r"(\d+)x(.+?) \[(.*?)\]", listed):
            places = [site.strip() for site in sites.split(";")]
            for site in (places + places[-1:] * int(count))[: int(count)]:
                number = re.match(r"[A-Z](\d+)", site)
                unplaced = max(
                    sequence.find(letter) for letter in re.findall(r"[A-Z]", site) or "?"
                )
                terminus = {"N-Term": 0, "C-Term": len(sequence)}.get(site[:6], unplaced + 1)
                labels.append((int(number[1]) if number else terminus, title))
        return _placed(sequence, labels)

    return pd.Series(map(place, sequences, modifications), sequences.index)


def _mztab(sequences: pd.Series, modifications: pd.Series) -> pd.Series:
    """From "1-UNIMOD:4,2-UNIMOD:4"."""

    def place(sequence: str, listed: str) -> str:
        found = re.findall(r"(\d+)[^,-]*-(UNIMOD:\d+)", re.sub(r"\[.*?\]", "", listed))
        return _placed(sequence, [(int(position), label) for position, label in found])

    return pd.Series(map(place, sequences, modifications), sequences.index)


MAXQUANT_PROTEIN = ("leadingrazorprotein", "proteins")
IDENTIFY = Layout(
    "msensemble identify",
    ("identified", "matched", "hidden", "observedmz"),
    ("sequence",),
    ("protein",),
    ("intensity",),
    ("spectrum",),
    lists_unseen=True,
)
LAYOUTS = (
    IDENTIFY,
    Layout(
        "MaxQuant evidence",
        ("rawfile", "modifiedsequence", "proteins"),
        ("modifiedsequence",),
        MAXQUANT_PROTEIN,
        ("intensity",),
        ("experiment", "rawfile"),
    ),
    Layout(
        "MaxQuant peptides",
        ("sequence", "proteins", "uniquegroups"),
        ("sequence",),
        MAXQUANT_PROTEIN,
        ("intensity.+", "intensity"),
    ),
    Layout(
        "FragPipe",
        ("peptidesequence", "prevaa", "protein"),
        ("modifiedsequence", "peptidesequence"),
        ("protein",),
        (".*(?<!maxlfq)intensity",),
        notation=_fragpipe,
    ),
    Layout(
        "DIA-NN",
        ("precursorquantity", "modifiedsequence"),
        ("modifiedsequence",),
        ("proteingroup", "proteinids"),
        ("precursorquantity",),
        ("run", "filename"),
        q_value=("qvalue",),
    ),
    Layout(
        "Sage",
        ("peptide", "proteins", "spectralangle"),
        ("peptide",),
        ("proteins",),
        ("(?!(peptide|charge|proteins|qvalue|score|spectralangle)$).+",),
        q_value=("qvalue",),
    ),
    Layout(
        "Spectronaut",
        ("rfilename", "egmodifiedsequence"),
        ("egmodifiedsequence",),
        ("pgproteingroups", "pgproteinaccessions"),
        ("fgquantity", "egtotalquantitysettings"),
        ("rfilename",),
        precursor=("fgcharge", "egprecursorid"),
        q_value=("egqvalue",),
        notation=_spectronaut,
    ),
    Layout(
        "Proteome Discoverer",
        ("masterproteinaccessions", "modifications"),
        ("sequence", "annotatedsequence"),
        ("masterproteinaccessions",),
        (r"abundancef\d+.*", r"abundancesnormalizedf\d+.*"),
        notation=_proteome_discoverer,
    ),
    Layout(
        "AlphaPept",
        ("sequencenaked", "shortname"),
        ("sequence",),
        ("proteingroup", "protein"),
        ("ms1intsumapexdn", "ms1intsumapex", "ms1intsum", "intsum"),
        ("shortname",),
        notation=_alphapept,
    ),
    Layout(
        "mzTab",
        ("peh", "sequence", "accession", "modifications"),
        ("sequence",),
        ("accession",),
        (r"peptideabundanceassay\d+", r"peptideabundancestudyvariable\d+"),
        notation=_mztab,
    ),
    Layout(
        "plain table",
        (),
        ("modifiedsequence", "sequence", "peptide", "peptidesequence"),
        ("protein", "proteins", "accession", "proteinid", "proteinaccession"),
        ("intensity", "intensity.+", "abundance", "area", "peakarea", "height"),
        ("spectrum", "run", "sample", "spot"),
        lists_unseen=True,
    ),
)

# Rows to drop, in any layout: by cause, the flag columns, and what marks a protein's name.
UNWANTED = {
    "decoys": (
        ("reverse", "decoy", "egisdecoy", "optglobalcvms1002217decoypeptide"),
        r"(?i)^(?:\d+/)?(?:(?:sp|tr)\|)?(?:rev|reversed?|decoy|xxx)_",
    ),
    "contaminants": (
        ("potentialcontaminant", "contaminant"),
        r"(?i)(?:^|[;,|/\s])(?:con__|cont_|contam_|contaminant_|crap[-_])",
    ),
}
