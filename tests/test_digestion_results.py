"""Searches with unusual digests, on simulated peaks, written out and read back."""

import numpy as np
import pyopenms
import pytest
from pyteomics.mztab import MzTab

from msensemble import Spectrum, identify, read_results, write_results
from msensemble.peptides.digestion import Digestion
from msensemble.peptides.fasta import read_fasta

CHAIN = "CAACWFHLKMDSTYIVGEQMNPAFWSRGHTLLVYSMKDDFAWITNEYYGHSPLVTRSSWNDIMFAK"
RULES = {
    "enzyme": ["GluC", "trypsin"],
    "fixed": ("CAM", "+123.4567 (K)"),
    "variable": ("pyro-CAM", "+11.1234 (N-term)", "-7.4321 (C-term)", "+33.3333 (M)"),
    "max_variable": 1,
    "missed_cleavages": 0,
}


@pytest.fixture(scope="module", params=[False, True], ids=["specific", "semi-specific"])
def searched(request, example, tmp_path_factory):
    folder = tmp_path_factory.mktemp("digest")
    fasta = folder / "mine.fasta"
    fasta.write_text(f">MINE\n{CHAIN}\n")
    peaks = Spectrum(np.unique(Digestion(**RULES).digest(read_fasta([fasta])).mz))
    databases = [fasta, example / "proteins.fasta"]
    result = identify(
        peaks,
        databases,
        semi_specific=request.param,
        contaminants=False,
        average_masses=False,
        **RULES,
    )
    write_results(result, folder / "out", idxml=True)
    return result, folder / "out"


def test_the_folder_is_read_back(searched):
    result, folder = searched
    again = read_results(folder)
    assert again.settings == result.settings
    assert again.settings.enzyme == "Trypsin + Glu-C"
    assert set(again.peptides.modifications) == set(result.peptides.modifications)
    assert "Mass+33.3333 (M)" in set(again.peptides.modifications)


def test_mztab_places_masses_and_leaves_the_ring_unalkylated(searched):
    with (searched[1] / "results.mzTab").open(encoding="utf-8") as stream:
        matches = MzTab(stream).spectrum_match_table
    placed = matches.modifications[matches.sequence == "CAACWFHLK"]
    assert {
        "0-UNIMOD:26,4-UNIMOD:4,9-CHEMMOD:+123.4567",
        "0-CHEMMOD:+11.1234,1-UNIMOD:4,4-UNIMOD:4,9-CHEMMOD:+123.4567",
    } <= set(placed)


def test_idxml_peptides_weigh_what_their_peaks_do(searched):
    result, folder = searched
    runs, matches = [], pyopenms.PeptideIdentificationList()
    pyopenms.IdXMLFile().load(str(folder / "results.idXML"), runs, matches)
    assert runs[0].getSearchParameters().getMetaValue("enzymes") == "Trypsin + Glu-C"
    peptides = [match.getHits()[0].getSequence() for match in matches]
    written = " ".join(peptide.toString() for peptide in peptides)
    for label in (".[+11.1234]", ".[-7.4321]", "M[+33.3333]", "(Pyro-carbamidomethyl)CAAC("):
        assert label in written
    expected = result.peptides.query("matched and identified").mz
    assert sorted(p.getMZ(1) for p in peptides) == pytest.approx(sorted(expected), abs=1e-3)
    is_semi = 'value="semi"' in (folder / "results.idXML").read_text()
    assert is_semi == result.settings.semi_specific
