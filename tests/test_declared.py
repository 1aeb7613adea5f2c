"""What a file says of its masses reaches the peak list."""

import numpy as np
import pyopenms
import pytest
from spectrum_files import (
    HEIGHT,
    MZ,
    flex_peak_list,
    mzdata,
    mzml,
    mzml_spectrum,
    mzxml,
    rows,
    term,
    write_fid,
)

from msensemble import InputError, pick
from msensemble.plugin import Declared, PeakList, Spectrum
from msensemble.spectra.picking import pick_batch

PEAKS = rows("{} {}\n")
NEGATIVE = Declared("M-H-")
FILES = {
    "plain.txt": (PEAKS, Declared()),
    "global.mgf": (f"CHARGE=Mr\nMASS=Average\n{PEAKS}", Declared("M", "average")),
    "block.mgf": (
        f"CHARGE=1+\nMASS=Monoisotopic\nBEGIN IONS\nCHARGE=1-\n{PEAKS}END IONS\n",
        Declared("M-H-", "monoisotopic"),
    ),
    "a.mzML": (mzml(mzml_spectrum().replace("<cvP", term(1000129) + "<cvP", 1)), NEGATIVE),
    "a.mzXML": (mzxml().replace('num="1"', 'num="1" polarity="+"'), Declared("MH+")),
    "a.mzData": (
        mzdata().replace("<mzArr", '<cvParam name="Polarity" value="Negative"/><mzArr'),
        NEGATIVE,
    ),
    "a.xml": (flex_peak_list().replace("</pk>", "<reso>900</reso></pk>"), Declared(resolution=900)),
    "res.csv": ("m/z;Intens.;Res.\n" + rows("{};{};1200\n"), Declared(resolution=1200)),
    "fwhm.csv": ("m/z,FWHM,Area\n1000.5,0.5,7\n", Declared(resolution=2001)),
}


def declared(source, picker="pyopenms", **options):
    (spot,) = pick_batch(source, picker, **options).spots
    return spot.peaks.declared


@pytest.mark.parametrize("name", FILES)
def test_it_is_read_and_survives_each_output_of_pick(run, tmp_path, name):
    text, expected = FILES[name]
    (tmp_path / name).write_text(text)
    assert declared(tmp_path / name) == expected
    assert declared(pick(tmp_path / name)) == expected
    for output in (tmp_path / "out.tsv", tmp_path / "out.mzML"):
        run("pick", tmp_path / name, "-o", output)
        assert declared(output) == expected


def test_the_polarity_of_a_bruker_acquisition(tmp_path):
    fid = write_fid(tmp_path / "a", np.ones(100), POLARI=0)
    (tmp_path / "a/pdata/1").mkdir(parents=True)
    (tmp_path / "a/pdata/1/peaklist.xml").write_text(flex_peak_list())
    assert declared(fid).ion == declared(tmp_path / "a/pdata/1/peaklist.xml").ion == "M-H-"


def test_the_polarity_of_a_pyopenms_spectrum():
    spectrum, settings = pyopenms.MSSpectrum(), pyopenms.InstrumentSettings()
    spectrum.set_peaks((MZ, HEIGHT))
    settings.setPolarity(pyopenms.IonSource.Polarity.NEGATIVE)
    spectrum.setInstrumentSettings(settings)
    assert declared(spectrum) == NEGATIVE


def test_the_picker_wins_where_it_says_something():
    class Picker:
        def pick(self, spectrum):
            return PeakList(spectrum.mz, declared=Declared(resolution=800))

    spectrum = Spectrum(MZ, declared=Declared("M", resolution=5000))
    assert declared(spectrum, Picker()) == Declared("M", resolution=800)


def test_replicates_pool_it_and_must_agree_on_the_ion():
    def replicates(*each):
        return [Spectrum(MZ, id=f"a{n}", declared=one) for n, one in enumerate(each)]

    agreeing = replicates(Declared(resolution=8000), Declared("M", resolution=10000), Declared())
    assert declared(agreeing, replicates=r"\d") == Declared("M", resolution=9000)
    with pytest.raises(InputError, match="mix the ions"):
        pick(replicates(Declared("M"), NEGATIVE), replicates=r"\d")


@pytest.mark.parametrize(("mode", "mass_type"), [(0, "average"), (1, None)])
def test_a_fid_of_linear_mode_declares_average_masses(tmp_path, mode, mass_type):
    assert declared(write_fid(tmp_path / "a", np.ones(100), AQOP_m=mode)).mass_type == mass_type
