import pytest
from playwright.sync_api import expect

from dashboard import Dashboard, serve

expect.set_options(timeout=60_000)


@pytest.fixture(scope="session")
def server():
    from churnsift.core.selection.warmup import load_kernels

    load_kernels()
    with serve() as url:
        yield url


@pytest.fixture
def visitor(server, browser):
    """Makes visitors, each with a browser profile of their own."""
    made = []

    def arrive(path="", script=None):
        made.append(Dashboard(browser, server, path, script=script))
        return made[-1]

    yield arrive
    for dashboard in made:
        crashes = dashboard.page.get_by_test_id("stException").count()
        dashboard.page.context.close()
        assert not crashes


@pytest.fixture
def dashboard(visitor):
    return visitor()
