"""The launch at which the autotuner missed, and the ways to repeat it with another config."""

from __future__ import annotations

import functools
import inspect
from collections.abc import Callable
from typing import Any

import triton
import triton.testing
from triton.runtime import Autotuner, Heuristics

from paramd.errors import raise_if_programs
from paramd.triton.host_code import HostCode
from paramd.triton.isolation import outside_modes
from paramd.triton.module_name import stable_name
from paramd.triton.source import Source

# The errors for which Triton's autotuner passes over a config. Not every version has them all.
_UNFIT = {"OutOfResources", "CompileTimeAssertionFailure", "PTXASError"}


def is_unfit(error: BaseException) -> bool:
    return type(error).__name__ in _UNFIT


class Launch:
    def __init__(self, tuner: Any, positional: dict[str, Any], kwargs: dict[str, Any]) -> None:
        self.tuner = tuner
        self.positional = dict(positional)
        self.kwargs = kwargs
        self.arguments = {
            name: value
            for name, value in {**self.positional, **kwargs}.items()
            if name in tuner.arg_names
        }
        self.key_names: list[str] = [name for name in tuner.keys if name in self.arguments]
        self.name = stable_name(tuner.base_fn)

        self._wrappers = []  # the decorators between the autotuner and @triton.jit
        self.jit_function = tuner.fn
        while not inspect.isfunction(self.jit_function.fn):
            self._wrappers.append(self.jit_function)
            self.jit_function = self.jit_function.fn
        self.is_interpreted = not isinstance(self.jit_function, triton.JITFunction)

    @functools.cached_property
    def source(self) -> Source:
        return Source(self.jit_function)

    @functools.cached_property
    def _timer_code(self) -> HostCode:
        return HostCode([self.tuner.do_bench])

    @property
    def has_tritons_timer(self) -> bool:
        """Whether the timer is Triton's usual one, or wraps it as fla's does."""
        usual = triton.testing.do_bench
        if self.is_interpreted or getattr(usual, "__globals__", None) is not vars(triton.testing):
            return False
        names = self._timer_code.names
        if "get_benchmarker" in names and "do_bench_cudagraph" not in names:
            return triton.runtime.driver.active.get_benchmarker() is usual
        return self.tuner.do_bench is usual

    @property
    def has_custom_autotuner(self) -> bool:
        kind = type(self.tuner)
        return (
            kind.prune_configs is not Autotuner.prune_configs
            or kind._bench is not Autotuner._bench
            or any(isinstance(wrapper, Autotuner) for wrapper in self._wrappers)
        )

    @property
    def has_only_heuristics(self) -> bool:
        return all(type(wrapper) is Heuristics for wrapper in self._wrappers)

    @property
    def has_timer_on_one_stream(self) -> bool:
        """Loading a kernel and freeing memory wait for all streams, and one of the others may be
        waiting for this launch. Triton's own timer waits for them all anyway."""
        code = self._timer_code
        is_on_stream = bool(code.names & {"elapsed_time", "current_stream"})
        return is_on_stream and not (code.awaits_device or self.has_tritons_timer)

    @property
    def may_communicate(self) -> bool:
        """If so, every rank must make each call that Triton makes, and no other."""
        return (
            self.source.may_communicate
            # Triton's timer gives each rank another number of launches, but a program's may not.
            or (self.source.may_wait and not self.has_tritons_timer)
            or self._timer_code.may_communicate
        )

    def hook_code(self, configs: list[Any]) -> HostCode:
        """Without the hooks that carry out `restore_value`, of which fla has its own version."""
        tuner = self.tuner
        is_usual = tuner.restore_value and not (
            tuner.user_defined_pre_hook or tuner.user_defined_post_hook
        )
        hooks = [] if is_usual else [tuner.pre_hook, tuner.post_hook]
        return HostCode([*hooks, *(config.pre_hook for config in configs)])

    def _hook_arguments(self, config: Any) -> dict[str, Any]:
        return {**self.positional, **self.kwargs, **config.all_kwargs()}

    def reset_accumulators(self, config: Any) -> None:
        """Does what Triton does between tuning and the real launch, such as `reset_to_zero`."""
        self.tuner.pre_hook(self._hook_arguments(config), reset_only=True)

    def call_pre_hook(self, config: Any) -> None:
        """It may clear an output, or set a tensor descriptor's block shape."""
        if config.pre_hook:
            config.pre_hook(self._hook_arguments(config))

    def build(self, config: Any, **changes: Any) -> Any:
        """`changes` give the `grid` or `warmup` with which nothing runs."""
        self.call_pre_hook(config)
        kwargs = {**self.kwargs, **changes}
        return self.tuner.fn.run(*self.positional.values(), **kwargs, **config.all_kwargs())

    def fits(self, config: Any) -> bool:
        """Whether the config compiles and loads, which the real launch then need not do.

        A record cannot promise that, because arguments outside the key may matter too.
        """
        if self.is_interpreted:
            return True
        try:
            with outside_modes():
                self.build(config, grid=(0,))
        except Exception as error:
            raise_if_programs(error)
            return not is_unfit(error)
        return True

    def run_on(self, substitute: Callable[[Any], Any], config: Any) -> None:
        """Launches once, with each argument replaced, also those that come from heuristics."""
        kwargs = {**self.kwargs, **config.all_kwargs()}
        for wrapper in self._wrappers:
            for name, heuristic in wrapper.values.items():
                kwargs[name] = heuristic({**self.positional, **kwargs})
        self.jit_function.run(
            *map(substitute, self.positional.values()),
            **{name: substitute(value) for name, value in kwargs.items()},
        )
