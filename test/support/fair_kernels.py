"""Descriptions of the kernels in fairness/kernels.cl, and what checking them must come to.

The tests run these through the daemon, and test/gpu runs them on both of a GPU's back ends.
"""

import json
from pathlib import Path
from typing import Any, NamedTuple

from worker import ROOT

Json = dict[str, Any]
BLOCK = 32


def array(direction: str, **fields: object) -> Json:
    return {"direction": direction, "size": "n", **fields}


def launch(entry: str, arguments: list[str]) -> Json:
    return {"entry": entry, "arguments": arguments, "grid": [f"n / {BLOCK}"], "block": [BLOCK]}


def describe(
    entry: str,
    buffers: Json | None = None,
    scalars: Json | None = None,
    n: int = 4096,
    **run: object,
) -> Json:
    """A kernel of the arguments n, mode, the scalars and the buffers. Mode 0 is its reference."""
    buffers = {"x": array("in"), **(buffers or {"y": array("out")})}
    return {
        "format": 1,
        "kernel": "test/fair",
        "source": str(ROOT / "test/support/kernels/fairness.cl"),
        "precisions": ["single", "i32"],
        "space": [{"name": "mode", "values": [0, 1]}],
        "shape": {"n": n},
        "run": {
            "backends": ["opencl", "cuda"],
            "buffers": buffers,
            "scalars": scalars or {},
            "defines": {},
            "launch": launch(entry, ["n", "mode", *(scalars or {}), *buffers]),
            "reference": {"params": {"mode": 0}},
            "tests": [{"n": 1024}],
            "bytes": "2 * n * size",
            **run,
        },
    }


def save(description: Json, folder: Path) -> Path:
    folder.mkdir(exist_ok=True)
    path = folder / "fair.json"
    path.write_text(json.dumps(description))
    return path


def sums(rows: int, n: int, **x: object) -> Json:
    buffers = {"x": array("in", size=f"{rows} * n", **x), "y": array("out", size=rows)}
    description = describe("sums", buffers, n=n, tests=[{"n": n + more} for more in range(4)])
    description["run"]["launch"].update(grid=[rows], block=[1])
    return description


def hurry(**run: Any) -> Json:
    """In one work-group, so that more cores make it no faster."""
    description = describe("hurry", tests=[{"n": 32}], **run)
    description["run"]["launch"].update(grid=[1], block=["n"])
    return description


def masked(mask: float = 0.0, **run: Any) -> Json:
    return describe("masked", scalars={"mask": {"value": mask}}, **run)


def scale(factor: float = 2.0, **run: Any) -> Json:
    return describe("scale", scalars={"factor": {"value": factor}}, **run)


def bounded(low: int, high: int, **x: object) -> Json:
    ends = {"low": {"value": low, "type": "i32"}, "high": {"value": high, "type": "i32"}}
    return describe("bounded", {"x": array("in", **x), "y": array("out")}, ends)


class Check(NamedTuple):
    description: Json
    mode: int
    verdict: str
    words: str = ""
    precision: str = "single"


INSIST = describe("insist", {"x": array("inout"), "visits": array("scratch", type="i32")})
LARGE = scale(tests=[{"n": 3_000_000}])

CHECKS = {
    "every run starts afresh": Check(INSIST, 0, "passed"),
    "sums backwards": Check(sums(64, 20000), 1, "passed"),
    "sums in lanes": Check(sums(64, 20000), 2, "passed"),
    "sums without a term": Check(sums(64, 20000), 3, "wrong"),
    "positive sums in lanes": Check(sums(64, 10000, range=[0, 1]), 2, "passed"),
    "positive sums without a term": Check(sums(64, 10000, range=[0, 1]), 3, "wrong"),
    "one sum in lanes": Check(sums(1, 200_000), 2, "passed"),
    "one sum without a term": Check(sums(1, 200_000), 3, "wrong"),
    "infinities and NaNs": Check(masked(), 0, "passed"),
    "a near miss": Check(masked(), 1, "wrong", 'a larger "tolerance"'),
    "a near miss that is allowed": Check(masked(tolerance=1e-3), 1, "passed"),
    "a near miss beside huge values": Check(masked(-1e30), 1, "wrong", '"tolerance"'),
    "the other infinity": Check(masked(), 2, "wrong", "y[0] is inf, not -inf"),
    "an unwritten NaN": Check(masked(), 3, "wrong", "(unwritten)"),
    "a number for a NaN": Check(masked(), 4, "wrong", "is 0, not"),
    "a large output": Check(LARGE, 0, "passed"),
    "one error in a large output": Check(LARGE, 1, "wrong", "y[2995000]"),
    "a write to an input when timed": Check(scale(n=1 << 20), 2, "wrong", "to its input x"),
    "only zeros": Check(scale(0.0), 0, "unsupported", "y is all zeros"),
    "only NaNs": Check(
        describe(
            "masked",
            {"x": array("in", range=[-2, -1]), "y": array("out")},
            {"mask": {"value": 0.0}},
        ),
        0,
        "unsupported",
        "y has no finite value",
    ),
    "nothing changed": Check(
        {**INSIST, "run": {**INSIST["run"], "reference": {"params": {"mode": 1}}}},
        1,
        "unsupported",
        "x is left as it was",
    ),
    "a sparse output": Check(describe("needle", n=65536, tests=[{"n": 64}]), 1, "wrong", "y[777]"),
    "a range": Check(bounded(2, 5, range=[2, 5]), 1, "passed"),
    "a range of integers": Check(bounded(-3, 4, range=[-3, 4]), 1, "passed", precision="i32"),
    "its lowest": Check(bounded(-3, 4, range=[-3, 4]), 2, "wrong", precision="i32"),
    "its highest": Check(bounded(-3, 4, range=[-3, 4]), 3, "wrong", precision="i32"),
    "rising below": Check(bounded(0, 49, rising=True, below=50), 1, "passed", precision="i32"),
    "rising floats below": Check(bounded(0, 50, rising=True, below=50), 1, "passed"),
    "rising in a range": Check(bounded(7, 9, rising=True, range=[7, 9]), 1, "passed"),
}

# Mode 1 is some 30 times slower than mode 0, except on what its last run left.
LAZY = {
    "inout": describe("lazy", {"y": array("inout")}),
    "out": describe("lazy"),
    "scratch": describe("flagged", {"y": array("out"), "done": array("scratch", type="i32")}),
}
