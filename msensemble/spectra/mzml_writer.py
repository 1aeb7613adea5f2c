"""Writes peak lists as centroided mzML."""

from collections.abc import Iterable
from dataclasses import asdict

import numpy as np

from .batch import Spot


def as_mzml(spots: Iterable[Spot]) -> str:
    """A string, since pyopenms does not report a write to a file that fails halfway."""
    import pyopenms

    experiment = pyopenms.MSExperiment()
    for number, spot in enumerate((spot for spot in spots if not spot.failure), 1):
        peaks, spectrum = spot.peaks, pyopenms.MSSpectrum()
        heights = np.ones(len(peaks)) if peaks.intensity is None else peaks.intensity
        spectrum.set_peaks((np.array(peaks.mz), heights.astype(np.float32)))
        spectrum.setType(pyopenms.SpectrumSettings.SpectrumType.CENTROID)
        spectrum.setNativeID(f"spectrum={number}")
        spectrum.setMetaValue("spectrum name", spot.name)
        spectrum.setMetaValue("mass type", peaks.mass_type)
        for field, value in asdict(peaks.declared).items():
            if value:
                spectrum.setMetaValue(f"declared {field}", value)
        experiment.addSpectrum(spectrum)
    file = pyopenms.MzMLFile()
    options = file.getOptions()
    # The index counts bytes, and would be wrong once names are escaped.
    options.setWriteIndex(False)
    file.setOptions(options)
    return file.storeBuffer(experiment).encode("ascii", "xmlcharrefreplace").decode()
