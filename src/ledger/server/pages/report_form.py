"""Reads the report's form, and says in plain words what is wrong with it."""

import re
from dataclasses import dataclass
from datetime import UTC, date, datetime, time, timedelta
from typing import Self

from pydantic import TypeAdapter

from ledger.chain.scope import Scope
from ledger.errors import InvalidQuery
from ledger.events.fields import Time
from ledger.server.pages.request_context import Fields

_FILTERS = ("task", "runtime", "agent", "project", "person")
_TIME = TypeAdapter[datetime](Time)
_YES, _NO = ("true", "1", "on", "yes", "t", "y"), ("", "false", "0", "off", "no", "f", "n")


@dataclass(frozen=True)
class ReportForm:
    """The fields as they were typed. A browser also sends those that were left empty."""

    typed: dict[str, str]
    frameworks: list[str]

    @classmethod
    def of(cls, fields: Fields) -> Self:
        typed = {
            name: fields.get(name, "").strip() for name in ("since", "until", "full", "format", *_FILTERS)
        }
        return cls(typed, [name for name in fields.getlist("framework") if name])

    def scope(self) -> Scope:
        since = _moment(self.typed["since"], "first", days_later=0)
        until = _moment(self.typed["until"], "last", days_later=1)
        if since and until and since >= until:
            raise InvalidQuery("the period ends before it begins. Swap the two dates, or leave one empty")
        return Scope(since=since, until=until, **{name: self.typed[name] or None for name in _FILTERS})

    def is_full(self) -> bool:
        if self.typed["full"].lower() not in (*_YES, *_NO):
            raise InvalidQuery(f"“full” in the address is true or false, not “{self.typed['full']:.80}”")
        return self.is_ticked("full")

    def is_ticked(self, name: str) -> bool:
        return self.typed[name].lower() in _YES

    def fits_date_field(self, name: str) -> bool:
        """Whether a browser's date field can show what was typed. It would drop any other text."""
        return not self.typed[name] or _day(self.typed[name]) is not None


def _day(typed: str) -> date | None:
    try:
        return date.fromisoformat(typed) if re.fullmatch(r"\d{4}-\d\d-\d\d", typed) else None
    except ValueError:
        return None


def _moment(typed: str, which: str, *, days_later: int) -> datetime | None:
    """The midnight in UTC so many days after a day began, or a time as the API takes it."""
    if not typed:
        return None
    if day := _day(typed):
        is_last_ever = days_later and day == date.max
        return None if is_last_ever else datetime.combine(day + timedelta(days_later), time.min, UTC)
    problem = InvalidQuery(f"the {which} day, “{typed:.80}”, is not a date. Write it like 2026-12-24")
    # The API would take a year or 20261224 for seconds since 1970.
    if re.fullmatch(r"[-+]?\d{0,8}(\.\d*)?", typed):
        raise problem
    try:
        return _TIME.validate_python(typed)
    except ValueError:
        raise problem from None
