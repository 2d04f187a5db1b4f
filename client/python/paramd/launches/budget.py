"""Shares the time for experiments between kernels, before all of them are known."""

from __future__ import annotations

import contextlib
import statistics
import time
from collections.abc import Iterator

from paramd.triton.compiling import cores

# The share that may have gone when a size gets its first sample, by its launches so far. It may
# never come again, but it may also be a warm-up, with the real work to follow. The last tenth is
# for trying winners at other lengths.
_SHARES = (1 / 3, 2 / 3, 2 / 3, 2 / 3, 0.9)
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

    @property
    def left_for_new_sizes(self) -> float:
        return _SHARES[-1] * self.seconds - self.spent

    def affords(self, launches: int, costlier: int, *, is_search: bool) -> bool:
        """`costlier` kernels have yet to be searched, and come first."""
        searches = costlier + is_search if costlier or not launches else 0
        share = _SHARES[min(launches, len(_SHARES) - 1)]
        return self.spent + searches * self._search_seconds < share * self.seconds

    @contextlib.contextmanager
    def spending(self) -> Iterator[None]:
        began = time.monotonic()
        try:
            yield
        finally:
            self.spent += time.monotonic() - began

    def note_search(self, seconds: float) -> None:
        self._searches.append(seconds)
