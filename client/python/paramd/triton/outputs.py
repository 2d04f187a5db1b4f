"""The tensors that a kernel may write: saved before tuning, and put back after it."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch

from paramd.triton.access import Access
from paramd.triton.launch import Launch
from paramd.triton.settings import settings

# For each size of element: an integer type, and bits that are a NaN and an unlikely integer.
_BITS = {
    1: (torch.uint8, 0x7F),
    2: (torch.int16, 0x7FFA),
    4: (torch.int32, 0x7FFA5A5A),
    8: (torch.int64, 0x7FFA5A5A5A5A5A5A),
}


class CannotCheck(Exception):
    """Its text is recorded as the reason."""


def tensors_in(argument: Any) -> Iterator[Any]:
    """Also those inside a tuple, a tensor descriptor or a reinterpreted tensor."""
    if isinstance(argument, (tuple, list)):
        for item in argument:
            yield from tensors_in(item)
    elif isinstance(argument, torch.Tensor):
        yield argument
    elif isinstance(getattr(argument, "base", None), torch.Tensor):
        yield argument.base


def _bits_of(tensor: Any) -> Any:
    """The same memory as integers. Autograd does not see writes to it."""
    sizes = [size if step else min(size, 1) for size, step in zip(tensor.shape, tensor.stride())]
    alias = torch.empty(0, dtype=_BITS[tensor.element_size()][0], device=tensor.device)
    return alias.set_(tensor.untyped_storage(), tensor.storage_offset(), sizes, tensor.stride())


def _flat_copy(bits: Any) -> Any:
    return bits.clone(memory_format=torch.contiguous_format).view(-1)


def _free_bytes(device: Any) -> int:
    if device.type == "cpu":
        available = re.search(r"MemAvailable: *(\d+)", Path("/proc/meminfo").read_text())
        return int(available[1]) * 1024 if available else 0
    memory = getattr(torch, device.type)
    cached = memory.memory_reserved(device) - memory.memory_allocated(device)
    return int(memory.mem_get_info(device)[0] + cached)


@dataclass
class Output:
    dtype: Any
    bits: Any
    saved: Any
    start: Any  # what each checked launch finds there

    @classmethod
    def save(cls, tensor: Any, is_read: bool) -> Output:
        bits = _bits_of(tensor)
        start = saved = _flat_copy(bits)
        # Memory that is being reused may hold the right result already, which would hide a config
        # that leaves it unwritten. Zeros stay, because a kernel may count on the program for those.
        if not is_read and saved.any():
            start = saved.new_full((1,), _BITS[tensor.element_size()][1]).expand(saved.numel())
        return cls(tensor.dtype, bits, saved, start)

    @property
    def is_filled(self) -> bool:
        return self.start is not self.saved

    def prepare_check(self) -> None:
        self.bits.copy_(self.start.view(self.bits.shape))


class Outputs:
    def __init__(self, launch: Launch) -> None:
        access = Access(launch.source.kernel, launch.arguments)
        read = {
            tensor.untyped_storage().data_ptr()
            for name in access.read
            for tensor in tensors_in(launch.arguments[name])
        }
        written = [
            tensor
            for name in sorted(access.written)
            for tensor in tensors_in(launch.arguments[name])
            if tensor.numel()
        ]
        if not written:
            raise CannotCheck("it writes to none of the tensors among its arguments")

        # Leave half of the free memory to the kernel, the timer and the node's other programs.
        room = min(_free_bytes(written[0].device) // 2, settings().check_bytes)
        size = sum(_bits_of(tensor).nbytes for tensor in written)
        self.spare_copies = int(room // size) - 1
        if self.spare_copies < 0:
            raise CannotCheck("too little memory for a copy of its outputs")
        self.each = [Output.save(t, t.untyped_storage().data_ptr() in read) for t in written]

    def restore(self) -> None:
        for output in self.each:
            output.bits.copy_(output.saved.view(output.bits.shape))

    def prepare_check(self) -> None:
        for output in self.each:
            output.prepare_check()

    def copy(self) -> list[Any]:
        return [_flat_copy(output.bits) for output in self.each]
