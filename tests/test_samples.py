"""The lab's own names for its spots."""

import pandas as pd
import pytest

from msensemble import InputError, combine, identify, read_results
from msensemble.report.samples import SampleSheet

NAMES = ["0_A1_1SRef", "0_A2_1SRef", "0_B12_1SRef", "blank"]


def named(tmp_path, text, names=NAMES, encoding="utf-8"):
    path = tmp_path / "samples.txt"
    path.write_bytes(text.encode(encoding))
    samples = SampleSheet.read(path).of_spectra(names)
    return {name: (sample.name, sample.notes) for name, sample in samples.items()}


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize(
    "text",
    [
        "well\tname\tnotes\nA1\t#7 BSA\t5 µl, old\nB12\t007\t\n",
        'Well,Sample Name,Comment\r\na01,#7 BSA,"5 µl, old"\r\nB12,007\r\n',
        "Gel of Monday;;\n;;\nSAMPLE;Position;Remarks\n#7 BSA;A 1;5 µl, old\n;;\n007;b:12;\n;A2;\n",
        'id,name,spot,notes\n1,#7 BSA,A1,"5 µl,\nold"\n# the second gel\n2,007,0_b12_1sref,\n',
        "A1\t#7 BSA\t5 µl, old\nB12\t007\nB12\t007\n",
        "plate;well;name;note\nMTP 4711;A1;#7 BSA;5 µl, old\nMTP 4711;B12;007;\n",
    ],
)
def test_a_table_as_people_save_it(tmp_path, text, encoding):
    wanted = {"0_A1_1SRef": ("#7 BSA", "5 µl, old"), "0_B12_1SRef": ("007", "")}
    assert named(tmp_path, text, encoding=encoding) == wanted


@pytest.mark.parametrize(
    ("text", "name"),
    [
        ("well,name\nA1,BSA, old\n", "BSA, old"),
        ("name,well\nBSA, old,A1\n", "BSA, old"),
        ("A1 BSA from Anna\nA2 lysozyme\n", "BSA from Anna"),
        ("A1 2, the second\n", "2, the second"),
        ('well\tname\nA1\ta 5" gel\n', 'a 5" gel'),
    ],
)
def test_a_name_is_kept_whole(tmp_path, text, name):
    assert named(tmp_path, text)["0_A1_1SRef"] == (name, "")


def test_a_workbook(tmp_path):
    with pd.ExcelWriter(tmp_path / "samples.xlsx") as workbook:
        pd.DataFrame({"Order": [4711]}).to_excel(workbook, sheet_name="Order")
        pd.DataFrame({"Well": ["A1", "A2"], "Sample": [17, None]}).to_excel(workbook, startrow=2)
    samples = SampleSheet.read(tmp_path / "samples.xlsx").of_spectra(NAMES)
    assert {name: sample.name for name, sample in samples.items()} == {"0_A1_1SRef": "17"}


def test_plates_are_told_apart(tmp_path):
    names = ["plate1/A1_2SRef", "plate1/A2_2SRef", "plate2/A1_1SRef"]
    text = "plate,well,name\n1,A1,a\n2,A1,b\n2,A2,not measured\n"
    assert named(tmp_path, text, names) == {names[0]: ("a", ""), names[2]: ("b", "")}
    with pytest.raises(InputError, match=r"A1 fits both .* add a column 'plate'"):
        named(tmp_path, "well,name\nA1,a\n", names)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "the file is empty"),
        ("well name\nA1 BSA from Anna\n", "between tabs, commas or semicolons"),
        ("well,name\n", "no table of samples"),
        (",1,2\nA,BSA,lysozyme\n", "headings 'well' and 'name'"),
        ("well,name\nH7,BSA\n", "none of its wells, such as 'H7'"),
        ("well,name\nA1,BSA\na01,lysozyme\n", "two of its rows are for '0_A1_1SRef'"),
        ("well,name,notes\nA1,BSA, old,faint\n", "more cells than there are headings"),
        ('well,name\nA1,"BSA\nA2,lysozyme\n', "quotation mark is not closed"),
        ("well,name\n" + "A1,BSA\n" * 100_001, "the limit is 100000"),
    ],
    ids=lambda text: text[:30],
)
def test_a_doubtful_table_is_refused(tmp_path, text, cause):
    with pytest.raises(InputError, match=rf"samples\.txt: .*{cause}"):
        named(tmp_path, text)


def test_names_reach_the_tables_and_the_page(run, example, example_result, tmp_path):
    sheet, out = tmp_path / "samples.csv", tmp_path / "out"
    sheet.write_text("well,name,notes\nB2,=Anna's band,cut twice\nH9,lost,\n")
    inputs = example / "plate.mzML.gz", "--fasta", example / "proteins.fasta"
    status, _, errors = run("identify", *inputs, "--samples", sheet, "-o", out)
    assert status == 0
    assert "Rows of samples.csv that fit no spectrum: 1 (H9)." in errors
    assert (
        "plate spot=B2\t'=Anna's band\tcut twice\tidentified" in (out / "spectra.tsv").read_text()
    )
    assert "plate spot=B2 (=Anna&#39;s band)" in (out / "report.html").read_text("utf-8")

    pooled = combine({"named": read_results(out), "plain": example_result})
    assert pooled.spectra.sample_name.tolist() == [""] * 4 + ["=Anna's band"] + [""] * 7
    assert set(pooled.proteins.query("sample_name != ''").spectrum) == {"named/plate spot=B2"}
    # Settings are reused for other plates, whose wells hold other samples.
    assert "sample_name" not in identify(config=out / "run.toml").spectra
