import gc

import pytest
from hypothesis import HealthCheck, Phase, settings
from hypothesis.internal.conjecture import providers
from streamlit.components.v2.component_manager import BidiComponentManager

import pagetest
from dashboard import open_browser

pytest_plugins = ["databases", "models"]
pytest.register_assert_rewrite("walk")
settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    max_examples=40,
    phases=[Phase.explicit, Phase.generate],  # the inputs are seeds, which do not shrink
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")
# Hypothesis also draws the constants of whichever of our modules are imported, and so its examples
# would depend on the tests that ran earlier in the process. No public setting turns that off.
providers._get_local_constants = lambda: providers._local_constants


def pytest_collection_finish():
    """Collect garbage less often, and without a walk through the libraries that tests import."""
    gc.freeze()
    gc.set_threshold(20_000)


# Not for the session: while Playwright is open it owns the thread's event loop, which Dask needs.
@pytest.fixture(scope="module")
def browser():
    with open_browser(lean=True) as chromium:
        yield chromium


@pytest.fixture(autouse=True)
def _close_the_pages(request):
    """A page that outlived its test would go on polling, and keep its server searching."""
    if "browser" in request.fixturenames:
        chromium = request.getfixturevalue("browser")
        shared = set(chromium.contexts)  # a module's fixture opened these
        request.addfinalizer(lambda: [c.close() for c in set(chromium.contexts) - shared])


@pytest.fixture(scope="session", autouse=True)
def _no_scan_for_components():
    """Each new `AppTest` would list every installed file, for components that we do not use."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(BidiComponentManager, "discover_and_register_components", lambda *_, **__: 0)
        yield


@pytest.fixture(autouse=True)
def _stop_the_pages_jobs():
    """A job that outlived its test would slow later tests, and run into their patches."""
    yield
    while pagetest.OPEN:
        pagetest.OPEN.pop().visit.jobs.stop_all()
