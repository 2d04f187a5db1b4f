"""Plays the part of the Triton adapter for launch records, without Triton."""

import json
from typing import Any

from autotuner import DEVICE, KERNEL, call
from harness import Daemon

Setting = dict[str, int]

OWN: Setting = {"num_warps": 4, "num_stages": 3}
WIDE: Setting = {"num_warps": 8, "num_stages": 3}
DEEP: Setting = {"num_warps": 4, "num_stages": 5}
TIGHT: Setting = {"num_warps": 4, "num_stages": 3, "maxnreg": 128}

KEYS = {
    "small": {"sizes": "small", "grid": "64x1x1", "BLOCK": 64, "N": 1024},
    "large": {"sizes": "large", "grid": "8192x1x1", "BLOCK": 64, "N": 5793},
    "rest": {"BLOCK": 64},
}
REQUEST = {
    "device": DEVICE,
    "kernel": KERNEL,
    "source": "c3d4",
    "library_version": "3.6.0",
    "own": OWN,
    "tuning": "first",
    "program": "app.py",
    "rounding": False,
}


def outcome(setting: Setting, ms: float | None = None, verdict: str = "passed") -> dict[str, Any]:
    return {"setting": setting, "verdict": verdict, **({} if ms is None else {"ms": ms})}


def report(daemon: Daemon, band: str = "small", user: int | None = None, **changes: Any) -> Any:
    request = json.dumps({**REQUEST, "key": KEYS[band], **changes})
    return json.loads(call(daemon, user, "launch_evidence", request=request))


def sample(daemon: Daemon, *outcomes: dict[str, Any], **changes: Any) -> Any:
    """One measured launch, which took 1 ms with the program's own setting."""
    return report(daemon, **{"own_ms": 1.0, "outcomes": outcomes, **changes})


def winners(daemon: Daemon, user: int | None = None, kernel: str = KERNEL) -> dict[str, Setting]:
    request = json.dumps({"device": DEVICE, "kernel": kernel})
    listed = json.loads(call(daemon, user, "launch_winners", request=request))
    return {each["sizes"]: each["setting"] for each in listed}
