"""predict on a FASTA, and training with one. Intensities are simulated."""

import io
import re

import numpy as np
import pandas as pd
import pyopenms
import pytest
from simulated_tables import QUICK, flight, intensity_table

from msensemble import InputError, PeakIntensityPredictor, evaluate
from msensemble.intensity.training_set import TrainingSet
from msensemble.peptides.digestion import Digestion
from msensemble.peptides.fasta import Proteins
from msensemble.peptides.notation import parse_peptides
from msensemble.plugin.registry import resolve

OLD_COLUMNS = ["protein", "rank", "sequence", "mz", "log_intensity", "lower", "upper"]
TARGETS = {
    "A": "LVNELTEFAK" "QDEFNGAMCR" "K" "YLYEIAR" "AEFVEVTK" "LVNELTEFAK" "GGSDFATTR",
    "B": "HPYFYAPELLYYANK" "YIYELAR" "DAFLGSFLYEYSR",
}  # fmt: skip


def write_fasta(path, proteins):
    path.write_text("".join(f">{name}\n{text}\n" for name, text in proteins.items()))
    return path


def parsed(text):
    return pd.read_csv(io.StringIO(text), sep="\t", keep_default_na=False)


@pytest.fixture
def targets(tmp_path):
    return write_fasta(tmp_path / "targets.fasta", TARGETS)


def test_another_enzyme_or_a_fixed_label_is_unfamiliar(run, targets, tmp_path):
    def flagged(*options):
        table = parsed(run("predict", targets, *options)[1])
        return set(table.sequence[table.unfamiliar]), set(table.sequence)

    usual, every = flagged()
    with_k = {sequence for sequence in every if "K" in sequence}
    assert with_k - usual
    assert flagged("--fixed", "TMT6plex (K)")[0] == usual | with_k
    assert "FAKQDE" in flagged("--enzyme", "Glu-C")[0]

    table = intensity_table()
    table["sequence"] = table.sequence.str[:-1] + "E"
    model = PeakIntensityPredictor(learner=QUICK).fit(table)
    model.save(tmp_path / "glu-c.msmodel")
    own, every = flagged("--enzyme", "Glu-C", "--model", tmp_path / "glu-c.msmodel")
    assert any(sequence.endswith("E") for sequence in every - own)


def test_the_columns_of_a_ranking(run, targets):
    status, text, message = run("predict", targets)
    table = parsed(text)
    assert (status, list(table)[:7]) == (0, OLD_COLUMNS)
    assert "with model esi" in message
    assert set(table.model) == {"esi"}
    assert set(table.fixed_modifications) == {"Carbamidomethyl (C)"}
    for row in table.itertuples():
        assert TARGETS[row.protein][row.start - 1 : row.end] == row.sequence
        ion = pyopenms.AASequence.fromString(row.sequence.replace("C", "C(Carbamidomethyl)"))
        expected = [ion.getMZ(charge) for charge in (1, 2, 3)]
        assert [row.mz, row.charge_2_mz, row.charge_3_mz] == pytest.approx(expected, abs=1e-4)

    first = table.query("protein == 'A'").set_index("sequence")
    assert first.liabilities.to_dict() == {
        "LVNELTEFAK": "",
        "QDEFNGAMCR": "M; C; N-terminal Q; NG; ragged end",
        "YLYEIAR": "ragged end",
        "AEFVEVTK": "",
        "GGSDFATTR": "",
    }
    assert first.start["LVNELTEFAK"] == 1
    assert first["rank"].tolist() == [1, 2, 3, 4, 5]
    assert first.score.tolist() == pytest.approx(
        first.log_intensity + np.log(first.detectability), abs=1e-4
    )
    assert first.score[:4].is_monotonic_decreasing
    # B has it with I and L exchanged.
    assert first.iloc[-1][["unique", "shared_with"]].tolist() == [False, "B"]
    assert first.index[-1] == "YLYEIAR"


def test_a_background_does_not_count_the_targets_themselves(run, targets, tmp_path):
    proteome = {"A": TARGETS["A"] + "W", "same as B": TARGETS["B"], "C": "MAEFVEVTKGGR"}
    background = write_fasta(tmp_path / "proteome.fasta", proteome)
    table = parsed(run("predict", targets, "--background", background)[1])
    shared = table[~table.unique]
    assert dict(zip(shared.sequence, shared.shared_with, strict=True)) == {
        "YLYEIAR": "B",
        "YIYELAR": "A",
        "AEFVEVTK": "C",
    }
    assert parsed(run("predict", targets, "--background", targets)[1]).unique.sum() == 6


def test_top_skyline_and_python_agree(run, targets):
    whole = parsed(run("predict", targets, "--model", "esi-tof")[1])
    best = whole[whole["rank"] <= 2].sequence.tolist()
    lists = run("predict", targets, "--model", "esi-tof", "--top", "2", "--skyline")[1]
    assert lists.splitlines() == [">>A", *best[:2], ">>B", *best[2:]]
    ranked = PeakIntensityPredictor.load("esi-tof").rank_peptides(targets, top=2)
    assert ranked.sequence.tolist() == best


def test_the_digestion_options_apply(run, targets):
    options = ["--enzyme", "Lys-C", "--fixed", "none", "--variable", "Oxidation (M)"]
    table = parsed(run("predict", targets, *options, "--missed-cleavages", "1")[1])
    forms = table[table.sequence == "QDEFNGAMCRK"].sort_values("mz")
    assert forms.modifications.tolist() == ["", "Oxidation (M)"]
    assert forms.mz.iloc[0] == pytest.approx(pyopenms.AASequence.fromString("QDEFNGAMCRK").getMZ(1))
    assert table.liabilities.str.contains("missed cleavage").any()
    status, _, message = run("predict", "PEPTIDER", "--top", "3")
    assert (status, "--top needs a FASTA" in message) == (1, True)


def test_a_database_with_no_peptide_in_range_gives_an_empty_table(run, tmp_path):
    status, text, message = run("predict", write_fasta(tmp_path / "a.fasta", {"A": "GKGKGK"}))
    assert (status, len(parsed(text))) == (0, 0)
    assert "0 of 1 proteins" in message


def test_esi_lies_between_its_instruments():
    peptides = intensity_table(5).sequence
    both, orbitrap, tof = (
        PeakIntensityPredictor.load(name).predict(peptides)
        for name in ("esi", "esi-orbitrap", "ESI-TOF")
    )
    assert both == pytest.approx((orbitrap + tof) / 2, abs=1e-5)
    assert np.abs(orbitrap - tof).mean() > 0.03


def test_one_bad_peptide_stops_no_other(run, tmp_path):
    (tmp_path / "list.txt").write_text("LVNELTEFAK\nACDXEFGK\nM(Oxidation)YLYEIAR\n")
    status, text, errors = run("predict", tmp_path / "list.txt")
    assert (status, parsed(text).sequence.tolist()) == (3, ["LVNELTEFAK", "M(Oxidation)YLYEIAR"])
    assert re.fullmatch(r"error: .*list.txt: line 2: peptide 'ACDXEFGK'.*\n", errors)


def test_context_features_by_hand():
    extractor = resolve("feature extractor", "context")
    proteins = Proteins.from_records([("a", "CCCCCCCC"), ("b", "ADKRELVNPEDKDKCG"), ("c", "DDDD")])
    digest = Digestion(missed_cleavages=0, variable=()).digest(proteins, slice(1, 2))
    assert digest.peptides.sequences() == ["ELVNPEDK"]
    placed, bare = (
        dict(zip(extractor.names, extractor.transform(peptides)[0], strict=True))
        for peptides in (digest.peptides, parse_peptides(["ELVNPEDK"]))
    )
    inside = {"starts with E": 1, "DE 2 from the end": 1, "P 3 from the end": 0, "ends in K": 1}
    flanks = {"follows R": 1, "KR 2 before": 1, "DE 3 before": 1, "DE 1 after": 1, "KR 2 after": 1}
    flanks |= {"DE 1 to 5 after": 1, "C around": 1 / 40, "protein N-terminus": 0}
    flanks |= {"log distance to N-terminus": np.log(5), "log distance to C-terminus": np.log(5)}
    assert {name: placed[name] for name in inside | flanks} == pytest.approx(inside | flanks)
    average = inside | {"follows R": 0.5, "DE 1 after": 0.1, "protein N-terminus": 0}
    assert {name: bare[name] for name in average} == pytest.approx(average)


@pytest.fixture
def export(tmp_path):
    """Only what showed. A peptide followed by D or E is cut badly, and faint."""
    table = intensity_table(120)
    sequences = table.groupby("protein").sequence
    table["before_acid"] = sequences.shift(-1).str[0].isin(["D", "E"])
    log = table.sequence.map(flight) - 3 * table.before_acid
    table["intensity"] = (table.truth * np.exp(log)).where(log > -0.8)
    proteins = (
        sequences.sum().rename("named otherwise {}".format).rename(lambda n: n.replace(" ", "_"))
    )
    return table, write_fasta(tmp_path / "db.fasta", proteins)


def test_a_fasta_teaches_detectability_and_flanks(export):
    table, fasta = export
    shown = table.dropna()[["protein", "sequence", "intensity"]]
    lab = PeakIntensityPredictor(learner=QUICK).fit(shown, fasta=fasta)
    assert lab.model.notes["features"] == "context"
    ranked = lab.rank_peptides(fasta).merge(table, on="sequence")
    good = ranked[ranked.sequence.map(flight) > 0]
    chances = good.groupby("before_acid").detectability.mean()
    assert chances[True] < 0.5 < 0.7 < chances[False]
    assert lab.detectability("ALSEFVTFR") > 0.5 > lab.detectability("ALSEAVTAK")
    aucs = evaluate(shown, learners=[QUICK], features=["context", "composition"], fasta=fasta)
    assert aucs.detectability_auc[0] > aucs.detectability_auc[1] + 0.01


def test_which_peptides_count_as_unseen(tmp_path):
    shown = ["AAAAAAK", "CCCCCCK", "DDDDDDK", "EEEEEEK"]
    proteins = {
        "rich": "".join(shown) + "FFFFFFK" "GK" "SSSSSSK",
        "faint": "HHHHHHK" "LLLLLLK" "SSSSSSK",
        "absent": "TTTTTTK",
    }  # fmt: skip
    rows = [(run, sequence) for run in "ab" for sequence in shown[:3]]
    rows += [("a", "EEEEEEK(Acetyl)"), ("a", "HHHHHHK"), ("a", "WWWWWWK")]
    table = pd.DataFrame(rows, columns=["spectrum", "sequence"]).assign(intensity=5000.0)
    data = TrainingSet.from_table(table, write_fasta(tmp_path / "db.fasta", proteins))
    shares = pd.Series(data.seen_share, data.forms).dropna()
    expected = {**dict.fromkeys(shown[:3], 1), "EEEEEEK": 0.5, "FFFFFFK": 0}
    assert shares.to_dict() == {(sequence, ""): share for sequence, share in expected.items()}
    assert data.peptides.sequences() == data.forms.get_level_values(0).tolist()
    assert data.peptides[~data.peptides.has_flanks].sequences() == ["WWWWWWK"]


def test_the_wrong_fasta_or_enzyme_is_refused(export, targets):
    table, fasta = export
    for arguments in ({"fasta": targets}, {"fasta": fasta, "enzyme": "Glu-C"}):
        with pytest.raises(InputError, match="give the search's database and enzyme"):
            PeakIntensityPredictor(learner=QUICK).fit(table.dropna(), **arguments)


def test_a_few_proteins_refine_the_starting_detectability():
    start = PeakIntensityPredictor(learner=QUICK).fit(intensity_table(150, faintest=0.0))
    scarce, fresh = intensity_table(15, seed=1, faintest=0.0), intensity_table(100, seed=9)
    refined, alone = (
        PeakIntensityPredictor(learner="llm", start_from=origin)
        .fit(scarce)
        .detectability(fresh.sequence)
        for origin in (start, None)
    )
    is_seen = fresh.sequence.map(flight) > 0
    assert np.mean((refined - is_seen) ** 2) < 0.7 * np.mean((alone - is_seen) ** 2)


def test_train_with_a_fasta_says_what_it_found(run, export, tmp_path):
    table, fasta = export
    table.dropna()[["protein", "sequence", "intensity"]].to_csv(tmp_path / "t.csv", index=False)
    command = ["train", tmp_path / "t.csv", "--learner", QUICK, "-o", tmp_path / "lab.msmodel"]
    status, report, warnings = run(*command, "--fasta", fasta)
    assert (status, "warning" in warnings) == (0, False)
    assert re.search("Found .* in the FASTA.*Learned detectability", report, re.S)
    assert "--fasta derives them" in run(*command)[1]


def test_train_says_when_its_model_is_of_no_use(run, tmp_path):
    table = intensity_table(8)[["protein", "sequence"]]
    noise = np.random.default_rng(0).normal(size=len(table))
    table.loc[:2, "protein"] = ["x", "y", "z"]

    def train(log_intensity, learner):
        table.assign(intensity=1e6 * np.exp(log_intensity)).to_csv(tmp_path / "t.csv", index=False)
        return run("train", tmp_path / "t.csv", "--learner", learner, "-o", tmp_path / "m")[1:]

    report, warnings = train(noise, QUICK)
    assert "Not scored: 3 peptides alone in their protein" in report
    assert "no better than no model" in warnings
    _, warnings = train(PeakIntensityPredictor().predict(table.sequence), QUICK)
    assert "no better than the shipped maldi" in warnings
    assert "no model" not in warnings
