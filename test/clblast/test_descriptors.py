"""libparamd and the adapter leave a program's descriptors alone."""

import os
import signal
import subprocess
from pathlib import Path

import pytest
from harness import BUILD, wait_for

APP = BUILD / "test/support/programs/descriptor_app"


def launch(daemon, *words):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    env = {**os.environ, "PARAMD_SOCKET": str(daemon.socket)}
    return subprocess.Popen([APP, *words], cwd=daemon.folder, env=env, **pipes)


def last_words(app):
    output, _ = app.communicate(timeout=60)
    assert app.returncode == 0
    return output.strip()


@pytest.mark.parametrize("action", ["lookup", "close", "fork"])
def test_a_reused_number_is_neither_written_nor_closed(daemon, action):
    for scene in ["pipe", "socket", "file"]:
        assert last_words(launch(daemon, scene, action)) == "0 mine", scene


def test_one_handle_does_not_close_the_socket_of_another(daemon):
    assert last_words(launch(daemon, "handle")) == "kept"


def test_closed_standard_streams_stay_closed(daemon):
    assert last_words(launch(daemon, "streams")) == "0 closed closed closed"


def test_a_number_that_is_reused_during_a_lookup_is_not_read(daemon):
    def send_key():
        print(end=".", file=app.stdin, flush=True)

    def is_waiting():
        threads = Path(f"/proc/{app.pid}/task").iterdir()
        return any("poll" in (thread / "wchan").read_text() for thread in threads)

    app = launch(daemon, "waiting")
    assert app.stdout.readline() == "connected\n"
    daemon.process.send_signal(signal.SIGSTOP)
    try:
        send_key()
        wait_for(is_waiting)
        send_key()
        assert app.stdout.readline() == "replaced\n"
    finally:
        daemon.process.send_signal(signal.SIGCONT)
    assert last_words(app) == "0 mine"


def test_output_is_flushed_when_the_adapters_thread_is_the_last(daemon):
    # This driver of PoCL's has no threads, which would keep the process alive. LLVM replaces the
    # signal stack, which AddressSanitizer would try to free.
    env = {"POCL_DEVICES": "basic", "ASAN_OPTIONS": "detect_leaks=0:use_sigaltstack=0"}
    app = BUILD / "test/support/blas_app/blas_app"
    done = daemon.ctl("run", "--observe", "--", app, "axpy 64", "leave", env=env)
    assert done.stdout.endswith("\nleft\n")
