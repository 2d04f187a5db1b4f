#!/usr/bin/python3
"""The processor time and the memory that a fleet's files take, for 50 nodes and for 500.

Each node has 1,000 recorded calls, 8 winners that were measured at all of them, and 80 Triton
records. No two nodes have the same calls or keys, so the merged files are as large as they can be.
"""

import os
import random
import subprocess
import sys
import tempfile
from pathlib import Path

sys.dont_write_bytecode = True
sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "support"))
from fleet_files import IDENTITY, question, record, winner, write_export, write_usage  # noqa: E402
from harness import BUILD, Daemon  # noqa: E402

CALLS, WINNERS, RECORDS = 1000, 8, 80
MOST_MB = 500
MOST_GROWTH = 15  # of the time, for ten times the nodes


def write_node(folder: Path, node: int, chance: random.Random) -> None:
    name = f"node{node}"
    calls = [f"axpy s {n}" for n in chance.sample(range(1, 10**8), CALLS)]
    winners = [
        winner(8 << i, name, {call: [gain(chance), 0.0215] for call in calls})
        for i in range(WINNERS)
    ]
    records = [record(node * RECORDS + i, name, chance) for i in range(RECORDS)]
    write_export(folder / "nodes" / f"{name}.json", winners, records)
    write_usage(folder / "usage" / f"{name}.json", calls, chance)


def gain(chance: random.Random) -> float:
    """One call in ten is a loss."""
    return round(chance.uniform(0.95, 1.45), 3)


def finish(process: "subprocess.Popen[bytes]") -> tuple[float, float]:
    """Its processor seconds, and its peak memory in MB."""
    _, status, usage = os.wait4(process.pid, 0)
    process.returncode = os.waitstatus_to_exitcode(status)
    assert process.returncode == 0, process.args
    return usage.ru_utime + usage.ru_stime, usage.ru_maxrss * 1024 / 1e6


def run(*words: object) -> tuple[float, float]:
    command = [str(word) for word in (BUILD / "paramctl", *words)]
    return finish(subprocess.Popen(command, stdout=subprocess.DEVNULL))


def measure(folder: Path) -> dict[str, tuple[float, float]]:
    fleet, calls = folder / "site/fleet.json", folder / "calls.json"
    costs = {
        "merge": run("merge", folder / "nodes", "--output", fleet),
        "merge --usage": run("merge", "--usage", folder / "usage", "--output", calls),
    }
    print(f"  files of {fleet.stat().st_size / 1e6:.0f} and {calls.stat().st_size / 1e6:.0f} MB")
    daemon = Daemon(folder, devices=True).start()
    try:
        assert "choice" in daemon.call("autotune", **question(3))
        assert daemon.call("plan", call="axpy s 5000", library_version="1.5.3", **IDENTITY)[
            "offers"
        ]
        costs["tune --calls"] = run(
            "--socket", daemon.socket, "tune", 0, "--calls", calls, "--detach"
        )
    finally:
        daemon.process.terminate()
    costs["the daemon's start"] = finish(daemon.process)
    return costs


def main() -> None:
    merges = []
    for nodes in 50, 500:
        chance = random.Random(0)
        print(f"{nodes} nodes", flush=True)
        with tempfile.TemporaryDirectory() as folder:
            for node in range(nodes):
                write_node(Path(folder), node, chance)
            costs = measure(Path(folder))
        for step, (seconds, megabytes) in costs.items():
            print(f"  {step:20} {seconds:5.1f} s {megabytes:5.0f} MB", flush=True)
        merges.append(costs["merge"])
    growth = merges[1][0] / merges[0][0]
    print(f"merge takes {growth:.1f} times as long for ten times the nodes")
    sys.exit(merges[1][1] > MOST_MB or growth > MOST_GROWTH)


if __name__ == "__main__":
    main()
