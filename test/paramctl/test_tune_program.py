"""`tune -- COMMAND` runs the program once, and tells the adapters to tune."""

import os
import signal
import subprocess
import sys

import pytest
from harness import BUILD, paramctl

SHOW = ["sh", "-c", 'echo "$PARAMD_TUNE" "$PARAMD_MODE" "${LD_PRELOAD##*/}"']
NOTHING = "neither Triton nor CLBlast"


def test_the_adapters_are_told_to_tune(daemon):
    plain = paramctl("--socket", daemon.socket, "tune", "--", *SHOW)
    options = ["--budget", "2.5", "--allow-rounding"]
    other = paramctl("--socket", daemon.socket, "tune", *options, "--", *SHOW)
    first, *rest = plain.stdout.split()
    assert rest == ["150", "0", "apply", "libparamd-clblast.so.1"]
    assert other.stdout.split()[1:3] == ["2.5", "1"]
    assert other.stdout.split()[0] != first
    assert NOTHING in plain.stderr


@pytest.mark.parametrize(
    ("options", "environment", "status", "cause"),
    [
        ([], {"PARAMD_DISABLE": "1"}, 1, "PARAMD_DISABLE"),
        (["--budget", "0"], {}, 2, "--budget"),
        (["--budget", "1e9"], {}, 2, "at most"),
        (["--usage"], {}, 2, "does not take --usage"),
        ([], {"PARAMD_SOCKET": "/nonexistent/socket"}, 3, "no daemon at"),
    ],
)
def test_a_refusal_comes_before_the_program_runs(daemon, options, environment, status, cause):
    environment = {"PARAMD_SOCKET": str(daemon.socket), **environment}
    result = paramctl("tune", *options, "--", *SHOW, status=status, env=environment)
    assert result.stdout == ""
    assert cause in result.stderr


def test_a_site_that_only_observes_is_obeyed(daemon):
    outer = ["--socket", daemon.socket, "run", "--observe", "--", BUILD / "paramctl"]
    assert "only to observe" in paramctl(*outer, "tune", "--", *SHOW, status=1).stderr


def test_it_concludes_and_then_ends_as_the_program_did(daemon):
    command = ["--socket", daemon.socket, "tune", "--", "sh", "-c"]
    assert NOTHING in paramctl(*command, "exit 7", status=7).stderr
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    server = [BUILD / "paramctl", *command, "echo ready; exec sleep 60"]
    with subprocess.Popen(server, process_group=0, **pipes) as process:
        assert process.stdout.readline() == "ready\n"
        os.killpg(process.pid, signal.SIGINT)
        output, errors = process.communicate(timeout=60)
    assert (process.returncode, output) == (-signal.SIGINT, "")
    assert NOTHING in errors


def test_a_missing_program_gets_only_that_message(daemon):
    notes = paramctl("--socket", daemon.socket, "tune", "--", "./missing", status=127).stderr
    assert notes == "paramctl: cannot run ./missing: No such file or directory\n"


def test_a_program_that_only_compiled_is_not_said_to_lack_triton(daemon):
    script = "from paramd.summary import note; note('Triton kernels', 'stored')"
    notes = paramctl("--socket", daemon.socket, "tune", "--", sys.executable, "-c", script).stderr
    assert "no Triton launch or CLBlast call was seen" in notes
