"""What several test files need."""

import io
import json
import os
from contextlib import redirect_stderr, redirect_stdout
from pathlib import Path

import pytest

from churnsift.core.io.columns import specs_of, type_columns
from churnsift.core.schema.options import DEFAULTS
from churnsift.core.table.load import open_grid

ROOT = Path(__file__).resolve().parents[1]
SHARED = ROOT.parent / "shared"
INPUTS = ROOT / "tests" / "inputs"


def needed(is_there, message):
    """Only CI insists on what is not part of the checkout."""
    if not is_there:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(message)


def shared(relative):
    """A file of the public data beside the checkout."""
    path = SHARED / relative
    needed(path.exists(), f"{relative} is not in a folder named shared beside the checkout")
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


def cross_validated(table, settings):
    from churnsift.core.base.control import Control
    from churnsift.core.base.pool import Pool
    from churnsift.core.evaluation.cross_validation import Folds

    return Folds(table, settings.seed).evaluate([[settings]], "", Control(), Pool())[0]


def read_sheet(source, options=DEFAULTS):
    """Every row and column of a file, typed, with no label or split."""
    grid = open_grid(source, options)
    return type_columns(grid, specs_of(grid, options), options)


def timeless(model):
    """Without the second in which it was made, so that two fits can be compared."""
    return model.replace(origin=model.origin.replace(made=None))
