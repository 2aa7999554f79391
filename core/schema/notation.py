"""How a column was written in training. Test rows, later files and SQL are read by it."""

from typing import Literal

from churnsift.core.base.record import Record
from churnsift.core.schema.options import DateOrder, DecimalMark

Figures = Literal["yyyymmdd", "yyyymm", "yyyy", "spreadsheet", "seconds", "milliseconds"]

LAST_YEAR = 2049  # the latest year that two digits stand for, unless the column implies another


class Item(Record):
    """The source of a derived column, which says whether a list in a cell has this value."""

    column: str
    separator: str
    value: str  # as `category_key` spells it


class Notation(Record):
    """How one column was written in the training file."""

    heading: str | None = None  # the name as the file has it, if that has padding or line breaks
    decimal: DecimalMark | None = None
    date_order: DateOrder | None = None
    figures: Figures | None = None  # the form of dates that are written as one number
    signs: tuple[str, ...] = ()  # what stands beside the numbers: %, a currency or a unit
    duration: Literal["minutes", "days"] | None = None  # what lengths of time are counted in
    worded: bool = False  # numbers needed repair, or dates name their month: SQL may meet text
    flag: bool = False  # only 0 and 1, which another export may spell as no and yes
    size: float = 0.0  # the median magnitude of the numbers other than zero, to two digits
    codes: tuple[float, ...] = ()  # numbers, or dates as days since 1970, that mean "no value"
    last_year: int | None = None  # the latest year that two digits stand for, if it had such years
    item: Item | None = None
    # The rest describe a date that counts as an age.
    lag: float | None = None  # the days from its latest date to the file's own date
    ahead: bool = False  # it counts the days until the date, and not since
    dated_by: str | None = None  # the column with each row's own date, which replaces the file's
    own_date: float | None = None  # the training file's reference date, in days since 1970
    fewest_dates: int = 0  # a file with fewer dates holds only some of the customers
    span: float | None = None  # days from its first date to its last, if both ends are sharp
