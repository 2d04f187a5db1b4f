"""Every kernel on a real GPU: `make test-gpu`. Nothing here is timed, so jobs share the device."""

import itertools
import os
import shutil
from concurrent.futures import ThreadPoolExecutor

import pytest
import variants
import worker

GPU = worker.device("gpu")
pytestmark = pytest.mark.skipif(not GPU, reason="no GPU")
backends = pytest.mark.parametrize("backend", ["cuda", "opencl"])

SHAPES = {
    "xaxpy": {"n": 10_000_019},
    "xdot": {"n": 10_000_019},
    "scan": {"n": 30_000_001},
    "xgemm": {"m": 1024, "n": 1024, "k": 1024},
    **dict.fromkeys(("xgemv", "xgemv_fast", "xgemv_fast_rot", "xger"), {"m": 4096, "n": 2048}),
}


def need(backend):
    if backend not in GPU["backends"]:
        pytest.skip(f"the GPU has no {backend} back end")


def assert_all_pass(cases, **fields):
    def run(case):
        kernel, precision, changes = case
        params = {**variants.PARAMS.get(kernel, {}), **changes}
        shape = SHAPES.get(kernel, {})
        return case, worker.verify(GPU, kernel, precision, params, shape=shape, **fields)

    # A job's context and data take less than 2 GiB.
    with ThreadPoolExecutor(max(1, min(os.cpu_count(), GPU["memory_bytes"] >> 32))) as pool:
        results = list(pool.map(run, cases))
    assert results
    assert [each for each in results if each[1].get("verdict") != "passed"] == []


def builtin_cases():
    has = {"half", *GPU["precisions"]}
    return [(kernel, precision, {}) for kernel, precision in variants.BUILTIN if precision in has]


@backends
def test_builtin_kernels(backend):
    need(backend)
    assert_all_pass(builtin_cases(), runner="builtin", backend=backend)


@backends
def test_scan_with_every_strategy_layout_and_load(backend):
    need(backend)
    # The strategy and the kind of load do not reach OpenCL's kernel.
    knobs = (range(8), range(2), range(3)) if backend == "cuda" else ((0, 7), range(2), (0, 2))
    cases = [
        ("scan", "i32", {"dcid": dcid, "trp": trp, "ld": ld, "ipt": 15 + ld, "tpb": 96 + 64 * dcid})
        for dcid, trp, ld in itertools.product(*knobs)
    ]
    assert_all_pass(cases, runner="builtin", backend=backend)


@pytest.mark.parametrize("tool", ["memcheck", "racecheck", "synccheck", "initcheck"])
def test_compute_sanitizer(tool):
    need("cuda")
    if not shutil.which("compute-sanitizer"):
        pytest.skip("compute-sanitizer is not installed")
    # It fails the process, and so the job, if it finds anything.
    under = ("compute-sanitizer", f"--tool={tool}", "--error-exitcode=1", "--log-file=/dev/stderr")
    under += ("--report-api-errors=no",)
    cases = builtin_cases() + [("scan", "i32", {"trp": 0, "ld": 1, "dcid": 5})]
    if tool != "memcheck":
        cases = [case for case in cases if case[1] in ("single", "double", "i32")]
    assert_all_pass(cases, runner="builtin", backend="cuda", under=under, unguarded_tests=3)


def test_library():
    need("opencl")
    if "clblast" not in worker.events("probe", "opencl")[-1].get("libraries", {}):
        pytest.skip("CLBlast is not installed")
    precisions = [each for each in variants.FLOATS[1:] if each in GPU["precisions"]]
    assert_all_pass(list(itertools.product(variants.LIBRARY, precisions, [{}])), runner="library")
    # Without parameters, these run with the library's own.
    others = "copy pad transpose padtranspose invert gemm_routine trsv_routine xconvgemm".split()
    assert_all_pass([(kernel, "single", {}) for kernel in others], runner="library")


@backends
def test_a_fault_is_one_failed_trial(backend):
    need(backend)
    planted = worker.ROOT / "test" / "support" / "kernels" / "planted.json"
    events = worker.job(
        "tune", GPU, planted, "single", backend=backend, budget=60, incumbent={"fault": 0, "wgs": 32}
    )
    failures = {each["params"]["fault"]: each["verdict"] for each in events if "detail" in each}
    assert failures == variants.PLANTED
    assert events[-1]["params"]["fault"] == 0
