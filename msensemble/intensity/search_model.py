"""A peptide model as a search uses it."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..arrays import Floats, Ints
from ..peptides.sequences import Peptides
from .held_out import SHIFTED_HEADS
from .model import PeptideModel
from .model_file import checksum, pack
from .predictor import default_model


@dataclass(frozen=True)
class SearchModel:
    """A `FormModel` that cannot flatter the spectra that it was trained on.

    Peptides that the model saw get its cross-validated predictions. The shipped model answers
    where the file lacks those, and for detectability if the model was given no unseen peptides.
    """

    model: PeptideModel

    @cached_property
    def file(self) -> bytes:
        return pack(self.model.to_parts())

    @cached_property
    def checksum(self) -> str:
        lacks_shifts = isinstance(self.model, PeptideModel) and not self.model.held_out.is_complete
        borrows = lacks_shifts or "detectability" not in self.model.heads
        models = [self.model, default_model()] if borrows else [self.model]
        return checksum(*(model.to_parts() for model in models))

    def predict(self, peptides: Peptides) -> tuple[Floats, Floats]:
        heads = [head for head in SHIFTED_HEADS if head in self.model.heads]
        values, unknown = _predict_held_out(self.model, peptides, heads)
        if len(unknown):
            values[:, unknown], _ = default_model().predict_held_out(peptides[unknown], heads)
        if "detectability" in heads:
            log_odds, log_intensity = values
        else:
            (log_odds,), _ = default_model().predict_held_out(peptides, ["detectability"])
            (log_intensity,) = values
        return log_odds, log_intensity


def _predict_held_out(
    model: PeptideModel, peptides: Peptides, heads: list[str]
) -> tuple[Floats, Ints]:
    """A row of values for each head, and the peptides whose cross-validated values are unknown."""
    if isinstance(model, PeptideModel):
        return model.predict_held_out(peptides, heads)
    return model.predict(peptides, heads), np.arange(0)  # a benchmark's rule remembers no peptide
