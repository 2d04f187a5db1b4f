"""Runs the program in blas_app/, and reads which kernels CLBlast launched for it."""

import os
import re
import subprocess

from harness import BUILD

APP = BUILD / "test/support/blas_app/blas_app"

# The programs leave OpenCL's objects to the exit. A busy machine must not look like a stuck daemon.
ENV = {"ASAN_OPTIONS": "detect_leaks=0", "PARAMD_TIMEOUT_MS": "60000"}


def row(text):
    return {name: int(value) for name, value in re.findall(r"(\w+)=(\d+)", text)}


def axpy_row(width):
    return {"VW": 1, "WGS": width, "WPT": 2}


# Each set of rows costs a build of many seconds, so the tests share these few.
OLD_XGEMM = row(
    "KWG=8 KWI=2 MDIMA=4 MDIMC=4 MWG=16 NDIMB=4 NDIMC=4 NWG=16 SA=0 SB=0 STRM=0 STRN=0 VWM=1 VWN=1"
)
XGEMM = {"GEMMK": 0, "KREG": 1, **OLD_XGEMM}


def launches(line):
    """From a call's line of output. The call must have given the right result."""
    status, *launched = line.partition(": ")[2].split()
    assert status == "0", line
    return dict(each.split("=") for each in launched)


def width(line):
    [group] = launches(line).values()
    return int(group.partition("x")[0])


class Session:
    """The program, taking its steps one at a time."""

    def __init__(self, command, env):
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
        self.process = subprocess.Popen([*command, "stdin"], env={**os.environ, **env}, **pipes)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.process.communicate()
        assert self.process.returncode == 0

    def ask(self, step):
        print(step, file=self.process.stdin, flush=True)
        return self.process.stdout.readline()


def session(daemon, **env):
    return Session([BUILD / "paramctl", "--socket", daemon.socket, "run", APP], {**ENV, **env})
