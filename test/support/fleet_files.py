"""What the nodes of a made-up fleet export, and the calls that they recorded."""

import json
import random
from pathlib import Path
from typing import Any

DEVICE = "NVIDIA H100 80GB HBM3"
IDENTITY = {"vendor": "NVIDIA", "type": "gpu", "arch": "SM9.0", "device": DEVICE}
NAMES = [
    "BLOCK_M",
    "BLOCK_N",
    "BLOCK_K",
    "GROUP_M",
    "num_warps",
    "num_stages",
    "num_ctas",
    "maxnreg",
]
CONFIGS = [[16 << i % 5, 16 << i // 5 % 3, 32, 8, 4 << i // 15, 3, 1, None] for i in range(30)]


def question(m: int) -> dict[str, Any]:
    return {
        "device": DEVICE,
        "kernel": "triton/app.matmul",
        "source": "5f0c" * 8,
        "library_version": "3.6.0",
        "key": {"M": m, "N": 4096, "K": 4096, "dtypes": "bfloat16*3"},
        "names": NAMES,
        "configs": CONFIGS,
    }


def record(m: int, node: str, chance: random.Random) -> dict[str, Any]:
    outcomes = [["passed", round(chance.uniform(0.1, 0.5), 8)] for _ in CONFIGS]
    return {**question(m), "outcomes": outcomes, "seconds": 12.5, "node": node, "user": 0}


def winner(wgs: int, node: str, calls: dict[str, list[float]]) -> dict[str, Any]:
    return {
        "precision": "single",
        **IDENTITY,
        "params": {"VW": 1, "WGS": wgs, "WPT": 1},
        "about": {"origin": "tuned", "node": node, "runner": "library", "version": "1.5.3"},
        "evidence": {"version": "1.5.3", "calls": calls},
    }


def write_export(path: Path, winners: list[dict[str, Any]], records: list[dict[str, Any]]) -> Path:
    tables = [{"kernel": "clblast/Xaxpy", "rows": winners}]
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps({"format": 1, "tables": tables, "triton": {"records": records}}))
    return path


def write_usage(path: Path, calls: list[str], chance: random.Random) -> None:
    lines = [json.dumps({"call": call, "count": chance.randrange(1, 10**5)}) for call in calls]
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("\n".join(lines))
