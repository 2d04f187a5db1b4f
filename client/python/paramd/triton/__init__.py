"""The adapter for Triton's autotuner. `paramctl run` enables it; a program can call `enable()`."""

from __future__ import annotations

from paramd.triton import hooks
from paramd.triton.settings import Mode, log, settings

__all__ = ["enable"]

# The hooks depend on private parts of the autotuner.
SUPPORTED_VERSIONS = ("3.2", "3.3", "3.4", "3.5", "3.6", "3.7", "3.8", "3.9")


def enable() -> bool:
    """Hooks every autotuner, also those that exist already. Returns whether the adapter is on.

    It never raises. Without a daemon, the hooks leave all the work to Triton.
    """
    try:
        if settings().mode is Mode.OFF:
            return False
        import triton

        if ".".join(triton.__version__.split(".")[:2]) not in SUPPORTED_VERSIONS:
            log(f"Triton {triton.__version__} is not supported, so it tunes alone")
            return False
        hooks.install(triton.runtime.Autotuner)
    except Exception as error:
        log(f"Triton tunes alone: {error!r}")
        return False
    return True
