"""Drives paramd-worker as the daemon does, for what a socket cannot ask for: runs under a memory
checker, many jobs at once, and other search methods."""

import functools
import json
import os
import subprocess
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
WORKER = ROOT / os.environ.get("PARAMD_BUILD", "build") / "paramd-worker"
BUILTIN = ROOT / "kernels" / "builtin"


def events(*command, job=None, under=(), timeout=600):
    done = subprocess.run(
        [*under, WORKER, *command],
        input=json.dumps(job),
        stdout=subprocess.PIPE,
        text=True,
        timeout=timeout,
        check=True,
    )
    return [json.loads(line) for line in done.stdout.splitlines()]


@functools.cache
def device(kind, under=()):
    """The first device of this type, with every back end that lists it; or None."""
    found = None
    for backend in ("cuda", "opencl"):
        for listed in events("probe", backend, under=under)[-1]["devices"]:
            if kind in (None, listed["type"]) and not found:
                found = {**listed, "backends": {}}
            if found and all(listed.get(key) == found.get(key) for key in ("name", "uuid")):
                found["backends"].setdefault(backend, {key: listed[key] for key in ("index", "driver", "precisions")})
    return found


def load(path):
    """A description as the daemon hands it over. Its source has one character for each byte."""
    loaded = {"path": str(path), "document": json.loads(path.read_text())}
    if "source" in loaded["document"]:
        loaded["source"] = (path.parent / loaded["document"]["source"]).read_bytes().decode("latin-1")
    return loaded


def job(command, on, description, precision, under=(), **fields):
    """All events of a job. `description` is a path, or a built-in kernel's file less `.json`."""
    path = description if isinstance(description, Path) else BUILTIN / f"{description}.json"
    request = {"device": on, "description": load(path), "precision": precision}
    request |= {name: value for name, value in fields.items() if value is not None}
    return events(command, job=request, under=under)


def verify(on, description, precision, params, **fields):
    return job("verify", on, description, precision, params=params, **fields)[-1]


def parse(text):
    """'A=1 B=2' as a map."""
    pairs = (pair.split("=") for pair in text.split())
    return {name: int(value) for name, value in pairs}
