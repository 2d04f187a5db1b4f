"""What the interpreter bypasses: compiling in parallel, and screening by brief timings."""

import os
import subprocess

from harness import ROOT
from programs import APP, PYTHON


def python(code, **env):
    path = f"{ROOT / 'client/python'}:{APP.parent}"
    env = {**os.environ, "TRITON_INTERPRET": "0", "PYTHONPATH": path, **env}
    return subprocess.check_output([PYTHON, "-c", code], env=env, text=True).splitlines()


def test_configs_compile_in_other_threads_and_a_broken_one_stops_none(tmp_path):
    code = """
import threading, torch, triton, app
from triton.backends.compiler import GPUTarget
from paramd.triton.launch import Launch

class H100:
    get_current_device = get_current_stream = lambda *_: 0
    get_current_target = lambda _: GPUTarget("cuda", 90, 32)

triton.runtime.driver.set_active(H100())
threads = []
triton.knobs.compilation.listener = lambda **_: threads.append(threading.current_thread())
configs = [triton.Config({"BLOCK": 16, "FLAW": flaw}) for flaw in [None, "error", "off"]]
tuner = triton.autotune(configs, key=["n"])(app.scale)
positional = {"x_ptr": torch.zeros(9), "out_ptr": torch.zeros(9), "n": 9}
launch = Launch(tuner, positional, {"grid": (1,), "warmup": False})
launch.compile_in_parallel(configs)
launch.run(configs[2], warmup=True)
print(len(threads), threading.main_thread() in threads, threading.active_count())
"""
    assert python(code, TRITON_CACHE_DIR=str(tmp_path)) == ["2 False 1"]


def test_the_fastest_time_after_screening_is_a_full_one():
    code = """
from paramd.triton.tuning import retime_fastest
for slowing in [0, 3.5, 100]:
    times = dict(enumerate([8, 7, 6, 5, 4, 3, 2, 1]))
    brief, retimed = dict(times), []
    retime_fastest(times, range(7), lambda i: retimed.append(i) or brief[i] + slowing)
    print(*retimed)
"""
    assert python(code) == ["6 5 4", "6 5 4 3", "6 5 4 3 2 1 0"]


UNFIT = """
import sys, types, torch, triton, triton.language as tl
from triton.backends.compiler import GPUTarget

class H100:
    "Loads and launches nothing. It has little shared memory."
    get_current_device = get_current_stream = lambda *_: 0
    get_current_target = lambda _: GPUTarget("cuda", 90, 32)
    get_device_interface = lambda _: types.SimpleNamespace(get_device_name=lambda _: "H100")
    launcher_cls = lambda *_: lambda *_: None
    utils = types.SimpleNamespace(
        get_device_properties=lambda _: {"max_shared_mem": 16},
        load_binary=lambda *_: (1, 1, 0, 0, 1024)[: 4 if triton.__version__ < "3.4" else 5],
    )

@triton.jit
def total(x_ptr, WIDTH: tl.constexpr, BLOCK: tl.constexpr):
    tl.static_assert(BLOCK * WIDTH < 4096)
    tl.store(x_ptr, tl.sum(tl.load(x_ptr + tl.arange(0, BLOCK * WIDTH))))

def do_bench(call, quantiles):
    call()
    timed.append(call)
    return [len(timed)] * 3

triton.runtime.driver.set_active(H100())
timed = []
sizes = [(64, 1), (16, 8), (16, 1)]
configs = [triton.Config({"BLOCK": block}, num_warps=warps) for block, warps in sizes]
for width in [1, 64]:
    tuner = triton.autotune(configs, key=[], do_bench=do_bench)(total)
    tuner[(1,)](torch.zeros(4096), width)
    print(configs.index(tuner.best_config), len(timed))
"""


def test_a_served_config_that_does_not_fit_this_launch_is_passed_over(daemon, tmp_path):
    """The key lacks WIDTH. At 64, one config does not compile and the next does not load."""
    (tmp_path / "unfit.py").write_text(UNFIT)
    env = {"TRITON_INTERPRET": "0", "TRITON_CACHE_DIR": str(tmp_path / "cache")}
    done = daemon.ctl("run", "--", PYTHON, tmp_path / "unfit.py", env=env)
    assert done.stdout.splitlines() == ["0 3", "2 3"]
