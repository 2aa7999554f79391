"""Put times with different offsets from UTC in one time zone, so that their days compare.

If accounts are stamped in UTC and visits in local time, a visit can seem to come on the day before
a leaving that it followed. So all such times are put in the zone that their offsets point to.
"""

from collections.abc import Sequence

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from churnsift.core.io.numbers import matches
from churnsift.core.records.days import sample_cells
from churnsift.core.records.decisions import BuildNotes
from churnsift.core.records.files import RecordFile

OFFSET = r"(:\d\d(?:\.\d+)?(?: ?[AaPp][Mm])?) ?(?:UTC|GMT)? ?[-+]\d\d:?(?:\d\d)?\s*$"
_ZONED = rf"{OFFSET}|:\d\d(?:\.\d+)? ?(?:Z|UTC|GMT)\s*$"
_OFFSET_PARTS = r":\d\d.*?(?P<sign>[-+])(?P<hours>\d\d):?(?P<minutes>\d\d)?\s*$"
# Fixed offsets come first, and win a tie. Then there is one zone for each other common clock.
_ZONES = (
    "UTC",
    *(f"Etc/GMT{hours:+d}" for hours in range(-14, 13) if hours),
    *("Europe/London", "Europe/Berlin", "Europe/Athens", "Asia/Jerusalem", "Africa/Cairo"),
    *("America/New_York", "America/Chicago", "America/Denver", "America/Los_Angeles"),
    *("America/Anchorage", "America/Halifax", "America/St_Johns", "America/Santiago"),
    *("Asia/Kolkata", "Asia/Tehran", "Asia/Kabul", "Asia/Kathmandu", "Asia/Yangon"),
    *("Australia/Sydney", "Australia/Adelaide", "Australia/Darwin", "Pacific/Auckland"),
)


def _has_offsets(cells: pa.Array, stored_zone: str | None) -> bool:
    if pa.types.is_large_string(cells.type):
        return bool(matches(sample_cells(cells), _ZONED).any())
    return stored_zone is not None


def cells_to_read(file: RecordFile, name: str, zone: str | None) -> tuple[pa.Array, bool]:
    """The cells to parse for the column of times `name`, and whether they parse to UTC.

    If they do, the caller must convert the result to `zone`. If `zone` is None, offsets are
    removed, so that each time keeps the date that is written.
    """
    cells, stored_zone = file.grid.cells(name), file.grid.zones.get(name)
    if not _has_offsets(cells, stored_zone):
        return cells, False
    if zone:
        return cells, True
    if stored_zone:
        return pc.local_timestamp(cells.cast(pa.timestamp("us", stored_zone))), False
    return pc.replace_substring_regex(cells, OFFSET, r"\1"), False


def in_zone(utc: pd.Series, zone: str) -> pd.Series:
    """Times in UTC as the local times of a zone. Neither carries a time zone."""
    return utc.dt.tz_localize("UTC").dt.tz_convert(zone).dt.tz_localize(None)


def _times(file: RecordFile, name: str) -> pd.DataFrame:
    """A sample of a column's times, in `utc` and as `written`; empty if none has an offset."""
    cells, stored_zone = file.grid.cells(name), file.grid.zones.get(name)
    if not _has_offsets(cells, stored_zone):
        return pd.DataFrame()
    if stored_zone:
        utc = sample_cells(cells).to_pandas()
        return pd.DataFrame({"utc": utc, "written": in_zone(utc, stored_zone)})
    texts = sample_cells(cells).to_pandas()
    bare = texts.str.replace(_ZONED, lambda match: match[1] or match[0][:3], regex=True)
    written = pd.to_datetime(bare, format="mixed", errors="coerce")
    parts = texts.str.extract(_OFFSET_PARTS)
    hours, minutes = (parts[unit].astype(float).fillna(0) for unit in ("hours", "minutes"))
    signs = np.where(parts["sign"] == "-", -1, 1)
    offsets = pd.to_timedelta(signs * (60 * hours + minutes), "min")
    return pd.DataFrame({"utc": written - offsets, "written": written}).dropna()


def _best_zone(times: pd.DataFrame) -> str:
    """The time zone whose local time equals the most of these times as they were written.

    Times written in UTC say nothing of where a business is, so they only break ties.
    """
    local = times[times["utc"] != times["written"]]
    if local.empty:
        return "UTC"

    def fit(zone: str) -> tuple[int, ...]:
        return tuple((in_zone(t["utc"], zone) == t["written"]).sum() for t in (local, times))

    return max(_ZONES, key=fit)


def _zone_in_words(zone: str) -> str:
    """A zone as a message names it. Etc/GMT+8 and the like have their sign reversed."""
    return f"UTC{-int(zone[7:]):+d}" if zone.startswith("Etc/") else f"the time of {zone}"


def find_zones(files: Sequence[RecordFile], notes: BuildNotes) -> list[dict[str, str]]:
    """For each file, the zone of each of its columns of times with offsets."""
    zones: list[dict[str, str]] = [{} for _ in files]
    timed = {}
    for k, file in enumerate(files):
        for name in file.grid.names:
            if len(sample := _times(file, name)):
                zones[k][name] = _best_zone(sample)
                # A column that is all midnights holds dates, which no clock should move.
                if (sample["written"] != sample["written"].dt.normalize()).any():
                    timed[k, name] = sample
    if not timed:
        return zones
    times = pd.concat(timed.values(), ignore_index=True)
    shared = _best_zone(times)
    text = (
        f"The times have different offsets from UTC, so all were put in {_zone_in_words(shared)} "
        "before their days were compared."
    )
    is_unchanged = (in_zone(times["utc"], shared) == times["written"]).all()
    if is_unchanged or notes.decide("time-zones", text):
        for k, name in timed:
            zones[k][name] = shared
        return zones
    return [{} for _ in files]
