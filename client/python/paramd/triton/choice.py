"""Decides one autotune miss: asks the daemon, and tunes if it has no answer."""

from __future__ import annotations

import contextlib
import fnmatch
import os
import sys
import time
from collections.abc import Iterator
from typing import Any

from paramd.autotune import Question
from paramd.library import Error, ErrorCode
from paramd.triton import identity
from paramd.triton.launch import Launch
from paramd.triton.settings import Mode, log, settings
from paramd.triton.tuning import tune

# A program has many keys, and a stuck daemon must not cost it a timeout for each.
_PAUSE_SECONDS = 60
_paused_until = 0.0


@contextlib.contextmanager
def _pausing_after_timeout() -> Iterator[None]:
    global _paused_until
    try:
        yield
    except Error as error:
        if error.code is ErrorCode.TIMEOUT:
            _paused_until = time.monotonic() + _PAUSE_SECONDS
        raise


def _program() -> str:
    spec = getattr(sys.modules.get("__main__"), "__spec__", None)
    if spec:  # python -m
        return str(spec.name).removesuffix(".__main__")
    script = os.path.basename(sys.argv[0]) if sys.argv else ""
    return "python" if script in ("", "-", "-c") else script


def _reason_to_leave(launch: Launch) -> str | None:
    if time.monotonic() < _paused_until:
        return "the daemon was not answering"
    patterns = [pattern.removeprefix("triton/") for pattern in settings().skipped]
    if any(fnmatch.fnmatchcase(launch.name, pattern) for pattern in patterns):
        return "PARAMD_TRITON_SKIP names it"
    if launch.source.may_communicate:
        return "it seems to communicate with other ranks, so it cannot run or wait alone"
    return None


def _tune_and_submit(launch: Launch, configs: list[Any], question: Question) -> int | None:
    began = time.monotonic()
    result = tune(launch, {index: configs[index] for index in question.to_try})
    try:
        question.submit(result.outcomes, time.monotonic() - began, result.note)
    except Error as error:
        log(f"the result was not recorded: {error}")
    return result.winner if question.choice is None else question.choice


def _ask_or_tune(launch: Launch, configs: list[Any]) -> tuple[int | None, str]:
    """The index of the chosen config, if there is one, and a word for how it was chosen."""
    question = Question(
        _program(), identity.of_launch(launch), identity.of_configs(configs), settings().timeout
    )
    with contextlib.closing(question), _pausing_after_timeout():
        if settings().mode is Mode.OBSERVE:
            question.observe()
            return None, "observed"
        question.ask(settings().wait)
        if question.choice is not None:
            return question.choice, "served"
        return _tune_and_submit(launch, configs, question), "tuned"


def choose(launch: Launch, configs: list[Any]) -> Any:
    """Returns one of `configs`, or None to leave the choice to Triton."""
    if reason := _reason_to_leave(launch):
        log(f"Triton tunes {launch.name} alone: {reason}")
        return None
    left = list(configs)
    while left:
        index, how = _ask_or_tune(launch, left)
        if index is None:
            break
        config = left.pop(index)
        if launch.fits(config):
            launch.reset_accumulators(config)
            log(f"{launch.name}: {how} {config}")
            return config
        log(f"{launch.name}: passed over {config}, which cannot run with these arguments")
    return None
