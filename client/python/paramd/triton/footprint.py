"""The tensors that a launch may read and write, for those who repeat it on private copies."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from paramd.triton.access import Access
from paramd.triton.compare import BITS, Output
from paramd.triton.copies import Copies, overlap, span_of
from paramd.triton.leeway import leeway_of
from paramd.triton.private_memory import CannotCheck, PrivateMemory
from paramd.triton.reach import require_contained, tensors_in
from paramd.triton.source import Source


class Footprint:
    def __init__(self, source: Source, arguments: Mapping[str, Any]) -> None:
        self._source = source
        access = Access(source.kernel, arguments)
        self.tensors = tensors_in(list(arguments.values()))
        self._read, self.written = (
            [t for t in tensors_in([arguments.get(n) for n in sorted(names)]) if t.numel()]
            for names in (access.read, access.written)
        )
        if len({tensor.device for tensor in self.tensors}) > 1:
            raise CannotCheck("its tensors are on several devices")
        self.overshoot = require_contained(source, arguments, access)
        if not self.written:
            raise CannotCheck("it writes to none of the tensors among its arguments")

    def outputs(self, copies: Copies, memory: PrivateMemory, values: list[Any]) -> list[Output]:
        """`values` are all the arguments that it may get. Their types set the tolerance."""
        outputs = []
        for tensor in {span_of(tensor): tensor for tensor in self.written}.values():
            views = [other for other in self.written if overlap(tensor, other)]
            if any(other.dtype != tensor.dtype for other in views):
                raise CannotCheck("it may write to one buffer as several types")
            bits = copies.whole(tensor, BITS[tensor.element_size()][0])
            size = sum({view.data_ptr(): view.numel() for view in views}.values())
            is_read = any(overlap(tensor, other) for other in self._read)
            leeway = leeway_of(tensor.dtype, self._source, values)
            outputs.append(Output(tensor.dtype, leeway, size, is_read, bits, memory.clone(bits)))
        return outputs
