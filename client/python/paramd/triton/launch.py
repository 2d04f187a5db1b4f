"""The launch at which the autotuner missed, and the ways to repeat it with another config."""

from __future__ import annotations

import contextlib
import contextvars
import copy
import functools
import inspect
import os
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import triton
import triton.testing

from paramd.triton.source import Source

_MOST_COMPILERS = 32

# The errors for which Triton's autotuner passes over a config. Not every version has them all.
_UNFIT = {"OutOfResources", "CompileTimeAssertionFailure", "PTXASError"}


class Launch:
    def __init__(self, tuner: Any, positional: dict[str, Any], kwargs: dict[str, Any]) -> None:
        self._tuner = tuner
        self._positional = dict(positional)
        self._kwargs = kwargs
        self.arguments = {
            name: value
            for name, value in {**self._positional, **kwargs}.items()
            if name in tuner.arg_names
        }
        self.key_names: list[str] = [name for name in tuner.keys if name in self.arguments]

        function = tuner.base_fn
        # A process that multiprocessing spawned has another name for the same script.
        module = "__main__" if function.__module__ == "__mp_main__" else function.__module__
        self.name = f"{module}.{function.__qualname__}"

        self._jit_function = tuner.fn
        while not inspect.isfunction(self._jit_function.fn):
            self._jit_function = self._jit_function.fn
        self.is_interpreted = not isinstance(self._jit_function, triton.JITFunction)

    @functools.cached_property
    def source(self) -> Source:
        return Source(self._jit_function)

    def _hook_arguments(self, config: Any) -> dict[str, Any]:
        return {**self._positional, **self._kwargs, **config.all_kwargs()}

    def reset_accumulators(self, config: Any) -> None:
        """Does what Triton does between tuning and the real launch, such as `reset_to_zero`."""
        self._tuner.pre_hook(self._hook_arguments(config), reset_only=True)

    @contextlib.contextmanager
    def hooks(self, config: Any) -> Iterator[None]:
        """Calls the hooks that surround each of Triton's timed launches.

        Only they can put back memory that the kernel reaches in ways that the adapter cannot see.
        """
        arguments, failure = self._hook_arguments(config), None
        if config.pre_hook:
            config.pre_hook(arguments)
        self._tuner.pre_hook(arguments)
        try:
            yield
        except Exception as error:
            failure = error
            raise
        finally:
            self._tuner.post_hook(arguments, exception=failure)

    def run(self, config: Any, **changes: Any) -> None:
        """Launches once, and calls no hook. `changes` may replace `grid` and `warmup`."""
        kwargs = {**self._kwargs, **changes}
        self._tuner.fn.run(*self._positional.values(), **kwargs, **config.all_kwargs())

    def _build(self, config: Any, **changes: Any) -> None:
        if config.pre_hook:  # it may set a tensor descriptor's block shape
            config.pre_hook(self._hook_arguments(config))
        self.run(config, **changes)

    def fits(self, config: Any) -> bool:
        """Whether the config compiles and loads, which the real launch then need not do.

        A record cannot promise that, because arguments outside the key may matter too.
        """
        if self.is_interpreted:
            return True
        try:
            self._build(config, grid=(0,))  # an empty grid runs nothing
        except Exception as error:
            return type(error).__name__ not in _UNFIT
        return True

    def time(self, config: Any, *, briefly: bool = False) -> float:
        """Milliseconds, or infinity if the config cannot run. It uses the program's own `do_bench`,
        or else Triton's for a tenth of its usual time."""
        tuner = self._tuner
        if briefly:
            tuner = copy.copy(tuner)
            tuner.do_bench = functools.partial(triton.testing.do_bench, warmup=2, rep=10)
        timing = tuner._bench(*self._positional.values(), config=config, **self._kwargs)
        return float(timing[0] if isinstance(timing, Iterable) else timing)  # type: ignore[index]

    def compile_in_parallel(self, configs: list[Any]) -> None:
        """Fills Triton's cache. A config that does not compile fails again when it is timed."""
        mode: Any = getattr(triton, "AsyncCompileMode", None)
        if self.is_interpreted or not mode:
            return
        if "ignore_errors" not in inspect.signature(mode).parameters:  # before Triton 3.6
            return

        def compile_all() -> None:
            with mode(pool, ignore_errors=True):
                for config in configs:
                    self._build(config, warmup=True)

        pool = ThreadPoolExecutor(min(len(os.sched_getaffinity(0)), _MOST_COMPILERS))
        try:
            # The mode lives in a context variable, which an interrupt could leave set.
            contextvars.copy_context().run(compile_all)
        finally:
            pool.shutdown(cancel_futures=True)
