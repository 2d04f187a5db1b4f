"""Sends each launch to the kernel that won at launches like it."""

from __future__ import annotations

import functools
from typing import Any

import torch

from paramd.launches import count, records
from paramd.launches.kernel import Kernel
from paramd.launches.setting import Setting
from paramd.launches.sizes import GRID, Layout, Sizes, digest
from paramd.triton.hooks import autotuning_threads
from paramd.triton.identity import kernel_name

_REMEMBERED_SIZES = 2**12

# It wins back some of its time by not calling chains of hooks that are empty.
_LAUNCHER = """
def launch(x, y, z, stream, function, packed, about, enter, leave, *arguments):
    try:
        winner = winners[{sizes}]
    except (AttributeError, TypeError):  # an address for a tensor, or an array in the grid
        winner = None
    run = own
    if winner and function == own_function and not autotuning:
        run, function, packed = winner
    if not (getattr(enter, "calls", enter) or getattr(leave, "calls", leave)):
        enter = leave = None
    return run(x, y, z, stream, function, packed, about, enter, leave, *arguments)
"""


class _Winners(dict[Sizes, Any]):
    """A launcher and its handles for each exact size, or None where there is no winner."""

    def __init__(self, layout: Layout, variants: dict[str, Any]) -> None:
        self._layout = layout

        @functools.lru_cache(_REMEMBERED_SIZES)
        def find(bands: Sizes) -> Any:
            variant = variants.get(digest(bands))
            return variant and (variant.run, variant.function, variant.packed_metadata)

        self._find = find

    def __missing__(self, sizes: Sizes) -> Any:
        found = self._find(self._layout.bands(sizes))
        if len(self) == _REMEMBERED_SIZES:
            self.clear()
        if all(type(sizes[axis]) is int for axis in GRID):  # a grid may hold a tensor
            self[sizes] = found
        return found


def _hide_from_dynamo(function: Any) -> None:
    """`untraced` would cost a microsecond a launch."""
    frames: Any = torch._C._dynamo.eval_frame
    skip = frames._FrameAction.SKIP
    frames.set_code_exec_strategy(function.__code__, frames._FrameExecStrategy(skip, skip))
    function._torchdynamo_disable = True


def apply_winners(kernel: Kernel) -> None:
    listed = records.winners(kernel.device, kernel_name(kernel.name))
    chosen = {w["sizes"]: Setting.of(w["setting"]) for w in listed if w["source"] == kernel.source}
    if not chosen:
        return
    variants = {s: variant for s in set(chosen.values()) if (variant := kernel.load(s))}
    if not variants:
        return
    scope = {
        "winners": _Winners(kernel.layout, {sizes: variants.get(s) for sizes, s in chosen.items()}),
        "autotuning": autotuning_threads,  # they time the configs that their lists have
        "own": kernel.launcher,
        "own_function": kernel.compiled.function,
    }
    exec(compile(_LAUNCHER.format(sizes=kernel.layout.code), "<paramd>", "exec"), scope)
    _hide_from_dynamo(scope["launch"])
    kernel.replace_launcher(scope["launch"])
    for setting in variants:
        count("served", str(setting), kernel.name)
