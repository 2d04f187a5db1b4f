"""Tells `paramctl run --summary` what the adapters did. The format is in summary_file.h."""

from __future__ import annotations

import contextlib
import os
import struct

_ENTRY = struct.Struct("=qq32s32s216s216s")

# Read once, as the program may clear its environment.
_PATH, _, _NAME = os.environ.get("PARAMD_SUMMARY", "").partition(" ")


def note(
    library: str, outcome: str, detail: str = "", seconds: float = 0, *, subject: str = ""
) -> None:
    """Counts one event, which saved `seconds`. It never raises.

    The summary has a row for each library, outcome and detail, and lists the commonest subjects,
    such as kernels' names, under it.
    """
    if not _NAME:
        return
    texts = (text.encode(errors="replace") for text in (library, outcome, detail, subject))
    with contextlib.suppress(OSError, OverflowError, ValueError, struct.error):
        # On another node, or after the run, the path may lead to some other file.
        if _NAME in os.readlink(_PATH):
            descriptor = os.open(_PATH, os.O_WRONLY | os.O_APPEND)
            try:
                os.write(descriptor, _ENTRY.pack(1, round(seconds * 1e9), *texts))
            finally:
                os.close(descriptor)
