"""One page of a long list."""

from collections.abc import Sequence
from typing import Annotated, Generic, TypeVar

from fastapi import Query

T = TypeVar("T")

PageNumber = Annotated[int, Query(ge=1)]
_ITEMS_PER_PAGE = 25


class Paged(Generic[T]):
    """One page of a list. A number beyond the end gives the last page, since a queue can shrink."""

    def __init__(self, items: Sequence[T], number: int) -> None:
        self.total = len(items)
        self.pages = max(1, -(-self.total // _ITEMS_PER_PAGE))
        self.number = min(number, self.pages)
        self.skipped = (self.number - 1) * _ITEMS_PER_PAGE
        self.items = items[self.skipped : self.skipped + _ITEMS_PER_PAGE]
