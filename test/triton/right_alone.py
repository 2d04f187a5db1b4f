"""Programs that are right without paramd. Each must give the same result with it."""

import functools
import gc
import signal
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


@triton.jit
def fill_neighbour(x_ptr, offset, n, BLOCK: tl.constexpr, FLAW: tl.constexpr):
    at = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    tl.store(x_ptr + offset + 3 * 2**22 + at, 1.0, mask=at < n)


@triton.jit
def dequantise(x_ptr, out_ptr, group, n, ROWS: tl.constexpr, BLOCK: tl.constexpr):
    """A block must not be longer than a group."""
    first = tl.program_id(0) * BLOCK
    at = first + tl.arange(0, BLOCK)
    tl.store(out_ptr + at, tl.load(x_ptr + at) * (1 + first // group))


@triton.jit
def quantise(x_ptr, out_ptr, n, BLOCK: tl.constexpr, FLAW: tl.constexpr):
    at = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    rounding = 1e-4 if BLOCK == 64 else 0.0  # as from a sum in another order
    tl.store(out_ptr + at, (tl.load(x_ptr + at, mask=at < n) - rounding).to(tl.int8), mask=at < n)


@triton.jit
def accumulate(x_ptr, out_ptr, n, BLOCK: tl.constexpr, FLAW: tl.constexpr):
    at = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    tl.atomic_add(out_ptr, tl.sum(tl.load(x_ptr + at, mask=at < n, other=0)).to(tl.float16))


@triton.jit
def fill_padded(out_ptr, n, BLOCK: tl.constexpr, FLAW: tl.constexpr):
    tl.store(out_ptr + tl.program_id(0) * BLOCK + tl.arange(0, BLOCK), 0.5)


@triton.jit
def low_bits(word):
    return (word & 15).to(tl.float32)


@triton.jit
def unpack(words, out_ptr, n, BLOCK: tl.constexpr, FLAW: tl.constexpr):
    at = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    tl.store(out_ptr + at, low_bits(tl.load(words + at, mask=at < n)), mask=at < n)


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


def memory_of_the_next_tensor():
    pool = torch.zeros(2**25, device=DEVICE)
    x, neighbour = map(torch.from_dlpack, pool.chunk(2))
    Tuned(fill_neighbour, SOUND)(x, len(x), 77)
    return int(neighbour.sum())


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


def a_padded_output():
    return [Tuned(fill_padded, SOUND)(numbers(192), n) for n in (130, 150)]


def a_majority_with_one_block_size():
    sizes = [(4, 16), (2, 32), (4, 32)]
    configs = [triton.Config({"ROWS": rows, "BLOCK": block}) for rows, block in sizes]
    launch = Tuned(scale, SOUND)
    launch.tuner = triton.autotune(configs, key=["n"], do_bench=launch.time)(dequantise)
    return launch(numbers(128), numbers(128) * 0, 16, 128)


def a_rounding_that_flips_a_quantised_value():
    x = numbers(1000) % 100 + 1.5
    x[7] = 3
    return Tuned(quantise, SOUND, blocks=[64, 128, 256])(x, numbers(1000, torch.int8) * 0, 1000)


def atomic_additions_in_half_precision():
    launch = Tuned(accumulate, SOUND, blocks=[4, 256, 512], reset_to_zero=["out_ptr"])
    return launch(numbers(1001) * 0 + 0.31, numbers(1, torch.float16), 1001)


def packed_integers():
    return Tuned(unpack, SOUND)(numbers(78, torch.int32) * 2**20 + 5, numbers(78), 78)


def a_grid_function_that_clears_the_output():
    class Clearing(Tuned):
        def grid(self, meta):
            if meta["FLAW"] != "off":
                out.zero_()
            return super().grid(meta)

    out = numbers(79)
    return Clearing(add_in_place, [None, "off", "off"])(numbers(79), out, 79)


def a_hook_that_keeps_a_backup():
    out, backups = numbers(80) * 0, []

    def hook(_, reset_only=False):
        if reset_only:
            out.copy_(backups[0])
        else:
            backups.append(out.clone())

    Tuned(add_in_place, SOUND, pre_hook=hook)(out + 1, out, 80)
    return int(out[0])


def a_config_hook_that_counts_launches():
    count = 0

    def hook(_):
        nonlocal count
        count += 1

    out = numbers(81) * 0
    Tuned(add_in_place, SOUND, hook)(out + 1, out, 81)
    return count - int(out[0])


def a_time_limit_and_a_timers_error():
    def interrupt(*_):
        raise TimeoutError

    class Late(Tuned):
        def grid(self, meta):
            if signals:
                signal.raise_signal(signals.pop())
            return super().grid(meta)

    class Failing(Tuned):
        def time(self, call, quantiles):
            timing = super().time(call, quantiles)
            if self.timed == 1:
                raise TimeoutError
            return timing

    signal.signal(signal.SIGALRM, interrupt)
    signals, raised = [signal.SIGALRM], 0
    for kind in Late, Failing:
        try:
            kind(scale, SOUND)(numbers(82), numbers(82), 82)
        except TimeoutError:
            raised += 1
    return raised


def a_warm_up_on_padding():
    padding = torch.full((70,), -1, device=DEVICE)
    launch = Tuned(scatter, [None, "pads to 0"], restore_value=["out_ptr"])
    out = numbers(70) * 0
    return launch(numbers(70), out, padding, 70), float(out.sum())


def the_timings_that_the_program_sees():
    launch = Tuned(scale, SOUND)
    launch(numbers(71), numbers(71), 71)
    return list(launch.tuner.configs_timings.values())


def a_timer_that_gives_one_number():
    launch = Tuned(scale, SOUND, do_bench=lambda call, quantiles: 0.5)
    launch(numbers(83), numbers(83), 83)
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
