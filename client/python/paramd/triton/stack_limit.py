"""Gives back the stack that CUDA grows for a config that spills its registers.

The driver sizes every thread's stack for the largest kernel so far, which can hold gigabytes. A
library that undoes this in its own `do_bench` cannot undo it for the adapter's launches.
"""

from __future__ import annotations

import contextlib
import ctypes
from collections.abc import Iterator

import torch

_CU_LIMIT_STACK_SIZE = 0


@contextlib.contextmanager
def keeping_stack_limit() -> Iterator[None]:
    if not (torch.version.cuda and torch.cuda.is_initialized()):
        yield
        return
    driver = ctypes.CDLL("libcuda.so.1")
    before, after = ctypes.c_size_t(), ctypes.c_size_t()
    failed = driver.cuCtxGetLimit(ctypes.byref(before), _CU_LIMIT_STACK_SIZE)
    try:
        yield
    finally:
        driver.cuCtxGetLimit(ctypes.byref(after), _CU_LIMIT_STACK_SIZE)
        if not failed and after.value > before.value:
            driver.cuCtxSetLimit(_CU_LIMIT_STACK_SIZE, before)
