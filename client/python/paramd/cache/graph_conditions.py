"""What a compiled graph depends on, and PyTorch's keys leave out.

A program that starts with empty folders is right in spite of those gaps, and must stay so.
"""

from __future__ import annotations

import functools
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import torch
from torch.utils._pytree import tree_leaves

_OWN_NAMESPACES = {
    *("aten", "prim", "prims", "inductor", "profiler", "streams"),
    *("c10d", "c10d_functional", "_c10d_functional", "_c10d_functional_autograd"),
    *("mkl", "mkldnn", "onednn", "quantized"),
}

# A program can add to these tables, and so change how any graph is compiled.
_RULE_TABLES = [
    ("torch._decomp", "decomposition_table"),
    ("torch._inductor.decomposition", "decompositions"),
    ("torch._inductor.lowering", "lowerings"),
]


def _nodes(graph: Any) -> Iterator[Any]:
    for module in graph.modules():
        if isinstance(module, torch.fx.GraphModule):
            yield from module.graph.nodes


def _tensors(node: Any) -> list[Any]:
    values = tree_leaves(node.meta.get("val", node.meta.get("example_value")))
    return [value for value in values if isinstance(value, torch.Tensor)]


def _is_custom(node: Any) -> bool:
    is_operator = isinstance(node.target, (torch._ops.OpOverload, torch._ops.OpOverloadPacket))
    return is_operator and str(node.target).partition(".")[0] not in _OWN_NAMESPACES


def _is_foreign(value: object) -> bool:
    package = str(getattr(value, "__module__", None) or "torch").partition(".")[0]
    return package not in ("torch", "builtins", "_operator", "math")


@functools.cache
def _code_of(module: str) -> bytes:
    return Path(str(sys.modules[module].__file__)).read_bytes()


def of_process() -> list[object]:
    rules = (
        getattr(rule, "func", rule)
        for module, table in _RULE_TABLES
        for rule in list(getattr(sys.modules.get(module), table, {}).values())
    )
    modules = sorted({rule.__module__ for rule in rules if _is_foreign(rule)})
    return [sys.implementation.cache_tag, torch.get_default_dtype(), *map(_code_of, modules)]


def of_cpu() -> str:
    """Generated C++ is written for one width of vectors and one number of threads."""
    return f"{torch.backends.cpu.get_cpu_capability()} {torch.get_num_threads()}"


def of_graph(graph: Any) -> str:
    """The code relies on the layout that a custom operator has promised for its outputs."""
    nodes = list(_nodes(graph))
    is_on_cpu = any(each.is_cpu and each.dim() for node in nodes for each in _tensors(node))
    layouts = [
        f"{each.dtype} {each.shape} {each.stride()}"
        for node in filter(_is_custom, nodes)
        for each in _tensors(node)
    ]
    return "".join([of_cpu() if is_on_cpu else "", *layouts])


def of_tracing() -> str:
    """Settings that decide which operators a graph turns into."""
    cuda = torch.backends.cuda
    attention = cuda.flash_sdp_enabled(), cuda.mem_efficient_sdp_enabled(), cuda.cudnn_sdp_enabled()
    casts = [
        (torch.is_autocast_enabled(on), torch.get_autocast_dtype(on)) for on in ("cpu", "cuda")
    ]
    return f"{attention} {casts} {torch.backends.cudnn.enabled}"


def traces_foreign_code(graph: Any, inputs: Sequence[object]) -> bool:
    """An autograd entry holds the traced gradients of custom operators and the traced methods of
    tensor subclasses, and its key has only their names."""
    subclasses = (type(each) for each in inputs if isinstance(each, torch.Tensor))
    return any(map(_is_custom, _nodes(graph))) or any(map(_is_foreign, subclasses))
