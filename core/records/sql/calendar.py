"""SQL for the day on which the records end, and for the day on which each file's windows end.

A *source* is one set of days: those of file k, or `LEAVINGS`, `EXITS` or `NOTICES`. A *span* is a
named group of sources, for which the SQL finds the first and the last day.
"""

from collections.abc import Mapping, Sequence

from churnsift.core.schema.recipe import Part

Relations = dict[str, str]  # relations in order, each with its SELECT
ALWAYS, NEVER = -(10**7), 10**7  # days
# Sources of days besides the files' dates: every end, each customer's final end, and notice given.
LEAVINGS, EXITS, NOTICES = -1, -2, -3
STRAY_GAP, STRAY_SHARE, FEWEST_STRAYS, FEWEST_DATES = 92, 0.005, 3, 50
WEEK, MONTH, COMPARED, SLACK = 7, 31, 60, 2  # days


# A span is a set of sources. A few days that lie far from the others are mistyped years, and do not
# move its ends. Its pause is the longest gap among its recent days.
_SPANS = {
    "cs_span_days": """
SELECT span, day, LEAD(day) OVER w - day AS gap, SUM(n) OVER w AS so_far,
    SUM(n) OVER (PARTITION BY span) AS total
FROM (
    SELECT span, day, SUM(n) AS n FROM cs_days JOIN (VALUES {members}) AS m (span, source)
    USING (source) WHERE day <= {tomorrow} OR span = 'ahead' GROUP BY span, day
) AS t WINDOW w AS (PARTITION BY span ORDER BY day)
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
# They never count if daily starts and a log stop together, which they do on the day of the export.
_LATER = f"""
SELECT last_day, first_day, run_end, LEAST(run_end - last_day, {COMPARED}) AS reach,
    LEAST(last_day - first_day + 1, {COMPARED}) AS back
FROM (
    SELECT last_day, first_day, (
        SELECT MIN(day) FROM cs_span_days
        WHERE span = 'ahead' AND day >= last_day AND COALESCE(gap > {STRAY_GAP}, TRUE)
    ) AS run_end
    FROM cs_spans WHERE span = 'dated'
) AS t
"""
_END = f"""
SELECT CASE
    WHEN t.last_day IS NULL THEN whole.last_day
    WHEN starts.days >= {FEWEST_DATES} AND GREATEST(starts.pause, logs.pause) <= {WEEK}
        AND ABS(starts.last_day - logs.last_day) <= {WEEK} THEN t.last_day
    WHEN t.last_day - reach < t.first_day OR ABS(later - earlier) <= 2.5 * SQRT(later + earlier)
        OR later BETWEEN 0.6 * earlier AND 1.8 * earlier THEN LEAST(run_end, whole.last_day)
    ELSE t.last_day END AS last_day
FROM cs_spans AS whole LEFT JOIN (
    SELECT last_day, first_day, run_end, reach,
        COALESCE(SUM(1.0 * n * reach / back) FILTER (
            WHERE last_day - day BETWEEN 0 AND back - 1
        ), 0) AS earlier,
        COALESCE(SUM(n) FILTER (WHERE day - last_day BETWEEN 1 AND reach), 0) AS later
    FROM cs_later LEFT JOIN cs_days ON source = {EXITS} GROUP BY last_day, first_day, run_end, reach
) AS t ON TRUE
LEFT JOIN cs_spans AS starts ON starts.span = 'starts'
LEFT JOIN cs_spans AS logs ON logs.span = 'histories'
WHERE whole.span = 'whole'
"""
# A record of a whole month is dated its last day, which has not come if the records that have days
# of their own stop within that month.
_LAST = f"""
SELECT COALESCE((
    SELECT MAX(daily.last_day) FROM cs_spans AS daily
    WHERE span IN ('daily', 'daily and leavings')
        AND cs_end.last_day - daily.last_day BETWEEN pause + 1 AND {MONTH}
), last_day) AS last_day FROM cs_end
"""


def _spans(files: Sequence[Part]) -> Mapping[str, list[int]]:
    """The sources of days that make up each span, by the span's name."""
    dated = [k for k, file in enumerate(files) if file.date]
    spans = {f"file {k}": [k] for k in dated}
    if (leaving_part := next((k for k, file in enumerate(files) if file.left), None)) is None:
        # Where silence is the label, another file's later dates say nothing of it.
        log = [k for k in dated if files[k].role == "events"][:1]
        return spans | {"opening": log, "whole": log}
    # Where notice is dated, the ends that it announces are no sign of how far the records reach.
    ends = NOTICES if files[leaving_part].notice else LEAVINGS
    spans |= {"dated": [*dated, NOTICES] if ends == NOTICES else dated, "starts": [leaving_part]}
    spans |= {"whole": [*dated, ends], "ahead": [*dated, ends], "register": [leaving_part, ends]}
    spans["histories"] = [k for k in dated if files[k].role != "customers" and k != leaving_part]
    spans["opening"] = [k for k in dated if files[k].role != "customers"] or dated
    if any(file.whole_months for file in files):
        daily = [k for k in dated if not files[k].whole_months]
        spans |= {"daily": daily, "daily and leavings": [*daily, ends]}
    return spans


def period_steps(files: Sequence[Part], tomorrow: str) -> Relations:
    """The relations that lead from `cs_days` to `cs_last`, which holds the records' last day."""
    spans = _spans(files).items()
    members = ", ".join(f"('{span}', {source})" for span, sources in spans for source in sources)
    steps = {name: sql.format(members=members, tomorrow=tomorrow) for name, sql in _SPANS.items()}
    return steps | {"cs_later": _LATER, "cs_end": _END, "cs_last": _LAST}


def look_back_sql(files: Sequence[Part], today: str) -> str:
    """A SELECT of one row: `today`, and for each file k the day `day{k}` on which its windows end.

    In training, a snapshot was fresh and a log was complete on the as-of date. So that today's
    attributes mean the same, snapshots, monthly logs and logs that are out of date count from their
    own last day.
    """
    columns = ["today"]
    for k, file in enumerate(files):
        day = "NULL"
        if file.role == "snapshots" or file.whole_months:
            day = f"(SELECT MAX(day) FROM cs_days WHERE source = {k} AND day <= today)"
        elif file.role == "events":
            day = (
                f"(SELECT last_day FROM cs_spans WHERE span = 'file {k}' "
                f"AND today - last_day > pause + {SLACK})"
            )
        columns.append(f"COALESCE({day}, today) AS day{k}")
    listing = ",\n    ".join(columns)
    return f"SELECT {listing}\nFROM (SELECT {today} AS today FROM cs_last) AS t"


def day_counts_sql(files: Sequence[Part]) -> str:
    """The SELECT of `cs_days`, which counts the rows `n` of each `source` and `day`."""
    sources = {k: f"cs_file{k}" for k, file in enumerate(files) if file.date}
    for k, file in enumerate(files):
        if file.left:
            final = "MAX" if file.role == "customers" else "MIN"
            sources[LEAVINGS] = f"(SELECT stop AS day FROM cs_file{k}) AS t"
            sources[EXITS] = f"(SELECT {final}(stop) AS day FROM cs_file{k} GROUP BY c) AS t"
        if file.left and file.notice:
            column = f"x{list(file.inputs).index(file.notice)}"
            sources[NOTICES] = f"(SELECT {column} AS day FROM cs_file{k}) AS t"
    return "\nUNION ALL ".join(
        f"SELECT {source} AS source, day, COUNT(*) AS n FROM {rows} "
        f"WHERE day < {NEVER} GROUP BY day"
        for source, rows in sources.items()
    )
