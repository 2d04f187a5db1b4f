"""Tunes one key: compiles the configs, and times them."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any

from paramd.autotune import Outcome, Verdict
from paramd.triton.launch import Launch
from paramd.triton.settings import log
from paramd.triton.stack_limit import keeping_stack_limit

_FINALISTS = 3


@dataclass(frozen=True)
class Result:
    outcomes: dict[int, Outcome]
    note: str | None  # why no config passed

    @property
    def winner(self) -> int | None:
        ranked = [
            (outcome.ms, index)
            for index, outcome in self.outcomes.items()
            if outcome.ms is not None and outcome.verdict is not Verdict.WRONG
        ]
        return min(ranked)[1] if ranked else None


def retime_fastest(
    times: dict[int, float], rivals: Iterable[int], time_fully: Callable[[int], float]
) -> None:
    """Replaces brief times with full ones, fastest first, until a full one is the fastest."""
    best = math.inf
    for place, index in enumerate(sorted(rivals, key=times.__getitem__)):
        if place >= _FINALISTS and times[index] > best:
            return
        times[index] = time_fully(index)
        best = min(best, times[index])


def _measure(launch: Launch, configs: dict[int, Any]) -> Result:
    def time_config(index: int, briefly: bool = False) -> float:
        return max(launch.time(configs[index], briefly=briefly), 0)

    # Timing every config in full takes half as long as compiling them all in parallel.
    is_screened = len(configs) > 2 * _FINALISTS and not launch.is_interpreted
    times = {index: time_config(index, is_screened) for index in configs}
    if is_screened:
        retime_fastest(times, (i for i in configs if math.isfinite(times[i])), time_config)

    outcomes = dict.fromkeys(configs, Outcome(Verdict.FAILED, None))
    for index, ms in times.items():
        if math.isfinite(ms):
            outcomes[index] = Outcome(Verdict.UNCHECKED, ms)
    return Result(outcomes, "the check is off")


def tune(launch: Launch, configs: dict[int, Any]) -> Result:
    """`configs` are by their index in the question."""
    log(f"{launch.name}: tuning {len(configs)} configs")
    launch.compile_in_parallel(list(configs.values()))
    with keeping_stack_limit():
        return _measure(launch, configs)
