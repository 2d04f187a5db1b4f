"""Starting and stopping."""
import os
import socket
import subprocess

import pytest
from harness import BUILD, paramctl, wait_for


def try_to_start(*words):
    return subprocess.run([BUILD / "paramd", *words], capture_output=True, text=True, timeout=20)


def test_a_clean_stop_removes_the_socket(daemon):
    with daemon.connect() as idle:
        idle.call("hello")
        daemon.stop()
        assert idle.receive() is None
    assert not daemon.socket.exists()


def test_a_stale_socket_is_replaced(daemon):
    daemon.kill()
    assert daemon.socket.is_socket()
    assert daemon.start().lookup("Tonga", "xdot")["match"] == "device"


def test_a_live_daemon_is_not_displaced(daemon, tmp_path):
    second = try_to_start("--socket", daemon.socket, "--state", tmp_path)
    assert second.returncode == 1 and "already running" in second.stderr
    assert daemon.call("status")["pid"] == daemon.process.pid


def test_another_programs_socket_or_file_is_left_alone(daemon, tmp_path):
    other = daemon.socket.with_name("other")
    with socket.socket(socket.AF_UNIX) as listener:
        listener.bind(str(other))
        listener.listen()
        assert "already running" in try_to_start("--socket", other, "--state", tmp_path).stderr
    other.unlink()
    other.write_text("precious")
    assert "not a socket" in try_to_start("--socket", other, "--state", tmp_path).stderr
    assert other.read_text() == "precious"


@pytest.mark.parametrize("words, status, message", [
    (["--socket", "/tmp/" + "x" * 110], 1, "1 to 107 bytes"),
    (["--socket", "/no/such/folder/socket"], 1, "No such file"),
    (["--frobnicate"], 2, "--help"), (["extra"], 2, "'extra'"), (["--probe-timeout", "soon"], 2, "'soon'"),
])
def test_bad_options(words, status, message):
    done = try_to_start(*words)
    assert done.returncode == status and message in done.stderr


def test_an_ordinary_user_needs_no_options(open_folder, other_user):
    env = {"HOME": str(open_folder), "XDG_RUNTIME_DIR": str(open_folder), "OCL_ICD_VENDORS": "/none"}
    programs = open_folder / "programs"
    subprocess.run(["install", "-Dt", programs, *(BUILD / name for name in ["paramd", "paramctl", "paramd-worker"])],
                   check=True)
    subprocess.run(["cp", "-rL", BUILD / "data", programs], check=True)
    options = {"env": env, "cwd": "/", **other_user}
    with subprocess.Popen([programs / "paramd"], **options) as process:
        try:
            wait_for((open_folder / "paramd/paramd.sock").exists)
            wait_for(lambda: subprocess.run([programs / "paramctl", "pin", "Tonga", "xdot", "WGS1=32"],
                                            capture_output=True, **options).returncode == 0)
        finally:
            process.terminate()
    assert process.returncode == 0
    assert (open_folder / ".local/state/paramd/state.db").stat().st_uid == other_user["user"] != os.getuid()


def test_paramctl_says_how_to_start_a_daemon(tmp_path):
    assert "paramd &" in paramctl("--socket", tmp_path / "s", "lookup", "Tonga", "xdot", status=3).stderr
