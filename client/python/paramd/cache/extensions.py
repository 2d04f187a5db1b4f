"""The code with which other packages, or the program, change how PyTorch compiles any graph.

PyTorch's keys know nothing of it. An installed package's counts as part of the key. The program's
own may read anything and is edited often, so then no graph is shared.
"""

from __future__ import annotations

import functools
import hashlib
import inspect
import sys
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from paramd.library import Error, ErrorCode
from paramd.wrapping import wrap

# The operators that PyTorch itself defines. Any other is a custom operator.
OWN_NAMESPACES = {
    *("aten", "prim", "prims", "inductor", "profiler", "streams"),
    *("c10d", "c10d_functional", "_c10d_functional", "_c10d_functional_autograd"),
    *("mkl", "mkldnn", "onednn", "quantized"),
}

_RULE_TABLES = [
    ("torch._decomp", "decomposition_table"),
    ("torch._inductor.decomposition", "decompositions"),
    ("torch._inductor.lowering", "lowerings"),
]

# The module and a name for each pattern, rule and override of an operator that is not PyTorch's.
_registered: set[tuple[str, str]] = set()


def _is_foreign(module: str) -> bool:
    return module.partition(".")[0] not in ("torch", "builtins", "_operator", "math")


def _note_caller(plumbing: str, name: object) -> None:
    frame: Any = sys._getframe()
    while frame and str(frame.f_globals.get("__name__")).startswith(("paramd.", plumbing)):
        frame = frame.f_back
    if frame and _is_foreign(module := str(frame.f_globals.get("__name__"))):
        _registered.add((module, str(name)))


def _register_pattern(original: Any, *args: Any, **kwargs: Any) -> Any:
    _note_caller("torch._inductor.pattern_matcher", "a pattern")
    return original(*args, **kwargs)


def _implement(original: Any, library: Any, op_name: Any, *args: Any, **kwargs: Any) -> Any:
    if library.ns in OWN_NAMESPACES:
        _note_caller("torch.library", op_name)
    return original(library, op_name, *args, **kwargs)


def attach_patterns(pattern_matcher: Any) -> None:
    wrap(pattern_matcher.PatternEntry, "register", _register_pattern, may_be_traced=True)


def attach_library(library: Any) -> None:
    wrap(library.Library, "impl", _implement, may_be_traced=True)


def _module_of(rule: Any) -> str | None:
    module = getattr(rule, "__module__", None)
    if module == "functools":  # a partial function, perhaps in a wrapper
        return _module_of(getattr(inspect.unwrap(rule), "func", None))
    return module


def note_rules(table: Mapping[Any, Any]) -> None:
    """`table` has a function for each operator."""
    for operator, rule in list(table.items()):
        module = _module_of(rule)
        if module and _is_foreign(module):
            _registered.add((module, str(operator)))


@functools.cache
def _fingerprint(module: str) -> str:
    path = Path(getattr(sys.modules.get(module), "__file__", None) or "")
    if not {"site-packages", "dist-packages"}.intersection(path.parts):
        raise Error(f"the module {module} adds rules to the compiler", ErrorCode.REFUSED)
    version = getattr(sys.modules.get(module.partition(".")[0]), "__version__", "")
    return f"{version} {hashlib.sha256(path.read_bytes()).hexdigest()}"


def describe() -> list[tuple[str, str, str]]:
    """Raises if any of it is the program's own."""
    for module, table in _RULE_TABLES:
        note_rules(getattr(sys.modules.get(module), table, {}))
    return [(module, name, _fingerprint(module)) for module, name in sorted(_registered)]
