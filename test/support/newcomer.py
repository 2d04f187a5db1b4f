"""An ordinary user with an empty home directory and no daemon."""

import contextlib
import fcntl
import os
import shutil
import signal
import subprocess
from pathlib import Path

import pytest
from identities import user

UID = 40000 + os.getpid() % 20000  # apart from other processes' tests
SYSTEM_DAEMON = ["run/paramd", "lib/systemd/system/paramd.socket"]


def daemons_of(home):
    """Those that paramctl has started with this home directory."""
    found = []
    for path in Path("/proc").glob("[0-9]*/cmdline"):
        with contextlib.suppress(OSError):
            words = path.read_text(errors="replace")
            if "--on-demand=" in words and f"--state={home}/" in words:
                found.append(int(path.parent.name))
    return found


def _socket_files(pattern):
    return [
        path for top in ["/tmp", "/dev/shm"] for path in Path(top).glob(f"paramd-{UID}-*{pattern}")
    ]


class Newcomer:
    """`programs` comes first in their PATH. Their daemons end with the `with` block."""

    def __init__(self, folder, programs):
        if any(Path(top, name).exists() for top in ["/", "/usr/local"] for name in SYSTEM_DAEMON):
            pytest.skip("this machine has a system daemon")
        self.identity = user(UID)
        self.home = folder / "home"
        self.state = self.home / ".local/state/paramd"
        self.home.mkdir()
        os.chown(self.home, UID, UID)
        self.env = {
            "HOME": str(self.home),
            "PATH": f"{programs}:/usr/bin:/bin",
            "OCL_ICD_VENDORS": "/nonexistent",
            "PARAMD_TIMEOUT_MS": "60000",
        }

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.stop_daemons()
        for folder in _socket_files(""):
            log = "".join(path.read_text() for path in folder.glob("*.log"))
            shutil.rmtree(folder)
            assert "Sanitizer" not in log, log

    def start(self, *words, env=None, within=(), **options):
        pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
        command = [*within, *self.identity, *words]
        env = self.env | (env or {})
        return subprocess.Popen(command, env=env, cwd=self.home, text=True, **pipes, **options)

    def run(self, *words, status=0, **options):
        with self.start(*words, **options) as process:
            output, errors = process.communicate(timeout=600)
        assert status in (None, process.returncode), output + errors
        return subprocess.CompletedProcess(words, process.returncode, output, errors)

    def stop_daemons(self, number=signal.SIGTERM):
        for pid in daemons_of(self.home):
            with contextlib.suppress(ProcessLookupError):
                os.kill(pid, number)
        for path in _socket_files("/socket.lock"):
            with open(path) as lock:
                fcntl.flock(lock, fcntl.LOCK_EX)
