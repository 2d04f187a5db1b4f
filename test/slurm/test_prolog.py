"""The scripts that Slurm runs around each job."""

import json
import subprocess

import pytest
from call_tuning import SMALL
from clblast_app import APP, ENV, axpy_row, width
from harness import BUILD, wait_for
from idle_node import IdleNode, last_words

PRINT_ENVIRONMENT = ["python3", "-c", "import json, os; print(json.dumps(dict(os.environ)))"]


@pytest.fixture
def pinned(node):
    node.call("pin", device=0, kernel="xaxpy", params=axpy_row(8))
    return node


def run_unwrapped(cluster, daemon, **variables):
    """Returns the width of the program's launch, and the programs that have been recorded."""
    env = {**ENV, "PARAMD_SOCKET": str(daemon.socket), **variables}
    launched = width(cluster.run("srun", "-N1", APP, "axpy 1024", env=env))
    return launched, [each["program"] for each in daemon.call("usage")["calls"]]


def test_an_unwrapped_job_gets_the_rows_and_is_recorded(cluster, pinned):
    assert run_unwrapped(cluster, pinned) == (8, ["blas_app"])


def test_a_job_that_opts_out_is_left_alone(cluster, pinned):
    launched, recorded = run_unwrapped(cluster, pinned, PARAMD_DISABLE="1")
    assert launched != 8 and recorded == []
    env = json.loads(
        cluster.run("srun", *PRINT_ENVIRONMENT, env={"PARAMD_DISABLE": "1", "PYTHONPATH": "/mine"})
    )
    assert "LD_PRELOAD" not in env and env["PYTHONPATH"] == "/mine"


def test_a_job_may_ask_only_to_be_observed(cluster, pinned):
    launched, recorded = run_unwrapped(cluster, pinned, PARAMD_MODE="observe")
    assert launched != 8 and recorded == ["blas_app"]


def test_the_observing_prolog_overrules_the_user(prefix):
    script = prefix / "libexec/paramd/slurm-task-prolog-observe"
    lines = subprocess.check_output([script], env={"PARAMD_MODE": "apply"}, text=True).splitlines()
    env = dict(line.removeprefix("export ").split("=", 1) for line in lines)
    env["PARAMD_SOCKET"] = "/nonexistent"
    wrapped = [prefix / "bin/paramctl", "run", "--", "/usr/bin/printenv", "PARAMD_MODE"]
    assert subprocess.check_output(wrapped, env=env, text=True) == "observe\n"


def test_the_users_own_paths_are_kept_also_in_a_step_within_a_job(cluster, prefix, tmp_path):
    own = {"LD_PRELOAD": "libm.so.6 libdl.so.2", "PYTHONPATH": "/my code:$(id):/b"}
    (tmp_path / "job").write_text(f"#!/bin/sh\nsrun python3 -c '{PRINT_ENVIRONMENT[2]}'\n")
    cluster.run("sbatch", "--wait", "-o", tmp_path / "printed", tmp_path / "job", env=own)
    env = json.loads((tmp_path / "printed").read_text())
    assert env["LD_PRELOAD"] == f"{own['LD_PRELOAD']}:{prefix}/lib/libparamd-clblast.so.1"
    assert env["PYTHONPATH"] == f"{prefix}/share/paramd/python:{own['PYTHONPATH']}"

    for odd in [":".join(f"/folder/{at}" for at in range(600)), "/a\nunset HOME"]:
        env = json.loads(cluster.run("srun", *PRINT_ENVIRONMENT, env={"PYTHONPATH": odd}))
        assert env["PYTHONPATH"] == odd and "HOME" in env


def test_each_task_gets_the_rows_of_its_own_gpu(cluster, three_gpus):
    command = [
        "srun",
        "-N1",
        "-n2",
        "--gpus-per-task=1",
        BUILD / "test/support/programs/example_lookup",
        "cuda:0",
    ]
    printed = cluster.run(*command, env={"PARAMD_SOCKET": str(three_gpus.socket)})
    assert sorted(line for line in printed.splitlines() if "size" in line) == [
        "work-group size: 1",
        "work-group size: 2",
    ]


def test_an_idle_search_is_gone_before_a_job_starts_and_stays_away(cluster, start, tmp_path):
    node = IdleNode(start, tmp_path, [{"ms": 500}], groups=[2, 4, 8])
    (cluster.folder / "n2.sock").symlink_to(node.daemon.socket)
    node.record(SMALL)
    search = node.start_search()
    paramctl = f"{BUILD}/paramctl --socket {node.daemon.socket}"
    printed = cluster.run(
        "srun", "-w", "n2", "sh", "-c", f"{paramctl} jobs; {paramctl} tune --idle 2>&1"
    )
    assert "cancelled" in printed and "the node is held for slurm-" in printed
    last_words(search)
    wait_for(lambda: node.daemon.call("status")["holds"] == {})


def test_the_health_check_shows_a_problem_as_the_nodes_comment(cluster, prefix, node):
    def check():
        env = {"SLURMD_NODENAME": "n3", "PARAMD_SOCKET": str(node.socket)}
        cluster.run(prefix / "libexec/paramd/slurm-health-check", env=env)
        return cluster.run("scontrol", "show", "node", "n3").partition("Comment=")[2].strip()

    assert check() == ""
    (node.site / "bad.json").write_text("{")
    node.call("reload", probe=False)
    assert check().startswith(f"paramd: {node.site}/bad.json")
    (node.site / "bad.json").unlink()
    node.call("reload", probe=False)
    assert check() == ""
    cluster.run("scontrol", "update", "NodeName=n3", "Comment=new fan")
    assert check() == "new fan"
