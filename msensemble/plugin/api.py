"""The names of `msensemble.plugin`."""

from ..arrays import Bools, Floats, Ints, expand_counts, joined, nearest
from ..calibration.chance import CLUSTER_SPACING, chance_density
from ..calibration.contaminant_table import contaminant_table
from ..calibration.mass_error import SCALES_PER_TOLERANCE
from ..calibration.stacking import stacked_calibration
from ..collagen.clades import collagen_clades
from ..errors import InputError, unknown_name
from ..hookspecs import (
    AggregationRule,
    Analysis,
    FeatureExtractor,
    Learner,
    ModelRelevanceEstimator,
    PeakPicker,
    Penalty,
    Quantizer,
    RelevanceEstimator,
    Scorer,
    SemiSupervisedLearner,
    SpectrumReader,
    hookimpl,
)
from ..io.files import MOST_TEXT_BYTES, open_unpacked, read_text
from ..io.workbooks import read_sheets
from ..learn.diagnostics import MemberDiagnostics
from ..learn.ensemble import MapEnsemble
from ..learn.quantization import (
    Codebooks,
    MemberData,
    decay,
    grid_steps,
    principal_axes,
    train_prototypes,
)
from ..peptides.chemistry import AMINO_ACIDS, AVERAGE_PER_MONOISOTOPIC, residue_masses
from ..peptides.sequences import BondTable, Peptides, letter_table
from ..peptides.weighing import peptide_mz
from ..search.candidates import Candidates
from ..search.evidence import Component, Evidence, Hit, Matches, SpotEvidence
from ..search.forms import Forms
from ..search.peak_lookup import PeakLookup
from ..search.regimes import Regimes
from ..spectra.isotopes import deisotope
from ..spectra.peak_tables import read_peak_table
from ..spectra.spectrum import (
    Declared,
    NotSpectraError,
    PeakList,
    Spectrum,
    as_mass_type,
    refuse_too_many_points,
)
from ..state import State, Stateless
from ..taxonomy.lineages import header_lineage, shared_lineage
from .tasks import side_by_side

__all__ = [
    "AMINO_ACIDS",
    "AVERAGE_PER_MONOISOTOPIC",
    "CLUSTER_SPACING",
    "MOST_TEXT_BYTES",
    "SCALES_PER_TOLERANCE",
    "AggregationRule",
    "Analysis",
    "BondTable",
    "Bools",
    "Candidates",
    "Codebooks",
    "Component",
    "Declared",
    "Evidence",
    "FeatureExtractor",
    "Floats",
    "Forms",
    "Hit",
    "InputError",
    "Ints",
    "Learner",
    "MapEnsemble",
    "Matches",
    "MemberData",
    "MemberDiagnostics",
    "ModelRelevanceEstimator",
    "NotSpectraError",
    "PeakList",
    "PeakLookup",
    "PeakPicker",
    "Penalty",
    "Peptides",
    "Quantizer",
    "Regimes",
    "RelevanceEstimator",
    "Scorer",
    "SemiSupervisedLearner",
    "Spectrum",
    "SpectrumReader",
    "SpotEvidence",
    "State",
    "Stateless",
    "as_mass_type",
    "chance_density",
    "collagen_clades",
    "contaminant_table",
    "decay",
    "deisotope",
    "expand_counts",
    "grid_steps",
    "header_lineage",
    "hookimpl",
    "joined",
    "letter_table",
    "nearest",
    "open_unpacked",
    "peptide_mz",
    "principal_axes",
    "read_peak_table",
    "read_sheets",
    "read_text",
    "refuse_too_many_points",
    "residue_masses",
    "shared_lineage",
    "side_by_side",
    "stacked_calibration",
    "train_prototypes",
    "unknown_name",
]
