"""Tunes one key: compiles the configs, checks their outputs against each other, and times them."""

from __future__ import annotations

import math
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

from paramd.autotune import Outcome, Verdict
from paramd.settings import log
from paramd.triton.check import check
from paramd.triton.compiling import compile_in_parallel
from paramd.triton.isolation import outside_modes
from paramd.triton.stack_limit import keeping_stack_limit
from paramd.triton.timing import Timer, median


@dataclass(frozen=True)
class Result:
    outcomes: dict[int, Outcome]
    measured: dict[int, Any]  # the timings, as the timer gave them
    note: str | None  # why the winner did not pass
    is_inconclusive: bool

    @property
    def times(self) -> dict[int, float]:
        """Those of the configs that can win."""
        return {
            index: outcome.ms
            for index, outcome in self.outcomes.items()
            if outcome.ms is not None and outcome.verdict is not Verdict.WRONG
        }

    @property
    def winner(self) -> int | None:
        ranks = [(ms, index) for index, ms in self.times.items()]
        return min(ranks)[1] if ranks else None


def _outcomes(times: Mapping[int, float], verdicts: Mapping[int, Verdict]) -> dict[int, Outcome]:
    """The daemon prefers a config that passed to one that did not. That is no reason to overrule
    Triton, so no config passes behind a faster one that is unchecked."""
    outcomes, may_pass = {}, True
    for index in sorted(times, key=times.__getitem__):
        verdict = verdicts.get(index, Verdict.UNCHECKED)
        may_pass &= verdict is not Verdict.UNCHECKED
        if not math.isfinite(times[index]):
            outcomes[index] = Outcome(Verdict.FAILED, None)
        elif verdict is Verdict.PASSED and not may_pass:
            outcomes[index] = Outcome(Verdict.UNCHECKED, times[index])
        else:
            outcomes[index] = Outcome(verdict, times[index])
    return outcomes


def tune(
    timer: Timer,
    configs: Mapping[int, Any],
    recorded: Mapping[int, float],
    progress: Callable[[], None],
) -> Result:
    """`configs` are by their index in the question. With `recorded` times, it only checks."""
    launch = timer.launch
    log(f"{launch.name}: {'checking' if recorded else 'tuning'} {len(configs)} configs")
    began = time.monotonic()
    with outside_modes():
        compile_in_parallel(launch, configs.values(), progress)
    compiled = time.monotonic()
    with keeping_stack_limit():
        # The check comes first, since timing leaves every config's writes in the outputs.
        findings = check(launch, configs, progress)
        checked = time.monotonic()
        rivals = [i for i in configs if findings.verdicts.get(i) is not Verdict.WRONG]
        measured = {} if recorded else timer.time_all(configs, rivals, progress)
    times = {i: median(measured[i]) if measured else recorded.get(i, math.inf) for i in configs}
    if not all(ms >= 0 for ms in times.values()):
        raise ValueError("its timer gives a negative number or a NaN, which cannot be recorded")

    outcomes = _outcomes(times, findings.verdicts)
    has_passed = any(outcome.verdict is Verdict.PASSED for outcome in outcomes.values())
    note = None if has_passed else findings.note
    log(
        f"{launch.name}: compiled in {compiled - began:.2f} s, checked in "
        f"{checked - compiled:.2f} s, timed in {time.monotonic() - checked:.2f} s"
    )
    if note:
        is_disputed = Verdict.DISPUTED in findings.verdicts.values()
        log(f"{launch.name}: {'disputed' if is_disputed else 'unchecked'}: {note}")
    for index, outcome in outcomes.items():
        if outcome.verdict is Verdict.WRONG:
            log(f"{launch.name}: wrong outputs from {configs[index]}")
    return Result(outcomes, measured, note, findings.is_inconclusive)
