"""Readers that turn each runtime's logs into events. A reader's package exports it as `READER`."""

import importlib
import pkgutil

from ledger.sources.reader import Reader


def readers() -> list[type[Reader]]:
    packages = (module.name for module in pkgutil.iter_modules(__path__) if module.ispkg)
    modules = (importlib.import_module(f"{__name__}.{name}") for name in packages)
    return [module.READER for module in modules if hasattr(module, "READER")]
