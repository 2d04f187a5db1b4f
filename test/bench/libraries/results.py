"""Searches' results as a table file."""

import json

import worker


def row(result, *, with_shape):
    """The winner, or else the row that the search could not beat."""
    gpu = worker.device("gpu")
    side = result["after" if result["improved"] else "before"]
    about = {"origin": "tuned", "driver": gpu["driver"]}
    about |= {name: result[name] for name in ("runner", "backend", "version", "unit")}
    about |= {"ms": round(side["ms"], 6), "rate": round(side["rate"], 1)}
    about["speedup"] = round(result["speedup"], 3) if result["improved"] else 1.0
    if with_shape:
        return {"shape": result["shape"], "params": result["params"], "about": about}
    about["shape"] = result["shape"]
    return {"precision": result["precision"], "params": result["params"], "about": about}


def save(path, rows_by_kernel, **fields):
    gpu = worker.device("gpu")
    device = {"vendor": "NVIDIA", "type": "gpu", "arch": gpu["arch"], "device": gpu["name"]}
    tables = [
        {"kernel": kernel, **fields, **device, "rows": rows}
        for kernel, rows in rows_by_kernel.items()
    ]
    path.write_text(json.dumps({"format": 1, "tables": tables}))
