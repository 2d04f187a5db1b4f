"""The launch options that may change, and the values that are worth a try."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any, NamedTuple

_WARPS = (1, 2, 4, 8, 16, 32)
_WARPS_FACTOR = 4
_STAGES = (1, 2, 3, 4)
_REGISTER_FILE = 65536
_REGISTER_LIMITS = (168, 128, 96, 80, 64, 56, 48, 40, 32)
_LIMITS_TRIED = 2


class Setting(NamedTuple):
    num_warps: int
    num_stages: int
    maxnreg: int | None

    @classmethod
    def of(cls, options: Mapping[str, Any]) -> Setting:
        return cls(options["num_warps"], options["num_stages"], options.get("maxnreg"))

    @property
    def options(self) -> dict[str, int]:
        return {name: value for name, value in self._asdict().items() if value is not None}

    def __str__(self) -> str:
        return ",".join(f"{name}={value}" for name, value in sorted(self.options.items()))

    def count_changes(self, other: Setting) -> int:
        return sum(ours != theirs for ours, theirs in zip(self, other))

    def neighbours(self, *, has_loops: bool) -> list[Setting]:
        """Stages only matter to a loop."""
        low, high = self.num_warps / _WARPS_FACTOR, self.num_warps * _WARPS_FACTOR
        return [
            self._replace(num_warps=warps, num_stages=stages)
            for warps in _WARPS
            if low <= warps <= high
            for stages in sorted({self.num_stages, *(_STAGES if has_loops else ())})
        ]

    def with_fewer_registers(self, registers: int) -> list[Setting]:
        """The highest limits with which more blocks fit on a multiprocessor."""

        def blocks(limit: int) -> int:
            return _REGISTER_FILE // (32 * self.num_warps * -(-limit // 8) * 8)

        highest = {blocks(limit): limit for limit in reversed(_REGISTER_LIMITS)}
        limits = [highest[fit] for fit in sorted(highest) if fit > blocks(max(registers, 1))]
        return [self._replace(maxnreg=limit) for limit in limits[:_LIMITS_TRIED]]
