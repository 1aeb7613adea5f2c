import gzip
import os
import subprocess
import sys
import threading

import pytest

from msensemble import InputError
from msensemble.io.replacement import replace_files, replacing

posix_only = pytest.mark.skipif(os.name != "posix", reason="needs pipes, links and file limits")


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.mark.parametrize("name", ["out.tsv", "out.tsv.gz"])
@pytest.mark.parametrize("stop", [KeyboardInterrupt, InputError, OSError])
def test_an_interrupted_write_leaves_the_earlier_file_and_nothing_else(tmp_path, name, stop):
    (tmp_path / name).write_text("earlier")
    with pytest.raises((stop, InputError)), replacing(tmp_path / name) as scratch:
        scratch.write_text("half")
        raise stop
    assert contents(tmp_path) == {name: b"earlier"}


def test_a_kill_leaves_the_earlier_file(tmp_path):
    (tmp_path / "out.tsv").write_text("earlier")
    script = (
        "import os, pathlib; from msensemble.io.replacement import replacing\n"
        "with replacing(pathlib.Path('out.tsv')) as path: path.write_text('half'); os._exit(9)"
    )
    assert subprocess.run([sys.executable, "-c", script], cwd=tmp_path).returncode == 9
    visible = {name: raw for name, raw in contents(tmp_path).items() if name[0] != "."}
    assert visible == {"out.tsv": b"earlier"}


@posix_only
@pytest.mark.parametrize("output", ["peaks.tsv", "peaks.mzML", "."])
def test_a_full_disk_gets_one_line_and_leaves_earlier_results(run, example, tmp_path, output):
    import resource

    command = ["identify", "--fasta", example / "proteins.fasta"] if output == "." else ["pick"]
    command += [example / "plate.mzML.gz", "-o", tmp_path / output]
    assert run(*command)[0] == 0
    earlier, limits = contents(tmp_path), resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (4000, limits[1]))
    try:
        status, _, errors = run(*command, "--picker", "pyopenms(signal_to_noise=9)")
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert (status, errors.count("\n"), errors.count(str(tmp_path))) == (1, 1, 1)
    assert "file too large" in errors
    assert contents(tmp_path) == earlier


def test_a_name_that_ends_in_gz_is_gzipped(tmp_path):
    with replacing(tmp_path / "new" / "out.tsv.gz") as scratch:
        scratch.write_text("whole")
    assert [gzip.decompress(raw) for raw in contents(tmp_path / "new").values()] == [b"whole"]


@posix_only
def test_links_permissions_and_pipes_are_kept(tmp_path):
    (tmp_path / "private").touch(0o600)
    (tmp_path / "link").symlink_to("private")
    os.mkfifo(tmp_path / "pipe")
    piped = []
    reader = threading.Thread(target=lambda: piped.append((tmp_path / "pipe").read_text()))
    reader.daemon = True
    reader.start()
    for name in ("link", "pipe"):
        with replacing(tmp_path / name) as scratch:
            scratch.write_text("new")
    reader.join(10)
    assert [(tmp_path / "private").read_text(), *piped] == ["new", "new"]
    assert (tmp_path / "private").stat().st_mode & 0o777 == 0o600


def test_files_are_removed_only_if_all_new_ones_arrive(tmp_path):
    for name in ("kept", "replaced", "stale"):
        (tmp_path / name).write_text("earlier")
    (tmp_path / "blocked").mkdir()
    earlier = contents(tmp_path)

    def write(path):
        path.write_text("new")

    writers = {"replaced": write, "below/added": write}
    with pytest.raises(InputError, match="blocked"):
        replace_files(tmp_path, {**writers, "blocked": write}, removed=["stale"])
    assert contents(tmp_path) == earlier
    assert not (tmp_path / "below").exists()
    replace_files(tmp_path, writers, removed=["stale", "absent", "replaced"])
    assert contents(tmp_path) == {"kept": b"earlier", "replaced": b"new", "added": b"new"}
