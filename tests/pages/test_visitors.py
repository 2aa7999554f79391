import tomllib
import weakref

import pytest

from churnsift.core.base.errors import InputError
from churnsift.core.schema import limits
from churnsift.core.schema.options import TableOptions
from churnsift.core.session.uploads import Upload
from churnsift.pages.ui.visit import visitors
from churnsift.pages.ui.visit.state import Visit
from pagetest import Pages
from support import INPUTS, ROOT


@pytest.fixture
def visit():
    visit = Visit()
    visit.load(Upload("clean.csv", (INPUTS / "clean.csv").read_bytes(), TableOptions()))
    return visit


HOLD = 720 * 60


def test_work_and_its_searches_are_held_until_the_time_is_up(visit):
    connected, closed = {"a"}, []
    register = visitors.Register(connected.__contains__, closed.append)
    job = visit.jobs.start("search", None, lambda control: control.event.wait(60))
    table = weakref.ref(visit.table)
    assert register.take(visit, "owner", "a", 0)
    register.sweep(left := 10 * HOLD)
    connected.clear()
    register.sweep(left + HOLD - 1)
    assert (closed, job.control.stopped) == (["a"], False)
    assert [held.visit for held in register.of("owner")] == [visit]
    assert register.of("another") == []
    register.sweep(left + HOLD)
    assert job.wait(10)
    assert (table(), register.of("owner")) == (None, [])


def test_work_goes_to_a_new_session_only_once_the_old_one_has_gone(visit):
    connected = {"a", "b"}
    register = visitors.Register(connected.__contains__, print)
    assert register.take(visit, "owner", "a", 0)
    assert not register.take(visit, "owner", "b", 1)
    connected.remove("a")
    assert register.take(visit, "owner", "b", 2)


def test_forgetting_empties_all_of_one_browsers_work_and_no_others(visit):
    register, second, other = visitors.Register(lambda _: True, print), Visit(), Visit()
    second.loaded = other.loaded = visit.loaded
    for work, owner, session in ((visit, "me", "a"), (second, "me", "b"), (other, "you", "c")):
        register.take(work, owner, session, 0)
    register.forget("me")
    assert (visit.is_empty, second.is_empty, other.is_empty) == (True, True, False)


def test_a_table_that_a_job_held_to_the_last_is_freed_in_a_later_round(visit):
    register, table = visitors.Register(lambda _: False, print), weakref.ref(visit.table)
    held = [visit.table]
    held.append(held)  # only the collector can free this
    register.take(visit, "owner", "a", 0)
    register.sweep(HOLD)
    del held
    assert table() is not None
    register.sweep(HOLD + 1)
    assert table() is None


def test_a_table_that_other_work_uses_is_not_collected_for_ever(visit, monkeypatch):
    rounds, register, twin = [], visitors.Register(lambda _: False, print), Visit(**visit.copied())
    monkeypatch.setattr(visitors, "_give_back_memory", lambda: rounds.append(1))
    register.take(twin, "owner", "a", 0)
    for later in range(0, 3600, 60):
        register.sweep(HOLD + later)
    assert twin.is_empty and len(rounds) == 2


def test_while_the_user_is_away_only_the_search_on_view_is_held():
    pages = Pages("lp_svm")
    pages.move(c1=1.0)
    studies = pages.visit.cache.recall("answers").studies
    pages.visit.jobs.stop_all()
    assert pages.visit.jobs.get("plane").wait(120)  # the sweeps below take no real minutes
    register = visitors.Register(lambda _: False, print)
    register.take(pages.visit, "owner", "a", 0)
    register.sweep(visitors.TRIM_AFTER - 1)
    assert len(list(studies)) > 1
    register.sweep(visitors.TRIM_AFTER)
    assert [study.settings.c1 for study in studies] == [1.0]


def test_a_newer_job_stops_the_older(visit):
    old = visit.jobs.ensure("proof", 1, lambda control: control.event.wait(60))
    assert visit.jobs.ensure("proof", 1, lambda _: None) is old
    new = visit.jobs.ensure("proof", 2, lambda _: 1 / 0)
    assert old.wait(10)
    assert new.wait(10)
    assert "ZeroDivisionError" in new.error


def test_a_refused_table_changes_nothing(visit):
    visit.config.change(c1=2.0)
    table = visit.table
    with pytest.raises(InputError):
        visit.load(Upload("empty.csv", b"", TableOptions()))
    assert (visit.table, visit.settings.c1) == (table, 2.0)


def test_the_server_is_private_and_agrees_with_the_code():
    config = tomllib.loads((ROOT / ".streamlit" / "config.toml").read_text())
    assert config["server"]["address"] == "127.0.0.1"
    assert config["browser"]["gatherUsageStats"] is False
    assert config["server"]["maxUploadSize"] * 10**6 == limits.MAX_FILE_BYTES
