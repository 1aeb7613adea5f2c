"""Archives, images, compressions and pasted masses; and how results cite a spectrum."""

import base64
import gc
import io
import shutil
import struct
import zipfile
from pathlib import Path

import numpy as np
import pyopenms
import pytest
from msensemble_plugins.readers.compression import zstd
from pyteomics.mztab import MzTab
from spectrum_files import HEIGHT, MZ, csv, encode, mzml, mzml_spectrum, rows, term, write_fid
from test_spectrum_readers import assert_is_the_list, read

from msensemble import InputError, identify, pick, read_results, write_results
from msensemble.io.archives import unpack
from msensemble.spectra.picking import Picking, pick_batch


def shuffled(values):
    return values.view(np.uint8).reshape(len(values), -1).T.tobytes()


def dictionary(values):
    distinct, indices = np.unique(values, return_inverse=True)
    head = struct.pack("<QQ", 16 + distinct.nbytes, len(distinct))
    return (
        head + shuffled(distinct) + shuffled(indices.astype("u1" if len(distinct) < 257 else "u2"))
    )


@pytest.mark.parametrize("n_points", [6, 300])
@pytest.mark.parametrize(
    ("accession", "arrange"),
    [(1003780, np.ndarray.tobytes), (1003781, shuffled), (1003782, dictionary)],
)
def test_zstd(tmp_path, accession, arrange, n_points):
    mz, height = np.linspace(700, 3000, n_points), np.arange(n_points) % 4 + 0.5
    text = mzml(mzml_spectrum(mz, height)).replace(term(1000576), term(accession))
    for values in (mz, height):
        text = text.replace(
            encode(values), base64.b64encode(zstd.compress(arrange(values))).decode()
        )
    assert_is_the_list(read(tmp_path / "a.mzML", text), mz, height)
    with pytest.raises(InputError, match="damaged"):
        read(tmp_path / "a.mzML", text.replace("<binary>KLUv", "<binary>KLAv"))


def test_a_fid_that_stops_short_keeps_its_times(tmp_path):
    (whole,) = read(write_fid(tmp_path / "a", np.arange(200)))
    short = write_fid(tmp_path / "b", np.arange(150), TD=200)
    assert_is_the_list(read(short), whole.mz[:150], whole.intensity[:150])
    with pytest.raises(InputError, match="truncated"):
        read(short, short.read_bytes()[:-1])


def test_a_fid_that_stops_short_is_counted(run, tmp_path):
    for name, n_declared in ("whole", 150), ("short", 200):
        write_fid(tmp_path / "plate" / name, np.arange(150), TD=n_declared)
    _, _, said = run("pick", tmp_path / "plate")
    assert "with fewer points than their files declare: 1\n" in said


def test_spot_ids_name_the_spectra(tmp_path):
    scans = [mzml_spectrum(id=f'scan={n}" spotID="{well}') for n, well in enumerate(["A1", "B7"])]
    (tmp_path / "plate.mzML").write_text(mzml(*scans))
    assert list(pick(tmp_path / "plate.mzML").spectrum.unique()) == ["plate A1", "plate B7"]


@pytest.fixture
def image(tmp_path):
    experiment = pyopenms.MSExperiment()
    for x in (1, 2):
        spectrum = pyopenms.MSSpectrum()
        spectrum.set_peaks((MZ + x, HEIGHT * x))
        spectrum.setMetaValue("imzml:x", x)
        spectrum.setMetaValue("imzml:y", 3)
        experiment.addSpectrum(spectrum)
    pyopenms.ImzMLFile().store(str(tmp_path / "tissue.imzML"), experiment)
    return tmp_path / "tissue.imzML"


@pytest.mark.parametrize("left_out", ["", "defaultInstrumentConfigurationRef"])
def test_imzml_has_a_spectrum_for_each_pixel(image, left_out):
    if left_out:
        image.write_text(image.read_text().replace(left_out, "other"))
    assert_is_the_list(read(image)[1:], MZ + 2, 2 * HEIGHT, rtol=1e-6)
    batch = pick_batch(image.parent, "pyopenms")
    assert [spot.name for spot in batch.spots] == ["tissue x=1 y=3", "tissue x=2 y=3"]
    assert not batch.skipped


def test_an_image_needs_its_own_whole_ibd(image):
    arrays = image.with_suffix(".ibd")
    raw = arrays.read_bytes()
    for content, words in [(raw[:-9], "cannot be read"), (bytes(16) + raw[16:], "another image")]:
        arrays.write_bytes(content)
        with pytest.raises(InputError, match=words):
            read(image)
    arrays.unlink()
    with pytest.raises(InputError, match=r"no tissue\.ibd"):
        read(image)


def test_an_mzml_with_external_arrays_is_refused(image):
    with pytest.raises(InputError, match="arrays lie in another file"):
        read(image.rename(image.with_suffix(".mzML")))


def test_a_zip_is_read_as_its_folder(tmp_path):
    write_fid(tmp_path / "in/liver/0_B1/1/1SRef", np.ones(100))
    (tmp_path / "in/A1.ascii").write_text(csv())
    (tmp_path / "in/A2.txt").write_text("842.5 1\n927.5 x\n")
    archive = Path(shutil.make_archive(tmp_path / "plate", "zip", tmp_path / "in"))
    picking = Picking(archive, "pyopenms", 1)
    first, faulty, raw = picking.spots()
    assert (first.name, raw.name, picking.paths[0]) == ("A1", "liver B1", archive)
    assert first.peaks.mz.tolist() == MZ.tolist()
    assert faulty.failure.startswith(f"{archive / 'A2.txt'}: line 2")
    unpacked = picking._files[0].path
    assert unpacked.exists()
    del picking
    gc.collect()
    assert not unpacked.exists()


def test_a_zip_that_is_damaged_or_too_large_is_refused(tmp_path, monkeypatch):
    with zipfile.ZipFile(tmp_path / "a.zip", "w") as archive:
        archive.writestr("A1.csv", csv())
    (tmp_path / "b.zip").write_bytes((tmp_path / "a.zip").read_bytes().replace(b"842", b"843"))
    with pytest.raises(InputError, match=r"b\.zip: .*damaged"):
        pick(tmp_path / "b.zip")
    monkeypatch.setattr("msensemble.io.archives.MOST_UNPACKED_BYTES", 10)
    with pytest.raises(InputError, match="limit"):
        pick(tmp_path / "a.zip")


@pytest.mark.parametrize("between", ["\n", " ", ", ", ";", "\t", ","])
def test_pasted_masses(monkeypatch, between):
    text = between.join(map(str, MZ))
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(text.encode())))
    for source in ("-", text, text.split()):
        peaks = pick(source)
        assert (peaks.mz.tolist(), set(peaks.spectrum)) == (MZ.tolist(), {"pasted"})


@pytest.fixture(scope="module")
def spot(example):
    peaks = pick(example / "plate.mzML.gz").query("spectrum == 'plate spot=A1'")
    return peaks.mz.to_numpy(), peaks.intensity.to_numpy()


def test_identify_reads_standard_input(run, monkeypatch, example, spot, tmp_path):
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(rows("{} ", *spot).encode())))
    assert run("identify", "-", "--fasta", example / "proteins.fasta", "-o", tmp_path)[0] == 0
    spectra = read_results(tmp_path).spectra
    assert (spectra.spectrum[0], spectra.status[0]) == ("pasted", "identified")


@pytest.mark.parametrize(
    ("name", "native_id", "id_format"),
    [("a.mzML", "scan=8", "MS:1001530"), ("a.mgf", "index=1", "MS:1000774")],
)
def test_results_cite_the_files_own_id(example, spot, tmp_path, name, native_id, id_format):
    peaks = rows("{} {}\n", *spot)
    files = {
        "a.mzML": mzml(mzml_spectrum(id="scan=7", level=2), mzml_spectrum(*spot, id="scan=8")),
        "a.mgf": f"BEGIN IONS\nPEPMASS=927.5\nEND IONS\nBEGIN IONS\nTITLE=a b=c\n{peaks}END IONS\n",
    }
    (tmp_path / name).write_text(files[name])
    write_results(identify(tmp_path / name, example / "proteins.fasta"), tmp_path / "first")
    write_results(read_results(tmp_path / "first"), tmp_path / "again", idxml=True)
    mztab = (tmp_path / "again/results.mzTab").read_text()
    assert f"ms_run[1]-id_format\t[MS, {id_format}, " in mztab
    assert mztab.count(f"\tms_run[1]:{native_id}\t") == mztab.count("\nPSM\t") > 0
    assert f'spectrum_reference="{native_id}"' in (tmp_path / "again/results.idXML").read_text()


def test_a_result_of_format_1_still_cites_its_spectra(tmp_path):
    result = read_results(Path(__file__).parent / "stored/result-format-1")
    write_results(result, tmp_path, idxml=True)
    assert "\tms_run[1]:spot=A1\t" in (tmp_path / "results.mzTab").read_text()


@pytest.mark.parametrize(
    ("setting", "shift", "charge"), [("Mr", -1.00728, 1), ("1-", -2.01455, -1)]
)
def test_mztab_gives_both_masses_as_one_ion(example, spot, tmp_path, setting, shift, charge):
    (tmp_path / "a.mgf").write_text(
        f"CHARGE={setting}\n" + rows("{} {}\n", spot[0] + shift, spot[1])
    )
    write_results(identify(tmp_path / "a.mgf", example / "proteins.fasta"), tmp_path, idxml=True)
    matches = MzTab(io.StringIO((tmp_path / "results.mzTab").read_text())).spectrum_match_table
    assert set(matches.charge) == {charge}
    assert (matches.exp_mass_to_charge - matches.calc_mass_to_charge).abs().max() < 0.5


def test_threads_unpack_a_zip_whole(tmp_path):
    contents = {f"plate/{n // 3}/1/{n}": bytes([n]) * 100_000 for n in range(20)}
    with zipfile.ZipFile(tmp_path / "a.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in contents.items():
            archive.writestr(name, content)
    unpack(tmp_path / "a.zip", tmp_path / "out", n_threads=4)
    assert {name: (tmp_path / "out" / name).read_bytes() for name in contents} == contents


def test_typed_masses_are_one_list_in_any_order():
    assert pick([str(mz) for mz in MZ[[0, 2, 4, 1, 3, 5]]]).mz.tolist() == MZ.tolist()


def test_a_profile_of_an_image_is_read_from_its_place_in_the_ibd(tmp_path):
    experiment, mz = pyopenms.MSExperiment(), np.linspace(800, 1200, 20_000)
    for x in (1, 2):
        spectrum = pyopenms.MSSpectrum()
        spectrum.set_peaks((mz + x, np.arange(20_000.0) * x))
        spectrum.setMetaValue("imzml:x", x)
        spectrum.setMetaValue("imzml:y", 1)
        experiment.addSpectrum(spectrum)
    pyopenms.ImzMLFile().store(str(image := tmp_path / "tissue.imzML"), experiment)
    assert_is_the_list(read(image)[1:], mz + 2, np.arange(20_000) * 2)
    arrays = image.with_suffix(".ibd")
    arrays.write_bytes(arrays.read_bytes()[:-9])
    with pytest.raises(InputError, match="cannot be read"):
        read(image)
