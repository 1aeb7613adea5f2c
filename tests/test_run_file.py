from pathlib import Path

import pytest

from msensemble import InputError, identify
from msensemble.search.settings import Settings, read_run_file

STORED = Path(__file__).parent / "stored" / "run-format-1.toml"


def test_a_run_file_of_format_1_still_runs_from_any_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    result = identify(config=STORED, max_components=1)
    assert (result.settings.missed_cleavages, result.settings.fdr) == (2, 0.05)
    assert result.proteins.component.max() == 1
    assert "SIM001" in set(result.proteins.query("identified").protein)


def test_settings_come_back_as_they_were_written(tmp_path):
    settings = Settings.from_options(read_run_file(STORED) | {"organism": 'Bos "taurus"'})
    (tmp_path / "run.toml").write_text(settings.to_toml())
    assert Settings.from_options(read_run_file(tmp_path / "run.toml")) == settings


def test_a_run_file_may_name_calibrants_beside_it(example, tmp_path):
    (tmp_path / "standards.txt").write_text("trypsin 842.5094\ntrypsin 2211.104\n")
    (tmp_path / "run.toml").write_text('calibrants = ["standards.txt", 1045.5637]')
    result = identify(
        example / "plate.mzML.gz", example / "proteins.fasta", config=tmp_path / "run.toml"
    )
    assert result.settings.calibrants == (842.5094, 2211.104, 1045.5637)


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("format = 99", "a later release wrote it"),
        ("enzyme = Trypsin", "this is not TOML"),
        ("missed_cleavage = 2", "did you mean 'missed_cleavages'"),
        ("missed_cleavages = 1.5", "must be a whole number"),
        ("missed_cleavages = true", "must be a whole number"),
        ("mass_range = 800", "must be two numbers"),
        ('contaminants = "no"', "must be true or false"),
    ],
)
def test_a_faulty_run_file_is_named_with_the_cause(tmp_path, text, words):
    (tmp_path / "run.toml").write_text(text)
    with pytest.raises(InputError, match=f"run.toml: .*{words}"):
        read_run_file(tmp_path / "run.toml")
