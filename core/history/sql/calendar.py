"""The day on which the records end, and the day from which each file is then looked back on."""

from collections.abc import Mapping, Sequence
from typing import Protocol

from churnsift.core.data.recipe import Role

Steps = dict[str, str]  # relations in order, each with its SELECT
ALWAYS, NEVER = -(10**7), 10**7  # days
LEAVINGS, EXITS = -1, -2  # sources of days besides the files' dates: every end, and final ends
STRAY_GAP, STRAY_SHARE, FEWEST_STRAYS, FEWEST_DATES = 92, 0.005, 3, 50
MONTH, COMPARED, SLACK = 31, 60, 2  # days


class Source(Protocol):
    """What the calendar must know of a file."""

    @property
    def role(self) -> Role: ...
    @property
    def date(self) -> str | None: ...
    @property
    def left(self) -> str | None: ...
    @property
    def whole_months(self) -> bool: ...


# A span is a set of sources. A few days that lie far from the others are mistyped years, and do not
# move its ends. Its pause is the longest gap among its recent days.
_SPANS = {
    "cs_span_days": """
SELECT span, day, LEAD(day) OVER own - day AS gap, SUM(n) OVER own AS so_far,
    SUM(n) OVER (PARTITION BY span) AS total
FROM (
    SELECT span, day, SUM(n) AS n FROM cs_days JOIN (VALUES {members}) AS m (span, source)
    USING (source) WHERE day <= {tomorrow} OR span = 'ahead' GROUP BY span, day
) AS t WINDOW own AS (PARTITION BY span ORDER BY day)
""",
    "cs_span_ends": f"""
SELECT span,
    COALESCE(MAX(day + gap) FILTER (WHERE is_gap AND so_far <= few), MIN(day)) AS first_day,
    COALESCE(MIN(day) FILTER (WHERE is_gap AND total - so_far <= few), MAX(day)) AS last_day
FROM (
    SELECT *, gap > {STRAY_GAP} AND total >= {FEWEST_DATES} AS is_gap,
        GREATEST({FEWEST_STRAYS}, {STRAY_SHARE} * total) AS few
    FROM cs_span_days
) AS t GROUP BY span
""",
    "cs_spans": f"""
SELECT span, first_day, last_day, COUNT(*) AS days, LEAST({STRAY_GAP}, COALESCE(
    MAX(gap) FILTER (WHERE age BETWEEN 2 AND {FEWEST_DATES + 1}), {MONTH}
)) AS pause
FROM (
    SELECT *, ROW_NUMBER() OVER (PARTITION BY span ORDER BY day DESC) AS age
    FROM cs_span_days JOIN cs_span_ends USING (span) WHERE day <= last_day
) AS t GROUP BY span, first_day, last_day
""",
}
# Leaving dates after the other records' end count only if customers leave then much as they did
# before. If far fewer do, those gave notice ahead. If far more, those are the ends of contracts.
_END = f"""
SELECT CASE
    WHEN reach <= 0 OR dated.last_day - reach < dated.first_day
        OR ABS(later - earlier) <= 2.5 * SQRT(ABS(later + earlier))
        OR later BETWEEN 0.6 * earlier AND 1.8 * earlier
    THEN whole.last_day ELSE COALESCE(dated.last_day, whole.last_day) END AS last_day
FROM (
    SELECT MAX(reach) AS reach,
        COALESCE(SUM(1.0 * n * reach / back) FILTER (
            WHERE last_day - day BETWEEN 0 AND back - 1
        ), 0) AS earlier,
        COALESCE(SUM(n) FILTER (WHERE day - last_day BETWEEN 1 AND reach), 0) AS later
    FROM (
        SELECT dated.last_day, LEAST(ahead.last_day - dated.last_day, {COMPARED}) AS reach,
            LEAST(dated.last_day - dated.first_day + 1, {COMPARED}) AS back
        FROM cs_spans AS dated JOIN cs_spans AS ahead ON ahead.span = 'ahead'
        WHERE dated.span = 'dated'
    ) AS t LEFT JOIN cs_days ON source = {EXITS}
) AS t
LEFT JOIN cs_spans AS dated ON dated.span = 'dated'
LEFT JOIN cs_spans AS whole ON whole.span = 'whole'
"""
# A record of a whole month is dated its last day, which has not come if the records that have days
# of their own stop within that month.
_LAST = f"""
SELECT COALESCE((
    SELECT MAX(own.last_day) FROM cs_spans AS own
    WHERE span IN ('daily', 'daily and leavings')
        AND cs_end.last_day - own.last_day BETWEEN pause + 1 AND {MONTH}
), last_day) AS last_day FROM cs_end
"""


def _spans(files: Sequence[Source]) -> Mapping[str, list[int]]:
    dated = [k for k, file in enumerate(files) if file.date]
    spans = {f"file {k}": [k] for k in dated}
    if (register := next((k for k, file in enumerate(files) if file.left), None)) is None:
        # Where silence is the label, another file's later dates say nothing of it.
        log = [k for k in dated if files[k].role == "events"][:1]
        return spans | {"opening": log, "whole": log}
    spans |= {"dated": dated, "whole": [*dated, LEAVINGS], "ahead": [*dated, LEAVINGS]}
    spans |= {"register": [register, LEAVINGS]}
    spans["opening"] = [k for k in dated if files[k].role != "customers"] or dated
    if any(file.whole_months for file in files):
        daily = [k for k in dated if not files[k].whole_months]
        spans |= {"daily": daily, "daily and leavings": [*daily, LEAVINGS]}
    return spans


def period_steps(files: Sequence[Source], tomorrow: str) -> Steps:
    """From `cs_days`, which counts the rows `n` of each `source` and `day`, to `cs_last`."""
    spans = _spans(files).items()
    members = ", ".join(f"('{span}', {source})" for span, sources in spans for source in sources)
    steps = {name: sql.format(members=members, tomorrow=tomorrow) for name, sql in _SPANS.items()}
    return steps | {"cs_end": _END, "cs_last": _LAST}


def calendar(files: Sequence[Source], today: str) -> str:
    """One row: `today`, and for each file the day `day{k}` that its attributes count back from.

    In training, a snapshot was fresh and a log was complete on the as-of date. So that today's
    attributes mean the same, snapshots, monthly logs and logs that are out of date count from
    their own last day.
    """
    columns = ["today"]
    for k, file in enumerate(files):
        own = "NULL"
        if file.role == "snapshots" or file.whole_months:
            own = f"(SELECT MAX(day) FROM cs_days WHERE source = {k} AND day <= today)"
        elif file.role == "events":
            own = (
                f"(SELECT last_day FROM cs_spans WHERE span = 'file {k}' "
                f"AND today - last_day > pause + {SLACK})"
            )
        columns.append(f"COALESCE({own}, today) AS day{k}")
    listing = ",\n    ".join(columns)
    return f"SELECT {listing}\nFROM (SELECT {today} AS today FROM cs_last) AS t"


def day_counts(files: Sequence[Source]) -> str:
    """`cs_days`, from the files' rows."""
    sources = {k: f"cs_file{k}" for k, file in enumerate(files) if file.date}
    for k, file in enumerate(files):
        if file.left:
            final = "MAX" if file.role == "customers" else "MIN"
            sources[LEAVINGS] = f"(SELECT stop AS day FROM cs_file{k}) AS t"
            sources[EXITS] = f"(SELECT {final}(stop) AS day FROM cs_file{k} GROUP BY c) AS t"
    return "\nUNION ALL ".join(
        f"SELECT {source} AS source, day, COUNT(*) AS n FROM {rows} "
        f"WHERE day < {NEVER} GROUP BY day"
        for source, rows in sources.items()
    )
