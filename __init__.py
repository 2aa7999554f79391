"""Find the few columns of a customer table that predict churn, with a proof.

These names are the whole Python interface. They load on first use, so importing is quick.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from churnsift.core.analysis import build, fit, load_model, measure, read_table
    from churnsift.core.base.errors import InputError
    from churnsift.core.estimators import LPSVM, BilevelSVM
    from churnsift.core.estimators.regressor import LPSVR

__all__ = [
    "LPSVM",
    "LPSVR",
    "BilevelSVM",
    "InputError",
    "build",
    "fit",
    "load_model",
    "measure",
    "read_table",
]

_HOMES = dict.fromkeys(("LPSVM", "LPSVR", "BilevelSVM"), "estimators") | {
    "InputError": "base.errors"
}


def __getattr__(name: str) -> Any:
    if name not in __all__:
        raise AttributeError(f"module 'churnsift' has no attribute '{name}'")
    return getattr(import_module(f"churnsift.core.{_HOMES.get(name, 'analysis')}"), name)


def __dir__() -> list[str]:
    return __all__
