"""Wraps three methods that the autotuner calls only on a miss, so that later launches pay nothing.

Triton stays in charge. It prunes, looks in its own cache, and decides whether to time at all. When
it asks for the first config's time, the adapter finds the times of all, and Triton takes the least.
The methods are wrapped on the class, because libraries subclass it and replace its decorator.
"""

from __future__ import annotations

import threading
import time
import weakref
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from paramd.errors import raise_if_programs
from paramd.settings import log
from paramd.triton import outcomes
from paramd.wrapping import wrap

if TYPE_CHECKING:
    from paramd.triton.miss import Miss

_STARTED = time.time()
autotuning_threads: list[int] = []  # their launches are trials


class _Thread(threading.local):
    def __init__(self) -> None:
        self.misses: weakref.WeakKeyDictionary[Any, Miss] = weakref.WeakKeyDictionary()


_thread = _Thread()


class _KeepOutOfCache(Exception):
    """Skips the part of `check_disk_cache` that stores the timings."""


def _or_none(tuner: Any, function: Callable[..., Any], *arguments: Any) -> Any:
    """If the error is the kernel's, Triton will meet it too, and raise it as it does alone."""
    try:
        return function(*arguments)
    except Exception as error:
        raise_if_programs(error)
        log(f"Triton tunes {getattr(tuner, 'base_fn', tuner)} alone: {error!r}")
        outcomes.count_failure(tuner, error)
        return None


def _begin_miss(tuner: Any, positional: Any, kwargs: dict[str, Any], configs: list[Any]) -> Any:
    # This imports PyTorch, which a program that never launches a kernel need not have.
    from paramd.triton.miss import begin

    return begin(tuner, positional, kwargs, configs, _STARTED)


def _prune_configs(prune: Any, tuner: Any, kwargs: dict[str, Any]) -> Any:
    _thread.misses.pop(tuner, None)
    positional = getattr(tuner, "nargs", None)  # another thread's launch may replace it
    configs = prune(tuner, kwargs)
    if kwargs.get("warmup", True):  # `warmup` prunes too, but launches nothing
        return configs
    configs = list(configs)  # the program's pruning may give a generator
    if miss := _or_none(tuner, _begin_miss, tuner, positional, kwargs, configs):
        _thread.misses[tuner] = miss
    return configs


def _bench(*args: Any, **kwargs: Any) -> Any:
    autotuning_threads.append(threading.get_ident())
    try:
        return _time_config(*args, **kwargs)
    finally:
        autotuning_threads.remove(threading.get_ident())


def _time_config(bench: Any, tuner: Any, /, *args: Any, config: Any, **kwargs: Any) -> Any:
    miss = _thread.misses.pop(tuner, None)
    timing = miss and _or_none(tuner, miss.timing, config, tuner, bench, args, kwargs)
    if miss is None or timing is None:
        return bench(tuner, *args, config=config, **kwargs)
    if not miss.is_over:
        _thread.misses[tuner] = miss
    return timing


def _check_disk_cache(check: Any, tuner: Any, key: Any, configs: Any, benchmark: Any) -> Any:
    if tuner not in _thread.misses:
        return check(tuner, key, configs, benchmark)
    miss, was_cached = _thread.misses[tuner], True

    def benchmark_for_cache() -> None:
        nonlocal was_cached
        was_cached = False
        benchmark()
        if miss.is_ruled:  # the cache would go on obeying a pin or a ban after its removal
            raise _KeepOutOfCache

    try:
        result = check(tuner, key, configs, benchmark_for_cache)
    except _KeepOutOfCache:
        return False
    if was_cached and _or_none(tuner, miss.overrule_cache, tuner, key, benchmark):
        result = False
    _thread.misses.pop(tuner, None)
    return result


def install(autotuner: Any) -> None:
    wrap(autotuner, "prune_configs", _prune_configs)
    wrap(autotuner, "_bench", _bench)
    if hasattr(autotuner, "check_disk_cache"):  # since Triton 3.4
        wrap(autotuner, "check_disk_cache", _check_disk_cache)
