"""Scenes on GPUs that compile for real and launch nothing, for what the interpreter bypasses."""

import contextlib
import gc
import os
import signal
import threading
import time
import types
import weakref

import torch
import triton
import triton.language as tl
from scenes import play
from triton.backends.compiler import GPUTarget
from triton.language import target_info


class Gpus:
    """They all have one name, and little shared memory. Each thread has its current one."""

    capabilities = [90, 80]
    current = threading.local()
    utils = types.SimpleNamespace(
        get_device_properties=lambda _: {"max_shared_mem": 16},
        load_binary=lambda *_: (1, 1, 0, 0, 1024),
        unload_module=lambda *_: None,
    )

    def get_current_device(self):
        return getattr(self.current, "device", 0)

    def set_current_device(self, device):
        self.current.device = device

    def get_current_target(self):
        return GPUTarget("cuda", self.capabilities[self.get_current_device()], 32)

    def get_current_stream(self, _):
        return 0

    def get_device_interface(self):
        return types.SimpleNamespace(get_device_name=lambda _: "Stub")

    def launcher_cls(self, *_):
        return torch.compiler.disable(lambda *_: None) if IS_COMPILING else lambda *_: None


IS_COMPILING = False
GPUS = Gpus()
triton.runtime.driver.set_active(GPUS)


@contextlib.contextmanager
def on_device(device):
    GPUS.set_current_device(device)
    yield
    GPUS.set_current_device(0)


@triton.jit
def total(x_ptr, n, WIDTH: tl.constexpr, BLOCK: tl.constexpr):
    tl.static_assert(BLOCK * WIDTH < 4096)
    y = tl.sum(tl.load(x_ptr + tl.arange(0, BLOCK * WIDTH)))
    tl.store(x_ptr, y + (9090 if target_info.cuda_capability_geq(9) else 8080))


def tune(n, width=1, sizes=((16, 1), (32, 1)), times=(1, 2, 3), x=None, **options):
    """Gives the winner's place, how many configs were timed, and the compiled kernel."""
    timed = []

    def do_bench(call, quantiles):
        call()
        timed.append(call)
        return [times[len(timed) - 1]] * 3

    configs = [triton.Config({"BLOCK": block}, num_warps=warps) for block, warps in sizes]
    tuner = triton.autotune(configs, key=["n"], do_bench=do_bench, **options)(total)
    kernel = tuner[(1,)](torch.zeros(4096) if x is None else x, n, width)
    count = len(timed)
    timed.clear()
    return [str(c) for c in configs].index(str(tuner.best_config)), count, kernel


def threads_compile_for_the_callers_gpu():
    threads = []
    triton.knobs.compilation.listener = lambda **_: threads.append(threading.current_thread())
    with on_device(1):
        kernel = tune(2, width=2)[2]
    triton.knobs.compilation.listener = None
    return len(threads), threading.main_thread() in threads, "8.080" in kernel.asm["ttir"]


def a_config_that_does_not_fit_is_passed_over():
    """The key lacks WIDTH. At 64, one config does not compile and the next does not load."""
    return [tune(3, width, [(64, 1), (16, 8), (16, 1)])[:2] for width in (1, 64)]


def a_failed_compile_holds_no_tensor():
    x = torch.zeros(4096)
    alive = weakref.ref(x)
    tune(4, 128, x=x)
    del x
    gc.collect()
    return alive() is None


def an_interrupted_compile_can_be_repeated():
    def interrupt(**_):
        triton.knobs.compilation.listener = None
        os.kill(os.getpid(), signal.SIGINT)
        time.sleep(0.2)

    signal.signal(signal.SIGINT, signal.default_int_handler)
    cores = os.sched_getaffinity(0)
    os.sched_setaffinity(0, [min(cores)])
    triton.knobs.compilation.listener = interrupt
    sizes = [(2, 1), (4, 1), (8, 1)]
    try:
        tune(5, sizes=sizes)
    except KeyboardInterrupt:
        os.sched_setaffinity(0, cores)
        return tune(5, sizes=sizes)[:2]


def other_code_is_tuned_again():
    counts = [tune(6)[1], tune(6)[1]]
    with on_device(1):
        counts.append(tune(6)[1])
    os.environ["TRITON_F32_DEFAULT"] = "ieee"
    counts.append(tune(6)[1])
    del os.environ["TRITON_F32_DEFAULT"]
    return counts


def dynamo_compiles_none_of_ours():
    global IS_COMPILING
    IS_COMPILING = True
    frames, convert = [], torch._dynamo.convert_frame
    original = convert._compile

    def note_frame(code, *args, **kwargs):
        frames.append(code.co_filename)
        return original(code, *args, **kwargs)

    @torch.compile(backend="eager")
    def step(x):
        tune(7, width=4, x=x + 1, pre_hook=lambda *_, **__: None)
        return x + 1

    convert._compile = note_frame
    step(torch.zeros(4096))
    return bool(frames), [name for name in frames if "paramd/triton" in name]


def cached_with_the_first_fastest():
    return tune(8, cache_results=True)[:2]


def cached_with_the_second_fastest():
    return tune(8, times=(2, 1), cache_results=True)[:2]


if __name__ == "__main__":
    play(globals())
