"""Names a kernel's module in a way that is the same in every process."""

from __future__ import annotations

import re
import sys
from pathlib import Path
from typing import Any

_HASH = re.compile(r"[_-]*(0x)?[0-9a-f]{8,}(?![0-9a-z])")


def _letters(text: str) -> str:
    return "".join(filter(str.isalnum, text))


def _module_name(member: Any) -> str:
    """The name of the module of a function or a class.

    A loader may give a package a private name, made from its path or a hash of that, so that two
    versions can be in one process. The part that depends on the path is left out.
    """
    name = str(member.__module__)
    if name in ("__main__", "__mp_main__"):  # multiprocessing has another name for the script
        return "__main__"
    scope = getattr(member, "__globals__", None) or getattr(sys.modules.get(name), "__dict__", {})
    file = Path(scope.get("__file__") or "")
    on_disk = [*file.parent.parts, *([] if file.stem == "__init__" else [file.stem])]
    parts = name.split(".")
    if not file.name or parts == on_disk[-len(parts) :]:
        return name
    if _letters("".join(on_disk[-3:])) in _letters(name):  # the path itself, with other separators
        return on_disk[-1]
    return ".".join(filter(None, (_HASH.sub("", part) for part in parts))) or on_disk[-1]


def stable_name(member: Any) -> str:
    """MODULE.NAME, for a function or a class."""
    return f"{_module_name(member)}.{member.__qualname__}"
