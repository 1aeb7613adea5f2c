"""A peptide model as a search uses it."""

import hashlib
from dataclasses import dataclass
from functools import cached_property

from ..arrays import Floats
from ..peptides.sequences import Peptides
from .model import PeptideModel
from .model_file import pack
from .predictor import default_model


@dataclass(frozen=True)
class SearchModel:
    """A `FormModel`. One that was given no unseen peptides borrows the shipped detectability."""

    model: PeptideModel

    @cached_property
    def file(self) -> bytes:
        return pack(self.model.to_parts())

    @cached_property
    def checksum(self) -> str:
        borrowed = b"" if "detectability" in self.model.heads else pack(default_model().to_parts())
        return hashlib.sha256(self.file + borrowed).hexdigest()

    def predict(self, peptides: Peptides) -> tuple[Floats, Floats]:
        if "detectability" in self.model.heads:
            log_odds, log_intensity = self.model.predict(peptides, ["detectability", "intensity"])
        else:
            (log_odds,) = default_model().predict(peptides, ["detectability"])
            (log_intensity,) = self.model.predict(peptides, ["intensity"])
        return log_odds, log_intensity
