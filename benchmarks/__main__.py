"""python -m benchmarks [NAME ...] prints the tables of docs/benchmarks.md."""

import importlib
import sys

from threadpoolctl import threadpool_limits

from benchmarks.measure import DATA
from churnsift.core.selection.warmup import load_kernels

NAMES = (
    *("fit", "searches", "reach", "marts", "leader", "accuracy", "pairs", "sliders", "memory"),
    *("cluster", "reading", "history", "sql", "scoring", "checks", "regression", "default"),
    *("near_best", "uplift"),
)

if __name__ == "__main__":
    if unknown := set(sys.argv[1:]) - set(NAMES):
        sys.exit(f"There is no benchmark {', '.join(unknown)}. Choose from {', '.join(NAMES)}.")
    if not DATA.exists():
        sys.exit(f"The benchmarks read public tables from {DATA}, which is not there.")
    load_kernels()
    names, sys.argv[1:] = sys.argv[1:], []  # some take arguments of their own when run alone
    for name in names or NAMES:
        module = importlib.import_module(f"benchmarks.{name}")
        with threadpool_limits(1, "blas"):
            module.main()
