"""Follows docs/reference/fleet.md on three daemons, with a row that turns out to be bad."""

import json
import re
import subprocess

from call_tuning import SLOW, narrow
from clblast_app import APP, ENV, width
from cluster import NODES
from harness import ROOT
from teams import fake_gpu, rows_in

# The nodes share this machine, so each has a socket and a folder of its own.
SSH = """#!/bin/sh
node=${1#root@}; shift
export PARAMD_SOCKET="$CLUSTER/$node.sock"
exec sh -c "$(echo "$*" | sed "s|/etc/paramd/tables|$SITES/$node|g")"
"""


def read_steps():
    """The commands under each heading."""
    sections = re.split(r"^##+ ", (ROOT / "docs/reference/fleet.md").read_text(), flags=re.M)[1:]
    blocks = {
        each.partition("\n")[0]: re.findall(r"```sh\n(.*?)```", each, re.S) for each in sections
    }
    return {heading: "\n".join(each) for heading, each in blocks.items() if each}


def test_a_row_goes_from_observing_to_roll_out_and_back(cluster, prefix, start, tmp_path):
    (tmp_path / "paramd").mkdir()
    narrow(tmp_path / "paramd/kernels", "xaxpy", WGS=[2, 4, 8, 16])
    (tmp_path / "bin").mkdir()
    (tmp_path / "bin/ssh").write_text(SSH)
    (tmp_path / "bin/ssh").chmod(0o755)
    eight_wins = fake_gpu([{"group": 8}, SLOW], XDG_CONFIG_HOME=tmp_path)
    daemons = {}
    for node in NODES:
        (tmp_path / node).mkdir()
        daemons[node] = start(
            "--node", node, devices=True, tables=[tmp_path / node], env=eight_wins
        )
        (cluster.folder / f"{node}.sock").symlink_to(daemons[node].socket)
    path = f"{tmp_path}/bin:{prefix}/bin:{cluster.env['PATH']}"
    env = (
        cluster.env
        | eight_wins
        | {"PATH": path, "CLUSTER": str(cluster.folder), "SITES": str(tmp_path)}
    )
    steps = read_steps()
    settings = steps.pop("Before you start") + '\nnodes="n1 n2 n3" canaries=n1 gpus=3 budget=600\n'

    def follow(heading):
        script = settings + steps.pop(heading)
        done = subprocess.run(
            ["sh", "-ec", script], cwd=tmp_path, env=env, capture_output=True, text=True
        )
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    def nodes_with_the_row():
        socket = f"PARAMD_SOCKET={cluster.folder}/$SLURMD_NODENAME.sock"
        task = f'echo $SLURMD_NODENAME $({socket} {APP} "axpy 3001")'
        lines = cluster.run("srun", "-N3", "sh", "-c", task, env=ENV).splitlines()
        assert len(lines) == 3
        return sorted(line.split()[0] for line in lines if width(line) == 8)

    assert nodes_with_the_row() == []
    follow("1. Observe")
    assert json.loads((tmp_path / "calls.json").read_text()) == {"call": "axpy s 3001", "count": 3}

    follow("2. Tune")
    (row,) = rows_in(tmp_path / "fleet.json")
    assert row["params"]["WGS"] == 8 and row["evidence"]["calls"]["axpy s 3001"][0] > 1

    assert "Passed: 1. Failed: 0." in follow("3. Try it on a few nodes")
    assert nodes_with_the_row() == ["n1"]

    checksums = re.findall(r'checksum="(\w+)"', follow("4. Roll out"))
    assert len(checksums) == 3 and len(set(checksums)) == 1
    assert nodes_with_the_row() == NODES

    # Meanwhile one node finds the same row by itself, so removing the file would not be enough.
    daemons["n3"].call("tune_calls", device="0", usage=True, budget=600)
    assert daemons["n3"].lookup("0", "xaxpy")["origin"] == "tuned"

    follow("Turn everything off")
    assert nodes_with_the_row() == []
    follow("Revoke a row")
    assert [daemon.call("status")["delivery"] for daemon in daemons.values()] == ["on"] * 3
    assert nodes_with_the_row() == []
    assert "revoked by" in daemons["n3"].refusal("lookup", device="0", kernel="xaxpy").message
    assert steps == {}, "every command of the runbook has run"
