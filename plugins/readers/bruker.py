"""The raw spectra of Bruker's flex instruments.

A fid holds only intensities. Their flight times, and the calibration, are in the acqu beside it.
"""

import re
from collections.abc import Iterator
from functools import lru_cache
from pathlib import Path

import numpy as np
from numpy.polynomial.polynomial import polyval

from msensemble.plugin import (
    Declared,
    Floats,
    InputError,
    Spectrum,
    open_unpacked,
    refuse_too_many_points,
)

QUADRATIC, CUBIC = "V3.0CTOFCalibrationConstants", "V1.0CTOF2CalibrationConstants"
_CONSTANTS = re.compile(r"(V[\d.]+C\w*CalibrationConstants)([-+\d.eE\s]*)")
ION_BY_POLARI = {"1": "MH+", "0": "M-H-"}
ADVICE = "export the spectrum as mzML or mzXML, or give its pdata/1/peaklist.xml"


class BrukerFlexReader:
    """A fid of a Bruker flex instrument, with quadratic, cubic or high-precision calibration."""

    suffixes = (".fid",)

    def read(self, path: Path) -> Iterator[Spectrum]:
        parameters = _read_parameters(path.parent)
        if parameters.get("SPType", "0") != "0":  # LIFT and post-source decay
            yield Spectrum(np.empty(0), ms_level=2)
            return
        n_declared = int(_numbers(parameters, "TD")[0])
        refuse_too_many_points(n_declared)
        with open_unpacked(path) as stream:
            raw = stream.read(4 * max(n_declared, 0))
        if not raw or len(raw) % 4:
            raise InputError("it is truncated inside a point, or its acqu declares none")
        n_points = len(raw) // 4  # some instruments stop short of TD; the times are as declared
        intensity = np.frombuffer(raw, ">i4" if parameters.get("BYTORDA") == "1" else "<i4")
        mz = _axis(n_points, _constants(parameters), _high_precision(parameters))
        ion = ION_BY_POLARI.get(parameters.get("POLARI", ""))
        is_linear_mode = parameters.get("AQOP_m") == "0"
        declared = Declared.checked(ion, "average" if is_linear_mode else None)
        yield Spectrum(
            mz,
            intensity[n_points - len(mz) :],
            is_profile=True,
            declared=declared,
            stops_short=n_points < n_declared,
        )


def ion_of_peak_list(path: Path) -> str | None:
    """A pdata/1/peaklist.xml does not give the polarity, but the acqu two folders up does."""
    if path.absolute().parent.parent.name != "pdata":
        return None
    try:
        return ION_BY_POLARI.get(_read_parameters(path.absolute().parents[2]).get("POLARI", ""))
    except InputError:  # the list was copied without it
        return None


def _read_parameters(folder: Path) -> dict[str, str]:
    for name in ("acqu", "acqus"):
        if (folder / name).is_file():
            text = (folder / name).read_text("latin-1")
            return {k: v.strip("<> \n") for k, v in re.findall(r"##\$(\w+)=([^#]*)", text)}
    raise InputError("there is no acqu beside it, which holds the calibration")


def _numbers(parameters: dict[str, str], *keys: str) -> tuple[float, ...]:
    return tuple(_finite(parameters.get(key, "").replace(",", "."), key) for key in keys)


def _finite(text: str, what: str) -> float:
    if not re.fullmatch(r"[-+]?\d*\.?\d+([eE][-+]?\d+)?", text) or np.isinf(float(text)):
        raise InputError(f"its acqu gives no number for {what}")
    return float(text)


def _constants(parameters: dict[str, str]) -> tuple[float, ...]:
    """Delay, sampling step, ML2, ML1, ML3, the cubic term and the mass offset."""
    found = _CONSTANTS.search(parameters.get("NTBCal", ""))
    if not found:
        return *_numbers(parameters, "DELAY", "DW", "ML2", "ML1", "ML3"), 0, 0
    # These are not rounded, as DELAY is, and a cubic calibration is found only here.
    kind, values = found[1], [_finite(value, "NTBCal") for value in found[2].split()]
    if kind == QUADRATIC and len(values) >= 5:
        return *values[:5], 0, 0
    if kind == CUBIC and len(values) >= 7:
        return tuple(values[:7])
    raise InputError(f"its calibration, {kind}, cannot be applied; {ADVICE}")


def _high_precision(parameters: dict[str, str]) -> tuple[float, ...]:
    """The lowest and highest m/z of the correction, then its polynomial. Empty if there is none."""
    if parameters.get("HPClUse") != "yes" or not _numbers(parameters, "HPClOrd")[0]:
        return ()
    found = re.search(r"VectorDouble\s+\d+\s+(\S.*?)\sc2", parameters.get("HPCStr", ""), re.DOTALL)
    if not found:
        raise InputError(f"its high-precision calibration (HPC) has no coefficients; {ADVICE}")
    terms = [_finite(value, "HPCStr") for value in found[1].split()]
    return *_numbers(parameters, "HPClBLo", "HPClBHi"), *terms


@lru_cache(2)  # the spots of a plate often share one calibration
def _axis(n_points: int, constants: tuple[float, ...], correction: tuple[float, ...]) -> Floats:
    """Solves time = ML2 + sqrt(1e12 / ML1)·r + ML3·r² + cubic·r³, where r² is m/z + offset.

    Points that were taken before an ion could arrive are left out.
    """
    delay, step, start, ml1, square, cubic, offset = constants
    if ml1 <= 0 or step <= 0:
        raise InputError("its acqu holds no calibration")
    time = np.arange(n_points) * step + (delay - start)
    time, linear = time[time.searchsorted(0) :], (1e12 / ml1) ** 0.5
    with np.errstate(all="ignore"):
        root = 2 * time / (linear + np.sqrt(linear * linear + 4 * square * time))
        for _ in range(30 if cubic else 0):  # Newton's method
            change = (((cubic * root + square) * root + linear) * root - time) / (
                (3 * cubic * root + 2 * square) * root + linear
            )
            root -= change
            if np.abs(change).max(initial=0) < 1e-6:  # the next would be about its square
                break
        mz = root * root - offset
        if correction:
            low, high, *terms = correction
            inside = mz.clip(low, high)
            # Bruker's own export lets the correction fade so beyond its range.
            mz -= polyval(inside, terms) * np.exp(-np.minimum((mz - inside) ** 2, 50))
    if not (np.isfinite(mz).all() and (mz[1:] > mz[:-1]).all()):
        raise InputError(f"its calibration gives no rising m/z axis; {ADVICE}")
    mz.flags.writeable = False
    return mz[mz.searchsorted(0) :]
