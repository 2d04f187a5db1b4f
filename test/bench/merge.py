#!/usr/bin/python3
"""How long `paramctl merge` takes over 1,000 made-up exports, beside Python merely parsing them."""
import json
import random
import statistics
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

sys.dont_write_bytecode = True
sys.path.insert(0, str(Path(__file__).resolve().parent.parent))
from harness import paramctl  # noqa: E402

NODES, KINDS, KERNELS, PRECISIONS = 1000, 4, 12, ("half", "single", "double", "complex-single")
ROUNDS = 5


def export_of(node: int, chance: random.Random) -> dict:
    def row(precision: str) -> dict:
        rate = chance.uniform(2800, 3000)
        return {"precision": precision, "vendor": "NVIDIA", "type": "gpu", "arch": "SM9.0",
                "device": f"Card {node % KINDS}", "params": {name: chance.choice([1, 2]) for name in "ABCD"},
                "about": {"origin": "tuned", "source": "job 1", "node": f"node{node}", "time": node,
                          "driver": "580", "runner": "library", "backend": "opencl", "version": "1.7.0",
                          "shape": {"n": 2**27}, "ms": 1600 / rate, "rate": rate, "unit": "GB/s"}}

    return {"format": 1, "tables": [{"kernel": f"bench/k{kernel}", "rows": [row(each) for each in PRECISIONS]}
                                    for kernel in range(KERNELS)]}


def seconds(work: Callable[[], object]) -> float:
    began = time.perf_counter()
    work()
    return time.perf_counter() - began


def main() -> None:
    chance = random.Random(0)
    with tempfile.TemporaryDirectory() as folder:
        files = [Path(folder, f"node{node}.json") for node in range(NODES)]
        for node, path in enumerate(files):
            path.write_text(json.dumps(export_of(node, chance)))
        rounds = [(seconds(lambda: paramctl("merge", folder)),
                   seconds(lambda: [json.loads(path.read_text()) for path in files])) for _ in range(ROUNDS)]
    merging, parsing = map(statistics.median, zip(*rounds))
    print(f"{NODES} exports of {KERNELS * len(PRECISIONS)} rows, median of {ROUNDS}: "
          f"merge {merging:.2f} s, Python's parser alone {parsing:.2f} s")


if __name__ == "__main__":
    main()
