"""One date, as people and programs write it."""

import re
from collections.abc import Callable
from datetime import datetime, timedelta, timezone, tzinfo
from zoneinfo import ZoneInfo

DATE_ORDERS = ("day-first", "month-first", "year-first")
EPOCH = datetime(1970, 1, 1)
NAME_AFTER_OFFSET = r"(:[\d.,]+ ?(?:Z|[-+]\d\d:?\d\d))(?: ?[\[(].*| [A-Za-z].*)$"
SERIAL_DAYS = (36_000, 55_000)  # From 1998 to 2050, as a spreadsheet counts.

_MIDNIGHT = re.compile(r"[ T]0?0:00(:00(\.0+)?)?$")
_IN_NUMBERS = re.compile(r"(\d{1,4})[-/.] ?(\d\d?)[-/.] ?(\d{4}|\d\d?)")
_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_MONTH_SECOND = re.compile(r"(\d{1,4})[-/. ]+([a-z]{3})[a-z]*[-/., ]+(\d{4}|\d\d?)", re.IGNORECASE)
_MONTH_FIRST = re.compile(r"([a-z]{3})[a-z]*[-/. ]+(\d\d?)[-/., ]+(\d{4}|\d\d)", re.IGNORECASE)
_TIME = re.compile(r"(?:\.?,?[ T]+(\d\d?)(:[\d:.,]+)? ?([AP]M\b)?(.*))?", re.IGNORECASE)
_OFFSET = re.compile(r"(?:UTC|GMT)?([-+])(\d\d?)(?::?(\d\d))?")
# Hours ahead of UTC. Abbreviations that several zones share, such as CST and IST, are left out.
_ZONES = {"Z": 0, "UTC": 0, "GMT": 0, "WET": 0, "WEST": 1, "CET": 1, "CEST": 2, "EET": 2, "EEST": 3, "JST": 9}
_ZONES |= {"EST": -5, "EDT": -4, "MST": -7, "MDT": -6, "PST": -8, "PDT": -7, "AEST": 10, "AEDT": 11}


def parse_date(cell: str, order: str) -> datetime | None:
    """None if it is no date. The `order` counts only where the cell leaves it open."""
    cell = cell.strip()
    try:
        if found := _IN_NUMBERS.match(cell):
            first, second, third = found.groups()
        elif found := _MONTH_SECOND.match(cell):
            first, second, third = found[1], str(_MONTHS.index(found[2].lower()) + 1), found[3]
            order = order if order == "year-first" else "day-first"
        elif found := _MONTH_FIRST.match(cell):
            first, second, third = str(_MONTHS.index(found[1].lower()) + 1), found[2], found[3]
            order = "month-first"
        else:
            return datetime.fromisoformat(cell)
        if len(first) == 4 or order == "year-first":
            year, month, day = first, second, third
        else:
            year, month, day = (third, second, first) if order == "day-first" else (third, first, second)
        if not (time := _TIME.fullmatch(cell, found.end())):
            return None
        hour, rest, half, zone = time.groups("")
        hours = int(hour or 0) % 12 + 12 * (half.upper() == "PM") if half else int(hour or 0)
        date = datetime.fromisoformat(
            f"{'20' * (len(year) == 2)}{year}-{month:0>2}-{day:0>2}T{hours:02}{rest}"
        )
        return date.replace(tzinfo=_zone(zone.strip(" []()"))) if zone else date
    except (ValueError, LookupError, OSError):  # The last two are for the name of a place.
        return None


def is_a_day(cell: str) -> bool:
    """Whether it is a date without a time."""
    return ":" not in (day := as_day(cell)) and any(parse_date(day, order) for order in DATE_ORDERS)


def as_day(cell: str) -> str:
    """A program may have written a date as its midnight, and a spreadsheet as its count of days."""
    day = _MIDNIGHT.sub("", cell.strip())
    if re.fullmatch(r"[0-9]{5}(\.0*)?", day) and SERIAL_DAYS[0] < float(day) < SERIAL_DAYS[1]:
        return (datetime(1899, 12, 30) + timedelta(float(day))).date().isoformat()
    return day


def is_a_time_of_day(cell: str) -> bool:
    return ":" in cell and parse_date(f"2000-01-01 {cell.strip()}", "year-first") is not None


def _zone(name: str) -> tzinfo:
    if found := _OFFSET.fullmatch(name):
        offset = timedelta(hours=int(found[2]), minutes=int(found[3] or 0))
        return timezone(-offset if found[1] == "-" else offset)
    return ZoneInfo(name) if "/" in name else timezone(timedelta(hours=_ZONES[name.upper()]))


def possible_orders(first: str, all_days: Callable[[], list[str]]) -> list[str]:
    """The orders of a column's dates that would give different days, or else the one to take."""
    if not (found := _IN_NUMBERS.match(first)) or len(found[1]) == 4:
        return ["day-first"]
    dates = [tuple(map(int, each.groups())) for day in all_days() if (each := _IN_NUMBERS.match(day))]
    starts, middles, ends = map(set, zip(*dates or [(0, 0, 0)], strict=True))
    if max(starts) > 12:
        orders = ["day-first"]
    elif max(middles) > 12 or all(start == middle for start, middle, _ in dates):
        orders = ["month-first"]
    else:
        orders = ["day-first", "month-first"]
    # Where only the last part counts on, it is more likely the day than the year.
    counts_last = len(found[3]) <= 2 and len(starts) == 1 and len(ends) > 1 and max(middles) <= 12
    return [*orders, "year-first"] if counts_last else orders
