"""What the benchmarks share: where the tables are, timing, and printing."""

import statistics
import time
from collections.abc import Callable, Sequence
from pathlib import Path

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
