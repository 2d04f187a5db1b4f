"""How soon an idle search leaves the GPU to a program or a hold, and what that costs the program.
It needs NVIDIA's management library."""

import argparse
import contextlib
import json
import subprocess
import time
from collections.abc import Iterator
from pathlib import Path
from statistics import median

from run import BUILD, HERE, ROOT, Node, start_node

ROUNDS = 15

# Each run lets the search go on this much longer, and so finds it at other work.
STAGGER_SECONDS = 0.37

# Places in /proc/PID/stat, after the name.
STATE, PARENT, GROUP, THREADS = 0, 1, 2, 17


def read_processes() -> dict[int, list[str]]:
    """A process looks dead once its first thread is, but holds the GPU until its last one is."""
    processes = {}
    for path in Path("/proc").glob("[0-9]*/stat"):
        with contextlib.suppress(OSError):
            fields = path.read_text().rpartition(")")[2].split()
            if fields[STATE] != "Z" or int(fields[THREADS]) > 1:
                processes[int(path.parent.name)] = fields
    return processes


def await_end(group: int) -> None:
    while any(int(each[GROUP]) == group for each in read_processes().values()):
        time.sleep(0.01)


@contextlib.contextmanager
def start_search(node: Node, seconds: float) -> Iterator[int]:
    """Gives its process group, that many seconds after its first trial."""
    command = [BUILD / "paramctl", "tune", "0", "--idle", "--budget", "600"]
    with subprocess.Popen(command, env=node.env) as search:
        while not any(
            job.get("trials") for job in json.loads(node.ctl("status", "--json"))["jobs"]
        ):
            assert search.poll() is None, "the search has ended by itself"
            time.sleep(0.2)
        time.sleep(seconds)
        (worker,) = (
            pid for pid, each in read_processes().items() if int(each[PARENT]) == node.daemon.pid
        )
        yield worker


def run_program(node: Node, call: str, search: int | None = None) -> tuple[float, float, float]:
    """Seconds until the search is gone, and until the first result; then the steady time."""
    began = time.monotonic()
    with node.app() as app:
        assert app.process.stdin and app.process.stdout
        print(0, call, file=app.process.stdin, flush=True)
        if search:
            await_end(search)
        left = time.monotonic() - began
        app.process.stdout.readline()
        first = time.monotonic() - began
        return left, first, median(app.time([call], 0.05)[1] for _ in range(ROUNDS))


def meet_program(node: Node, call: str, seconds: float) -> None:
    _, first_alone, steady_alone = run_program(node, call)
    with start_search(node, seconds) as search:
        left, first, steady = run_program(node, call, search)
    print(
        f"left {left:.2f} s after the program's start; first result after {first:.2f} s "
        f"({first_alone:.2f} s alone); steady speed {steady_alone / steady:.3f} of alone"
    )


def meet_hold(node: Node, seconds: float) -> None:
    with start_search(node, seconds) as search:
        began = time.monotonic()
        node.ctl("hold", "bench")
        returned = time.monotonic() - began
        await_end(search)
        print(f"left {time.monotonic() - began:.2f} s after a hold, which took {returned:.2f} s")
    node.ctl("release", "bench")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--calls", type=Path, default=HERE / "mix.txt")
    parser.add_argument("--runs", type=int, default=10, help="with a program")
    parser.add_argument("--holds", type=int, default=3, help="runs with a hold")
    options = parser.parse_args()
    calls = options.calls.read_text().splitlines()
    with start_node(ROOT / "tables/data") as node:
        with node.app("run", "--observe") as app:
            for call in calls:
                app.time([call])
        for run in range(options.runs):
            meet_program(node, calls[0], run * STAGGER_SECONDS)
        for run in range(options.holds):
            meet_hold(node, run * STAGGER_SECONDS)


if __name__ == "__main__":
    main()
