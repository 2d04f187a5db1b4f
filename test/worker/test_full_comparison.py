"""A variant that is wrong in a few outputs, and only at the timed shape, never passes or wins."""

from pathlib import Path
from typing import Any

import pytest
import worker
from call_tuning import SLOW, group_for, narrow
from described import axis, describe, launch, tune, verify
from teams import fake_gpu

SOURCE = """
__kernel void axpy(int n, __global const float *x, __global float *y) {
    int i = get_global_id(0);
    float term = x[i];
    for (int turn = 0; turn < 20 * !FAST; turn++)
        term = term * term > 4 ? sqrt(term) : term;
    if (!FAST || i != 70001)
        y[i] += term;
}
"""
REFERENCES = {"kernel": {"params": {"FAST": 0}}, "function": {"function": "axpy"}}
GAP = [{"group": 96, "from": 200_000, "fault": "gap"}, {"group": 96}, SLOW]


@pytest.mark.parametrize("reference", REFERENCES)
def test_one_wrong_output_of_a_described_kernel(tmp_path: Path, reference: str) -> None:
    run = {
        "buffers": {
            "x": {"direction": "in", "size": "n"},
            "y": {"direction": "inout", "size": "n"},
        },
        "scalars": {"alpha": {"value": 1}},
        "launch": launch("axpy", "n", "x", "y", group=64),
        "reference": REFERENCES[reference],
        "tests": [{"n": 64}],
    }
    path = describe(tmp_path, SOURCE, run, shape={"n": 1 << 18}, space=[axis("FAST", 0, 1)])
    assert "1 of 262144 values checked are wrong; y[70001]" in verify(path, "FAST=1")["detail"]
    assert tune(path)["params"] == {"FAST": 0}


@pytest.mark.parametrize("mask", ["-1e6f", "(i % 8 ? -1e9f : -1e30f)"])
def test_masks_hide_no_error_in_the_other_outputs(tmp_path: Path, mask: str) -> None:
    source = f"""
    __kernel void masked(int n, __global const float *x, __global float *y) {{
        int i = get_global_id(0);
        y[i] = x[i] * (i % 4 && FAST ? 1.01f : 1) + (i % 4 ? 0 : {mask});
    }}"""
    run = {
        "buffers": {"x": {"direction": "in", "size": "n"}, "y": {"direction": "out", "size": "n"}},
        "launch": launch("masked", "n", "x", "y", group=64),
        "reference": REFERENCES["kernel"],
        "tests": [{"n": 1024}],
    }
    path = describe(tmp_path, source, run, shape={"n": 1024}, space=[axis("FAST", 0, 1)])
    assert verify(path, "FAST=1")["verdict"] == "wrong"


def test_a_gap_in_a_large_call_keeps_a_row_from_winning(start: Any, tmp_path: Path) -> None:
    narrow(tmp_path / "kernels", "xaxpy", WGS=[96])
    node = start(devices=True, kernels=[tmp_path / "kernels"], env=fake_gpu(GAP))
    call = "axpy s 288000"
    assert node.call("tune_calls", device="0", calls=[[call, 1]], budget=600)["trials"] > 0
    assert group_for(node, call) is None


@pytest.mark.parametrize("n", [288_000, 8_640_000], ids=["the CPU", "the library's own row"])
def test_a_gap_in_the_timed_call_fails_a_check(n: int) -> None:
    under = ["env", *(f"{name}={value}" for name, value in fake_gpu(GAP).items())]
    row = {"VW": 1, "WGS": 96, "WPT": 1}
    result = worker.verify(
        worker.device("cpu"), "xaxpy", "single", row, shape={"n": n}, routines=["axpy"], under=under
    )
    assert "values checked are wrong" in result["detail"]
