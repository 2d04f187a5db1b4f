"""What a job is given and what it stores, with the real worker on PoCL."""

import contextlib
import fcntl
import json
import os
import signal
import sqlite3
import subprocess
from pathlib import Path

import pytest
import variants
import worker
from exports import rows_of
from harness import ROOT, children, paramctl, wait_for
from teams import describe_copy, fake_gpu

GOOD = {"fault": 0, "wgs": 32}
TWO_CORES = sorted(os.sched_getaffinity(0))[:2]


@contextlib.contextmanager
def running(command, description, fields, **popen):
    """A worker on the CPU, and an iterator over its events."""
    order = {"device": worker.device("cpu"), "description": description, "precision": "single"}
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen(command, **pipes, **popen) as process:
        try:
            with process.stdin:
                json.dump(order | fields, process.stdin)
            yield process, map(json.loads, process.stdout)
        finally:
            process.kill()


@pytest.mark.parametrize("spoil", [Path.unlink, lambda path: path.write_text("spoilt")])
def test_a_job_runs_the_description_that_the_daemon_loaded(start, tmp_path, spoil):
    description = variants.planted(tmp_path / "kernels")
    node = start(devices=True, kernels=[description.parent])
    check = {"device": 0, "kernel": "planted", "params": GOOD}
    version = node.call("verify", **check)["version"]
    endless = node.call("verify", **{**check, "params": {"fault": 4, "wgs": 32}}, detach=True)
    queued = node.call("verify", **check, detach=True)
    spoil(description)
    spoil(description.with_suffix(".cl"))
    node.call("reload", probe=False)
    node.call("cancel", job=endless["job"])
    result = node.call("watch", job=queued["job"])
    assert (result["verdict"], result["version"]) == ("passed", version)


def test_a_wrong_incumbent_is_withheld_although_its_row_has_an_extra_parameter(start, tmp_path):
    variants.planted(tmp_path / "kernels", lambda kernel: kernel["run"].update(search=["0"]))
    node = start(devices=True, kernels=[tmp_path / "kernels"])
    node.serve("planted.json", "test/planted", [{"params": {"fault": 1, "wgs": 32, "extra": 1}}])
    assert node.refusal("tune", device=0, kernel="planted").code == "no_match"
    assert "failed verification" in node.refusal("lookup", device=0, kernel="planted").message


@pytest.mark.parametrize("table", ["choices", "verdicts"])
def test_a_winner_is_saved_with_its_verdict_or_not_at_all(start, scripted_worker, table):
    daemon = start(program=scripted_worker)
    daemon.stop()
    with contextlib.closing(sqlite3.connect(daemon.state / "state.db")) as database:
        database.executescript(
            f"CREATE TRIGGER refuse BEFORE INSERT ON {table} BEGIN SELECT RAISE(ABORT, 'no'); END"
        )
    result = daemon.start().call("tune", device=0, kernel="xdot", budget=16)
    assert "not_saved" in result and "entry" not in result
    history = daemon.restart().call("history")
    assert history["entries"] == [] and daemon.call("status")["verdicts"] == 0
    assert [run.get("outcome") == "improved" for run in history["runs"]] == [False]


@pytest.mark.skipif(len(TWO_CORES) < 2, reason="a search has a builder for each core")
def test_a_builder_that_is_killed_stays_away_and_the_other_goes_on():
    description = worker.load(ROOT / "test/support/kernels/busy.json")
    description["source"] = description["source"].replace("waste 1:5:1", "waste 1:5000:1")
    description["document"]["run"]["defines"] = {"A_BUILD_EACH": "waste"}
    fields = {"budget": 600, "shape": {"n": 100}}
    command = ["taskset", "-c", ",".join(map(str, TWO_CORES)), worker.WORKER, "tune"]
    with running(command, description, fields) as (search, events):
        wait_for(lambda: len(children(search.pid)) == 3, 120)
        timer, killed, other = children(search.pid)
        os.kill(killed, signal.SIGKILL)
        wait_for(lambda: killed not in children(search.pid), 120)
        trials = (event for event in events if event["event"] == "trial")
        assert [next(trials)["verdict"] for _ in range(6)] == ["passed"] * 6
        assert children(search.pid) == [timer, other]


def test_a_check_on_a_shared_device_waits_for_its_turn_to_time(tmp_path):
    description = worker.load(ROOT / "test/support/kernels/planted.json")
    fields = {"params": GOOD, "shares_device": True}
    command = ["sh", "-c", 'exec "$0" verify 3>>"$1"', worker.WORKER, tmp_path / "lock"]
    with open(tmp_path / "lock", "w") as lock:
        fcntl.lockf(lock, fcntl.LOCK_EX)
        with running(command, description, fields) as (check, events):
            assert next(event for event in events if event["event"] == "waiting")["waiting"]
            with pytest.raises(subprocess.TimeoutExpired):
                check.wait(1)
            fcntl.lockf(lock, fcntl.LOCK_UN)
            turn, result = events
    assert (turn["waiting"], result["verdict"]) == (False, "passed")


@pytest.fixture
def small_xdot(start, tmp_path):
    """A node on which Xdot's search has only the rows that it is told of, right or wrong."""
    description = json.loads((worker.BUILTIN / "xdot.json").read_text())
    description["source"] = str(worker.BUILTIN / description["source"])
    description["run"]["search"] = ["0"]
    description["constraints"] = []
    (tmp_path / "kernels").mkdir()
    (tmp_path / "kernels/xdot.json").write_text(json.dumps(description))
    only_the_site = [tmp_path / "daemon0/site"]
    return start(devices=True, kernels=[tmp_path / "kernels"], tables=only_the_site)


def test_a_winner_is_raced_against_the_librarys_own_choice(small_xdot):
    """The incumbent is wrong, so something replaces it whatever the times are."""
    node, shape = small_xdot, {"n": 50000}
    name = node.call("devices")["devices"][0]["name"]
    node.serve("xdot.json", "clblast/Xdot", [{"device": name, "params": {"WGS1": 48, "WGS2": 32}}])
    result = node.call("tune", device=0, kernel="xdot", shape=shape, budget=120)
    assert result["improved"], result
    assert result["library"]["call"] == "dot s 50000" and result["library"]["ms"] > 0
    (entry,) = node.call("history")["entries"]
    assert entry["row"]["about"]["speedup"] == result["library"]["gain"]
    assert "library's own choice" in node.ctl("watch", result["job"]).stdout


def test_each_shape_is_tuned_and_verified(start):
    node = start(devices=True, kernels=[ROOT / "test/support/kernels"])
    shapes = ["--shape", "n=256", "--shape", "n=1024"]
    verdicts = node.ctl_json("verify", 0, "busy", "--params", "waste=1,wgs=32,unused=0", *shapes)
    searches = node.ctl_json("tune", 0, "busy", "--budget", 1, *shapes, status=None)
    for results in [verdicts, searches]:
        assert [result["shape"]["n"] for result in results] == [256, 1024]


def test_gains_over_different_rows_are_not_compared(start, tmp_path):
    """One node gains little, since it had a good row already, and the other much."""
    kernel = describe_copy(tmp_path, 400)
    for name, served in [("good", 3), ("poor", 400)]:
        node = start(
            devices=True, kernels=[kernel], env=fake_gpu(FAKE_CLOCK="none", PARAMD_NODE=name)
        )
        rows = [
            {"params": {"threads": served}},
            {"device": "Other", "params": {"threads": served // 10 or 1}},
        ]
        node.serve("rows.json", "test/own", rows)
        node.call("tune", device=0, kernel="own", trials=2)
        node.ctl("export", "--output", tmp_path / f"nodes/{name}.json")
    (row,) = rows_of(paramctl("merge", tmp_path / "nodes").stdout)
    assert (row["params"], row["about"]["node"]) == ({"threads": 1}, "good")
