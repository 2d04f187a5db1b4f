"""A program that uses a package of Triton kernels or torch.compile, and knows nothing of paramd.

It imports the package, prints a line, and then answers the commands on its standard input.
"""

import hashlib
import json
import math
import statistics
import sys
import time

import torch


def random(*shape, dtype=torch.bfloat16):
    return torch.randn(*shape, device="cuda", dtype=dtype)


def fla():
    """The forward pass of the gated delta rule, on 4,096 tokens with 16 heads of 128."""
    from fla.ops.gated_delta_rule import chunk_gated_delta_rule

    q, k, v = (random(1, 4096, 16, 128) for _ in range(3))
    gate = torch.nn.functional.logsigmoid(random(1, 4096, 16, dtype=torch.float32)) / 16
    beta = random(1, 4096, 16).sigmoid()
    return lambda: chunk_gated_delta_rule(q, k, v, gate, beta, use_qk_l2norm_in_kernel=True)[:1]


def mamba():
    """Mamba-2's scan, forward and backward, on 4 x 2,048 tokens with 32 heads of 64."""
    from mamba_ssm.ops.triton.ssd_combined import mamba_chunk_scan_combined

    x, gradient = random(4, 2048, 32, 64), random(4, 2048, 32, 64)
    dt = torch.nn.functional.softplus(random(4, 2048, 32) - 4)
    a, d = -random(32, dtype=torch.float32).exp(), random(32, dtype=torch.float32)
    b, c = random(4, 2048, 1, 128), random(4, 2048, 1, 128)
    inputs = [each.requires_grad_() for each in (x, dt, a, b, c, d)]

    def call():
        y = mamba_chunk_scan_combined(x, dt, a, b, c, 256, D=d)
        return y.detach(), *torch.autograd.grad(y, inputs, gradient)

    return call


def liger():
    """A SwiGLU MLP's forward pass, and a dynamic tanh's forward and backward passes."""
    from liger_kernel.ops.dyt import LigerDyTFunction
    from liger_kernel.ops.mlp import LigerMLPFunction

    x, gradient = random(1, 4096, 4096), random(1, 4096, 4096)
    weights = [random(*shape) / 64 for shape in [(8192, 4096), (8192, 4096), (4096, 8192)]]
    alpha, gamma, beta = (random(size).requires_grad_() for size in (1, 4096, 4096))

    def call():
        hidden = LigerMLPFunction.apply(x, *weights).requires_grad_()
        y = LigerDyTFunction.apply(hidden, alpha, gamma, beta)
        return y.detach(), *torch.autograd.grad(y, (hidden, alpha, gamma), gradient)

    return call


def training_step(model, loss_of):
    compiled = torch.compile(model.to("cuda", torch.bfloat16))

    def call():
        model.zero_grad()
        loss = loss_of(compiled)
        loss.backward()
        return loss.detach(), list(model.parameters())[-1].grad

    return call


def llama():
    """Four layers of width 2,048, on 4 x 2,048 tokens, with random weights."""
    from transformers import LlamaConfig, LlamaForCausalLM

    sizes = {"hidden_size": 2048, "intermediate_size": 5632, "num_attention_heads": 16}
    with torch.device("cuda"):
        model = LlamaForCausalLM(LlamaConfig(num_hidden_layers=4, use_cache=False, **sizes))
    tokens = torch.randint(32000, (4, 2048), device="cuda")
    return training_step(model, lambda compiled: compiled(tokens, labels=tokens).loss)


def resnet():
    """ResNet-18 on 64 images, with random weights."""
    from torchvision.models import resnet18

    images, labels = random(64, 3, 224, 224), torch.randint(1000, (64,), device="cuda")
    loss = torch.nn.functional.cross_entropy
    return training_step(resnet18(), lambda compiled: loss(compiled(images).float(), labels))


def seconds_of(call, repeats):
    torch.cuda.synchronize()
    began = time.perf_counter()
    for _ in range(repeats):
        results = call()
    torch.cuda.synchronize()
    return (time.perf_counter() - began) / repeats, results


def first(call):
    seconds, results = seconds_of(call, 1)
    memory = {"peak": torch.cuda.max_memory_allocated(), "reserved": torch.cuda.memory_reserved()}
    results = [result.float().cpu() for result in results]
    return {
        **memory,
        "seconds": seconds,
        "hash": hashlib.sha256(b"".join(each.numpy().tobytes() for each in results)).hexdigest(),
        "sample": [each.flatten()[:: each.numel() // 4096 | 1].tolist() for each in results],
    }


def steady(call):
    """The time of a call with its launches, and of its kernels alone."""
    repeats = min(50, math.ceil(0.15 / seconds_of(call, 1)[0]))
    events = [
        [torch.cuda.Event(enable_timing=True) for _ in range(2)]
        for _ in range(max(2, repeats // 5))
    ]
    for start, end in events:
        torch.cuda._sleep(30_000_000)  # the launches queue up behind this
        start.record()
        call()
        end.record()
    torch.cuda.synchronize()
    return {
        "call": seconds_of(call, repeats)[0] * 1000,
        "kernels": statistics.median(start.elapsed_time(end) for start, end in events),
    }


if __name__ == "__main__":
    torch.manual_seed(0)
    workload = {each.__name__: each for each in (fla, mamba, liger, llama, resnet)}[sys.argv[1]]()
    print("{}", flush=True)
    for line in sys.stdin:
        print(json.dumps({"first": first, "steady": steady}[line.strip()](workload)), flush=True)
