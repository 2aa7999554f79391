"""What the benchmarks share: where the tables are, timing, and printing."""

import statistics
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path
from typing import Any

DATA = Path(__file__).resolve().parents[2] / "shared" / "data"


def seconds(work: Callable[[], object], repeats: int = 1) -> float:
    """The median wall time of `work`."""
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return statistics.median(times)


def print_header(*cells: str) -> None:
    print()
    print_row(cells)
    print_row(["---"] * len(cells))


def print_row(cells: Sequence[object]) -> None:
    """One line of a Markdown table, ready for the docs."""
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)


def peak() -> float:
    """In GB. `getrusage` would report the parent's peak, which a child inherits."""
    status = Path("/proc/self/status").read_text()
    return int(status.partition("VmHWM:")[2].split()[0]) * 1024 / 1e9


def apart(work: Callable[..., Any], *arguments: Any, **options: Any) -> Any:
    """In a process of its own, whose peak memory is then the work's."""
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        return pool.submit(work, *arguments, **options).result()
