import tomllib
import weakref

import pytest

from churnsift.core.base.errors import InputError
from churnsift.core.data import limits
from churnsift.core.data.options import TableOptions
from churnsift.pages.ui.visit import visitors
from churnsift.pages.ui.visit.state import Visit
from churnsift.pages.ui.visit.uploads import Upload
from support import INPUTS, ROOT


@pytest.fixture
def visit():
    visit = Visit()
    visit.load(Upload("clean.csv", (INPUTS / "clean.csv").read_bytes(), TableOptions()))
    return visit


def test_a_visitor_who_leaves_loses_their_cores_and_then_their_memory(visit):
    connected, released = {"a"}, []
    register = visitors.Register(connected.__contains__, released.append)
    job = visit.jobs.start("search", None, lambda control: control.event.wait(60))
    table = weakref.ref(visit.table)
    register.note("a", visit, 0)
    register.sweep(10_000)
    connected.clear()
    register.sweep(10_000 + visitors.STOP_AFTER - 1)
    assert not job.control.stopped
    register.sweep(10_000 + visitors.STOP_AFTER)
    assert job.wait(10)
    assert table() is not None
    register.sweep(10_000 + visitors.FORGET_AFTER)
    assert (table(), released) == (None, ["a"])


def test_a_table_that_a_job_held_to_the_last_is_freed_in_a_later_round(visit):
    register, table = visitors.Register(lambda _: False, print), weakref.ref(visit.table)
    held = [visit.table]
    held.append(held)  # only the collector can free this
    register.note("a", visit, 0)
    register.sweep(visitors.FORGET_AFTER)
    del held
    assert table() is not None
    register.sweep(visitors.FORGET_AFTER + 1)
    assert table() is None


def test_a_newer_job_stops_the_older(visit):
    old = visit.jobs.ensure("proof", 1, lambda control: control.event.wait(60))
    assert visit.jobs.ensure("proof", 1, lambda _: None) is old
    new = visit.jobs.ensure("proof", 2, lambda _: 1 / 0)
    assert old.wait(10)
    assert new.wait(10)
    assert "ZeroDivisionError" in new.error


def test_a_refused_table_changes_nothing(visit):
    visit.change(c1=2.0)
    table = visit.table
    with pytest.raises(InputError):
        visit.load(Upload("empty.csv", b"", TableOptions()))
    assert (visit.table, visit.settings.c1) == (table, 2.0)


def test_the_server_is_private_and_agrees_with_the_code():
    config = tomllib.loads((ROOT / ".streamlit" / "config.toml").read_text())
    assert config["server"]["address"] == "127.0.0.1"
    assert config["browser"]["gatherUsageStats"] is False
    assert config["server"]["maxUploadSize"] * 10**6 == limits.MAX_FILE_BYTES
    assert (
        config["server"]["disconnectedSessionTTL"] > visitors.FORGET_AFTER + visitors.ROUND_SECONDS
    )
