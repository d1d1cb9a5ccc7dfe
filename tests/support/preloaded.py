"""Importing this does once what every fork of the process would otherwise do for itself."""

import gc
import importlib
import pkgutil

from pydantic import BaseModel

_NOT_LOADED = {"ledger.a2a", "ledger.sdk.a2a", "ledger_cli.__main__"}


def _modules(package):
    yield (module := importlib.import_module(package))
    for found in pkgutil.iter_modules(getattr(module, "__path__", ())):
        if (name := f"{package}.{found.name}") not in _NOT_LOADED:
            yield from _modules(name)


gc.disable()
for module in [*_modules("ledger"), *_modules("ledger_cli")]:
    for value in vars(module).values():
        if isinstance(value, type) and issubclass(value, BaseModel) and value.__module__ == module.__name__:
            value.model_rebuild()  # The product builds each validator on first use.
gc.freeze()  # A collection in a fork would copy every page that holds an object.
gc.enable()
