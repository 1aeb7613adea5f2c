"""train, evaluate, explain and quantify, and the tables that they read."""

import io

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure
from simulated_tables import QUICK, intensity_table

from msensemble import (
    InputError,
    LocalLinearMap,
    PeakIntensityPredictor,
    evaluate,
    identify,
    quantify,
    write_results,
)
from msensemble.intensity.importers.tables import read_intensities
from msensemble.intensity.quantification import calibrated
from msensemble.report import plots

TABLE = intensity_table(20)


def parsed(text):
    return pd.read_csv(io.StringIO(text), sep="\t")


@pytest.fixture
def saved(tmp_path):
    TABLE.to_csv(tmp_path / "table.csv", index=False)
    return tmp_path / "table.csv"


def test_train_then_predict(run, saved, tmp_path):
    status, report, _ = run("train", saved, "--learner", QUICK, "-o", tmp_path / "lab.msmodel")
    assert status == 0
    assert "Cross-validated r: 0.8" in report
    assert "Shipped maldi model: r" in report
    _, text, _ = run("predict", "ALSEFVTK", "ALSEFVTR", "--model", tmp_path / "lab.msmodel")
    table = parsed(text)
    assert list(table) == ["sequence", "log_intensity", "lower", "upper", "unfamiliar"]
    assert table.log_intensity[1] > table.upper[0] > table.log_intensity[0] > table.lower[0]


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--learner", "boost"], "no learner 'boost'"),
        (["--learner", "lerranco(trees=3)"], "unexpected keyword argument 'trees'"),
        (["--learner", "lerranco(grid=7)"], "grid is (rows, columns)"),
        (["--learner", "random-forest(n_estimators=0)"], "'n_estimators' parameter"),
        (["--features", "none"], "no feature extractor 'none'"),
        (["--duplicates", "median"], "choose from all, mean, trimmed-mean"),
        (["--start-from", "tof"], "the shipped models are"),
    ],
)
def test_train_refuses_in_one_line(run, saved, tmp_path, options, cause):
    status, _, errors = run("train", saved, "-o", tmp_path / "lab.msmodel", *options)
    assert status == 1
    assert cause in errors.splitlines()[-1]
    assert not (tmp_path / "lab.msmodel").exists()


@pytest.mark.parametrize("command", ["train", "evaluate", "quantify"])
def test_an_input_is_not_overwritten(run, saved, command):
    before = saved.read_bytes()
    assert run(command, saved, "-o", saved)[0] == 1
    assert saved.read_bytes() == before


@pytest.mark.parametrize(
    "save",
    [
        lambda t, path: t.to_csv(path, sep=";", decimal=",", index=False, encoding="utf-8-sig"),
        lambda t, path: t.rename(columns=str.upper).to_csv(path, sep="\t", encoding="utf-16"),
        lambda t, path: path.write_text("Run of March\r\n\r\n" + t.to_csv(index=False) + ",,,\n"),
        lambda t, path: t.assign(sequence=t.sequence.str.lower()).to_csv(path, index=False),
        lambda t, path: t.rename(columns={"sequence": "Sequence (aa)"}).to_csv(path, index=False),
        lambda t, path: t.rename(columns={"intensity": "Area [a.u.]"}).to_csv(path, sep="|"),
        lambda t, path: t.to_csv(path, sep="\t", index_label=False),  # as R writes it
    ],
)
def test_a_table_reads_alike_however_it_was_saved(save, tmp_path):
    table = TABLE.assign(intensity=TABLE.intensity / 16)
    save(table, tmp_path / "table.txt")
    pd.testing.assert_frame_equal(
        read_intensities(tmp_path / "table.txt").rows, read_intensities(table).rows
    )


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("sequence,protein\nPEPTIDEK,A\n", "intensit"),
        ("sequence,intensity\nPEPTIDEK,1\nPEPTIDER,-2\n", "line 3: -2 is no intensity"),
        ("sequence,intensity\nPEPTIDEK,1\nPEPTIDER,high\n", "line 3: the intensity 'high'"),
        ("sequence,intensity\nPEPTIDEK,1\nPEPTBDER,2\n", "line 3: .*unknown residue 'B'"),
        ("sequence,intensity\nPEPTIDEK,1\nPEPTIDER,2\n", "at least 10 measured"),
    ],
)
def test_a_faulty_table_names_the_cause(text, cause, tmp_path):
    (tmp_path / "t.csv").write_text(text)
    with pytest.raises(InputError, match=cause):
        PeakIntensityPredictor().fit(tmp_path / "t.csv")


@pytest.mark.parametrize("suffix", [".txt", ".parquet"])
def test_an_export_loses_its_decoys_and_contaminants(tmp_path, suffix):
    export = pd.DataFrame(
        {
            "Sequence": ["AAAAK", "CCCCK", "DDDDK", "EEEEK", "FFFFK"],
            "Leading razor protein": ["P1", "REV__P2", "CON__P3", "P1", "P1"],
            "Proteins": "P1",
            "Unique (Groups)": "yes",
            "Intensity": [30, 2, 3, 0, 7],
            "Intensity a": [10, 1, 1, 0, 7],
            "Intensity b": [20, 1, 2, 0, 0],
            "Reverse": ["", "+", "", "", ""],
            "Potential contaminant": ["", "", "+", "", ""],
        }
    )
    path = tmp_path / f"peptides{suffix}"
    export.to_parquet(path) if suffix == ".parquet" else export.to_csv(path, sep="\t", index=False)
    table = read_intensities(path)
    assert "MaxQuant" in table.layout
    found = table.rows[["spectrum", "sequence", "intensity"]].to_numpy().tolist()
    assert found == [["a", "AAAAK", 10], ["a", "FFFFK", 7], ["b", "AAAAK", 20]]
    assert sorted(table.dropped.values()) == [1, 1, 1]


@pytest.mark.parametrize("separator", ["\t", " ", ","])
def test_a_title_is_not_taken_for_the_header(run, tmp_path, separator):
    rows = "Sequence_(aa) Intensity\nAAAAK 5\nCCCCK 7\n".replace(" ", separator).replace("_", " ")
    (tmp_path / "t.txt").write_text("Peptide intensity\n" + rows)
    assert read_intensities(tmp_path / "t.txt").rows.intensity.tolist() == [5, 7]
    assert parsed(run("predict", tmp_path / "t.txt")[1]).sequence.tolist() == ["AAAAK", "CCCCK"]


def test_flags_and_decoy_names_drop_rows_of_a_plain_table(tmp_path):
    table = pd.DataFrame(
        {
            "sequence": ["AAAAK", "CCCCK", "DDDDK", "EEEEK", "FFFFK"],
            "protein": ["P1;P2_REVERSED", "P1", "P1", "shuffled_P1", "2/rev_P1/rev_P2"],
            "intensity": 1.0,
            "identified": [True, False, True, True, True],
            "hidden": [False, False, True, False, False],
        }
    )
    table.to_csv(tmp_path / "peptides.tsv", sep="\t", index=False)
    for source in (table, tmp_path / "peptides.tsv"):
        assert read_intensities(source).rows.sequence.tolist() == ["AAAAK"]


def test_a_result_reads_alike_from_memory_and_from_its_folder(example, tmp_path):
    result = identify(example / "plate.mzML.gz", example / "proteins.fasta")
    write_results(result, tmp_path)
    table = read_intensities(result)
    for path in (tmp_path, tmp_path / "peptides.tsv"):
        stored = read_intensities(path)
        pd.testing.assert_frame_equal(stored.rows, table.rows, rtol=1e-5)
        assert (stored.layout, stored.dropped) == ("msensemble identify", table.dropped)
    usable = result.peptides.query("identified and matched and not hidden")
    twice = result.with_tables(peptides=pd.concat([result.peptides, usable[:1]]))
    assert read_intensities(twice).rows.intensity.count() == table.rows.intensity.count() - 1


def test_every_public_export_is_read(data):
    paths = [p for p in (data / "table_formats").rglob("*") if p.is_file() and p.suffix != ".md"]
    tables = [read_intensities(path) for path in paths]
    assert len({table.layout for table in tables}) >= 8
    assert all(table.rows.intensity.min() > 0 and table.rows.protein.any() for table in tables)


def test_evaluate_never_scores_a_model_on_its_own_proteins(run, saved, tmp_path):
    PeakIntensityPredictor(learner=QUICK).fit(TABLE[:120]).save(tmp_path / "half.msmodel")
    PeakIntensityPredictor(learner=QUICK).fit(TABLE).save(tmp_path / "all.msmodel")
    models = ["--model", tmp_path / "half.msmodel", "--model", tmp_path / "all.msmodel"]
    status, text, _ = run("evaluate", saved, *models, "--learner", "pls", "--features", "heur")
    table = parsed(text)
    assert (status, table.peptides.tolist()) == (0, [40, 0, 160])
    assert table.r.isna().tolist() == [False, True, False]


def test_evaluate_pairs_every_learner_with_every_feature_set():
    table = evaluate(TABLE, learners=[QUICK, "mlsim"], features=["heur", "aaindex"])
    assert len(table.drop_duplicates(["learner", "features"])) == 4
    assert table.difference.tolist() == pytest.approx(table.r - table.r[0])
    assert (table.r_lower < table.r).all()
    assert table.difference_upper[3] < 0


def test_explain(run, saved, tmp_path):
    PeakIntensityPredictor("heur", QUICK).fit(TABLE).save(tmp_path / "lab.msmodel")
    assert (
        run("explain", saved, "--model", tmp_path / "lab.msmodel", "-o", tmp_path / "why")[0] == 0
    )
    assert len(list((tmp_path / "why").glob("*.png"))) == 11
    relevance = parsed((tmp_path / "why" / "relevance.tsv").read_text())
    assert {"R", "GB500"} & set(relevance.feature[:3])
    assert {"model", "oob", "lasso"} <= set(relevance)


def test_plots_draw_on_the_axes_given_and_keep_names_as_text():
    X, ax = np.random.default_rng(0).normal(size=(50, 2)), Figure().subplots()
    ensemble = LocalLinearMap((1, 3), random_state=0).fit(X, X[:, 0]).ensemble_
    assert plots.parallel_prototypes(ensemble, ["$x^$", "y"], ax=ax) is ax
    assert len(ax.lines) == 3
    ax.figure.savefig(io.BytesIO())


def test_top3_and_ibaq_by_hand(tmp_path):
    peptides = ["AAAAAAK", "CCCCCCK", "DDDDDDR", "EEEEEEK"]
    (tmp_path / "p.fasta").write_text(f">sp|P1|ONE\n{''.join(peptides)}GGKFFFFFFFR\n")
    table = pd.DataFrame({"protein": "P1;P9", "sequence": peptides, "intensity": [1, 2, 4, 9]})
    (row,) = quantify(table, tmp_path / "p.fasta").to_dict("records")
    assert [row[name] for name in ("peptides", "top3", "ibaq", "corrected")] == [4, 5, 16 / 5, 4]
    assert not row["is_corrected"]
    assert quantify(table, model="esi").is_corrected.all()


def test_correction_and_standards_on_simulated_amounts(run, tmp_path):
    table = intensity_table(40, noise=0.1)
    table.to_csv(tmp_path / "t.csv")
    truth = table.groupby("protein").truth.first()
    truth[:6].rename("Amount (fmol)").to_csv(tmp_path / "known.csv", sep=";", decimal=",")
    status, text, _ = run("quantify", tmp_path / "t.csv", "--standards", tmp_path / "known.csv")
    result = parsed(text).set_index("protein")
    assert (status, result.known_amount.count()) == (0, 6)
    assert np.abs(np.log(result.amount / truth)).mean() < 0.15
    assert np.log(result.corrected / truth).std() < 0.5 * np.log(result.top3 / truth).std()


def test_no_protein_is_corrected_by_a_model_that_saw_it():
    changed = TABLE.assign(intensity=TABLE.intensity * np.where(TABLE.index == 0, 50, 1))
    expected = []
    for table in (TABLE, changed):
        knowing = PeakIntensityPredictor(learner=QUICK).fit(table)
        result = quantify(table, model=knowing).set_index("protein")
        expected.append(table.groupby("protein").intensity.sum() / result.corrected)
    is_same = np.isclose(*expected, rtol=1e-9)
    assert is_same[0]
    assert is_same.mean() < 0.5


def test_calibration_fits_a_slope_only_where_the_standards_can_show_one():
    signal = np.array([1.0, 4, 16, 64, 8])
    assert calibrated(signal, np.array([1, 16, 256, 4096, np.nan]))[-1] == pytest.approx(64)
    assert calibrated(signal, np.array([2, np.nan, np.nan, np.nan, np.nan]))[-1] == pytest.approx(
        16
    )


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"method": "ibaq"}, "needs a FASTA"),
        ({"method": "lfq"}, "no method 'lfq'"),
        ({"standards": {"Q1": 1}}, "no standard, such as Q1"),
        ({"standards": {"P0_0": 0}}, "above 0"),
    ],
)
def test_quantify_refuses(options, cause):
    with pytest.raises(InputError, match=cause):
        quantify(TABLE[:16], **options)
