"""A real Triton job on nodes that share a fleet store."""

import json
import os

from cluster import NODES
from harness import ROOT
from stores import await_sent

# It knows nothing of paramd. Alone, n2 would choose the largest block, and the others the smallest.
JOB = """
export PARAMD_SOCKET=$SOCKETS/$SLURMD_NODENAME.sock
[ $SLURMD_NODENAME = n2 ] && reverse=true || reverse=false
tuned=$(TRITON_INTERPRET=1 $PYTHON app.py '[{"flaws": [null, null], "reverse": '$reverse'}]')
echo "[$tuned, $(CUDA_VISIBLE_DEVICES= $PYTHON cached_kernels.py '["usual"]')]"
"""


def test_an_unwrapped_jobs_nodes_agree_and_a_new_node_starts_warm(cluster, redis, start):
    def run_on_empty(nodes):
        """For each node: its block, and whether it tuned and compiled."""
        daemons = [start(*redis.options) for _ in nodes]
        for node, daemon in zip(nodes, daemons):
            (cluster.folder / f"{node}.sock").unlink(missing_ok=True)
            (cluster.folder / f"{node}.sock").symlink_to(daemon.socket)
        env = {"SOCKETS": str(cluster.folder), "PYTHON": os.environ["TRITON_PYTHON"]}
        command = ["srun", f"-N{len(nodes)}", "-w", ",".join(nodes), "sh", "-ec", JOB]
        printed = cluster.run(*command, env=env, cwd=ROOT / "test/triton")
        await_sent(*daemons)
        results = [json.loads(line) for line in printed.splitlines()]
        assert len(results) == len(nodes) and all(tuned["right"] for tuned, _ in results)
        return [(tuned["block"], bool(tuned["timed"]), code) for tuned, code in results]

    blocks, tuned, code = map(set, zip(*run_on_empty(NODES)))
    assert len(blocks) == 1 and True in tuned and "compiled" in code
    block = blocks.pop()
    assert run_on_empty(["n2" if block == 16 else "n1"]) == [(block, False, "served")]
