"""Exports of winners from a search at one shape."""

import json

from harness import write_table

H100 = {"vendor": "NVIDIA", "type": "gpu", "arch": "SM9.0", "device": "NVIDIA H100 80GB HBM3"}


def winner(node, wgs, rate, device=H100, n=4096):
    return {
        "precision": "single",
        **device,
        "shape": {"n": n},
        "params": {"VW": 1, "WGS": wgs, "WPT": 1},
        "about": {
            "origin": "tuned",
            "node": node,
            "time": 100,
            "ms": 1 / 8,
            "rate": rate,
            "unit": "GB/s",
        },
    }


def export_of(path, *rows):
    return write_table(path, "clblast/Xaxpy", list(rows))


def rows_of(text):
    return [row for table in json.loads(text)["tables"] for row in table["rows"]]
