"""What the environment asks of the adapters. The CLBlast adapter reads its variables alike."""

from __future__ import annotations

import contextlib
import enum
import fnmatch
import functools
import math
import os
import sys
from dataclasses import dataclass


class Mode(enum.Enum):
    OFF = enum.auto()
    OBSERVE = enum.auto()
    APPLY = enum.auto()


@dataclass(frozen=True)
class Tuning:
    """What `paramctl tune` asks for."""

    name: str
    budget: float  # seconds
    allows_rounding: bool


@dataclass(frozen=True)
class Settings:
    mode: Mode
    uses_cache: bool
    is_verbose: bool
    timeout: float  # seconds, for the daemon to answer
    wait: float  # seconds, for another process to tune
    check_bytes: float
    skipped: tuple[str, ...]  # patterns of kernels' names
    tuning: Tuning | None

    def skips(self, kernel: str) -> bool:
        return any(fnmatch.fnmatchcase(kernel, p.removeprefix("triton/")) for p in self.skipped)


def warn(message: str) -> None:
    if sys.stderr:
        with contextlib.suppress(OSError, ValueError):
            sys.stderr.write(f"paramd: {message}\n")


def _is_set(name: str) -> bool:
    return os.environ.get(name, "") not in ("", "0")


def _number(name: str, default: float) -> float:
    text = os.environ.get(name)
    if not text:
        return default
    with contextlib.suppress(ValueError):
        if (number := float(text)) >= 0:
            return number
    if _is_set("PARAMD_VERBOSE"):
        warn(f"ignoring {name}={text!r}: expected a number, 0 or more")
    return default


def _mode() -> Mode:
    if _is_set("PARAMD_DISABLE"):
        return Mode.OFF
    # Every record is measured. A misspelt mode must not change more than was meant.
    is_applying = os.environ.get("PARAMD_MODE", "") in ("", "apply", "measured-only")
    return Mode.APPLY if is_applying else Mode.OBSERVE


def _tuning() -> Tuning | None:
    try:
        name, budget, rounding = os.environ.get("PARAMD_TUNE", "").split()
        return Tuning(name, float(budget), rounding == "1")
    except ValueError:
        return None


@functools.cache
def settings() -> Settings:
    return Settings(
        mode=_mode(),
        uses_cache=_mode() is Mode.APPLY and not _is_set("PARAMD_NO_CACHE"),
        is_verbose=_is_set("PARAMD_VERBOSE"),
        # Longer than CLBlast's: giving up on a slow daemon costs a whole tuning.
        timeout=_number("PARAMD_TIMEOUT_MS", 30_000 if _tuning() else 1000) / 1000,
        wait=_number("PARAMD_TRITON_WAIT", 300),
        check_bytes=_number("PARAMD_TRITON_CHECK_MIB", math.inf if _tuning() else 1024) * 2**20,
        skipped=tuple(os.environ.get("PARAMD_TRITON_SKIP", "").replace(",", " ").split()),
        tuning=_tuning(),
    )


def program_name() -> str:
    spec = getattr(sys.modules.get("__main__"), "__spec__", None)
    if spec:  # python -m
        return str(spec.name).removesuffix(".__main__")
    script = os.path.basename(sys.argv[0]) if sys.argv else ""
    return "python" if script in ("", "-", "-c") else script


def log(message: str) -> None:
    if settings().is_verbose:
        warn(message)
