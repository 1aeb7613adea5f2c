"""Side products of a peptide, such as its salts, as evidence for its protein.

A satellite beside its own peptide says nothing new, since chance would match the two together.
One whose peptide is missing does. How common each is comes from the batch's certain hits.
"""

from typing import NamedTuple

import numpy as np

from .response import TRAITS, TRAITS_OF_KIND


class Satellite(NamedTuple):
    shift: float  # Da
    trait: str = ""  # that the form must have


SATELLITES = (
    Satellite(14.0157),  # methyl ester, from staining in methanol and acid
    Satellite(28.0313),  # two of those
    Satellite(21.9819),  # sodium
    Satellite(37.9559),  # potassium
    Satellite(57.0215),  # overalkylation
    Satellite(26.0157),  # acetaldehyde
    Satellite(-63.9983, "modified"),  # oxidised methionine loses CH3SOH in the source
    Satellite(-55.99, "modified"),  # or in flight, as it shows on the reflector plate
    Satellite(3.9949, "has tryptophan"),  # kynurenine
    Satellite(15.9949, "has tryptophan"),
    Satellite(31.9898, "has tryptophan"),
    Satellite(-17.0265, "starts with Q or E"),  # pyroglutamate
    Satellite(-18.0106, "starts with Q or E"),
)
SHIFTS = np.array([satellite.shift for satellite in SATELLITES])
# By kind of form and satellite.
IS_POSSIBLE = np.column_stack(
    [
        TRAITS_OF_KIND[:, TRAITS.index(s.trait)] if s.trait else np.ones(len(TRAITS_OF_KIND))
        for s in SATELLITES
    ]
)
