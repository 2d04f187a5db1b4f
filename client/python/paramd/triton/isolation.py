"""Keeps the adapter's own work out of sight of whatever the program has PyTorch recording."""

from __future__ import annotations

import contextlib
from collections.abc import Iterator

import torch
from torch.utils._python_dispatch import _disable_current_modes


@contextlib.contextmanager
def outside_modes() -> Iterator[None]:
    """A mode may store what an operator gave, and replay it, as activation checkpointing does."""
    with torch._C.DisableTorchFunction(), _disable_current_modes():
        with torch._C._DisableFuncTorch(), torch.no_grad():
            yield


def is_capturing() -> bool:
    return bool(torch.cuda.is_initialized() and torch.cuda.is_current_stream_capturing())
