"""Trouble on the node gives an error and no verdict. These run on PoCL."""

import contextlib
import json
import os
import resource
import signal
import subprocess
from pathlib import Path

import pytest
import variants
import worker
from call_tuning import SLOW, narrow
from harness import ROOT, Refused, children, wait_for
from teams import fake_gpu

GOOD = {"fault": 0, "wgs": 64}
CHECK = {"device": "0", "kernel": "planted"}
SANITIZED = bool(os.environ.get("PARAMD_SANITIZE"))


@pytest.fixture
def node_with(start, tmp_path):
    """Starts a node that serves one row of the planted kernel."""

    def start_one(params=GOOD, env=None, **run):
        run.setdefault("search", ["fault == 0"])
        variants.planted(tmp_path / "kernels", lambda kernel: kernel["run"].update(run))
        node = start(devices=True, kernels=[tmp_path / "kernels"], env=env)
        node.serve("planted.json", "test/planted", [{"params": params}])
        node.call("devices")
        return node

    return start_one


def assert_no_verdict(node, words, *methods, **arguments):
    for method in methods:
        assert words in node.refusal(method, **{**CHECK, **arguments}).message, method
    assert node.call("status")["verdicts"] == 0


def test_a_full_compiler_cache(node_with, tmp_path):
    if subprocess.run(["unshare", "--mount", "true"], capture_output=True).returncode:
        pytest.skip("cannot make a mount namespace")
    node = node_with(env={"POCL_CACHE_DIR": str(tmp_path / "cache")})
    (tmp_path / "cache").mkdir(exist_ok=True)
    mount = 'mount -t tmpfs -o size=24m none "$POCL_CACHE_DIR" && exec "$@"'
    node.command[:0] = ["unshare", "--mount", "sh", "-c", mount, "sh"]
    node.restart().call("devices")
    ballast = Path(f"/proc/{node.process.pid}/root{tmp_path}/cache/ballast")
    with contextlib.suppress(OSError):
        ballast.write_bytes(bytes(24 << 20))

    assert_no_verdict(node, "is full", "verify", "tune")
    assert_no_verdict(node, "is full", "verify", kernel="xaxpy", params=variants.PARAMS["xaxpy"])
    assert node.ctl("verify", 0, "planted", "--all", status=1).stdout.endswith("No verdict: 1.\n")
    ballast.unlink()
    assert node.call("verify", **CHECK)["verdict"] == "passed"


@pytest.mark.skipif(SANITIZED, reason="sanitizers reserve terabytes of addresses")
def test_a_limited_address_space(node_with, tmp_path):
    node = node_with(env={"POCL_CACHE_DIR": str(tmp_path / "cache")})
    errors = 0
    for mebibytes in range(200, 1000, 40):
        resource.prlimit(node.process.pid, resource.RLIMIT_AS, (mebibytes << 20, -1))
        try:
            assert node.call("verify", **CHECK)["verdict"] == "passed"
            break
        except Refused:
            errors += 1
    assert errors > 0 and node.lookup("0", "planted")["params"] == GOOD


def test_a_limit_on_the_size_of_files(node_with, tmp_path):
    node = node_with(env={"POCL_CACHE_DIR": str(tmp_path / "cache")})
    resource.prlimit(node.process.pid, resource.RLIMIT_FSIZE, (200_000, -1))
    assert_no_verdict(node, "", "verify")


def test_a_short_timeout(node_with):
    assert_no_verdict(node_with(env=fake_gpu([{"group": 64, "ms": 500}])), "", "verify", timeout=1)


def test_a_daemon_and_worker_that_are_stopped_past_the_deadline(start, scripted_worker):
    node = start(program=scripted_worker)
    with node.connect() as client:
        # The scripted worker names itself, and waits for SIGUSR1.
        client.send("verify", device=0, kernel="xdot", shape={"n": 9}, timeout=3.1, progress=True)

        def next_worker():
            while (event := client.receive()[2][0])["event"] != "note":
                pass
            return int(event["message"])

        os.kill(next_worker(), signal.SIGSTOP)
        node.process.send_signal(signal.SIGSTOP)
        with pytest.raises(subprocess.TimeoutExpired):
            node.process.wait(3.2)
        node.process.send_signal(signal.SIGCONT)
        os.kill(next_worker(), signal.SIGUSR1)
        with pytest.raises(Refused, match="did not repeat"):
            client.reply()
    assert node.call("status")["verdicts"] == 0


def test_a_crash_before_the_check_has_started_is_no_repeat(start, scripted_worker):
    node = start(program=scripted_worker)
    assert_no_verdict(node, "died", "verify", kernel="xdot", shape={"n": 12})


def test_a_node_on_which_everything_crashes(node_with, tmp_path):
    narrow(tmp_path / "kernels", "xaxpy", WGS=[8])
    node = node_with(env=fake_gpu([{"fault": "crash"}]))
    row = variants.PARAMS["xaxpy"]
    node.serve("xaxpy.json", "clblast/Xaxpy", [{"params": row}])
    arguments = {"kernel": "xaxpy", "runner": "builtin", "shape": {"n": 4096}}
    assert_no_verdict(node, "other parameters fail too", "verify", "tune", **arguments)


@pytest.mark.parametrize("method", ["verify", "tune"])
@pytest.mark.parametrize("fault", ["crash", "skip"])
def test_a_failure_that_does_not_repeat(node_with, tmp_path, method, fault):
    node = node_with(env=fake_gpu([{"group": 64, "fault": fault, "once": str(tmp_path / "done")}]))
    assert_no_verdict(node, "did not repeat", method)


@pytest.mark.parametrize("method", ["verify", "tune"])
def test_a_crash_that_repeats_beside_a_fresh_control_is_blamed(node_with, method):
    node = node_with(env=fake_gpu([{"group": 64, "fault": "crash"}]), search=["fault + wgs == 32"])
    node.call(method, **CHECK)
    assert node.call("status")["verdicts"] > 0
    assert "failed" in node.refusal("pin", params=GOOD, **CHECK).message


def test_a_control_does_not_come_from_the_compilers_cache(node_with, tmp_path):
    node = node_with({"fault": 3, "wgs": 32}, env={"POCL_CACHE_DIR": str(tmp_path / "cache")})
    counts = []
    for _ in range(2):
        assert node.call("verify", **CHECK)["verdict"] == "crashed"
        counts.append(len(list(tmp_path.glob("cache/*/*/program.bc"))))
    assert counts[1] == counts[0] + 1


def test_a_source_that_never_builds_shows_the_compilers_log(node_with, tmp_path):
    node = node_with()
    source = tmp_path / "kernels/broken.cl"
    source.write_text(
        (ROOT / "test/support/kernels/planted.cl").read_text() + "int f() { one; two; }\n"
    )
    variants.planted(tmp_path / "kernels", lambda kernel: kernel.update(source=str(source)))
    node.call("reload", probe=False)
    errors = node.ctl("verify", 0, "planted", status=1).stderr
    assert "'one'" in errors.splitlines()[-1] and "'two'" in errors
    assert node.call("status")["verdicts"] == 0


@pytest.mark.parametrize("how", [signal.SIGKILL, signal.SIGHUP])
@pytest.mark.parametrize("method", ["tune", "tune_calls"])
def test_a_search_whose_children_are_killed(node_with, method, how):
    node = node_with(env=fake_gpu([{"ms": 200}]))
    name = node.call("devices")["devices"][0]["name"]
    node.serve("x.json", "clblast/Xaxpy", [{"device": name, "params": variants.PARAMS["xaxpy"]}])
    arguments = CHECK if method == "tune" else {"device": "0", "calls": [["axpy s 4096", 1]]}
    job = node.call(method, detach=True, budget=60, **arguments)["job"]

    def kill_until_it_ends():
        with contextlib.suppress(OSError):
            for search in children(node.process.pid):
                for child in children(search):
                    # Only once it has a driver, and so is at work on a variant.
                    if "pocl-devices" in Path(f"/proc/{child}/maps").read_text():
                        os.kill(child, how)
        return node.call("jobs")["jobs"][-1].get("outcome")

    assert wait_for(kill_until_it_ends, 120) == "failed"
    assert "died" in node.refusal("watch", job=job).message
    assert node.call("status")["verdicts"] == 0 and node.call("trials", job=job)["trials"] == []


def test_a_search_for_calls_withholds_a_row_only_if_it_is_wrong_again(paced, tmp_path):
    """The row is slow, since a finalist's check would use up the fault before the row's own."""
    wrong_once = {"group": 8, "fault": "skip", "below": 1000, "once": str(tmp_path / "done")}
    node = paced([wrong_once, {"group": 8, **SLOW}], groups=[8])
    name = node.call("devices")["devices"][0]["name"]
    evidence = {
        "version": node.call("devices")["libraries"]["clblast"],
        "calls": {"axpy s 3001": [2.0, 1.0]},
    }
    row = {"device": name, "params": {"VW": 1, "WGS": 8, "WPT": 1}, "evidence": evidence}
    node.serve("x.json", "clblast/Xaxpy", [row], precision="single")
    refusal = node.refusal("tune_calls", device="0", calls=[["axpy s 3001", 1]], budget=600)
    assert "did not repeat" in refusal.message and node.call("status")["verdicts"] == 0


def test_a_reference_that_crashes_in_a_search(node_with):
    node = node_with(reference={"params": {"fault": 3, "wgs": 32}})
    assert_no_verdict(node, "reference", "tune")
    assert node.ctl("verify", 0, "planted", "--all", status=1).stdout.endswith("No verdict: 1.\n")


def test_trusted_parameters_for_a_kernel_without_a_source(start, tmp_path):
    description = json.loads((worker.BUILTIN / "xger.json").read_text())
    description["run"]["reference"] = {"params": variants.PARAMS["xger"]}
    (tmp_path / "kernels").mkdir()
    (tmp_path / "kernels/xger.json").write_text(json.dumps(description))
    node = start(devices=True, kernels=[tmp_path / "kernels"])
    node.serve("xger.json", "clblast/Xger", [{"params": variants.PARAMS["xger"]}])
    assert_no_verdict(node, '"source"', "tune", kernel="xger", shape={"m": 64, "n": 64})
