"""Makes sure that a kernel stays within its arguments, so that copies of those are all it needs."""

from __future__ import annotations

import numbers
from collections.abc import Iterator, Mapping
from typing import Any

import torch
import triton.language as tl

from paramd.triton.access import Access
from paramd.triton.private_memory import CannotCheck
from paramd.triton.source import Source

# These can turn a number, or the bytes of a tensor, into an address.
_ADDRESS_MAKERS = {
    "pointer_type",
    "pi32_t",
    "_experimental_descriptor_load",
    "_experimental_descriptor_store",
    "_experimental_reinterpret_tensor_descriptor",
}
_INDEX_TYPES = {"int32": torch.int32, "int64": torch.int64}
_SLACK = 2**16  # elements past a tensor's ends; the margins around the copies are wider


def _leaves(argument: Any) -> Iterator[Any]:
    if isinstance(argument, (tuple, list)):
        for item in argument:
            yield from _leaves(item)
    else:
        yield argument.value if isinstance(argument, tl.constexpr) else argument


def tensor_of(value: Any) -> Any:
    """The value, or the base of a tensor descriptor or of a reinterpreted tensor. Else None."""
    tensor = value if isinstance(value, torch.Tensor) else getattr(value, "base", None)
    if isinstance(tensor, torch.Tensor):
        return tensor
    parts = getattr(value, "__dict__", {}).values()
    has_address = hasattr(value, "data_ptr") or hasattr(value, "tma_desc_cpu_ptr")
    if has_address or any(isinstance(part, torch.Tensor) for part in parts):
        raise CannotCheck(f"an argument of type {type(value).__name__} cannot be copied")
    return None


def tensors_in(argument: Any) -> list[Any]:
    return [tensor for tensor in map(tensor_of, _leaves(argument)) if tensor is not None]


def _indices(arguments: Mapping[str, Any], access: Access) -> Iterator[int]:
    """The extremes of the integers that go into addresses."""
    for name, argument in arguments.items():
        if name in access.addressing:
            yield from (int(v) for v in _leaves(argument) if isinstance(v, numbers.Integral))
        if f"*{name}" not in access.addressing:
            continue
        for tensor in tensors_in(argument):
            signed = _INDEX_TYPES.get(str(tensor.dtype).removeprefix("torch.").removeprefix("u"))
            if signed and tensor.numel():
                yield from (int(tensor.view(signed).amin()), int(tensor.view(signed).amax()))


def require_contained(source: Source, arguments: Mapping[str, Any], access: Access) -> int:
    """Gives the bytes by which it may yet overshoot a tensor. An offset that could be an index
    could also lead to the tensor's neighbour."""
    values = list(arguments.values())
    has_pointer_type = any(isinstance(value, tl.pointer_type) for value in _leaves(values))
    if has_pointer_type or source.words & _ADDRESS_MAKERS:
        raise CannotCheck("it makes pointers, which may lead out of its arguments")
    if source.may_wait:
        raise CannotCheck("it waits for a value in memory, which may never reach a copy")
    sizes = [
        (tensor.untyped_storage().nbytes() // tensor.element_size(), tensor.element_size())
        for tensor in tensors_in(values)
    ]
    size, element = max(sizes, default=(0, 0))
    indices = [0, *_indices(arguments, access)]
    if min(indices) < -_SLACK or max(indices) > size + _SLACK:
        raise CannotCheck("an integer among its arguments may be an address outside its tensors")
    return max(indices) * element
