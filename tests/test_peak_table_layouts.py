"""A few simulated spots in many layouts. Each is read exactly or refused."""

from itertools import zip_longest

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from msensemble_plugins.readers.mgf import read_mgf
from spectrum_files import HEIGHT, MZ, rows

from msensemble import InputError
from msensemble.plugin import Declared, read_peak_table

WELLS = ["A1", "A2", "B7"]


def simulated_spots(seed, n_spots, has_whole_heights=False):
    """By well, rows of m/z and height. The masses cluster as those of peptides do."""
    rng, spots = np.random.default_rng(seed), {}
    for well in WELLS[:n_spots]:
        nominal = rng.choice(np.arange(750, 3200), rng.integers(8, 25), replace=False)
        mz = np.sort(nominal * 1.000495 + rng.normal(0, 0.05, len(nominal))).round(4)
        heights = rng.lognormal(7.5, 0.8, len(mz)).round(0 if has_whole_heights else 2)
        spots[well] = list(zip(mz.tolist(), heights.tolist(), strict=True))
    return spots


def long(spots, heading="spot"):
    return [[heading, "m/z", "intensity"], *([w, *p] for w in spots for p in spots[w])]


def merged(spots, heading="well"):
    header, *body = long(spots, heading)
    return [header, *sorted(body, key=lambda row: row[1])]


def numbered(spots, layout):
    return layout({number: spots[well] for number, well in enumerate(spots, 1)})


def filled_down(spots):
    body = ([well * (n == 0), *peak] for well in spots for n, peak in enumerate(spots[well]))
    return [["Sample name", "Mass", "Height"], *body]


def plates(spots):
    header, *body = numbered(spots, lambda each: long(each, "plate"))
    return [["well", *header], *(["A1", *row] for row in body)]


def wide(spots, heading="{}", absent=0, corner="m/z"):
    masses = sorted({mz for peaks in spots.values() for mz, _ in peaks})
    body = ([mz, *(dict(spots[well]).get(mz, absent) for well in spots)] for mz in masses)
    return [[corner, *map(heading.format, spots)], *body]


def transposed(spots):
    return [list(row) for row in zip(*wide(spots, corner="spot"), strict=True)]


def side_by_side(spots, headings=("m/z", "intensity"), has_titles=False):
    header = [heading.format(well) for well in spots for heading in headings]
    titles = [[cell for well in spots for cell in (well, "")]] * has_titles
    peaks = zip_longest(*spots.values(), fillvalue=("", ""))
    return [*titles, header, *([cell for peak in row for cell in peak] for row in peaks)]


def blocks(spots, *above):
    return [
        row
        for well in spots
        for row in [*([cell.format(well) for cell in line] for line in above), *spots[well]]
    ]


def with_extra_columns(table):
    header, *body = table
    body = ([n, *row, 1, 3.5 + n % 7, "ok"] for n, row in enumerate(body, 1))
    return [["No.", *header, "z", "S/N", "status"], *body]


READ = {
    "long": long,
    "long, by an unknown heading": lambda spots: long(spots, "Probe"),
    "long, numbered": lambda spots: numbered(spots, lambda each: long(each, "gel")),
    "long, with no header": lambda spots: long(spots)[1:],
    "long, numbered, with no header": lambda spots: numbered(spots, long)[1:],
    "long, with the name last": lambda spots: [[*row[1:], row[0]] for row in long(spots, "file")],
    "long, with extra columns": lambda spots: with_extra_columns(long(spots)),
    "merged by m/z": merged,
    "filled down": filled_down,
    "plates": plates,
    "wide": wide,
    "wide, with gaps": lambda spots: wide(spots, absent=""),
    "wide, with NA": lambda spots: wide(spots, "Intensity {}", "NA"),
    "wide, with brackets": lambda spots: wide(spots, "Area ({})"),
    "wide, with no corner": lambda spots: wide(spots, corner=""),
    "wide, with extra columns": lambda spots: with_extra_columns(wide(spots)),
    "transposed": transposed,
    "side by side": side_by_side,
    "side by side, with titles": lambda spots: side_by_side(spots, has_titles=True),
    "side by side, named": lambda spots: side_by_side(spots, ("{}_mz", "{}_int")),
    "side by side, with no header": lambda spots: side_by_side(spots)[1:],
    "blocks after titles": lambda spots: blocks(spots, ["Spot {}"]),
    "blocks after comments": lambda spots: blocks(spots, ["# {}"]),
    "blocks with totals": lambda spots: [
        row for w in spots for row in [[w], ["mz", "int"], *spots[w], ["Total", 1234.5]]
    ],
    "long, with a total": lambda spots: [*long(spots), ["Total", 98765.5, 1234.5]],
    "blocks after empty lines": lambda spots: blocks(spots, []),
    "blocks with headers": lambda spots: blocks(spots, ["m/z", "intensity"]),
    "blocks with titles and headers": lambda spots: blocks(spots, [], ["{}"], ["mass", "area"]),
}
IN_DOUBT = {
    "end to end": blocks,
    "merged, numbered": lambda spots: numbered(spots, lambda each: merged(each, "gel")),
    "wide, with no header": lambda spots: wide(spots)[1:],
    "transposed, with no names": lambda spots: [row[1:] for row in transposed(spots)],
    "side by side, by unknown headings": lambda spots: side_by_side(spots, ("x{}", "y{}")),
    "side by side, headed once": lambda spots: [["m/z", "int", "", ""], *side_by_side(spots)[1:]],
    "rows of masses and of heights": lambda spots: [
        [name, *row]
        for w in spots
        for name, row in zip((w, ""), zip(*spots[w], strict=True), strict=True)
    ],
    "masses and heights in turn": lambda spots: [[n for p in spots[w] for n in p] for w in spots],
    "blocks after counts": lambda spots: blocks(spots, ["12"]),
}


def as_text(table, separator=",", mark="."):
    def cell(value):
        text = (
            str(value).removesuffix(".0").replace(".", mark) if isinstance(value, float) else value
        )
        return f'"{text}"' if separator in str(text) else str(text)

    return "".join(separator.join(map(cell, row)) + "\n" for row in table)


def peaks_of(text):
    spectra = [spectrum.cleaned() for spectrum in read_peak_table(text)]
    return sorted(
        list(zip_longest(s.mz.tolist(), [] if s.intensity is None else s.intensity.tolist()))
        for s in spectra
    )


@pytest.mark.parametrize("layout", READ | IN_DOUBT)
@settings(max_examples=25, derandomize=True)
@given(
    seed=st.integers(0, 10**6),
    n_spots=st.integers(2, 3),
    has_whole_heights=st.booleans(),
    separator=st.sampled_from("\t;|, "),
    mark=st.sampled_from(".,"),
    title=st.sampled_from(["", "Digests of 3 May\n\n"]),
)
def test_a_layout_is_read_exactly_or_refused(
    layout, seed, n_spots, has_whole_heights, separator, mark, title
):
    spots = simulated_spots(seed, n_spots, has_whole_heights)
    try:
        found = peaks_of(title + as_text((READ | IN_DOUBT)[layout](spots), separator, mark))
    except InputError:
        assert layout in IN_DOUBT or separator == " "
    else:
        assert found == sorted(spots.values())


@pytest.mark.parametrize(
    ("layout", "names"),
    [
        *((name, WELLS) for name in ("filled down", "wide, with NA", "side by side, named")),
        *((name, WELLS) for name in ("transposed", "side by side, with titles")),
        *((name, WELLS) for name in ("blocks after comments", "blocks with titles and headers")),
        ("plates", ["A1 1", "A1 2", "A1 3"]),
        ("side by side", ["1", "2", "3"]),
    ],
)
def test_spots_keep_their_names(layout, names):
    text = as_text(READ[layout](simulated_spots(0, 3)))
    assert [spectrum.id for spectrum in read_peak_table(text)] == names


def test_a_table_of_pixels():
    table = [["x", "y", *MZ.tolist()], *([10, y, *(HEIGHT + y).tolist()] for y in (20, 21))]
    first, second = read_peak_table(as_text(table))
    assert (first.id, second.id) == ("10 20", "10 21")
    assert (second.mz.tolist(), second.intensity.tolist()) == (MZ.tolist(), (HEIGHT + 21).tolist())


@pytest.mark.parametrize("width", [2, 3, 4, 7, 99])
@pytest.mark.parametrize("separator", [" ", ", ", "\t"])
def test_masses_across_lines(width, separator):
    masses = [mz for mz, _ in simulated_spots(1, 1)["A1"]]
    lines = [masses[at : at + width] for at in range(0, len(masses), width)]
    assert peaks_of(as_text(lines, separator)) == [[(mz, None) for mz in masses]]


def test_a_line_of_masses_for_each_spot():
    spots = {well: [mz for mz, _ in peaks] for well, peaks in simulated_spots(2, 2).items()}
    spectra = read_peak_table(as_text([[well, *masses] for well, masses in spots.items()]))
    assert {spectrum.id: spectrum.mz.tolist() for spectrum in spectra} == spots


def test_profiles_in_columns_keep_their_zeros():
    table = [["m/z", "A1", "A2"], *([900 + n / 50, n % 3, n % 5] for n in range(400))]
    assert [len(spectrum.mz) for spectrum in read_peak_table(as_text(table))] == [400, 400]


@pytest.mark.parametrize(
    "row",
    [
        lambda n, mz, height: [n, mz, round(mz - 0.2, 2), round(mz + 0.25, 2), 1, height, 63.9],
        lambda n, mz, height: [mz, round(300 + 450 * mz**0.5, 3), height, 8.5],
    ],
    ids=["Sciex", "Bruker"],
)
def test_with_no_header_bounds_and_times_are_not_heights(row):
    peaks = simulated_spots(3, 1)["A1"]
    assert peaks_of(as_text([row(n, *peak) for n, peak in enumerate(peaks, 1)], "\t")) == [peaks]


def test_values_on_another_scale():
    (charged,) = read_peak_table("m/z,int,z\n464.2504,5,2\n1045.5637,7,1\n")
    assert charged.mz == pytest.approx([927.4935, 1045.5637], abs=1e-4)
    (heavy,) = read_peak_table("Mass (kDa),int\n0.9275,5\n1.0456,7\n")
    assert heavy.mz == pytest.approx([927.5, 1045.6])
    (neutral,) = read_peak_table("Neutral mass,int\n926.5,5\n")
    assert neutral.declared == Declared("M")
    with pytest.raises(InputError, match="may or may not be divided"):
        peaks_of("mass,int,charge\n927.49,5,2+\n")


def test_fragments_in_a_table_are_no_fingerprint():
    fragments, survey = read_peak_table("mz,int,MS level\n927.5,5,1\n175.1,7,2\n")
    assert (fragments.ms_level, survey.ms_level, survey.mz.tolist()) == (2, 1, [927.5])


def test_mgf_passes_over_no_mass_or_charge():
    (wrapped,) = read_mgf(["842.51 927.49 1045.56", "1479.80 1567.74 2211.10"])
    assert (len(wrapped.mz), wrapped.intensity) == (6, None)
    (charged,) = read_mgf(["464.2504 5 2+", "1045.5637 7"])
    assert charged.mz == pytest.approx([927.4935, 1045.5637], abs=1e-4)
    with pytest.raises(InputError, match="CHARGE 2"):
        list(read_mgf(["BEGIN IONS", "CHARGE=2+", *rows("{} {}\n").splitlines(), "END IONS"]))


def short_lists(seed, n_peaks):
    """Three lists, each over the whole range."""
    spots = simulated_spots(seed, 3).values()
    return [[p[n] for n in np.linspace(0, len(p) - 1, n_peaks).astype(int)] for p in spots]


@pytest.mark.parametrize("n_peaks", [3, 4, 5])
@pytest.mark.parametrize("header", [[], [["m/z", "intensity"]]])
@pytest.mark.parametrize("n_lists", [2, 3])
def test_short_lists_end_to_end_are_refused(n_peaks, header, n_lists):
    for seed in range(10):
        joined = [peak for peaks in short_lists(seed, n_peaks)[:n_lists] for peak in peaks]
        line = len(header) + n_peaks + 1
        with pytest.raises(InputError, match=f"line {line}: the order starts again.*'spot'"):
            peaks_of(as_text(header + joined))
        assert peaks_of(as_text(header + sorted(joined))) == [sorted(joined)]
        by_height = sorted(joined, key=lambda peak: -peak[1])
        assert peaks_of(as_text(header + by_height)) == [sorted(joined)]


def test_unordered_lists_end_to_end_show_by_the_masses_that_they_share():
    rng, spots = np.random.default_rng(0), simulated_spots(4, 2)
    first, second = (
        rng.permutation([*peaks, *zip(MZ[:3] + drift, HEIGHT[:3], strict=True)]).tolist()
        for peaks, drift in zip(spots.values(), (0, 0.03), strict=True)
    )
    with pytest.raises(InputError, match="masses come a second time"):
        peaks_of(as_text(first + second))
    assert len(peaks_of(as_text(first + first[:4]))) == 1  # rows that were pasted twice


@pytest.mark.parametrize("n_spots", [2, 3, 8])
def test_with_no_header_full_columns_of_heights_are_refused(n_spots):
    for seed in range(10):
        mz = [mz for mz, _ in simulated_spots(seed, 1)["A1"]]
        heights = np.random.default_rng(seed).lognormal(5, 1, (len(mz), n_spots)).round()
        with pytest.raises(InputError, match="may be another spot; head the columns"):
            peaks_of(as_text(np.c_[mz, heights].tolist()))


@pytest.mark.parametrize("measures", ["s", "a", "r", "sa", "as", "ar", "sraw"])
def test_with_no_header_other_measures_of_a_peak_are_no_spots(measures):
    for seed in range(10):
        peaks = simulated_spots(seed, 1)["A1"]
        mz, height = np.transpose(peaks)
        noise, width = np.random.default_rng(seed).lognormal(0, 0.15, (2, len(mz)))
        width *= mz / 9000
        columns = {"s": height / noise / 60, "a": 9 * height * width, "r": mz / width, "w": width}
        table = np.column_stack([mz, height, *(columns[key].round(1) for key in measures)])
        assert peaks_of(as_text(table.tolist())) == [peaks]


def test_an_mgf_block_is_one_spectrum_in_any_order():
    order = [0, 2, 4, 1, 3, 5]
    for height in (HEIGHT, HEIGHT.round() + 1000):
        lines = rows("{} {}\n", MZ[order], height[order]).splitlines()
        (spectrum,) = read_mgf(["BEGIN IONS", *lines, "END IONS"])
        assert spectrum.cleaned().intensity.tolist() == height.tolist()
