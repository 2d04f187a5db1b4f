"""One search on several like devices of a node. test/slurm has the same under Slurm."""

import json
import os
import signal
import subprocess
from pathlib import Path

import pytest
from call_tuning import SLOW, SMALL, narrow
from harness import BUILD, children, is_gone, paramctl, wait_for
from teams import describe_copy, fake_gpu, read_launches, rows_in

THREE_DEVICES = {"POCL_DEVICES": "pthread pthread pthread"}


def find_members(lead_parent):
    """The tasks' first processes, of the search that this process started."""
    level = [lead_parent]
    for _ in ("guard", "daemon", "lead", "task"):
        level = [child for pid in level for child in children(pid)]
    return [pid for pid in level if b"assist" in Path(f"/proc/{pid}/cmdline").read_bytes()]


def test_each_like_device_takes_a_share_and_the_best_variant_wins(tmp_path):
    env = fake_gpu([{"ms": 20}], FAKE_CLOCK="none") | THREE_DEVICES
    kernel, output = describe_copy(tmp_path, 60), tmp_path / "rows.json"
    done = paramctl("tune", 0, kernel, "--gpus", 2, "--output", output, "--json", env=env)
    result = json.loads(done.stdout)
    assert [worker["lost"] for worker in result["workers"]] == [False, False]
    assert all(worker["trials"] > 0 for worker in result["workers"])
    assert result["trials"] == 60 == 1 + sum(worker["trials"] for worker in result["workers"])
    assert [row["params"] for row in rows_in(output)] == [{"threads": 1}]
    assert not list(tmp_path.glob(".*.search"))


@pytest.mark.parametrize("fate", [signal.SIGKILL, signal.SIGSTOP])
def test_a_search_that_loses_every_worker_goes_on_alone(tmp_path, fate):
    log = tmp_path / "launches"
    env = os.environ | fake_gpu([{"ms": 10}], FAKE_CLOCK="none", FAKE_LAUNCHES=log) | THREE_DEVICES
    command = [BUILD / "paramctl", "tune", "0", describe_copy(tmp_path, 80), "--gpus", "all"]
    command += ["--output", tmp_path / "rows.json", "--json"]
    with subprocess.Popen(
        command, env=env, stdout=subprocess.PIPE, stderr=subprocess.PIPE
    ) as search:
        wait_for(lambda: len({launch.threads for launch in read_launches(log)}) > 15, 120)
        members = find_members(search.pid)
        for pid in members:
            os.kill(pid, fate)
        printed, notes = search.communicate()
    assert search.returncode == 0 and b"every worker is lost" in notes
    result = json.loads(printed)
    assert [worker["lost"] for worker in result["workers"]] == [True] * 3
    assert 80 - 2 * 3 <= result["trials"] <= 80
    wait_for(lambda: all(is_gone(launch.pid) for launch in read_launches(log)))


def test_calls_are_shared_out_and_the_table_has_their_evidence(tmp_path):
    (tmp_path / "paramd").mkdir()
    narrow(tmp_path / "paramd/kernels", "xaxpy", WGS=[2, 4, 8])
    env = (
        fake_gpu([{"group": 4}, SLOW], XDG_CONFIG_HOME=tmp_path, PARAMD_NODE="here") | THREE_DEVICES
    )
    words = ["tune", 0, "--calls", "-", "--gpus", 2, "--budget", 600, "--json"]
    done = paramctl(*words, "--output", tmp_path / "rows.json", env=env, input=SMALL)
    result = json.loads(done.stdout)
    assert result["trials"] == sum(worker["trials"] for worker in result["workers"]) >= 3
    (row,) = rows_in(tmp_path / "rows.json")
    assert (row["params"]["WGS"], row["about"]["node"]) == (4, "here")
    assert row["evidence"]["calls"][SMALL][0] > 1


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--gpus", "0", "--output", "x.json"], "from 1 to 4096"),
        (["--gpus", "2"], "needs --output"),
        (["--slurm", "--output", "x.json"], "needs an allocation"),
        (["--slurm", "--gpus", "2", "--output", "x.json"], "not both"),
        (["--gpus", "2", "--output", "x.json", "--detach"], "--detach needs a daemon"),
    ],
)
def test_a_slip_is_named_before_anything_starts(tmp_path, monkeypatch, options, cause):
    monkeypatch.delenv("SLURM_JOB_ID", raising=False)
    assert cause in paramctl("tune", 0, "xdot", *options, status=2, cwd=tmp_path).stderr
    assert list(tmp_path.iterdir()) == []


def test_a_failure_of_srun_is_the_searchs(tmp_path):
    env = {"SLURM_JOB_ID": "1", "PATH": str(tmp_path), **fake_gpu()}
    (tmp_path / "ld").symlink_to("/usr/bin/ld")
    words = ["tune", 0, describe_copy(tmp_path, 4), "--slurm", "--output", tmp_path / "rows.json"]
    assert "srun: cannot be run" in paramctl(*words, env=env, status=1).stderr


def test_a_search_keeps_to_its_own_state(tmp_path):
    output, kernel = tmp_path / "rows.json", describe_copy(tmp_path, 4)
    words = ["tune", 0, kernel, "--gpus", 1, "--output", output, "--shape"]
    paramctl("tune", 0, "xdoot", *words[3:-1], status=1)
    assert not list(tmp_path.glob(".*.search"))

    command = [BUILD / "paramctl", *map(str, words), "n=8"]
    with subprocess.Popen(command, env=os.environ | fake_gpu([{"ms": 100}])) as search:
        wait_for(lambda: list(tmp_path.glob(".*.search/*/state.db")), 60)
        assert "running already" in paramctl(*words, "n=8", status=1).stderr
        search.terminate()
    paramctl(*words, "n=16", "--shape", "n=32", env=fake_gpu(FAKE_CLOCK="none"))
    assert len(rows_in(output)) == 2 and len(list(tmp_path.glob(".*.search/*"))) == 1


def test_a_task_stays_until_the_lead_has_heard_its_last_line():
    """After another task's death, srun drops what it has not passed on when the last one ends."""
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen([BUILD / "paramd-worker", "assist", "0/1"], **pipes) as task:
        print("@* {}\n@0 null", file=task.stdin, flush=True)
        assert "@0!\n" in iter(task.stdout.readline, "")
        with pytest.raises(subprocess.TimeoutExpired):
            task.wait(0.5)
        print("@0 false", file=task.stdin, flush=True)
        assert task.wait(60) == 0


# Each of its two tasks gets all of the input, and its own of the two words in $TASK_VARIABLES.
SRUN = """#!/bin/bash
while [[ $1 == --* ]]; do shift; done
read -r first second <<<"$TASK_VARIABLES"
exec 3>&1
tee -p >(env SLURM_PROCID=0 "$first" "$@" >&3) | env SLURM_PROCID=1 "$second" "$@"
"""


@pytest.mark.parametrize(
    "variables", ["FAKE_AMD_BUS=1 FAKE_AMD_BUS=2", "ROCR_VISIBLE_DEVICES=0 ROCR_VISIBLE_DEVICES=1"]
)
def test_amd_gpus_are_told_apart_without_a_uuid(tmp_path, variables):
    (tmp_path / "srun").write_text(SRUN)
    (tmp_path / "srun").chmod(0o755)
    env = fake_gpu(FAKE_AMD_BUS=1, SLURM_JOB_ID=1, TASK_VARIABLES=variables, FAKE_CLOCK="none")
    env |= {"PATH": f"{tmp_path}:{os.environ['PATH']}", "FAKE_PACE": '[{"ms": 2}]'}
    kernel, output = describe_copy(tmp_path, 4), tmp_path / "rows.json"
    done = paramctl("tune", 0, kernel, "--slurm", "--output", output, env=env)
    assert "same GPU" not in done.stderr
