"""Mascot generic format."""

import io
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import IO, Any, cast

import numpy as np

from msensemble.plugin import (
    Declared,
    Floats,
    InputError,
    Spectrum,
    open_unpacked,
    read_peak_table,
    refuse_too_many_points,
)

LONGEST_LINE = 1 << 20
_CHUNK_CHARACTERS = 1 << 16
_PROFILE_CHARACTERS = 1 << 18  # a peak list has fewer
_PIECE = re.compile(r"(?:[0-9][0-9. \t]*+\n)++|.*\n|.+")
_NUMBER = r"\d++\.?+\d*+(?:[eE][-+]?\d++)?+"
_PLAIN_PEAKS = re.compile(rf"(?:{_NUMBER}(?:[ \t]++{_NUMBER})?+(?:\n|\Z))++", re.ASCII)
_LIGHTEST_PEPTIDE = 300  # a column with a lower value holds no further masses
_CHARGE = re.compile(r"^\S+[^\S\n]+\S+[^\S\n]+\d[-+]$", re.MULTILINE)
_PEAK = re.compile(r"[-+]?\.?\d[\d.,eE+-]*([\s;]|$)")
IONS_BY_CHARGE = {
    "mr": "M",
    **dict.fromkeys(["1+", "+1", "1", "mh+"], "MH+"),
    **dict.fromkeys(["1-", "-1", "m-h-"], "M-H-"),
}


class MGFReader:
    """MGF: masses outside any block, and blocks with no precursor, are fingerprints."""

    suffixes = (".mgf",)

    def read(self, path: Path) -> Iterator[Spectrum]:
        with open_unpacked(path) as stream:
            text = io.TextIOWrapper(stream, "utf-8-sig", errors="replace")
            yield from read_mgf(_pieces(text))


def _pieces(text: IO[str]) -> Iterator[str]:
    """The lines, but those that follow each other and hold only plain numbers as one piece."""
    while chunk := text.read(_CHUNK_CHARACTERS) + text.readline(LONGEST_LINE):
        has_only_numbers = not chunk.encode().translate(None, b"0123456789. \t\n")
        if has_only_numbers and chunk[0].isdigit() and "\n\n" not in chunk:
            yield chunk
        else:
            yield from _PIECE.findall(chunk)


class _Profile:
    """Two long columns. They are parsed when NumPy asks for one, which may be on another core."""

    def __init__(self, text: str, first_line: int) -> None:
        self.text, self.first_line = text, first_line
        self.parsed: Spectrum | None = None


@dataclass(frozen=True)
class _Column:
    profile: _Profile
    name: str  # "mz" or "intensity"

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Floats:
        profile = self.profile
        profile.parsed = profile.parsed or _one_spectrum(profile.text, profile.first_line)
        if (values := getattr(profile.parsed, self.name)) is None:
            raise InputError(f"from line {profile.first_line} on, give each mass a line of its own")
        return np.array(values, dtype, copy=copy)


def _one_spectrum(text: str, first_line: int) -> Spectrum:
    where = f"in the peaks from line {first_line} on"
    try:
        first, *others = read_peak_table(text)
    except InputError as error:
        raise InputError(f"{where}, {error}") from None
    if others:
        raise InputError(f"{where}, there are several spectra; give each a block of its own")
    return first


class _Block:
    def __init__(self) -> None:
        self.settings: dict[str, str] = {}
        self.peaks: list[str] = []
        self.first_line = self.n_peaks = 0
        self.ms_level = 1

    def add(self, line: str, number: int, n_lines: int) -> None:
        key, equals, value = line.partition("=")
        if equals:
            self.settings[key.strip().upper()] = value.strip()
            has_precursor = re.match(r"[0.,]*[1-9]", self.settings.get("PEPMASS", ""))
            level = self.settings.get("MSLEVEL", "2" if has_precursor else "1")
            self.ms_level = 1 if level == "1" else 2
        elif self.ms_level == 1:
            if not _PEAK.match(line):
                raise InputError(f"line {number}: {line[:40]!r} is not a peak")
            self.first_line = self.first_line or number
            self.peaks.append(line)
            self.n_peaks += n_lines
            refuse_too_many_points(self.n_peaks)

    def declared(self) -> Declared:
        charge, mass = (self.settings.get(key, "").lower() for key in ("CHARGE", "MASS"))
        return Declared.checked(IONS_BY_CHARGE.get(charge), mass)

    def spectrum(self, outside: "_Block") -> Spectrum:
        is_fingerprint = self.peaks and self.ms_level == 1
        # Outside the blocks, such a charge is meant for the MS/MS scans.
        charge = "" if self is outside else self.settings.get("CHARGE", "")
        if is_fingerprint and re.fullmatch(r"[-+]?[2-9][-+]?", charge):
            raise InputError(
                f"line {self.first_line}: a block with no PEPMASS has the CHARGE {charge}; "
                "a fingerprint has 1+, 1- or Mr"
            )
        peaks = (
            self._peaks(is_block=self is not outside) if is_fingerprint else Spectrum(np.empty(0))
        )
        return replace(
            peaks,
            id=self.settings.get("TITLE", ""),
            ms_level=self.ms_level,
            declared=self.declared().over(outside.declared()).over(peaks.declared),
        )

    def _peaks(self, is_block: bool) -> Spectrum:
        text = "\n".join(self.peaks)
        if ("+" in text or "-" in text) and _CHARGE.search(text):  # in a third column
            lines = ("\t".join(line.split()) for line in text.splitlines())
            text = "\n".join(["m/z\tintensity\tcharge", *lines])
        elif len(text) > _PROFILE_CHARACTERS and len(text[: text.find("\n")].split()) == 2:
            profile = _Profile(text, self.first_line)
            mz, intensity = (cast(Floats, _Column(profile, name)) for name in ("mz", "intensity"))
            return Spectrum(mz, intensity)
        elif is_block and _PLAIN_PEAKS.fullmatch(text):  # one spectrum, in whatever order
            values = np.array(text.split(), float)
            if len(values) == 2 * self.n_peaks and values[1::2].min() < _LIGHTEST_PEPTIDE:
                return Spectrum(values[::2], values[1::2])
            text = "\n".join(sorted(text.splitlines(), key=lambda line: float(line.split()[0])))
        return _one_spectrum(text, self.first_line)


def read_mgf(lines: Iterable[str]) -> Iterator[Spectrum]:
    """Lines that hold only numbers may come several at a time."""
    outside = block = _Block()
    next_number = 1
    for piece in lines:
        line, n_lines = piece.strip(), piece.count("\n", 0, -1) + 1
        number, next_number = next_number, next_number + n_lines
        if n_lines > 1:
            block.add(line, number, n_lines)
        elif line.upper() == "BEGIN IONS":
            if block is not outside:
                raise InputError(f"line {number}: the block before it has no END IONS")
            block = _Block()
        elif line.upper() == "END IONS" and block is not outside:
            yield block.spectrum(outside)
            block = outside
        elif line and line[0] not in "#;!/":
            block.add(line, number, 1)
    if block is not outside:
        raise InputError("it is truncated: the last block has no END IONS")
    if outside.peaks:
        yield outside.spectrum(outside)
