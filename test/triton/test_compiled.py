"""What the interpreter bypasses: compiling, the compiler's settings, and Triton's own cache."""

import os
import subprocess

import pytest
from harness import ROOT, Daemon
from programs import PYTHON, TRITON_PATH, run_each

# Each function of compiled.py, and its result.
RESULTS = {
    "threads_compile_for_the_callers_gpu": [2, False, True],
    "a_config_that_does_not_fit_is_passed_over": [[0, 3], [2, 0]],
    "a_failed_compile_holds_no_tensor": True,
    "an_interrupted_compile_can_be_repeated": [0, 3],
    "other_code_is_tuned_again": [2, 0, 2, 2],
    "dynamo_compiles_none_of_ours": [True, []],
}
FIRST, SECOND = "cached_with_the_first_fastest", "cached_with_the_second_fastest"


def play(daemon, names, cache):
    env = {"TRITON_INTERPRET": "0", "TRITON_CACHE_DIR": str(cache), "CUDA_VISIBLE_DEVICES": ""}
    return run_each(daemon, "compiled.py", names, env=env)


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    daemon = Daemon(tmp_path_factory.mktemp("daemon")).start()
    try:
        yield play(daemon, RESULTS, tmp_path_factory.mktemp("cache"))
    finally:
        daemon.stop()


@pytest.mark.parametrize("name", RESULTS)
def test_with_the_real_compiler(results, name):
    assert results[name] == RESULTS[name]


def test_tritons_cache_comes_before_a_record_but_after_a_ban(daemon, tmp_path):
    def choose(node, name, cache):
        return play(node, [name], tmp_path / cache)[name]

    assert choose(daemon, SECOND, "filled under paramd") == [1, 2]
    assert choose(None, FIRST, "filled under paramd") == [1, 0]
    assert choose(None, FIRST, "warm") == [0, 2]
    assert choose(daemon, SECOND, "warm") == [0, 0]
    daemon.ctl("ban", "Stub", "triton/__main__.total", "BLOCK=16")
    assert choose(daemon, FIRST, "warm") == [1, 0]
    assert choose(daemon, FIRST, "cold") == [1, 0]
    assert not list(tmp_path.glob("cold/*/*.autotune.json")), "a ban must not outlive paramd"


def test_the_fastest_time_after_screening_is_a_full_one():
    code = """
from paramd.triton.timing import retime_fastest
for step, slowing in [(1, 0), (0.01, 0), (1, 3.5), (1, 100)]:
    brief, retimed = {i: 1 + step * (7 - i) for i in range(8)}, []
    retime_fastest(brief, range(7), lambda i: retimed.append(i) or brief[i] + slowing)
    print(*retimed)
"""
    env = {**os.environ, "PYTHONPATH": f"{ROOT / 'client/python'}:{TRITON_PATH}"}
    lines = subprocess.check_output([PYTHON, "-c", code], env=env, text=True).splitlines()
    assert lines == ["6", "6 5 4", "6 5 4 3", "6 5 4 3 2 1 0"]
