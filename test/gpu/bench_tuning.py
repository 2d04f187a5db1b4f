"""Tunes device 0 from a cold start.

Usage: bench_tuning.py [--keep DIR] [PART]...  With --keep, the daemon's state stays in DIR/state."""

import argparse
import contextlib
import tempfile
from collections.abc import Iterator
from pathlib import Path

import worker
from harness import SHIPPED, Daemon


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
    "others": others,
    "examples": examples,
}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--keep", type=Path)
    parser.add_argument("parts", nargs="*", help=", ".join(PARTS))
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        for part in arguments.parts or PARTS:
            PARTS[part](arguments.keep or Path(scratch))
