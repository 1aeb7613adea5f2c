"""What the terminal says of a result, its settings in words, and the sketches of its profiles."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from msensemble import Spectrum, combine
from msensemble.cli.summary import summarise
from msensemble.report.settings_words import plate_name, settings_in_words
from msensemble.results.findings import chemistry_of
from msensemble.search.settings import Settings
from msensemble.spectra.sketch import N_CELLS, TOP_LEVEL, TRACE_POINTS, sketch_of


def test_the_terminal_names_what_a_reader_must_know(example_result, capsys):
    summarise(example_result, Path("out"))
    assert len(capsys.readouterr().err.splitlines()) == 2

    protein = example_result.proteins.protein
    proteins = example_result.proteins.assign(
        relative=protein == "SIM001",
        taxon=protein.map({"SIM001": "Carnivora", "SIM002": "Carnivora"}).fillna(""),
        collagen=protein == "SIM002",
        error_probability=0.3 * (protein == "SIM003"),
    )
    shift = {"shift": 14.0157, "peptides": 9, "by_chance": 0.4, "residue": "E", "unimod": "Methyl"}
    chemistry = {"chemistry": ["oxidised M", "salts"], "peptides": [9, 1], "possible": [10, 100]}
    result = example_result.with_tables(
        proteins=proteins, shifts=pd.DataFrame([shift]), chemistry=pd.DataFrame(chemistry)
    )
    summarise(replace(result, remarks=("A remark.",)), Path("out"))
    assert capsys.readouterr().err.splitlines()[1:-1] == [
        "A remark.",
        "Chemistry, in the peptides that could show it: oxidised M 90%.",
        "Mass shifts that recur, in Da: +14.02 (Methyl?).",
        "Judged against the FASTA, the peaks support Carnivora (2 spectra).",
        "In 1 spectrum the protein may be a relative of the entry named: plate spot=A1.",
        "Collagen is in 1 spectrum. For the animal's markers, the tied species and deamidation, "
        "run msensemble zooms.",
        "Identified but doubtful, with an error probability above 10%: 1",
    ]


def test_the_chemistry_of_pooled_plates_is_summed(example_result):
    pooled = chemistry_of(combine({"a": example_result, "b": example_result}))
    single = chemistry_of(example_result)
    assert single
    assert pooled == [(row.words, 2 * row.peptides, 2 * row.possible) for row in single]


def test_settings_in_words():
    usual = Settings(fasta=("/lab/anna/db.fasta",))
    assert "Protein mass" not in settings_in_words(usual)
    assert settings_in_words(usual)["Database"] == "db.fasta"
    stated = replace(usual, protein_mass=(20, np.inf), missed_cleavages=1, fixed=(), ion="M")
    words = settings_in_words(stated)
    assert (words["Protein mass"], words["Fixed modifications"]) == ("at least 20 kDa", "none")
    assert "up to 1 missed cleavage," in words["Digestion"]
    assert words["Masses"] == "m/z 700 to 4000, M, kind worked out from the data"


@pytest.mark.parametrize(
    ("spectra", "name"),
    [
        (["/lab/gel7.mzML"], "gel7.mzML"),
        ([rf"C:\lab\gel7\A{n}.txt" for n in range(9)], "gel7"),
        (["/lab/gel7/spots"], "gel7/spots"),
        ([], "Search"),
    ],
)
def test_a_plate_is_named_after_its_input(spectra, name):
    assert plate_name(Settings(spectra=spectra, fasta=("db",))) == name


def test_a_sketch_is_small_and_traces_picked_and_missed_peaks():
    rng = np.random.default_rng(0)
    mz, picked, missed = np.linspace(25, 70, 150_000) ** 2, np.arange(800.0, 3900, 7), 3950.0
    height = rng.normal(100, 1, len(mz))
    for centre, top in [*((at, 300) for at in picked), (missed, 900)]:
        near = slice(*mz.searchsorted([centre - 1, centre + 1]))
        height[near] += top * np.exp(-(((mz[near] - centre) / 0.08) ** 2))
    sketch = sketch_of(Spectrum(mz, height), picked, (700, 4000))
    assert len(sketch.outline + sketch.traced + sketch.traces) < 15_000

    cells = np.frombuffer(sketch.traced, "<u2")[:, None] + np.arange(TRACE_POINTS) / TRACE_POINTS
    at = sketch.low_mz + cells.ravel() * (sketch.high_mz - sketch.low_mz) / N_CELLS
    levels = np.frombuffer(sketch.traces, np.uint8)
    assert levels.max() == TOP_LEVEL
    assert at[levels.argmax()] == pytest.approx(missed, abs=0.1)
    tops = at[(levels > 0.5 * TOP_LEVEL) & (at < 3900)]
    assert len(tops) > 200
    assert np.abs(tops[:, None] - picked).min(axis=1).max() < 0.15


def test_only_a_profile_has_a_sketch():
    rng = np.random.default_rng(0)
    even, heights = np.linspace(700, 4000, 5000), rng.random(5000)
    assert sketch_of(Spectrum(even, heights), np.empty(0), (700, 4000))
    centroids = Spectrum(np.sort(rng.uniform(700, 4000, 5000)), heights)
    for spectrum in (centroids, Spectrum(even, 0 * heights), Spectrum(even + 5000, heights)):
        assert sketch_of(spectrum, np.empty(0), (700, 4000)) is None
