import pytest

from msensemble import InputError, identify
from msensemble.calibration.calibrant_lists import read_calibrants

MONOISOTOPIC, AVERAGE = [1046.542, 2465.198], [1047.19, 2466.68]


def masses(folder, text, kind="mz"):
    (folder / "mix.lst").write_text(text)
    return [getattr(calibrant, kind) for calibrant in read_calibrants("mix.lst", folder)]


@pytest.mark.parametrize(
    "text",
    [
        "1046.542\n2465.198\n",
        "a\t1046.542\nb\t2465.198\nTotal\t3511.74\n",
        "1,046.542\n2,465.198\n",
        "Angiotensin II\t1,046.542\nACTH 18-39\t2,465.198\n",
        'Angiotensin II,"1,046.542"\nACTH 18-39,"2,465.198"\n',
        "Angiotensin II;1.046,542\nACTH 18-39;2.465,198\n",
        "Angiotensin II 1046,542\nACTH 18 39 2465,198\n",
        "Angiotensin II,1046.542\nACTH 1 17,2465.198\n",
        "Mix 2; lot 2024.03\n\nName;m/z\nAngiotensin II;1 046,542\nACTH;2 465,198\n",
        "Angiotensin II (1046.542 Da), ACTH (2465.198 Da)\n",
        "name,M,[M+H]+\nAngiotensin II,1045.535,1046.542\nACTH,2464.191,2465.198\n",
        "Angiotensin II 1045.535 1046.542\nACTH 2464.191 2465.198\n",
        "name,neutral mass\nAngiotensin II,1045.5347\nACTH,2464.1907\n",
        "height\tm/z\n1500.25\t1046.542\n830.75\t2465.198\n",
    ],
)
def test_a_list_gives_its_protonated_masses(tmp_path, text):
    assert masses(tmp_path, text) == pytest.approx(MONOISOTOPIC, abs=1e-4)


@pytest.mark.parametrize(
    "header", ["", "Peptide\tAverage\tMonoisotopic\n", "\t[M+H]+ avg\t[M+H]+\n", "name\ta\tb\n"]
)
def test_both_kinds_of_masses_are_kept(tmp_path, header):
    text = header + "Angiotensin II\t1047.19\t1046.542\nACTH\t2466.68\t2465.198\n"
    assert masses(tmp_path, text) == MONOISOTOPIC
    assert masses(tmp_path, text, "average_mz") == AVERAGE


def test_a_search_keeps_both_kinds(example, tmp_path):
    (tmp_path / "mix.lst").write_text("1047.19 1046.542\n2466.68 2465.198\n")
    result = identify([900.5], example / "proteins.fasta", calibrants=tmp_path / "mix.lst")
    assert list(result.settings.calibrants) == MONOISOTOPIC
    assert list(result.settings.average_calibrants) == AVERAGE


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("Angiotensin II,1,046.542\nACTH,2,465.198\n", "line 1: write its mass with no thousands"),
        ("a\t1046.542\nb\t1296.6x5\n", "line 2: its mass is not a number"),
        ("a\t1046.542\t523.775\nb\t2465.198\t1233.103\n", "line 1 holds several masses"),
        ("Bradykinin\t757,399\n", "decimal comma or a thousands separator"),
        ("Angiotensin II\n", "no m/z"),
    ],
)
def test_doubt_is_refused(tmp_path, text, words):
    with pytest.raises(InputError, match=words):
        masses(tmp_path, text)


@pytest.mark.parametrize(
    "text",
    [
        "1296.685\n2465.198\n",
        "1296.685, 2465.198",
        "1296.685,2465.198",
        "1296,685; 2465,198",
        "name,mz\nAngiotensin I,1296.685\nACTH 18-39,2465.198\n",
        "# lot 2024.03\nAngiotensin I\t1296,685\t300,0\nACTH_clip(18-39)\t2465,198\t300,0\n",
        "1296.685 1297.51 Angiotensin I\n2465.198 2466.68 ACTH 18-39\n",
    ],
)
def test_calibrant_lists_as_people_keep_them(tmp_path, text):
    assert masses(tmp_path, text) == [1296.685, 2465.198]
    if not any(map(str.isalpha, text)):
        assert [calibrant.mz for calibrant in read_calibrants(text)] == [1296.685, 2465.198]
