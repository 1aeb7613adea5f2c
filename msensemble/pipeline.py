"""The whole search, from spectra and FASTA files to a result."""

import os
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from .intensity.predictor import PeakIntensityPredictor, as_model, shipped_models
from .intensity.search_model import SearchModel
from .io.files import PathLike
from .peptides.given_sequences import database_files
from .plugin.registry import resolve
from .progress import Progress, silent
from .report.samples import SampleSheet
from .results.analyses import all_tables
from .results.identification import Identification
from .results.profiles import profile_tables
from .search.batch import search_batch
from .search.settings import STORED_MODEL, Settings, calibrant_options, read_run_file
from .spectra.picking import pick_batch
from .spectra.reading import as_sources
from .taxonomy.choice import organism_names


def identify(
    spectra: Any = None,
    fasta: Any = None,
    *,
    config: PathLike | None = None,
    samples: PathLike | None = None,
    progress: Progress = silent,
    **settings: Any,
) -> Identification:
    """Identifies the proteins in a batch of spectra by their peptide masses.

    Args:
        spectra: Files, folders, `Spectrum` or `PeakList` objects, pyopenms spectra or experiments,
            or a DataFrame as `pick` gives it.
        fasta: One or more FASTA files, pyopenms `FASTAEntry` objects or plain sequences, or a dict
            of names and sequences.
        config: A run.toml whose settings apply where no other is given.
        samples: A table of the lab's own names and notes, by well. It belongs to one plate, so
            run.toml does not keep it.
        progress: Called as `progress(items, total, step)` to wrap each long loop.
        settings: Any of those below, as keywords. The default is in brackets.

    Settings:
        enzyme: A name, or a list of those that cut together ("Trypsin").
        semi_specific: Let one end of a peptide be anywhere (False).
        missed_cleavages: In one peptide (1, or 2 if the data show such peptides).
        fixed: Modifications by name, by mass and site, or "none" (cysteine as the data show it:
            carbamidomethyl, propionamide or free).
        variable: Likewise ("Oxidation (M)").
        max_variable: On one peptide (5).
        methionine_loss: Also try each protein without its first M (True).
        mass_range: The m/z of the peaks and peptides used (700, 4000).
        average_masses: True for linear mode, False for monoisotopic masses (from the data).
        ion: "MH+", "M" for neutral masses, or "M-H-" (from the data).
        protein_mass: The lightest and heaviest protein, in kDa (all).
        organism: Only proteins of these species or clades, or of those that a file lists (all).
        tolerance: In ppm; no match lies further off after calibration (from the data).
        calibrants: Masses that the spots hold, or files of them (none).
        average_calibrants: Take their place among average masses (a file's average column).
        contaminants: Calibrate on the built-in masses, and mask them (True).
        plate_background: Likewise for peaks that recur across the batch (True).
        max_components: Proteins in one spot (3).
        fdr: The highest q-value that is identified (0.01).
        scorer: "poisson", "mowse" or a plugin ("intensity").
        model: A shipped model, a model file or a `PeakIntensityPredictor` ("maldi").
        picker: The peak picker ("pyopenms").
        replicates: A regular expression; spectra whose names differ only there are merged (none).
        threads: Changes no result (-1, every core).

    Returns:
        The tables of proteins, peptides, spectra and peaks, and those of every analysis plugin.

    Raises:
        InputError: For a faulty setting or database, or if no spectrum can be read.

    Example:
        >>> from msensemble import identify
        >>> result = identify("workflows/example/plate.mzML.gz", "workflows/example/proteins.fasta")
        >>> int((result.spectra.status == "identified").sum())
        5
    """
    options = {**(read_run_file(Path(config)) if config else {}), **settings}
    sources = as_sources(options.get("spectra", ()) if spectra is None else spectra)
    options["spectra"] = _absolute(s for s in sources if isinstance(s, str | os.PathLike))
    databases = database_files(options.get("fasta", ()) if fasta is None else fasta)
    options["fasta"] = _absolute(databases)
    model_choice = options.get("model", Settings.model)
    options["model"] = _model_name(model_choice)
    if "calibrants" in settings:  # they replace both kinds of those in `config`
        options |= {"average_calibrants": settings.get("average_calibrants", ())}
        options |= calibrant_options(settings)
    options["organism"] = organism_names(options.get("organism", ()))
    resolved = Settings.from_options(options)

    sheet = None if samples is None else SampleSheet.read(samples)
    scorer = resolve("scorer", resolved.scorer)
    model = SearchModel(as_model(model_choice)) if scorer.uses_predictions else None
    batch = pick_batch(
        sources,
        resolved.picker,
        resolved.threads,
        progress,
        resolved.replicates,
        resolved.mass_range,
    )
    named = sheet.of_spectra([spot.name for spot in batch.spots]) if sheet else {}
    evidence = search_batch(batch.spots, resolved, scorer, model, progress)
    # A model that was read from a result folder may be replaced with that folder.
    is_stored = Path(resolved.model).match(STORED_MODEL)
    result = Identification(
        all_tables(evidence) | profile_tables(batch.spots),
        evidence.settings,
        checksums={"fasta": evidence.database_checksum, "model": model.checksum if model else ""},
        model_file=model.file if model and is_stored else None,
        remarks=tuple(evidence.remarks),
        skipped=batch.skipped,
        inputs=[*batch.paths, *databases],
    )
    return sheet.added_to(result, named) if sheet else result


def _absolute(paths: Iterable[PathLike]) -> list[str]:
    return [str(Path(path).absolute()) for path in paths]


def _model_name(choice: PathLike | PeakIntensityPredictor) -> str:
    if isinstance(choice, PeakIntensityPredictor):
        return STORED_MODEL
    name = str(choice).lower()
    return name if name in shipped_models() else _absolute([choice])[0]
