"""Mascot generic format."""

import io
from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np

from msensemble.plugin import Declared, InputError, Spectrum, open_unpacked, refuse_too_many_points

LONGEST_LINE = 1 << 20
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
        self.mz: list[float] = []
        self.intensity: list[float] = []
        self.ms_level = 1

    def add(self, line: str, number: int) -> None:
        key, equals, value = line.partition("=")
        if equals:
            self.settings[key.strip().upper()] = value.strip()
            has_precursor = self.settings.get("PEPMASS", "0 ").split(" ")[0].strip("0.") != ""
            level = self.settings.get("MSLEVEL", "2" if has_precursor else "1")
            self.ms_level = 1 if level == "1" else 2
        elif self.ms_level == 1:
            try:
                mz, *intensity = (float(cell.replace(",", ".")) for cell in line.split()[:2])
            except ValueError:
                raise InputError(f"line {number}: {line[:40]!r} is not a peak") from None
            self.mz.append(mz)
            self.intensity += intensity
            refuse_too_many_points(len(self.mz))

    def declared(self) -> Declared:
        charge, mass = (self.settings.get(key, "").lower() for key in ("CHARGE", "MASS"))
        return Declared.checked(IONS_BY_CHARGE.get(charge), mass)

    def spectrum(self, outside: "_Block") -> Spectrum:
        intensity = np.array(self.intensity) if self.intensity else None
        return Spectrum(
            np.array(self.mz),
            intensity,
            self.settings.get("TITLE", ""),
            self.ms_level,
            declared=self.declared().over(outside.declared()),
        )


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
    if outside.mz:
        yield outside.spectrum(outside)
