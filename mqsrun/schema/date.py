"""Dates, with or without a time, and times of day."""

import re
from collections.abc import Collection, Sequence
from typing import Literal, Self

import numpy as np
import pandas as pd

from mqsrun.schema.kind import NA_AMONG_NUMBERS, DateOrder, Hints, Kind, Misfit

_CLOCK = r"(\d{1,2}):([0-5]\d)(?::([0-5]\d)(?:[.,]\d+)?)?(?:\s?([ap])\.?m\.?)?"
_TIME = re.compile(_CLOCK, re.IGNORECASE)
_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
_DAYS = (
    r"\d{4}[-/.]\d\d?[-/.]\d\d?|\d{4}-\d\d|\d\d?[-/.]\d\d?[-/.]\d{4}|\d\d?[-/]\d\d?[-/]\d\d",
    rf"\d\d\.\d\d\.\d\d|\d\d?\w*\.?[- ]?{_MONTH}[- ]?\d\d(?:\d\d)?|{_MONTH}[- ](?:\w+,? )?\d{{4}}",
)
_MOMENT = re.compile(
    rf"(?:[a-z]{{3,9}},? )??(?P<day>{'|'.join(_DAYS)})"  # after any day of the week
    rf"(?:(?:T|,? +)(?P<time>{_CLOCK}) ?(?:Z|UTC|GMT|(?P<zone>[-+]\d\d(?::?\d\d)?))?)?",
    re.IGNORECASE,
)
_ISO = re.compile(r"\d{4}-\d\d-\d\d(?:[ T]\d\d:\d\d[-+:.\dZ]*)?")
# A number, unless the column is known to hold dates. No month is 19 or 20, so the year is first.
_COMPACT = re.compile(r"((?:19|20)\d\d)([01]\d)(\d\d)")
_ORDINAL = re.compile(r"(?<=\d)(?:st|nd|rd|th)|(?<=[a-z])\.|(?<=sep)t\b|\.(?= )", re.IGNORECASE)
_CLEAR_FORMATS = (
    *("%Y-%m-%d", "%Y/%m/%d", "%Y.%m.%d", "%Y-%m", "%d.%m.%Y", "%d.%m.%y", "%d-%b-%y", "%d %b %y"),
    *(
        form.replace("%b", month)
        for form in ("%d %b %Y", "%d-%b-%Y", "%d%b%Y", "%b %d, %Y", "%b %d %Y", "%b %Y", "%b-%Y")
        for month in ("%b", "%B")
    ),
)
_FORMATS: dict[DateOrder, tuple[str, ...]] = {
    "dmy": ("%d/%m/%Y", "%d-%m-%Y", "%d/%m/%y", "%d-%m-%y"),
    "mdy": ("%m/%d/%Y", "%m-%d-%Y", "%m/%d/%y", "%m-%d-%y"),
}
# Years of two digits are read as 1969 to 2068. From here on they may well be births in the 1900s.
_LATE = np.datetime64("2040")


class Date(Kind):
    """To the second. A time that names its zone is read in UTC."""

    kind: Literal["date"] = "date"
    missing: tuple[str, ...] = NA_AMONG_NUMBERS
    order: DateOrder | None = None  # of day and month, if the learned column needed one
    is_declared: bool = False  # whether the user gave that order, which the cells may not show
    format: str | None = "%Y-%m-%d"  # of its days, as for `strptime`; None if it had several

    @classmethod
    def learn(cls, texts: Collection[str], hints: Hints) -> Self:
        """From texts that all look like dates."""
        if all(map(_ISO.fullmatch, texts)):
            return cls()
        _, order, formats = _days(list(texts), hints.date_order, None)
        form, is_declared = None if formats[1:] else formats[0], bool(order and hints.date_order)
        return cls(order=order, is_declared=is_declared, format=form)

    def convert(self, texts: list[str], hints: Hints) -> np.ndarray:
        found = [_COMPACT.sub(r"\1-\2-\3", text) if len(text) == 8 else text for text in texts]
        if all(map(_ISO.fullmatch, found)):
            parsed = pd.to_datetime(found, format="ISO8601", utc=True, errors="coerce")
            moments = parsed.tz_localize(None).to_numpy().astype("M8[s]")
        else:
            days = _days(found, hints.date_order, self.order)[0]
            moments = days + np.array(list(map(_time_in_utc, found)), "m8[s]")
        _refuse(texts, np.isnat(moments), "is not a date, such as 2024-01-30", "missing")
        return moments


class Time(Kind):
    """The time since midnight, to the second."""

    kind: Literal["time"] = "time"
    missing: tuple[str, ...] = NA_AMONG_NUMBERS

    def convert(self, texts: list[str], hints: Hints) -> np.ndarray:
        times = np.array(list(map(_seconds, texts)), "m8[s]")
        _refuse(texts, np.isnat(times), "is not a time, such as 14:05", "missing")
        has_seconds = np.array([text.count(":") == 2 for text in texts], bool)
        if has_seconds.any():  # then 45:40 may be minutes and seconds
            is_long = ~has_seconds & (times > np.timedelta64(1, "D"))
            _refuse(texts, is_long, "may be hours or minutes; write it in the form 0:45:40")
        return times


def is_date(text: str) -> bool:
    """By its look. Whether there is such a day shows when it is read."""
    return bool(_MOMENT.fullmatch(text))


def is_time(text: str) -> bool:
    return bool(_TIME.fullmatch(text))


def _days(
    texts: list[str], declared: DateOrder | None, learned: DateOrder | None
) -> tuple[np.ndarray, DateOrder | None, list[str]]:
    """Each text's day or NaT, the order of day and month if it matters, and the formats used."""
    written = [match["day"] if (match := _MOMENT.fullmatch(text)) else "" for text in texts]
    codes, distinct = pd.factorize(np.array(written, object))
    days = np.array([_ORDINAL.sub("", day) for day in distinct], object)
    clear = _parsed(days, _CLEAR_FORMATS, np.full(len(days), "NaT", "M8[s]"))
    orders = [declared] if declared else list(_FORMATS)
    readings = {order: _parsed(days, _FORMATS[order], clear[0]) for order in orders}
    unread = {order: np.isnat(found).sum() for order, (found, _) in readings.items()}
    best = [order for order in orders if unread[order] == min(unread.values())]
    order = learned if learned and learned in best else best[0]
    found, formats = readings[order]
    other = readings[learned if learned in readings else best[-1]][0]
    differs = ((found < other) | (found > other))[codes]  # NaT is neither
    _refuse(texts, differs, "is ambiguous, as the day or the month may come first", "date_order")
    is_late = np.array([not re.search(r"\d{4}", day) for day in days], bool) & (found >= _LATE)
    _refuse(texts, is_late[codes], "needs a year of four digits, as its century is not clear")
    is_settled = bool(formats) and len(best) == 1
    return found[codes], order if is_settled else None, [*clear[1], *formats] or [""]


def _parsed(
    days: np.ndarray, formats: Sequence[str], known: np.ndarray
) -> tuple[np.ndarray, list[str]]:
    """The `known` days with their gaps filled, and the formats that filled some."""
    found, used = known.copy(), []
    for form in formats:
        if (unread := np.isnat(found)).any():
            found[unread] = pd.to_datetime(days[unread], format=form, errors="coerce").to_numpy()
            used += [form] * (not np.isnat(found[unread]).all())
    return found, used


def _seconds(text: str) -> int | None:
    if not (match := _TIME.fullmatch(text)):
        return None
    hours, minutes, seconds = (int(part or 0) for part in match.groups()[:3])
    if match[4]:
        hours = hours % 12 + 12 * (match[4].lower() == "p")
    return 3600 * hours + 60 * minutes + seconds


def _time_in_utc(text: str) -> int:
    if not (match := _MOMENT.fullmatch(text)) or not match["time"]:
        return 0
    zone = (match["zone"] or "+00").replace(":", "")
    offset = 3600 * int(zone[:3]) + 60 * int(zone[0] + (zone[3:] or "0"))
    return (_seconds(match["time"]) or 0) - offset


def _refuse(texts: list[str], is_unfit: np.ndarray, problem: str, cure: str | None = None) -> None:
    if is_unfit.any():
        raise Misfit(texts[is_unfit.argmax()], problem, cure)
