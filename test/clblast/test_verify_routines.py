"""verify takes a row of CLBlast's through the families of routines that read it."""

import json

import pytest
import variants
import worker
from harness import Daemon

pytestmark = pytest.mark.usefixtures("unoptimised")

PRODUCTS = ["gemm", "gemm_batched", "gemm_strided_batched", "symm", "trsm"]
MOVERS = [*PRODUCTS, "syrk", "omatcopy"]
GEMVS = ["gemv", "gbmv", "symv", "spmv", "trsv"]
FAMILIES = {
    "xaxpy": ["axpy", "scal", "copy", "swap", "had", "axpy_batched"],
    "xdot": ["dot", "nrm2", "asum", "amax"],
    "xger": ["ger", "syr", "syr2"],
    "xgemv": GEMVS,
    "xgemv_fast": GEMVS,
    "xgemv_fast_rot": GEMVS,
    "xgemm": [*PRODUCTS, "syrk"],
    "xgemm_direct": PRODUCTS,
    "gemm_routine": PRODUCTS,
    "copy": [*MOVERS, "im2col", "col2im"],
    "pad": MOVERS,
    "transpose": MOVERS,
    "padtranspose": MOVERS,
    "invert": ["trsm"],
    "trsv_routine": ["trsv"],
    "xconvgemm": ["convgemm"],
}

# Any other kernel is checked with the row that is served, or else with the library's own. Those
# share their compiled programs, which saves most of a minute.
PARAMS = {
    **variants.PARAMS,
    "trsv_routine": {"TRSV_BLOCK_SIZE": 24},
    "gemm_routine": {"XGEMM_MIN_INDIRECT_SIZE": 0},
}
ROTATED = worker.parse(
    "GEMMK=1 KREG=4 KWG=1 KWI=1 MDIMA=8 MDIMC=8 MWG=32 NDIMB=8 NDIMC=8 NWG=32"
    " SA=0 SB=0 STRM=0 STRN=0 VWM=2 VWN=2"
)


def describe(name):
    return json.loads((worker.BUILTIN / f"{name}.json").read_text())


@pytest.fixture(scope="module")
def shared_node(tmp_path_factory):
    daemon = Daemon(tmp_path_factory.mktemp("node"), devices=True)
    yield daemon.start()
    daemon.stop()


@pytest.fixture
def lax_node(start, tmp_path):
    """Starts a node whose site lifts one kernel's bars on `routine`, or else all constraints."""

    def start_lax(name, routine=None):
        description = describe(name)
        if not routine:
            description["constraints"] = []
        for rule in description["constraints"]:
            if isinstance(rule, dict) and routine in rule.get("routines", []):
                rule["routines"].remove(routine)
        (tmp_path / "lax").mkdir()
        (tmp_path / "lax" / f"{name}.json").write_text(json.dumps(description))
        return start(devices=True, kernels=[tmp_path / "lax"])

    return start_lax


def verify(node, name, params=None, **arguments):
    description = describe(name)
    if name != "xconvgemm":
        arguments.setdefault("shape", dict.fromkeys(description["shape"], 96))
    if params:
        arguments["params"] = params
    return node.call("verify", device="0", kernel=description["kernel"], timeout=280, **arguments)


def test_every_kernel_of_clblasts_is_listed_here(daemon):
    kernels = daemon.call("kernels")["kernels"]
    described = {each["kernel"] for each in kernels if each["kernel"].startswith("clblast/")}
    assert described == {describe(name)["kernel"] for name in FAMILIES} and len(described) == 16


@pytest.mark.parametrize("name", FAMILIES)
def test_each_kernel_passes_through_its_families(shared_node, name):
    result = verify(shared_node, name, PARAMS.get(name))
    assert (result["verdict"], result["routines"]) == ("passed", FAMILIES[name]), result
    assert result["error"] <= result["tolerance"] and result["ms"] > 0 and result["rate"] > 0
    assert result.get("own_row") == (None if name in PARAMS else result["params"])


def test_paramctl_names_the_routines_and_whose_row_it_was(shared_node):
    lines = shared_node.ctl("verify", 0, "trsvroutine", "--shape", "n=96").stdout.splitlines()
    assert lines[1].endswith("(the library's own)") and "  routines    trsv" in lines


def test_gemmk_1_passes_in_the_routines_that_it_is_not_barred_from(shared_node):
    result = verify(shared_node, "xgemm", ROTATED)
    assert (result["verdict"], result["routines"]) == ("passed", ["gemm", "symm", "trsm"])


@pytest.mark.parametrize("routine", ["syrk", "gemm_batched", "gemm_strided_batched"])
def test_without_its_bar_gemmk_1_is_caught(lax_node, routine):
    node = lax_node("xgemm", routine)
    result = verify(node, "xgemm", ROTATED)
    assert (result["verdict"], result["routines"][-1]) == ("wrong", routine)
    assert result["detail"].startswith(f"{routine} s ")


def test_a_row_with_evidence_is_checked_only_where_it_can_be_applied(node):
    name = node.call("devices")["devices"][0]["name"]
    evidence = {"version": "1.5.3", "calls": {"scal s 1000": [1.2, 0.1]}}
    row = {"device": name, "params": PARAMS["xaxpy"], "evidence": evidence}
    node.serve("x.json", "clblast/Xaxpy", [row])
    assert verify(node, "xaxpy", PARAMS["xaxpy"])["routines"] == ["scal"]


def test_a_bad_row_of_a_helper_is_refused_or_else_caught(shared_node, lax_node):
    bad = worker.parse("PAD_DIMX=8 PAD_DIMY=8 PAD_WPTX=0 PAD_WPTY=1")
    assert verify(shared_node, "pad", bad)["verdict"] == "invalid"
    result = verify(lax_node("pad"), "pad", bad)
    assert result["verdict"] in ("wrong", "crashed") and "gemm" in result["detail"], result


@pytest.mark.parametrize(
    "name, changes",
    [
        ("xgemv", "WGS1=16"),
        ("xgemv_fast_rot", "WGS3=24 WPT3=16"),
        ("xgemm", "KREG=2"),
        ("xgemm", "GEMMK=1 KREG=4 STRM=1"),
        ("xgemm", "MWG=48 MDIMA=24 SA=1"),
        ("xgemm_direct", "WGD=24 MDIMAD=24"),
    ],
)
def test_rows_that_give_wrong_results_break_a_constraint(shared_node, name, changes):
    result = verify(shared_node, name, {**PARAMS[name], **worker.parse(changes)})
    assert result["verdict"] == "invalid" and "breaks the constraint" in result["detail"]


def test_invert_needs_its_whole_launch(daemon):
    row = {"INTERNAL_BLOCK_SIZE": 16}
    rows = [{"device": "Acme One", "params": {**row, "TMMWGSY": 8}}, {"params": row}]
    daemon.serve("x.json", "clblast/Invert", rows)
    assert "4 threads high" in daemon.lookup("Acme One", "Invert")["skipped"][0]["reason"]
    refusal = daemon.refusal("lookup", device="Other", kernel="Invert", limits={"work_group": 32})
    assert "needs 64 threads" in refusal.message


@pytest.mark.parametrize(
    "name, changes, barred, allowed",
    [
        ("xgemv_fast", "WPT2=4", "gemv s row T 64 32", ["gemv s row N 64 32", "gemv s col T 1 1"]),
        ("xgemm", "KWG=1 KWI=1 MDIMA=64 NDIMB=64", "gemm_batched s col NN 9 9 9 9", []),
        ("xgemm", "MWG=48 NWG=32", "syrk s col UN 9 9", ["symm s col LU 9 9"]),
    ],
)
def test_a_row_is_kept_from_just_the_calls_that_it_breaks(daemon, name, changes, barred, allowed):
    kernel, params = describe(name)["kernel"], {**PARAMS[name], **worker.parse(changes)}
    daemon.call("pin", device="Acme One", kernel=kernel, params=params)
    for call in [barred, *allowed]:
        rows = daemon.call("choose", device="Acme One", call=call, library_version="1.5.3")["rows"]
        assert rows == ({} if call == barred else {kernel: params}), call


@pytest.mark.parametrize(
    "scope, words",
    [
        ({"layout": "row"}, 'need "routines"'),
        ({"routines": ["axpy"], "layout": "row"}, "axpy has no calls"),
        ({"routines": ["gemv"], "flags": "U"}, "gemv has no calls"),
    ],
)
def test_a_constraint_must_name_calls_that_exist(daemon, tmp_path, scope, words):
    path = tmp_path / "copy.json"
    path.write_text(json.dumps({**describe("copy"), "constraints": [{"rule": "1", **scope}]}))
    assert words in daemon.ctl("check", path, status=1).stderr


def test_a_helper_is_not_tuned_alone_nor_run_at_a_size_that_cannot_fit(shared_node):
    assert "--calls" in shared_node.refusal("tune", device="0", kernel="clblast/Copy").message
    for size, code in [(1 << 30, "busy"), (1 << 31, "bad_request")]:
        refusal = shared_node.refusal("verify", device="0", kernel="TrsvRoutine", shape={"n": size})
        assert refusal.code == code
