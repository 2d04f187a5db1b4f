"""Enables the adapter when a program imports Triton. Other programs should pay for no imports."""

from __future__ import annotations

import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence
    from importlib.machinery import ModuleSpec
    from types import ModuleType
    from typing import Any


class TritonFinder:
    def find_spec(
        self, name: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        if name != "triton":
            return None
        for finder in sys.meta_path[sys.meta_path.index(self) + 1 :]:
            spec = finder.find_spec(name, path, target) if hasattr(finder, "find_spec") else None
            if spec:
                if spec.loader:
                    _enable_after_loading(spec.loader)
                return spec
        return None


def _enable() -> None:
    try:
        from paramd.triton import try_enabling
    except ImportError:  # the program has a module of that name
        return
    try_enabling()


def _enable_after_loading(loader: Any) -> None:
    load = loader.exec_module

    def load_and_enable(module: ModuleType) -> None:
        load(module)
        if module.__name__ == "triton":  # some loaders serve many modules
            _enable()

    loader.exec_module = load_and_enable


def install() -> None:
    sys.meta_path.insert(0, TritonFinder())
    if "triton" in sys.modules:  # a .pth file or another sitecustomize has imported it
        _enable()
