"""One reader per format. Each package here exports its own as `READER`, and is found by that."""

import importlib
import pkgutil

from ledger.sources.reader import Reader


def readers() -> list[type[Reader]]:
    packages = (module.name for module in pkgutil.iter_modules(__path__) if module.ispkg)
    return [importlib.import_module(f"{__name__}.{name}").READER for name in packages]
