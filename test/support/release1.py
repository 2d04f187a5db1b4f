"""Builds release 1 from git, for the tests that compare today's paramd with it."""

import fcntl
import os
import subprocess
import tempfile

from harness import ROOT

COMMIT = "15db9c722c179e5b4041a63622b1317c8e960c84"

# One copy serves every build of today's tree. It is never sanitized.
SOURCE = ROOT / "build/release1"
BUILD = SOURCE / "build"


class Unavailable(Exception):
    """An exported or shallow copy of the repository lacks the commit."""


def extract():
    try:
        archive = subprocess.run(["git", "archive", COMMIT], cwd=ROOT, capture_output=True)
    except FileNotFoundError:
        raise Unavailable("git is not installed") from None
    if archive.returncode != 0:
        complaint = archive.stderr.decode(errors="replace").strip()
        raise Unavailable(f"git cannot supply release 1 (commit {COMMIT[:7]}): {complaint}")
    # Renamed when complete, so that an interrupted run leaves no half of a tree.
    with tempfile.TemporaryDirectory(dir=SOURCE.parent) as scratch:
        os.mkdir(f"{scratch}/tree")
        subprocess.run(["tar", "-x", "-C", f"{scratch}/tree"], input=archive.stdout, check=True)
        os.rename(f"{scratch}/tree", SOURCE)


def build():
    """Does nothing if it is already built. Raises Unavailable."""
    SOURCE.parent.mkdir(exist_ok=True)
    jobs = f"-j{len(os.sched_getaffinity(0))}"
    with open(SOURCE.with_suffix(".lock"), "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)  # tests run in several processes
        if not SOURCE.exists():
            extract()
        # The make that started us exports its variables, such as SANITIZE and CFLAGS.
        subprocess.run(
            ["make", "-s", jobs, "CFLAGS=-O0", "all", "build/test/programs/saxpy_app"],
            cwd=SOURCE,
            env={"PATH": os.environ["PATH"]},
            check=True,
        )
