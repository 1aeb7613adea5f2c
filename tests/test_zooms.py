"""`zooms` on simulated collagens. benchmarks/zooms.py measures it on real ones."""

from dataclasses import replace
from html.parser import HTMLParser

import numpy as np
import pandas as pd
import pytest
import simulated_collagen as simulated
from shared_data import COLLAGEN
from shared_data import fasta as shared_fasta

from msensemble import InputError, Spectrum, combine, identify, read_results, write_results, zooms
from msensemble.collagen.contaminants import PEPTIDES, contaminant_masses
from msensemble.collagen.deamidation import Deamidation, pooled
from msensemble.collagen.helices import find_helices
from msensemble.peptides.fasta import Proteins, read_fasta
from msensemble.plugin import Declared

ANIMALS = simulated.animals()
SHEEP = ANIMALS["Ovis aries"]


def masses(*names):
    return sorted({peptide.mz for name in names for peptide in simulated.peptides(ANIMALS[name])})


def spot(*names, name="spot", more=(), seed=1):
    return simulated.peak_list(np.random.default_rng(seed), [*masses(*names), *more], name)


def write_fasta(folder, without=()):
    chosen = {name: chains for name, chains in ANIMALS.items() if name not in without}
    (folder / "collagens.fasta").write_text(simulated.fasta_text(chosen))
    return folder / "collagens.fasta"


@pytest.fixture(scope="module")
def fasta(tmp_path_factory):
    return write_fasta(tmp_path_factory.mktemp("collagens"))


def answer(spectra, fasta, **settings):
    return zooms(spectra, fasta, **settings).tables["taxa"].iloc[0]


@pytest.mark.parametrize("name", ["Ovis aries", "Capra hircus", "Vulpes vulpes", "Canis lupus"])
def test_an_animal_of_the_fasta_is_named(fasta, name):
    found = answer(spot(name), fasta)
    assert (found.identified, found.species, found.second_taxon) == (True, name, "")
    assert found.taxon in ("Bovidae", "Canidae")  # most of their genera have no sequence here
    assert answer(spot(name), fasta, organism=list(ANIMALS)).taxon == name
    assert found.contaminants == "" and np.isnan(found.deamidation)


def test_animals_with_one_collagen_are_tied(fasta):
    found = answer(spot("Bos taurus"), fasta, organism=list(ANIMALS))
    assert (found.taxon, found.taxid, found["rank"]) == ("Bovinae", 27592, "subfamily")
    assert set(found.species.split(";")) == {"Bos taurus", "Bison bison"}


def test_an_animal_with_no_sequence_gets_a_clade_that_holds_it(tmp_path):
    found = answer(spot("Vulpes vulpes"), write_fasta(tmp_path, without=["Vulpes vulpes"]))
    assert found.taxon in ("Canidae", "Caniformia", "Carnivora")
    assert found.unsequenced > 0.9 and found.species == "Canis lupus"


@pytest.mark.parametrize("organism", [(), "Camelus, Vicugna"])
def test_a_genus_is_not_named_if_an_unsequenced_sister_may_have_its_peptides(organism):
    text = simulated.fasta_text(ANIMALS).replace("Mus musculus", "Vicugna pacos")
    found = answer(spot("Mus musculus"), text, organism=organism)
    assert (found.taxon, found.species) == ("Camelidae", "Vicugna pacos")


def test_a_genus_is_named_if_its_sisters_have_sequences():
    text = simulated.fasta_text(ANIMALS).replace("Canis lupus", "Monodon monoceros")
    text = text.replace("Vulpes vulpes", "Delphinapterus leucas")
    assert answer(spot("Canis lupus"), text).lineage.endswith("Monodontidae;Monodon")


def test_a_fasta_of_one_animal_does_not_name_it_for_another(tmp_path):
    only_sheep = write_fasta(tmp_path, without=set(ANIMALS) - {"Ovis aries"})
    assert "Bovidae" in answer(spot("Ovis aries"), only_sheep).lineage
    assert "Bovidae" not in answer(spot("Mus musculus"), only_sheep).lineage


def test_organism_settles_a_tie(fasta):
    assert answer(spot("Bos taurus"), fasta, organism="Bos, Ovis").species == "Bos taurus"
    with pytest.raises(InputError, match="'Caprinea' is no vertebrate"):
        answer(spot("Bos taurus"), fasta, organism="Caprinea")
    with pytest.raises(InputError, match="no collagen of any of the organisms"):
        answer(spot("Bos taurus"), fasta, organism="Aves")


def test_peaks_that_contradict_the_organism_get_a_remark(fasta, run, tmp_path):
    batch = [spot("Vulpes vulpes", name="fox"), spot("Ovis aries", name="sheep")]
    (remark,) = zooms(batch, fasta, organism="Bovidae").remarks
    assert remark.startswith("The peaks of fox point to Canidae")
    assert not zooms(batch, fasta, organism="Bovidae, Canidae").remarks
    np.savetxt(tmp_path / "fox.txt", np.sort(batch[0].mz), "%.4f")
    options = ["--fasta", fasta, "--organism", "Bovidae", "-o", tmp_path / "out"]
    assert "point to Canidae" in run("zooms", tmp_path / "fox.txt", *options)[2]


def test_identify_names_the_clade_with_the_ion_that_it_searched(fasta):
    own = spot("Ovis aries")
    negative = replace(own, mz=own.mz - 2 * 1.007276)
    taxa = [
        identify(peaks, fasta, variable="Oxidation (P)", ion=ion).proteins.taxon[0]
        for peaks, ion in ((own, "MH+"), (negative, "M-H-"))
    ]
    assert taxa[0] and taxa[0] == taxa[1]


def test_a_listed_species_with_no_sequence_can_be_the_answer(tmp_path):
    (tmp_path / "region.txt").write_text("Vulpes vulpes\nCanis lupus\nOvis aries\n")
    fasta = write_fasta(tmp_path, without=["Vulpes vulpes"])
    assert answer(spot("Vulpes vulpes"), fasta, organism=tmp_path / "region.txt").taxon == (
        "Vulpes vulpes"
    )


def test_what_is_no_collagen_or_too_poor_gets_no_name(fasta):
    random = np.random.default_rng(0)
    noise = [simulated.peak_list(random, [], f"noise {n}") for n in range(20)]
    few = Spectrum(np.array(masses("Ovis aries")[:3]), id="few", mass_type="monoisotopic")
    linear = Spectrum(np.array(masses("Ovis aries")), id="linear", mass_type="average")
    result = zooms([*noise, few, linear], fasta)
    taxa = result.tables["taxa"]
    assert "need a reflector spectrum" in result.spectra.message.iloc[-1]
    assert taxa.status.tolist() == ["no collagen"] * 20 + ["too poor to tell"] * 2
    assert not taxa.identified.any() and set(taxa.taxon) == {""}


def test_a_list_that_declares_neutral_masses_is_read_so(fasta):
    own = spot("Ovis aries")
    neutral = replace(own, mz=own.mz - 1.00728, declared=Declared(ion="M"))
    assert answer(neutral, fasta).collagen_peaks == answer(own, fasta).collagen_peaks


@pytest.mark.parametrize("ppm", [-1700, 700, 1200])
def test_a_spectrum_that_is_far_off_is_calibrated(fasta, ppm):
    own = spot("Ovis aries")
    assert answer(replace(own, mz=own.mz * (1 + 1e-6 * ppm)), fasta).species == "Ovis aries"


def test_one_mass_repeated_is_no_collagen(fasta):
    same = Spectrum(np.full(30, 1105.575), mass_type="monoisotopic")
    assert answer(same, fasta).status == "too poor to tell"


def test_the_separating_peaks_are_the_best_animals_alone(fasta):
    result = zooms(spot("Ovis aries"), fasta)
    found, separating = result.tables["taxa"].iloc[0], result.tables["separating"]
    assert found.runner_up == "Capra hircus" and found.margin > 3
    own = np.setdiff1d(masses("Ovis aries"), masses("Capra hircus")) * (1 + 80e-6)
    listed = [float(mz) for mz in found.separating_peaks.split(";")]
    assert np.abs(own - listed[0]).min() < 0.08
    assert (separating.sequence != separating.runner_up_sequence).all()


def test_a_marker_is_named_by_its_place_in_the_helix(fasta):
    every = Spectrum(np.array(masses("Ovis aries")), mass_type="monoisotopic")
    marker = zooms(every, fasta).tables["markers"].set_index("letter").loc["P1"]
    assert (marker.marker, marker.sequence) == ("COL1A1 508–519", simulated.MARKER)
    assert marker.observed_mz == pytest.approx(1105.575, abs=0.001)
    assert marker.taxa == "Boreoeutheria"


def test_a_second_animal_is_reported(fasta):
    found = answer(spot("Ovis aries", "Mus musculus"), fasta)
    sheep, mouse = sorted([found.taxon, found.second_taxon])
    assert sheep == "Bovidae" and mouse in ("Murinae", "Muridae")


@pytest.mark.parametrize("name", ["keratin", "casein", "bovine albumin"])
def test_a_contaminant_is_reported(fasta, name):
    found = answer(spot("Ovis aries", more=contaminant_masses()[name]), fasta)
    assert (found.contaminants, found.species) == (name, "Ovis aries")


@pytest.mark.parametrize("share", [0.0, 0.2, 0.6, 0.95])
def test_deamidation_is_read_from_the_envelopes(fasta, share):
    random = np.random.default_rng(2)
    peaks = simulated.isotope_peaks(random, simulated.peptides(SHEEP), share)
    result = zooms(simulated.profile(random, peaks), fasta)
    peptides = result.tables["deamidation"]
    assert result.tables["taxa"].deamidation[0] == pytest.approx(share, abs=0.03)
    assert len(peptides) > 5 and not peptides.sequence.duplicated().any()
    assert np.median(np.abs(peptides.deamidation - share)) < 0.05
    # Two of these peptides are 3 Da apart, and the lighter has four glutamines.
    assert (np.abs(peptides.deamidation - share) < 2 * peptides.error).all()


def test_the_error_of_deamidation_covers_uneven_isotopes(fasta):
    random, is_covered = np.random.default_rng(4), []
    for _ in range(3):
        peaks = simulated.isotope_peaks(random, simulated.peptides(SHEEP), 0.2)
        peaks[:, 1] *= random.lognormal(0, 0.1, len(peaks))
        found = zooms(simulated.profile(random, peaks), fasta).tables["deamidation"]
        is_covered += list((found.deamidation - 0.2).abs() < 2 * found.error)
    assert len(is_covered) > 20 and np.mean(is_covered) >= 0.95


def test_replicates_do_not_shrink_the_error_below_their_scatter_or_their_shared_error():
    assert pooled([Deamidation(0.2, 0.06)] * 9) == pytest.approx((0.2, 0.06))
    assert pooled([Deamidation(0.1, 0.06), Deamidation(0.5, 0.06)]) == pytest.approx((0.3, 0.2))


def test_a_peak_of_type_iii_does_not_pass_for_deamidation():
    beside, type_iii = "GSEGPQGVR", simulated.Peptide("GDSGPPGER", 1)  # m/z 886.44 and 887.39
    helix = SHEEP["COL1A1"]
    chains = SHEEP | {"COL1A1": f"{helix[:182]}R{beside}{helix[192:]}"}
    random = np.random.default_rng(5)
    peaks = simulated.isotope_peaks(random, simulated.peptides(chains), 0)
    skin = simulated.isotope_peaks(random, [type_iii], 0)
    skin[:, 1] *= 0.4 * peaks[np.abs(peaks[:, 0] - 886.44) < 0.01, 1] / skin[0, 1]
    spectrum = simulated.profile(random, np.vstack([peaks, skin]))
    tables = zooms(spectrum, simulated.fasta_text(ANIMALS | {"Ovis aries": chains})).tables
    assert len(tables["deamidation"]) > 5 and beside not in set(tables["deamidation"].sequence)
    assert tables["taxa"].deamidation_of[0] == "COL1A1 508–519"


def test_replicates_are_merged_and_keep_their_deamidation(fasta):
    random = np.random.default_rng(3)
    digest = simulated.peptides(SHEEP)
    spectra = [
        simulated.profile(random, simulated.isotope_peaks(random, digest, 0.4), f"bone_{n}")
        for n in (1, 2, 3)
    ]
    taxa = zooms(spectra, fasta, replicates=r"_\d$").tables["taxa"]
    assert (taxa.spectrum.tolist(), taxa.species[0]) == (["bone"], "Ovis aries")
    assert taxa.deamidation[0] == pytest.approx(0.4, abs=0.03)


@pytest.mark.parametrize(
    ("header", "chain"),
    [
        ("sp|P1|CO1A2_BOVIN Collagen alpha-2(I) chain OS=Bos taurus", "COL1A2"),
        ("XP_1.1 collagen alpha-2(I) chain isoform X1 [Bos taurus]", "COL1A2"),
        ("NP_1.1 collagen, type I, alpha 2 precursor [Bos taurus]", "COL1A2"),
        ("unnamed protein product [Bos taurus]", "COL1A2"),
        ("XP_2.1 collagen alpha-1(III) chain [Bos taurus]", None),
        ("a OS=Bos taurus GN=COL11A1", None),
    ],
)
def test_a_chain_is_known_by_its_header_or_its_sequence(header, chain):
    helices = find_helices(Proteins.from_records([(header, simulated.precursor(SHEEP["COL1A2"]))]))
    assert [helix[1:] for helix in helices] == ([(chain, SHEEP["COL1A2"])] if chain else [])


@pytest.mark.parametrize(
    ("cut", "lost"),
    [
        (lambda own: own[:300] + own[354:], range(300, 354)),
        (lambda own: own[600:], range(600)),
        (lambda own: own[:450] + "WHATEVERINTRNS" + own[450:], range(0)),
    ],
)
def test_an_isoform_or_fragment_keeps_the_standard_positions(cut, lost):
    goat = ANIMALS["Capra hircus"]["COL1A1"]
    records = [("a GN=COL1A1", SHEEP["COL1A1"]), ("b", cut(goat))]
    placed = find_helices(Proteins.from_records(records))[1].residues
    assert all(own in ("X", true) for own, true in zip(placed, goat, strict=True))
    assert all(placed[at] == "X" for at in lost) and placed.count("X") < len(lost) + 70


def test_a_misread_glycine_does_not_end_the_helix():
    misread = SHEEP["COL1A1"][:600] + "X" + SHEEP["COL1A1"][601:]
    (helix,) = find_helices(Proteins.from_records([("a", simulated.precursor(misread))]))
    assert helix.residues == misread


def test_fragments_alone_name_an_animal_but_no_marker():
    cut = {name: {c: own[6:900] for c, own in chains.items()} for name, chains in ANIMALS.items()}
    tables = zooms(spot("Ovis aries"), simulated.fasta_text(cut)).tables
    assert tables["taxa"].species[0] == "Ovis aries" and tables["markers"].empty


def test_an_animal_with_one_chain_is_not_favoured_or_ruled_out(tmp_path):
    chosen = ANIMALS | {"Capra hircus": {"COL1A2": ANIMALS["Capra hircus"]["COL1A2"]}}
    (tmp_path / "db.fasta").write_text(simulated.fasta_text(chosen) + ">other\nMKWVTFISLLR\n")
    result = zooms(
        [spot("Capra hircus", name="a"), spot("Ovis aries", name="b")], tmp_path / "db.fasta"
    )
    goat, sheep = result.tables["taxa"].species
    assert "Capra hircus" in goat and sheep == "Ovis aries"
    assert result.skipped == {"FASTA records that are no type I collagen": 1}


@pytest.mark.parametrize(
    ("text", "words"),
    [
        (">P1 OS=Bos taurus\nMKWVTFISLLR\n", "no chain of type I collagen"),
        (f">P1 GN=COL1A1\n{SHEEP['COL1A1']}\n", "names its organism"),
    ],
)
def test_a_fasta_that_cannot_work_is_refused(tmp_path, text, words):
    (tmp_path / "db.fasta").write_text(text)
    with pytest.raises(InputError, match=words):
        zooms(spot("Ovis aries"), tmp_path / "db.fasta")


def test_a_setting_that_collagen_decides_is_refused(fasta):
    with pytest.raises(InputError, match="no setting 'enzyme'"):
        zooms(spot("Ovis aries"), fasta, enzyme="Lys-C")


def test_the_command_writes_a_folder_that_is_read_back_repeated_and_pooled(fasta, run, tmp_path):
    (plate := tmp_path / "plate").mkdir()
    for name in ("Ovis aries", "Mus musculus"):
        own = spot(name)
        np.savetxt(plate / f"{name.split()[0]}.txt", np.column_stack([own.mz, own.intensity]))
    (plate / "broken.mzML").write_text("<mzML")
    status, _, said = run("zooms", plate, "--fasta", fasta, "-o", tmp_path / "a")
    assert status == 3 and "Named 2 of 3 samples" in said and "broken.mzML" in said
    run("zooms", "--config", tmp_path / "a" / "run.toml", "-o", tmp_path / "b")
    for file in (tmp_path / "a").glob("*.*"):
        assert file.read_bytes() == (tmp_path / "b" / file.name).read_bytes()

    stored, fresh = read_results(tmp_path / "a"), zooms(plate, fasta)
    for name in ("taxa", "markers", "separating", "candidates"):
        pd.testing.assert_frame_equal(stored.tables[name], fresh.tables[name], rtol=1e-4)
    write_results(combine({"a": stored, "b": fresh}), tmp_path / "both")
    assert "4 of 6 samples named" in (tmp_path / "both" / "report.html").read_text("utf-8")


def test_the_page_shows_the_answer_and_keeps_names_as_text(fasta, tmp_path):
    name = '<img src=x onerror="alert(1)">'
    write_results(zooms(spot("Ovis aries", name=name), fasta), tmp_path)
    tags, texts = [], []

    class Reader(HTMLParser):
        def handle_starttag(self, tag, attributes):
            tags.append(tag)

        def handle_data(self, text):
            texts.append(text.strip())

    Reader().feed((tmp_path / "report.html").read_text("utf-8"))
    assert {name, "Ovis aries", "Candidates", "Deciding peaks", "COL1A1 508–519"} <= set(texts)
    assert "svg" in tags and not {"img", "script"} & set(tags)


def test_identify_names_collagen_as_zooms_does(fasta):
    hits = identify(spot("Bos taurus"), fasta, variable="Oxidation (P)").proteins
    assert (hits.taxon[0], hits.collagen[0], hits.identified[0]) == ("Bovidae", True, True)


def test_the_contaminants_peptides_are_in_their_proteins(data):
    known = read_fasta(shared_fasta("crap"))
    sequences = {known.accession(row): known.sequence(row) for row in range(len(known))}
    sources = {"casein": "CAS", "bovine albumin": "ALBU_BOVIN", "human albumin": "ALBU_HUMAN"}
    for name, peptides in PEPTIDES.items():
        text = " ".join(own for key, own in sequences.items() if key.startswith(sources[name]))
        assert all(peptide in text for peptide in peptides.split())


def test_real_fox_and_beaver_are_named(data):
    result = zooms(COLLAGEN / "peak_lists", shared_fasta("collagen"))
    lineages = result.tables["taxa"].set_index("spectrum").lineage
    assert "Canidae" in lineages.filter(like="Vulpes").item()
    assert "Castoridae" in lineages.filter(like="Castor").item()
