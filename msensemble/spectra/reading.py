"""The survey scans of a file or of an object in memory, one at a time and by name."""

import os
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import chain, islice
from numbers import Real
from typing import Any

import numpy as np

from ..errors import InputError
from .finding import OTHER_FILES, SpectrumFile, readers_by_suffix
from .pasted import with_pasted_spectra
from .spectrum import INDEX_ID, MZML_ID, Declared, NotSpectraError, PeakList, Spectrum, as_mass_type

NamedSpectra = Iterator[tuple[str, Spectrum]]

_VENDOR_SUFFIXES = (".t2d", ".raw", ".wiff", ".baf", ".lcd")


def read_file(file: SpectrumFile, skipped: Counter[str]) -> NamedSpectra:
    """Counts in `skipped` what is no survey scan. The caller names the file in an error."""
    size = file.path.stat().st_size
    if file.path.suffix.lower() in _VENDOR_SUFFIXES and not file.reader:
        raise InputError("this is a vendor's own format; convert it to mzML, as msconvert does")
    if not file.reader:
        known = ", ".join(sorted(readers_by_suffix()))
        raise InputError(f"no reader takes this kind of file; they take {known}")
    if not size:
        raise InputError("the file is empty")
    others: Counter[str] = Counter()
    scans = _survey_scans(file.reader.read(file.path), others)
    try:
        first = list(islice(scans, 1))
    except NotSpectraError:
        if not file.is_from_folder:
            raise
        skipped[OTHER_FILES] += 1
        return
    if not first and not (others and file.is_from_folder):
        only = " and ".join(f"{what} ({count})" for what, count in others.items())
        raise InputError(f"it holds only {only}" if others else "it holds no spectrum")
    try:
        first += islice(scans, 1)
    except InputError:
        yield f"{file.name} {first[0].id or 1}", first[0]
        raise
    for name, scan in _named(chain(first, scans)):
        yield file.name if len(first) == 1 else f"{file.name} {name}", scan
    skipped.update(others)


def as_sources(spectra: Any) -> list[Any]:
    """A list of paths and objects, from one of them or from several."""
    is_single = isinstance(spectra, str | os.PathLike) or not isinstance(spectra, Iterable)
    if is_single or any(hasattr(spectra, sign) for sign in ("get_peaks", "getSpectra", "columns")):
        return with_pasted_spectra([spectra])
    sources = list(spectra)
    if sources and all(isinstance(source, Real) for source in sources):
        return [Spectrum(np.array(sources))]
    return with_pasted_spectra(sources)


def read_objects(sources: Sequence[Any], skipped: Counter[str]) -> NamedSpectra:
    """Names that the caller chose must be distinct. Those from an instrument are made so."""
    chosen = Counter(source.id for source in sources if isinstance(source, Spectrum) and source.id)
    if repeated := [name for name, uses in chosen.items() if uses > 1]:
        raise InputError(f"two spectra have the name '{repeated[0]}'")
    return _named(_survey_scans(chain.from_iterable(map(_spectra_of, sources)), skipped))


def _spectra_of(source: Any) -> Iterator[Spectrum]:
    if isinstance(source, Spectrum):
        yield source
    elif isinstance(source, PeakList):
        yield Spectrum(
            source.mz, source.intensity, mass_type=source.mass_type, declared=source.declared
        )
    elif hasattr(source, "getSpectra"):  # a pyopenms MSExperiment
        yield from chain.from_iterable(map(_spectra_of, source))
    elif hasattr(source, "get_peaks") and hasattr(source, "getMSLevel"):
        is_profile = {"PROFILE": True, "CENTROID": False}.get(source.getType().name)
        mz, intensity = source.get_peaks()
        polarity = source.getInstrumentSettings().getPolarity().name
        yield Spectrum(
            mz,
            intensity,
            source.getNativeID(),
            source.getMSLevel() or 1,
            is_profile,
            declared=Declared.checked({"POSITIVE": "MH+", "NEGATIVE": "M-H-"}.get(polarity)),
            native_id=source.getNativeID(),
            id_format=MZML_ID,
        )
    elif "mz" in getattr(source, "columns", ()):  # a DataFrame, as `pick` gives it
        groups = source.groupby("spectrum", sort=False) if "spectrum" in source else [("", source)]
        for name, rows in groups:
            spectrum = Spectrum(rows.mz.to_numpy(float), id=str(name))
            if "intensity" in rows and rows.intensity.notna().any():
                spectrum = replace(spectrum, intensity=rows.intensity.to_numpy(float))
            mass_type, ion, declared_type = (
                next(iter(rows.get(column, ())), None)
                for column in ("mass_type", "declared_ion", "declared_mass_type")
            )
            declared = Declared.checked(ion, declared_type, rows.get("resolution", ()))
            yield replace(spectrum, mass_type=as_mass_type(mass_type), declared=declared)
    else:
        raise InputError(
            f"a {type(source).__name__} is no path, Spectrum, PeakList, MSSpectrum, "
            "MSExperiment or DataFrame with a column mz"
        )


def _survey_scans(scans: Iterable[Spectrum], skipped: Counter[str]) -> Iterator[Spectrum]:
    for index, scan in enumerate(scans):
        if scan.stops_short:
            skipped["the missing ends of spectra with fewer points than their files declare"] += 1
        if scan.ms_level == 1 and scan.native_id:
            yield scan
        elif scan.ms_level == 1:
            yield replace(scan, native_id=f"index={index}", id_format=INDEX_ID)
        else:
            skipped["MS/MS scans" if scan.ms_level > 1 else "scans that are not mass spectra"] += 1


def _named(scans: Iterable[Spectrum]) -> NamedSpectra:
    uses: Counter[str] = Counter()
    for number, scan in enumerate(scans, 1):
        name = scan.id or str(number)
        uses[name] += 1
        yield name if uses[name] == 1 else f"{name} ({uses[name]})", scan
