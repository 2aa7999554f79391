"""Signing in, starting, and what the server writes."""

import os
import subprocess
import sys
import time

import pytest
from playwright.sync_api import expect

from dashboard import Dashboard, free_port, serve
from provider import BRIEF, provider
from support import INPUTS

COMMAND = [sys.executable, "-m", "churnsift"]
AUTH = """[auth]
redirect_uri = "http://127.0.0.1:{port}/oauth2callback"
cookie_secret = "a made-up secret of more than 32 characters"
client_id = "churnsift"
client_secret = "made-up"
server_metadata_url = "{provider}/.well-known/openid-configuration"
"""


@pytest.fixture
def secrets(tmp_path):
    (tmp_path / ".streamlit").mkdir()
    return tmp_path / ".streamlit" / "secrets.toml"


def test_a_whole_sign_in_and_work_stays_with_its_user(browser, secrets, tmp_path):
    def sign_in(user):
        dashboard.page.get_by_role("button", name="Sign in").click()
        dashboard.page.get_by_placeholder("User").fill(user)
        dashboard.page.get_by_role("button", name="Allow").click()
        dashboard.sees("Sign out")

    def sign_out():
        dashboard.page.get_by_role("button", name="Sign out").click()
        dashboard.sees("Sign in to use churnsift.")

    with provider() as issuer:
        secrets.write_text(AUTH.format(port=(port := free_port()), provider=issuer))
        with serve(COMMAND, tmp_path, port=port) as url:
            dashboard = Dashboard(browser, url, "lp-svm?demo=subscription")
            dashboard.sees("Sign in to use churnsift.")
            assert not dashboard.chips.count()
            sign_in("first")
            dashboard.upload(INPUTS / "clean.csv")
            address = dashboard.page.url
            dashboard.reload()
            expect(dashboard.headline).to_contain_text("clean.csv")
            sign_out()
            sign_in("brief")
            expired = time.monotonic() + BRIEF
            dashboard.page.goto(address)
            dashboard.sees("is not here")
            time.sleep(max(expired - time.monotonic(), 0))
            dashboard.page.get_by_role("link", name="LP-SVM").click()
            dashboard.sees("Your sign-in has expired.")
            sign_in("first")
            expect(dashboard.headline).to_contain_text("clean.csv")


@pytest.mark.parametrize(
    "content",
    [b"\xef\xbb\xbf[auth]\n", "[auth]\n".encode("utf-16"), b"[auth]\nclient_secret = hunter2\n"],
)
def test_secrets_that_do_not_parse_stop_the_server(content, secrets, tmp_path):
    secrets.write_bytes(content)
    env = os.environ | {"STREAMLIT_SERVER_HEADLESS": "true"}
    command = [*COMMAND, "--port", str(free_port())]
    done = subprocess.run(
        command, cwd=tmp_path, env=env, capture_output=True, text=True, timeout=120
    )
    assert done.returncode == 2
    assert "nobody is let in" in done.stderr
    assert "Traceback" not in done.stderr and "hunter2" not in done.stderr


def test_secrets_that_break_later_close_the_pages(browser, secrets, tmp_path):
    with serve(COMMAND, tmp_path) as url:
        dashboard = Dashboard(browser, url, "lp-svm?demo=subscription")
        dashboard.sees("Proven.")
        secrets.write_bytes(b"\xef\xbb\xbf[auth]\n")
        dashboard.page.reload()
        dashboard.sees("churnsift is closed")
        assert not dashboard.chips.count()


# Every file that the server opens for writing is listed.
WATCHED = """
import os, sys
log = os.open("written", os.O_WRONLY | os.O_CREAT)
def listen(event, arguments):
    if event == "open" and isinstance(arguments[0], str) and arguments[2] & os.O_ACCMODE:
        os.write(log, arguments[0].encode() + b"\\n")
sys.addaudithook(listen)
from churnsift.cli.main import main
main([])
"""


@pytest.mark.skipif(os.name == "nt", reason="the stand-in browser is a shell script")
def test_the_command_opens_a_browser_and_writes_no_upload_to_disk(browser, tmp_path):
    head, *rows = (INPUTS / "clean.csv").read_text().splitlines(keepends=True)
    (table := tmp_path / "large.csv").write_text(head + "".join(rows) * 300)
    assert table.stat().st_size > 2**21
    (opener := tmp_path / "browser").write_text('#!/bin/sh\necho "$1" > opened\n')
    opener.chmod(0o700)
    (temporary := tmp_path / "temporary").mkdir()
    env = {"STREAMLIT_SERVER_HEADLESS": "false", "BROWSER": str(opener), "TMPDIR": str(temporary)}
    with serve([sys.executable, "-c", WATCHED], tmp_path, env) as url:
        dashboard = Dashboard(browser, url)
        dashboard.upload(table)
        dashboard.sees("90,000 rows of 300 customers")
        with dashboard.page.expect_response("**/churnsift-download/*") as sent:
            assert dashboard.download("Save project").suggested_filename == "large.churnsift"
        assert sent.value.headers["x-accel-buffering"] == "no"
    assert (tmp_path / "opened").read_text() == f"{url}/\n"
    assert str(temporary) not in (tmp_path / "written").read_text()
