"""What several test files need."""

import os
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[1]
SHARED = ROOT.parent / "shared"
INPUTS = ROOT / "tests" / "inputs"


def shared(relative):
    """A file of the public data beside the checkout. Only CI insists that it is there."""
    path = SHARED / relative
    if not path.exists():
        message = f"{relative} is not in a folder named shared beside the checkout"
        if os.environ.get("CI"):
            pytest.fail(message)
        pytest.skip(message)
    return path
