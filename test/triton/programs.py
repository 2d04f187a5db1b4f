"""Runs app.py with the real Triton: in its interpreter, or on a GPU if TRITON_INTERPRET is 0."""

import json
import os
import subprocess
import sys
from pathlib import Path

from harness import BUILD

PYTHON = os.environ.get("TRITON_PYTHON", sys.executable)
TRITON_PATH = os.environ.get("TRITON_PATH", "")  # has another Triton than that Python's
APP = Path(__file__).with_name("app.py")
SOUND = [None, None, None]
IS_ON_GPU = os.environ.get("TRITON_INTERPRET") == "0"


def launch(daemon, *cases, app=APP, env=None, command="run", options=(), stdin=None):
    """Without a daemon, it runs the program alone."""
    wrapper = [BUILD / "paramctl", "--socket", daemon.socket, command, *options] if daemon else []
    path = ":".join(filter(None, [(env or {}).get("PYTHONPATH"), TRITON_PATH]))
    return subprocess.Popen(
        [*wrapper, *(["--"] if daemon else []), PYTHON, app, json.dumps(cases)],
        env={"TRITON_INTERPRET": "1", **os.environ, **(env or {}), "PYTHONPATH": path},
        stdin=stdin,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
    )


def finish(process):
    output, process.errors = process.communicate(timeout=300)
    assert process.returncode == 0, process.errors
    return [json.loads(line) for line in output.splitlines()]


def run(daemon, *cases, **arguments):
    return finish(launch(daemon, *cases, **arguments))


def run_each(daemon, app, names, **arguments):
    """Calls these functions of `app` in one process, and gives their results by name."""
    return dict(zip(names, run(daemon, *names, app=APP.with_name(app), **arguments)))


def device_name(daemon):
    return daemon.ctl_json("usage")[0]["device"]
