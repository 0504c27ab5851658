import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from mosaic_ir import MosaicError
from mosaic_ir.batch.folder import output_folder
from mosaic_ir.formats.ledger import written_files
from mosaic_ir.formats.writing import write_bytes


def run(out, files, **how):
    with output_folder(out, **how):
        for name, text in files.items():
            write_bytes(out / name, text.encode())


def contents(out):
    files = (path for path in out.rglob("*") if path.is_file() and ".mosaic" not in path.parts)
    return {path.relative_to(out).as_posix(): path.read_text() for path in files}


def test_one_run_at_a_time_and_a_killed_one_holds_nothing(tmp_path):
    program = (
        "import sys, pathlib, mosaic_ir.batch.folder as f\nwith f.output_folder(pathlib.Path(sys.argv[1])): input('.')"
    )
    with subprocess.Popen([sys.executable, "-c", program, tmp_path], stdin=-1, stdout=-1) as other:
        other.stdout.read(1)
        with pytest.raises(MosaicError, match="another run is writing"):
            run(tmp_path, {"a": "second"}, overwrite=True)
        other.kill()
    run(tmp_path, {"a": "third"})
    assert contents(tmp_path) == {"a": "third"}


def test_overwrite_removes_only_what_a_run_wrote(tmp_path):
    run(tmp_path, {"stale/a": "old", "mixed/b": "old", "edited": "old", "again": "old"})
    for name in ("mixed/mine", "edited", "wanted"):
        (tmp_path / name).write_text("mine")
    run(tmp_path, {"again": "new", "wanted": "new"}, overwrite=True)
    mine = dict.fromkeys(["mixed/mine", "replaced/edited", "replaced/wanted"], "mine")
    assert contents(tmp_path) == mine | {"again": "new", "wanted": "new"}
    assert not (tmp_path / "stale").exists()
    assert written_files(tmp_path) == {tmp_path / "again", tmp_path / "wanted"}
    (tmp_path / "wanted").write_text("mine again")
    run(tmp_path, {"other": "new"}, overwrite=True)
    assert contents(tmp_path) == mine | {"other": "new", "replaced-2/wanted": "mine again"}


def test_a_copied_result_is_still_known(tmp_path):
    run(tmp_path / "out", {"a": "old"})
    shutil.copytree(tmp_path / "out", tmp_path / "copy", copy_function=shutil.copy)
    run(tmp_path / "copy", {"b": "new"}, overwrite=True)
    assert contents(tmp_path / "copy") == {"b": "new"}


def test_a_run_that_fails_before_its_first_file_changes_nothing(tmp_path):
    run(tmp_path / "out", {"a": "old"})
    for out in (tmp_path / "out", tmp_path / "new/out"):
        with pytest.raises(ZeroDivisionError), output_folder(out, overwrite=True):
            print(1 / 0)
    assert contents(tmp_path) == {"out/a": "old"}
    assert not (tmp_path / "new").exists()


def test_a_ledger_cannot_reach_outside_its_folder(tmp_path):
    run(tmp_path / "out", {"a": "old"})
    (mine := tmp_path / "mine").write_text("mine")
    with (tmp_path / "out/.mosaic/files-0.jsonl").open("a") as ledger:
        ledger.writelines(f"\n{json.dumps([name, None])}" for name in ("../mine", str(mine)))
    run(tmp_path / "out", {"b": "new"}, overwrite=True)
    assert contents(tmp_path) == {"mine": "mine", "out/b": "new"}


def test_a_log_that_grows_in_place_is_the_runs(tmp_path):
    with output_folder(tmp_path) as folder:
        folder.admit(tmp_path / "log").write_text("line")
    run(tmp_path, {"a": "new"}, overwrite=True)
    assert contents(tmp_path) == {"a": "new"}


@pytest.mark.skipif(os.name != "posix", reason="syncs a folder")
def test_a_file_is_on_the_disk_before_it_takes_its_name(tmp_path, monkeypatch):
    synced = []
    monkeypatch.setattr(os, "fsync", lambda file: synced.append((os.fstat(file).st_ino, Path(tmp_path, "a").exists())))
    write_bytes(tmp_path / "a", b"")
    assert synced == [((tmp_path / "a").stat().st_ino, False), (tmp_path.stat().st_ino, True)]
