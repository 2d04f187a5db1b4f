"""The daemon's launch records. It weighs the evidence, and we only measure and apply."""

from __future__ import annotations

import ctypes
import dataclasses
import functools
import json
from collections.abc import Iterable, Mapping
from typing import Any

from paramd.autotune import Identity
from paramd.launches.setting import Setting
from paramd.library import Error, ErrorCode, load
from paramd.patience import asking, shared_client
from paramd.settings import Tuning, program_name


def _exchange(function: Any, request: dict[str, Any]) -> Any:
    reply = ctypes.c_char_p()
    text = json.dumps({name: value for name, value in request.items() if value is not None})
    try:
        with asking():
            code = function(shared_client().handle, text.encode(), ctypes.byref(reply))
            if code < 0:
                reason = reply.value or load().paramd_strerror(code)
                raise Error(reason.decode(errors="replace"), ErrorCode(code))
        return json.loads(reply.value or b"")
    finally:
        load().paramd_launch_free(reply)


@functools.cache
def winners(device: str, kernel: str) -> list[dict[str, Any]]:
    """Each has a "source", "sizes" and a "setting"."""
    return list(_exchange(load().paramd_launch_winners, {"device": device, "kernel": kernel}))


@dataclasses.dataclass(frozen=True)
class Outcome:
    verdict: str  # passed, rounded, wrong, failed or crashed
    ms: float | None = None


@dataclasses.dataclass(frozen=True)
class Standing:
    samples: int
    contenders: list[Setting]
    forbidden: set[Setting]
    winner: Setting | None
    gain: float


@dataclasses.dataclass(frozen=True)
class Record:
    """The caller's record for the launches of one kernel that are alike."""

    identity: Identity
    own: Setting
    tuning: Tuning

    def _send(self, **fields: Any) -> Standing:
        request = {
            **dataclasses.asdict(self.identity),
            "own": self.own.options,
            "tuning": self.tuning.name,
            "rounding": self.tuning.allows_rounding,
            "program": program_name(),
        }
        reply = _exchange(load().paramd_launch_evidence, {**request, **fields})
        return Standing(
            reply["samples"],
            list(map(Setting.of, reply["contenders"])),
            set(map(Setting.of, reply["forbidden"])),
            Setting.of(reply["winner"]) if "winner" in reply else None,
            reply.get("gain", 1),
        )

    def ask(self, candidates: Iterable[Setting] = ()) -> Standing:
        return self._send(candidates=[setting.options for setting in candidates])

    def add_time(self, ms: float, count: int, note: str | None) -> None:
        self._send(ms=ms, count=count, note=note)

    def add_outcomes(self, outcomes: Mapping[Setting, Outcome], own_ms: float | None) -> Standing:
        """Without `own_ms` they are no sample."""
        listed = [
            {"setting": setting.options, "verdict": outcome.verdict}
            | ({} if outcome.ms is None else {"ms": outcome.ms})
            for setting, outcome in outcomes.items()
        ]
        return self._send(outcomes=listed, own_ms=own_ms)
