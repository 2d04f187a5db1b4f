"""Adds up the GPU's time in the program's own launches, without waiting for them."""

from __future__ import annotations

import atexit
import collections
import contextlib
import os
import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from paramd.launches.bench import gpu
from paramd.launches.records import Record
from paramd.library import Error

# Timing slows a launch. So after the first, one stands for several: a prime, against cycles.
_ALL_TIMED, _STRIDE = 64, 13
_LEAST_MS = 0.002
_REPORT_SECONDS = 1  # a server's processes are often killed


@dataclass(eq=False)
class Tally:
    """The launches of one record."""

    record: Record
    note: str | None = None
    ms: float = 0
    count: int = 0
    reported: tuple[float, int] = (0, 0)


class Clock:
    def __init__(self) -> None:
        self._pending: collections.deque[tuple[Tally, int, float, Any, Any]] = collections.deque()
        self._changed: set[Tally] = set()
        self._due = 0.0
        self._pid = os.getpid()
        atexit.register(self._finish)

    def count(self, tally: Tally) -> None:
        tally.count += 1
        self._changed.add(tally)

    def time(self, tally: Tally, launch: Callable[[], object]) -> None:
        self.count(tally)
        weight = 1 if tally.count <= _ALL_TIMED else _STRIDE
        if tally.count % weight:
            launch()
            return
        start, end = (gpu().Event(enable_timing=True) for _ in range(2))
        is_idle = gpu().current_stream().query()
        start.record()
        began = time.perf_counter()
        launch()
        # An idle GPU spends this between the events too. Keeping it busy would falsify the
        # program's own timings.
        waited = 1000 * (time.perf_counter() - began) if is_idle else 0
        end.record()
        self._pending.append((tally, weight, waited, start, end))
        if time.monotonic() > self._due:
            self.report()

    def report(self) -> None:
        """Tells the daemon of the launches that have ended."""
        while self._pending and self._pending[0][-1].query():
            tally, weight, waited, start, end = self._pending.popleft()
            tally.ms += weight * max(start.elapsed_time(end) - waited, _LEAST_MS)
            self._changed.add(tally)
        with contextlib.suppress(Error):  # a sample will meet it too, and say so
            for tally in list(self._changed):
                ms, count = tally.reported
                tally.record.add_time(tally.ms - ms, tally.count - count, tally.note)
                tally.reported = tally.ms, tally.count
                self._changed.remove(tally)
        self._due = time.monotonic() + _REPORT_SECONDS

    def catch_up(self) -> None:
        gpu().synchronize()
        self.report()

    def _finish(self) -> None:
        with contextlib.suppress(RuntimeError):  # the GPU has faulted
            if os.getpid() == self._pid:
                self.catch_up()
