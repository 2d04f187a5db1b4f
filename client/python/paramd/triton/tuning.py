"""Tunes one key: compiles the configs, times them, and checks their outputs against each other."""

from __future__ import annotations

import math
import time
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any

import torch

from paramd.autotune import Outcome, Verdict
from paramd.triton.compare import Comparer
from paramd.triton.launch import Launch
from paramd.triton.outputs import CannotCheck, Outputs
from paramd.triton.settings import log
from paramd.triton.stack_limit import keeping_stack_limit
from paramd.triton.vote import Vote

_FINALISTS = 3
_NO_MEMORY = "too little memory for copies of its outputs"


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


def _check(
    launch: Launch, configs: dict[int, Any], outputs: Outputs
) -> tuple[dict[int, Verdict], str | None]:
    if len(configs) < 2:
        return {}, "there is no other config to compare with"
    if outputs.spare_copies < 2:
        return {}, _NO_MEMORY
    vote = Vote(Comparer(launch, outputs), configs, outputs.spare_copies)
    try:
        for index, config in configs.items():
            outputs.prepare_check()
            with launch.hooks(config):
                launch.run(config)
                vote.add(index, outputs.copy())
        return vote.decide()
    except torch.cuda.OutOfMemoryError:
        return {}, _NO_MEMORY


def _save_outputs(launch: Launch) -> tuple[Outputs | None, str | None]:
    try:
        return Outputs(launch), None
    except CannotCheck as reason:
        return None, str(reason)
    except torch.cuda.OutOfMemoryError:
        return None, _NO_MEMORY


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


def _measure(launch: Launch, configs: dict[int, Any], outputs: Outputs | None) -> Result:
    def time_config(index: int, briefly: bool = False) -> float:
        if outputs:
            outputs.restore()
        return max(launch.time(configs[index], briefly=briefly), 0)

    # Timing every config in full takes half as long as compiling them all in parallel.
    is_screened = len(configs) > 2 * _FINALISTS and not launch.is_interpreted
    times = {index: time_config(index, is_screened) for index in configs}
    working = {index: config for index, config in configs.items() if math.isfinite(times[index])}
    verdicts, note = _check(launch, working, outputs) if outputs else ({}, None)
    if is_screened:
        retime_fastest(times, (i for i in working if verdicts.get(i) != Verdict.WRONG), time_config)

    outcomes = dict.fromkeys(configs, Outcome(Verdict.FAILED, None))
    for index, ms in times.items():
        if math.isfinite(ms):
            outcomes[index] = Outcome(verdicts.get(index, Verdict.UNCHECKED), ms)
    return Result(outcomes, note)


def tune(launch: Launch, configs: dict[int, Any]) -> Result:
    """`configs` are by their index in the question. The outputs are left as they were found."""
    log(f"{launch.name}: tuning {len(configs)} configs")
    began = time.monotonic()
    launch.reset_accumulators(next(iter(configs.values())))
    outputs, obstacle = _save_outputs(launch)
    try:
        launch.compile_in_parallel(list(configs.values()))
        compiled = time.monotonic()
        with keeping_stack_limit():
            measured = _measure(launch, configs, outputs)
    finally:
        if outputs:
            outputs.restore()

    result = Result(measured.outcomes, obstacle or measured.note)
    log(
        f"{launch.name}: compiled in {compiled - began:.1f} s, timed and checked in "
        f"{time.monotonic() - compiled:.1f} s"
    )
    if result.note:
        log(f"{launch.name}: unchecked: {result.note}")
    for index, outcome in result.outcomes.items():
        if outcome.verdict is Verdict.WRONG:
            log(f"{launch.name}: wrong outputs from {configs[index]}")
    return result
