"""Repeats one of the program's launches with other settings, to check them and to time them.

What the kernel may write is copied. What it only reads stays in place, as it may be most of the
GPU's memory.
"""

from __future__ import annotations

import dataclasses
from typing import Any

import triton

from paramd.launches.kernel import Kernel
from paramd.launches.sizes import FIRST_ARGUMENT, FUNCTION
from paramd.triton.compare import Comparer
from paramd.triton.copies import Copies, overlap
from paramd.triton.footprint import Footprint
from paramd.triton.leeway import leeway_between_runs
from paramd.triton.private_memory import CannotCheck, PrivateMemory

_REPEATS = 3  # to see whether a setting agrees with itself
_FLUSH_FACTOR = 4  # times the L2 cache
_LEAD_CYCLES = 200_000  # for each timed launch, so that the GPU never waits for Python


def gpu() -> Any:
    """torch.cuda, unless the driver is another."""
    return triton.runtime.driver.active.get_device_interface()


class Bench:
    def __init__(
        self, kernel: Kernel, call: tuple[Any, ...], footprint: Footprint, memory: PrivateMemory
    ) -> None:
        copied = [t for t in footprint.tensors if any(overlap(t, w) for w in footprint.written)]
        copies = Copies(copied, footprint.overshoot, memory, shared=footprint.tensors)
        arguments = list(call[FIRST_ARGUMENT:])
        self._call = call[:FUNCTION], copies.substitute(arguments)
        self._kernel = kernel
        self._memory = memory
        self._outputs = footprint.outputs(copies, memory, arguments)
        self._comparer = Comparer(memory, max(len(output.bits) for output in self._outputs))
        cache = gpu().get_device_properties(gpu().current_device()).L2_cache_size
        self._flushed = memory.allocate(_FLUSH_FACTOR * cache)
        self._spares: dict[int, Any] = {}

        # Memory that is being reused may hold the right result already.
        for output in self._outputs:
            if not output.is_read:
                self._comparer.plant_decoys(output)
        self._run(kernel.compiled)
        self._expected = [self._comparer.describe(o, memory.clone(o.bits)) for o in self._outputs]
        if not any(result.telling for result in self._expected):
            raise CannotCheck("its outputs were only zeros and NaNs, or did not change")
        self._varying = self._find_varying()

    def _launch(self, variant: Any) -> None:
        head, arguments = self._call
        launcher = self._kernel.launcher if variant is self._kernel.compiled else variant.run
        launcher(*head, variant.function, variant.packed_metadata, None, None, None, *arguments)

    def _run(self, variant: Any) -> None:
        for output in self._outputs:
            output.bits.copy_(output.start)
        self._launch(variant)

    def _differing(self) -> set[int]:
        pairs = enumerate(zip(self._outputs, self._expected))
        return {i for i, (o, e) in pairs if not self._comparer.are_identical(o.bits, e.bits)}

    def _is_within_noise(self, index: int) -> bool:
        output = self._outputs[index]
        strict = dataclasses.replace(output, leeway=leeway_between_runs(output.dtype))
        return self._comparer.agree(strict, output.bits, self._expected[index])

    def _find_varying(self) -> set[int]:
        """The outputs whose last bits differ from run to run anyway, as atomic sums do."""
        varying: set[int] = set()
        for _ in range(_REPEATS):
            self._run(self._kernel.compiled)
            varying |= self._differing()
            if not all(map(self._is_within_noise, varying)):
                raise CannotCheck("its outputs differ from run to run")
        return varying

    def check(self, variant: Any) -> str:
        """Its verdict after one run."""
        self._run(variant)
        other = [
            i for i in self._differing() if not (i in self._varying and self._is_within_noise(i))
        ]
        pairs = ((self._outputs[i], self._expected[i]) for i in other)
        if not all(self._comparer.agree(o, o.bits, expected) for o, expected in pairs):
            return "wrong"
        return "rounded" if other else "passed"

    def is_steady(self, variant: Any, verdict: str) -> bool:
        """Whether it agrees with itself over repeated runs."""
        if verdict == "passed":
            return all(self.check(variant) == verdict for _ in range(_REPEATS))
        self._run(variant)
        steady = {i: o.bits for i, o in enumerate(self._outputs) if i not in self._varying}
        for index, bits in steady.items():
            if index not in self._spares:
                self._spares[index] = self._memory.clone(bits)
            self._spares[index].copy_(bits)
        return all(
            self.check(variant) != "wrong"
            and all(self._comparer.are_identical(b, self._spares[i]) for i, b in steady.items())
            for _ in range(_REPEATS)
        )

    def time(self, variant: Any, repeats: int, *, is_cold: bool) -> list[float]:
        """Milliseconds for each launch. A cold one finds none of its inputs in the cache."""
        events = [[gpu().Event(enable_timing=True) for _ in range(2)] for _ in range(repeats)]
        gpu()._sleep(_LEAD_CYCLES * repeats)
        for start, end in events:
            for output in self._outputs:
                if output.is_read:
                    output.bits.copy_(output.start)
            if is_cold:
                self._flushed.zero_()
            start.record()
            self._launch(variant)
            end.record()
        gpu().synchronize()
        return [start.elapsed_time(end) for start, end in events]
