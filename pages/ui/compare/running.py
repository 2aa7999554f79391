"""The comparison's background job."""

from collections.abc import Sequence

from churnsift.core.comparison.run import Comparison, compare
from churnsift.core.settings import Settings
from churnsift.core.table.table import Table
from churnsift.pages.ui.visit.state import Visit

SLOT = "compare"


def start(visit: Visit, table: Table, asked: Settings, wanted: Sequence[str]) -> None:
    """Start comparing the methods `wanted` in the background, unless a comparison is running.

    Methods that have already finished under the settings `asked` are not run again.
    """
    record, job = visit.compared, visit.jobs.get(SLOT)
    if job and not job.done:  # a second click, before the button was disabled
        return
    if record.question != asked:
        record.question, record.comparison = asked, None
    known = record.comparison.lines if record.comparison else ()

    def publish(comparison: Comparison) -> None:
        record.comparison = comparison

    visit.jobs.start(
        SLOT,
        tuple(wanted),
        lambda control: compare(table, asked, wanted, control, asked.time_limit, publish, known),
    )
