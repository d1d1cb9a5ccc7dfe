"""Spares Typer the conversions that would change nothing.

It loads Pydantic for the first one, and that takes a third of the time of `ledger tasks`.
"""

import inspect
from collections.abc import Callable
from functools import partial
from typing import Any, get_args


def skip_needless_conversions(command: Any) -> None:
    """Have a command pass on as they are the options that were not given, and values that stay text."""
    declared = inspect.signature(command.callback).parameters
    for parameter in command.params:
        if parameter.nargs == 1 and not (parameter.multiple or parameter.callback):
            kind, info = get_args(declared[parameter.name].annotation)
            is_text = kind in (str, str | None) and info.parser is None
            parameter.process_value = partial(_process, parameter.process_value, parameter.required, is_text)


def as_plain_flag(option: Any) -> Any:
    """Typer converts no flag whose value is a bool already."""
    option.default = False
    return option


def _process(
    convert: Callable[[Any, Any], Any], is_required: bool, is_text: bool, ctx: Any, value: Any
) -> Any:
    is_final = (value is None and not is_required) or (is_text and isinstance(value, str))
    return value if is_final else convert(ctx, value)
