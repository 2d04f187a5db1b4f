"""Kernels for a real GPU in which some settings are faster, and wrong or fatal."""

import torch
import triton
import triton.language as tl
from scenes import play

BLOCK = 4096


@triton.jit
def threads():
    """Only the machine code knows this, so the front end's output is the same for each setting."""
    return tl.inline_asm_elementwise("mov.u32 $0, %ntid.x;", "=r", [], tl.int32, True, 1)


@triton.jit
def crawl(x, y, n, FLAW: tl.constexpr, BLOCK: tl.constexpr):
    """It is slow with its own 4 warps, and twice as fast with any other number."""
    at = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    value, count = tl.load(x + at), threads()
    rounds = tl.where(count == 128, n, n // 2)
    if FLAW == "wrong":
        rounds = tl.where(count == 256, 0, rounds)
    if FLAW == "hangs":
        rounds = tl.where(count == 256, 2**30, rounds)
    for _ in range(rounds):
        value = tl.maximum(value, tl.minimum(value * value, 0))
    if FLAW == "wrong":
        tl.store(y + at, value, (count != 256) | (at % 1000 > 0))
    else:
        away = ((FLAW == "faults") & (count == 256)).to(tl.int64) << 40
        tl.store(y + at + away, value)


def launch(flaw):
    x = torch.rand(1024 * BLOCK, device="cuda")
    y = x.clone()
    return x, y, lambda: crawl[(1024,)](x, y, 400, flaw, BLOCK)


def is_right(flaw):
    x, y, call = launch(flaw)
    call()
    y.zero_()
    call()
    return torch.equal(x, y)


def graph_is_right():
    """Its first launch is in the capture."""
    x, y, call = launch("wrong")
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        call()
    y.zero_()
    graph.replay()
    return torch.equal(x, y)


if __name__ == "__main__":
    play(
        globals()
        | {flaw: lambda flaw=flaw: is_right(flaw) for flaw in ("wrong", "faults", "hangs")}
    )
