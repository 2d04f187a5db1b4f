"""Runs clients as other users and in containers. An identity is the words to put before a command.

Each function skips the test where the machine does not allow what it needs."""

import functools
import os
import socket
import subprocess
from pathlib import Path

import pytest
from harness import Client

Identity = tuple[str, ...]

OWN_NAMESPACES = ("unshare", "--pid", "--fork", "--kill-child", "--mount-proc")
# It stays until its input ends, since the daemon looks at the process that connected.
CONNECT = (
    "import _socket, os, sys; _socket.socket(fileno=int(sys.argv[1])).connect(sys.argv[2]);"
    "os.write(1, b'.'); os.read(0, 1)"
)


@functools.cache
def _obstacle(identity: Identity) -> str:
    if os.getuid() != 0:
        return "only root can act as other users"
    done = subprocess.run([*identity, "true"], capture_output=True, text=True, check=False)
    return f"cannot run {' '.join(identity)}: {done.stderr}" if done.returncode else ""


def identity(*words: str) -> Identity:
    if obstacle := _obstacle(words):
        pytest.skip(obstacle)
    return words


def user(uid: int, group: int | None = None) -> Identity:
    groups = "--clear-groups" if group is None else f"--groups={group}"
    return identity("setpriv", f"--reuid={uid}", f"--regid={uid}", groups)


def container(uid: int = 0, group: int | None = None) -> Identity:
    """As under Docker: root starts it, in the host's user namespace. Each use makes a new one."""
    return identity(*OWN_NAMESPACES, *user(uid, group))


def rootless_container(uid: int) -> Identity:
    """As under Podman: a user starts it, and is root inside."""
    return identity(*user(uid), *OWN_NAMESPACES, "--map-root-user")


def start_connecting(who: Identity, client: socket.socket, path: Path) -> subprocess.Popen[bytes]:
    """Returns the process that has connected `client`. It ends with its `with` block."""
    process = subprocess.Popen(
        [*who, "/usr/bin/python3", "-IS", "-c", CONNECT, str(client.fileno()), path],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        pass_fds=[client.fileno()],
        cwd="/",
    )
    assert process.stdout and process.stdout.read(1), f"cannot connect to {path}"
    return process


def connect(who: Identity, path: Path) -> Client:
    """A client for the test's own use, which the daemon takes for `who`."""
    client = Client(None)
    with start_connecting(who, client.socket, path):
        client.socket.settimeout(300)
        client.call("hello")
    return client
