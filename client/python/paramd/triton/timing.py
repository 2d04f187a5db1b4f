"""Times configs with Triton's own method, on the program's tensors, as its autotuner would."""

from __future__ import annotations

import copy
import functools
import math
from collections.abc import Callable, Iterable, Mapping
from typing import Any

import triton
import triton.testing

from paramd.triton.launch import Launch

_FINALISTS = 3
_CLOSE = 1.1  # a brief time within this factor of the best may still win


def is_number(timing: Any) -> bool:
    return not isinstance(timing, (list, tuple))


def median(timing: Any) -> float:
    """Milliseconds, or infinity for a config that cannot run."""
    return float(timing if is_number(timing) else timing[0])


def retime_fastest(
    times: Mapping[int, float], rivals: Iterable[int], time_fully: Callable[[int], float]
) -> None:
    """`times` are brief ones. Times the closest rivals fully, and more until one is the fastest."""
    ranked, best = sorted(rivals, key=times.__getitem__), math.inf
    for place, index in enumerate(ranked):
        is_finalist = place < _FINALISTS and times[index] <= _CLOSE * times[ranked[0]]
        if not is_finalist and times[index] > best:
            return
        best = min(best, time_fully(index))


def favouring(
    choice: int,
    count: int,
    times: Mapping[int, float],
    measured: Mapping[int, Any],
    *,
    is_scalar: bool,
) -> list[Any]:
    """Timings from which Triton takes `choice`. It takes the first of the least, so any that would
    beat it becomes infinite. If none would, the timer's own results are given as they came."""
    ranks = [(times.get(index, math.inf), index) for index in range(count)]
    shown = [ms if (ms, index) >= ranks[choice] else math.inf for ms, index in ranks]
    own = [measured[index] for index in range(count) if index in measured]
    is_comparable = len(set(map(is_number, own))) == 1 and list(map(median, own)) == shown
    if is_comparable and min(range(count), key=own.__getitem__) == choice:
        return own
    return [ms if is_scalar else [ms] * 3 for ms in shown]


class Timer:
    def __init__(self, launch: Launch, bench: Callable[..., Any]) -> None:
        """`bench` is the autotuner's `_bench`, without our hook."""
        self.launch = launch
        self._bench = bench

    def await_device(self) -> None:
        """Triton's timer would wait too. Queued work may be a receive from another rank, which must
        not be kept waiting for our claim."""
        if self.launch.has_tritons_timer:
            triton.runtime.driver.active.get_device_interface().synchronize()

    def time_all(
        self, configs: Mapping[int, Any], rivals: Iterable[int], progress: Callable[[], None]
    ) -> dict[int, Any]:
        """Each config's timing. Only `rivals` can win. A timer of the program's own is called just
        as Triton calls it. Triton's takes 125 ms, so a tenth of that picks out the finalists."""
        launch, timings = self.launch, {}

        def time_config(index: int, tuner: Any = launch.tuner) -> float:
            arguments = launch.positional.values()
            timings[index] = self._bench(tuner, *arguments, config=configs[index], **launch.kwargs)
            progress()
            return median(timings[index])

        if len(configs) < 2 or not launch.has_tritons_timer:
            for index in configs:
                time_config(index)
            return timings
        brief = copy.copy(launch.tuner)
        brief.do_bench = functools.partial(triton.testing.do_bench, warmup=2, rep=10)
        times = {index: time_config(index, brief) for index in configs}
        retime_fastest(times, (i for i in rivals if math.isfinite(times[i])), time_config)
        return timings
