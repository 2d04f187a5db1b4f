"""Memory for the check, within a budget.

On a GPU it comes straight from the driver. PyTorch's allocator would keep it afterwards, and count
it in the peak by which some servers size their caches.
"""

from __future__ import annotations

import ctypes
import gc
import traceback
import weakref
from collections.abc import Callable
from typing import Any, TypeVar

import torch

from paramd.settings import settings

_Result = TypeVar("_Result")

# Of the free memory. The rest is for the program's other threads, and the GPU's other programs.
_SHARE, _SHARE_WHILE_TUNING = 0.25, 0.75


class CannotCheck(Exception):
    """Its text is recorded as the reason."""


class _Block:
    """PyTorch keeps it alive for as long as any tensor uses its memory."""

    def __init__(self, address: int, size: int) -> None:
        self.__cuda_array_interface__ = {
            "shape": (size,),
            "typestr": "|u1",
            "data": (address, False),
            "version": 2,
        }


class PrivateMemory:
    def __init__(self, device: Any) -> None:
        self._device = device
        self._blocks: list[tuple[int, weakref.ref[_Block]]] = []
        self._left = settings().check_bytes
        if device.type == "cpu":
            return
        if device.type != "cuda" or not torch.version.cuda:
            raise CannotCheck("the check runs only on NVIDIA's GPUs")
        if device.index != torch.cuda.current_device():
            raise CannotCheck("its tensors are on another GPU")
        share = _SHARE_WHILE_TUNING if settings().tuning else _SHARE
        # This also gives the thread its context, which the driver needs.
        self._left = min(self._left, torch.cuda.mem_get_info(device)[0] * share)
        self._driver = ctypes.CDLL("libcuda.so.1")

    def charge(self, size: int) -> None:
        """Counts a copy against the budget."""
        self._left -= size
        if self._left < 0:
            raise CannotCheck("too little memory for copies of its tensors")

    def allocate(self, size: int) -> Any:
        """A tensor of bytes."""
        if self._device.type == "cpu":
            return torch.empty(size, dtype=torch.uint8, device="cpu")
        address = ctypes.c_uint64()
        if self._driver.cuMemAlloc_v2(ctypes.byref(address), ctypes.c_size_t(size)):
            raise CannotCheck("too little memory for copies of its tensors")
        block = _Block(address.value, size)
        self._blocks.append((address.value, weakref.ref(block)))
        return torch.as_tensor(block, device=self._device)

    def clone(self, bits: Any) -> Any:
        self.charge(bits.nbytes)
        return self.allocate(bits.nbytes).view(bits.dtype).copy_(bits)

    def lend(self, work: Callable[[PrivateMemory], _Result]) -> _Result:
        """Frees the memory afterwards, so the result must hold none of it."""
        try:
            return work(self)
        except BaseException as error:
            traceback.clear_frames(error.__traceback__)  # they hold the copies
            raise
        finally:
            self._release()

    def _release(self) -> None:
        """A finalizer could run during a later capture, and ruin it. So a block that the program
        has kept hold of is never freed."""
        if not self._blocks:
            return
        self._driver.cuStreamSynchronize(ctypes.c_void_p(torch.cuda.current_stream().cuda_stream))
        if any(block() for _, block in self._blocks):
            gc.collect()
        for address, block in self._blocks:
            if not block():
                self._driver.cuMemFree_v2(ctypes.c_uint64(address))
        self._blocks.clear()
