"""Decides one autotune miss: asks the daemon, and tunes if it has no answer."""

from __future__ import annotations

import contextlib
import math
import sys
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

from paramd.autotune import Question
from paramd.library import Error
from paramd.patience import asking
from paramd.settings import Mode, log, program_name, settings
from paramd.triton import identity, outcomes
from paramd.triton.host_code import HostCode
from paramd.triton.isolation import is_capturing, outside_modes
from paramd.triton.launch import Launch
from paramd.triton.timing import Timer, favouring, is_number, median

# Other processes stop waiting when this one has made no progress for so long.
_LEASE_SECONDS = 5

# Stands for a time that cannot be measured. If a library stores it, it beats no real one.
_UNKNOWN_MS = sys.float_info.max


def _renewing(question: Question) -> Callable[[], None]:
    """A function to call at each step of progress."""
    due = time.monotonic()

    def renew() -> None:
        nonlocal due
        if time.monotonic() >= due:
            try:
                question.renew()
                due = time.monotonic() + _LEASE_SECONDS / 20
            except Error:  # the claim went with the connection
                due = math.inf

    return renew


@dataclass(frozen=True)
class _Answer:
    """Its numbers are places in the list that was asked about."""

    how: str
    choice: int | None
    times: dict[int, float]
    measured: dict[int, Any]  # as the program's timer gave them
    is_scalar: bool  # that timer gives one number, and not three quantiles


def _tune_and_submit(timer: Timer, configs: list[Any], question: Question) -> _Answer:
    from paramd.triton.tuning import tune  # a program that is served need not load all that

    if question.choice is None:
        wanted, recorded = question.to_try, question.times
    else:  # a pin has left one config, and only its time is missing
        wanted, recorded = [question.choice], {}
    began = time.monotonic()
    result = tune(timer, {i: configs[i] for i in wanted}, recorded, _renewing(question))
    is_scalar = question.is_scalar or any(map(is_number, result.measured.values()))
    try:
        question.describe(is_inconclusive=result.is_inconclusive, is_scalar=is_scalar)
        question.submit(result.outcomes, time.monotonic() - began, result.note)
    except Error as error:
        log(f"the result was not recorded: {error}")
    how = "tuned" if result.measured else "checked again"
    if question.choice is not None and question.choice in question.times:
        return _Answer(how, question.choice, question.times, result.measured, is_scalar)
    return _Answer(how, result.winner, result.times, result.measured, is_scalar)


class Miss:
    """Lasts from pruning to the choice. It holds no tensors, as Triton may never ask for a time."""

    def __init__(self, launch: Launch, configs: list[Any], started: float) -> None:
        self._name = launch.name
        self._configs = list(configs)
        self._identity = identity.of_launch(launch)
        self._values = identity.of_configs(configs)
        self._started = started
        self._timings: list[tuple[Any, Any]] | None = None  # those that Triton has yet to ask for
        self.is_ruled = False  # by a pin or a ban

    @contextlib.contextmanager
    def _question(self, indices: list[int]) -> Iterator[Question]:
        values = [self._values[index] for index in indices]
        question = Question(program_name(), self._identity, values, settings().timeout)
        with asking(), contextlib.closing(question):
            yield question

    def observe(self) -> set[int]:
        """Counts the key in the daemon's usage, and gives the configs that are forbidden."""
        with self._question(list(range(len(self._configs)))) as question:
            question.observe()
            return question.forbidden

    def overrule_cache(self, tuner: Any, key: Any, benchmark: Callable[[], None]) -> bool:
        """Triton's cache has answered. Its choice stands, unless a pin or a ban forbids it.

        Returns whether `benchmark` had to run.
        """
        forbidden = self.observe()
        allowed = {str(c): c for i, c in enumerate(self._configs) if i not in forbidden}
        if str(tuner.cache[key]) in allowed:
            log(f"{self._name}: Triton's cache chose {tuner.cache[key]}")
            outcomes.count("left alone", "Triton's own cache had the choice", self._name)
            return False
        times = {str(config): median(timing) for config, timing in tuner.configs_timings.items()}
        best = min(allowed, key=times.__getitem__)
        if math.isfinite(times[best]):
            log(f"{self._name}: a pin or a ban forbids the choice of Triton's cache; using {best}")
            tuner.cache[key] = allowed[best]
            outcomes.count("served", "a pin or a ban overruled Triton's cache", self._name)
        elif not is_capturing():
            benchmark()
            return True
        else:
            outcomes.count("left alone", "a CUDA graph was being captured", self._name)
        return False

    def _ask_or_tune(self, timer: Timer, indices: list[int]) -> _Answer:
        with self._question(indices) as question:
            if is_capturing():
                question.ask(0)
                if question.choice is None:
                    raise RuntimeError("it has no record, and a CUDA graph is being captured")
                times = {question.choice: _UNKNOWN_MS, **question.times}
                self.is_ruled |= bool(question.forbidden)
                return _Answer("served", question.choice, times, {}, question.is_scalar)
            timer.await_device()
            question.set_lease(_LEASE_SECONDS)
            question.offer_recheck(self._started, is_thorough=bool(settings().tuning))
            question.ask(settings().wait)
            self.is_ruled |= bool(question.forbidden)
            if question.choice in question.times:
                return _Answer("served", question.choice, question.times, {}, question.is_scalar)
            return _tune_and_submit(timer, [self._configs[i] for i in indices], question)

    def _decide(self, timer: Timer) -> list[Any]:
        """A timing for each config, of which the chosen one's is the least."""
        left = list(range(len(self._configs)))
        while left:
            answer = self._ask_or_tune(timer, left)
            times = {left[at]: ms for at, ms in answer.times.items()}
            measured = {left[at]: timing for at, timing in answer.measured.items()}
            if answer.choice is None:  # none that was tried can run
                left = [index for index in left if measured and index not in measured]
                continue
            choice = left.pop(answer.choice)
            config = self._configs[choice]
            if math.isfinite(median(measured.get(choice, math.inf))) or timer.launch.fits(config):
                log(f"{self._name}: {answer.how} {config}")
                outcomes.count(answer.how, kernel=self._name)
                return favouring(
                    choice, len(self._configs), times, measured, is_scalar=answer.is_scalar
                )
            log(f"{self._name}: passed over {config}, which cannot run with these arguments")
        raise RuntimeError("no config can run")

    def timing(self, config: Any, tuner: Any, bench: Any, args: Any, kwargs: Any) -> Any:
        """What Triton's `_bench` should give for a config, or None if it is not one of ours."""
        if self._timings is None and any(listed is config for listed in self._configs):
            if HostCode([bench]).may_communicate:  # the program may have replaced it
                raise RuntimeError("its autotuner seems to communicate with other ranks")
            launch = Launch(tuner, dict(zip(tuner.arg_names, args)), kwargs)
            self._timings = list(zip(self._configs, self._decide(Timer(launch, bench))))
        timings = self._timings or []
        for at, (listed, _) in enumerate(timings):
            if listed is config:
                return timings.pop(at)[1]
        return None

    @property
    def is_over(self) -> bool:
        return self._timings == []


def _reason_to_leave(launch: Launch, configs: list[Any]) -> str | None:
    if settings().skips(launch.name):
        return "PARAMD_TRITON_SKIP names it"
    if launch.has_custom_autotuner:
        return "its autotuner prunes or times in a way of its own, or wraps another one"
    hooks = launch.hook_code(configs)
    if launch.may_communicate or hooks.may_communicate:
        return "it, its timer or a hook seems to communicate with other ranks"
    if hooks.keeps_state:
        return "a hook keeps state, and so may count on each call that Triton makes"
    if launch.has_timer_on_one_stream:
        return "its timer waits for only one stream"
    return None


def begin(
    tuner: Any,
    positional: dict[str, Any],
    kwargs: dict[str, Any],
    configs: list[Any],
    started: float,
) -> Miss | None:
    """None leaves the choice to Triton. `started` is the process's start, in Unix time."""
    with outside_modes():
        launch = Launch(tuner, positional, kwargs)
        if reason := _reason_to_leave(launch, configs):
            log(f"Triton tunes {launch.name} alone: {reason}")
            outcomes.count("left alone", reason, launch.name)
            return None
        miss = Miss(launch, configs, started)
    if settings().mode is Mode.OBSERVE:
        miss.observe()
        outcomes.count("left alone", "the mode is observe", launch.name)
        return None
    return miss
