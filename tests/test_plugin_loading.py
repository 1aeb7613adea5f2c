import sys
from textwrap import dedent

import numpy as np
import pandas as pd
import pytest

from msensemble import InputError, PeakIntensityPredictor, plugin_registry, use_plugins
from msensemble.cli import app

HEADER = "import numpy as np\nfrom msensemble import *\n"
SCORER = """
    class Count:
        "Counts matches."
        uses_predictions = False
        def __init__(self, weight=1.0):
            self.weight = weight
        def score(self, candidates):
            return self.weight * candidates.sum_by_candidate(np.ones(len(candidates.peak)))
    @hookimpl
    def msensemble_scorers():
        return {"count": Count}
"""
EXTRACTOR = """
    class Letter(Stateless):
        names = ["count"]
        def __init__(self, letter="K"):
            self.letter = letter
        def transform(self, peptides):
            return np.array([[s.count(self.letter)] for s in peptides.sequences()])
    @hookimpl
    def msensemble_feature_extractors():
        return {"letter": Letter}
"""


@pytest.fixture
def plugin(tmp_path):
    def write(source, name="mine.py"):
        (tmp_path / name).write_text(HEADER + dedent(source))
        return tmp_path / name

    return write


@pytest.fixture
def install(plugin, tmp_path, monkeypatch):
    """Makes a module an installed plugin, with the files that pip would leave."""

    def install(source):
        plugin(source, "lab_plugin.py")
        (metadata := tmp_path / "lab-1.dist-info").mkdir()
        (metadata / "METADATA").write_text("Name: lab\nVersion: 1\n")
        (metadata / "entry_points.txt").write_text("[msensemble]\nlab = lab_plugin\n")
        monkeypatch.syspath_prepend(tmp_path)

    yield install
    sys.modules.pop("lab_plugin", None)


@pytest.fixture
def search(example, tmp_path):
    spectra, fasta = example / "plate.mzML.gz", example / "proteins.fasta"
    return "identify", spectra, "--fasta", fasta, "-o", tmp_path / "out"


@pytest.fixture
def model(plugin, tmp_path):
    """Its intensities follow the number of W, which only the extractor's option lets it see."""
    table = pd.DataFrame(
        [("A" * a + "W" * w + "K", np.exp(w)) for a in range(4, 12) for w in range(4)],
        columns=["sequence", "intensity"],
    )
    with use_plugins(plugin(EXTRACTOR)):
        PeakIntensityPredictor("letter(letter=W)", "llm").fit(table).save(tmp_path / "w.msmodel")
    return tmp_path / "w.msmodel"


@pytest.mark.parametrize("command", [c.callback.__name__ for c in app.registered_commands])
def test_every_command_takes_both_options(run, command):
    assert {"--plugin", "--no-plugin"} <= set(run(command, "--help")[1].split())


def test_a_file_counts_for_one_command_only(run, plugin):
    assert "Counts matches. [mine.py]" in run("plugins", "--plugin", plugin(SCORER))[1]
    assert "mine.py" not in run("plugins")[1]


def test_options_come_from_the_command_line_and_from_run_toml(run, plugin, search, tmp_path):
    def best_score():
        return pd.read_csv(tmp_path / "out/proteins.tsv", sep="\t").score.max()

    file, config = plugin(SCORER), tmp_path / "out/run.toml"
    assert run(*search, "--plugin", file, "--scorer", "count(weight=1000)")[0] == 0
    first = best_score()
    assert first % 1000 == 0
    assert f'--plugin "{file}"' in config.read_text()

    config.write_text(config.read_text().replace("weight=1000", "weight=3000"))
    status, _, errors = run(*search, "--config", config)
    assert (status, "--plugin" in errors) == (1, True)
    assert run(*search, "--config", config, "--plugin", file)[0] == 0
    assert best_score() == 3 * first


def test_an_installed_plugin_or_one_component_can_be_switched_off(run, install):
    install(SCORER)
    assert "[lab_plugin]" in run("plugins")[1]
    assert "[lab_plugin]" not in run("plugins", "--no-plugin", "lab")[1]
    listed = [
        line.split()[0] for line in run("plugins", "--no-plugin", "mowse")[1].splitlines() if line
    ]
    assert ("poisson" in listed, "mowse" in listed) == (True, False)
    assert "maldi_model switched off" in run("predict", "AAK", "--no-plugin", "maldi_model")[2]
    assert "did you mean 'mowse'" in run("plugins", "--no-plugin", "mouse")[2]


def test_two_offers_of_one_name_are_refused_until_one_is_off(run, plugin, search):
    file = plugin(SCORER.replace('"count"', '"mowse"'))
    arguments = *search, "--plugin", file, "--scorer", "mowse"
    assert "both msensemble_plugins.scorers and mine.py" in run(*arguments)[2]
    assert run(*arguments, "--no-plugin", "mowse")[0] == 0


@pytest.mark.parametrize("source", ["import absent_module", "raise SystemExit(4)", "def ("])
def test_a_broken_installed_plugin_stops_only_what_needs_it(run, install, search, source):
    install(source)
    status, output, errors = run("predict", "PEPTIDER")
    assert (status, "PEPTIDER" in output) == (0, True)
    assert errors.startswith("warning: plugin lab_plugin failed to load")
    assert run("predict", "PEPTIDER", "--no-plugin", "lab")[2] == ""
    status, _, errors = run(*search, "--scorer", "count")
    assert (status, errors.count("\n")) == (1, 1)
    assert "plugin lab_plugin failed to load" in errors


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        ("= False", "= 1 / 0", "failed to load (ZeroDivisionError at line 6 of mine.py"),
        ("@hookimpl", "", "no function marked @hookimpl"),
        ("msensemble_scorers", "msensemble_scorer", "unknown hook 'msensemble_scorer'"),
        ('{"count": Count}', "[Count]", "must return a dict of names and classes"),
        ("def score", "def rank", "the scorer 'count' of plugin mine.py lacks score"),
        ("self.weight *", "self.wait *", "raised AttributeError at line 10 of mine.py"),
        ("peak)))", "peak)))[1:]", "gave shape"),
        ("self.weight *", "np.nan *", "gave a value that is not finite"),
        ("return self.weight", "self.weight", "gave a NoneType, not an array"),
    ],
)
def test_a_fault_is_one_line_that_names_the_plugin(run, plugin, search, old, new, words):
    status, _, errors = run(
        *search, "--plugin", plugin(SCORER.replace(old, new)), "--scorer", "count"
    )
    assert (status, errors.count("\n")) == (1, 1)
    assert "mine.py" in errors
    assert words in errors


def test_a_fault_in_an_optional_method_is_named_too(plugin):
    source = SCORER.replace("    @hookimpl", "        def extra(self): return {}[0]\n    @hookimpl")
    with use_plugins(plugin(source)):
        scorer = plugin_registry().create("scorer", "count", weight=2)
    assert (scorer.weight, hasattr(scorer, "absent")) == (2, False)
    with pytest.raises(InputError, match=r"of plugin mine\.py raised KeyError") as caught:
        scorer.extra()
    assert isinstance(caught.value.__cause__, KeyError)


def test_a_model_keeps_the_options_of_its_plugin(model, tmp_path):
    with use_plugins(tmp_path / "mine.py"):
        none, three = PeakIntensityPredictor.load(model).predict(["GGGGK", "GWWWK"])
    assert three - none == pytest.approx(3, abs=0.5)


def test_a_model_says_what_it_lacks(run, model):
    status, _, errors = run("predict", "GWK", "--model", model)
    assert status == 1
    assert "w.msmodel: it needs the feature extractor 'letter' of the plugin file mine.py" in errors


def test_a_model_refuses_a_plugin_whose_features_have_changed(run, model, plugin):
    changed = plugin(EXTRACTOR.replace('["count"]', '["share"]'))
    errors = run("predict", "GWK", "--model", model, "--plugin", changed)[2]
    assert "other features than the model was trained on" in errors


def test_editing_a_plugin_builds_a_new_index(run, model, plugin, example, tmp_path, monkeypatch):
    monkeypatch.setenv("MSENSEMBLE_CACHE", str(tmp_path / "cache"))
    for source in (EXTRACTOR, EXTRACTOR, EXTRACTOR.replace("s.count", "2 * s.count")):
        options = "--model", model, "--plugin", plugin(source)
        assert run("index", "--fasta", example / "proteins.fasta", *options)[0] == 0
    assert len(list(tmp_path.glob("cache/**/*.index"))) == 2
