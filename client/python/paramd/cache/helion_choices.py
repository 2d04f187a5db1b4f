"""The configs that Helion's autotuner chooses.

Helion's remote cache will not do. It is asked before the local folder, and it is named in the
environment, where a child process that cannot import it would fail.
"""

from __future__ import annotations

import importlib.metadata
from pathlib import Path
from typing import Any

from paramd.cache.entry import HELION, Entry, harmless, leave_alone
from paramd.wrapping import wrap


def _entry(cache: Any) -> tuple[Entry, Path] | None:
    if type(cache).__module__ != "helion.autotuner.local_cache":
        leave_alone(HELION, "the program has its own cache")
        return None
    import triton

    path = cache._get_local_cache_path()
    # Helion's default key has no versions, and a config may not compile with another release.
    versions = importlib.metadata.version("helion"), triton.__version__
    return Entry(HELION, "autotuner's choice", path.name, *versions), path


@harmless(HELION)
def _serve(cache: Any) -> bool:
    cache.paramd_miss = found = _entry(cache)
    return found is not None and found[0].serve_file(found[1])


@harmless(HELION)
def _store(cache: Any) -> None:
    if found := vars(cache).pop("paramd_miss", None) or _entry(cache):
        found[0].store_file(found[1])


def _get(original: Any, cache: Any) -> Any:
    config = original(cache)
    return original(cache) if config is None and _serve(cache) else config


def _put(original: Any, cache: Any, config: Any) -> None:
    original(cache, config)
    _store(cache)


def attach(local_cache: Any) -> None:
    wrap(local_cache.LocalAutotuneCache, "get", _get)
    wrap(local_cache.LocalAutotuneCache, "put", _put)
