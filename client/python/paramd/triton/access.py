"""Finds from a kernel's source which arguments it may read through, write through, and index with.

It follows values through assignments, in any order. One that goes anywhere unknown, such as into
another function, may be used in all three ways.
"""

from __future__ import annotations

import ast
import re
from collections import defaultdict
from collections.abc import Iterable

from paramd.triton.source import Function, Source, is_jit_function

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
_OTHER_ADDRESSING = re.compile(r"atomic_.*|inline_asm_elementwise|extern_elementwise")


def _only_computes(callee: object) -> bool:
    """Such a helper may unpack integers of any size, and none becomes an address in it."""
    if not is_jit_function(callee):
        return False
    words = Source(callee).words
    return not (words & (_READS | _WRITES) or any(map(_OTHER_ADDRESSING.fullmatch, words)))


def _contents(origins: set[str]) -> set[str]:
    return {"*" + origin.removeprefix("*") for origin in origins}


class Access:
    def __init__(self, function: Function, arguments: Iterable[str]) -> None:
        self._function = function
        # What each variable may come from: "x" is the argument x, and "*x" was loaded from it.
        self._sources: dict[str, set[str]] = defaultdict(set, {name: {name} for name in arguments})
        self.read: set[str] = set()
        self.written: set[str] = set()
        self.addressing: set[str] = set()  # what goes into addresses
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

    def _origins(self, node: ast.AST | None) -> set[str]:
        if node is None or isinstance(node, ast.Compare):
            return set()
        if isinstance(node, ast.Name):
            return self._sources[node.id]
        if isinstance(node, ast.Attribute) and node.attr in _DESCRIPTIONS:
            return set()
        if isinstance(node, ast.Call) and self._builtin(node)[0] in _READS:
            return _contents(self._origins(self._builtin(node)[1]))
        return set().union(*map(self._origins, ast.iter_child_nodes(node)))

    def _follow_assignment(self, node: ast.AST) -> bool:
        """Returns whether it learnt something."""
        if isinstance(node, ast.Assign):
            places, value = node.targets, self._origins(node.value)
        elif isinstance(node, (ast.AugAssign, ast.AnnAssign, ast.NamedExpr)):
            places, value = [node.target], self._origins(node.value)
        elif isinstance(node, (ast.For, ast.comprehension)):
            places, value = [node.target], self._origins(node.iter)
        else:
            return False
        parts = [part for place in places for part in ast.walk(place)]
        news = [p.id for p in parts if isinstance(p, ast.Name) and value - self._sources[p.id]]
        for name in news:
            self._sources[name] = self._sources[name] | value
        return bool(news)

    def _note_call(self, call: ast.Call) -> None:
        name, pointer = self._builtin(call)
        if name in _POINTER_ARITHMETIC:
            return
        operands = [*call.args, *(word.value for word in call.keywords)]
        if name in _READS or name in _WRITES:
            (self.read if name in _READS else self.written).update(self._origins(pointer))
            self.addressing |= self._origins(pointer)
        else:
            operands, pointer = [call.func, *operands], None
        escaped = set().union(*(self._origins(each) for each in operands if each is not pointer))
        self.read |= escaped
        self.written |= escaped
        if not name and not self._function.is_tritons(call.func):
            if not _only_computes(self._function.resolve(call.func)):
                self.addressing |= escaped | _contents(escaped)
        elif _OTHER_ADDRESSING.fullmatch(name):
            self.addressing |= escaped
