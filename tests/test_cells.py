"""The compiled writer of tables gives the text that Python's own formatting does."""

import io

import numpy as np
import pandas as pd
import pytest

from msensemble.io.table_writer import write_table


def lines(exact=False, **columns):
    stream = io.StringIO(newline="")
    write_table(pd.DataFrame(columns), stream, header=False, exact=exact)
    return stream.getvalue().split("\n")[:-1]


def hard_numbers():
    random = np.random.default_rng(0)
    any_bits = random.integers(0, 2**63, 20_000).view(float)
    usual = 10 ** random.uniform(-12, 8, 20_000)
    ties = (random.integers(10**5, 10**6, 20_000) + 0.5) / 10.0 ** random.integers(0, 12, 20_000)
    powers = 10.0 ** np.arange(-320, 309)
    near = np.concatenate([powers, 0.9999995 * powers, 0.9999994 * powers, ties])
    numbers = [any_bits, usual, near, np.nextafter(near, 0), np.nextafter(near, np.inf)]
    numbers = np.concatenate([*numbers, [0, np.inf, 5e-324, np.finfo(float).max]])
    numbers = numbers[~np.isnan(numbers)]
    return np.concatenate([numbers, -numbers[::7], [-0.0, -1e-9]])


@pytest.mark.parametrize(("name", "layout"), [("mz", "%.5f"), ("expect", "%.6g")])
def test_numbers_are_rounded_as_python_does(name, layout):
    numbers = hard_numbers()
    assert lines(**{name: numbers}) == [layout % number for number in numbers.tolist()]


def test_exact_numbers_have_every_digit():
    usual = hard_numbers()[20_000:40_000]
    numbers = np.concatenate([hard_numbers(), *(usual.round(digits) for digits in (0, 4, 9))])
    assert lines(exact=True, x=[np.nan, *numbers]) == ["", *map(repr, numbers.tolist())]


@pytest.mark.parametrize(
    ("cells", "dtype", "expected"),
    [
        ([0, -(2**63), 2**63 - 1], "int64", ["0", str(-(2**63)), str(2**63 - 1)]),
        ([2**64 - 1], "uint64", [str(2**64 - 1)]),
        ([-7, None], "Int64", ["-7", ""]),
        ([1.5, None], "Float64", ["1.5", ""]),
        ([0.1, np.nan], "float32", ["0.1", ""]),
        ([True, None, False], "boolean", ["True", "", "False"]),
        (["λ", None, "=1", "λ"], "string", ["λ", "", "'=1", "λ"]),
        (["a\0b", "a\0c", None], "string[python]", ["a\0b", "a\0c", ""]),
        (["b", None, "-a"], "category", ["b", "", "'-a"]),
        ([1, True, 1.0, None, "\udc80", [2]], object, ["1", "True", "1.0", "", "?", "[2]"]),
        ([], "float64", []),
    ],
)
def test_every_type_of_column(cells, dtype, expected):
    assert lines(x=pd.Series(cells, dtype=dtype)) == expected


def test_one_long_cell_among_short_ones():
    texts = ["a"] * 6000 + ["b" * 100_000, "c"]
    assert lines(n=range(len(texts)), text=texts) == [f"{n}\t{t}" for n, t in enumerate(texts)]
