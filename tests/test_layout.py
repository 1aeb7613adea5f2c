"""Imports point one way, as docs/architecture.md has it."""

import ast
from pathlib import Path

ROOT = Path(__file__).parents[1]
LAYERS = {"_core": 0, "learn": 1, "spectra": 2, "peptides": 2, "search": 3, "report": 4, "cli": 5}


def imports(folder):
    for path in folder.rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
            if isinstance(node, ast.ImportFrom):
                yield node.level, node.module or ""
            elif isinstance(node, ast.Import):
                yield from ((0, alias.name) for alias in node.names)


def test_a_layer_imports_only_those_below_it():
    for layer, height in LAYERS.items():
        used = {
            name.split(".")[0] for level, name in imports(ROOT / "msensemble" / layer) if level == 2
        }
        assert not {name for name in used if LAYERS.get(name, -1) >= height}, layer


def test_built_in_plugins_use_only_the_public_names_and_are_never_imported():
    assert not [name for _, name in imports(ROOT / "plugins") if name.startswith("msensemble.")]
    assert not [name for _, name in imports(ROOT / "msensemble") if name.startswith("msensemble_")]
