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

_HANG_SECONDS = 10
_HANG_FACTOR = 100  # times what the program's own setting takes


class Crash(BaseException):
    """No handler for ordinary errors may carry on, as the GPU is lost to this process."""


def _blame(record: Record, setting: Setting, what: str) -> str:
    record.add_outcomes({setting: Outcome("crashed")}, None)
    return f"{record.identity.kernel} {what} with {setting}, which will never be tried again"


def _give_up(record: Record, setting: Setting) -> None:
    try:
        warn(_blame(record, setting, "hung"))
        sys.stdout.flush()
    finally:
        os._exit(1)  # an orderly exit would wait for the GPU


@contextlib.contextmanager
def guarding(
    record: Record, setting: Setting, own_seconds: float, synchronize: Callable[[], None]
) -> Iterator[None]:
    """Goes around launches with this setting, which must be all that the GPU has to do."""
    seconds = _HANG_SECONDS + _HANG_FACTOR * own_seconds
    watchdog = threading.Timer(seconds, _give_up, (record, setting))
    watchdog.daemon = True
    watchdog.start()
    try:
        try:
            yield
        finally:
            try:
                synchronize()  # if only a launch was refused, the GPU is well
            except Exception as error:
                raise_if_programs(error)
                raise Crash(_blame(record, setting, "faulted the GPU")) from error
    finally:
        watchdog.cancel()
