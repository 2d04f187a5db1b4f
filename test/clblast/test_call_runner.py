"""The worker's way to make CLBlast's calls, which the tuner of calls stands on."""

import json
import subprocess

import pytest
from harness import BUILD
from worker import parse

pytestmark = pytest.mark.usefixtures("unoptimised")

# The routines that no test of verify reaches, since another stands for their family there.
CALLS = [
    "sum c 1003",
    "amin s 1003",
    "max s 1003",
    "min c 1003",
    "dotc c 1003",
    "gerc c row 31 20",
    "hpr c row L 31",
    "her2 c col U 31",
    "tbmv s col UTN 71 9",
    "tpmv s row LNU 71",
    "hemv c row U 71",
    "trmm s row RUTN 21 30",
    "her2k c col LC 21 30",
]
PLAIN_GEMM = {
    "clblast/GemmRoutine": {"XGEMM_MIN_INDIRECT_SIZE": 0},
    "clblast/Xgemm": parse(
        "GEMMK=0 KREG=1 KWG=4 KWI=1 MDIMA=4 MDIMC=4 MWG=4 NDIMB=4 NDIMC=4 NWG=4"
        " SA=0 SB=0 STRM=0 STRN=0 VWM=1 VWN=1"
    ),
}


def ask(*requests):
    done = subprocess.run(
        [BUILD / "test/support/call_runner/driver"],
        input="\n".join(map(json.dumps, requests)),
        stdout=subprocess.PIPE,
        text=True,
        timeout=280,
        check=True,
    )
    return [json.loads(line) for line in done.stdout.splitlines() if line.startswith("{")]


@pytest.mark.parametrize("call", CALLS)
def test_a_call_is_timed_and_then_still_checks(call):
    request = {"call": call, "rows": PLAIN_GEMM, "repeats": 3}
    results = ask(*({"do": each, **request} for each in ("time", "check", "check_routine")))
    assert [result["verdict"] for result in results] == ["passed"] * 3, results
    assert results[0]["ms"] > 0


def test_a_fault_at_some_sizes_shows_there_and_the_next_call_is_unharmed():
    rows = {"clblast/XgemvFast": parse("VW2=1 WGS2=32 WPT2=2")}
    right, wrong, own = ask(
        {"do": "check", "call": "gemv s row T 64 64", "rows": rows},
        {"do": "check", "call": "gemv s row T 64 32", "rows": rows},
        {"do": "check", "call": "gemv s row T 64 64"},
    )
    assert (right["verdict"], wrong["verdict"], own["verdict"]) == ("passed", "wrong", "passed")
    assert wrong["detail"] == "gemv s row T 64 32: the call wrote past the end of y"


def test_the_small_calls_reach_a_kernel_that_needs_whole_tiles():
    rows = {"clblast/XgemvFastRot": parse("VW3=1 WGS3=24 WPT3=16")}
    [result] = ask({"do": "check_routine", "call": "gemv s col N 1 1", "rows": rows})
    assert result["verdict"] == "wrong" and "values checked are wrong" in result["detail"]


def test_an_empty_set_is_the_librarys_own_choice_after_any_other():
    own = {"do": "own_row", "call": "dot s 1", "kernel": "clblast/Xdot", "names": {"WGS1": 0}}
    check = {"do": "check", "call": "dot s 100003"}
    bad = {**check, "rows": {"clblast/Xdot": parse("WGS1=48 WGS2=32")}}
    before, broken, mended, after = ask(own, bad, check, own)
    assert (broken["verdict"], mended["verdict"]) == ("wrong", "passed")
    assert before["row"] == after["row"] and before["row"]["WGS1"] != 48


def test_the_librarys_own_complaints_stay_out_of_the_log(capfd):
    rows = {"clblast/Xaxpy": parse("VW=1 WGS=1048576 WPT=1")}
    [result] = ask({"do": "check", "call": "axpy s 3", "rows": rows})
    assert result["verdict"] != "passed"
    assert "CLBlast" not in capfd.readouterr().err
