"""One trial for each kind. The guards check each single result; a trial compares several."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from ..arrays import Floats
from ..errors import InputError
from ..intensity.model_file import reading_parts, write_parts
from ..learn.estimators import LerrancoRegressor
from ..peptides.chemistry import AMINO_ACIDS
from ..peptides.digestion import Digestion
from ..peptides.fasta import read_fasta
from ..peptides.notation import parse_peptides
from ..pipeline import identify
from ..plugin.faults import Breach, PluginError
from ..plugin.registry import parse_choice, plugin_registry, resolve
from ..results.folder import write_folder
from ..results.pooling import combine_folders
from ..spectra.spectrum import PeakList, Spectrum
from ..threads import thread_map

ODD_PEPTIDES = ["K", "GG", "SEUK", "AM(Oxidation)C(Carbamidomethyl)R", AMINO_ACIDS * 4]


@dataclass(frozen=True)
class Trial:
    kind: str
    choice: str
    scratch: Path
    samples: list[Path]

    def create(self) -> Any:
        return resolve(self.kind, self.choice)

    def saved_and_loaded(self, component: Any) -> Any:
        path, name = self.scratch / "trial.msmodel", parse_choice(self.choice)[0]
        write_parts(path, {"part": (name, component.get_state())})
        with reading_parts(path) as parts:
            _, state = parts["part"]
        return plugin_registry().restore(self.kind, name, state)


def _require_alike(first: Any, second: Any, breach: str) -> None:
    """Within what single precision and another order of summing can do."""
    reach = 1e-4 * np.abs(first).max(axis=0, initial=0)
    if np.shape(first) != np.shape(second) or (np.abs(first - second) > reach).any():
        raise Breach(breach)


def _check_rows(trial: Trial, component: Any, method: str, rows: Any) -> None:
    """For a method that works row by row, on any share of the rows and on several threads."""
    apply = getattr(component, method)
    whole = np.array(apply(rows))
    for again in thread_map(apply, [rows] * 4, 4):
        _require_alike(whole, again, "gives another result when it is called again, or in threads")
    order = np.arange(len(rows))[::-1]
    parts = np.concatenate([apply(rows[part]) for part in np.split(order, [1, 8])])
    _require_alike(whole[order], parts, "gives a row a result that depends on the other rows")
    loaded = getattr(trial.saved_and_loaded(component), method)
    _require_alike(whole, loaded(rows), "gives another result once it is saved and loaded")


def _sequences(count: int, length: int) -> list[str]:
    letters = np.random.default_rng(0).choice(list(AMINO_ACIDS), (count, length))
    return ["".join(row) for row in letters]


def _regression() -> tuple[Floats, Floats]:
    """Features of very different scales, one of them constant."""
    random = np.random.default_rng(0)
    X = random.normal(size=(120, 6))
    y = X[:, 0] + np.abs(X[:, 1]) + random.normal(0, 0.1, len(X))
    return X * [1, 1000, 0.01, 1, 1, 0] + 5, y


def try_extractor(trial: Trial) -> None:
    extractor = trial.create()
    if not 0 < len(set(extractor.names)) == len(extractor.names):
        raise Breach("must have at least one name, and no name twice")
    _check_rows(trial, extractor, "transform", parse_peptides(ODD_PEPTIDES + _sequences(20, 12)))


def try_learner(trial: Trial) -> None:
    (X, y), learner = _regression(), trial.create()
    learner.fit(X.astype(np.float32), y, np.linspace(0.5, 1, len(y)))
    learner.fit(X, y)
    _check_rows(trial, learner, "predict", X)
    if not all(map(np.array_equal, (X, y), _regression())):
        raise Breach("changes the arrays that it is given")


def try_in_ensemble(parameter: str, trial: Trial) -> None:
    X, y = _regression()
    settings: dict[str, Any] = {
        parameter: trial.choice,
        "solver": "online",
        "n_epochs": 3,
        "random_state": 0,
    }
    first, second = (
        LerrancoRegressor(20, n_jobs=n_jobs, **settings).fit(X, y).predict(X) for n_jobs in (1, 2)
    )
    if not np.isfinite(first).all():
        raise Breach("makes the ensemble's predictions infinite")
    _require_alike(first, second, "gives another ensemble from the same seed")


def _simulated_search(trial: Trial) -> tuple[list[PeakList], Path]:
    """Two spots of protein P0, one of them with no intensities, and one of nothing."""
    fasta = trial.scratch / "proteins.fasta"
    chains = _sequences(50, 400)
    chains[1] = chains[0][:200] + chains[1][200:]  # a relative, which a scorer must rank lower
    fasta.write_text("".join(f">P{n}\n{text}\n" for n, text in enumerate(chains)))
    digest = Digestion(missed_cleavages=0, variable=()).digest(read_fasta([fasta]), slice(1))
    mz = np.unique(digest.mz)
    heights = np.random.default_rng(0).lognormal(size=len(mz))
    return [PeakList(mz, heights), PeakList(mz), PeakList(mz[:6] + 0.5)], fasta


def try_scorer(trial: Trial) -> None:
    spots, fasta = _simulated_search(trial)
    first, second = (identify(spots, fasta, scorer=trial.choice, threads=n) for n in (1, 2))
    scores = first.proteins.score.to_numpy(), second.proteins.score.to_numpy()
    _require_alike(*scores, "gives other scores when it is called again, or in threads")
    best = first.proteins.query("component == 1 and rank == 1")
    if best.protein.tolist()[:2] != ["P0", "P0"]:
        raise Breach("does not rank a protein first on its own masses; higher must be better")


def try_analysis(trial: Trial) -> None:
    spots, fasta = _simulated_search(trial)
    name = parse_choice(trial.choice)[0].lower()
    registry = plugin_registry()  # the trial's own
    registry.offers = [o for o in registry.offers if o.kind != "analysis" or o.name.lower() == name]
    first, again = identify(spots, fasta), identify(spots, fasta)
    if not all(table.equals(again.tables[name]) for name, table in first.tables.items()):
        raise Breach("gives other tables for the same search")
    results = {"spots": first, "nothing": identify(PeakList(spots[0].mz[:1]), fasta)}
    for batch, result in results.items():
        write_folder(result, trial.scratch / batch, {})
    combine_folders([trial.scratch / batch for batch in results])


def try_reader(trial: Trial) -> None:
    reader = trial.create()
    damaged = dict.fromkeys(reader.suffixes, b"\x00\xff<no spectrum")
    for sample in (path for path in trial.samples if path.suffix.lower() in damaged):
        if not [spectrum.cleaned() for spectrum in reader.read(sample)]:
            raise Breach(f"finds no spectrum in {sample}")
        content = sample.read_bytes()
        _read_damaged(reader, trial.scratch / f"cut{sample.suffix}", content[: len(content) // 2])
    for suffix, content in damaged.items():
        if _read_damaged(reader, trial.scratch / f"other{suffix}", content):
            raise Breach("finds a spectrum in a file that holds none")


def _read_damaged(reader: Any, path: Path, content: bytes) -> bool:
    path.write_bytes(content)
    return bool(_unless_refused(lambda: [s for s in reader.read(path) if len(s.cleaned().mz)]))


def _unless_refused(call: Callable[[], Any]) -> Any:
    """An `InputError` is a proper answer to bad input; the guard's report of a crash is not."""
    try:
        return call()
    except PluginError as error:
        raise PluginError(f"{error}; bad input must raise InputError") from error
    except InputError:
        return None


def try_picker(trial: Trial) -> None:
    picker, masses = trial.create(), np.array([1046.542, 1296.685, 1347.736])
    isotopes = (masses[:, None] + 1.003 * np.arange(4)).ravel()
    heights = np.tile([1000.0, 680, 260, 70], len(masses))
    axis = np.arange(1000, 1400, 0.01)
    signal = np.exp(-0.5 * ((axis[:, None] - isotopes) / 0.05) ** 2) @ heights
    noisy = np.random.default_rng(0).poisson(signal + 10).astype(float)
    for what, spectrum in {
        "profile": Spectrum(axis, noisy, is_profile=True),
        "centroided": Spectrum(isotopes, heights, is_profile=False),
    }.items():
        found = picker.pick(spectrum).mz
        if not all((np.abs(found - mass) < 0.1).any() for mass in masses):
            raise Breach(f"misses a tall monoisotopic peak in a {what} spectrum")
    for odd in (Spectrum(masses), Spectrum(axis, 0 * axis), Spectrum(masses[:1], heights[:1])):
        _unless_refused(partial(picker.pick, odd))


TRIALS: dict[str, Callable[[Trial], None]] = {
    "feature extractor": try_extractor,
    "learner": try_learner,
    "quantizer": partial(try_in_ensemble, "quantizer"),
    "penalty": partial(try_in_ensemble, "penalty"),
    "aggregation rule": partial(try_in_ensemble, "aggregation"),
    "relevance estimator": partial(try_in_ensemble, "relevance"),
    "scorer": try_scorer,
    "spectrum reader": try_reader,
    "peak picker": try_picker,
    "analysis": try_analysis,
}
