"""The one mapper from an entry's stored fields back to a typed event."""

from functools import cache
from typing import Literal

from ledger.entry_fields import ADDED_BY_LEDGER, Fields, unite
from ledger.events.event import Event
from ledger.events.kinds import TaskRevised
from ledger.events.originals import OriginalErased, OriginalKept
from ledger.events.parsing import KINDS

_MODELS: dict[str, type[Event]] = KINDS | {"original.kept": OriginalKept, "original.erased": OriginalErased}
# An entry leaves out what is null. For these, a model would take that as "use the default".
_NULL_IF_ABSENT = ("time", "outcome", "complete")
# An event that needs confirmation needs it in every ledger that it is exported or pushed to.
_LEFT_BEHIND = ADDED_BY_LEDGER - {"needs_confirmation"}
_NO_DIGEST = "sha256:" + "0" * 64
_PLACEHOLDERS: Fields = {
    "reason": "",
    "evidence": {"digest": _NO_DIGEST},
    "digest": _NO_DIGEST,
    "size": 0,
    "lines": 0,
}


def to_event(
    structure: Fields, content: Fields, *, is_whole: bool, extra: Literal["ignore", "forbid"] = "ignore"
) -> Event:
    """Build the typed event, or raise Pydantic's ValidationError. An unknown kind gives a plain `Event`.

    Unless `is_whole`, content was erased or withheld. It is then null, or empty where a model requires it.
    """
    model = _MODELS.get(structure["kind"], Event)
    own = {name: value for name, value in structure.items() if name not in _LEFT_BEHIND}
    fields = _nulls(model) | ({} if is_whole else placeholders(model)) | unite(own, content)
    if model is TaskRevised and not is_whole and "instructions" not in fields:
        return model.model_validate(fields | {"instructions": ""}, extra=extra).model_copy(
            update={"instructions": None}
        )
    return model.model_validate(fields, extra=extra)


@cache
def placeholders(model: type[Event]) -> Fields:
    """The values that stand for a model's required content once that is gone."""
    required = (name for name, field in model.model_fields.items() if field.is_required())
    return {name: _PLACEHOLDERS[name] for name in required if name in _PLACEHOLDERS}


@cache
def _nulls(model: type[Event]) -> Fields:
    return dict.fromkeys(name for name in _NULL_IF_ABSENT if name in model.model_fields)
