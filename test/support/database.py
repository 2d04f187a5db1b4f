"""Fills state.db directly, where making as much through the socket would take too long."""

import contextlib
import json
import re
import sqlite3
import time

from harness import ROOT


@contextlib.contextmanager
def opened(daemon):
    """Stops the daemon for the block, and starts it again."""
    daemon.stop()
    with contextlib.closing(sqlite3.connect(daemon.state / "state.db")) as database, database:
        yield database
    daemon.start()


def downgrade_recipe():
    """The manual's SQL for going back to release 2."""
    page = (ROOT / "docs/reference/state.md").read_text()
    (recipe,) = re.findall(r"```sql\n(.*?)```", page, re.DOTALL)
    return recipe


def add_entries(database, rows, action="pin", origin="pinned", kernel="clblast/Xdot", when=None):
    """Adds entries of the history that are not active."""
    database.executemany(
        "INSERT INTO choices (time, user, action, origin, kernel, row) VALUES (?, 0, ?, ?, ?, ?)",
        ((when or int(time.time()), action, origin, kernel, json.dumps(row)) for row in rows),
    )


def pin_row(device="Tonga"):
    return {
        "precision": "single",
        "device": device,
        "params": {"WGS1": 64, "WGS2": 32},
        "about": {"origin": "pinned", "source": "pin by user 0", "node": "node7", "time": 1},
    }


def add_search(database, job, trials, device="Tonga", when=None):
    """The trials are numbered by their WGS1, from 0."""
    started = {"runner": "builtin", "backend": "opencl", "version": "1", "unit": "GB/s"}
    database.execute(
        "INSERT INTO runs VALUES (?, ?, ?, '1', 'clblast/Xdot', 'single', ?, 'cancelled', NULL)",
        (job, when or int(time.time()), device, json.dumps({**started, "shape": {"n": 9}})),
    )
    trial = {"verdict": "passed", "ms": 1.25, "rate": 800.5, "build_ms": 310.25, "seconds": 12.5}
    database.executemany(
        "INSERT INTO trials VALUES (?, ?)",
        ((job, json.dumps({"params": {"WGS1": i, "WGS2": 32}, **trial})) for i in range(trials)),
    )


@contextlib.contextmanager
def locked(daemon):
    with contextlib.closing(sqlite3.connect(daemon.state / "state.db", timeout=60)) as other:
        other.execute("BEGIN EXCLUSIVE")
        yield
