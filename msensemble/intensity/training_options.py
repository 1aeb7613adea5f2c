"""The choices that training offers."""

from dataclasses import dataclass

from ..errors import unknown_name

DEFAULT_FEATURES = "composition"
# More members would gain little, and every peptide of a database has to pass through them.
DEFAULT_LEARNER = "lerranco(n_estimators=512)"

CHOICES = {
    "duplicates": ("mean", "trimmed-mean", "all"),
    "levels": ("joint", "centred"),
    "unseen": ("censored", "separate", "quantization", "ignored"),
}


@dataclass(frozen=True)
class TrainingOptions:
    """
    Args:
        features, learner: As "name" or "name(option=value)". None is the default.
        detectability_learner: None is the same as `learner`.
        duplicates: A peptide's measurements become their "mean", the mean of their middle half
            ("trimmed-mean"), or "all" stay rows of their own.
        weight_by_occurrence: Peptides measured once count for less (thesis, 2.3.5.4).
        levels: A protein's level in a run allows for how well its peptides fly ("joint"), or is
            the plain mean of their log intensities ("centred").
        unseen: Peptides that did not show train the detectability model. That also lowers their
            predicted intensity ("censored"), or not ("separate"), or they also help to place the
            prototypes ("quantization"). "ignored" trains no detectability model.
    """

    features: str | None = None
    learner: str | None = None
    detectability_learner: str | None = None
    duplicates: str = "mean"
    weight_by_occurrence: bool = False
    levels: str = "joint"
    unseen: str = "censored"

    def __post_init__(self) -> None:
        for name, choices in CHOICES.items():
            if getattr(self, name) not in choices:
                raise unknown_name(f"way to treat {name}", getattr(self, name), choices)
