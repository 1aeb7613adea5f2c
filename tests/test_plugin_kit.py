import pytest

from msensemble import PluginError, plugin_registry, use_plugins
from msensemble.plugin.offers import KINDS
from msensemble.testing import check_component, check_plugin

# For each kind: a component that keeps its contract, and an edit that breaks it.
FAULTS = [
    (
        "feature extractor",
        "names = ['n']\ndef transform(self, p): return p.lengths[:, None] - 0",
        ("- 0", "- p.lengths.mean()"),
        "depends on the other rows",
    ),
    (
        "feature extractor",
        "names = ['n']\ndef transform(self, p): return [[ord(s[0])] for s in p.sequences()]",
        ("s[0]", "s[1]"),
        "IndexError at line 5",
    ),
    (
        "learner",
        "level = 1.0\ndef fit(self, X, y, w=None): pass\n"
        "def predict(self, X): return np.full(len(X), self.level)",
        ("pass", "self.level = y.mean()"),
        "once it is saved and loaded",
    ),
    (
        "learner",
        "def fit(self, X, y, w=None): pass\ndef predict(self, X): return X[:, 0]",
        ("pass", "X *= 2"),
        "changes the arrays",
    ),
    (
        "quantizer",
        "def quantize(self, data, grid, n):\n m, k = data.subspaces.shape\n"
        " return Codebooks(data.random.normal(size=(m, 2, k)), 1 - np.eye(2, dtype=int))",
        ("data.random", "np.random"),
        "another ensemble from the same seed",
    ),
    (
        "penalty",
        "def coefficients(self, strength, data, codebooks): return 1 - strength, strength",
        ("1 - strength, ", ""),
        "not a pair of coefficients",
    ),
    (
        "aggregation rule",
        "def member_weights(self, d): return 1 / d.mse_map",
        ("1 /", "-"),
        "a value below 0",
    ),
    (
        "relevance estimator",
        "def relevance(self, X, y, *_, **__): return np.abs(y @ X)",
        ("y @ X", "y"),
        r"gave shape \(120,\), not \(6,\)",
    ),
    (
        "scorer",
        "uses_predictions = False\ndef score(self, c): return c.sum_by_candidate(c.peak * 0 + 1)",
        ("+ 1", "- 1"),
        "higher must be better",
    ),
    (
        "spectrum reader",
        "suffixes = ['.mine']\ndef read(self, path): raise InputError('no')",
        ("InputError", "KeyError"),
        "bad input must raise InputError",
    ),
    (
        "peak picker",
        "def pick(self, s): return PeakList(s.mz + 0, s.intensity)",
        ("+ 0", "+ 0.5"),
        "misses a tall monoisotopic peak",
    ),
    (
        "analysis",
        "def tables(self, e):\n import pandas\n"
        " return {'mine': pandas.DataFrame({'n': [len(e.spots[0].components[:1])]})}",
        ("[:1]", "[0].hits"),
        "IndexError at line 6",
    ),
]


@pytest.mark.parametrize("offer", plugin_registry().offers, ids=lambda o: f"{o.kind}-{o.name}")
def test_the_built_ins_keep_their_contracts(offer):
    check_component(offer.kind, offer.name + "(n_estimators=2)" * (offer.name == "mlp-ensemble"))


def test_there_is_a_fault_of_every_kind():
    assert {fault[0] for fault in FAULTS} == set(KINDS)


@pytest.mark.parametrize(("kind", "body", "edit", "words"), FAULTS, ids=[f[0] for f in FAULTS])
def test_the_kit_passes_a_component_until_it_is_broken(tmp_path, kind, body, edit, words):
    def check(body):
        (tmp_path / "mine.py").write_text(
            "import numpy as np\nfrom msensemble.plugin import *\nclass Mine(Stateless):\n "
            + body.replace("\n", "\n ")
            + f"\n@hookimpl\ndef {KINDS[kind][0]}(): return {{'mine': Mine}}"
        )
        check_plugin(tmp_path / "mine.py")

    check(body)
    with pytest.raises(PluginError, match=rf"the {kind} 'mine' of plugin mine\.py .*{words}"):
        check(body.replace(*edit))


def test_the_example_package_passes_and_its_reader_is_used(run, example):
    package = example.parent / "example_plugin"
    file, sample = package / "msensemble_example.py", package / "tests" / "plate.jpeaks"
    check_plugin(file, sample)
    with use_plugins(file):
        assert "plate A2\t2211.1" in run("pick", sample)[1]


def test_the_command_checks_plugin_files(run, example, tmp_path):
    source = (example.parent / "example_plugin" / "msensemble_example.py").read_text()
    (tmp_path / "mine.py").write_text(source.replace("return once.sum", "return -once.sum"))
    status, output, errors = run("plugins", "--check", "--plugin", tmp_path / "mine.py")
    assert (status, output.count("passed")) == (1, 2)
    assert "error: the scorer 'shared-peaks' of plugin mine.py does not rank" in errors
