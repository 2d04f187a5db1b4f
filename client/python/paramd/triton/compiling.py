"""Compiles a kernel's configs on several cores, and leaves its cache as Triton alone would."""

from __future__ import annotations

import concurrent.futures
import contextvars
import inspect
import os
from collections.abc import Callable, Iterable
from typing import Any

import triton

from paramd.errors import raise_if_programs
from paramd.triton.launch import Launch

_MOST_COMPILERS = 32


def cores() -> int:
    return min(len(os.sched_getaffinity(0)), _MOST_COMPILERS)


def _load_as_they_finish(futures: Iterable[Any], progress: Callable[[], None]) -> None:
    """Loading builds a launcher with the C compiler, which can overlap the other configs."""
    pending = set(futures)
    while pending:
        done, pending = concurrent.futures.wait(pending, 1, concurrent.futures.FIRST_COMPLETED)
        for future in done:
            if not future.exception():
                try:
                    future.result()._init_handles()
                except Exception as error:  # Triton raises its own again at each launch
                    raise_if_programs(error)
        progress()


def _drop_unfinished(launch: Launch, device: int, futures: list[Any]) -> None:
    """A compile that failed or was cancelled leaves a placeholder in some versions, and later
    launches would get its error. The error's traceback holds the launch's tensors, too."""
    cache = launch.jit_function.device_caches[device][0]
    for key, kernel in list(cache.items()):
        if type(kernel).__name__ == "FutureKernel" and kernel.future in futures:
            del cache[key]
    for future in futures:
        if future.done() and not future.cancelled() and (error := future.exception()):
            error.__traceback__ = None


def compile_in_parallel(
    launch: Launch, configs: Iterable[Any], progress: Callable[[], None]
) -> None:
    """A config that does not compile fails again when it is launched."""
    mode_class: Any = getattr(triton, "AsyncCompileMode", None)
    if launch.is_interpreted or not mode_class:
        return
    if "ignore_errors" not in inspect.signature(mode_class).parameters:  # before Triton 3.6
        return
    driver = triton.runtime.driver.active
    device = driver.get_current_device()
    # Each thread has its own current device, and a kernel's source may ask for its architecture.
    pool = concurrent.futures.ThreadPoolExecutor(
        cores(), initializer=driver.set_current_device, initargs=(device,)
    )
    mode = mode_class(pool, ignore_errors=True)
    futures = mode.raw_futures

    def compile_all() -> None:
        # Leaving the mode waits for every compile, so an interrupt must not leave it.
        mode.__enter__()
        for config in configs:
            launch.build(config, warmup=True)
            progress()
        _load_as_they_finish(futures, progress)
        mode.__exit__(None, None, None)

    try:
        # The mode lives in a context variable, so it ends with this context.
        contextvars.copy_context().run(compile_all)
    finally:
        try:
            pool.shutdown(cancel_futures=True)
        finally:
            _drop_unfinished(launch, device, futures)
