import errno
import json
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict

import numpy as np
import pytest

from msensemble import InputError
from msensemble.intensity.predictor import default_model
from msensemble.intensity.search_model import SearchModel
from msensemble.peptides.digestion import Digestion
from msensemble.peptides.fasta import read_fasta
from msensemble.search import index_cache
from msensemble.search.column_store import CONTENTS, ColumnsInFolder
from msensemble.search.index import LOG_ODDS_GRID
from msensemble.search.index_cache import cache_folder, load_index
from msensemble.search.indexing import build_index, write_index


@pytest.fixture
def fasta(example, tmp_path, monkeypatch):
    monkeypatch.setenv("MSENSEMBLE_CACHE", str(tmp_path / "cache"))
    (tmp_path / "db.fasta").write_bytes((example / "proteins.fasta").read_bytes())
    return tmp_path / "db.fasta"


@pytest.fixture
def builds(monkeypatch):
    calls = []

    def counted(*arguments):
        calls.append(arguments)
        return write_index(*arguments)

    monkeypatch.setattr(index_cache, "write_index", counted)
    return calls


def load(fasta, model=None, **rules):
    return load_index([fasta], Digestion(**rules), model)


def assert_is_whole(index, fasta):
    fresh = build_index(read_fasta([fasta]), Digestion(), None)
    np.testing.assert_equal(asdict(index), asdict(fresh))


def test_the_index_holds_every_form_in_order_of_mass(fasta, monkeypatch):
    monkeypatch.setattr("msensemble.peptides.digestion.RESIDUES_PER_PART", 10_000)
    proteins = read_fasta([fasta])
    index, digest = (
        build_index(proteins, Digestion(), SearchModel(default_model()), 2),
        Digestion().digest(proteins),
    )
    assert (np.diff(index.mz) >= 0).all()
    by_protein, expected = (
        np.lexsort((index.mz, index.protein)),
        np.lexsort((digest.mz, digest.protein)),
    )
    np.testing.assert_array_equal(index.protein[by_protein], digest.protein[expected])
    np.testing.assert_allclose(index.mz[by_protein], digest.mz[expected], rtol=1e-7)
    tallied = index.odds_tally @ np.log1p(np.exp(LOG_ODDS_GRID))
    np.testing.assert_allclose(
        tallied, np.bincount(digest.protein, np.log1p(index.forms.odds)), rtol=0.03
    )


def test_the_key_is_the_content_and_the_settings(fasta, builds):
    load(fasta)
    moved = fasta.rename(fasta.with_name("moved.fasta"))
    assert_is_whole(load(moved), moved)
    assert not load(moved).mz.flags.writeable  # mapped from the cache
    assert len(builds) == 1
    load(moved, missed_cleavages=2)
    load(moved, SearchModel(default_model()))
    moved.write_text(moved.read_text().replace("AK", "AR"))
    assert_is_whole(load(moved), moved)
    assert len(builds) == 4


def test_two_runs_at_once_build_it_once(fasta, builds, monkeypatch):
    both_missed, read, seen = threading.Barrier(2), index_cache._read, set()

    def read_in_step(entry):
        index = read(entry)
        if threading.get_ident() not in seen:
            seen.add(threading.get_ident())
            both_missed.wait(30)
        return index

    monkeypatch.setattr(index_cache, "_read", read_in_step)
    with ThreadPoolExecutor(2) as pool:
        for index in pool.map(load, [fasta] * 2):
            assert_is_whole(index, fasta)
    assert len(builds) == 1


STALLS_WHILE_WRITING = """
import sys
from pathlib import Path
from msensemble.peptides.digestion import Digestion
from msensemble.search.index_cache import load_index
Path.rename = lambda *_: (print("writing", flush=True), sys.stdin.read())
load_index([Path(sys.argv[1])], Digestion(), None)
"""


def test_a_run_waits_for_another_and_survives_its_kill_in_mid_write(fasta, builds):
    command, pipe = [sys.executable, "-c", STALLS_WHILE_WRITING, fasta], subprocess.PIPE
    with ThreadPoolExecutor(1) as pool, subprocess.Popen(command, stdin=pipe, stdout=pipe) as other:
        assert other.stdout.readline().strip() == b"writing"
        assert list(cache_folder().glob("*.partial/*.bin"))
        waiting = pool.submit(load, fasta)
        time.sleep(0.2)
        assert not builds
        other.kill()
        assert_is_whole(waiting.result(60), fasta)
    assert_is_whole(load(fasta), fasta)
    assert len(builds) == 1
    assert not list(cache_folder().glob("*.partial"))


@pytest.mark.parametrize("length", [None, 0, 500])
def test_a_damaged_index_is_rebuilt(fasta, builds, length):
    load(fasta)
    (path,) = cache_folder().glob("*.index/mz.bin")
    path.unlink() if length is None else path.write_bytes(path.read_bytes()[:length])
    for _ in range(2):
        assert_is_whole(load(fasta), fasta)
    assert len(builds) == 2


@pytest.mark.parametrize("filler", [bytes, np.random.default_rng(0).bytes])
@pytest.mark.parametrize("place", [10, 200])
def test_damage_inside_any_array_is_noticed(fasta, builds, filler, place):
    load(fasta)
    paths = [p for p in cache_folder().glob("*.index/*.bin") if any(p.read_bytes()[place:][:64])]
    assert len(paths) > 10
    for number, path in enumerate(paths, 2):
        content = path.read_bytes()
        path.write_bytes(content[:place] + filler(64) + content[place + 64 :])
        assert_is_whole(load(fasta), fasta)
        assert len(builds) == number


@pytest.mark.parametrize(
    "damage",
    [
        lambda contents: contents.pop("share"),
        lambda contents: contents["mz"].update(dtype="<i4"),
        lambda contents: contents["mz"].update(dtype="|O"),
        lambda contents: contents["mz"].update(shape=[0]),
        lambda contents: contents["odds_tally"]["shape"].reverse(),
        lambda contents: contents.clear(),
    ],
)
def test_a_damaged_list_of_contents_is_noticed(fasta, builds, damage):
    load(fasta)
    (path,) = cache_folder().glob(f"*.index/{CONTENTS}")
    contents = json.loads(path.read_text())
    damage(contents)
    path.write_text(json.dumps(contents))
    assert_is_whole(load(fasta), fasta)
    assert len(builds) == 2


def test_an_index_with_empty_columns_is_cached(fasta, builds):
    for _ in range(2):
        forms = load(fasta, variable=()).forms
        assert forms.modification_counts.shape == (len(forms), 0)
    assert len(builds) == 1


def test_a_disk_that_fills_up_only_costs_time(fasta, monkeypatch):
    append = ColumnsInFolder.append

    def append_until_full(store, **columns):
        if "share" in columns:
            raise OSError(errno.ENOSPC, "No space left on device")
        append(store, **columns)

    monkeypatch.setattr(ColumnsInFolder, "append", append_until_full)
    assert_is_whole(load(fasta), fasta)
    assert not [path for path in cache_folder().iterdir() if path.is_dir()]


def test_a_cache_that_cannot_be_written_only_costs_time(fasta, monkeypatch):
    monkeypatch.setenv("MSENSEMBLE_CACHE", str(fasta))
    assert_is_whole(load(fasta), fasta)


def test_a_full_cache_drops_the_other_indexes(fasta, monkeypatch):
    monkeypatch.setattr(index_cache, "MOST_CACHED_BYTES", 1)
    load(fasta, missed_cleavages=0)
    load(fasta)
    assert len(list(cache_folder().glob("*.index"))) == 1


def test_a_digest_past_the_limit_is_refused(fasta, monkeypatch):
    monkeypatch.setattr("msensemble.search.indexing.MOST_FORMS", 1000)
    with pytest.raises(InputError, match="limit of 1,000 peptide forms"):
        load(fasta)
