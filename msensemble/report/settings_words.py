"""The settings of a search, and the name of its plate, as a reader would put them."""

from collections.abc import Iterable
from math import inf
from pathlib import PureWindowsPath

from ..results.findings import counted, some_of
from ..search.settings import Settings

FROM_THE_DATA = "worked out from the data"
# A folder of such a name says nothing without the one that holds it.
PLAIN_NAMES = {"data", "export", "lists", "peaks", "profile", "profiles", "raw", "spectra", "spots"}


def plate_name(settings: Settings) -> str:
    """The file or folder that was searched, or the folders that hold the files."""
    paths = [PureWindowsPath(path) for path in settings.spectra]  # it takes either separator
    paths = [path for path in paths if path.name != "-"]  # standard input
    places = dict.fromkeys(path.parent if len(paths) > 2 else path for path in paths)
    names = (
        f"{place.parent.name}/{place.name}" if place.name.lower() in PLAIN_NAMES else place.name
        for place in places
    )
    return some_of(filter(None, dict.fromkeys(names)), 3) or "Search"


def settings_in_words(settings: Settings) -> dict[str, str]:
    """By heading. What restricts nothing is left out."""
    masked = {
        "known contaminants": settings.contaminants,
        "peaks that recur across the plate": settings.plate_background,
    }
    words = {
        "Database": _file_names(settings.fasta),
        "Organisms": some_of(settings.organism),
        "Protein mass": _protein_mass(*settings.protein_mass),
        "Digestion": _digestion(settings),
        "Fixed modifications": "those of cysteine " + FROM_THE_DATA
        if settings.fixed is None
        else ", ".join(settings.fixed) or "none",
        "Variable modifications": ", ".join(settings.variable)
        + f", at most {settings.max_variable} on a peptide"
        if settings.variable
        else "none",
        "Masses": _masses(settings),
        "Tolerance": f"{settings.tolerance:g} ppm after calibration"
        if settings.tolerance
        else "from each spot's calibration",
        "Calibrants": some_of((f"{mz:.3f}" for mz in settings.calibrants), 8),
        "Background": " and ".join(what for what, is_on in masked.items() if is_on)
        or "none masked",
        "Replicates": settings.replicates and f"merged where names differ in {settings.replicates}",
        "Peak picker": settings.picker,
        "Scorer": settings.scorer
        + f", with the model {_file_names([settings.model])}" * (settings.scorer == "intensity"),
        "Mixtures": f"up to {counted(settings.max_components, 'protein')} in a spot, "
        "beside contaminants",
        "False discovery rate": f"{100 * settings.fdr:g}%",
    }
    return {heading: text for heading, text in words.items() if text}


def _file_names(paths: Iterable[str]) -> str:
    return some_of((PureWindowsPath(path).name for path in paths), 8)


def _protein_mass(low: float, high: float) -> str:
    if high < inf:
        return f"{low:g} to {high:g} kDa" if low > 0 else f"up to {high:g} kDa"
    return f"at least {low:g} kDa" if low > 0 else ""


def _digestion(settings: Settings) -> str:
    missed = settings.missed_cleavages
    parts = [
        settings.enzyme,
        "semi-specific" * settings.semi_specific,
        f"missed cleavages {FROM_THE_DATA}"
        if missed is None
        else f"up to {counted(missed, 'missed cleavage')}",
        "with and without a first methionine" * settings.methionine_loss,
    ]
    return ", ".join(filter(None, parts))


def _masses(settings: Settings) -> str:
    kind = {True: "average", False: "monoisotopic", None: ""}[settings.average_masses]
    left_open = " and ".join(["kind"] * (not kind) + ["ion"] * (not settings.ion))
    parts = [
        "m/z {:g} to {:g}".format(*settings.mass_range),
        kind,
        settings.ion,
        left_open and f"{left_open} {FROM_THE_DATA}",
    ]
    return ", ".join(filter(None, parts))
