"""Triton's compiled kernels, and the host modules that launch them.

Triton's key misses much that Python can feed into a kernel, such as `settings.SCALE` or a function
in a tuple. A program that starts with an empty folder is right in spite of that, and must stay so.
So our key has the front end's output too, or a whole description of its input where there is one.

The autotuner's choices go through the same manager, but are left out: records are checked.
"""

from __future__ import annotations

import ctypes
import functools
import os
import re
import threading
from pathlib import Path
from typing import Any

import triton
from triton.compiler import ASTSource
from triton.runtime.cache import FileCacheManager

from paramd.cache.closed_kernel import describe
from paramd.cache.entry import TRITON, Entry, harmless, host, leave_alone, torch_caches_are_off
from paramd.triton import is_supported
from paramd.wrapping import wrap

_OWN_MANAGER = "the program has its own cache manager"
_DUMP_VARIABLE = re.compile(r"(MLIR|LLVM|NVPTX|AMDGCN|TRITON)_\w*DUMP\w*(?<!_DIR)")


class _Thread(threading.local):
    miss: tuple[Any, str] | None = None  # the manager and the group that a compile did not find


_thread = _Thread()


class _Served(BaseException):
    """Abandons a compile whose result is now in Triton's folder."""


def _obstacle(manager: Any) -> str | None:
    settings = triton.knobs.compilation
    if triton.knobs.cache.manager_class or type(manager) is not FileCacheManager:
        return _OWN_MANAGER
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


@harmless(TRITON)
def _serve_kernel(manager: Any, filename: str, program: str) -> bool:
    if not _applies(manager):
        return False
    key = manager.key, triton.knobs.compilation.store_binary_only, program
    entry = Entry(TRITON, "kernel", *key, subject=filename.removesuffix(".json"))
    files = entry.fetch()
    if not files:
        manager.paramd_miss = entry
        return False
    manager.put_group(filename, {name: manager.put(data, name) for name, data in files.items()})
    entry.count_as_served()
    return True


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
    if entry.serve_file(path, _can_load):
        return str(path)
    manager.paramd_miss = entry
    return None


def _make_ir(source: Any, *args: Any, **kwargs: Any) -> Any:
    miss, _thread.miss = _thread.miss, None
    make = functools.partial(type(source).make_ir, source, *args, **kwargs)
    if not miss:  # Triton did not ask a manager that we know
        leave_alone(TRITON, _OWN_MANAGER)
        return make()
    description = harmless(TRITON)(describe)(source)
    module: Any = None if description else make()
    if _serve_kernel(*miss, description or module.str_nodebug()):
        raise _Served
    return make() if description else module


def _compile(original: Any, src: Any, *args: Any, **kwargs: Any) -> Any:
    if isinstance(src, ASTSource):
        _thread.miss = None
        src.make_ir = functools.partial(_make_ir, src)  # Gluon's subclass has one of its own
        try:
            return original(src, *args, **kwargs)
        except _Served:
            pass
        finally:
            vars(src).pop("make_ir", None)
    return original(src, *args, **kwargs)


def _get_group(original: Any, manager: Any, filename: str) -> Any:
    _thread.miss = manager, filename
    return original(manager, filename)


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
    for home in (triton, triton.compiler):
        wrap(home, "compile", _compile)
    wrap(FileCacheManager, "get_group", _get_group)
    wrap(FileCacheManager, "put_group", _put_group)
    wrap(FileCacheManager, "get_file", _get_file)
    wrap(FileCacheManager, "put", _put)
