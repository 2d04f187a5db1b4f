"""Compiles a kernel's variants into Triton's cache, each in a forked process.

No author has tried these settings. The compiler may abort on one, print pages, or take minutes,
and none of that may reach the program.
"""

from __future__ import annotations

import contextlib
import gc
import math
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
from paramd.triton.compiling import cores

_HIT, _COMPILED = b"h", b"c"

# A compile that takes this many times the usual is spilling all its registers.
_PATIENCE_FACTOR = 3
_LEAST_SECONDS = 4
_SECONDS_AFTER_HITS = 20  # if all the others were in a cache


def _compile_and_exit(kernel: Kernel, setting: Setting, pipe: int) -> NoReturn:
    try:
        gc.disable()  # the program's garbage may flush or delete its files
        os.setpgid(0, 0)  # so that ptxas ends with it
        nowhere = os.open(os.devnull, os.O_WRONLY)
        os.dup2(nowhere, 1)
        os.dup2(nowhere, 2)
        # A kernel's source may ask for the target, and a forked process cannot use CUDA.
        triton.runtime.driver.active.get_current_target = lambda: kernel.compiled.metadata.target
        hits = []
        triton.knobs.compilation.listener = lambda cache_hit, **_: hits.append(cache_hit)
        kernel.compile(setting)
        os.write(pipe, _HIT if any(hits) else _COMPILED)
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

    def end(self, *, is_done: bool) -> bytes:
        """Gives what it wrote, which is nothing if it failed."""
        result = os.read(self.pipe, 1) if is_done else b""
        os.close(self.pipe)
        with contextlib.suppress(ProcessLookupError, ChildProcessError):
            if not is_done:
                os.kill(self._pid, signal.SIGKILL)
                os.killpg(self._pid, signal.SIGKILL)
        with contextlib.suppress(ChildProcessError):
            os.waitpid(self._pid, 0)
        return result


def _patience(durations: list[float], *, has_hits: bool) -> float:
    if durations:
        return max(_LEAST_SECONDS, _PATIENCE_FACTOR * statistics.median(durations))
    return _SECONDS_AFTER_HITS if has_hits else math.inf


def compile_all(kernel: Kernel, settings: Iterable[Setting], deadline: float) -> set[Setting]:
    """Gives those that compiled. It raises TimeoutError at the deadline."""
    waiting, compiled = list(settings), set[Setting]()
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
            for compiler in list(running):
                seconds, is_done = time.monotonic() - compiler.began, compiler.pipe in done
                if is_done or seconds > _patience(durations, has_hits=bool(compiled)):
                    running.remove(compiler)
                    if result := compiler.end(is_done=is_done):
                        compiled.add(compiler.setting)
                    if result == _COMPILED:
                        durations.append(seconds)
    finally:
        for compiler in running:
            compiler.end(is_done=False)
    return compiled
