"""Programs that are right without paramd. Each must give the same result with it."""

import functools
import gc
import threading
import weakref

import torch
import triton
import triton.language as tl
from app import DEVICE, add_in_place, scale
from scenes import Tuned, numbers, play
from torch.overrides import TorchFunctionMode
from torch.utils import checkpoint
from torch.utils._python_dispatch import TorchDispatchMode
from unusual import add_by_address

SOUND = [None] * 3


@triton.jit
def add_at_offset(x_ptr, offset, n, BLOCK: tl.constexpr, FLAW: tl.constexpr):
    at = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    tl.store(x_ptr + offset + at, tl.load(x_ptr + offset + at, mask=at < n) + 1, mask=at < n)


@triton.jit
def add_by_cast(addresses, out_ptr, n, BLOCK: tl.constexpr, FLAW: tl.constexpr):
    at = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    state = tl.load(addresses).to(out_ptr.dtype) + at
    tl.store(state, tl.load(state, mask=at < n) + 1, mask=at < n)
    tl.store(out_ptr + at, 1.0, mask=at < n)


@triton.jit
def add_to_injected(x_ptr, n, state, BLOCK: tl.constexpr, FLAW: tl.constexpr):
    at = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    tl.store(state + at, tl.load(state + at, mask=at < n) + 1, mask=at < n)
    tl.store(x_ptr + at, 1.0, mask=at < n)


@triton.jit
def await_flag(flag, out_ptr, n, BLOCK: tl.constexpr, FLAW: tl.constexpr):
    at = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    while tl.load(flag, volatile=True) == 0:
        pass
    tl.store(out_ptr + at, 1.0, mask=at < n)


@triton.jit
def block_sums(x_ptr, out_ptr, n, BLOCK: tl.constexpr, FLAW: tl.constexpr):
    at = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    tl.store(out_ptr + tl.program_id(0), tl.sum(tl.load(x_ptr + at, mask=at < n, other=0)))


@triton.jit
def causal(x_ptr, out_ptr, n, BLOCK: tl.constexpr, FLAW: tl.constexpr):
    """It skips the blocks past the diagonal."""
    row = tl.program_id(0)
    for first in range(0, row + 1, BLOCK):
        at = first + tl.arange(0, BLOCK)
        y = tl.where(at <= row, tl.load(x_ptr + at, mask=at < n), float("-inf"))
        tl.store(out_ptr + row * n + at, y, mask=at < n)


@triton.jit
def scatter(x_ptr, out_ptr, slots, n, BLOCK: tl.constexpr, FLAW: tl.constexpr):
    at = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    slot = tl.load(slots + at, mask=at < n, other=-1)
    if FLAW == "pads to 0":
        slot = tl.where(at == 0, tl.maximum(slot, 0), slot)
    tl.store(out_ptr + slot, tl.load(x_ptr + at, mask=at < n), mask=slot >= 0)


def _uncounted(launch, state, *arguments):
    """How many launches added to `state`, besides the timed ones."""
    launch(*arguments)
    return int(state[0]) - launch.timed


def only_timed_launches_reach_the_tensors():
    out = numbers(60) * 0
    return _uncounted(Tuned(add_in_place, SOUND), out, out + 1, out, 60)


def memory_behind_a_table():
    state = numbers(61) * 0
    table = torch.tensor([state.data_ptr()], device=DEVICE)
    return _uncounted(Tuned(add_by_address, SOUND), state, table, numbers(61), 61)


def memory_behind_a_cast_to_an_arguments_type():
    state = numbers(62) * 0
    table = torch.tensor([state.data_ptr()], device=DEVICE)
    return _uncounted(Tuned(add_by_cast, SOUND), state, table, numbers(62), 62)


def memory_at_an_offset_from_another_tensor():
    x, state = numbers(63), torch.zeros(2**24, device=DEVICE)[2**23 :]
    offset = (state.data_ptr() - x.data_ptr()) // 4
    return _uncounted(Tuned(add_at_offset, SOUND), state, x, offset, 63)


def memory_from_a_heuristic():
    state = numbers(64) * 0
    kernel = triton.heuristics({"state": lambda _: state})(add_to_injected)
    return _uncounted(Tuned(kernel, SOUND), state, numbers(64), 64)


def a_kernel_that_waits_for_another_thread():
    if DEVICE != "cpu":
        return 16
    flag = torch.zeros(1, dtype=torch.int32)
    threading.Timer(0.3, flag.fill_, [1]).start()
    return Tuned(await_flag, SOUND)(flag, numbers(65), 65)


def another_writer_and_reader_of_the_same_tensor():
    """They act at every launch, on a row that the kernel never touches."""
    cache, seen = torch.ones(2, 66, device=DEVICE), []

    class Shared(Tuned):
        def grid(self, meta):
            seen.append(float(cache[1, 0]))
            cache[1] += 1
            return super().grid(meta)

    Shared(scale, SOUND)(numbers(66), cache, 66)
    return seen == list(range(1, len(seen) + 1)), float(cache[1, 0]) == len(seen) + 1


def modes_see_none_of_our_operators():
    seen = set()

    class Operators(TorchDispatchMode):
        def __torch_dispatch__(self, function, types, args=(), kwargs=None):
            seen.add(str(function))
            return function(*args, **(kwargs or {}))

    class Functions(TorchFunctionMode):
        def __torch_function__(self, function, types, args=(), kwargs=None):
            seen.add(function.__name__)
            return function(*args, **(kwargs or {}))

    x, out = numbers(67), numbers(67)
    with Functions(), Operators():
        Tuned(scale, SOUND)(x, out, 67)
    return sorted(seen)


def selective_checkpointing():
    launch = Tuned(scale, SOUND)

    def block(x):
        y = torch.empty_like(x)
        launch(x.detach(), y, 68)
        return (x * y / x.detach().double().amax() / x.detach().double().sum()).square().sum()

    saved = [torch.ops.aten.amax.default, torch.ops.aten.sum.default]
    policy = functools.partial(checkpoint.create_selective_checkpoint_contexts, saved)
    x = numbers(68).requires_grad_()
    loss = checkpoint.checkpoint(block, x, use_reentrant=False, context_fn=policy)
    return torch.allclose(*(torch.autograd.grad(each, x)[0] for each in (loss, block(x))))


def autograd_and_the_collector_see_nothing():
    gc.disable()
    x, out = numbers(69), numbers(69)
    storage = weakref.ref(out.untyped_storage())
    Tuned(scale, SOUND)(x, out, 69)
    version = out._version
    del out
    if DEVICE == "cpu":  # the interpreter leaves cycles of its own
        gc.collect()
    is_freed = storage() is None
    gc.enable()
    return version, is_freed


def partial_sums():
    x, out = numbers(120), numbers(4)
    block = Tuned(block_sums, SOUND, blocks=[64, 128, 256])(x, out, 120)
    return block, float(out[:2].sum())


def partial_sums_on_a_fixed_grid():
    class Fixed(Tuned):
        def grid(self, meta):
            return (super().grid(meta)[0] * 0 + 2,)

    out = numbers(2)
    return Fixed(block_sums, SOUND, blocks=[64, 128, 256])(numbers(121), out, 121), out.tolist()


def a_prefilled_output():
    class ByRow(Tuned):
        def grid(self, meta):
            return (super().grid(meta)[0] * 0 + 16,)

    out = torch.full((16, 16), -torch.inf, device=DEVICE)
    block = ByRow(causal, [None] * 4, blocks=[4, 8, 16, 32])(numbers(16), out, 16)
    return block, int(out.isfinite().sum())


def a_warm_up_on_padding():
    padding = torch.full((70,), -1, device=DEVICE)
    launch = Tuned(scatter, [None, "pads to 0"], restore_value=["out_ptr"])
    out = numbers(70) * 0
    return launch(numbers(70), out, padding, 70), float(out.sum())


def the_timings_that_the_program_sees():
    launch = Tuned(scale, SOUND)
    launch(numbers(71), numbers(71), 71)
    return list(launch.tuner.configs_timings.values())


def _with_times(n, times):
    times = iter(times)
    launch = Tuned(scale, [None] * 4, do_bench=lambda call, quantiles: [next(times)] * 3)
    return launch(numbers(n), numbers(n), n)


def equal_times():
    return [_with_times(n, [2, 1, 1, 1]) for n in (72, 73)]


def a_timer_that_gives_minus_a_rate():
    return _with_times(74, [-1, -3, -2, -1] * 2)


def one_config_left():
    prune = {"early_config_prune": lambda configs, *_, **__: configs[:1]}
    launch, out = Tuned(add_in_place, SOUND, prune_configs_by=prune), numbers(75) * 0
    is_timed = triton.__version__ < "3.8"
    return _uncounted(launch, out, out + 1, out, 75), launch.timed <= is_timed


def two_autotuners_on_one_kernel():
    inner = Tuned(scale, SOUND)
    for config in inner.tuner.configs:
        config.num_warps = config.num_stages = config.num_ctas = None
    configs = [triton.Config({}, num_warps=warps) for warps in (2, 4)]
    outer = triton.autotune(configs, key=["n"], do_bench=inner.time)(inner.tuner)
    x, out = numbers(76), numbers(76)
    outer[inner.grid](x, out, 76)
    return torch.equal(out, x * 2)


if __name__ == "__main__":
    play(globals())
