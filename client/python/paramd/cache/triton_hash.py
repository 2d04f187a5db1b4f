"""The hash of Triton's own files, which is part of each of its keys.

Every process reads 400 MB to compute it, even one that then finds all its kernels in a folder.
"""

from __future__ import annotations

import functools
import os
from typing import Any

import triton

from paramd.cache.entry import TRITON, Entry, harmless
from paramd.wrapping import wrap

_NAME = "hash"


def _files() -> list[object]:
    """No program can set a file's ctime, so any change to a file shows here."""
    found = []
    for folder, subfolders, names in os.walk(triton.__path__[0], followlinks=True):
        subfolders[:] = set(subfolders) - {"__pycache__", "include"}
        for name in names:
            if name.endswith((".py", ".so")):
                status = os.stat(path := os.path.join(folder, name))
                times = status.st_mtime_ns, status.st_ctime_ns
                found.append((path, status.st_ino, status.st_size, *times))
    return [triton.__version__, *sorted(found)]


@harmless(TRITON)
def _look_up() -> tuple[Entry, list[object], bytes | None]:
    files = _files()
    entry = Entry(TRITON, "hash of Triton's files", *files)
    if content := entry.fetch().get(_NAME):
        entry.count_as_served()
    return entry, files, content


@harmless(TRITON)
def _store(entry: Entry, files: list[object], key: str) -> None:
    if _files() == files:
        entry.store({_NAME: key.encode()})


@functools.cache
def _triton_key(original: Any) -> str:
    entry, files, content = _look_up() or (None, None, None)
    if content:
        return content.decode()
    key = str(original())
    if entry:
        _store(entry, files, key)
    return key


def attach(module: Any) -> None:
    if hasattr(module.runtime.cache, "triton_key"):  # since Triton 3.5
        for home in (module.runtime.cache, module.runtime.autotuner):
            wrap(home, "triton_key", _triton_key)
