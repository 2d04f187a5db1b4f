"""Sends each launch to the kernel that won at launches like it."""

from __future__ import annotations

import functools
import sys
from typing import Any

from paramd.launches import count, records
from paramd.launches.kernel import Kernel
from paramd.launches.setting import Setting
from paramd.launches.sizes import FUNCTION, GRID, HOOKS, Layout, Sizes, digest
from paramd.triton.identity import kernel_name

_REMEMBERED_SIZES = 2**12


class _Winners(dict[Sizes, Any]):
    """A launcher and its handles for each exact size, or None where there is no winner."""

    def __init__(self, layout: Layout, variants: dict[str, Any]) -> None:
        self._layout = layout

        @functools.lru_cache(_REMEMBERED_SIZES)
        def find(bands: Sizes) -> Any:
            variant = variants.get(digest(bands))
            return variant and (variant.run, (variant.function, variant.packed_metadata))

        self._find = find

    def __missing__(self, sizes: Sizes) -> Any:
        found = self._find(self._layout.bands(sizes))
        if len(self) == _REMEMBERED_SIZES:
            self.clear()
        if all(type(sizes[axis]) is int for axis in GRID):  # a grid may hold a tensor
            self[sizes] = found
        return found


def apply_winners(kernel: Kernel) -> None:
    listed = records.winners(kernel.device, kernel_name(kernel.name))
    chosen = {w["sizes"]: Setting.of(w["setting"]) for w in listed if w["source"] == kernel.source}
    if not chosen:
        return
    variants = {setting: kernel.load(setting) for setting in set(chosen.values())}
    winners = _Winners(
        kernel.layout, {sizes: variants[setting] for sizes, setting in chosen.items()}
    )
    own, function, sizes_of = kernel.launcher, kernel.compiled.function, kernel.layout.sizes

    def launch(*call: Any) -> Any:
        winner = winners[sizes_of(call)]
        if winner is None or call[FUNCTION] != function:
            return own(*call)
        return winner[0](*(call[:FUNCTION] + winner[1] + call[HOOKS:]))

    if dynamo := sys.modules.get("torch._dynamo.eval_frame"):
        dynamo.skip_code(launch.__code__)  # `untraced` would cost a microsecond a launch
    kernel.replace_launcher(launch)
    for setting in variants:
        count("served", str(setting), kernel.name)
