"""Writes small kernel descriptions, and runs them with no daemon."""

import json

from harness import paramctl


def describe(folder, source, run, *, suffix=".cl", **fields):
    folder.mkdir(parents=True, exist_ok=True)
    (folder / f"own{suffix}").write_text(source)
    description = {"format": 1, "kernel": "test/own", "source": f"own{suffix}", **fields}
    (folder / "own.json").write_text(json.dumps({**description, "run": run}))
    return folder / "own.json"


def launch(entry, *arguments, threads="n", group=1, **fields):
    grid = [f"ceil_div({threads}, {group})"]
    return {"entry": entry, "arguments": arguments, "grid": grid, "block": [group], **fields}


def axis(name, *values):
    return {"name": name, "values": values}


def verify(path, params=None, *options):
    chosen = ["--params", params] if params else []
    return json.loads(paramctl("--json", "verify", 0, path, *chosen, *options, status=None).stdout)


def tune(path, *options):
    return json.loads(paramctl("--json", "tune", 0, path, "--budget", 60, *options).stdout)


def refusal(*words):
    done = paramctl(*words, status=None)
    assert done.returncode in (1, 2), done.stdout
    return done.stdout + done.stderr
