import sys

import pytest


@pytest.fixture(autouse=True)
def own_main_module(monkeypatch):
    """AppTest leaves a page as `__main__`, which a later test's child process would then run."""
    monkeypatch.setitem(sys.modules, "__main__", sys.modules["__main__"])
