"""Mascot generic format."""

import io
import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np

from msensemble.plugin import (
    Declared,
    InputError,
    Spectrum,
    open_unpacked,
    read_peak_table,
    refuse_too_many_points,
)

LONGEST_LINE = 1 << 20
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
            yield from read_mgf(iter(lambda: text.readline(LONGEST_LINE), ""))


class _Block:
    def __init__(self) -> None:
        self.settings: dict[str, str] = {}
        self.peaks: list[str] = []
        self.first_line = 0
        self.ms_level = 1

    def add(self, line: str, number: int) -> None:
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
            refuse_too_many_points(len(self.peaks))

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
        peaks = self._peaks() if is_fingerprint else Spectrum(np.empty(0))
        return replace(
            peaks,
            id=self.settings.get("TITLE", ""),
            ms_level=self.ms_level,
            declared=self.declared().over(outside.declared()).over(peaks.declared),
        )

    def _peaks(self) -> Spectrum:
        where = f"in the peaks from line {self.first_line} on"
        # A third column is the peak's charge.
        has_charges = any(re.fullmatch(r"\S+\s+\S+\s+\d[-+]", line) for line in self.peaks)
        lines = ["m/z\tintensity\tcharge", *("\t".join(p.split()) for p in self.peaks)]
        try:
            first, *others = read_peak_table("\n".join(lines if has_charges else self.peaks))
        except InputError as error:
            raise InputError(f"{where}, {error}") from None
        if others:
            raise InputError(f"{where}, there are several spectra; give each a block of its own")
        return first


def read_mgf(lines: Iterable[str]) -> Iterator[Spectrum]:
    outside = block = _Block()
    for number, line in enumerate(map(str.strip, lines), 1):
        if line.upper() == "BEGIN IONS":
            if block is not outside:
                raise InputError(f"line {number}: the block before it has no END IONS")
            block = _Block()
        elif line.upper() == "END IONS" and block is not outside:
            yield block.spectrum(outside)
            block = outside
        elif line and line[0] not in "#;!/":
            block.add(line, number)
    if block is not outside:
        raise InputError("it is truncated: the last block has no END IONS")
    if outside.peaks:
        yield outside.spectrum(outside)
