"""Reads times as people type them. Whatever could mean two different times is refused."""

import re
from calendar import monthrange
from contextlib import suppress
from datetime import date, datetime, time, timedelta
from typing import NamedTuple

import typer

FORMS = (
    "a date (2026-12-24, 2026-12, yesterday), a time (2026-12-24 9:30, local unless it has a zone)"
    " or an age (12h, 7 days)"
)

_UNITS = {
    name: unit
    for unit, names in {
        "seconds": "s sec secs second seconds",
        "minutes": "m min mins minute minutes",
        "hours": "h hr hrs hour hours",
        "days": "d day days",
        "weeks": "w wk wks week weeks",
        "months": "mo month months",
        "years": "y yr yrs year years",
    }.items()
    for name in names.split()
}
_MONTHS_IN = {"months": 1, "years": 12}
_WEEKDAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
_WEEKDAY = "|".join(f"{name}|{name[:3]}" for name in _WEEKDAYS)
_AMOUNT = r"(\d+(?:\.\d+)?|an? |one )[ .]?([a-z]+)"
_CLOCK = re.compile(
    r"(?:^|(?<=\d)t|(?: at)? )(?P<hour>\d\d?)(?=:| ?[ap]m)(?::(?P<minute>\d\d)(?P<second>:\d\d(?:\.\d+)?)?)?"
    r"(?: ?(?P<half>[ap]m))?"
)
# Only after a whole date, since the 9 of "Dec 9" is a day.
_BARE_HOUR = re.compile(
    r"^(?:\d{4}[-/.]\d\d?[-/.]\d\d?|.* \d{4}|[a-z ]*day)(?:t| at | )\d\d?(?=$| ?(?:z|utc|gmt)$)"
)
_ZONE = re.compile(r"(?:(?<=\d)| )(?:z|utc|gmt|(?:utc|gmt)?(?P<offset>[+-]\d\d(?::?\d\d)?))(?= |$)")
_DATES = {
    "days": ("%Y-%m-%d", "%Y/%m/%d", "%Y.%m.%d", "%d %b %Y", "%d %B %Y", "%b %d %Y", "%B %d %Y"),
    "months": ("%Y-%m", "%Y/%m", "%Y.%m", "%b %Y", "%B %Y"),
}


class _Period(NamedTuple):
    """A day, week, month or year of the calendar."""

    first: date
    unit: str


def start_of(text: str, now: datetime | None = None) -> datetime:
    """The moment that the text names, or the first of its day, week, month or year."""
    return _moment(text, now or datetime.now(), is_end=False)


def end_of(text: str, now: datetime | None = None) -> datetime:
    """The end of a period. A day, week, month or year counts in full."""
    return _moment(text, now or datetime.now(), is_end=True)


def _moment(text: str, now: datetime, *, is_end: bool) -> datetime:
    if re.search(r"\d ?M\b", text):
        raise typer.BadParameter(f"{text!r} could be minutes or months: write min or months")
    words = " ".join(re.sub(r"(?<!:\d\d),|,(?!\d)", " ", text).lower().split())
    with suppress(ValueError, OverflowError):
        if period := _period(words, now.date()):
            start = datetime.combine(period.first, time())
            is_open = not is_end or start.year == datetime.max.year
            return (start if is_open else _shifted(start, period.unit, 1)).astimezone()
        return (_age(words, now) or _day_and_time(words, now.date()) or _iso(words)).astimezone()
    advice = ". Put the year first" * bool(re.match(r"\d\d?[-/.]\d\d?[-/.]\d", words))
    raise typer.BadParameter(f"{text!r} is not {FORMS}{advice}")


def _period(words: str, today: date) -> _Period | None:
    if words in ("today", "yesterday", "tomorrow"):
        return _Period(today + timedelta({"today": 0, "yesterday": -1, "tomorrow": 1}[words]), "days")
    if named := re.fullmatch(r"(this|last) (week|month|year)", words):
        unit = f"{named[2]}s"
        first = {
            "weeks": today - timedelta(today.weekday()),
            "months": today.replace(day=1),
            "years": today.replace(month=1, day=1),
        }[unit]
        return _Period(_shifted(datetime.combine(first, time()), unit, -(named[1] == "last")).date(), unit)
    if named := re.fullmatch(rf"(last )?({_WEEKDAY})", words):
        days = (today.weekday() - [name[:3] for name in _WEEKDAYS].index(named[2][:3])) % 7
        return _Period(today - timedelta(days or 7 * bool(named[1])), "days")
    if re.fullmatch(r"(19|20)\d\d", words):
        return _Period(date(int(words), 1, 1), "years")
    return _date(re.sub(rf"^(?:{_WEEKDAY}) |(?<=\d)(?:st|nd|rd|th)\b", "", words))


def _date(words: str) -> _Period | None:
    with suppress(ValueError):
        if re.fullmatch(r"\d{8}|\d{4}-?w\d\d(-?\d)?", words):
            return _Period(date.fromisoformat(words.upper()), "weeks" if words[-3] == "w" else "days")
    for unit, forms in _DATES.items() if re.search(r"\d{4}", words) else ():
        for form in forms:
            with suppress(ValueError):
                return _Period(datetime.strptime(words, form).date(), unit)
    return None


def _age(words: str, now: datetime) -> datetime | None:
    """The moment that lies so long before now: "7d", "2 weeks ago", "1h 30m"."""
    if words == "now":
        return now
    words = re.sub(r"^(?:the )?(?:last|past) (?=[a-z]+[^s]$)", "1 ", words)
    age = re.fullmatch(rf"(?:(?:last|past) )?((?:{_AMOUNT} ?)+?)(?:[ .]ago)?", words)
    amounts = re.findall(_AMOUNT, age[1]) if age else []
    if not amounts or any(unit not in _UNITS for _, unit in amounts):
        return None
    moment = now.astimezone()
    for number, unit in amounts:
        moment = _shifted(moment, _UNITS[unit], -(float(number) if number[0].isdigit() else 1))
    return moment


def _day_and_time(words: str, today: date) -> datetime | None:
    """A time of day, with its date before it or around it, as `date` and `git log` print them."""
    words = _BARE_HOUR.sub(r"\g<0>:00", words)
    if not (clock := _CLOCK.search(words)):
        return None
    hour = int(clock["hour"])
    if clock["half"]:
        if not 1 <= hour <= 12:
            return None
        hour = hour % 12 + 12 * (clock["half"] == "pm")
    zone = _ZONE.search(words, clock.end())
    after = words[clock.end() : zone.start()] + words[zone.end() :] if zone else words[clock.end() :]
    day = _period((words[: clock.start()] + after).strip() or "today", today)
    if day is None or day.unit != "days":
        return None
    offset = (zone["offset"] or "Z") if zone else ""
    return _iso(f"{day.first}T{hour:02}:{clock['minute'] or '00'}{clock['second'] or ''}{offset}")


def _iso(words: str) -> datetime:
    padded = re.sub(r"^(\d{4})[-/.](\d\d?)[-/.](\d\d?)", lambda d: f"{d[1]}-{d[2]:0>2}-{d[3]:0>2}", words)
    return datetime.fromisoformat(padded.upper())


def _shifted(moment: datetime, unit: str, number: float) -> datetime:
    if unit not in _MONTHS_IN:
        return moment + timedelta(**{unit: number})
    if (months := number * _MONTHS_IN[unit]) % 1:
        raise ValueError("months differ in length, so a part of one has none")
    year, month = divmod(moment.year * 12 + moment.month - 1 + int(months), 12)
    return moment.replace(year, month + 1, min(moment.day, monthrange(year, month + 1)[1]))
