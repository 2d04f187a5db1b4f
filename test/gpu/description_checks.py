"""What descriptions offer for CUDA alone: part of `make test-gpu`."""

import pytest
import worker
from described import axis, describe, launch, tune, verify

GPU = worker.device("gpu")
pytestmark = pytest.mark.skipif(not GPU or "cuda" not in GPU["backends"], reason="no CUDA device")

SOURCE = """
#include <cstdint>
#include <cuda_fp16.h>

namespace filters {
__constant__ float weights[8];

template <typename Sum, int Taps> __global__ void smooth(const uint8_t *in, float *out, int words)
{
    extern __shared__ float staged[];
    const int at = blockIdx.x * blockDim.x + threadIdx.x;
    Sum sum = 0;

    for (int tap = 0; tap < Taps; tap++)
        sum += in[at + tap] * weights[tap];
    staged[words - 1 - threadIdx.x] = sum;
    out[at] = staged[words - 1 - threadIdx.x];
}
}

__global__ void plain(const uint8_t *in, const float *weights, float *out)
{
    out[blockIdx.x] = 0;
    for (int tap = 0; tap < 4; tap++)
        out[blockIdx.x] += in[blockIdx.x + tap] * weights[tap];
}
"""


def smoother(folder, entry="filters::smooth<SUM, TAPS>", symbol="filters::weights"):
    run = {
        "buffers": {
            "in": {"direction": "in", "type": "u8", "size": "n + 4", "range": [0, 255]},
            "weights": {"direction": "in", "size": 4, "symbol": symbol},
            "out": {"direction": "out", "size": "n"},
        },
        "defines": {"SUM": "SUM"},
        "launch": launch(
            entry, "in", "out", "KIB * 256", group=64, shared="KIB * 1024", defines={"TAPS": 4}
        ),
        "reference": {"launch": launch("plain", "in", "weights", "out")},
    }
    space = [axis("SUM", "float", "double", "int"), axis("KIB", 1, 60, 4000)]
    return describe(folder, SOURCE, run, suffix=".cu", space=space, shape={"n": 4096})


@pytest.mark.parametrize(
    "params, verdict",
    [
        ("SUM=double,KIB=60", "passed"),
        ("SUM=int,KIB=1", "wrong"),
        ("SUM=float,KIB=4000", "invalid"),
    ],
)
def test_a_template_with_constants_and_dynamic_shared_memory(tmp_path, params, verdict):
    assert verify(smoother(tmp_path / "a b"), params)["verdict"] == verdict


def test_it_is_tuned(tmp_path):
    result = tune(smoother(tmp_path))
    assert result["trials"] == 9 and result["labels"]["SUM"] != "int"


@pytest.mark.parametrize("change", [{"entry": "smooth<SUM>"}, {"symbol": "gone"}])
def test_a_wrong_name_is_not_held_against_the_row(tmp_path, change):
    result = verify(smoother(tmp_path, **change))
    assert result["verdict"] == "unsupported" and "lacks a kernel or a symbol" in result["detail"]


def installed(name, precision, params, **fields):
    result = worker.verify(GPU, name, precision, params, runner="library", **fields)
    if "headers were not found" in result.get("detail", ""):
        pytest.skip(result["detail"])
    return result


@pytest.mark.parametrize("precision", ["i8", "i32", "i64", "single"])
def test_cubs_own_scan(precision):
    params = worker.parse("ipt=8 tpb=128 ns=350 dcid=5 l2w=450 trp=1 ld=0")
    assert installed("scan", precision, params, shape={"n": 3_000_001})["verdict"] == "passed"


@pytest.mark.parametrize("way", "nt")
@pytest.mark.parametrize(
    "name, shape",
    [
        ("dgrad", {"n": 9001}),
        ("drtc", {"N": 9001, "q_comp": 1}),
        ("drtc", {"N": 9001, "P": 35, "Q": 24}),
    ],
)
def test_libceeds_own_kernels(way, name, shape):
    assert installed(f"{name}_{way}", "double", {"NB": 32}, shape=shape)["verdict"] == "passed"
