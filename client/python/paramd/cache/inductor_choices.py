"""The configs that Inductor's autotuner chooses. Each is a small file, which is named by a hash of
the kernel's source, and that describes the device too."""

from __future__ import annotations

from pathlib import Path
from typing import Any

from paramd.cache.entry import TORCH, Entry, harmless
from paramd.wrapping import wrap

_SUBFOLDER_LETTERS = 2


@harmless(TORCH)
def _locate(cache: Any) -> Path | None:
    """A served graph names the folder of the process that compiled it, which may be gone."""
    from torch._inductor.runtime.runtime_utils import cache_dir

    if not cache.local_cache or cache.remote_cache:
        return None
    local, path = cache.local_cache[0], Path(cache.local_cache[1])
    if len(path.parent.name) == _SUBFOLDER_LETTERS:
        path = Path(cache_dir(), path.parent.name, path.name)
        cache.local_cache = local, str(path)
    return path


def _entry(cache: Any, path: Path) -> Entry:
    return Entry(TORCH, "autotuner's choice", path.name, cache.configs_hash)


@harmless(TORCH)
def _serve(cache: Any, path: Path) -> bool:
    return _entry(cache, path).serve_file(path)


@harmless(TORCH)
def _store(cache: Any, path: Path) -> None:
    _entry(cache, path).store_file(path)


def _read(original: Any, cache: Any) -> Any:
    path = _locate(cache)
    choice = original(cache)
    return original(cache) if choice is None and path and _serve(cache, path) else choice


def _save(original: Any, cache: Any, *args: Any, **kwargs: Any) -> None:
    path = _locate(cache)
    original(cache, *args, **kwargs)
    if path:
        _store(cache, path)


def attach(autotune_cache: Any) -> None:
    wrap(autotune_cache.AutotuneCache, "_read", _read)
    wrap(autotune_cache.AutotuneCache, "save", _save)
