"""The whole of ZooMS, from spectra and a FASTA of collagens to a result."""

import os
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from ..errors import InputError, unknown_name
from ..io.files import PathLike
from ..peptides.fasta import Proteins, read_fasta
from ..peptides.given_sequences import database_files
from ..plugin.registry import resolve
from ..progress import Progress, silent
from ..results.identification import Identification
from ..results.tables import own_tables
from ..search.evidence import SpotEvidence
from ..search.settings import Settings, read_run_file
from ..search.statistics import most_acceptable_expect
from ..spectra.batch import Spot
from ..spectra.picking import pick_batch
from ..spectra.reading import as_sources
from ..spectra.replicates import merge_replicates
from ..spectra.sharing import MOST_CORES
from ..spectra.spectrum import PeakList
from ..spectra.workers import worker_map
from ..taxonomy.choice import named_lineage, organism_names
from ..taxonomy.vertebrates import Lineage
from ..threads import thread_count
from .detectability import log_odds_of_showing, shipped_effects
from .envelopes import IsotopeKeeper
from .evidence import MODIFICATIONS, collagen_evidence
from .fingerprint import CollagenSearch
from .library import Library, build_library
from .outsiders import outsider_remarks
from .samples import Sample, examine_with_replicates
from .tables import collagen_tables
from .tree import build_tree

OPEN_SETTINGS = ("organism", "replicates", "mass_range", "fdr", "picker", "threads")
# What collagen decides, as run.toml records it.
FIXED_SETTINGS = {
    "scorer": "collagen",
    "model": "collagen",
    "missed_cleavages": 1,
    "fixed": (),
    "variable": MODIFICATIONS,
    "max_variable": 12,
    "methionine_loss": False,
    "plate_background": False,
    "max_components": 2,
}
MOST_PEAKS = 1000  # the tallest are searched
SPOTS_PER_CORE = 24  # fewer are named before a worker process has started


def zooms(
    spectra: Any = None,
    fasta: Any = None,
    *,
    config: PathLike | None = None,
    progress: Progress = silent,
    **settings: Any,
) -> Identification:
    """Names the animal of each spectrum by the peptide masses of its collagen.

    Args:
        spectra: Of tryptic digests in reflector mode, as `identify` takes them.
        fasta: The type I collagens of any animals, as `identify` takes proteins, with their
            organisms in the headers. Other records are passed over.
        config: A run.toml whose settings apply where no other is given.
        progress: Called as `progress(items, total, step)` to wrap each long loop.
        settings: Any of those below, as keywords. The default is in brackets.

    Settings:
        organism: The clades or species that the samples can be, or files that list them (all).
        replicates: A regular expression; spectra whose names differ only there are merged (none).
        mass_range: The m/z of the peaks and peptides used (700, 4000).
        fdr: The highest q-value at which a spectrum is taken for collagen (0.01).
        picker: The peak picker ("pyopenms").
        threads: Changes no result (-1, every core).

    Returns:
        A result as `identify` gives it. Its `tables` also has "taxa", "markers", "separating",
        "candidates" and "deamidation".

    Raises:
        InputError: For a faulty setting, a FASTA with no collagen of a named organism, or if no
            spectrum can be read.
    """
    if strangers := set(settings) - set(OPEN_SETTINGS):
        raise unknown_name("setting", min(strangers), OPEN_SETTINGS)
    stored = read_run_file(Path(config)) if config else {}
    options = {name: stored[name] for name in OPEN_SETTINGS if name in stored} | settings
    sources = as_sources(stored.get("spectra", ()) if spectra is None else spectra)
    databases = database_files(stored.get("fasta", ()) if fasta is None else fasta)
    options |= {
        "spectra": [str(Path(s).absolute()) for s in sources if isinstance(s, str | os.PathLike)],
        "fasta": [str(path.absolute()) for path in databases],
        "organism": organism_names(options.get("organism", ())),
    }
    resolved = Settings.from_options(options | FIXED_SETTINGS)

    search = prepare_search(read_fasta(databases), resolved)
    picker = IsotopeKeeper(resolve("peak picker", resolved.picker))
    batch = pick_batch(sources, picker, resolved.threads, progress)
    merged, members = _merged(batch.spots, resolved)

    spots = [_as_evidence(spot, resolved) for spot in merged]
    lists = [(spot.peaks, members.get(spot.name, [])) for spot in spots]
    samples = list(progress(_examined(search, lists, resolved), len(spots), "Naming"))
    evidence = collagen_evidence(search, spots, samples, resolved)
    tables = own_tables(evidence) | collagen_tables(search.tree, evidence, samples)
    listed, taxa = tables["spectra"], tables["taxa"]
    # The search's own reason would be that no protein matches, even where none was tried.
    tables["spectra"] = listed.assign(message=taxa.message.mask(taxa.identified, listed.message))
    return Identification(
        tables,
        resolved,
        checksums={"fasta": evidence.database_checksum},
        remarks=outsider_remarks(search, spots, samples) if resolved.organism else (),
        skipped=batch.skipped + search.library.skipped,
        inputs=[*batch.paths, *databases],
    )


def _examined(
    search: CollagenSearch, lists: Sequence[tuple[PeakList, list[PeakList]]], settings: Settings
) -> Iterator[Sample]:
    """Naming is many short steps that hold the GIL, so other cores need processes of their own."""
    n_workers = min(thread_count(settings.threads), MOST_CORES, len(lists) // SPOTS_PER_CORE) - 1
    examine_one = partial(examine_with_replicates, search, most_acceptable_expect(settings.fdr))
    return worker_map(examine_one, lists, lambda _: True, n_workers, [Sample.__module__])


def prepare_search(proteins: Proteins, settings: Settings) -> CollagenSearch:
    library = build_library(proteins, settings.mass_range)
    tree = build_tree(library, [_clade(name, library) for name in settings.organism])
    return CollagenSearch(tree, log_odds_of_showing(library, shipped_effects()))


def _clade(name: str, library: Library) -> Lineage:
    """NCBI's, or as the FASTA has it."""
    known = {animal.name.lower(): animal.lineage for animal in library.animals}
    for lineage in list(known.values()):
        known |= {taxon.name.lower(): lineage[:depth] for depth, taxon in enumerate(lineage, 1)}
    if clade := known.get(name.lower()) or named_lineage(name):
        return clade
    raise InputError(f"the organism '{name}' is no vertebrate that NCBI or the FASTA names")


def _merged(
    spots: Sequence[Spot], settings: Settings
) -> tuple[list[Spot], dict[str, list[PeakList]]]:
    """Also the replicates of each, since their isotopes are not merged."""
    if not settings.replicates:
        return list(spots), {}
    merged, members = list(merge_replicates(spots, settings.replicates)), defaultdict(list)
    for spot in spots:
        name = re.sub(settings.replicates, "", spot.name)
        members[name or "merged"].append(_within_range(spot.peaks, settings))
    return merged, members


def _within_range(peaks: PeakList, settings: Settings) -> PeakList:
    low, high = settings.mass_range
    is_new = np.diff(peaks.mz, prepend=0) > 0  # a repeated row is no more evidence
    rows = np.flatnonzero(is_new & (peaks.mz >= low) & (peaks.mz <= high))
    if peaks.intensity is not None:
        rows = np.sort(rows[np.argsort(-peaks.intensity[rows], kind="stable")[:MOST_PEAKS]])
    return peaks[rows]


def _as_evidence(spot: Spot, settings: Settings) -> SpotEvidence:
    peaks, failure = _within_range(spot.peaks, settings), spot.failure
    if len(peaks) > MOST_PEAKS:
        failure = f"{spot.path or spot.name}: more than {MOST_PEAKS} masses with no intensities"
        peaks = peaks[np.arange(0)]
    return SpotEvidence(
        name=spot.name,
        peaks=peaks,
        is_background=np.zeros(len(peaks), bool),
        digestion=settings.digestion,
        n_picked=len(spot.peaks),
        file=spot.path,
        failure=failure,
        ion=peaks.declared.ion or "MH+",
        sample=spot.name,
        native_id=spot.native_id,
        id_format=spot.id_format,
    )
