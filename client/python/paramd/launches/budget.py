"""Shares the time for experiments between kernels, before all of them are known."""

from __future__ import annotations

import contextlib
import statistics
import time
from collections.abc import Iterator

from paramd.launches.compilers import cores

_FOR_NEW_SIZES = 0.9  # the rest is for testing winners at other lengths
_FOR_FIRST_LAUNCHES = 1 / 3  # a kernel may never come again, but costlier ones may follow
_CORE_SECONDS_OF_A_SEARCH = 60  # until one has been timed


class Budget:
    def __init__(self, seconds: float) -> None:
        self.seconds = seconds
        self.spent = 0.0
        self._searches: list[float] = []

    @property
    def left(self) -> float:
        return self.seconds - self.spent

    @property
    def _search_seconds(self) -> float:
        return statistics.mean(self._searches or [_CORE_SECONDS_OF_A_SEARCH / cores()])

    def affords_first_launch(self) -> bool:
        return self.spent + self._search_seconds <= _FOR_FIRST_LAUNCHES * self.seconds

    def affords(self, costlier: int, *, is_search: bool) -> bool:
        """`costlier` kernels have yet to be searched, and come first."""
        searches = costlier + is_search if costlier else 0
        return self.spent + searches * self._search_seconds < _FOR_NEW_SIZES * self.seconds

    @contextlib.contextmanager
    def spending(self) -> Iterator[None]:
        began = time.monotonic()
        try:
            yield
        finally:
            self.spent += time.monotonic() - began

    def note_search(self, seconds: float) -> None:
        self._searches.append(seconds)
