"""The C++ that torch.compile builds for the CPU. Each file is named by a hash of its source and its
compiler's options."""

from __future__ import annotations

import functools
import re
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import torch

from paramd.cache.entry import TORCH, Entry, harmless, host, torch_caches_are_off
from paramd.wrapping import wrap

_HASHED_NAME = re.compile(r"c[a-z2-7]{51}(\.\w+)?\.s?o")

# Precompiling a header takes ten seconds, so it waits until a kernel needs it. PyTorch locks
# each build and skips it if it is done, so these can be called again and from any thread.
_headers: dict[str, Callable[[], None]] = {}


@functools.cache
def _machine(compiler: str) -> str:
    """The options include -march=native."""
    from torch._inductor.cpp_builder import get_compiler_version_info

    lines = Path("/proc/cpuinfo").read_text().splitlines()
    features = next(line for line in lines if line.startswith(("flags", "Features")))
    build = torch.__version__, torch.version.git_version
    return f"{host()} {features} {build} {get_compiler_version_info(compiler)}"


@harmless(TORCH)
def _entry(builder: Any, path: Path) -> Entry | None:
    if builder._aot_mode or not _HASHED_NAME.fullmatch(path.name) or torch_caches_are_off():
        return None
    return Entry(TORCH, "C++ kernel", path.name, _machine(builder._compiler))


def _build(original: Any, builder: Any) -> None:
    path = Path(builder.get_target_file_path())
    entry = _entry(builder, path)
    if entry and harmless(TORCH)(entry.serve_file)(path):
        return
    if precompile := _headers.get(getattr(builder._build_option, "precompiled_header", "")):
        precompile()
    original(builder)
    if entry:
        harmless(TORCH)(entry.store_file)(path, False)  # its graph counts the time


def _build_once(original: Any, lock_path: str, builders: Sequence[Any]) -> None:
    if getattr(builders[0], "_precompiling", False):
        header = Path(builders[0].get_target_file_path()).with_suffix("")
        _headers[str(header)] = functools.partial(original, lock_path, builders)
    else:
        original(lock_path, builders)


def attach(codecache: Any) -> None:
    wrap(codecache.CppBuilder, "build", _build)
    wrap(codecache, "_worker_compile_cpp", _build_once)
