"""Scenes that need a real GPU: streams, captures, memory, and Triton's own timer."""

import torch
import triton
import triton.language as tl
from app import make_configs, scale
from scenes import numbers, play
from triton.language.extra.cuda import globaltimer

MIB = 2**20


def launcher(flaws=(None, None, None), **options):
    configs = make_configs(flaws, [256 << i for i in range(len(flaws))])
    tuner = triton.autotune(configs, key=["n"], **options)(scale)
    return lambda x, out, n: (tuner[lambda m: (triton.cdiv(n, m["BLOCK"]),)](x, out, n), tuner)[1]


def memory_that_pytorch_counts():
    n = 2**24
    x, out = torch.ones(n, device="cuda"), torch.empty(n, device="cuda")
    launcher()(x, out, n)
    return torch.cuda.max_memory_allocated() / MIB, torch.cuda.memory_reserved() / MIB


def memory_that_the_driver_has_free():
    """The first miss loads all the modules."""
    x, out = numbers(2**24), numbers(2**24)
    launch = launcher(["off", None, None])
    launch(x, out, 2**24 - 16)
    before = torch.cuda.mem_get_info()[0]
    launch(x, out, 2**24 - 32)
    return (before - torch.cuda.mem_get_info()[0]) / MIB


def a_miss_while_waiting_is_forbidden():
    x, out, launch = numbers(2**24), numbers(2**24), launcher()
    launch(x, out, 2**24 - 48)
    before = torch.cuda.mem_get_info()[0]
    torch.cuda.set_sync_debug_mode("error")
    launch(x, out, 2**24 - 64)
    torch.cuda.set_sync_debug_mode("default")
    return (before - torch.cuda.mem_get_info()[0]) / MIB


@triton.jit
def await_flag(flag, seen):
    end = globaltimer() + 5 * 10**9
    while (tl.load(flag, volatile=True) == 0) & (globaltimer() < end):
        pass
    tl.store(seen, tl.load(flag, volatile=True))


def another_stream_waits_for_this_launch():
    def time_on_this_stream(call, quantiles):
        start, end = (torch.cuda.Event(enable_timing=True) for _ in range(2))
        start.record()
        call()
        end.record()
        end.synchronize()
        return [start.elapsed_time(end)] * 3

    x, out, launch = numbers(6400), numbers(6400), launcher(do_bench=time_on_this_stream)
    flag, seen = numbers(1, torch.int32), numbers(1, torch.int32)
    streams = torch.cuda.Stream(), torch.cuda.Stream()
    launch(x, out, 3200)  # these load every module, which waits for the device
    await_flag[(1,)](flag, seen)
    flag.fill_(0)
    torch.cuda.synchronize()
    with torch.cuda.stream(streams[0]):
        await_flag[(1,)](flag, seen)
    with torch.cuda.stream(streams[1]):
        launch(x, out, 6400)
        flag.fill_(1)
    torch.cuda.synchronize()
    return bool(seen)


def another_stream_writes_to_the_same_tensor():
    n, launch, side = 2**16, launcher(), torch.cuda.Stream()
    x, out = numbers(n), numbers(2 * n)
    launch(x, out, n - 16)
    torch.cuda._sleep(1)
    out[n:].fill_(1)
    torch.cuda.synchronize()
    with torch.cuda.stream(side):
        torch.cuda._sleep(10**9)
        out[n:].fill_(7)
    launch(x, out, n)
    torch.cuda.synchronize()
    return torch.equal(out[:n], x * 2) and bool((out[n:] == 7).all())


def a_miss_on_a_side_stream_in_a_backward_pass():
    class Twice(torch.autograd.Function):
        forward = staticmethod(lambda _, x: x * 2)

        @staticmethod
        def backward(_, gradient):
            out = torch.empty_like(gradient)
            launcher(["nan", None, None])(gradient, out, len(out))
            return out

    with torch.cuda.stream(torch.cuda.Stream()):
        x = numbers(5001).requires_grad_()
        return torch.equal(torch.autograd.grad(Twice.apply(x), x, x.detach())[0], x * 2)


def _capture(n, **options):
    x, out, graph = numbers(n), numbers(n), torch.cuda.CUDAGraph()
    launcher(**options)(x, out, n)
    with torch.cuda.graph(graph):
        launcher(**options)(x, out, n)
    out.zero_()
    graph.replay()
    return torch.equal(out, x * 2)


def a_miss_in_a_capture_with_tritons_cache():
    return _capture(5002, cache_results=True)


def a_miss_in_a_capture_with_a_record():
    return _capture(5003)


if __name__ == "__main__":
    play(globals())
