"""The daemon's side of systemd's protocols, with the test in systemd's place."""
import os
import signal
import socket
import subprocess
import tempfile
from pathlib import Path

import pytest
from harness import BUILD, ROOT, SHIPPED, Client, wait_for, write_table


class Manager:
    """Holds the listening socket across restarts, and hears the notifications."""

    def __init__(self, folder):
        self.folder, self.path, self.process = folder, folder / "socket", None
        self.listener = socket.socket(socket.AF_UNIX)
        self.listener.bind(str(self.path))
        self.listener.listen()
        self.notices = socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM)
        self.notices.bind(str(folder / "notify"))
        self.notices.settimeout(60)
        (folder / "site").mkdir()

    def start(self, passed=None, **env):
        # Only a shell knows the daemon's process id before it runs.
        self.process = subprocess.Popen(
            ["sh", "-c", 'LISTEN_PID=$$ exec "$@" 3<&0 </dev/null', "sh", BUILD / "paramd",
             "--state", self.folder / "state", "--tables", SHIPPED, "--tables", self.folder / "site"],
            stdin=passed or self.listener, stderr=subprocess.PIPE, text=True,
            env={**os.environ, "LISTEN_FDS": "1", "NOTIFY_SOCKET": str(self.folder / "notify"),
                 "OCL_ICD_VENDORS": str(self.folder / "none"), **env})

    def notice(self):
        return self.notices.recv(4096).decode()

    def stop(self, how=signal.SIGTERM):
        self.process.send_signal(how)
        log = self.process.communicate(timeout=60)[1]
        assert self.process.returncode == (0 if how == signal.SIGTERM else -how), log


@pytest.fixture
def manager():
    with tempfile.TemporaryDirectory(prefix="paramd-") as folder:
        manager = Manager(Path(folder))
        with manager.listener, manager.notices:
            yield manager
        if manager.process.poll() is None:
            manager.stop(signal.SIGKILL)


def ask(manager):
    client = Client(manager.path, timeout=60)
    client.send("lookup", device="Tonga", kernel="XgemvFast")
    return client


def group_size(client):
    with client:
        return client.reply()["params"]["WGS2"]


def test_the_client_that_caused_activation_is_answered(manager):
    client = ask(manager)
    manager.start()
    assert manager.notice() == "READY=1"
    assert group_size(client) == 16
    manager.stop()
    assert manager.notice() == "STOPPING=1"
    assert manager.path.is_socket()


def test_a_socket_of_the_wrong_kind_is_refused(manager):
    manager.start(passed=manager.notices)
    assert "listening Unix stream sockets" in manager.process.communicate(timeout=60)[1]
    assert manager.process.returncode == 1


def test_the_watchdog_is_fed_while_idle(manager):
    manager.start(WATCHDOG_USEC="60000")
    assert [manager.notice() for _ in range(4)] == ["READY=1"] + 3 * ["WATCHDOG=1"]


def test_sighup_reloads(manager):
    manager.start()
    assert manager.notice() == "READY=1"
    with Client(manager.path) as client:
        manager.process.send_signal(signal.SIGHUP)
        wait_for(lambda: client.call("status")["reloads"] == 1)


def test_the_units_reload_waits_and_a_bad_file_stops_nothing(manager):
    unit = (ROOT / "systemd/paramd.service.in").read_text().splitlines()
    command = next(line for line in unit if line.startswith("ExecReload=")).partition("=")[2]
    command = command.replace("@BINDIR@", str(BUILD)).replace("/run/paramd/paramd.sock", str(manager.path))
    manager.start()
    table = write_table(manager.folder / "site/a.json", "clblast/XgemvFast",
                        [{"device": "Tonga", "vendor": "AMD", "params": {"VW2": 1, "WGS2": 32, "WPT2": 1}}])
    assert subprocess.run(command.split()).returncode == 0
    assert group_size(ask(manager)) == 32
    table.write_text("{")
    assert subprocess.run(command.split()).returncode == 1
    assert group_size(ask(manager)) == 32


def test_a_restart_loses_no_waiting_client(manager):
    manager.start()
    assert manager.notice() == "READY=1"
    # While it is frozen, requests pile up both on connections it has and in the backlog.
    accepted = [Client(manager.path, timeout=60) for _ in range(10)]
    for client in accepted:
        client.call("hello")
    manager.process.send_signal(signal.SIGSTOP)
    for client in accepted:
        client.send("lookup", device="Tonga", kernel="XgemvFast")
    queued = [ask(manager) for _ in range(100)]
    manager.process.terminate()
    manager.process.send_signal(signal.SIGCONT)
    assert manager.process.wait(60) == 0
    late = [ask(manager) for _ in range(10)]
    manager.start()
    assert [group_size(client) for client in accepted + queued + late] == 120 * [16]
