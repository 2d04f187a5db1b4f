"""Records a setting that faults or hangs the GPU. Neither can be undone, so the program ends."""

from __future__ import annotations

import contextlib
import os
import sys
import threading
from collections.abc import Callable, Iterator

from paramd.errors import raise_if_programs
from paramd.launches.records import Outcome, Record
from paramd.launches.setting import Setting
from paramd.settings import warn

_TICK_SECONDS = 0.5
_HANG_SECONDS = 10
_HANG_FACTOR = 100  # times what the program's own setting takes


def _blame(record: Record, setting: Setting, what: str) -> None:
    warn(f"{record.identity.kernel} {what} with {setting}, so the program must end")
    record.add_outcomes({setting: Outcome("crashed")}, None)


def _watch(record: Record, setting: Setting, seconds: float, done: threading.Event) -> None:
    """It counts ticks, so that Ctrl-Z is not taken for a hang."""
    if any(done.wait(_TICK_SECONDS) for _ in range(round(seconds / _TICK_SECONDS))):
        return
    try:
        _blame(record, setting, "hung")
        sys.stdout.flush()
    finally:
        os._exit(1)  # an orderly exit would wait for the GPU


@contextlib.contextmanager
def guarding(
    record: Record, setting: Setting, own_seconds: float, synchronize: Callable[[], None]
) -> Iterator[None]:
    """Goes around launches with this setting, which must be all that the GPU has to do."""
    seconds = _HANG_SECONDS + _HANG_FACTOR * own_seconds
    done = threading.Event()
    threading.Thread(target=_watch, args=(record, setting, seconds, done), daemon=True).start()
    try:
        try:
            yield
        finally:
            try:
                synchronize()  # if only a launch was refused, the GPU is well
            except Exception as error:
                raise_if_programs(error)
                _blame(record, setting, "faulted the GPU")
                raise SystemExit(1) from None
    finally:
        done.set()
