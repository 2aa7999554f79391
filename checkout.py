"""Run this file to make its folder importable as `churnsift`, whether or not it is installed.

Each module must have one name, because numba's cache fails on a file imported under two.
"""

import importlib.util
import sys
from pathlib import Path

if "churnsift" not in sys.modules:
    _spec = importlib.util.spec_from_file_location(
        "churnsift", Path(__file__).resolve().with_name("__init__.py")
    )
    assert _spec and _spec.loader
    sys.modules["churnsift"] = importlib.util.module_from_spec(_spec)
    _spec.loader.exec_module(sys.modules["churnsift"])
