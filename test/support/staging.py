"""Runs `make install` and `make uninstall` on a folder of the test's own."""

import os
import subprocess

from harness import BUILD, ROOT


def run(*words, env=None, **options):
    done = subprocess.run(
        words, capture_output=True, text=True, env={**os.environ, **(env or {})}, **options
    )
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def make(target, stage):
    # The strict umask is root's on some sites, and must not hide the files from users.
    run(
        "make",
        target,
        f"BUILD={os.path.relpath(BUILD, ROOT)}",
        f"DESTDIR={stage}",
        "PREFIX=/opt/gpu",
        cwd=ROOT,
        env={"MAKEFLAGS": ""},
        umask=0o077 if target == "install" else -1,
    )
    return stage / "opt/gpu"
