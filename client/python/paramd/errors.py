"""Tells the program's own errors from the adapter's. Only the adapter's may be swallowed."""

from __future__ import annotations

import signal
import traceback


def raise_if_programs(error: BaseException) -> None:
    """Those come out of Triton's timing, or out of a signal handler, as with a time limit."""
    handlers = (signal.getsignal(number) for number in signal.valid_signals())
    codes = [getattr(getattr(each, "func", each), "__code__", None) for each in handlers]
    for frame, _ in traceback.walk_tb(error.__traceback__):
        place = frame.f_globals.get("__name__"), frame.f_code.co_name
        if frame.f_code in codes or place == ("triton.runtime.autotuner", "_bench"):
            raise error
