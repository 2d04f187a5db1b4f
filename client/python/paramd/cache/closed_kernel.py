"""Describes all that Triton's front end will read for a kernel, where that is certain.

Most kernels use only Triton's own functions, other such kernels, and plain constants. For those the
description can stand in for the front end's output, which takes most of a warm start's time.
"""

from __future__ import annotations

import ast
import contextlib
import functools
import sys
from types import FunctionType, ModuleType
from typing import Any

import triton
import triton.language as tl
from triton.compiler import ASTSource
from triton.compiler.code_generator import CodeGenerator

from paramd.triton.source import is_jit_function

_FRONT_END = ("triton.language", "triton.compiler.code_generator")
_PACKAGES = {
    *("triton", "abc", "builtins", "contextlib", "dataclasses", "enum", "functools"),
    *("importlib", "reprlib", "typing", "_frozen_importlib", "_warnings"),
}
_PLAIN = (type(None), bool, int, float, str, tl.dtype)


class _Open(Exception):
    """Python's code or state may reach the kernel."""


def _packages(value: Any) -> set[str]:
    """Where a callable comes from. A decorator copies a function's module, but not its globals."""
    value = value.func if isinstance(value, functools.partial) else value
    names = [getattr(value, "__module__", None), getattr(value, "__globals__", {}).get("__name__")]
    return {name.partition(".")[0] for name in names if name}


def _is_patched() -> bool:
    """Whether the front end can call anything from outside Triton and Python."""
    modules = [module for name, module in list(sys.modules.items()) if name.startswith(_FRONT_END)]
    members = [member for module in modules for member in vars(module).values()]
    classes = {c for c in members if isinstance(c, type) and c.__module__.startswith(_FRONT_END)}
    members += [member for each in (*classes, ASTSource) for member in vars(each).values()]
    members += CodeGenerator.builtin_namespace.values()
    members += [triton.JITFunction.parse, triton.JITFunction.repr]
    for backend in triton.backends.backends.values():
        members += [backend.compiler.get_module_map, backend.compiler.get_codegen_implementation]
    return any(_packages(member) - _PACKAGES for member in members if callable(member))


def _bindings() -> list[tuple[str, str, str]]:
    """A program may put one of Triton's functions in another's place, where only a builtin or a
    tensor's method calls it."""
    homes = tl.core, tl.math, tl.standard, tl.tensor, tl.semantic.TritonSemantic
    return [
        (name, member.__module__, member.__qualname__)
        for home in homes
        for name, member in vars(home).items()
        if isinstance(member, FunctionType) or is_jit_function(member)
    ]


class _Description:
    def __init__(self) -> None:
        self.parts: list[str] = []
        self._functions: dict[int, int] = {}

    def add_constant(self, value: Any) -> None:
        if type(value) is tl.constexpr:
            self.parts.append("constexpr")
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
        if type(value) is triton.JITFunction:
            self.add_function(value)
        elif isinstance(inner, (FunctionType, type)) and _packages(inner) == {"triton"}:
            if inner.__module__.endswith(".target_info"):  # it asks the driver, not the target
                raise _Open
            self.parts.append(f"{inner.__module__}.{inner.__qualname__}")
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
        self.parts += [jitted._fn_name, jitted.src, repr(jitted.noinline)]
        for default in jitted.fn.__defaults__ or ():  # its name may have another value by now
            self.add_global(default)
        definition, scope = jitted.parse().body[0], jitted.get_capture_scope()
        self._add_names(definition.args, scope)
        # A local may be read before it is set, so a global of its name counts, if Triton can read
        # it. A script's own `start` or `pid` would make the key differ in each run.
        hidden = set(jitted.arg_names)
        if not triton.knobs.compilation.allow_non_constexpr_globals:
            names = jitted.fn.__code__.co_varnames
            hidden.update(k for k in names if type(scope.get(k)) in (int, float, str))
        inside = {k: v for k, v in scope.items() if k not in hidden}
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
            knobs = triton.knobs.language.knobs
            return repr([description.parts, source.signature, knobs, _bindings()])
    return None
