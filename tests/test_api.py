"""Each public name is in the reference, says what it takes and gives, and its example runs."""

import doctest
import inspect
import re
import shutil
from dataclasses import fields
from pathlib import Path

import pytest

import msensemble
from msensemble import plugin, testing, use_plugins
from msensemble.intensity.training_options import TrainingOptions
from msensemble.report import plots

ROOT = Path(__file__).parents[1]
PLOTS = [
    name
    for name, value in inspect.getmembers(plots, inspect.isfunction)
    if value.__module__ == plots.__name__ and not name.startswith("_")
]
NAMESPACES = {
    msensemble: msensemble.__all__,
    plugin: plugin.__all__,
    testing: testing.__all__,
    plots: PLOTS,
}
PUBLIC = {name: getattr(module, name) for module, names in NAMESPACES.items() for name in names}


def is_ours(value):
    return str(getattr(value, "__module__", "")).startswith("msensemble")


def documented():
    """Each public function and class, with the methods that we wrote for it, inherited or not."""
    for name, value in PUBLIC.items():
        if callable(value) and is_ours(value):
            yield name, value
        if inspect.isclass(value):
            for own, method in inspect.getmembers(value, inspect.isroutine):
                if not own.startswith("_") and is_ours(method) and hasattr(method, "__code__"):
                    yield f"{name}.{own}", method


DOCUMENTED = dict(documented())
FUNCTIONS = [name for name, value in DOCUMENTED.items() if not inspect.isclass(value)]
WITH_EXAMPLES = [name for name, value in DOCUMENTED.items() if ">>>" in (value.__doc__ or "")]


def section(docstring, *titles):
    found = re.search(rf"^(?:{'|'.join(titles)}):\n((?: .*\n?|\n)+)", docstring, re.M)
    return found[1] if found else ""


def test_the_reference_lists_the_public_names_and_no_other():
    page = (ROOT / "docs" / "api.md").read_text("utf-8")
    first_cells = " ".join(re.findall(r"^\| (`[^|]+)\|", page, re.M))
    assert set(re.findall(r"`(\w+)", first_cells)) == set(PUBLIC)


@pytest.mark.parametrize("name", [name for name in DOCUMENTED if name not in FUNCTIONS])
def test_a_class_has_a_docstring(name):
    # A dataclass with none is given its signature.
    assert not (DOCUMENTED[name].__doc__ or f"{name}(").startswith(f"{name}(")


@pytest.mark.parametrize("name", FUNCTIONS)
def test_a_function_documents_its_arguments_and_result(name):
    docstring = inspect.getdoc(DOCUMENTED[name]) or ""
    signature = inspect.signature(DOCUMENTED[name])
    labels = re.findall(r"^    ([\w*, ]+):", section(docstring, "Args"), re.M)
    assert docstring
    assert set(signature.parameters) - {"self"} <= set(re.findall(r"\w+", " ".join(labels)))
    if signature.return_annotation not in (None, "None"):
        assert section(docstring, "Returns", "Yields")


@pytest.mark.parametrize("name", WITH_EXAMPLES)
def test_an_example_runs(name, tmp_path, monkeypatch):
    shutil.copytree(ROOT / "workflows", tmp_path / "workflows")
    monkeypatch.chdir(tmp_path)
    value = DOCUMENTED[name]  # an example need not import what it is about
    example = doctest.DocTestParser().get_doctest(value.__doc__, {name: value}, name, None, 0)
    with use_plugins():
        failed, attempted = doctest.DocTestRunner(optionflags=doctest.ELLIPSIS).run(example)
    assert attempted and not failed


def test_the_predictor_lists_its_options():
    for option in fields(TrainingOptions):
        assert f"{option.name}: " in msensemble.PeakIntensityPredictor.__doc__


def test_the_workflows_import_only_public_names():
    public = {module.__name__: set(names) for module, names in NAMESPACES.items()}
    for script in (ROOT / "workflows").rglob("*.py"):
        imports = re.findall(
            r"^from (msensemble\b\S*) import (.*)", script.read_text("utf-8"), re.M
        )
        for module, names in imports:
            assert set(re.findall(r"\w+", names)) <= public.get(module, set()), script
