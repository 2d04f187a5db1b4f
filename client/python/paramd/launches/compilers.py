"""Compiles a kernel's variants into Triton's cache, each in a forked process.

No author has tried these settings. The compiler may abort on one, print pages, or take minutes,
and none of that may reach the program.
"""

from __future__ import annotations

import contextlib
import os
import select
import signal
import statistics
import time
import warnings
from collections.abc import Iterable
from typing import NoReturn

import triton

from paramd.launches.kernel import Kernel
from paramd.launches.setting import Setting

_MOST_COMPILERS = 32

# A compile that takes this long, and this many times the usual, is spilling all its registers.
_PATIENCE_SECONDS, _PATIENCE_FACTOR = 4, 3


def cores() -> int:
    return min(len(os.sched_getaffinity(0)), _MOST_COMPILERS)


def _compile_and_exit(kernel: Kernel, setting: Setting, pipe: int) -> NoReturn:
    try:
        os.setpgid(0, 0)  # so that ptxas ends with it
        nowhere = os.open(os.devnull, os.O_WRONLY)
        os.dup2(nowhere, 1)
        os.dup2(nowhere, 2)
        # A kernel's source may ask for the target, and a forked process cannot use CUDA.
        triton.runtime.driver.active.get_current_target = lambda: kernel.compiled.metadata.target
        kernel.compile(setting)
        os.write(pipe, b".")
    finally:
        os._exit(0)


class _Compiler:
    """Its result comes through a pipe, as the program may reap children that are not its own."""

    def __init__(self, kernel: Kernel, setting: Setting) -> None:
        self.setting = setting
        self.pipe, theirs = os.pipe()
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # about forking beside threads; a deadlock times out
            self._pid = os.fork()
        if self._pid == 0:
            _compile_and_exit(kernel, setting, theirs)
        os.close(theirs)
        self.began = time.monotonic()

    def end(self, *, is_done: bool) -> bool:
        """Returns whether it compiled."""
        has_compiled = is_done and bool(os.read(self.pipe, 1))
        os.close(self.pipe)
        with contextlib.suppress(ProcessLookupError, ChildProcessError):
            if not is_done:
                os.kill(self._pid, signal.SIGKILL)
                os.killpg(self._pid, signal.SIGKILL)
        with contextlib.suppress(ChildProcessError):
            os.waitpid(self._pid, 0)
        return has_compiled


def compile_all(kernel: Kernel, settings: Iterable[Setting], deadline: float) -> set[Setting]:
    """Gives those that compiled. It raises TimeoutError at the deadline."""
    waiting, compiled = list(settings), set()
    running: list[_Compiler] = []
    durations: list[float] = []
    try:
        while waiting or running:
            if time.monotonic() > deadline:
                raise TimeoutError
            if waiting and len(running) < cores():
                running.append(_Compiler(kernel, waiting.pop()))
                continue
            pipes = select.poll()
            for compiler in running:
                pipes.register(compiler.pipe)
            done = dict(pipes.poll(100))
            usual = statistics.median(durations or [float("inf")])
            for compiler in list(running):
                seconds, is_done = time.monotonic() - compiler.began, compiler.pipe in done
                if is_done or seconds > max(_PATIENCE_SECONDS, _PATIENCE_FACTOR * usual):
                    running.remove(compiler)
                    if compiler.end(is_done=is_done):
                        compiled.add(compiler.setting)
                        durations.append(seconds)
    finally:
        for compiler in running:
            compiler.end(is_done=False)
    return compiled
