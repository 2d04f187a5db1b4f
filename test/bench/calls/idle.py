"""How soon an idle search leaves the GPU when a program starts, and what that costs the program.
It needs NVIDIA's management library."""

import argparse
import json
import subprocess
import time
from pathlib import Path
from statistics import median

from run import BUILD, HERE, ROOT, Node, start_node

ROUNDS = 15


def list_workers(node: Node, groups: set[int]) -> list[int]:
    """The live processes in the groups of the daemon's children. `groups` keeps those seen."""
    fields = {}
    for path in Path("/proc").glob("[0-9]*/stat"):
        try:
            fields[int(path.parent.name)] = path.read_text().rpartition(")")[2].split()
        except OSError:
            continue
    groups |= {pid for pid, each in fields.items() if int(each[1]) == node.daemon.pid}
    return [pid for pid, each in fields.items() if int(each[2]) in groups and each[0] != "Z"]


def await_trials(node: Node, search: "subprocess.Popen[bytes]") -> None:
    while not any(job.get("trials") for job in json.loads(node.ctl("status", "--json"))["jobs"]):
        assert search.poll() is None, "the search has ended by itself"
        time.sleep(0.2)


def run_program(node: Node, call: str) -> tuple[float, float, float]:
    """Seconds until the workers are gone, and until its first result; then its steady time."""
    groups: set[int] = set()
    list_workers(node, groups)
    began = time.monotonic()
    with node.app() as app:
        assert app.process.stdin and app.process.stdout
        print(0, call, file=app.process.stdin, flush=True)
        while list_workers(node, groups):
            time.sleep(0.01)
        left = time.monotonic() - began
        app.process.stdout.readline()
        first = time.monotonic() - began
        return left, first, median(app.time([call], 0.05)[1] for _ in range(ROUNDS))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--calls", type=Path, default=HERE / "mix.txt")
    parser.add_argument("--runs", type=int, default=3)
    options = parser.parse_args()
    calls = options.calls.read_text().splitlines()
    with start_node(ROOT / "tables/data") as node:
        with node.app("run", "--observe") as app:
            for call in calls:
                app.time([call])
        for _ in range(options.runs):
            _, first_alone, steady_alone = run_program(node, calls[0])
            command = [BUILD / "paramctl", "tune", "0", "--idle", "--budget", "600"]
            with subprocess.Popen(command, env=node.env) as search:
                await_trials(node, search)
                left, first, steady = run_program(node, calls[0])
            print(
                f"left {left:.2f} s after the program's start; first result after {first:.2f} s "
                f"({first_alone:.2f} s alone); steady speed {steady_alone / steady:.3f} of alone"
            )


if __name__ == "__main__":
    main()
