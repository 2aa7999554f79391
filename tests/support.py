"""What several test files need."""

import io
import json
import os
from contextlib import redirect_stderr, redirect_stdout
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


def churnsift(*arguments):
    """Run the command in this process. Return its exit status, standard output and error."""
    from churnsift.cli.main import main

    out, err = io.TextIOWrapper(io.BytesIO(), "utf-8", write_through=True), io.StringIO()
    with redirect_stdout(out), redirect_stderr(err), pytest.raises(SystemExit) as ended:
        main([str(argument) for argument in arguments])
    return ended.value.code or 0, out.buffer.getvalue().decode(), err.getvalue()


def churnsift_json(*arguments):
    status, out, err = churnsift(*arguments, "--json")
    assert status == 0, err
    return json.loads(out)
