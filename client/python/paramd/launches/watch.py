"""Under `paramctl tune`: times every launch, and stops the program at some to take a sample.

The program's own launch always has its own setting, and comes after the sample.
"""

from __future__ import annotations

import atexit
import collections
import contextlib
import math
import os
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, cast

import torch
import triton

from paramd.errors import raise_if_programs
from paramd.launches.bench import gpu
from paramd.launches.budget import Budget
from paramd.launches.kernel import Kernel
from paramd.launches.records import Record, Standing
from paramd.launches.search import Search
from paramd.launches.sizes import FUNCTION, GRID, STREAM, Sizes, band
from paramd.library import Error
from paramd.settings import Tuning, settings, warn
from paramd.triton.hooks import is_autotuning
from paramd.triton.isolation import is_capturing, outside_modes
from paramd.triton.private_memory import CannotCheck
from paramd.wrapping import untraced

_LONGEST_LIST = 2**16  # of integers that may be lengths
_SPACING = 8  # with the same lengths, samples are this many times further apart each time
_REPORT_SECONDS = 1  # a server's processes are often killed
_OUT_OF_BUDGET = "the budget went to other kernels; run the command again to go on"

_TUNING = cast(Tuning, settings().tuning)
_budget = Budget(_TUNING.budget)
_lock = threading.RLock()  # the backward pass has threads of its own
_watches: list[Watch] = []


@dataclass(eq=False)
class _Tally:
    """GPU time that the daemon has not been told of."""

    record: Record
    note: str | None = None
    ms: float = 0
    count: int = 0


@dataclass
class _Alike:
    """The launches of a kernel at one band of sizes."""

    bands: Sizes
    count: int = 0
    due: int = 0  # the count at which to take the next sample
    lengths: set[tuple[int, int]] = field(default_factory=set)  # those that were sampled
    tally: _Tally | None = None  # after the first sample
    standing: Standing | None = None


class _Clock:
    """Times launches without waiting for them."""

    def __init__(self) -> None:
        self._pending: collections.deque[tuple[Watch, _Tally, Any, Any]] = collections.deque()
        self._unreported: set[_Tally] = set()
        self._due = 0.0
        self._pid = os.getpid()
        atexit.register(self._finish)

    def add(self, watch: Watch, tally: _Tally, start: Any, end: Any) -> None:
        self._pending.append((watch, tally, start, end))
        if time.monotonic() > self._due:
            self.report()

    def count(self, tally: _Tally) -> None:
        tally.count += 1
        self._unreported.add(tally)

    def report(self) -> None:
        while self._pending and self._pending[0][-1].query():
            watch, tally, start, end = self._pending.popleft()
            ms = start.elapsed_time(end)
            watch.ms += ms
            tally.ms += ms
            self.count(tally)
        with contextlib.suppress(Error):  # a sample will meet it too, and say so
            for tally in list(self._unreported):
                tally.record.add_time(tally.ms, tally.count, tally.note)
                tally.ms = tally.count = 0
                self._unreported.remove(tally)
        self._due = time.monotonic() + _REPORT_SECONDS

    def _finish(self) -> None:
        with contextlib.suppress(RuntimeError):  # the GPU has faulted
            if os.getpid() == self._pid:
                gpu().synchronize()
                self.report()


_clock = _Clock()


def _lengths(lists: list[Any]) -> set[tuple[int, int]]:
    """Lengths hide in small tensors of integers. Their sums tell when those have changed much."""
    return {
        (place, band(int(each.sum())))
        for place, each in enumerate(lists)
        if isinstance(each, torch.Tensor) and each.numel() <= _LONGEST_LIST
    }


class Watch:
    def __init__(self, kernel: Kernel) -> None:
        self.ms = 0.0
        self._kernel = kernel
        self._search = Search(kernel)
        self._alike: dict[Sizes, _Alike] = {}
        self._rest: _Tally | None = None  # the launches that have no sample
        self._is_waiting = True  # for its share of the budget
        self._obstacle = None
        try:
            self._search.require_fit()
        except CannotCheck as reason:
            self._obstacle = str(reason)

    def launcher(self) -> Callable[..., None]:
        return lambda *call: untraced(self._launch)(call)

    def _launch(self, call: tuple[Any, ...]) -> None:
        kernel, driver = self._kernel, triton.runtime.driver.active
        is_empty = not all(call[axis] for axis in GRID)
        if is_empty or is_autotuning() or call[FUNCTION] != kernel.compiled.function:
            kernel.launcher(*call)
            return
        with _lock:
            if is_first := self._rest is None:
                self._rest = _Tally(self._record(call, None), self._obstacle)
                _watches.append(self)
            rest = self._rest
            if is_capturing() or call[STREAM] != driver.get_current_stream(gpu().current_device()):
                rest.note = rest.note or "it runs in a CUDA graph, or on a stream that it names"
                _clock.count(rest)
                kernel.launcher(*call)
                return
            bands = kernel.layout.bands(kernel.layout.sizes(call))
            alike = self._alike.setdefault(bands, _Alike(bands))
            if not self._obstacle:
                with outside_modes():
                    rest.note = self._consider(call, alike, is_first) or rest.note
            alike.count += 1
            start, end = (gpu().Event(enable_timing=True) for _ in range(2))
            start.record()
            kernel.launcher(*call)
            end.record()
            _clock.add(self, alike.tally or rest, start, end)

    def _record(self, call: tuple[Any, ...], bands: Sizes | None) -> Record:
        return Record(self._kernel.identity(call, bands), self._kernel.own, _TUNING)

    def _can_afford(self) -> bool:
        gpu().synchronize()
        _clock.report()
        costlier = sum(w._is_waiting and not w._obstacle and w.ms > self.ms for w in _watches)
        return _budget.affords(costlier, is_search=not self._search.has_begun)

    def _consider(self, call: tuple[Any, ...], alike: _Alike, is_first: bool) -> str | None:
        """Takes a sample if one is due. Gives the reason if these launches have none."""
        standing, is_due = alike.standing, alike.count >= alike.due
        lists = [call[at] for at in self._kernel.layout.lists]
        if standing:
            # A winner must face every length that the program shows, whatever that costs.
            if standing.winner or (standing.contenders and _budget.left > 0):
                lengths = _lengths(lists)
                if not lengths <= alike.lengths or (is_due and self._can_afford()):
                    self._sample(call, alike, lengths)
                elif is_due:
                    alike.due *= _SPACING
            return None
        if not is_due:
            return None
        alike.due = 2 * alike.count or 1
        if is_first and not _budget.affords_first_launch():
            return "it was launched only once"
        if not is_first and not self._can_afford():
            return _OUT_OF_BUDGET
        return self._sample(call, alike, _lengths(lists))

    def _sample(
        self, call: tuple[Any, ...], alike: _Alike, lengths: set[tuple[int, int]]
    ) -> str | None:
        gpu().synchronize()  # a fault of the program's own is raised here, and blamed on no setting
        kernel, had_begun, before = self._kernel, self._search.has_begun, _budget.spent
        deadline = math.inf if alike.standing else time.monotonic() + _budget.left
        alike.lengths |= lengths
        alike.due = _SPACING * alike.count or 1
        self._is_waiting = False
        try:
            with _budget.spending():
                record = self._record(call, alike.bands)
                standing = self._search.sample(call, record, deadline, may_grow=bool(lengths))
        except TimeoutError:
            return _OUT_OF_BUDGET
        except CannotCheck as reason:
            return str(reason)
        except Exception as error:
            raise_if_programs(error)
            warn(f"cannot tune {kernel.name}: {error!r}")
            self._obstacle = repr(error)
            return self._obstacle
        if not had_begun and self._search.is_complete:
            _budget.note_search(_budget.spent - before)
        if not alike.standing or alike.standing.winner != standing.winner:
            found = f"{standing.gain:.2f}x with {standing.winner}" if standing.winner else "no gain"
            grid = record.identity.key["grid"]
            warn(f"[{_budget.spent:3.0f}/{_budget.seconds:.0f} s] {kernel.name}, {grid}: {found}")
        alike.standing, alike.tally = standing, alike.tally or _Tally(record)
        return None
