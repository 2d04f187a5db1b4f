"""Reads the program's own timer and hooks, with all of its code that they can reach.

It runs nothing. A rank that is served never calls them, and must judge them as one that tunes does.
"""

from __future__ import annotations

import contextlib
import dis
import functools
import inspect
import re
import sys
import sysconfig
from collections.abc import Iterable, Iterator
from types import CodeType, FunctionType, MethodType, ModuleType
from typing import Any

_COLLECTIVE = re.compile(
    r"all_?reduce|all_?gather|all_?to_?all|reduce_scatter|barrier|bcast|^broadcast(_object.*)?$"
    r"|^i?(send|recv)(_object.*)?$",
    re.IGNORECASE,
)
IDEMPOTENT_WRITES = {"copy_", "fill_", "zero_"}
_MUTATOR = re.compile(
    r"[a-z]\w*_|(append|pop)(left)?|add|clear|extend|insert|next|put|remove|setattr|update"
    r"|acquire|release"
)
_LIBRARIES = ("numpy", "torch", "triton")
_PLAIN = (type(None), int, float, str, bytes)
_MOST_OBJECTS = 2000  # code that reaches more may do anything


def _is_library(module_name: str) -> bool:
    """Whether it is one of those that only communicate when they are asked to by name."""
    root = module_name.partition(".")[0]
    if root in _LIBRARIES or root in sys.builtin_module_names:
        return True
    file = str(getattr(sys.modules.get(root), "__file__", ""))
    return file.startswith(sysconfig.get_path("stdlib")) and "-packages" not in file


def _nested(code: CodeType) -> Iterator[CodeType]:
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _nested(constant)


def _changes_state(step: dis.Instruction, code: CodeType) -> bool:
    """Whether doing it twice may differ from doing it once."""
    if step.opname in ("LOAD_ATTR", "LOAD_METHOD", "LOAD_GLOBAL"):
        return step.argval not in IDEMPOTENT_WRITES and bool(_MUTATOR.fullmatch(step.argval))
    if step.opname == "STORE_ATTR":
        return bool(step.argval != "block_shape")  # of a tensor descriptor
    if step.opname == "STORE_DEREF":
        return step.argval in code.co_freevars
    if step.opname == "BINARY_OP":
        return step.argrepr.endswith("=")
    return step.opname.startswith(("STORE_GLOBAL", "STORE_SUBSCR", "DELETE_SUBSCR", "INPLACE_"))


class HostCode:
    def __init__(self, callables: Iterable[Any]) -> None:
        self.names: set[str] = {"__call__", "__wrapped__"}
        self.keeps_state = False
        self.awaits_device = False
        self._is_opaque = False
        self._seen: dict[int, Any] = {}
        self._owners: list[Any] = []  # modules, classes and objects, whose attributes may be named
        pending = list(callables)
        while pending and not self._is_opaque:
            for value in pending:  # this list grows
                if not isinstance(value, _PLAIN) and id(value) not in self._seen:
                    self._seen[id(value)] = value
                    self._is_opaque |= len(self._seen) > _MOST_OBJECTS
                    pending += () if self._is_opaque else self._visit(value)
            pending = [
                value
                for owner in self._owners
                for value in (inspect.getattr_static(owner, name, None) for name in self.names)
                if not isinstance(value, _PLAIN) and id(value) not in self._seen
            ]
        self.may_communicate = self._is_opaque or any(map(_COLLECTIVE.search, self.names))

    def _visit(self, value: Any) -> Iterable[Any]:
        """Gives what the value leads to."""
        if isinstance(value, FunctionType):
            return list(self._visit_function(value))
        if isinstance(value, MethodType):
            return value.__func__, value.__self__
        if isinstance(value, (staticmethod, classmethod)):
            return [value.__func__]
        if isinstance(value, property):
            return [value.fget]
        if isinstance(value, functools.partial):
            return value.func, *value.args, *value.keywords.values()
        if isinstance(value, (list, tuple, set, dict)):
            items = value.values() if isinstance(value, dict) else value
            return [item for item in items if callable(item)]
        if isinstance(value, ModuleType):
            module = value.__name__
        else:
            kind = value if isinstance(value, type) else type(value)
            module = kind.__module__
            self.names.add(kind.__name__)
        is_container = module in ("functools", "types")  # a cached function, or a namespace
        if is_container or module.startswith("torch.distributed") or not _is_library(module):
            self._owners.append(value)
        return ()

    def _visit_function(self, function: FunctionType) -> Iterator[Any]:
        module = str(function.__globals__.get("__name__"))
        self.names.add(function.__name__)
        if module.startswith("torch.distributed"):
            self._is_opaque |= not function.__name__.startswith(("get_", "is_"))
            return
        for cell in function.__closure__ or ():
            with contextlib.suppress(ValueError):  # not yet assigned
                if callable(cell.cell_contents) or not _is_library(module):
                    yield cell.cell_contents
        if _is_library(module):
            return
        yield from function.__defaults__ or ()
        yield from (function.__kwdefaults__ or {}).values()
        for code in _nested(function.__code__):
            self.names.update(code.co_names)
            self.names.update(c for c in code.co_consts if isinstance(c, str) and c.isidentifier())
            steps = list(dis.get_instructions(code))
            for before, step in zip([steps[0], *steps], steps):
                self.keeps_state |= _changes_state(step, code)
                self.awaits_device |= (before.argval, step.argval) == ("cuda", "synchronize")
                if step.opname == "LOAD_GLOBAL":
                    yield function.__globals__.get(step.argval)
                elif step.opname == "IMPORT_NAME":
                    yield sys.modules.get(step.argval)
                    self._is_opaque |= not (step.argval in sys.modules or _is_library(step.argval))
