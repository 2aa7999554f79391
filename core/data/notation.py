"""How a column was written in training. Test rows, later files and SQL are read by it."""

from typing import Literal

from churnsift.core.base.record import Record
from churnsift.core.data.options import DateOrder, DecimalMark

Figures = Literal["yyyymmdd", "yyyymm", "yyyy", "spreadsheet", "seconds", "milliseconds"]


class Notation(Record):
    heading: str | None = None  # the name as the file has it, if that has padding or line breaks
    decimal: DecimalMark | None = None
    date_order: DateOrder | None = None
    figures: Figures | None = None  # of dates that are written as one number
    signs: tuple[str, ...] = ()  # what stands beside the numbers: %, a currency or a unit
    duration: Literal["minutes", "days"] | None = None  # what lengths of time are counted in
    worded: bool = False  # numbers needed repair, or dates name their month: SQL may meet text
    flag: bool = False  # only 0 and 1, which another export may spell as no and yes
    size: float = 0.0  # of a typical number other than zero, to two digits
    codes: tuple[float, ...] = ()  # numbers, or dates as days since 1970, that mean "no value"
    lag: float | None = None  # of an age: the days from the latest date to the file's own date
