"""The adapter for Triton's autotuner. `paramctl run` enables it; a program can call `enable()`."""

from __future__ import annotations

from collections.abc import Callable

from paramd import launches
from paramd.library import load
from paramd.settings import Mode, log, settings, warn
from paramd.triton import hooks, outcomes

__all__ = ["enable"]

# The hooks depend on private parts of the autotuner.
SUPPORTED_VERSIONS = ("3.2", "3.3", "3.4", "3.5", "3.6", "3.7", "3.8", "3.9")


def is_supported(version: str) -> bool:
    return ".".join(version.split(".")[:2]) in SUPPORTED_VERSIONS


def _step_aside(reason: str, tell: Callable[[str], None]) -> bool:
    tell(f"Triton tunes alone: {reason}")
    outcomes.count("left alone", reason)
    return False


def try_enabling(tell: Callable[[str], None] = log) -> bool:
    """Like `enable`, but quiet by default, since the program has not asked for the adapter."""
    try:
        if settings().mode is Mode.OFF:
            return _step_aside("PARAMD_DISABLE is set", log)
        import triton

        if not is_supported(triton.__version__):
            return _step_aside(f"its version {triton.__version__} is not supported", tell)
        load()
        hooks.install(triton.runtime.Autotuner)
        launches.install(triton)
    except Exception as error:
        return _step_aside(str(error), tell)
    return True


def enable() -> bool:
    """Hooks every autotuner, also those that exist already. Returns whether the adapter is on.

    It never raises, and gives the reason for a failure on standard error. Without a daemon, the
    hooks leave all the work to Triton.
    """
    return try_enabling(warn)
