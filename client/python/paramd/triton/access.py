"""Finds from a kernel's source which arguments it may read through, and write through.

It follows pointers through assignments, in any order. A pointer that goes anywhere unknown, such as
into another function, may be both read and written.
"""

from __future__ import annotations

import ast
from collections import defaultdict
from collections.abc import Iterable

from paramd.triton.source import Function

_READS = {"load", "gather"}
_WRITES = {"store", "scatter"}
_POINTER_ARITHMETIC = {
    "advance",
    "assume",
    "broadcast_to",
    "expand_dims",
    "make_block_ptr",
    "make_tensor_descriptor",
    "max_contiguous",
    "multiple_of",
    "reshape",
    "where",
}
_DESCRIPTIONS = {"dtype", "type", "shape", "block_shape"}


class Access:
    def __init__(self, function: Function, arguments: Iterable[str]) -> None:
        self._function = function
        # The arguments that each variable may point into.
        self._targets: dict[str, set[str]] = defaultdict(set, {name: {name} for name in arguments})
        self.read: set[str] = set()
        self.written: set[str] = set()
        nodes = list(ast.walk(function.tree))
        while any([self._follow_assignment(node) for node in nodes]):
            pass
        for node in nodes:
            if isinstance(node, ast.Call):
                self._note_call(node)

    def _builtin(self, call: ast.Call) -> tuple[str, ast.expr | None]:
        """The name of the function or method of Triton's that is called, and its first operand."""
        if not isinstance(call.func, ast.Attribute):
            return "", None
        if self._function.is_tritons(call.func):
            first = [*call.args, *(word.value for word in call.keywords if word.arg == "pointer")]
            return call.func.attr, first[0] if first else None
        if self._function.resolve(call.func) is None:
            return call.func.attr, call.func.value
        return "", None

    def _pointed_into(self, node: ast.AST | None) -> set[str]:
        if node is None or isinstance(node, ast.Compare):
            return set()
        if isinstance(node, ast.Name):
            return self._targets[node.id]
        if isinstance(node, ast.Attribute) and node.attr in _DESCRIPTIONS:
            return set()
        if isinstance(node, ast.Call) and self._builtin(node)[0] in _READS:
            return set()
        return set().union(*map(self._pointed_into, ast.iter_child_nodes(node)))

    def _follow_assignment(self, node: ast.AST) -> bool:
        """Returns whether it learnt something."""
        if isinstance(node, ast.Assign):
            places, value = node.targets, self._pointed_into(node.value)
        elif isinstance(node, (ast.AugAssign, ast.AnnAssign, ast.NamedExpr)):
            places, value = [node.target], self._pointed_into(node.value)
        elif isinstance(node, (ast.For, ast.comprehension)):
            places, value = [node.target], self._pointed_into(node.iter)
        else:
            return False
        parts = [part for place in places for part in ast.walk(place)]
        news = [p.id for p in parts if isinstance(p, ast.Name) and value - self._targets[p.id]]
        for name in news:
            self._targets[name] = self._targets[name] | value
        return bool(news)

    def _note_call(self, call: ast.Call) -> None:
        name, pointer = self._builtin(call)
        if name in _POINTER_ARITHMETIC:
            return
        operands = [*call.args, *(word.value for word in call.keywords)]
        if name in _READS:
            self.read |= self._pointed_into(pointer)
        elif name in _WRITES:
            self.written |= self._pointed_into(pointer)
        else:
            operands, pointer = [call.func, *operands], None
        for operand in operands:
            if operand is not pointer:
                self.read |= self._pointed_into(operand)
                self.written |= self._pointed_into(operand)
