"""The same proof on two threads and on two Dask worker processes."""

from functools import partial

from distributed import LocalCluster

from benchmarks import tables
from benchmarks.measure import print_header, print_row, seconds
from churnsift.core.base.pool import Pool
from churnsift.core.selection.methods import select
from churnsift.core.study.workers import open_pool

CAP = 7


def main() -> None:
    print_header("Bilevel proof", "Two threads", "Two Dask workers", "Overhead")
    problem = tables.problem("telco", method="bilevel", max_attributes=CAP)
    threads = seconds(partial(select, problem, pool=Pool(2)))
    local = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
    with (
        LocalCluster(n_workers=2, threads_per_worker=1, **local) as cluster,
        open_pool(scheduler=cluster.scheduler_address) as pool,
    ):
        workers = seconds(partial(select, problem, pool=pool))
    cells = f"{threads:.1f} s", f"{workers:.1f} s", f"{workers / threads - 1:.0%}"
    print_row([f"`telco`, up to {CAP} attributes", *cells])
