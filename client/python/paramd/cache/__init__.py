"""The adapters of the kernel cache.

Each waits until its library has missed in its own folder. It then fills that folder from the
daemon, and lets the library look again. So the library only ever reads its own files, and its
settings and its keys are as they are alone.
"""

from __future__ import annotations

import importlib
from types import ModuleType

from paramd.cache.entry import harmless
from paramd.library import load
from paramd.settings import settings


@harmless("kernel cache")
def attach(adapter: str, module: ModuleType) -> None:
    """Hooks a module of a library. `adapter` is MODULE.FUNCTION in this package."""
    if settings().uses_cache:
        load()
        home, _, function = adapter.partition(".")
        getattr(importlib.import_module(f"{__name__}.{home}"), function)(module)
