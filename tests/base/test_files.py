import codecs
import os
import signal
import stat
import subprocess
import sys
from pathlib import Path

import pytest

from churnsift import load_model
from churnsift.core.base.errors import FileError, InputError
from churnsift.core.base.files import check_output, write_atomically
from later import model_of, month
from support import INPUTS, churnsift

pytestmark = pytest.mark.skipif(os.name != "posix", reason="permissions, links and signals")


@pytest.fixture(params=["nameless drafts", "named drafts"])
def folder(request, tmp_path, monkeypatch):
    if request.param == "named drafts":
        monkeypatch.delattr(os, "O_TMPFILE", raising=False)
    return tmp_path


@pytest.mark.parametrize("mode", [0o600, 0o664])
def test_a_file_keeps_its_permissions_and_a_link_stays_one(folder, mode):
    real, link = folder / "calls[1].csv", folder / "latest.csv"
    real.touch()
    real.chmod(mode)
    link.symlink_to(real.name)
    write_atomically(link, b"new")
    assert (link.is_symlink(), real.read_bytes()) == (True, b"new")
    assert stat.S_IMODE(real.stat().st_mode) == mode
    assert len(list(folder.iterdir())) == 2


def test_a_new_file_has_the_usual_permissions(folder):
    (folder / "usual").touch()
    write_atomically(folder / "new", b"")
    assert (folder / "new").stat().st_mode == (folder / "usual").stat().st_mode


def test_a_failure_leaves_the_old_file_and_no_draft(folder, monkeypatch):
    def full(_):
        raise OSError(28, "No space left on device")

    (path := folder / "m.json").write_bytes(b"old")
    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(InputError, match="No space left"):
        write_atomically(path, b"new")
    assert (list(folder.iterdir()), path.read_bytes()) == ([path], b"old")


def test_a_pipe_is_written_to_and_not_replaced(tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe")
    reader = os.open(pipe, os.O_RDONLY | os.O_NONBLOCK)
    write_atomically(pipe, b"rows")
    assert (os.read(reader, 9), pipe.is_fifo()) == (b"rows", True)
    os.close(reader)


KILLED = """
import os, sys
from churnsift.core.base.files import write_atomically
os.fsync = lambda _: os.kill(os.getpid(), 9)
if sys.argv[2] == "named":
    vars(os).pop("O_TMPFILE", None)
write_atomically(sys.argv[1], b"new")
"""


@pytest.mark.parametrize("draft", ["nameless", "named"][sys.platform != "linux" :])
def test_a_kill_leaves_no_draft_or_the_next_write_removes_it(tmp_path, draft):
    (path := tmp_path / "calls[1].csv").write_bytes(b"old")
    assert subprocess.call([sys.executable, "-c", KILLED, path, draft]) == -signal.SIGKILL
    assert path.read_bytes() == b"old"
    if draft == "named":
        (left,) = tmp_path.glob(".*.part")
        os.utime(left, (0, 0))
        write_atomically(path, b"new")
    assert list(tmp_path.iterdir()) == [path]


@pytest.mark.parametrize(("command", "out"), [("fit", "m.json"), ("compare --method rfe", "c.csv")])
def test_the_file_is_saved_although_nobody_reads_the_output(tmp_path, command, out):
    reader, writer = os.pipe()
    os.close(reader)
    line = [sys.executable, "-m", "churnsift", *command.split(), INPUTS / "clean.csv", "--out", out]
    subprocess.run(line, cwd=tmp_path, stdout=writer, stderr=writer)
    os.close(writer)
    saved = (tmp_path / out).read_bytes()
    assert load_model(saved).attributes if command == "fit" else b"rfe" in saved


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux has /dev/full")
def test_output_that_cannot_be_written_is_no_verdict_and_no_traceback(tmp_path):
    model_of(month(1000, 0)).save(tmp_path / "m.json")
    month(1000, 1).to_csv(tmp_path / "later.csv", index=False)
    line = [sys.executable, "-m", "churnsift", "check", "m.json", "later.csv"]
    reader, closed = os.pipe()
    os.close(reader)
    with Path("/dev/full").open("wb") as full, os.fdopen(closed, "wb") as gone:
        for out, status, words in (
            (full, 2, b"Cannot write the output: No space"),
            (gone, 141, b""),
        ):
            done = subprocess.run(line, cwd=tmp_path, stdout=out, stderr=subprocess.PIPE)
            assert done.returncode == status and words in done.stderr
            assert b"Traceback" not in done.stderr and b"Exception" not in done.stderr


def test_an_input_is_not_overwritten_under_another_name(tmp_path, monkeypatch):
    (table := tmp_path / "table.csv").write_bytes(b"rows")
    (tmp_path / "other.csv").hardlink_to(table)
    with pytest.raises(FileError, match="would overwrite"):
        check_output(tmp_path / "other.csv", table)
    monkeypatch.setattr(sys, "platform", "darwin")
    with pytest.raises(FileError, match="would overwrite"):
        check_output(tmp_path / "New.csv", tmp_path / "new.csv")


def test_a_list_with_accents_opens_in_excel(lines, customers, tmp_path):
    lines.save(model := tmp_path / "m.json")
    customers(200)[0].to_csv(table := tmp_path / "t.csv", index=False)
    asked = "score", model, table, "--carry", "plan"
    assert churnsift(*asked, "--out", tmp_path / "list.csv")[0] == 0
    assert (tmp_path / "list.csv").read_bytes() == codecs.BOM_UTF8 + churnsift(*asked)[1].encode()
