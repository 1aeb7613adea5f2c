"""The choices that training offers."""

from dataclasses import dataclass

from ..errors import unknown_name

DEFAULT_FEATURES = "composition"
FEATURES_IN_PROTEINS = "context"  # the default where a FASTA gives the flanks
DEFAULT_ENZYME = "Trypsin"
# More members would gain little, and every peptide of a database has to pass through them.
DEFAULT_LEARNER = "lerranco(n_estimators=512)"

CHOICES = {
    "duplicates": ("mean", "trimmed-mean", "all"),
    "levels": ("joint", "centred"),
    "unseen": ("censored", "separate", "quantization", "ignored"),
}


@dataclass(frozen=True)
class TrainingOptions:
    """The options of `PeakIntensityPredictor`, which explains each. None is the default."""

    features: str | None = None
    learner: str | None = None
    detectability_learner: str | None = None
    duplicates: str = "mean"
    weight_by_occurrence: bool = False
    levels: str = "joint"
    unseen: str = "censored"
    censoring_weight: float | None = None

    def __post_init__(self) -> None:
        for name, choices in CHOICES.items():
            if getattr(self, name) not in choices:
                raise unknown_name(f"way to treat {name}", getattr(self, name), choices)
