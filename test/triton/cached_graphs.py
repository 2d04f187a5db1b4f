"""Runs torch.compile on the CPU. Each scene checks its result against eager PyTorch's."""

import json
import os
import sys
import unittest.mock

import torch
from torch._dynamo.utils import counters
from torch._inductor import cpp_builder

builds = []
build = cpp_builder.run_compile_cmd
cpp_builder.run_compile_cmd = lambda line, cwd: (
    builds.append(".so " in f"{line} ") or build(line, cwd)
)
SLOPE = float(os.environ.get("SLOPE", 2))


def work_of(function, *shapes, **options):
    """How many graphs were traced, how many were compiled, and whether any C++ was built."""
    counters.clear()
    builds.clear()
    compiled = torch.compile(function, fullgraph=True, **options)
    for shape in shapes:
        x = torch.randn(shape, requires_grad=True)
        ours, eager = compiled(x), function(x)
        gradients = (torch.autograd.grad(y, x, torch.ones_like(y)) for y in (ours, eager))
        torch.testing.assert_close(ours, eager)
        torch.testing.assert_close(*gradients)
    compiles = counters["inductor"]["fxgraph_cache_miss"]
    return [
        counters["aot_autograd"]["total"] - counters["aot_autograd"]["autograd_cache_hit"],
        compiles,
        int(any(builds)),
    ]


def kernels():
    return work_of(lambda x: (x * x + 3).sum(0), (40, 40))


# The rest need no C++, which takes seconds to build.
WEIGHTS = torch.ones(4, 4)


def product():
    return work_of(lambda x: x @ WEIGHTS, (4, 4))


def edited():
    return work_of(lambda x: WEIGHTS @ x, (4, 4))


def squared():
    return work_of(lambda x: x @ WEIGHTS @ WEIGHTS, (4, 4))


def with_other_threads():
    threads = torch.get_num_threads()
    torch.set_num_threads(threads + 1)
    result = product()
    torch.set_num_threads(threads)
    return result


def with_caches_off():
    with torch.compiler.config.patch(force_disable_caches=True):
        work_of(lambda x: x @ WEIGHTS, (4, 4))
    return (
        counters["inductor"]["fxgraph_cache_hit"] + counters["aot_autograd"]["autograd_cache_hit"]
    )


@torch.library.custom_op("scenes::stretch", mutates_args=())
def stretch(x: torch.Tensor, by: float) -> torch.Tensor:
    return x * by


stretch.register_fake(lambda x, by: torch.empty_like(x))
stretch.register_autograd(lambda _, gradient: (stretch(gradient, SLOPE), None))


def custom_gradient():
    """PyTorch's keys do not change with SLOPE."""
    return work_of(lambda x: stretch(x, 1.0), (4, 4))


@torch.library.custom_op("scenes::take", mutates_args=["x"])
def take(x: torch.Tensor) -> torch.Tensor:
    x.zero_()
    return torch.ones(4, 4) if SLOPE == 2 else torch.ones(4, 4).T


take.register_fake(lambda x: x.new_empty(4, 4) if SLOPE == 2 else x.new_empty(4, 4).T)


def custom_layout():
    """Nor with the strides that it promises. Stale code would fail an assertion on them."""
    return torch.compile(lambda x: take(x) @ WEIGHTS, fullgraph=True)(torch.ones(4)).sum().item()


def subclass():
    """How many graphs were traced. A DTensor's trace would hold its rank."""
    from torch.testing._internal.two_tensor import TwoTensor

    counters.clear()
    torch.compile(lambda x: x @ WEIGHTS, fullgraph=True)(TwoTensor(WEIGHTS + 1, WEIGHTS + 2))
    return counters["aot_autograd"]["total"] - counters["aot_autograd"]["autograd_cache_hit"]


def own_pattern():
    """This changes every later graph of the process."""
    from torch._inductor.fx_passes.post_grad import pass_patterns
    from torch._inductor.pattern_matcher import Arg, CallFunction, register_graph_pattern

    pattern = CallFunction(torch.ops.aten.mm.default, Arg(), Arg())
    register_graph_pattern(pattern, pass_dict=pass_patterns[0])(lambda *_: None)
    return squared()


def with_other_attention():
    torch.backends.cuda.allow_fp16_bf16_reduction_math_sdp(True)
    result = edited()
    torch.backends.cuda.allow_fp16_bf16_reduction_math_sdp(False)
    return result


def timings_of(call):
    """How many configs were timed on the GPU."""
    from torch._inductor.runtime.triton_heuristics import CachingAutotuner

    with unittest.mock.patch.object(
        CachingAutotuner, "bench", autospec=True, side_effect=CachingAutotuner.bench
    ) as bench:
        call()
    return bench.call_count


def autotuned_on_gpu():
    def function(x):
        return (x * x + x.T).softmax(0)

    x = torch.randn(1000, 1000, device="cuda")
    compiled = torch.compile(function, options={"max_autotune_pointwise": True})
    timed = timings_of(lambda: torch.testing.assert_close(compiled(x), function(x)))
    return [counters["inductor"]["fxgraph_cache_miss"], timed > 0]


def variants():
    """Sizes of 0 and 1 aside, these differ only in their guards."""

    def function(x):
        return x[:6] @ WEIGHTS

    return work_of(function, (3, 4), (9, 4), dynamic=True)


if __name__ == "__main__":
    for name in json.loads(sys.argv[1]):
        print(json.dumps(globals()[name]()), flush=True)
