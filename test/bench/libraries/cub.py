"""Tunes CUB's scan on device 0 from a cold start, and times each winner in a program of nvcc's."""

import argparse
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import peers
import results
from harness import SHIPPED, Daemon

SCAN = "cub/scan.exclusive.max"
TYPES = {"i32": "int32_t", "i8": "int8_t", "i64": "int64_t", "single": "float"}


def tune(folder, precision, budget):
    """In a daemon of its own, which knows only CUB's default."""
    node = Daemon(folder / precision, tables=[SHIPPED / "cub"], devices=True).start()
    try:
        (result,) = node.ctl_json("tune", 0, SCAN, "--precision", precision, "--budget", budget)
    finally:
        node.stop()
    print(
        f"{precision}: {result['runner']} runner, {result['trials']} trials in {budget} s,",
        f"{result['before']['rate']:.0f} -> {result['after']['rate']:.0f} GB/s,",
        f"{result['speedup']:.3f}x with {result['params']}",
        flush=True,
    )
    return result


def time_in_programs(folder, tuned):
    def build(result):
        defines = [
            *peers.scan_defines(result["params"]),
            f"-DSCAN_ITEM={TYPES[result['precision']]}",
        ]
        return peers.build_cub(defines, str(folder))

    for result, program in zip(tuned, list(ThreadPoolExecutor().map(build, tuned))):
        before, after = peers.rates(peers.output(program)).values()
        print(f"{result['precision']} by nvcc: {before:.0f} -> {after:.0f}, {after / before:.3f}x")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("output", type=Path, help="the table file to write")
    parser.add_argument("types", nargs="*", default=list(TYPES))
    parser.add_argument("--budget", type=int, default=60)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        tuned = [tune(Path(scratch), each, options.budget) for each in options.types]
        results.save(
            options.output, {SCAN: [results.row(each, with_shape=False) for each in tuned]}
        )
        time_in_programs(Path(scratch), tuned)


if __name__ == "__main__":
    main()
