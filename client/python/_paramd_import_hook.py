"""Enables each adapter when a program imports its library. Other programs pay for no imports."""

from __future__ import annotations

import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence
    from importlib.machinery import ModuleSpec
    from types import ModuleType
    from typing import Any

# A library's module, and the functions in paramd.cache that hook it.
CACHE_ADAPTERS = {
    "triton": ["triton_kernels.attach", "triton_hash.attach"],
    "torch.library": ["extensions.attach_library"],
    "torch._inductor.pattern_matcher": ["extensions.attach_patterns"],
    "torch._inductor.codecache": ["graphs.attach_inductor", "cpp_kernels.attach"],
    "torch._inductor.runtime.autotune_cache": ["inductor_choices.attach"],
    "torch._functorch._aot_autograd.autograd_cache": ["graphs.attach_autograd"],
    "helion.autotuner.local_cache": ["helion_choices.attach"],
}


class LibraryFinder:
    def find_spec(
        self, name: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        if name not in CACHE_ADAPTERS:
            return None
        for finder in sys.meta_path[sys.meta_path.index(self) + 1 :]:
            spec = finder.find_spec(name, path, target) if hasattr(finder, "find_spec") else None
            if spec:
                if spec.loader:
                    _enable_after_loading(spec.loader, name)
                return spec
        return None


def _enable(module: ModuleType) -> None:
    try:
        from paramd.cache import attach
        from paramd.triton import try_enabling
    except ImportError:  # the program has a module of that name
        return
    if module.__name__ == "triton":
        try_enabling()
    for adapter in CACHE_ADAPTERS[module.__name__]:
        attach(adapter, module)


def _enable_after_loading(loader: Any, name: str) -> None:
    load = loader.exec_module

    def load_and_enable(module: ModuleType) -> None:
        load(module)
        if module.__name__ == name:  # some loaders serve many modules
            _enable(module)

    loader.exec_module = load_and_enable


def install() -> None:
    sys.meta_path.insert(0, LibraryFinder())
    for name in CACHE_ADAPTERS:
        if name in sys.modules:  # a .pth file or another sitecustomize has imported it
            _enable(sys.modules[name])
