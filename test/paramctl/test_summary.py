"""`run --summary` adds up what the adapters note, and the program behaves as under plain `run`."""

import contextlib
import fcntl
import os
import pty
import signal
import subprocess
import sys
import termios

import pytest
from harness import BUILD, paramctl
from summary_table import read_summary

NOWHERE = ["--socket", "/nonexistent/socket"]
RUN = [*NOWHERE, "run", "--summary", "--"]

# It prints each signal that it gets. SIGRTMAX ends it, and paramctl passes that one on last.
LISTENER = """
import os, signal
awaited = {signal.SIGINT, signal.SIGTERM, signal.SIGRTMAX}
signal.pthread_sigmask(signal.SIG_BLOCK, awaited)
print(os.getpid(), flush=True)
while (number := signal.sigwait(awaited)) != signal.SIGRTMAX:
    print(int(number), flush=True)
"""


def python(script):
    return [sys.executable, "-c", f"import os\nfrom paramd.summary import note\n{script}"]


def summarize(script):
    return read_summary(paramctl(*RUN, *python(script)).stderr)


@contextlib.contextmanager
def started(*command, **options):
    options = {"stdin": subprocess.PIPE, "process_group": 0, **options}
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen([BUILD / "paramctl", *RUN, *command], **pipes, **options) as process:
        try:
            yield process
        finally:
            process.kill()


def heard_until_the_end(process):
    process.send_signal(signal.SIGRTMAX)
    heard = [int(line) for line in process.stdout]
    assert process.wait() == 0
    return heard


def test_it_adds_up_all_processes_however_they_end():
    [row] = summarize("""
import subprocess, sys
for end in [lambda: os._exit(0), lambda: os.kill(os.getpid(), 9)] * 2:
    if os.fork() == 0:
        for _ in range(500):
            note("kernels", "served", seconds=0.002)
        end()
subprocess.run([sys.executable, "-c", "from paramd.summary import *; note('kernels', 'served')"])
for _ in range(4):
    os.wait()
""")
    assert row == ("kernels", "served", 2001, "4.0 s", "", {})


def test_another_run_is_not_counted_but_an_inner_one_is():
    with started(*python("note('outer', 'served'); print(flush=True); input()")) as other:
        other.stdout.readline()
        inner = [BUILD / "paramctl", *RUN, *python("note('inner', 'served')")]
        errors = paramctl(*RUN, *inner).stderr
        assert (errors.count("inner"), errors.count("outer")) == (2, 0)
        assert [row.library for row in read_summary(other.communicate("\n")[1])] == ["outer"]


def test_a_path_that_leads_to_another_file_is_not_written(tmp_path):
    with open(tmp_path / "data", "w") as file:
        setting = f"PARAMD_SUMMARY=/proc/{os.getpid()}/fd/{file.fileno()} paramd-summary-1"
        paramctl(*RUN, "env", setting, BUILD / "paramctl", *RUN, *python("note('a', 'b')"))
        paramctl(*RUN, "env", setting, *python("note('a', 'b')"))
    assert (tmp_path / "data").read_bytes() == b""


def test_long_lists_are_folded_and_names_stay_text():
    rows = summarize(r"""
for i in range(20):
    note("a", "left alone", f"reason {i}")
    note("a", "tuned", subject=f"kernel{i}")
note("b", "served", "\x1b[2J\n%n\udc80", subject="é" * 200)
""")
    *reasons, rest, tuned, strange = rows
    assert (len(reasons), rest.count, rest.detail) == (8, 12, "and 12 more")
    assert (len(tuned.subjects), tuned.subjects["and 15 more"]) == (6, 15)
    assert (strange.detail, strange.subjects) == ("?[2J?%n?", {"é" * 108 + "...": 1})


def test_it_says_why_there_is_no_table(daemon):
    assert daemon.ctl("run", "--summary", "true").stderr.startswith("paramctl: summary: nothing")
    assert "no daemon answered" in paramctl(*RUN, "true").stderr.splitlines()[-1]
    assert "PARAMD_DISABLE is set" in paramctl(*RUN, "true", env={"PARAMD_DISABLE": "1"}).stderr


@pytest.mark.parametrize(
    ("script", "status"), [("exit 7", 7), ("kill -INT $$", -2), ("kill -KILL $$", -9)]
)
def test_it_ends_as_the_program_did(script, status):
    def prepare():
        signal.signal(signal.SIGINT, signal.SIG_DFL)
        signal.signal(signal.SIGCHLD, signal.SIG_IGN)

    done = paramctl(*RUN, "sh", "-c", f"cat; {script}", status=None, input="x", preexec_fn=prepare)
    assert (done.returncode, done.stdout) == (status, "x") and "summary" in done.stderr


def test_the_program_inherits_the_same_descriptors_and_signals():
    def prepare():
        os.close(0)
        signal.signal(signal.SIGCHLD, signal.SIG_IGN)
        signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGUSR1])

    for command in [["ls", "/proc/self/fd"], ["grep", "^Sig[BI]", "/proc/self/status"]]:
        plain = paramctl(*NOWHERE, "run", "--", *command, preexec_fn=prepare)
        assert paramctl(*RUN, *command, preexec_fn=prepare).stdout == plain.stdout


def test_a_pipe_ends_when_the_program_closes_it():
    with started("sh", "-c", "exec >&-; read line") as process:
        assert process.stdout.read() == ""


@pytest.mark.parametrize("prelude", ["", "os.setpgrp()"])
@pytest.mark.parametrize("send", [os.kill, os.killpg])
def test_a_signal_reaches_the_program_once(prelude, send):
    with started(*python(prelude + LISTENER)) as process:
        process.stdout.readline()
        send(process.pid, signal.SIGTERM)
        assert int(process.stdout.readline()) == signal.SIGTERM
        assert heard_until_the_end(process) == []


def test_ctrl_c_reaches_the_program_once():
    def take_terminal():
        fcntl.ioctl(0, termios.TIOCSCTTY, 0)

    keyboard, terminal = pty.openpty()
    session = {"start_new_session": True, "process_group": None, "preexec_fn": take_terminal}
    with started(*python(LISTENER), stdin=terminal, **session) as process:
        process.stdout.readline()
        os.write(keyboard, b"\x03")
        assert int(process.stdout.readline()) == signal.SIGINT
        assert heard_until_the_end(process) == []
    os.close(keyboard)
    os.close(terminal)


def test_a_shell_sees_it_stop_and_can_continue_it():
    with started(*python(LISTENER)) as process:
        process.stdout.readline()
        os.killpg(process.pid, signal.SIGTSTP)
        assert os.WSTOPSIG(os.waitpid(process.pid, os.WUNTRACED)[1]) == signal.SIGTSTP
        os.killpg(process.pid, signal.SIGCONT)
        assert heard_until_the_end(process) == []


def test_killing_paramctl_kills_the_program_and_leaves_nothing(tmp_path):
    with started(*python(LISTENER), env={**os.environ, "TMPDIR": str(tmp_path)}) as process:
        process.stdout.readline()
        process.kill()
        process.communicate(timeout=60)  # the pipes end only with the last process
    assert not list(tmp_path.iterdir())
