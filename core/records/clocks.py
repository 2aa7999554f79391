"""Times with offsets, which must be compared on one clock.

If accounts are stamped in UTC and visits in local time, a visit can seem to come on the day before
a leaving that it followed. So every such time is put in one time zone, the one that the records'
own offsets point to.
"""

from collections.abc import Sequence

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from churnsift.core.io.numbers import matches
from churnsift.core.records.days import sample_of
from churnsift.core.records.decisions import Findings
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
        return bool(matches(sample_of(cells), _ZONED).any())
    return stored_zone is not None


def cells_to_read(file: RecordFile, name: str, zone: str | None) -> tuple[pa.Array, bool]:
    """A column of times, and whether reading it gives UTC, which is then to be moved to `zone`.
    Without a zone, a time belongs to its date as it is written."""
    cells, stored_zone = file.grid.cells(name), file.grid.zones.get(name)
    if not _has_offsets(cells, stored_zone):
        return cells, False
    if zone:
        return cells, True
    if stored_zone:
        return pc.local_timestamp(cells.cast(pa.timestamp("us", stored_zone))), False
    return pc.replace_substring_regex(cells, OFFSET, r"\1"), False


def in_zone(utc: pd.Series, zone: str) -> pd.Series:
    return utc.dt.tz_localize("UTC").dt.tz_convert(zone).dt.tz_localize(None)


def _times(file: RecordFile, name: str) -> pd.DataFrame:
    """A sample of a column's times, in `utc` and as `written`; empty if none has an offset."""
    cells, stored_zone = file.grid.cells(name), file.grid.zones.get(name)
    if not _has_offsets(cells, stored_zone):
        return pd.DataFrame()
    if stored_zone:
        utc = sample_of(cells).to_pandas()
        return pd.DataFrame({"utc": utc, "written": in_zone(utc, stored_zone)})
    texts = sample_of(cells).to_pandas()
    bare = texts.str.replace(_ZONED, lambda found: found[1] or found[0][:3], regex=True)
    written = pd.to_datetime(bare, format="mixed", errors="coerce")
    sign, *size = (own for _, own in texts.str.extract(_OFFSET_PARTS).items())
    hours, minutes = (own.astype(float).fillna(0) for own in size)
    offsets = pd.to_timedelta(np.where(sign == "-", -1, 1) * (60 * hours + minutes), "min")
    return pd.DataFrame({"utc": written - offsets, "written": written}).dropna()


def _best_zone(times: pd.DataFrame) -> str:
    """UTC says nothing of where a business is, so it counts only if there is nothing else."""
    local = times[times["utc"] != times["written"]]
    if local.empty:
        return "UTC"

    def fit(zone: str) -> tuple[int, ...]:
        return tuple((in_zone(own["utc"], zone) == own["written"]).sum() for own in (local, times))

    return max(_ZONES, key=fit)


def _spelt(zone: str) -> str:
    """The names Etc/GMT+8 and the like have their sign the other way round."""
    return f"UTC{-int(zone[7:]):+d}" if zone.startswith("Etc/") else f"the time of {zone}"


def find_zones(files: Sequence[RecordFile], findings: Findings) -> list[dict[str, str]]:
    """For each file, the zone of each of its columns of times with offsets."""
    samples = [{name: _times(file, name) for name in file.grid.names} for file in files]
    samples = [{name: own for name, own in found.items() if len(own)} for found in samples]
    # A column that is all midnights holds dates, which no clock should move.
    timed = {
        (k, name): own
        for k, found in enumerate(samples)
        for name, own in found.items()
        if (own["written"] != own["written"].dt.normalize()).any()
    }
    zones = [{name: _best_zone(own) for name, own in found.items()} for found in samples]
    if not timed:
        return zones
    times = pd.concat(timed.values(), ignore_index=True)
    shared = _best_zone(times)
    text = (
        f"The times have different offsets from UTC, so all were put in {_spelt(shared)} before "
        "their days were compared."
    )
    if (in_zone(times["utc"], shared) == times["written"]).all() or findings.decide(
        "time-zones", text
    ):
        for k, name in timed:
            zones[k][name] = shared
        return zones
    return [{} for _ in files]
