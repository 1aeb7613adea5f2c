"""Lineages from headers, the setting `organism`, and the column `taxon`."""

import numpy as np
import pytest
from shared_data import ALBUMINS

from msensemble import InputError, Spectrum, identify
from msensemble.peptides.digestion import Digestion
from msensemble.peptides.fasta import Proteins, read_fasta
from msensemble.plugin import AMINO_ACIDS, header_lineage, shared_lineage
from msensemble.taxonomy.choice import organism_names


@pytest.mark.parametrize(
    ("header", "last"),
    [
        ("sp|P1|A_BOVIN Albumin OS=Bos taurus OX=9913 GN=ALB", ["Bovinae", "Bos", "Bos taurus"]),
        ("XP_1.1 collagen alpha-1(I) chain [Gallus gallus]", ["Gallus", "Gallus gallus"]),
        ("XP_1.1 COL1A1 [organism=Salmo salar] [GeneID=1]", ["Salmo", "Salmo salar"]),
        ("a OS=Canis lupus familiaris OX=9615", ["Canis", "Canis lupus"]),
        ("a OS=Neovison vison OX=452646", ["Neogale", "Neogale vison"]),
        ("a OS=Bos novus", ["Bovinae", "Bos", "Bos novus"]),
        ("a dismutase [Cu-Zn] [Escherichia coli str. K-12]", ["Escherichia", "Escherichia coli"]),
        ("a OS=Bacillus sp. X1 OX=1565991", ["Bacillus"]),
        ("a OS=Human immunodeficiency virus 1", ["Human immunodeficiency virus 1"]),
    ],
)
def test_a_header_gives_its_lineage(header, last):
    assert [taxon.name for taxon in header_lineage(header)[-len(last) :]] == last


@pytest.mark.parametrize("header", ["P1", "P1 dismutase [Cu-Zn]", "P1 3-oxoacyl-[acyl carrier] x"])
def test_a_header_with_no_organism_has_no_lineage(header):
    assert header_lineage(header) == ()


def test_lineages_share_their_narrowest_clade():
    sheep, goat, coli = (
        header_lineage(f"a OS={name}")
        for name in ("Ovis aries", "Capra hircus", "Escherichia coli")
    )
    assert shared_lineage([sheep, goat])[-1][:3] == ("Caprinae", "subfamily", 9963)
    assert shared_lineage([sheep, coli]) == shared_lineage([]) == ()


@pytest.mark.parametrize(
    "text",
    [
        "Ovis aries\nCapra hircus\n",
        "# Britain\n\nOvis  aries\r\nCapra hircus\n\n",
        "Mammals of the valley\nname;species\nsheep;Ovis aries\ngoat;Capra hircus\n",
        "Ovis aries, Capra hircus",
    ],
)
def test_a_list_of_species_is_read_as_people_save_it(text, tmp_path):
    (tmp_path / "region.csv").write_text(text)
    assert organism_names(tmp_path / "region.csv") == ["Ovis aries", "Capra hircus"]


@pytest.fixture(scope="module")
def family(tmp_path_factory):
    """Sheep and goat have one sequence, and cattle's differs in a third of its peptides."""
    random = np.random.default_rng(3)
    residues = [letter for letter in AMINO_ACIDS if letter not in "KRPCM"]
    sheep = ["".join(random.choice(residues, random.integers(7, 17))) + "R" for _ in range(30)]
    cattle = [("W" + peptide if n % 3 == 0 else peptide) for n, peptide in enumerate(sheep)]
    sequences = {"Ovis aries": sheep, "Capra hircus": sheep, "Bos taurus": cattle}
    records = [(f"P{n} OS={name}", "".join(own)) for n, (name, own) in enumerate(sequences.items())]
    fasta = tmp_path_factory.mktemp("family") / "family.fasta"
    fasta.write_text("".join(f">{header}\n{sequence}\n" for header, sequence in records))
    digest = Digestion(missed_cleavages=0).digest(Proteins.from_records(records))
    return fasta, {name: digest.mz[digest.protein == n] for n, name in enumerate(sequences)}


def taxon(mz, fasta, **settings):
    return identify(Spectrum(mz, mass_type="monoisotopic"), fasta, **settings).proteins.taxon[0]


def test_the_taxon_is_as_narrow_as_the_peaks_allow(family):
    fasta, mz = family
    assert taxon(mz["Bos taurus"], fasta) == "Bos taurus"
    assert taxon(mz["Ovis aries"], fasta) == "Caprinae"
    assert taxon(np.intersect1d(mz["Ovis aries"].round(5), mz["Bos taurus"].round(5)), fasta) == (
        "Bovidae"
    )


def test_a_chance_hit_supports_no_taxon(family):
    fasta, mz = family
    strangers = 1.000495 * np.arange(900, 2400, 25)
    peaks = Spectrum(np.append(strangers, mz["Bos taurus"][:2]), mass_type="monoisotopic")
    hits = identify(peaks, fasta).proteins
    assert len(hits) and set(hits.taxon) == {""}


def test_a_relative_of_an_entry_is_not_given_its_species(data):
    proteins = read_fasta([ALBUMINS / "standards.fasta"])
    records = {proteins.header(row): proteins.sequence(row) for row in range(len(proteins))}
    no_mouse = {header: own for header, own in records.items() if "Mus musculus" not in header}
    best = identify(ALBUMINS / "spots" / "pmf_H1.txt", no_mouse).proteins.iloc[0]
    assert "Rattus" in best.description and best.identified
    assert best.taxon in [taxon.name for taxon in header_lineage("a OS=Mus musculus")]


@pytest.mark.parametrize(
    ("organism", "expected"),
    [
        ("Caprinae", "Caprinae"),
        ("bovinae", "Bos taurus"),
        ("9963", "Caprinae"),
        ("Ovis aries, Cervus elaphus", "Ovis aries"),
        (["goat", "Vulpes vulpes"], "Capra hircus"),
    ],
)
def test_organism_takes_clades_and_lists(family, organism, expected):
    fasta, mz = family
    assert taxon(mz["Ovis aries"], fasta, organism=organism) == expected


@pytest.mark.parametrize("organism", ["Carnivora", ["Ovis aries", "Caprinea"]])
def test_an_absent_clade_or_a_misspelt_name_is_refused(family, organism):
    fasta, mz = family
    with pytest.raises(InputError, match="no header of the database names"):
        taxon(mz["Ovis aries"], fasta, organism=organism)
