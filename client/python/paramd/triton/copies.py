"""Private copies of a launch's tensors.

Whole storages are copied, since a kernel may go beyond the view that it was given. Those that
overlap do so in the copy too, and each keeps its alignment.
"""

from __future__ import annotations

import copy
from collections.abc import Iterable
from typing import Any

import torch

from paramd.triton.private_memory import CannotCheck, PrivateMemory
from paramd.triton.reach import tensor_of

# A kernel that reads a little too far is harmless in PyTorch's large segments. It must be here too.
_MARGIN = 8 * 2**20
_GAP = 2**16
_ALIGNMENT = 256


def span_of(tensor: Any) -> tuple[int, int]:
    """The addresses of its storage."""
    storage = tensor.untyped_storage()
    return storage.data_ptr(), storage.data_ptr() + storage.nbytes()


def _view(storage: Any, dtype: Any, *layout: Any) -> Any:
    return torch.empty(0, dtype=dtype, device=storage.device).set_(storage, *layout)


def overlap(one: Any, other: Any) -> bool:
    """Whether their storages do."""
    return max(span_of(one)[0], span_of(other)[0]) < min(span_of(one)[1], span_of(other)[1])


class Copies:
    def __init__(
        self,
        tensors: Iterable[Any],
        overshoot: int,
        memory: PrivateMemory,
        shared: Iterable[Any] = (),
    ) -> None:
        """`overshoot` bytes after the copies are the kernel's too. Of `shared`, those that are not
        among `tensors` are used in place."""
        self._originals = {}
        for tensor in tensors:
            offset = tensor.storage_offset() * tensor.element_size()
            if tensor.numel() and tensor.data_ptr() != span_of(tensor)[0] + offset:
                raise CannotCheck(f"a {type(tensor).__name__} does not point into its storage")
            self._originals[span_of(tensor)] = tensor.untyped_storage()

        self._shared = set(map(span_of, shared)) - self._originals.keys()

        shifts, shift, size, covered = {}, 0, _MARGIN, -1
        for begin, end in sorted(self._originals):
            if begin >= covered:
                size += _GAP + (begin - size - _GAP) % _ALIGNMENT
                shift, covered = size - begin, begin
            memory.charge(max(end - covered, 0))
            covered = max(covered, end)
            shifts[begin, end], size = shift, covered + shift
        memory.charge(overshoot)
        block = memory.allocate(size + overshoot + _MARGIN).zero_().untyped_storage()
        self._copies = {span: block[span[0] + s : span[1] + s] for span, s in shifts.items()}
        self.refresh()

    def refresh(self) -> None:
        for span, original in self._originals.items():
            _view(self._copies[span], torch.uint8).copy_(_view(original, torch.uint8))

    def whole(self, tensor: Any, dtype: Any) -> Any:
        """The copy of a tensor's storage, as one row of this type."""
        return _view(self._copies[span_of(tensor)], dtype)

    def substitute(self, argument: Any) -> Any:
        """The same argument, on the copies."""
        if isinstance(argument, (tuple, list)):
            items = [self.substitute(item) for item in argument]
            return getattr(argument, "_make", type(argument))(items)
        tensor = tensor_of(argument)
        if tensor is None or span_of(tensor) in self._shared:
            return argument
        if span_of(tensor) not in self._copies:
            raise CannotCheck("a hook or a heuristic gives it a tensor of its own")
        layout = tensor.storage_offset(), tensor.shape, tensor.stride()
        replacement = _view(self._copies[span_of(tensor)], tensor.dtype, *layout)
        if tensor is argument:
            return replacement
        wrapper = copy.copy(argument)
        wrapper.base = replacement
        return wrapper
