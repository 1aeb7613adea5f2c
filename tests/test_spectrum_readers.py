import gzip
import pickle
import re
from collections import Counter
from contextlib import suppress

import numpy as np
import openpyxl
import pyopenms
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from spectrum_files import HEIGHT, MZ, WRITERS, encode, mzml, mzml_spectrum, rows, term, write_fid

from msensemble import InputError, pick
from msensemble.io.files import naming
from msensemble.spectra.finding import find_spectrum_files
from msensemble.spectra.picking import pick_batch
from msensemble.spectra.reading import read_file


def read(path, content=None):
    if content is not None:
        path.write_bytes(content.encode() if isinstance(content, str) else content)
    (file,) = find_spectrum_files([path], Counter())
    with naming(path):
        return [spectrum.cleaned() for _, spectrum in read_file(file, Counter())]


def assert_is_the_list(spectra, mz=MZ, height=HEIGHT, rtol=1e-12):
    (spectrum,) = spectra
    np.testing.assert_allclose(spectrum.mz, mz, rtol=rtol)
    np.testing.assert_allclose(spectrum.intensity, height, rtol=rtol)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("formats")


peaks = st.dictionaries(st.floats(50, 1e5), st.floats(0, 1e12), min_size=1, max_size=30)


@pytest.mark.parametrize("suffix", WRITERS)
@settings(max_examples=15)
@given(peaks=peaks, is_gzipped=st.booleans())
def test_every_format_gives_back_what_was_written(folder, suffix, peaks, is_gzipped):
    raw = WRITERS[suffix](np.array([*peaks]), np.array([*peaks.values()])).encode()
    path = folder / f"a.{suffix}{'.gz' * is_gzipped}"
    spectra = read(path, gzip.compress(raw) if is_gzipped else raw)
    assert_is_the_list(spectra, *np.array(sorted(peaks.items())).T)


@pytest.mark.parametrize("suffix", WRITERS)
@given(place=st.floats(0, 1), length=st.sampled_from([0, 1, 3, 9999]), new=st.binary(max_size=3))
def test_a_damaged_file_gives_spectra_or_one_line(folder, suffix, place, length, new):
    raw = WRITERS[suffix]().encode()
    at = int(place * len(raw))
    (folder / f"b.{suffix}").write_bytes(raw[:at] + new + raw[at + length :])
    try:
        assert np.isfinite(pick(folder / f"b.{suffix}").mz).all()
    except InputError as error:
        assert re.fullmatch(rf".*b\.{suffix}.*: .+", str(error))


@settings(max_examples=200)
@given(st.text('0123456789.,;\t \n"#-em/z', max_size=40))
def test_any_text_gives_spectra_or_an_input_error(folder, text):
    with suppress(InputError):
        assert all((spectrum.mz >= 0).all() for spectrum in read(folder / "c.txt", text))


TABLES = {
    "decimal commas": rows("{};{}\n").replace(".", ","),
    "decimal commas and blanks": rows("{} {}\n").replace(".", ","),
    "quoted decimal commas": rows('"{}","{}"\n').replace(".", ","),
    "thousands": "m/z\tI\n" + rows("{:,}\t{:,}\n"),
    "German thousands": rows("{:,};{:,}\n").translate(str.maketrans(".,", ",.")),
    "titles": "Mass list; spot 7\n04.01.2020\n17\nRun by\n\n" + rows("{}\t{}\r\n"),
    "a count above": "6\n" + rows("{} {}\n"),
    "a footer": rows("{}, {}\n") + "\nTotal: 6 peaks\n",
    "a row of units": "m/z,Intensity\nDa,a.u.\n" + rows("{},{}\n"),
    "old Mac lines": rows("{}\t{}\r"),
    "swapped columns": "Height;Mass (Da)\n" + rows("{1};{0}\n"),
    "aligned": "Index  Centroid Mass  Lower Bound  Height\n" + rows("1   {0}   3.5   {1}\n"),
    "named after the sample": "mass,BSA 1\n" + rows("{},{}\n"),
    "unknown headings": "Masse;Höhe\n" + rows("{};{}\n"),
    "numbered": "".join(f"{n}\t{row}\n" for n, row in enumerate(rows("{}\t{}\n").splitlines(), 1)),
    "numbered samples": "sample,mz,int\n"
    + "".join(f"{n},{row}\n" for n, row in enumerate(rows("{},{}\n").splitlines())),
    "from R": '"mass" "intensity"\n'
    + "".join(f'"{n}" {row}\n' for n, row in enumerate(rows("{} {}\n").splitlines(), 1)),
    "an empty first column": rows(",{},{},\n"),
    "descending": rows("{:e} {:e}\n".replace(":e", ":.9e"), MZ[::-1], HEIGHT[::-1]),
    "Mascot": "COM=Project: x, Spot 12\n" + rows("{}\t{}\n") + "BEGIN IONS\nPEPMASS=9\nEND IONS\n",
}


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("form", TABLES)
def test_a_table_is_read_however_it_was_saved(folder, form, encoding):
    assert_is_the_list(read(folder / "d.txt", TABLES[form].encode(encoding)))


@pytest.mark.parametrize("layout", ["{}\t{}\n", " {}  {}\r\n", '"{}";"{}"\r', "{};{};x\n"])
@pytest.mark.parametrize("footer", ["", "End\n"])
def test_a_long_table_is_read_as_a_short_one(folder, layout, footer):
    mz, height = np.linspace(700, 3000, 3000), np.arange(3000.0)
    text = rows(layout, mz, height).replace(".", "," if ";" in layout else ".")
    assert_is_the_list(read(folder / "e.txt", f"Spot A1\n\n{text}{footer}"), mz, height)


@pytest.mark.parametrize("header", ["", "m/z\n"])
@pytest.mark.parametrize("mark", ".,")
def test_bare_masses(folder, header, mark):
    (spectrum,) = read(folder / "f.csv", header + rows("{}\n").replace(".", mark))
    assert (spectrum.mz.tolist(), spectrum.intensity) == (MZ.tolist(), None)


@pytest.mark.parametrize(
    ("name", "content", "words"),
    [
        ("a.txt", "842,509\n927,493\n", "decimal comma or a thousands separator"),
        ("a.csv", "842,51,100\n927,49,200\n", "decimal marks or separators"),
        ("a.csv", "mz,int\n842,51,100\n927,49,200\n", "line 2 has more cells"),
        ("a.txt", "842.51 15 927.49 32\n", "not all its numbers look like masses"),
        ("a.txt", "842.5 1\n9z7.5 2\n1045.5 3\n1100.5 1\n1200.5 1\n", "line 2: the m/z '9z7.5'"),
        ("a.csv", "842.5,1\n927.5,\n1045.5,3\n", "line 2: the intensity is missing"),
        ("a.csv", "#REF!,1\n927.5,2\n1045.5,3\n", "line 1: the m/z '#REF!'"),
        ("a.csv", "842.5,1\n927.5,2\nNaN,3\n", "line 3: the m/z is missing"),
        ("a.txt", "#DIV/0!\n927.5\n1045.5\n1100.5\n", "line 1: the m/z '#DIV/0!'"),
        ("a.txt", "842.5 1\n-927.5 2\n", "negative"),
        ("a.txt", "Notes\non the\nplate\n", "no column of m/z"),
        ("a.pkl", pickle.dumps([1.5, 0]), "not a text file"),
        ("a.pkl", "927.5 10 1\n175.1 3\n\n1479.8 5 1\n175.1 3\n", "only MS/MS scans (2)"),
        ("a.mgf", "BEGIN IONS\n842.5 1\n", "truncated"),
        ("a.mzML", "<html><body/></html>", "<html> XML, not mzML"),
        ("a.mzML", "842.5 1", "not XML"),
        ("a.mzML", mzml(), "holds no spectrum"),
        ("a.mzML", mzml(mzml_spectrum().replace("<binary>", "<binary>!")), "array is damaged"),
        ("a.mzML", mzml(mzml_spectrum().replace('h="6"', 'h="7"')), "6 values, not the 7"),
        ("a.mzML", mzml(mzml_spectrum().replace('h="6"', 'h="900000000"')), "the limit is"),
        ("a.mzML", mzml(mzml_spectrum(MZ, HEIGHT * np.nan)), "not finite"),
        ("a.mzML", mzml(mzml_spectrum(MZ[:1], np.zeros(10**6), compress=True)), "longer than"),
        (
            "a.mzML",
            mzml(mzml_spectrum().replace(term(1000576), term(1009999, name="other compression"))),
            "'other compression' cannot be read",
        ),
        ("a.xlsx", "842.5 1", "not a workbook"),
        ("a.t2d", "x", "convert it to mzML"),
        ("a.docx", "x", "no reader"),
        ("fid", "xxxx", "no acqu beside it"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_what_cannot_be_read_is_refused_with_its_cause(tmp_path, name, content, words):
    with pytest.raises(InputError, match=re.escape(words)):
        read(tmp_path / name, content)


@pytest.mark.parametrize(
    ("limit", "name", "content"),
    [
        ("msensemble.io.files.MOST_TEXT_BYTES", "a.txt.gz", gzip.compress(b"1.5 1\n" * 999)),
        ("msensemble.spectra.spectrum.MOST_POINTS", "a.txt", "1.5 1\n" * 999),
        ("msensemble_plugins.readers.xml_stream.MOST_ELEMENT_BYTES", "a.mzML", WRITERS["mzML"]()),
    ],
    ids=["text", "points", "element"],
)
def test_limits(tmp_path, monkeypatch, limit, name, content):
    monkeypatch.setattr(limit, 100)
    with pytest.raises(InputError, match="limit"):
        read(tmp_path / name, content)


def test_xml_entities_bring_in_no_other_file(tmp_path):
    (tmp_path / "other").write_text(encode(MZ))
    head = f'<!DOCTYPE mzML [<!ENTITY e SYSTEM "{(tmp_path / "other").as_uri()}">]><mzML '
    text = mzml(mzml_spectrum()).replace("<mzML ", head).replace(encode(MZ), "&e;")
    with pytest.raises(InputError, match="0 values"):
        read(tmp_path / "a.mzML", text)


@pytest.mark.parametrize("with_zlib", [False, True])
@pytest.mark.parametrize(("scheme", "rtol"), [("SLOF", 1e-3), ("PIC", 1e-2)])
def test_numpress_as_pyopenms_writes_it(tmp_path, scheme, rtol, with_zlib):
    spectrum, experiment, file = pyopenms.MSSpectrum(), pyopenms.MSExperiment(), pyopenms.MzMLFile()
    spectrum.set_peaks((MZ, HEIGHT))
    experiment.addSpectrum(spectrum)
    options, for_mz, for_heights = file.getOptions(), *(pyopenms.NumpressConfig() for _ in "ab")
    for config, name in [(for_mz, "LINEAR"), (for_heights, scheme)]:
        config.np_compression = getattr(pyopenms.MSNumpressCoder, name)
        config.numpressErrorTolerance, config.estimate_fixed_point = 0.1, True
    options.setNumpressConfigurationMassTime(for_mz)
    options.setNumpressConfigurationIntensity(for_heights)
    options.setCompression(with_zlib)
    file.setOptions(options)
    text = file.storeBuffer(experiment)
    assert text.count("MS-Numpress") == 2
    assert_is_the_list(read(tmp_path / "a.mzML", text), rtol=rtol)


def test_an_mmass_peak_list_loses_its_baseline_and_isotopes(tmp_path):
    peaks = rows('<peak mz="{}" intensity="{}" baseline="10"/>', MZ, HEIGHT + 10)
    peaks += '<peak mz="843.5" intensity="700" isotope="1"/>'
    text = f'<mSD><spectrum points="0"/><peaklist>{peaks}</peaklist></mSD>'
    assert_is_the_list(read(tmp_path / "a.msd", text))


def test_each_sheet_of_a_workbook_is_a_spectrum(tmp_path):
    workbook = openpyxl.Workbook()
    workbook.active.append(["Notes on the plate"])
    for well in ("A1", "A2"):
        sheet = workbook.create_sheet(well)
        for row in [[f"D:\\data\\0_{well}"], [], ["m/z", "time", "Intens.", "SN"]]:
            sheet.append(row)
        for mz, height in zip(MZ, HEIGHT, strict=True):
            sheet.append([mz, 5e4, height, 8])
    workbook.save(tmp_path / "plate.xlsx")
    assert_is_the_list(read(tmp_path / "plate.xlsx")[1:])
    assert set(pick(tmp_path / "plate.xlsx").spectrum) == {"plate A1", "plate A2"}


def test_a_cubic_calibration_solves_its_equation(tmp_path):
    constants = "V1.0CTOF2CalibrationConstants 48.4 25 3884.9 1164157 6.17 -0.063 -34.4 2"
    fid = write_fid(tmp_path / "a", np.arange(2000), NTBCal=f"<V3.0CCalibrator 12 {constants} >")
    (spectrum,) = read(fid)
    root = np.sqrt(spectrum.mz - 34.4)
    time = 3884.9 + (1e12 / 1164157) ** 0.5 * root + 6.17 * root**2 - 0.063 * root**3
    np.testing.assert_allclose(time, 48.4 + 25 * spectrum.intensity, rtol=1e-9)
    assert len(time) > 1800


@pytest.mark.parametrize(
    ("parameters", "words"),
    [
        ({"NTBCal": "<V2.0CTOF9CalibrationConstants 1 2 3>"}, "V2.0CTOF9CalibrationConstants"),
        ({"HPClUse": "yes", "HPClOrd": 5}, "HPC"),
        ({"ML1": 0}, "no calibration"),
        ({"ML3": -500}, "no rising m/z axis"),
        ({"ML2": "?"}, "no number for ML2"),
        ({"SPType": 2}, "only MS/MS"),
    ],
)
def test_a_fid_is_never_approximated(tmp_path, parameters, words):
    with pytest.raises(InputError, match=words):
        read(write_fid(tmp_path / "a", np.ones(100), **parameters))


def test_a_fid_has_the_axis_of_brukers_own_export(data):
    formats = data / "spectrum_formats"
    for well, export in enumerate(read(formats / "pwiz/100 fmol BSA.mzML"), 1):
        fid = formats / f"pwiz/100 fmol BSA/0_B{well}/1/1SRef/fid"
        assert_is_the_list(read(fid), export.mz, export.intensity, rtol=1e-7)
    (export,) = read(formats / "bruker_hpc/mzXML/hpc.mzXML")  # single precision, without zeros
    (raw,) = read(formats / "bruker_hpc/fid/0_A20/1/1SRef/fid")
    np.testing.assert_allclose(raw.mz[raw.intensity > 0], export.mz, rtol=1e-6)


def test_every_public_file_is_read(data):
    batch = pick_batch(data / "spectrum_formats", "pyopenms")
    assert [failure.rpartition("/")[2] for failure in batch.failures] == [
        "mini.chrom.mzML: it holds no spectrum"
    ]
    assert len(batch.spots) == 42


def test_profiles_in_an_mgf_and_the_line_of_a_fault_after_them(tmp_path):
    mz, height = np.linspace(800, 1200, 40_001).round(2), np.arange(40_001) % 97
    block = f"BEGIN IONS\n{rows('{} {}' + chr(10), mz, height)}END IONS\n"
    _, second = read(tmp_path / "a.mgf", 2 * block)
    assert_is_the_list([second], mz, height)
    with pytest.raises(InputError, match="line 40004: 'what' is not a peak"):
        read(tmp_path / "a.mgf", block + "what\n")
