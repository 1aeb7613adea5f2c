"""Tables of peptide intensities: each is read exactly, or refused with its cause."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from msensemble import InputError
from msensemble.intensity.importers.tables import read_intensities


@pytest.fixture
def read(tmp_path):
    """Reads lines whose cells have | between them, from a file with tabs."""

    def read(*lines, scale=None, separator="\t"):
        (tmp_path / "t.txt").write_text("\n".join(lines).replace("|", separator) + "\n")
        return read_intensities(tmp_path / "t.txt", scale)

    return read


def by_run(table):
    return table.rows.dropna().groupby("spectrum").intensity.agg(list).to_dict()


def forms(table):
    return [f"{s} {m}".strip() for s, m in table.rows[["sequence", "modifications"]].to_numpy()]


MAXQUANT = "Sequence|Proteins|Unique (Groups)|"
DIANN = "Run|Protein.Group|Modified.Sequence|Precursor.Quantity"
PSM = "Spectrum|Peptide|Modified Peptide|Prev AA|Charge|Intensity|Protein|Mapped Proteins"
SKYLINE = "Peptide|Protein|Replicate|Precursor Mz|Precursor Charge|Fragment Ion|"
DISCOVERER = "Confidence|Annotated Sequence|Modifications|Master Protein Accessions|"
EXPORTS = {
    "MaxQuant SILAC": (
        [
            MAXQUANT + "Intensity|Intensity L|Intensity H|Intensity a|Intensity L a|Intensity H a",
            "AAK|P|yes|1000|100|900|1000|100|900",
        ],
        {"a L": [100], "a H": [900]},
    ),
    "MaxQuant with experiments called L and H": (
        [MAXQUANT + "Intensity|Intensity L|Intensity H|Intensity C", "AAK|P|yes|600|100|200|300"],
        {"L": [100], "H": [200], "C": [300]},
    ),
    "MaxQuant TMT": (
        [
            MAXQUANT + "Intensity|Reporter intensity corrected 1|Reporter intensity corrected 2"
            "|Reporter intensity 1|Reporter intensity count 1",
            "AAK|P|yes|5000000|10|990|12|1",
        ],
        {"1": [10], "2": [990]},
    ),
    "MaxQuant SILAC evidence": (
        [
            "Modified sequence|Proteins|Raw file|Intensity|Intensity L|Intensity H",
            "_AAK_|P|a|1000|100|900",
        ],
        {"a L": [100], "a H": [900]},
    ),
    "FragPipe matches": (
        [PSM, "a.b.1.1.2|AAK||K|2|100|P|", "a.b.2.2.2|AAK||K|2|90|P|", "a.b.3.3.3|AAK||K|3|20|P|"],
        {"a.b": [120]},
    ),
    "FragPipe TMT": (
        [
            PSM + "|Quan Usage|liver|heart",
            "a.1.1.2|AAK||K|2|5000|P||true|10|70",
            "a.2.2.2|AAK||K|2|5000|P||true|20|80",
        ],
        {"a liver": [30], "a heart": [150]},
    ),
    "DIA-NN channels": (
        [DIANN + "|Channel", "a|P|AAK(SILAC)|100|L", "a|P|AAK(SILAC)|900|H", "a|P|AAA|5|"],
        {"a L": [100], "a H": [900]},
    ),
    "DIA-NN 1.8 channels": (
        [DIANN, "a|P|(mTRAQ-n-0)AAK(mTRAQ-K-0)|100", "a|P|(mTRAQ-n-4)AAK(mTRAQ-K-4)|900"],
        {"a 0": [100], "a 4": [900]},
    ),
    "DIA-NN matrix": (
        [
            r"Protein.Group|Stripped.Sequence|Precursor.Charge|Precursor.Id|D:\a.raw|/ms/b.d",
            "P|AAK|2|AAK2|100|",
            "P|AAK|3|AAK3|20|300",
        ],
        {"a": [120], "b": [300]},
    ),
    "Spectronaut pivot": (
        [
            "PG.ProteinGroups|EG.PrecursorId|[1] a.raw.EG.Qvalue|[2] b.raw.EG.Qvalue"
            "|[1] a.raw.EG.TotalQuantity (Settings)|[2] b.raw.EG.TotalQuantity (Settings)",
            "P|_AAK_.2|0.001|0.3|100|200",
            "P|_CCK_.2|Filtered|Profiled|Filtered|300",
        ],
        {"a": [100], "b": [300]},
    ),
    "Spectronaut labels, with a row for each fragment": (
        [
            "R.FileName|PG.ProteinGroups|EG.ModifiedSequence|FG.LabeledSequence|FG.Quantity",
            *["a|P|_AAK_|_AAK_|100", "a|P|_AAK_|_AAK[Lys8]_|900"] * 2,
        ],
        {"a light": [100], "a heavy": [900]},
    ),
    "Proteome Discoverer TMT matches": (
        [
            DISCOVERER + "Spectrum File|Abundance: 126|Abundance: 127N",
            "High|[K].aAk.[A]|N-Term(TMT6plex); K3(TMT6plex)|P|a|100|900",
            "Low|[K].CCK.[A]||P|a|100|900",
        ],
        {"a Abundance: 126": [100], "a Abundance: 127N": [900]},
    ),
    "Sage matches": (
        [
            "peptide|proteins|filename|scannr|label|charge|spectrum_q|protein_q|ms1_intensity",
            *["AAK|P|a|1|1|2|0|0|100", "CCK|P|a|2|-1|2|0|0|50", "DDK|Q|a|3|1|2|0|0.2|50"],
        ],
        {"a": [100]},
    ),
    "MSstats": (
        [
            "ProteinName|PeptideSequence|FragmentIon|IsotopeLabelType|BioReplicate|Run|Intensity",
            *["P|AAK|y1|L|1|a|100", "P|AAK|y2|L|1|a|20", "P|AAK|y1|H|1|a|900", "P|CCK|y1|L|1|a|NA"],
        ],
        {"a L": [120], "a H": [900]},
    ),
    "Skyline transitions": (
        [
            SKYLINE + "Area|Truncated",
            *["AAK|P|a|145.1|2|y1|100|False", "AAK|P|a|145.1|2|y2|20|False"],
            *["AAK|P|a|145.1|2|precursor|9000|False", "AAK|P|b|145.1|2|y1|70|True"],
            "AAK|P|b|145.1|2|y2|#N/A|False",
        ],
        {"a": [120]},
    ),
    "Skyline totals": (
        [SKYLINE + "Total Area", "AAK|P|a|145.1|2|y1|120", "AAK|P|a|145.1|2|y2|120"],
        {"a": [120]},
    ),
    "Skyline pivot": (
        [
            "Peptide Modified Sequence|Protein Name|Isotope Label Type|a Total Area|b Total Area",
            *["AC[+57]K|P|light|100|200", "AC[+57]K|P|heavy|900|800"],
        ],
        {"light a": [100], "light b": [200], "heavy a": [900], "heavy b": [800]},
    ),
    "columns named after runs": (
        ["Protein|Peptide|Charge|RT (min)|a|10 min|Total", "P|AAK|2|12.5|100|200|300"],
        {"a": [100], "10 min": [200]},
    ),
    "a total and statistics beside the runs": (
        ["sequence|Intensity|Intensity a|Intensity b|Intensity SD", "AAK|300|100|200|70"],
        {"a": [100], "b": [200]},
    ),
    "a total beside columns named after runs": (
        ["sequence|Total intensity|liver|heart", "AAK|300|100|200"],
        {"liver": [100], "heart": [200]},
    ),
    "reporter ions beside the precursor": (
        ["sequence|intensity|126|127N", "AAK|5000|100|200"],
        {"126": [100], "127N": [200]},
    ),
    "a run whose name holds Total": (
        ["sequence|Intensity nuclei|Intensity total lysate", "AAK|100|300"],
        {"nuclei": [100], "total lysate": [300]},
    ),
    "labels and scans": (
        ["spectrum|run|label|sequence|area", "scan=1|a|light|AAK|100", "scan=2|a|heavy|AAK|900"],
        {"a light": [100], "a heavy": [900]},
    ),
    "runs named in two columns": (
        ["sample|replicate|sequence|area", "a|1|AAK|100", "a|2|AAK|200"],
        {"a 1": [100], "a 2": [200]},
    ),
    "rows of totals": (
        ["run|sequence|intensity", "a|AAK|100", "b|AAK|200", "Total|AAK|300", "a|Total|100"],
        {"a": [100], "b": [200]},
    ),
    "a total lysate": (
        ["run|sequence|intensity", "Nuclei|AAK|100", "Total|AAK|300"],
        {"Nuclei": [100], "Total": [300]},
    ),
}


@pytest.mark.parametrize("name", EXPORTS)
def test_each_run_and_channel_gets_its_own_intensities(read, name):
    lines, expected = EXPORTS[name]
    assert by_run(read(*lines)) == expected


@pytest.mark.parametrize(
    ("column", "passes", "fails"),
    [
        *[(name, 0.01, 0.011) for name in ("Q.Value", "Global.Q.Value", "Lib.Q.Value")],
        *[(name, 0.01, 0.011) for name in ("Global.PG.Q.Value", "Lib.PG.Q.Value")],
        ("Channel.Q.Value", 0.01, 0.011),
        ("PG.Q.Value", 0.05, 0.051),
    ],
)
def test_every_q_value_of_diann_filters(read, column, passes, fails):
    table = read(f"{DIANN}|{column}", f"a|P|AAK|100|{passes}", f"a|Q|CCK|100|{fails}")
    assert (forms(table), table.dropped) == (["AAK"], {f"{column} above {passes}": 1})


@pytest.mark.parametrize(
    "header",
    [
        "sequence|protein|intensity|q_value",
        "sequence|protein|intensity|FDR",
        "sequence|protein|ms1_int_sum|q_value|sequence_naked|shortname",
        "Sequence|Master Protein Accessions|Abundance: F1: Sample|Qvality q-value|Modifications",
        "EG.ModifiedSequence|PG.ProteinGroups|FG.Quantity|PG.Qvalue|R.FileName",
        "Peptide Modified Sequence|Protein|Total Area|Detection Q Value",
    ],
)
def test_the_q_values_of_other_tables_filter(read, header):
    table = read(header, "AAK|P|100|0.001", "CCK|P|100|0.4", "DDK|P|100|NaN")
    assert (forms(table), sum(table.dropped.values())) == (["AAK", "DDK"], 1)


def test_mztab_keeps_every_form_of_modification(read):
    listed = ["2-MOD:00425", "2-CHEMMOD:+15.9949", "null-UNIMOD:35", "UNIMOD:35", "2-CHEMMOD:+O"]
    listed += ["2[MS,MS:1001876, probability, 0.8]-UNIMOD:35,[MS, MS:1001524, loss, 63.99]"]
    table = read(
        "MTD|mzTab-version|1.0.0",
        "MTD|peptide_search_engine_score[1]|[MS, MS:1001868, distinct peptide-level q-value, ]",
        "PEH|sequence|accession|modifications|best_search_engine_score[1]"
        "|peptide_abundance_assay[1]",
        *(f"PEP|AMK|P{n}|{text}|0|500" for n, text in enumerate(listed)),
        *["PEP|AMK|Q|2-SUBST:R|0|500", "PEP|AMK|R|null|0.5|500"],
    )
    assert forms(table) == ["AMK Oxidation (M)"] * len(listed)
    assert table.dropped == {"unknown residues or modifications": 1, "q-value[1] above 0.01": 1}


@pytest.mark.parametrize(
    ("lines", "expected"),
    [
        (
            [
                "Peptide Sequence|Modified Sequence|Assigned Modifications|Intensity|Protein",
                *["AAK|||100|P", "ACK||2C(57.0215)|100|P", "AMK|AM[147]K||100|P"],
                "DDK|n[43]DDK|N-term(42.0106)|100|P",
            ],
            ["AAK", "ACK Carbamidomethyl (C)", "AMK Oxidation (M)", "DDK Acetyl (N-term)"],
        ),
        (
            [
                DISCOVERER + "Abundance: F1: Sample",
                "High|[-].MAAK.[A]|1xMet-loss+Acetyl [N-Term]|P|100",
                "High|[K].GSK.[A]|1xPhospho []|P|100",
                "High|[K].MCCK.[A]|2xCarbamidomethyl [C2; C3]|P|100",
                "High|[K].DDK.[A]|something else|P|100",
            ],
            ["AAK Acetyl (N-term)", "GSK Phospho (S)", "MCCK 2 Carbamidomethyl (C)"],
        ),
        (
            [
                "sequence_naked|shortname|sequence|ms1_int_sum",
                *["X|a|AaKR|100", "X|a|aAAK|100", "X|a|pgQAK|100", "X|a|Atmt6K|100"],
            ],
            [
                *["AKR Acetyl (K)", "AAK Acetyl (N-term)"],
                *["QAK Gln->pyro-Glu (N-term Q)", "AK TMT6plex (K)"],
            ],
        ),
        (
            [MAXQUANT + "Modifications|Intensity", "MMK|P|yes|2 Oxidation (M)|100"],
            ["MMK 2 Oxidation (M)"],
        ),
    ],
)
def test_no_modification_is_lost(read, lines, expected):
    assert forms(read(*lines)) == expected


@pytest.mark.parametrize(
    ("lines", "cause"),
    [
        (["sequence|intensity", "AAK|21.5", "CCK|24.25"], "look like logarithms; give --scale"),
        (["sequence|log intensity", "AAK|5"], "seems to hold logarithms"),
        (["sequence|intensity", "AAK|98.000", "CCK|512"], "'98.000' is ambiguous"),
        (["sequence|intensity", "AAK|98,000", "CCK|512"], "thousands separator"),
        (["sequence|intensity|Intensity 2", "AAK|100|70"], "may hold the intensities"),
        (["sequence|area|area", "AAK|100|70"], "may hold the intensities"),
        (["sequence|area|run 2", "AAK|100|70"], "'run 2' may hold the intensities"),
        (["sequence|Kd", "AAK|100"], "if 'Kd' does"),
        (["sequence|intensity|sequence|intensity", "AAK|100|CCK|70"], "side by side"),
        (["mouse|sequence|intensity", "a|AAK|100", "b|AAK|70"], "line 3 .* another 'mouse'"),
        (["sequence|intensity", "AAK|100", "# day 2", "AAK|70"], "line 4 .* block"),
        (["protein|sequence|intensity", "P|AAK|100", "|CCK|70"], "line 3: .* first row only"),
        (["run|sequence|intensity", "a|AAK|100", "|CCK|70"], "line 3: it names no run"),
        (["sequence|intensity|FDR", "AAK|100|5"], "'FDR' is above 1"),
        ([MAXQUANT + "Score|Mass", "AAK|P|yes|100|288"], "no column of intensities"),
        ([SKYLINE + "Area", "AAK|P|a|145.1|2|y1|1", "AAK|P|a|149.1|2|y1|9"], "Isotope Label Type"),
        (
            ["PG.ProteinGroups|EG.PrecursorId|FG.Quantity", "P|_AAK_.2|100", "P|_AAK_.2|70"],
            "line 3 .* add the run's name",
        ),
    ],
)
def test_what_could_be_misread_is_refused(read, lines, cause):
    with pytest.raises(InputError, match=cause):
        read(*lines)


def test_logarithms_are_read_when_the_user_or_the_heading_says_so(read):
    rows = ["AAK|10.000", "CCK|11.000", "DDK|0"]
    assert by_run(read("sequence|intensity", *rows, scale="log2")) == {"": [1024, 2048]}
    assert by_run(read("sequence|log10 intensity", *rows)) == {"": [1e10, 1e11]}
    assert by_run(read("sequence|area", "AAK|-1", "CCK|0", scale="log2")) == {"": [0.5, 1]}
    assert by_run(read("sequence|area", "AAK|21.5", "CCK|24", scale="linear")) == {"": [21.5, 24]}
    with pytest.raises(InputError, match="line 2: 5000 is too large for a log2"):
        read("sequence|intensity", "AAK|5000", scale="log2")


def test_a_command_says_what_it_dropped_and_takes_the_scale(run, tmp_path):
    (tmp_path / "t.csv").write_text(
        "protein,sequence,intensity,note\nP,AAK,10.5,x\nP,,11.5,\n,Total,22,\n"
        "P,CCK,10.5,\n,DDK,9,\n"
    )
    assert run("quantify", tmp_path / "t.csv")[0] == 1
    status, text, said = run("quantify", tmp_path / "t.csv", "--scale", "log2")
    assert (status, float(text.split()[-1])) == (0, pytest.approx(2**10.5, rel=1e-5))
    for words in ("1 row: totals", "1 row: no sequence", "columns: note", "no protein: 1"):
        assert words in said


def test_each_sheet_of_a_workbook_is_a_run(tmp_path):
    with pd.ExcelWriter(tmp_path / "t.xlsx") as workbook:
        pd.DataFrame({"Made by": ["us"]}).to_excel(workbook, sheet_name="about")
        for name, values in {"a": [12.345, 512], "b": [100, 200]}.items():
            table = pd.DataFrame({"Peptide": ["AAK", "CCK"], "Area": values})
            table.to_excel(workbook, sheet_name=name, startrow=2, startcol=1, index=False)
    table = read_intensities(tmp_path / "t.xlsx")
    assert by_run(table) == {"a/": [12.345, 512], "b/": [100, 200]}
    assert table.notes == ("Passed over sheets: about",)


PEPTIDES = [("P1", "LVNELTEFAK"), ("P1", "YLYEIAR"), ("P2", "AEFVEVTK"), ("P2", "QTALVELLK")]
RUNS = ("a", "b", "c")


def long_form(cells, heading):
    rows = [[run, *peptide, cell] for run in cells for peptide, cell in zip(PEPTIDES, cells[run])]  # noqa: B905
    return [[heading, "Protein", "Sequence", "Intensity"], *rows]


def wide_form(cells, heading):
    rows = [[*peptide, *row] for peptide, *row in zip(PEPTIDES, *cells.values(), strict=True)]
    return [["Protein", "Sequence", *map(heading.format, cells)], *rows]


def block(cells, run):
    return wide_form({run: cells[run]}, "Intensity")


# Each gives rows of cells. Those that name their runs as the manual says must be read.
CLEAR_LAYOUTS = [
    *(lambda c, h=h: long_form(c, h) for h in ("Run", "Sample", "Raw file", "Channel")),
    *(lambda c, h=h: wide_form(c, h) for h in ("Intensity {}", "{} Area", "{}")),
]
OTHER_LAYOUTS = [
    lambda c: long_form(c, "Patient"),
    lambda c: [sum(rows, []) for rows in zip(*(block(c, run) for run in c), strict=True)],  # noqa: RUF017
    lambda c: [row for run in c for row in [[f"Run {run}"], *block(c, run)]],
    lambda c: [block(c, "a")[0], *(row for run in c for row in [[run], *block(c, run)[1:]])],
    lambda c: [block(c, "a")[0], *(row for run in c for row in [*block(c, run)[1:], []])],
    lambda c: [["", "", *c], *wide_form(c, "Intensity")],
    lambda c: [list(column) for column in zip(*wide_form(c, "{}"), strict=True)],
]


@settings(max_examples=200)
@given(
    layout=st.sampled_from(CLEAR_LAYOUTS + OTHER_LAYOUTS),
    seed=st.integers(0, 1000),
    n_runs=st.integers(2, 3),
    separator=st.sampled_from("\t;,|"),
    mark=st.sampled_from(".,"),
    groups_thousands=st.booleans(),
    decimals=st.sampled_from([0, 2]),
    extra=st.sampled_from([None, ("Score", "55"), ("m/z", "582"), ("Comment", "fine")]),
    title=st.booleans(),
    total=st.booleans(),
)
def test_any_layout_is_read_exactly_or_refused(
    tmp_path_factory,
    layout,
    seed,
    n_runs,
    separator,
    mark,
    groups_thousands,
    decimals,
    extra,
    title,
    total,
):
    # A point in a file with commas between its cells is always a decimal one.
    assume(not (separator == mark == "," and groups_thousands and not decimals))
    values = (10 ** np.random.default_rng(seed).uniform(2, 6.3, (n_runs, 4))).round(decimals)
    marks = str.maketrans(".,", ".," if mark == "." else ",.")
    spec = f"{',' * groups_thousands}.{decimals}f"
    cells = {
        run: [format(value, spec).translate(marks) for value in row]
        for run, row in zip(RUNS, values, strict=False)
    }
    rows = layout(cells)
    if total:
        rows.append(["Total", *[""] * (len(rows[0]) - 2), "99999999"])
    if extra:
        rows = [[*row, extra[n > 0]] if len(row) > 1 else row for n, row in enumerate(rows)]
    lines = [separator.join(f'"{c}"' if separator in c else c for c in row) for row in rows]
    path = tmp_path_factory.getbasetemp() / "layout.txt"
    path.write_text("\n".join(["Peptides of March", ""] * title + lines))
    try:
        found = read_intensities(path).rows
    except InputError:
        assert layout in OTHER_LAYOUTS or (groups_thousands and not decimals)
        return
    assert list(zip(found.protein, found.sequence, strict=True)) == PEPTIDES * n_runs
    assert found.intensity.tolist() == values.ravel().tolist()
    assert found.groupby("spectrum").size().tolist() == [len(PEPTIDES)] * n_runs


def test_a_report_in_parquet_gives_what_its_text_gives(tmp_path):
    report = pd.DataFrame(
        {
            "Run": ["a", "a", "b"],
            "RT": [10.5, 11.5, 12.5],
            "Protein.Group": "P02769",
            "Modified.Sequence": ["LVNELTEFAK", "YLYEIAR", "YLYEIAR"],
            "Stripped.Sequence": ["LVNELTEFAK", "YLYEIAR", "YLYEIAR"],
            "Precursor.Id": ["LVNELTEFAK2", "YLYEIAR2", "YLYEIAR2"],
            "Q.Value": [0.001, 0.5, 0.001],
            "Precursor.Quantity": [30_000.5, 50_000.5, 70_000.5],
        }
    )
    report.to_parquet(tmp_path / "report.parquet")
    report.to_csv(tmp_path / "report.tsv", sep="\t", index=False)
    packed, text = (read_intensities(tmp_path / f"report.{end}") for end in ("parquet", "tsv"))
    assert packed.rows.intensity.tolist() == [30_000.5, 70_000.5]
    assert packed.rows.to_dict() == text.rows.to_dict()
