"""What a compiled graph depends on, and PyTorch's keys leave out.

A program that starts with empty folders is right in spite of those gaps, and must stay so.
"""

from __future__ import annotations

import sys
from collections.abc import Iterator, Sequence
from typing import Any

import torch
from torch._subclasses import FakeTensor
from torch.utils._pytree import tree_leaves

from paramd.cache.extensions import OWN_NAMESPACES

_ATTENTION_KERNELS = "flash", "mem_efficient", "cudnn", "math"
_PLAIN_TENSORS = torch.Tensor, torch.nn.Parameter, FakeTensor


def _nodes(graph: Any) -> Iterator[Any]:
    for module in graph.modules():
        if isinstance(module, torch.fx.GraphModule):
            yield from module.graph.nodes


def _tensors(node: Any) -> list[Any]:
    values = tree_leaves(node.meta.get("val", node.meta.get("example_value")))
    return [value for value in values if isinstance(value, torch.Tensor)]


def _is_custom(node: Any) -> bool:
    """An operator that mutates or has effects is an argument of the node that calls it."""
    return any(
        isinstance(each, (torch._ops.OpOverload, torch._ops.OpOverloadPacket))
        and str(each).partition(".")[0] not in OWN_NAMESPACES
        for each in (node.target, *node.args)
    )


def of_process() -> str:
    return f"{sys.implementation.cache_tag} {torch.get_default_dtype()}"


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


def of_tracing(decompositions: Any) -> str:
    """Settings that decide which operators a graph turns into."""
    cuda = torch.backends.cuda
    settings = [
        *(getattr(cuda, f"{kind}_sdp_enabled")() for kind in _ATTENTION_KERNELS),
        cuda.fp16_bf16_reduction_math_sdp_allowed(),
        torch._C._get_sdp_priority_order(),
        torch.backends.cudnn.enabled,
        torch.backends.mkldnn.enabled,
        *((torch.is_autocast_enabled(on), torch.get_autocast_dtype(on)) for on in ("cpu", "cuda")),
        sorted(map(str, decompositions)),
    ]
    return str(settings)


def traces_unseen_code(graph: Any, inputs: Sequence[object]) -> bool:
    """An autograd entry holds the traced gradients of custom operators and the traced methods of
    tensor subclasses, and its key has only their names. A DTensor's even hold this rank's place."""
    nodes = list(_nodes(graph))
    tensors = [each for each in inputs if isinstance(each, torch.Tensor)]
    tensors += [each for node in nodes for each in _tensors(node)]
    return any(map(_is_custom, nodes)) or any(type(each) not in _PLAIN_TENSORS for each in tensors)
