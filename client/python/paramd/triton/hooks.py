"""Wraps two methods that the autotuner calls only on a miss, so that later launches pay nothing.

`prune_configs` returns just the chosen config, and `_bench` then skips timing it. They are wrapped
on the class, because libraries subclass the autotuner and replace its decorator.
"""

from __future__ import annotations

import functools
import threading
from typing import Any

from paramd.triton.settings import log

_chosen = threading.local()


def _choose(tuner: Any, positional: Any, kwargs: dict[str, Any], configs: list[Any]) -> Any:
    try:
        # This imports PyTorch, which a program that never launches a kernel need not have.
        from paramd.triton.choice import choose
        from paramd.triton.launch import Launch

        return choose(Launch(tuner, positional, kwargs), configs)
    except Exception as error:
        # If the error is the kernel's, Triton will meet it too, and raise it as it does alone.
        log(f"Triton tunes {getattr(tuner, 'base_fn', tuner)} alone: {error!r}")
        return None


def install(autotuner: Any) -> None:
    prune, bench = autotuner.prune_configs, autotuner._bench
    if hasattr(prune, "is_paramd_hook"):
        return

    @functools.wraps(prune)
    def prune_to_one(self: Any, kwargs: dict[str, Any]) -> Any:
        _chosen.config = None
        positional = getattr(self, "nargs", None)  # another thread's launch may replace it
        configs = prune(self, kwargs)
        # `warmup` prunes too, but launches nothing. A subclass may prune further after this.
        if kwargs.get("warmup", True) or type(self).prune_configs is not autotuner.prune_configs:
            return configs
        configs = list(configs)  # the program's pruning may give a generator
        config = _choose(self, positional, kwargs, configs)
        if config is None:
            return configs
        _chosen.config = config
        return [config]

    @functools.wraps(bench)
    def bench_unless_chosen(self: Any, /, *args: Any, config: Any, **kwargs: Any) -> Any:
        if getattr(_chosen, "config", None) is config:
            _chosen.config = None
            return [0.0, 0.0, 0.0]
        return bench(self, *args, config=config, **kwargs)

    vars(prune_to_one)["is_paramd_hook"] = True
    autotuner.prune_configs, autotuner._bench = prune_to_one, bench_unless_chosen
