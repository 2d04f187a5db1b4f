"""Less usual ways to use the autotuner. Each gives the BLOCK that won, and whether it is right."""

import multiprocessing
import threading

import torch
import triton
import triton.language as tl
from app import DEVICE, add_in_place, scale
from scenes import Tuned, numbers, play


@triton.jit
def add_by_address(addresses, out_ptr, n, BLOCK: tl.constexpr, FLAW: tl.constexpr):
    at = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    state = tl.load(addresses).to(tl.pointer_type(tl.float32)) + at
    y = tl.load(state, mask=at < n) + 1
    tl.store(state, y, mask=at < n)
    tl.store(out_ptr + at, y, mask=at < n)


@triton.jit
def strided(x_ptr, out_ptr, n, step, EVEN: tl.constexpr, BLOCK: tl.constexpr, FLAW: tl.constexpr):
    at = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    if FLAW != "idle":
        tl.store(out_ptr + at * step, tl.load(x_ptr + at, mask=at < n) * 2, mask=at < n)


@triton.jit
def by_descriptor(inputs, out, n, BLOCK: tl.constexpr, FLAW: tl.constexpr):
    first = tl.program_id(0) * BLOCK
    at = first + tl.arange(0, BLOCK)
    if FLAW != "idle":
        out.store([first], (tl.load(inputs[0] + at) + tl.load(inputs[1] + at)).to(out.dtype))


@triton.jit
def through(x_ptr, first, second, out_ptr, n, BLOCK: tl.constexpr, FLAW: tl.constexpr):
    at = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    tl.store(first + at, tl.load(x_ptr + at, mask=at < n), mask=at < n)
    tl.debug_barrier()
    y = tl.load(second + at, mask=at < n)
    tl.store(out_ptr + at, y * 2 if FLAW == "off" else y, mask=at < n)


def set_block(arguments):
    arguments["out"].block_shape = [arguments["BLOCK"]]


def a_tuple_and_a_tensor_descriptor():
    from triton.tools.tensor_descriptor import TensorDescriptor

    x, out = numbers(64), numbers(64)
    launch = Tuned(by_descriptor, ["idle", None, None], set_block)
    return launch((x, x), TensorDescriptor.from_tensor(out, [16]), 64), torch.equal(out, x * 2)


def hooks_that_restore_hidden_memory():
    state, out, kept = numbers(40), numbers(40), []
    launch = Tuned(
        add_by_address,
        [None] * 3,
        pre_hook=lambda _, reset_only=False: reset_only or kept.append(state.clone()),
        post_hook=lambda _, exception: state.copy_(kept.pop()),
    )
    block = launch(torch.tensor([state.data_ptr()], device=DEVICE), out, 40)
    return block, torch.equal(state, numbers(40) + 1) and torch.equal(out, state)


def pruning_by_a_generator():
    x, out = numbers(41), numbers(41)
    prune = {"early_config_prune": lambda configs, *_, **__: iter(configs[1:])}
    return Tuned(scale, [None] * 3, prune_configs_by=prune)(x, out, 41), torch.equal(out, x * 2)


def a_config_hook_that_clears_the_output():
    x, out = numbers(42), numbers(42)
    launch = Tuned(add_in_place, ["noise", None, None], lambda args: args["out_ptr"].zero_())
    return launch(x, out_ptr=out, n=42), torch.equal(out, x)


def one_tensor_as_input_and_output():
    x = numbers(43)
    launch = Tuned(scale, ["off", None, None], restore_value=["out_ptr"])
    return launch(x, x, 43), torch.equal(x, numbers(43) * 2)


def a_config_hook_that_knows_the_output():
    x, out = numbers(50), numbers(50)
    launch = Tuned(add_in_place, ["noise", None, None], lambda _: out.zero_())
    return launch(x, out, 50), torch.equal(out, x)


def a_view_of_the_first_element_only():
    x, out = numbers(51), numbers(51)
    return Tuned(scale, ["off", None, None])(x[:1], out[:1], 51), torch.equal(out, x * 2)


def views_that_overlap():
    """The second is another storage of the same memory. Without the overlap, all write zeros."""
    x, whole = numbers(52), numbers(53) * 0
    first, second = whole[1:], torch.from_dlpack(whole[1:])
    out = numbers(52) * 0
    return Tuned(through, ["off", None, None])(x, first, second, out, 52), torch.equal(out, x)


def heuristics_and_a_column_of_the_input():
    whole = numbers(88).view(2, 44)
    columns = whole.clone().view(44, 2)
    expected = torch.stack([columns[:, 0], whole[0] * 2], 1)
    kernel = triton.heuristics({"EVEN": lambda args: args["n"] % args["BLOCK"] == 0})(strided)
    block = Tuned(kernel, ["idle", None, None])(whole[0], columns[:, 1], 44, 2)
    return block, torch.equal(columns, expected)


def a_scalar_in_inference_mode():
    with torch.inference_mode():
        x, out = numbers(1)[0], numbers(1)[0]
        return Tuned(scale, ["idle", None, None])(x, out, 1), out.item() == 2


def nans_and_infinities_among_the_inputs():
    x, out = numbers(45), numbers(45)
    x[5:8] = torch.tensor([float("nan"), float("inf"), -float("inf")])
    block = Tuned(scale, ["off", None, None])(x, out, 45)
    return block, torch.allclose(out, x * 2, equal_nan=True)


def values_whose_squares_overflow():
    x, out = numbers(46, torch.float64) * 1e200, numbers(46, torch.float64) * 1e200
    launch = Tuned(add_in_place, ["off", None, None], restore_value=["out_ptr"])
    return launch(x, out, 46), torch.equal(out, x * 2)


def another_thread_launches_during_a_miss():
    """Triton keeps a launch's arguments on the autotuner, which the threads share."""
    x, ours, theirs = numbers(48), numbers(48), numbers(47)
    entered, done = threading.Event(), threading.Event()

    def prune(configs, arguments, **_):
        if arguments["n"] == 48:
            other.start()
            entered.wait()
        return configs

    def pause(arguments):
        if threading.current_thread() is other:
            entered.set()
            done.wait()

    launch = Tuned(
        scale, ["idle", None, None], pause, prune_configs_by={"early_config_prune": prune}
    )
    other = threading.Thread(target=launch, args=(x, theirs, 47))
    launch(x, theirs, 47)
    try:
        block = launch(x, ours, 48)
    finally:
        done.set()
        other.join()
    return block, torch.equal(ours, x * 2)


def _tune_in_child(results):
    x, out = numbers(49), numbers(49)
    results.put((Tuned(scale, ["idle", None, None])(x, out, 49), torch.equal(out, x * 2)))


def forked_children():
    forking = multiprocessing.get_context("fork")
    results = forking.SimpleQueue()
    children = [forking.Process(target=_tune_in_child, args=(results,)) for _ in range(2)]
    for child in children:
        child.start()
    for child in children:
        child.join()
        assert child.exitcode == 0
    (result,) = {results.get() for _ in children}
    return result


if __name__ == "__main__":
    play(globals())
