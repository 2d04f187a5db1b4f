"""A Triton program that knows nothing of paramd. It takes cases as JSON, and prints their results.

Its timer runs the kernel and returns a made-up time, so that the first config is the fastest.
"""

import gc
import json
import os
import signal
import sys
import time

if __name__ == "__main__":
    gc.set_threshold(1_000_000)  # or it would search PyTorch's objects many times while they load

import torch
import triton
import triton.language as tl

DEVICE = "cpu" if os.environ.get("TRITON_INTERPRET") == "1" else "cuda"
FACTOR = tl.constexpr(2)


@triton.jit
def multiply(x):
    return x * FACTOR


@triton.jit
def scale(x_ptr, out_ptr, n, BLOCK: tl.constexpr, FLAW: tl.constexpr):
    at = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    y = multiply(tl.load(x_ptr + at, mask=at < n))
    end = n
    if FLAW == "idle":
        end = 0
    if FLAW == "short":
        end = n - 1
    if FLAW == "overrun":
        end = n + 1
        y = tl.where(at < n, y, 1)
    if FLAW == "off":
        y = tl.where(at == 3, y + 1, y)
    if FLAW == "nan":
        y = tl.where(at == 3, float("nan"), y)
    if FLAW == "noise":
        y = y + BLOCK
    if FLAW == "no tail":
        end = n // BLOCK * BLOCK
    if FLAW == "unmasked":
        end = n + BLOCK
        y = tl.where(at < n, y, 1)
    if FLAW == "error":
        tl.static_assert(False, "this config is broken")
    tl.store(out_ptr + at, y, mask=at < end)


@triton.jit
def add_in_place(x_ptr, out_ptr, n, BLOCK: tl.constexpr, FLAW: tl.constexpr):
    at = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    place = out_ptr + at
    y = tl.load(x_ptr + at, mask=at < n)
    if FLAW != "off":
        y += tl.load(place, mask=at < n)
    if FLAW == "noise":
        y = y + BLOCK
    if FLAW != "idle":
        tl.store(place, y, mask=at < n)


@triton.jit
def total(x_ptr, out_ptr, n, BLOCK: tl.constexpr, FLAW: tl.constexpr):
    at = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    end = n
    if FLAW == "short":
        end = n - 1
    if FLAW == "no tail":
        end = n // BLOCK * BLOCK
    if FLAW != "idle":
        tl.atomic_add(out_ptr, tl.sum(tl.load(x_ptr + at, mask=at < end, other=0)))


@triton.jit
def store(place, y, mask):
    tl.store(place, y, mask=mask)


@triton.jit
def scale_by_helper(x_ptr, out_ptr, n, BLOCK: tl.constexpr, FLAW: tl.constexpr):
    at = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    y = tl.load(x_ptr + at, mask=at < n) * 2
    if FLAW == "off":
        y = tl.where(at == 3, y + 1, y)
    if FLAW != "idle":
        store(out_ptr + at, y, at < n)


@triton.jit
def all_reduce(x_ptr, signal_pad, n, BLOCK: tl.constexpr, FLAW: tl.constexpr):
    at = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    tl.store(signal_pad + at, tl.load(x_ptr + at, mask=at < n) * 2, mask=at < n)


def hold(path):
    """Says that this process is tuning, and goes on when the file is removed."""
    with open(path, "x") as file:
        file.write(str(os.getpid()))
    while os.path.exists(path):
        time.sleep(0.02)


def make_configs(flaws, blocks=None):
    """Config i has the flaw flaws[i], and BLOCK = 16 << i unless `blocks` are given."""
    blocks = blocks or [16 << i for i in range(len(flaws))]
    return [
        triton.Config({"BLOCK": block, "FLAW": flaw}, num_stages=1 + blocks[:i].count(block))
        for i, (block, flaw) in enumerate(zip(blocks, flaws))
    ]


def run(flaws, kernel="scale", n=100, out="random", x="random", dtype="float32", **options):
    configs = make_configs(flaws, options.get("blocks"))
    launched, timed = [], []

    def grid(meta):
        launched.append(meta["BLOCK"])
        return (triton.cdiv(n + (kernel == "scale" and "overrun" in flaws), meta["BLOCK"]),)

    def do_bench(call, quantiles):
        if "hold" in options:
            hold(options.pop("hold"))
        call()
        time.sleep(options.get("seconds", 0))
        timed.append(launched[-1])
        return [1000 / timed[-1] if options.get("reverse") else timed[-1] / 1000] * 3

    def prune(configs, arguments, **_):
        return [c for c in configs if c.kwargs["BLOCK"] not in options.get("prune", ())]

    tuner = triton.autotune(
        configs,
        key=["n"],
        do_bench=do_bench,
        prune_configs_by={"early_config_prune": prune},
        reset_to_zero=["out_ptr"] if kernel == "total" else None,
        restore_value=["out_ptr"] if kernel == "add_in_place" else None,
    )(globals()[kernel])

    torch.manual_seed(n)
    like = {"dtype": getattr(torch, dtype), "device": DEVICE}
    x = (torch.rand(n) * 9 + 1 if x == "random" else torch.zeros(n)).to(**like)
    beyond = torch.full((options.get("beyond", 1),), 30, **like)
    before = torch.cat([x * 2 if out == "stale" else torch.rand(n).to(**like), beyond])
    if out == "zeros":
        before.zero_()
    expected = torch.cat([x * 2, before[n:]])
    if kernel == "add_in_place":
        expected[:n] = before[:n] + x
    if kernel == "total":
        expected = torch.cat([x.sum()[None], torch.zeros(n, **like)])

    tuner[grid](x, before.clone(), n)
    report = {
        "block": tuner.best_config.kwargs["BLOCK"],
        "timed": list(timed),
        "launches": len(launched),
    }
    # Triton's timing leaves every config's writes in the first call's output.
    result = torch.zeros_like(before) if kernel == "total" else before.clone()
    tuner[grid](x, result, n)
    later = len(launched) - report["launches"]
    return {**report, "right": torch.allclose(result, expected), "later_launches": later}


if __name__ == "__main__":
    signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job ignores it
    for case in json.loads(sys.argv[1]):
        if "user" in case:  # only now, since that user may be unable to read Python's files
            os.setuid(case["user"])
        if "gate" in case:
            hold(case["gate"])
        print(json.dumps(run(**case)), flush=True)
