"""Describes all that Triton's front end will read for a kernel, where that is certain.

Most kernels use only Triton's own functions, other such kernels, and plain constants. For those the
description can stand in for the front end's output, which takes most of a warm start's time.
"""

from __future__ import annotations

import ast
import contextlib
import sys
from types import FunctionType, ModuleType
from typing import Any

import triton
import triton.language as tl
from triton.compiler import ASTSource

from paramd.triton.source import Function, is_jit_function

_FRONT_END = ("triton.language", "triton.compiler.code_generator")
_HELPERS = {
    "triton",
    "abc",
    "contextlib",
    "dataclasses",
    "enum",
    "functools",
    "importlib",
    "reprlib",
    "typing",
}
_PLAIN = (type(None), bool, int, float, str, tl.dtype)


class _Open(Exception):
    """Python's code or state may reach the kernel."""


def _package(value: Any) -> str:
    """Of a function or a class. A decorator copies a function's module, but not its globals."""
    is_function = isinstance(value, FunctionType)
    module = value.__globals__.get("__name__") if is_function else value.__module__
    return str(module).partition(".")[0]


def _is_tritons(value: Any) -> bool:
    return isinstance(value, (FunctionType, type)) and (
        _package(value) == "triton" == str(value.__module__).partition(".")[0]
    )


def _is_patched() -> bool:
    """Whether the front end has a function from outside Triton and Python."""
    modules = [module for name, module in list(sys.modules.items()) if name.startswith(_FRONT_END)]
    members = [member for module in modules for member in vars(module).values()]
    classes = {c for c in members if isinstance(c, type) and c.__module__.startswith(_FRONT_END)}
    members += [member for each in classes for member in vars(each).values()]
    return any(_package(f) not in _HELPERS for f in members if isinstance(f, FunctionType))


class _Description:
    def __init__(self) -> None:
        self.parts: list[str] = []
        self._functions: dict[int, int] = {}

    def add_constant(self, value: Any) -> None:
        if type(value) is tl.constexpr:
            self.add_constant(value.value)
        elif type(value) is tuple:
            self.parts.append(f"tuple of {len(value)}")
            for item in value:
                self.add_constant(item)
        elif type(value) in _PLAIN:
            self.parts.append(repr(value))
        else:
            raise _Open

    def add_global(self, value: Any) -> None:
        inner = value.fn if is_jit_function(value) else value
        if _is_tritons(inner):
            self.parts.append(f"{inner.__module__}.{inner.__qualname__}")
        elif type(value) is triton.JITFunction:
            self.add_function(value)
        else:
            self.add_constant(value)

    def add_function(self, jitted: Any) -> None:
        is_new = id(jitted) not in self._functions
        self.parts.append(
            f"function {self._functions.setdefault(id(jitted), len(self._functions))}"
        )
        if not is_new:
            return
        if jitted._repr:  # the program names the kernel
            raise _Open
        function = Function(jitted)
        self.parts += [function.text, repr(jitted.noinline)]
        # Defaults and annotations are evaluated outside, and a local may be read before it is set.
        definition: Any = function.tree.body[0]
        self._add_names(definition.args, function.scope)
        inside = {k: v for k, v in function.scope.items() if k not in jitted.arg_names}
        for statement in definition.body:
            self._add_names(statement, inside)

    def _add_names(self, node: ast.AST, scope: dict[str, Any]) -> None:
        path = []
        while isinstance(node, ast.Attribute):
            path.append(node.attr)
            node = node.value
        if not isinstance(node, ast.Name):
            for child in ast.iter_child_nodes(node):
                self._add_names(child, scope)
        elif node.id in scope:
            value = scope[node.id]
            while path and isinstance(value, ModuleType):
                value = getattr(value, path.pop(), None)
            if path and type(value) not in (tl.constexpr, tl.dtype):
                raise _Open
            self.add_global(value)


def describe(source: Any) -> str | None:
    """None if only the front end can tell."""
    with contextlib.suppress(_Open):
        if (
            type(source) is ASTSource
            and type(source.fn) is triton.JITFunction
            and not _is_patched()
        ):
            description = _Description()
            description.add_function(source.fn)
            for place, value in source.constants.items():
                description.add_constant((place, value))
            return repr([description.parts, source.signature, triton.knobs.language.knobs])
    return None
