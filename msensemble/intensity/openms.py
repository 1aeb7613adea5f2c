"""Puts predictions into pyopenms's identifications and spectra."""

from __future__ import annotations

from collections.abc import Iterable
from numbers import Integral
from typing import Any

import numpy as np
import pyopenms

from ..arrays import Floats, logistic
from ..errors import InputError
from ..peptides.chemistry import PROTON, find_modification, residue_masses
from ..peptides.notation import PeptideError, parse_peptides
from ..peptides.sequences import Peptides, letter_table
from .model import PeptideModel


def annotate(model: PeptideModel, n_jobs: int | None, identifications: Any) -> int:
    if isinstance(identifications, pyopenms.PeptideIdentification):
        identifications = [identifications]
    # pyopenms hands out copies, so each hit and each identification has to be put back.
    copies = list(identifications)
    hits = [identification.getHits() for identification in copies]
    texts = [[hit.getSequence().toString() for hit in own] for own in hits]
    values = _meta_values(model, n_jobs, list({text for own in texts for text in own}))
    for number, identification in enumerate(copies):
        for hit, text in zip(hits[number], texts[number], strict=True):
            for name, value in values.get(text, {}).items():
                hit.setMetaValue(name, value)
        identification.setHits(hits[number])
        if isinstance(identifications, pyopenms.PeptideIdentificationList):
            identifications[number] = identification
    return sum(text in values for own in texts for text in own)


def _meta_values(
    model: PeptideModel, n_jobs: int | None, texts: list[str]
) -> dict[str, dict[str, float]]:
    try:
        peptides = parse_peptides(texts)
    except PeptideError:
        texts = list(filter(_is_readable, texts))
        peptides = parse_peptides(texts)
    outputs = model.predict(peptides, list(model.heads), n_jobs)
    by_head = dict(zip(model.heads, outputs, strict=True))
    columns = {"predicted_log_intensity": by_head["intensity"]}
    if "detectability" in by_head:
        columns["detectability"] = logistic(by_head["detectability"])
    return {
        text: {name: float(column[row]) for name, column in columns.items()}
        for row, text in enumerate(texts)
    }


def _is_readable(text: str) -> bool:
    try:
        parse_peptides([text])
    except PeptideError:
        return False
    return True


def theoretical_spectrum(
    model: PeptideModel, n_jobs: int | None, peptides: Iterable[Any], charge: int
) -> Any:
    if not isinstance(charge, Integral) or charge < 1:
        raise InputError(f"the charge must be a whole number of at least 1, not {charge}")
    given = [peptides] if isinstance(peptides, str | pyopenms.AASequence) else list(peptides)
    parsed = parse_peptides(given)
    mz = _masses(parsed) / charge + PROTON
    order = np.argsort(mz, kind="stable")

    names = pyopenms.StringDataArray()
    names.setName("IonNames")  # as in OpenMS's own theoretical spectra
    for peptide in (given[row] for row in order):
        names.push_back(peptide if isinstance(peptide, str) else peptide.toString())
    spectrum = pyopenms.MSSpectrum()
    (log_intensity,) = model.predict(parsed, ["intensity"], n_jobs)
    spectrum.set_peaks((mz[order], np.exp(log_intensity)[order]))
    spectrum.setStringDataArrays([names])
    spectrum.setMSLevel(1)
    spectrum.setType(pyopenms.SpectrumSettings.SpectrumType.CENTROID)
    return spectrum


def _masses(peptides: Peptides) -> Floats:
    masses = residue_masses()
    prefix = np.concatenate([[0], np.cumsum(letter_table(masses)[peptides.residues])])
    total = prefix[peptides.ends] - prefix[peptides.starts] + masses["water"]
    for name, counts in peptides.modifications.items():
        total += find_modification(name).monoisotopic_shift * counts
    return total
