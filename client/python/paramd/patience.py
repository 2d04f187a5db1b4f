"""A program asks many questions, and a stuck daemon must cost it one timeout, not one for each."""

from __future__ import annotations

import contextlib
import functools
import time
from collections.abc import Iterator

from paramd.client import Client
from paramd.library import Error, ErrorCode
from paramd.settings import settings

_PAUSE_SECONDS = 60
_paused_until = 0.0


@functools.cache
def shared_client(timeouts: int = 1) -> Client:
    return Client(timeout=timeouts * settings().timeout)


@contextlib.contextmanager
def asking() -> Iterator[None]:
    """Goes around each exchange. For a while after a timeout, it raises at once."""
    global _paused_until
    if time.monotonic() < _paused_until:
        raise Error("the daemon was not answering", ErrorCode.TIMEOUT)
    try:
        yield
    except Error as error:
        if error.code is ErrorCode.TIMEOUT:
            _paused_until = time.monotonic() + _PAUSE_SECONDS
        raise
