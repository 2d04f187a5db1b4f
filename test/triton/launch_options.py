"""A program on a GPU that compiles for real, and whose kernels are played by PyTorch on the CPU.

Each case names the way in which its launch depends on `num_warps`, of which the program uses 4.
It prints the number of warps that ran, and whether the result was right.
"""

import json
import sys
import time
import types

import torch
import triton
import triton.language as tl
from compiled import GPUS

# Milliseconds by the number of warps, given the size and the length. Others take 1.
TIMES = {
    "by size": lambda n, _: {8: 0.5 if n < 4096 else 1.5},
    "by length": lambda _, length: {8: 0.3 if length > 100 else 1.1, 2: 0.8},
    "flawed": lambda *_: {16: 0.1, 1: 0.2, 8: 0.3, 2: 0.8},
    "atomic": lambda *_: {16: 0.1, 8: 0.5},
    "faults": lambda *_: {8: 0.1, 2: 0.8},
    "hangs": lambda *_: {8: 0.1, 2: 0.8},
    "waits": lambda *_: {},
    "brief": lambda *_: {4: 0.008, 8: 0.007},
    "cheap": lambda *_: {4: 0.1, 8: 0.05},
}


class Gpu:
    """The part of torch.cuda that a tuning uses."""

    now = 0
    way = warps = None
    runs = 0
    has_faulted = is_waiting = False

    class Event:
        def __init__(self, enable_timing=False):
            self.query = lambda: not Gpu.is_waiting

        def record(self):
            self.time = Gpu.now

        def elapsed_time(self, end):
            return end.time - self.time

    def synchronize(self):
        assert not Gpu.is_waiting, "this would never return"
        if Gpu.has_faulted:
            raise RuntimeError("CUDA error: an illegal memory access was encountered")

    def current_stream(self):
        return types.SimpleNamespace(query=lambda: False)

    def current_device(self):
        return 0

    def get_device_name(self, _):
        return "Stub"

    def get_device_properties(self, _):
        return types.SimpleNamespace(L2_cache_size=16)

    def _sleep(self, _):
        pass


class Launcher:
    def __init__(self, _, metadata):
        self.warps = metadata.num_warps

    def __call__(self, *call):
        x, y, lengths, n = call[9:13]
        Gpu.now += TIMES[Gpu.way](n, lengths[0]).get(self.warps, 1)
        Gpu.warps, Gpu.runs = self.warps, Gpu.runs + 1
        Gpu.is_waiting = Gpu.way == "waits"
        flaw = Gpu.way, self.warps
        if flaw == ("hangs", 8):
            time.sleep(300)
        Gpu.has_faulted |= flaw == ("faults", 8)
        end = n // 2 if flaw in [("flawed", 16), ("atomic", 16)] else n
        y[:end] = 2 * x[:end]
        if flaw == ("flawed", 8):
            y[0] += 1e-5
        if flaw == ("flawed", 1) or Gpu.way == "atomic":
            y[0] += 1e-6 * (1 + Gpu.runs % 7)


GPUS.get_device_interface = Gpu
GPUS.launcher_cls = Launcher
GPUS.utils.get_device_properties = lambda _: {"max_shared_mem": 2**16}


@triton.jit
def double(x, y, lengths, n, BLOCK: tl.constexpr = 64):
    at = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    tl.store(y + at, 2 * tl.load(x + at), at < n + tl.load(lengths))


@triton.jit
def other(x, y, lengths, n):
    tl.store(y, tl.load(x))


@triton.jit
def counting(x, y, lengths, n, num_warps: tl.constexpr):
    tl.store(y, tl.load(x) * num_warps)


@triton.jit
def summing(x, y, lengths, n):
    tl.store(y, tl.sum(tl.load(x + tl.arange(0, 1024))))


@triton.jit
def waiting(x, y, lengths, n):
    while tl.load(lengths, volatile=True) == 0:
        pass


@triton.jit
def asking(x, y, lengths, n):
    tl.store(y, tl.load(x) * tl.extra.cuda.num_warps())


def time_block(call, quantiles):
    call()
    return [1] * 3


autotuned = triton.autotune(
    [triton.Config({"BLOCK": block}) for block in (64, 128)], key=[], do_bench=time_block
)(double)


def play(way, n=1024, length=1, kernel="double", scale=1, stream=0, patch=None, **options):
    for name, value in (patch or {}).items():  # so that a test need not wait
        module, _, name = name.rpartition(".")
        setattr(__import__(module, fromlist=[name]), name, value)
    x, lengths = scale * torch.linspace(1, 2, n), torch.tensor([length])
    y = 2 * x  # memory that is being reused holds the right result already
    Gpu.way, GPUS.get_current_stream = way, lambda _: stream
    compiled = globals()[kernel][(n // 64,)](x, y, lengths, n, **options)
    assert compiled.metadata.num_warps == compiled.run.warps == 4
    return [Gpu.warps, torch.equal(y, 2 * x)]


if __name__ == "__main__":
    for case in json.loads(sys.argv[1]):
        print(json.dumps(play(**case)), flush=True)
