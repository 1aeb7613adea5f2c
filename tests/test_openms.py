import numpy as np
import pyopenms
import pytest

from msensemble import InputError, PeakIntensityPredictor

PEPTIDES = ["YLYEIAR", "LVNELTEFAK", ".(Acetyl)M(Oxidation)PC(Carbamidomethyl)TEDYLSLILNR", "AEFK"]


def identification(*sequences):
    hits = [pyopenms.PeptideHit() for _ in sequences]
    for hit, sequence in zip(hits, sequences, strict=True):
        hit.setSequence(pyopenms.AASequence.fromString(sequence))
    made = pyopenms.PeptideIdentification()
    made.setHits(hits)
    return made


@pytest.mark.parametrize("container", [list, pyopenms.PeptideIdentificationList])
def test_every_readable_hit_is_annotated_in_place(container):
    predictor, identifications = PeakIntensityPredictor(), container()
    for sequences in (PEPTIDES[:3], [], ["PEPXIDEK", PEPTIDES[3], PEPTIDES[0]]):
        identifications.append(identification(*sequences))
    assert predictor.annotate(identifications) == 5

    hits = [hit for one in identifications for hit in one.getHits()]
    assert not hits.pop(3).metaValueExists("predicted_log_intensity")
    for hit in hits:
        expected = predictor.predict(hit.getSequence()), predictor.detectability(hit.getSequence())
        stored = hit.getMetaValue("predicted_log_intensity"), hit.getMetaValue("detectability")
        assert stored == pytest.approx(expected, abs=1e-5)


def test_one_identification_or_none():
    one = identification("YLYEIAR")
    assert PeakIntensityPredictor().annotate(one) == 1
    assert one.getHits()[0].metaValueExists("predicted_log_intensity")
    assert PeakIntensityPredictor().annotate([]) == 0


@pytest.mark.parametrize("charge", [1, 2])
@pytest.mark.parametrize("convert", [str, pyopenms.AASequence.fromString])
def test_a_theoretical_spectrum_has_pyopenms_masses_and_predicted_heights(convert, charge):
    predictor = PeakIntensityPredictor()
    spectrum = predictor.theoretical_spectrum(map(convert, PEPTIDES), charge)
    named = [pyopenms.AASequence.fromString(name) for name in spectrum.getStringDataArrays()[0]]
    mz, height = spectrum.get_peaks()
    assert spectrum.isSorted()
    assert sorted(peptide.toString() for peptide in named) == sorted(PEPTIDES)
    assert mz == pytest.approx([peptide.getMZ(charge) for peptide in named], abs=1e-4)
    assert np.log(height) == pytest.approx(predictor.predict(named), abs=1e-5)


def test_one_peptide_is_not_taken_for_its_letters():
    assert PeakIntensityPredictor().theoretical_spectrum("YLYEIAR").size() == 1
    with pytest.raises(InputError, match="charge"):
        PeakIntensityPredictor().theoretical_spectrum(PEPTIDES, 0)


def test_annotating_computes_the_features_once(monkeypatch):
    predictor, batches = PeakIntensityPredictor.load("maldi"), []
    transform = predictor.model.extractor.transform

    def counted(_, peptides):
        batches.append(len(peptides))
        return transform(peptides)

    monkeypatch.setattr(type(predictor.model.extractor), "transform", counted)
    predictor.annotate(identification(*PEPTIDES))
    assert batches == [len(PEPTIDES)]
