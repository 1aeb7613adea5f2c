import subprocess
import sys
import tracemalloc

import numpy as np
import pandas as pd
import pyopenms
import pytest
from spectrum_files import HEIGHT, MZ, csv, mzml, mzml_spectrum, write_fid

from msensemble import InputError, PeakList, Spectrum, identify, pick
from msensemble.spectra.picking import pick_batch


def names(batch):
    return [spot.name for spot in batch.spots if not spot.failure]


@pytest.fixture(scope="module")
def picked(example):
    return pick(example / "plate.mzML.gz")


def test_a_folder_gives_its_spectra_and_counts_the_rest(run, tmp_path):
    (tmp_path / "day 2").mkdir()
    for name in ("BSA_0.5pmol.txt", "day 2/A1.csv", "._A1.csv"):
        (tmp_path / name).write_text(csv())
    (tmp_path / "README.txt").write_text("Plate 7\n\n2020\nSpotted twice.\nNo faults.\nThe end\n")
    (tmp_path / "method.xml").write_text("<method/>")
    (tmp_path / "photo.png").write_bytes(b"\x89PNG")
    (tmp_path / "empty.txt").touch()
    for well in ("0_B1/1", "0_B1/2"):
        fid = write_fid(tmp_path / "liver" / well / "1SRef", np.ones(100))
    (fid.parent / "pdata" / "1").mkdir(parents=True)
    (fid.parent / "pdata" / "1" / "peaklist.xml").write_text("<pklist/>")
    write_fid(tmp_path / "liver/0_B1/1/927.5.LIFT/1SRef", np.ones(100), SPType=2)

    batch = pick_batch(tmp_path, "pyopenms", 2)
    assert names(batch) == ["BSA_0.5pmol", "day 2/A1", "liver B1", "liver B1 2"]
    assert batch.skipped == {"files that are not spectra": 4, "MS/MS scans": 1}
    assert batch.failures == [f"{tmp_path / 'empty.txt'}: the file is empty"]
    assert names(pick_batch(fid, "pyopenms")) == ["liver B1 2"]
    status, output, errors = run("pick", tmp_path)
    assert (status, output.count("\n")) == (3, 13)
    assert "spectra with no peaks: 2" in errors


def test_results_in_the_folder_are_not_searched_the_next_time(run, example, tmp_path):
    (tmp_path / "A1.csv").write_text(csv())
    for _ in range(2):
        command = "identify", tmp_path, "--fasta", example / "proteins.fasta", "-o", tmp_path
        assert run(*command)[0] == 0
    assert pd.read_csv(tmp_path / "spectra.tsv", sep="\t").spectrum.tolist() == ["A1"]


def test_names_are_never_shared(tmp_path):
    (tmp_path / "a.txt").write_text(csv())
    (tmp_path / "a.csv").write_text(csv())
    (tmp_path / "b.mzML").write_text(mzml(mzml_spectrum(), mzml_spectrum()))
    assert pick([tmp_path, tmp_path / "a.txt"]).groupby("spectrum").size().tolist() == [6] * 4


@pytest.mark.parametrize("n_jobs", [1, 2])
def test_a_fault_in_a_file_costs_only_its_own_spectra(tmp_path, n_jobs):
    damaged = mzml_spectrum(id="b").replace("<binary>", "<binary>?")
    scans = mzml_spectrum(), damaged, mzml_spectrum(id="c", level=2), mzml_spectrum(id="d")
    (tmp_path / "p.mzML").write_text(mzml(*scans, mzml_spectrum(id="e"))[:-100])
    batch = pick_batch(tmp_path / "p.mzML", "pyopenms", n_jobs)
    assert names(batch) == ["p a", "p d"]
    assert "p.mzML b: a binary array is damaged" in batch.failures[0]
    assert "p.mzML: the XML is truncated" in batch.failures[1]


def test_threads_change_nothing(example, picked):
    pd.testing.assert_frame_equal(pick(example / "plate.mzML.gz", n_jobs=3), picked)


def test_memory_does_not_grow_with_the_file(tmp_path):
    mz = np.linspace(800, 900, 10_000)
    scan, highest = mzml_spectrum(mz, np.ones(len(mz))), []
    for count in (10, 100):
        (tmp_path / "a.mzML").write_text(mzml(*[scan] * count))
        tracemalloc.start()
        assert len(pick_batch(tmp_path / "a.mzML", "pyopenms", 2).spots) == count
        highest.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert highest[1] < highest[0] + 20 * len(scan)


@pytest.mark.parametrize("name", ["peaks.tsv", "peaks.mzML", "peaks.mzML.gz"])
def test_what_pick_writes_is_read_back(run, example, picked, tmp_path, name):
    assert run("pick", example / "plate.mzML.gz", "-o", tmp_path / name)[0] == 0
    expected = picked.assign(spectrum="peaks " + picked.spectrum)
    pd.testing.assert_frame_equal(pick(tmp_path / name), expected)


@pytest.mark.parametrize("name", ["peaks.tsv", "peaks.mzML"])
def test_average_masses_stay_average(run, tmp_path, name):
    (tmp_path / "é <&>.csv").write_text(csv())
    (tmp_path / "f.csv").write_text(csv())
    run("pick", tmp_path, "--picker", "pyopenms(mode=linear)", "-o", tmp_path / name)
    again = pick(tmp_path / name)
    assert set(again.mass_type) == {"average"}
    assert set(again.spectrum) == {"peaks é <&>", "peaks f"}


@pytest.mark.filterwarnings("ignore")
def test_other_programs_read_our_mzml(run, example, picked, tmp_path):
    from psims.controlled_vocabulary.controlled_vocabulary import OBOCache
    from pyteomics import mzml as other

    run("pick", example / "plate.mzML.gz", "-o", tmp_path / "peaks.mzML")
    experiment = pyopenms.MSExperiment()
    pyopenms.MzMLFile().load(str(tmp_path / "peaks.mzML"), experiment)
    assert np.concatenate([s.get_peaks()[0] for s in experiment]).tolist() == picked.mz.tolist()
    # The copy of the vocabulary that comes with psims, so that nothing is fetched
    terms = OBOCache(enabled=False, use_remote=False).load(
        "http://purl.obolibrary.org/obo/ms/psi-ms.obo"
    )
    with other.MzML(str(tmp_path / "peaks.mzML"), cv=terms) as spectra:
        assert np.concatenate([s["m/z array"] for s in spectra]).tolist() == picked.mz.tolist()


def test_pick_never_overwrites_its_input(run, tmp_path):
    (tmp_path / "a.tsv").write_text(csv())
    status, _, errors = run("pick", tmp_path, "-o", tmp_path / "a.tsv")
    assert (status, (tmp_path / "a.tsv").read_text()) == (1, csv())
    assert "would overwrite an input" in errors


def test_pyopenms_objects_and_data_frames_are_spectra(example, picked):
    experiment, fragments = pyopenms.MSExperiment(), pyopenms.MSSpectrum()
    pyopenms.MzMLFile().load(str(example / "plate.mzML.gz"), experiment)
    fragments.setMSLevel(2)
    experiment.addSpectrum(fragments)
    expected = picked.assign(spectrum=picked.spectrum.str.removeprefix("plate "))
    pd.testing.assert_frame_equal(pick(experiment), expected)
    pd.testing.assert_frame_equal(pick(list(experiment)), expected)
    pd.testing.assert_frame_equal(pick(picked), picked)
    for spectra, first in [(experiment, "SIM001"), (experiment[1], "SIM002"), (picked, "SIM001")]:
        proteins = identify(spectra, example / "proteins.fasta").proteins
        assert proteins.query("identified").protein.iloc[0] == first


def test_plain_masses_are_a_spectrum_and_other_things_are_not():
    assert pick([927.49, 842.51]).mz.tolist() == pick(np.array([842.51, 927.49])).mz.tolist()
    with pytest.raises(InputError, match="NoneType is no path"):
        pick(None)
    with pytest.raises(InputError, match="not finite"):
        pick(PeakList(np.array([1.0, np.nan])))


def test_replicates_are_aligned_and_vote(run, tmp_path):
    (tmp_path / "x_1.csv").write_text(csv(np.append(MZ, 2500), np.append(HEIGHT, 5)))
    (tmp_path / "x_2.csv").write_text(csv(MZ * (1 + 150e-6), HEIGHT * 10))
    (tmp_path / "x_3.csv").write_text(csv(MZ[1:] * (1 - 90e-6), HEIGHT[1:]))
    (tmp_path / "y_1.csv").write_text(csv())
    (tmp_path / "y_2.csv").write_text(csv(MZ[:1], HEIGHT[:1]))
    (tmp_path / "y_3.csv").write_text(csv(MZ[:1], HEIGHT[:1]))
    merged = pick(tmp_path, replicates=r"_\d$")
    assert merged.spectrum.tolist() == ["x"] * 6 + ["y"] * 6
    np.testing.assert_allclose(merged[["mz", "intensity"]], np.tile([MZ, HEIGHT], 2).T)
    assert run("pick", tmp_path, "--replicates", r"_\d$")[1].count("\n") == 13
    for pattern, words in [("(", "no regular expression"), ("rep", "matches no name")]:
        with pytest.raises(InputError, match=words):
            pick(Spectrum(MZ), replicates=pattern)


def test_plain_peak_lists_need_no_heavy_library_and_no_thread(tmp_path):
    for well in ("A1", "A2", "A3"):
        (tmp_path / f"{well}.txt").write_text(csv())
    program = (
        "import sys, threading; from msensemble.spectra.picking import pick_batch\n"
        "threading.Thread.start = None\n"
        f"assert len(pick_batch({str(tmp_path)!r}, 'pyopenms', 2).spots) == 3\n"
        "print(*{'pandas', 'pyopenms', 'scipy', 'pyarrow'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", program], text=True).strip() == ""


def test_a_file_that_is_reached_by_several_links_is_read_once(tmp_path):
    (tmp_path / "plate").mkdir()
    (tmp_path / "plate/A1.txt").write_text(csv())
    (tmp_path / "plate/link.txt").symlink_to("A1.txt")
    (tmp_path / "same").symlink_to("plate")
    assert len(pick_batch([tmp_path / "plate", tmp_path / "same/A1.txt"], "pyopenms").spots) == 1
