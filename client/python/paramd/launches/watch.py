"""Under `paramctl tune`: times every launch, and stops the program at some to take a sample.

The program's own launch always has its own setting, and comes after the sample.
"""

from __future__ import annotations

import math
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, cast

import triton

from paramd.errors import raise_if_programs
from paramd.launches.bench import gpu
from paramd.launches.budget import Budget
from paramd.launches.clock import Clock, Tally
from paramd.launches.kernel import Kernel
from paramd.launches.records import Record, Standing
from paramd.launches.search import Search
from paramd.launches.sizes import FIRST_ARGUMENT, FUNCTION, GRID, STREAM, Sizes, band
from paramd.settings import Tuning, settings, warn
from paramd.triton.hooks import autotuning_threads
from paramd.triton.isolation import is_capturing, outside_modes
from paramd.triton.private_memory import CannotCheck
from paramd.wrapping import untraced

_LONGEST_LIST = 2**16  # of integers that may be lengths
_SPACING = 8  # with the same lengths, samples are this many times further apart each time
_OUT_OF_BUDGET = "the budget went to other launches; run the command again to go on"

_TUNING = cast(Tuning, settings().tuning)
_budget = Budget(_TUNING.budget)
_clock = Clock()
_lock = threading.RLock()  # the backward pass has threads of its own
_watches: list[Watch] = []
_blocking: dict[int, Any] = {}  # for each stream, the end of its last kernel that waits for others


@dataclass
class _Alike:
    """The launches of a kernel at one band of sizes."""

    bands: Sizes
    count: int = 0
    due: int = 0  # the count at which to take the next sample
    lengths: set[tuple[int, int]] = field(default_factory=set)  # those that were sampled
    tally: Tally | None = None  # after the first sample
    standing: Standing | None = None


def _lengths(lists: list[Any]) -> set[tuple[int, int]]:
    """Lengths hide in small tensors of integers. Their sums tell when those have changed much."""
    return {
        (place, band(int(each.sum())))
        for place, each in enumerate(lists)
        if each.numel() <= _LONGEST_LIST
    }


class Watch:
    def __init__(self, kernel: Kernel) -> None:
        self._kernel = kernel
        self._search = Search(kernel)
        self._alike: dict[Sizes, _Alike] = {}
        self._tallies: list[Tally] = []  # the first is for the launches that have no sample
        self._is_waiting = True  # for its share of the budget
        self._obstacle = None
        try:
            self._search.require_fit()
        except CannotCheck as reason:
            self._obstacle = str(reason)

    def launcher(self) -> Callable[..., Any]:
        return lambda *call: untraced(self._launch)(call)

    def _launch(self, call: tuple[Any, ...]) -> None:
        kernel, driver = self._kernel, triton.runtime.driver.active
        is_empty = not all(call[axis] for axis in GRID)
        is_trial = threading.get_ident() in autotuning_threads
        if is_empty or is_trial or call[FUNCTION] != kernel.compiled.function:
            kernel.launcher(*call)
            return
        with _lock:
            if not self._tallies:
                self._tallies.append(Tally(self._record(call, None), self._obstacle))
                _watches.append(self)
            rest = self._tallies[0]
            if is_capturing() or call[STREAM] != driver.get_current_stream(gpu().current_device()):
                rest.note = rest.note or "it runs in a CUDA graph, or on a stream that it names"
                _clock.count(rest)
                kernel.launcher(*call)
                return
            _clock.time(self._prepare(call) or rest, lambda: kernel.launcher(*call))
            if self._search.may_block:
                _blocking[call[STREAM]] = gpu().Event()
                _blocking[call[STREAM]].record()

    def _prepare(self, call: tuple[Any, ...]) -> Tally | None:
        """Gives the tally of the launch's band, if that has been sampled."""
        layout = self._kernel.layout
        if self._obstacle:
            return None
        if not all(end.query() for stream, end in _blocking.items() if stream != call[STREAM]):
            self._explain("a kernel on another stream may be waiting for it")
            return None
        with outside_modes():
            try:
                sizes, lists = layout.read(*call[: len(GRID)], call[FIRST_ARGUMENT:])
                bands = layout.bands(sizes)
            except (AttributeError, TypeError):
                self._explain("it gets an address for a tensor, or an array in its grid")
                return None
            alike = self._alike.setdefault(bands, _Alike(bands))
            self._consider(call, lists, alike)
        alike.count += 1
        return alike.tally

    def _explain(self, reason: str) -> None:
        """Why some launches have no sample."""
        self._tallies[0].note = reason

    @property
    def ms(self) -> float:
        return sum(tally.ms for tally in self._tallies)

    def _record(self, call: tuple[Any, ...], bands: Sizes | None) -> Record:
        return Record(self._kernel.identity(call, bands), self._kernel.own, _TUNING)

    def _can_afford(self, alike: _Alike) -> bool:
        _clock.catch_up()
        ms = self.ms  # unknown at its first launch
        costlier = sum(w._is_waiting and not w._obstacle and w.ms > ms > 0 for w in _watches)
        return _budget.affords(alike.count, costlier, is_search=not self._search.has_begun)

    def _consider(self, call: tuple[Any, ...], lists: list[Any], alike: _Alike) -> None:
        """Takes a sample if one is due."""
        standing, is_due = alike.standing, alike.count >= alike.due
        if not standing and is_due:
            alike.due = 2 * alike.count or 1
            if self._can_afford(alike):
                self._sample(call, alike, _lengths(lists))
            else:
                self._explain(_OUT_OF_BUDGET)
        elif standing and standing.contenders:
            if (_budget.left if standing.winner else _budget.left_for_new_sizes) <= 0:
                return
            lengths = _lengths(lists)
            if not lengths <= alike.lengths or (is_due and self._can_afford(alike)):
                self._sample(call, alike, lengths)
            elif is_due:
                alike.due *= _SPACING

    def _sample(self, call: tuple[Any, ...], alike: _Alike, lengths: set[tuple[int, int]]) -> None:
        gpu().synchronize()  # a fault of the program's own is raised here, and blamed on no setting
        kernel, had_begun, before = self._kernel, self._search.has_begun, _budget.spent
        deadline = math.inf if alike.standing else time.monotonic() + _budget.left_for_new_sizes
        alike.lengths |= lengths
        alike.due = _SPACING * alike.count or 1
        self._is_waiting = False
        try:
            with _budget.spending():
                record = self._record(call, alike.bands)
                standing = self._search.sample(call, record, deadline, may_grow=bool(lengths))
        except (TimeoutError, CannotCheck) as reason:
            self._explain(str(reason) or _OUT_OF_BUDGET)
            return
        except Exception as error:
            raise_if_programs(error)
            warn(f"cannot tune {kernel.name}: {error!r}")
            self._obstacle = repr(error)
            self._explain(self._obstacle)
            return
        if not had_begun and self._search.is_complete:
            _budget.note_search(_budget.spent - before)
        if not alike.standing or alike.standing.winner != standing.winner:
            found = f"{standing.gain:.2f}x with {standing.winner}" if standing.winner else "no gain"
            grid = record.identity.key["grid"]
            warn(f"[{_budget.spent:3.0f}/{_budget.seconds:.0f} s] {kernel.name}, {grid}: {found}")
        if not alike.tally:
            alike.tally = Tally(record)
            self._tallies.append(alike.tally)
        alike.standing = standing
