"""Fleet stores for tests: a folder, and a real Redis on the loopback interface."""

import contextlib
import os
import socket
import subprocess
import tempfile
from pathlib import Path

from harness import Daemon, wait_for

KEY = "the key that all of the test's nodes have"
PASSWORD = "pass word of the %s store"
PREFIX = "paramd1-"


def write_secret(path: Path, text: str) -> Path:
    path.touch(0o600)
    path.write_text(text + "\n")
    return path


def fleet(daemon: Daemon) -> dict:
    return daemon.call("status")["fleet"]


def await_sent(*daemons: Daemon) -> None:
    for daemon in daemons:
        wait_for(lambda daemon=daemon: not fleet(daemon)["unsent"] and is_well(daemon))


def is_well(daemon: Daemon) -> bool:
    return "problem" not in fleet(daemon)


class FolderStore:
    def __init__(self, home: Path, folder: Path | None = None) -> None:
        self.folder = folder or home / "store"
        self.folder.mkdir(exist_ok=True)
        key = write_secret(home / "key", KEY)
        self.options = ["--fleet", f"file://{self.folder}", "--fleet-key", key]

    def names(self) -> list[str]:
        return sorted(
            f"{path.parent.name.removeprefix(PREFIX)}/{path.name}"
            for path in self.folder.glob(f"{PREFIX}*/[!~]*")
        )

    def read(self, name: str) -> bytes:
        return (self.folder / (PREFIX + name)).read_bytes()

    def write(self, name: str, value: bytes) -> None:
        path = self.folder / (PREFIX + name)
        path.parent.mkdir(exist_ok=True)
        path.write_bytes(value)

    def kill(self) -> None:
        """It loses what it had."""
        with contextlib.suppress(FileNotFoundError):
            self.folder.rename(tempfile.mkdtemp(dir=self.folder.parent))

    def start(self) -> None:
        self.folder.mkdir()


class RedisStore:
    def __init__(self, home: Path) -> None:
        with socket.create_server(("127.0.0.1", 0)) as probe:
            self.port = probe.getsockname()[1]
        self.home = home
        self.secrets = ["--fleet-key", write_secret(home / "key", KEY)]
        self.secrets += ["--fleet-password", write_secret(home / "password", PASSWORD)]
        self.options = ["--fleet", f"redis://127.0.0.1:{self.port}/3", *self.secrets]
        self.start()

    def ask(self, *words: object, last: bytes | None = None) -> bytes:
        command = ["redis-cli", "-p", self.port, "-n", 3, *(["-x"] if last is not None else [])]
        return subprocess.run(
            [*map(str, command), *map(str, words)],
            input=last,
            env=os.environ | {"REDISCLI_AUTH": PASSWORD},
            capture_output=True,
            check=False,
        ).stdout.removesuffix(b"\n")

    def names(self) -> list[str]:
        return sorted(name.removeprefix(PREFIX) for name in self.ask("KEYS", "*").decode().split())

    def read(self, name: str) -> bytes:
        return self.ask("GET", PREFIX + name)

    def write(self, name: str, value: bytes) -> None:
        assert self.ask("SET", PREFIX + name, last=value) == b"OK"

    def kill(self) -> None:
        self.process.kill()
        self.process.wait()

    def start(self) -> None:
        command = ["redis-server", "--bind", "127.0.0.1", "--port", str(self.port), "--save", ""]
        self.process = subprocess.Popen(
            [*command, "--requirepass", PASSWORD], cwd=self.home, stdout=subprocess.DEVNULL
        )
        wait_for(lambda: self.ask("PING") == b"PONG")
