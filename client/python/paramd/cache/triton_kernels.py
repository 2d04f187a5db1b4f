"""Triton's compiled kernels, and the host modules that launch them.

The autotuner's choices go through the same manager, but are left out: records are checked.
"""

from __future__ import annotations

import ctypes
import os
import re
import threading
from pathlib import Path
from typing import Any

import triton
from triton.compiler import ASTSource
from triton.runtime.cache import FileCacheManager

from paramd.cache.entry import TRITON, Entry, harmless, host, leave_alone, torch_caches_are_off
from paramd.triton import is_supported
from paramd.triton.source import Source, describe_function
from paramd.wrapping import wrap

_DUMP_VARIABLE = re.compile(r"(MLIR|LLVM|NVPTX|AMDGCN|TRITON)_\w*DUMP\w*(?<!_DIR)")


class _Thread(threading.local):
    source: Any = None  # of the compile that is about to look in its folder


_thread = _Thread()


def _obstacle(manager: Any) -> str | None:
    settings = triton.knobs.compilation
    if triton.knobs.cache.manager_class or type(manager) is not FileCacheManager:
        return "the program has its own cache manager"
    if settings.always_compile or torch_caches_are_off():
        return "the program has turned caches off"
    if settings.override or getattr(triton.knobs.runtime, "add_stages_inspection_hook", None):
        return "the program changes the compiler's output"
    if settings.dump_ir or any(map(_DUMP_VARIABLE.fullmatch, os.environ)):
        return "the program wants the compiler's dumps"
    return None


def _applies(manager: Any) -> bool:
    if why := _obstacle(manager):
        leave_alone(TRITON, why)
    return not why


def _values_used(source: Any) -> list[object]:
    """Triton's key lacks a value that the kernel reads through a module or an object, such as
    `settings.SCALE`. A program that starts with an empty folder is right in spite of that."""
    if source is None:  # the kernel was given as IR
        return []
    return [Source(source.fn).hash(), *map(describe_function, source.constants.values())]


@harmless(TRITON)
def _serve_kernel(manager: Any, filename: str, source: Any) -> dict[str, str] | None:
    if not _applies(manager):
        return None
    key = manager.key, triton.knobs.compilation.store_binary_only, *_values_used(source)
    entry = Entry(TRITON, "kernel", *key, subject=filename.removesuffix(".json"))
    files = entry.fetch()
    if not files:
        manager.paramd_miss = entry
        return None
    group = {name: manager.put(content, name) for name, content in files.items()}
    manager.put_group(filename, group)
    entry.count_as_served()
    return group


@harmless(TRITON)
def _store_kernel(entry: Entry, filename: str, group: dict[str, str]) -> None:
    files = {name: Path(path).read_bytes() for name, path in group.items()}
    if b'"ir_override": "' in files[filename]:  # the key has that file's name, and not its text
        leave_alone(TRITON, "the program changes the compiler's output")
    else:
        entry.store(files)


def _can_load(path: Path) -> bool:
    try:
        ctypes.CDLL(str(path))
    except OSError:
        path.unlink()
        return False
    return True


@harmless(TRITON)
def _serve_module(manager: Any, filename: str) -> str | None:
    if not _applies(manager):
        return None
    key = manager.key, filename, triton.__version__, host(), os.environ.get("CC")
    entry = Entry(TRITON, "launcher", *key)
    path = Path(manager.cache_dir, filename)
    if entry.fetch_file(path) and _can_load(path):
        entry.count_as_served()
        return str(path)
    manager.paramd_miss = entry
    return None


def _hash(original: Any, source: Any) -> Any:
    _thread.source = source
    return original(source)


def _get_group(original: Any, manager: Any, filename: str) -> Any:
    source, _thread.source = _thread.source, None
    group = original(manager, filename)
    return group or _serve_kernel(manager, filename, source) or group


def _put_group(original: Any, manager: Any, filename: str, group: dict[str, str]) -> Any:
    result = original(manager, filename, group)
    if entry := vars(manager).pop("paramd_miss", None):
        _store_kernel(entry, filename, group)
    return result


def _get_file(original: Any, manager: Any, filename: str) -> Any:
    path = original(manager, filename)
    return _serve_module(manager, filename) if not path and filename.endswith(".so") else path


def _put(original: Any, manager: Any, data: Any, filename: str, binary: bool = True) -> Any:
    path = original(manager, data, filename, binary)
    if filename.endswith(".so") and (entry := vars(manager).pop("paramd_miss", None)):
        harmless(TRITON)(entry.store_file)(Path(path))
    return path


def attach(module: Any) -> None:
    if not is_supported(module.__version__) or not hasattr(module, "knobs"):  # new in 3.4
        leave_alone(TRITON, f"Triton {module.__version__} is not supported")
        return
    wrap(ASTSource, "hash", _hash)
    wrap(FileCacheManager, "get_group", _get_group)
    wrap(FileCacheManager, "put_group", _put_group)
    wrap(FileCacheManager, "get_file", _get_file)
    wrap(FileCacheManager, "put", _put)
