"""Guards on measured spectra. The shipped model has seen these proteins: no accuracy claim."""

import numpy as np
from held_out import labels
from plate_search import best_hits, first_hits
from shared_data import ALBUMINS, COLLAGEN, PLATE, fasta, read_table

from msensemble import Spectrum, identify
from msensemble.peptides.digestion import Digestion
from msensemble.peptides.fasta import read_fasta


def test_the_uncalibrated_plate(data):
    spots = labels().query("labelled").index[::4]
    files = [next((PLATE / "spots").glob(f"{spot}.*")) for spot in spots]
    hits = best_hits(identify(files, fasta("r_baltica"))).query("component == 1")
    assert (hits.right & hits.identified).sum() >= 0.95 * len(spots)


def test_albumins_are_told_by_species(data):
    hits = first_hits(identify(ALBUMINS / "spots", [ALBUMINS / "standards.fasta"]))
    truth = read_table(ALBUMINS / "labels.tsv")
    assert hits.query("identified").protein.to_dict() == dict(truth.to_numpy())


def test_a_raw_collagen_profile(data):
    profile = COLLAGEN / "profile" / "ultraflex.mzXML"
    (hit,) = first_hits(identify(profile, fasta("collagen"), variable="Oxidation (P)")).itertuples()
    assert hit.identified
    assert "COL1A" in hit.description


def test_a_simulated_digest_of_a_real_keratin_is_not_masked_away(data):
    proteins = read_fasta(fasta("crap"))
    keratin = proteins.select(i for i in range(len(proteins)) if "K2C1_" in proteins.header(i))
    mz = Digestion(missed_cleavages=0, variable=()).digest(keratin).mz
    peaks = Spectrum(np.random.default_rng(0).choice(mz, 12, replace=False) * (1 + 120e-6))
    (hit,) = first_hits(identify(peaks, fasta("crap"))).itertuples()
    assert (hit.protein, hit.identified, hit.matched_peptides) == (keratin.accession(0), True, 12)
