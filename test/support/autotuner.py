"""Plays the part of the Triton adapter, without Triton."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import pytest
from harness import BUILD, Client, Daemon

DEVICE = "NVIDIA H100 80GB HBM3"
KERNEL = "triton/model.ops._fwd"
ALICE, BOB = 64001, 64002

KEY = {"K": 128, "CAUSAL": True, "dtypes": "bfloat16,float32"}
NAMES = ["BLOCK", "num_warps", "MODE"]
CONFIGS = [[32, 4, None], [64, 4, "fast"], [64, 8, None], [128, 8, True]]
QUESTION = {
    "device": DEVICE,
    "kernel": KERNEL,
    "key": KEY,
    "source": "a1b2",
    "library_version": "3.6.0",
    "precision": "bf16",
    "program": "train.py",
    "names": NAMES,
    "configs": CONFIGS,
}
TUNE_ALL = {"tune": [0, 1, 2, 3]}
# The fastest config is wrong, so the third wins.
OUTCOMES = [["passed", 3.0], ["passed", 2.0], ["passed", 1.5], ["wrong", 0.1]]


def timed(*ms: float, verdict: str = "passed") -> list[list[Any]]:
    return [[verdict, each] for each in ms]


def chosen(index: int, origin: str = "own", *, checked: bool = True) -> dict[str, Any]:
    return {"choice": index, "origin": origin, "checked": checked}


@contextmanager
def acting_as(user: int) -> Iterator[None]:
    if os.getuid() != 0:
        pytest.skip("only root can act as other users")
    os.seteuid(user)
    try:
        yield
    finally:
        os.seteuid(0)


def connect(daemon: Daemon, user: int | None = None) -> Client:
    """The daemon goes by the effective user at the time of connecting."""
    if user is None:
        return Client(daemon.socket)
    with acting_as(user):
        return Client(daemon.socket)


def call(daemon: Daemon, user: int | None, method: str, **arguments: Any) -> Any:
    with connect(daemon, user) as client:
        return client.call(method, **arguments)


def ask(daemon: Daemon, user: int | None = None, **changes: Any) -> Any:
    return call(daemon, user, "autotune", **{**QUESTION, **changes})


def submit(daemon: Daemon, user: int | None = None, **changes: Any) -> Any:
    arguments = {**QUESTION, "outcomes": OUTCOMES, "seconds": 2.5, **changes}
    return call(daemon, user, "autotuned", **arguments)


def paramctl_as(daemon: Daemon, user: int, *words: object, status: int = 0) -> str:
    """Its output and notes. It is run through a descriptor, as the user may not reach its path."""
    if os.getuid() != 0:
        pytest.skip("only root can act as other users")
    with open(BUILD / "paramctl", "rb") as program:
        done = daemon.ctl(
            *words,
            executable=f"/proc/self/fd/{program.fileno()}",
            pass_fds=[program.fileno()],
            user=user,
            group=user,
            extra_groups=[],
            status=status,
        )
    return str(done.stdout + done.stderr)


def start_waiting(client: Client, **changes: Any) -> None:
    """Returns once the daemon has made the request wait, since a later one has overtaken it."""
    client.send("autotune", id=7, **{**QUESTION, "timeout": 600, **changes})
    assert client.call("hello").get("name") == "paramd"


def load(daemon: Daemon, text: str) -> None:
    """Serves the text of another node's export."""
    (daemon.site / "fleet.json").write_text(text)
    assert daemon.call("reload", probe=False)["load_errors"] == []
