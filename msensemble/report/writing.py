"""Writes a result's folder, with the page and the exchange formats in it."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path

from ..io.files import PathLike
from ..results.findings import settings_by_spectrum
from ..results.folder import IDXML, MZTAB, PAGE, write_folder
from ..results.identification import Identification
from ..threads import meanwhile
from .mztab import write_mztab
from .page import render_page
from .zooms_page import render_zooms_page


def write_results(result: Identification, folder: PathLike, *, idxml: bool = False) -> None:
    """Writes the tables, report.html, results.mzTab and run.toml.

    An earlier result in the folder is replaced whole or not at all. Other files are left alone.

    Args:
        result: From `identify`, `combine` or `read_results`.
        folder: It is made if need be.
        idxml: Whether to write results.idXML too. An earlier one is always renewed.

    Raises:
        InputError: If a file cannot be written, or one that is no earlier result's is in the way.

    Example:
        >>> from msensemble import identify, read_results, write_results
        >>> result = identify("workflows/example/plate.mzML.gz", "workflows/example/proteins.fasta")
        >>> write_results(result, "example-results")
        >>> len(read_results("example-results").spectra)
        6
    """
    # These formats name one set of settings: that of most spectra.
    _, usual = max(settings_by_spectrum(result), key=lambda alike: len(alike[0]))
    exchanged = replace(result, settings=usual)
    is_zooms = result.settings.scorer == "collagen" and "taxa" in result.tables
    reports: dict[str, Callable[[Path], object]] = {MZTAB: partial(write_mztab, exchanged)}
    if idxml or Path(folder, IDXML).exists():
        from .idxml import write_idxml

        reports[IDXML] = partial(write_idxml, exchanged)
    render = partial(render_zooms_page if is_zooms else render_page, result)
    # The page is written last, so that it can be made while the other files are written.
    with meanwhile(render, result.settings.threads) as page:
        reports[PAGE] = lambda path: path.write_bytes(page())
        write_folder(result, Path(folder), reports)
