"""A kernel's source, with the functions that it calls and the constants that it uses.

Triton's own hash will not do: it changes when the kernel moves to another line, and the
interpreter has none.
"""

from __future__ import annotations

import ast
import contextlib
import hashlib
import inspect
import re
import textwrap
from types import ModuleType
from typing import Any

from triton.runtime.jit import KernelInterface

from paramd.triton.module_name import stable_name

_DEF = re.compile(r"^def\s", re.MULTILINE)
_ADDRESS = re.compile(r" at 0x[0-9a-f]+")
_COMMUNICATION = re.compile(r"shmem|symm_mem|signal_pad|multimem")
_SYSTEM_SCOPE = re.compile(r"^sys$|\.(acquire|release|relaxed|acq_rel|sc)\.sys\b")
_POLLING = re.compile(r"volatile|atomic_.*|inline_asm_elementwise")


def is_jit_function(value: object) -> bool:
    is_kernel = isinstance(value, KernelInterface) or hasattr(type(value), "cache_key")
    is_kernel |= type(value).__name__ == "InterpretedFunction"  # neither of those in Triton 3.4
    return is_kernel and inspect.isfunction(getattr(value, "fn", None))


def _is_tritons(value: object) -> bool:
    value = getattr(value, "fn", None) if is_jit_function(value) else value
    module = value.__name__ if isinstance(value, ModuleType) else getattr(value, "__module__", "")
    return str(module).partition(".")[0] == "triton"


class Function:
    """One function under @triton.jit."""

    def __init__(self, jit_function: Any) -> None:
        function = jit_function.fn
        # `src` is what will be compiled, even if the file has changed since it was imported.
        text = getattr(jit_function, "src", None) or textwrap.dedent(inspect.getsource(function))
        start = _DEF.search(text)
        self.text: str = text[start.start() if start else 0 :]
        self.tree = ast.parse(self.text)
        self._locals = set(function.__code__.co_varnames + function.__code__.co_cellvars)
        self.scope = dict(function.__globals__)
        for name, cell in zip(function.__code__.co_freevars, function.__closure__ or ()):
            with contextlib.suppress(ValueError):  # not yet assigned
                self.scope[name] = cell.cell_contents

    def resolve(self, node: ast.AST) -> Any:
        """The object that a name such as `helpers.gelu` stands for, or None.

        Any attribute of a module of Triton's stands for that module.
        """
        if isinstance(node, ast.Name) and node.id not in self._locals:
            return self.scope.get(node.id)
        if isinstance(node, ast.Attribute) and (owner := self.resolve(node.value)) is not None:
            if isinstance(owner, ModuleType) and _is_tritons(owner):
                return owner
            return getattr(owner, node.attr, None)
        return None

    def is_tritons(self, node: ast.AST) -> bool:
        return _is_tritons(self.resolve(node))


class Source:
    def __init__(self, jit_function: Any) -> None:
        self._seen: set[int] = set()
        self._parts: list[str] = []
        self.words: set[str] = set()  # every name in the code, without its comments
        self._texts: set[str] = set()
        self._has_while = False
        self.kernel = self._add_function(jit_function)
        self.may_communicate = any(map(_COMMUNICATION.search, self.words)) or any(
            map(_SYSTEM_SCOPE.search, self._texts)
        )
        self.may_wait = self._has_while and any(map(_POLLING.fullmatch, self.words))

    def hash(self, *more: str) -> str:
        return hashlib.sha256("\0".join([*self._parts, *more]).encode()).hexdigest()[:32]

    def _add_function(self, jit_function: Any) -> Function:
        self._seen.add(id(jit_function))
        function = Function(jit_function)
        self._parts.append(function.text)
        if getattr(jit_function, "noinline", False):
            self._parts.append("noinline")
        for node in ast.walk(function.tree):
            if isinstance(node, (ast.Name, ast.Attribute)):
                self.words.add(node.id if isinstance(node, ast.Name) else node.attr)
                self._add_reference(function.resolve(node))
            elif isinstance(node, ast.keyword) and node.arg:
                self.words.add(node.arg)
            elif isinstance(node, ast.Constant) and isinstance(node.value, str):
                self._texts.add(node.value)
            elif isinstance(node, ast.While):
                self._has_while = True
        return function

    def _add_reference(self, value: Any) -> None:
        if value is None or isinstance(value, ModuleType):
            return
        if is_jit_function(value):
            self._parts.append(value.fn.__qualname__)
            if id(value) not in self._seen and not _is_tritons(value.fn):
                self._add_function(value)
        elif hasattr(value, "__qualname__"):
            self._parts.append(stable_name(value))
            for method in getattr(value, "hash_attrs", ()):  # of an aggregate
                self._add_reference(method)
        else:
            self._parts.append(_ADDRESS.sub("", repr(value)))


def describe_function(value: object) -> str | None:
    """Names a @triton.jit function that is passed as a value. None for anything else."""
    jit_function: Any = value
    if not is_jit_function(value):
        return None
    return f"{jit_function.fn.__qualname__}@{Source(jit_function).hash()[:12]}"
