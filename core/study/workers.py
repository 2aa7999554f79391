"""Choosing where a study's work runs."""

from collections.abc import Iterator
from contextlib import contextmanager

from churnsift.core.base.errors import OptionError
from churnsift.core.base.pool import Pool


@contextmanager
def open_pool(jobs: int | None = None, scheduler: str | None = None) -> Iterator[Pool]:
    """A pool of `jobs` threads or, given its address, a Dask scheduler's cluster."""
    if jobs is not None and jobs < 1:
        raise OptionError(f"{jobs} threads cannot work. Give 1 or more, or none for all.", "jobs")
    if scheduler is None:
        yield Pool(jobs)
        return
    from churnsift.core.study.cluster import connect  # Dask is optional

    with connect(scheduler) as pool:
        yield pool
