"""A program that launches a package's Triton kernels at many sizes, and knows nothing of paramd.

With `steps` it runs each size a few times, as a job would. With `serve` it reads the names of
sizes from its standard input, and answers with their times.
"""

import contextlib
import functools
import gc
import hashlib
import json
import math
import os
import statistics
import sys
import time
from random import Random

import torch
import triton
from program import mamba, random

HEADS, KV_HEADS, HEAD, SPLITS = 32, 8, 128, 8
POOL = 256 * 8192  # tokens
STEPS = 4
UNSEEN = 50


def integers(values):
    return torch.tensor(values, device="cuda", dtype=torch.int32)


@functools.cache
def pool():
    return random(POOL, KV_HEADS, HEAD), random(POOL, KV_HEADS, HEAD)


def pages(batch, length):
    return integers([length * i for i in range(batch + 1)]), torch.arange(batch * length).cuda()


def decode(batch, context):
    from sglang.kernels.ops.attention.decode_attention import decode_attention_fwd

    q, splits = random(batch, HEADS, HEAD), integers([SPLITS] * batch)
    logits = torch.zeros(batch, HEADS, SPLITS, HEAD, device="cuda")
    sums = torch.zeros(batch, HEADS, SPLITS, device="cuda")
    rest = *pages(batch, context), logits, sums, splits, SPLITS, HEAD**-0.5, 1.0, 1.0

    def call():
        out = torch.empty_like(q)
        decode_attention_fwd(q, *pool(), out, *rest)
        return [out]

    return call


def extend(batch, new, prefix):
    from sglang.kernels.ops.attention.extend_attention import extend_attention_fwd

    q, k, v = (random(batch * new, heads, HEAD) for heads in (HEADS, KV_HEADS, KV_HEADS))
    rest = pages(batch, new)[0], *pages(batch, prefix), None, True, None, new, 1.0, 1.0

    def call():
        out = torch.empty_like(q)
        extend_attention_fwd(q, k, v, out, *pool(), *rest)
        return [out]

    return call


def both_passes(module, name, inputs, *rest):
    """Liger's kernels overwrite their inputs, so each call gets copies."""
    function = getattr(__import__(f"liger_kernel.ops.{module}", fromlist=[name]), name)
    gradients = []

    def call():
        leaves = [each.detach().requires_grad_() for each in inputs]
        outputs = function.apply(*(leaf.clone() for leaf in leaves), *rest)
        outputs = [
            y for y in (outputs if isinstance(outputs, tuple) else [outputs]) if y is not None
        ]
        gradients[:] = gradients or [
            torch.randn_like(y) if y.dim() else torch.ones_like(y) for y in outputs
        ]
        grads = torch.autograd.grad(outputs, leaves, [each.clone() for each in gradients])
        return [*(y.detach() for y in outputs), *grads]

    return call


def rms_norm(rows, width):
    inputs = random(rows, width), random(width)
    return both_passes("rms_norm", "LigerRMSNormFunction", inputs, 1e-6)


def layer_norm(rows, width):
    inputs = random(rows, width), random(width), random(width)
    return both_passes("layer_norm", "LigerLayerNormFunction", inputs, 1e-6)


def geglu(rows, width):
    inputs = random(rows, width), random(rows, width)
    return both_passes("geglu", "LigerGELUMulFunction", inputs)


def rope(batch, length):
    inputs = [random(batch, length, heads, HEAD).transpose(1, 2) for heads in (HEADS, KV_HEADS)]
    angles = random(1, length, HEAD)
    return both_passes("rope", "LigerRopeFunction", inputs, angles.cos(), angles.sin())


def cross_entropy(rows, words):
    labels = torch.randint(words, (rows,), device="cuda")
    inputs = [random(rows, words)]
    return both_passes("cross_entropy", "LigerCrossEntropyFunction", inputs, labels, None)


def liger():
    calls = [
        rms_norm(8192, 4096),
        layer_norm(8192, 4096),
        geglu(8192, 14336),
        rope(4, 2048),
        cross_entropy(2048, 128256),
    ]
    return lambda: [output for call in calls for output in call()]


SEEN = {
    "attention": [
        *(("decode", batch, n) for batch in (2, 16, 64, 256) for n in (128, 1024, 8192)),
        *(
            ("extend", batch, new, prefix)
            for batch, new in [(1, 128), (16, 128), (1, 2048), (8, 2048)]
            for prefix in (0, 2048)
        ),
    ],
    "liger": [("liger",)],
    "mamba": [("mamba",)],
}


def unseen(workload):
    dice = Random(1)

    def between(low, high, step=1):
        return round(math.exp(dice.uniform(math.log(low), math.log(high))) / step) * step

    draws = {
        "attention": [
            lambda: ("decode", between(1, 256), between(64, 8192)),
            lambda: ("extend", between(1, 16), between(64, 2048), between(16, 4096)),
        ],
        "liger": [
            lambda: ("rms_norm", between(2048, 16384), between(2048, 8192, 256)),
            lambda: ("layer_norm", between(2048, 16384), between(2048, 8192, 256)),
            lambda: ("geglu", between(2048, 16384), between(8192, 16384, 1024)),
            lambda: ("rope", between(1, 8), between(512, 4096)),
            lambda: ("cross_entropy", between(512, 4096), between(32000, 152000, 64)),
        ],
    }.get(workload)
    return [draws[index % len(draws)]() for index in range(UNSEEN)] if draws else []


@functools.lru_cache(1)
def case(name, *sizes):
    torch.manual_seed(0)
    makers = decode, extend, rms_norm, layer_norm, geglu, rope, cross_entropy, liger, mamba
    return next(each for each in makers if each.__name__ == name)(*sizes)


@functools.cache
def filler():
    return torch.empty(2**28, dtype=torch.uint8, device="cuda")


def gpu_ms(call, before):
    """The launches queue up behind a wait, so Python's time is left out."""
    events = [[torch.cuda.Event(enable_timing=True) for _ in range(2)] for _ in range(5)]
    lead = round(host_ms(call, 1) * 4e6) + 400_000
    for start, end in events:
        torch.cuda._sleep(lead)
        before()
        start.record()
        call()
        end.record()
    torch.cuda.synchronize()
    return statistics.median(start.elapsed_time(end) for start, end in events)


def host_ms(call, repeats, end=lambda: None):
    torch.cuda.synchronize()
    began = time.perf_counter()
    for _ in range(repeats):
        call()
    end()
    return (time.perf_counter() - began) / repeats * 1000


def graph_ms(call):
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        call()
    return gpu_ms(graph.replay, filler().zero_)


TRITON_NAMES = set()


def triton_ms(call):
    with torch.profiler.profile(activities=[torch.profiler.ProfilerActivity.CUDA]) as profile:
        host_ms(call, 5, torch.cuda.synchronize)
    kernels = [each for each in profile.key_averages() if each.key in TRITON_NAMES]
    return sum(each.device_time_total for each in kernels) / 5000


def launcher_us(call):
    """What each replaced launcher adds to the time of Triton's own, with the same arguments."""
    make, launches = triton.runtime.driver.active.launcher_cls, {}
    kernels = [each for each in gc.get_objects() if type(each) is triton.compiler.CompiledKernel]
    replaced = {k: k._run for k in kernels if k._run and not isinstance(k._run, make)}

    def record(kernel, *arguments):
        launches[kernel] = arguments
        replaced[kernel](*arguments)

    for kernel in replaced:
        kernel._run = functools.partial(record, kernel)
    call()
    added = []
    for kernel, ours in replaced.items():
        kernel._run = ours
        if kernel in launches:
            pair = ours, make(kernel.src, kernel.metadata)
            calls = [functools.partial(each, *launches[kernel]) for each in pair]
            rounds = [[host_ms(each, 40) for each in calls] for _ in range(15)]
            added.append(1000 * statistics.median(a - b for a, b in rounds))
    return added


def on_one_core(*arguments):
    """The same one in both processes, since cores differ in speed."""
    cores = os.sched_getaffinity(0)

    def confine(allowed):
        for thread in os.listdir("/proc/self/task"):  # the backward pass has its own
            with contextlib.suppress(ProcessLookupError):
                os.sched_setaffinity(int(thread), allowed)

    confine({max(cores)})
    ms = host_ms(*arguments)
    confine(cores)
    return ms


def outputs(call):
    results = [each.flatten() for each in call()]
    sums = [int(each.view(torch.uint8).sum(dtype=torch.int64)) for each in results]
    sample = [each[:: len(each) // 4096 | 1].float().tolist() for each in results]
    return {"hash": hashlib.sha256(repr((sums, sample)).encode()).hexdigest(), "sample": sample}


MEASURES = {
    "outputs": outputs,
    "cold": lambda call: gpu_ms(call, filler().zero_),
    "warm": lambda call: gpu_ms(call, call),
    "graph": graph_ms,
    "kernels": triton_ms,
    "step": lambda call: on_one_core(call, 10, torch.cuda.synchronize),
    "launchers": launcher_us,
    "host": lambda call: on_one_core(call, 50),
}

if __name__ == "__main__":
    triton.knobs.runtime.kernel_load_end_hook.add(lambda *about: TRITON_NAMES.add(about[2]))
    workload, mode = sys.argv[1:]
    if mode == "steps":
        for sizes in SEEN[workload]:
            host_ms(case(*sizes), STEPS, torch.cuda.synchronize)
    else:
        print(json.dumps({"seen": SEEN[workload], "unseen": unseen(workload)}), flush=True)
        for line in sys.stdin:
            measure, sizes = json.loads(line)
            print(json.dumps(MEASURES[measure](case(*sizes))), flush=True)
