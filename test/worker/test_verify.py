"""verify, on PoCL and through the real CLBlast."""

import json
import shutil

import pytest
import variants
import worker
from harness import ROOT, Daemon, wait_for

# Small, since no time is asserted here.
SHAPES = {
    **dict.fromkeys(("xaxpy", "xdot", "scan", "dgrad_n", "dgrad_t"), {"n": 20011}),
    **dict.fromkeys(("xgemv", "xgemv_fast", "xgemv_fast_rot", "xger"), {"m": 250, "n": 190}),
    **dict.fromkeys(("xgemm", "xgemm_direct"), {"m": 96, "n": 80, "k": 40}),
}


@pytest.fixture(scope="module")
def shared_node(tmp_path_factory):
    daemon = Daemon(tmp_path_factory.mktemp("node"), devices=True, kernels=[ROOT / "test/support/kernels"])
    yield daemon.start()
    daemon.stop()


def verify(node, name, changes=(), **arguments):
    kernel = json.loads((worker.BUILTIN / f"{name}.json").read_text())["kernel"]
    params = {**variants.PARAMS[name], **dict(changes)}
    arguments.setdefault("shape", SHAPES[name])
    return node.call("verify", device="0", kernel=kernel, params=params, **arguments)


def assert_passed(result, runner):
    assert (result["verdict"], result["runner"]) == ("passed", runner), result
    assert result["error"] <= result["tolerance"] and result["shapes"] >= 4
    assert result["ms"] > 0 and result["rate"] > 0


@pytest.mark.parametrize("name, precision", variants.BUILTIN)
def test_builtin_kernels_pass(shared_node, name, precision):
    assert_passed(verify(shared_node, name, precision=precision, runner="builtin"), "builtin")


def test_the_scan_passes_untransposed_with_odd_sizes(shared_node):
    assert_passed(verify(shared_node, "scan", {"trp": 0, "ipt": 7, "tpb": 160}), "builtin")


@pytest.mark.skipif(not shutil.which("oclgrind"), reason="oclgrind is not installed")
@pytest.mark.parametrize("name, precision", variants.BUILTIN)
def test_builtin_kernels_are_clean_under_oclgrind(name, precision, tmp_path):
    assert oclgrind(name, precision, variants.PARAMS[name], tmp_path) == ("passed", "")


@pytest.mark.skipif(not shutil.which("oclgrind"), reason="oclgrind is not installed")
def test_oclgrind_would_see_an_overrun(tmp_path):
    planted = ROOT / "test/support/kernels/planted.json"
    assert "Invalid write" in oclgrind(planted, "single", {"fault": 2, "wgs": 32}, tmp_path)[1]


def oclgrind(description, precision, params, folder):
    """The verdict, and what oclgrind found. It exits with 0 whatever that is."""
    # It preloads itself, which a sanitized worker must be told to put up with.
    under = ("env", "ASAN_OPTIONS=verify_asan_link_order=0:alloc_dealloc_mismatch=0", "oclgrind")
    log = folder / "log"
    result = worker.verify(
        worker.device(None, under), description, precision, params, runner="builtin",
        unguarded_tests=2, under=(*under, "--data-races", "--uniform-writes", "--log", log))
    return result["verdict"], log.read_text()


@pytest.mark.parametrize("name, precision", [
    ("xaxpy", "complex-single"), ("xdot", "complex-double"), ("xgemv", "double"),
    ("xgemv_fast", "single"), ("xgemv_fast_rot", "single"), ("xger", "complex-single"),
    ("xgemm", "single"), ("xgemm_direct", "single")])
def test_the_library_is_the_default_and_passes(shared_node, name, precision):
    result = verify(shared_node, name, precision=precision)
    assert_passed(result, "library")
    assert result["version"] == worker.events("probe", "opencl")[-1]["libraries"]["clblast"]


def test_a_shape_is_rounded_up_so_that_the_fast_kernel_runs(shared_node):
    assert verify(shared_node, "xgemv_fast")["shape"] == {"m": 256, "n": 192}


@pytest.mark.parametrize("name, changes", [
    ("xaxpy", {"WPT": 0}), ("xdot", {"WGS1": 48}), ("xaxpy", {"WGS": 8192}), ("xaxpy", {"VW": 3})])
def test_bad_overrides_break_a_constraint(shared_node, name, changes):
    assert verify(shared_node, name, changes)["verdict"] == "invalid"


@pytest.mark.parametrize("name, changes, verdict", [
    ("xdot", {"WGS1": 48}, "wrong"), ("xaxpy", {"VW": 3}, "build_failed")])
def test_without_the_constraint_the_run_catches_them(start, tmp_path, name, changes, verdict):
    description = json.loads((worker.BUILTIN / f"{name}.json").read_text())
    description.update(constraints=[], source=str(worker.BUILTIN / description["source"]))
    (tmp_path / "lax").mkdir()
    (tmp_path / "lax" / f"{name}.json").write_text(json.dumps(description))
    result = verify(start(devices=True, kernels=[tmp_path / "lax"]), name, changes)
    assert (result["verdict"], result["runner"]) == (verdict, "library")
    assert ("error" in result.get("log", "")) == (verdict == "build_failed")


def test_the_checker_catches_the_wrong_gemm_in_the_real_library(shared_node):
    result = verify(shared_node, "xgemm", variants.WRONG_GEMM)
    if tuple(map(int, result["version"].split("."))) >= (1, 6, 3):
        pytest.skip(f"CLBlast {result['version']} runs this row correctly")
    assert (result["verdict"], result["runner"]) == ("wrong", "library")
    assert "values checked are wrong" in result["detail"]


@pytest.mark.parametrize("fault, verdict, words", [
    (1, "wrong", "1 of 1024 values"), (2, "wrong", "past the end of out"), (3, "crashed", "while checking"),
    (5, "build_failed", "compiler"), (6, "wrong", "nan"), (7, "wrong", "to its input"),
    (8, "wrong", "at n=1001")])
def test_planted_faults(shared_node, fault, verdict, words):
    result = shared_node.call("verify", device="0", kernel="planted", params={"fault": fault, "wgs": 32})
    assert result["verdict"] == verdict and words in result["detail"]
    assert shared_node.lookup("Tonga", "XgemvFast")["match"] == "device"


def test_lookups_go_on_while_a_kernel_never_ends(shared_node):
    with shared_node.connect() as client:
        client.send("verify", device="0", kernel="planted", params={"fault": 4, "wgs": 32},
                    timeout=8, progress=True)
        wait_for(lambda: "checking" in str(client.receive()))
        assert shared_node.lookup("Tonga", "XgemvFast")["match"] == "device"
        assert "running" in [job["state"] for job in shared_node.call("jobs")["jobs"]]
        assert client.reply()["verdict"] == "timeout"


def test_a_served_row_that_fails_is_withheld_even_after_a_restart(start):
    node = start(devices=True, kernels=[ROOT / "test/support/kernels"])
    name = node.call("devices")["devices"][0]["name"]
    bad, good = {"fault": 1, "wgs": 32}, {"fault": 0, "wgs": 64}
    node.serve("planted.json", "test/planted", [{"device": name, "params": bad}, {"params": good}])
    assert node.lookup("0", "planted")["params"] == bad
    assert "wrong" in node.ctl("verify", 0, "planted", status=1).stdout
    assert node.lookup("0", "planted")["params"] == good
    node.ctl("verify", 0, "planted")
    answer = node.restart().lookup("0", "planted")
    assert (answer["params"], answer["verified"], len(answer["skipped"])) == (good, "passed", 1)


@pytest.mark.parametrize("name, arguments, words", [
    ("xgemm", {"runner": "builtin"}, "no built-in kernel"),
    ("scan", {"runner": "library"}, "no library runner"),
    ("xaxpy", {"runner": "library", "precision": "half"}, "lacks half"),
    ("xaxpy", {"backend": "cuda"}, "back end"),
    ("dgrad_n", {"precision": "single"}, "no single precision")])
def test_what_cannot_run_here_is_unsupported(shared_node, name, arguments, words):
    result = verify(shared_node, name, **arguments)
    assert result["verdict"] == "unsupported" and words in result["detail"]


@pytest.mark.parametrize("shape, code", [
    ({"rows": 4}, "bad_request"), ({"n": 0}, "bad_request"), ({"n": 1 << 45}, "busy")])
def test_a_bad_shape_is_no_verdict(shared_node, shape, code):
    refusal = shared_node.refusal("verify", device="0", kernel="planted", shape=shape,
                                  params={"fault": 0, "wgs": 32})
    assert refusal.code == code
