"""What a training hands to its user beside the model."""

import numpy as np
import pandas as pd
import pytest

from msensemble import training_arrays, write_results


@pytest.mark.parametrize(
    ("learner", "method"),
    [
        ("lerranco(n_estimators=8)", "boosted"),
        ("lerranco(n_estimators=8, solver=online)", "negatively correlated"),
        ("linear", "linear"),
    ],
)
def test_train_says_which_method_ran(run, example_result, tmp_path, learner, method):
    write_results(example_result, tmp_path / "out")
    _, report, _ = run("train", tmp_path / "out", "--learner", learner, "-o", tmp_path / "model")
    lines = dict(line.split(" by: ") for line in report.splitlines() if line.startswith("Learned"))
    assert list(lines) == ["Learned intensity", "Learned detectability"]
    assert all(method in line for line in lines.values())


def test_training_arrays_hold_measured_peptides_centred_by_protein():
    table = pd.DataFrame(
        {
            "sequence": ["AAAK", "CCCK", "DDDK", "EEEK", "FFFK"],
            "protein": ["a", "a", "a", "b", "b"],
            "intensity": [1, 4, None, 900, 100],
        }
    )
    X, y, groups, names = training_arrays(table, "heur")
    assert X.shape == (4, len(names))
    assert np.exp(y) == pytest.approx([1 / 2, 2, 3, 1 / 3])
    assert groups[0] == groups[1] != groups[2] == groups[3]
