from pathlib import Path

from msensemble.testing import check_component, check_plugin


def test_every_component() -> None:
    check_plugin("msensemble_example", samples=Path(__file__).with_name("plate.jpeaks"))


def test_with_options() -> None:
    check_component("learner", "example-ridge(alpha=0.1)")
