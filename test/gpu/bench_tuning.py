"""Tunes device 0 from a cold start, and measures what unmodified programs gain.

Usage: bench_tuning.py [--keep DIR] [PART]...  With --keep, the daemon's state stays in DIR/state."""

import argparse
import contextlib
import json
import statistics
import tempfile
from collections.abc import Iterator
from pathlib import Path

import peers
import worker
from harness import SHIPPED, Daemon

SCAN = "cub/scan.exclusive.max"


@contextlib.contextmanager
def cold_node(folder: Path, *kernels: str) -> Iterator[Daemon]:
    """A daemon without the rows that were measured on an H100."""
    tables = [each for each in SHIPPED.iterdir() if each.name != "h100"]
    directories = [worker.ROOT / "kernels" / each for each in kernels]
    daemon = Daemon(folder, tables=tables, kernels=directories, devices=True).start()
    try:
        yield daemon
    finally:
        daemon.stop()


def tune(node: Daemon, kernel: str, budget: int, *options: str) -> dict[str, int]:
    (result,) = node.ctl_json("tune", 0, kernel, "--budget", budget, *options)
    before, after = result["before"], result["after"]
    print(
        f"{kernel} {' '.join(options)}: {before['rate']:.0f} -> {after['rate']:.0f} {result['unit']},",
        f"{result['speedup']:.3f}x in {result['trials']} trials,",
        "served:" if result["improved"] else "kept:",
        *(f"{name}={value}" for name, value in result["params"].items()),
    )
    return result["params"]


def scan(folder: Path, *kernels: str) -> None:
    with cold_node(folder, *kernels) as node:
        params = tune(node, SCAN, 60)
        defines = node.ctl("lookup", 0, SCAN, "--format", "defines").stdout.split()
    cub = peers.rates(peers.output(peers.build_cub(defines, str(folder))))
    print(f"  CUB: {cub['default']:.0f} -> {cub['tuned']:.0f}, {cub['tuned'] / cub['default']:.3f}x")
    if kernels:
        builtin = worker.verify(worker.device("gpu"), "scan", "i32", params)["rate"]
        print(f"  the built-in scan: {builtin:.0f}; a copy: {peers.ceilings()['copy']:.0f}")


def libceed(folder: Path, n: int) -> None:
    """Straight through the worker: in a daemon, one shape's winner would be the next one's rival."""
    gains = []
    for kernel in ("dgrad_n", "dgrad_t"):
        (table,) = json.loads((SHIPPED / "libceed" / f"{kernel}.json").read_text())["tables"]
        for row in (row for row in table["rows"] if row["shape"]["n"] == n):
            fields = {"shape": row["shape"], "incumbent": row["params"], "budget": 10}
            result = worker.job("tune", worker.device("gpu"), kernel, "double", **fields)[-1]
            gains.append(result["speedup"] if result["improved"] else 1)
            with open(folder / "libceed.jsonl", "a") as log:
                print(json.dumps({"kernel": kernel, "table": row["params"], **result}), file=log)
    print(
        f"libCEED at n={n}: {len(gains)} shapes, {sum(gain > 1 for gain in gains)} faster,",
        f"from {min(gains):.3f}x to {max(gains):.3f}x, mean {statistics.geometric_mean(gains):.3f}x",
    )


def others(folder: Path) -> None:
    budgets = {"xaxpy": 15, "xdot": 12, "clblast/Xgemv": 12, "xgemv_fast_rot": 20, "xger": 15}
    with cold_node(folder) as node:
        for kernel, budget in {**budgets, "xgemv_fast": 20}.items():
            tune(node, kernel, budget)


def examples(folder: Path) -> None:
    with cold_node(folder, "examples") as node:
        tune(node, "example/stencil", 20)
        for shape in ("rows=4194304,columns=16", "rows=256,columns=262144"):
            tune(node, "example/row_sum", 10, "--shape", shape)
        second = Daemon(folder / "second", devices=True)
        node.ctl("export", "--output", second.site / "first.json")
    answer = second.start().lookup("0", "example/stencil")
    second.stop()
    print(f"  a second daemon: match {answer['match']}, {answer['params']}")


PARTS = {
    "scan": scan,
    "cub": lambda folder: scan(folder, "cub"),
    "others": others,
    "examples": examples,
    "libceed": lambda folder: libceed(folder, 1024000),
    "libceed-small": lambda folder: libceed(folder, 51200),
}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--keep", type=Path)
    parser.add_argument("parts", nargs="*", help=", ".join(PARTS))
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        for part in arguments.parts or PARTS:
            PARTS[part](arguments.keep or Path(scratch))
