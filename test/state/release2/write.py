"""Has release 2 write state.sql, and notes in answers.json how it then served that database.

    mkdir ../old && git archive 9302e7c | tar -x -C ../old && make -C ../old test-programs
    PARAMD_BUILD=../old/build PYTHONPATH=test/support python3 test/state/release2/write.py

It needs root, PoCL and CLBlast. The only edit to either file is that the device gets a plain name.
"""

import json
import sqlite3
import tempfile
from contextlib import closing
from pathlib import Path
from typing import Any

from autotuner import ALICE, BOB, DEVICE, KERNEL, QUESTION, ask, call, submit, timed
from call_tuning import LARGE, SMALL, narrow
from harness import BUILD, ROOT, Daemon

HERE = Path(__file__).parent
KERNELS = ROOT / "test/support/kernels"
NAME = "PoCL CPU"

# Groups of 2 are fast only on short vectors, and groups of 4 only on long ones.
PACE = [
    {"kernel": "Xaxpy", "group": 2, "below": 20000},
    {"kernel": "Xaxpy", "group": 4, "from": 20000},
    {"kernel": "Xaxpy", "group": 2, "ms": 45},
    {"kernel": "Xaxpy", "group": 4, "ms": 45},
    {"kernel": "Xaxpy", "ms": 15},
]


def fill(daemon: Daemon) -> None:
    for device, size in [("Tonga", 128), ("Tonga", 256), ("Tahiti", 64)]:
        daemon.call("pin", device=device, kernel="xdot", params={"WGS1": size, "WGS2": 32})
    daemon.call("unpin", device="Tahiti", kernel="xdot")

    wrong = {"fault": 1, "wgs": 32}
    daemon.call("pin", device=0, kernel="planted", params=wrong)
    daemon.call("verify", device=0, kernel="planted", params=wrong)
    found = daemon.call("tune_calls", device=0, calls=[[SMALL, 1], [LARGE, 1]], budget=600)
    assert len(found["rows"]) == 2, found

    used = [
        {"call": SMALL, "count": 900, "ms": 0.5, "applied": "WGS=2", "gain": 2.0},
        {"call": "gemm s row NT 64 512 512", "count": 40, "ms": 3.0},
    ]
    call(daemon, ALICE, "record", program="solver", device=0, calls=used)

    submit(daemon, ALICE, outcomes=timed(4, 3, 2, 1))
    submit(daemon, BOB, key={"K": 1}, outcomes=timed(1, 2, 3, 4))
    daemon.call("promote", user=BOB)
    ask(daemon, ALICE)
    rule = {"device": DEVICE, "kernel": KERNEL}
    daemon.call("pin", **rule, key={"K": 2}, params={"BLOCK": 64}, labels={"MODE": "fast"})
    daemon.call("ban", **rule, params={"BLOCK": 128})
    daemon.call("ban", **rule, params={"BLOCK": 32})
    daemon.call("unban", **rule, params={"BLOCK": 32})


def question_all(daemon: Daemon, version: str) -> dict[str, Any]:
    """The requests that add to the usage come last."""
    on_device = {"device": 0, "library_version": version}
    requests: dict[str, tuple[Any, str, dict[str, Any]]] = {
        "history": (None, "history", {}),
        "trials": (None, "trials", {"job": 2}),
        "export": (None, "export", {}),
        "usage": (None, "usage", {}),
        "records": (None, "records", {}),
        "pin": (None, "lookup", {"device": "Tonga", "kernel": "xdot"}),
        "verdict": (None, "withheld", {"device": 0}),
        "short call": (None, "choose", {**on_device, "call": SMALL}),
        "long call": (None, "choose", {**on_device, "call": LARGE}),
        "own record under a ban": (ALICE, "autotune", QUESTION),
        "promoted record": (ALICE, "autotune", {**QUESTION, "key": {"K": 1}}),
        "pinned config": (ALICE, "autotune", {**QUESTION, "key": {"K": 2}}),
        "another's record": (BOB, "autotune", QUESTION),
    }
    return {
        title: [user, method, arguments, call(daemon, user, method, **arguments)]
        for title, (user, method, arguments) in requests.items()
    }


def main(folder: Path) -> None:
    narrow(folder / "kernels", "xaxpy", WGS=[2, 4])
    daemon = Daemon(
        folder,
        "--node",
        "node7",
        tables=[folder / "site"],
        kernels=[folder / "kernels", KERNELS / "planted.json"],
        devices=True,
        env={"LD_PRELOAD": f"{BUILD}/test/fakes/libpace.so", "FAKE_PACE": json.dumps(PACE)},
    ).start()
    try:
        fill(daemon)
        daemon.stop()
        with closing(sqlite3.connect(daemon.state / "state.db")) as database:
            lines = [f"-- Written by release 2; see {Path(__file__).name}.", *database.iterdump()]
            for name in "application_id", "user_version":
                (value,) = database.execute(f"PRAGMA {name}").fetchone()
                lines.append(f"PRAGMA {name} = {value};")
        hardware = daemon.start().call("devices")
        answers = question_all(daemon, hardware["libraries"]["clblast"])
    finally:
        daemon.stop()

    items = ",\n".join(
        f"{json.dumps(title)}: {json.dumps(each)}" for title, each in answers.items()
    )
    for name, text in ("state.sql", "\n".join(lines)), ("answers.json", f"{{\n{items}\n}}"):
        (HERE / name).write_text(text.replace(hardware["devices"][0]["name"], NAME) + "\n")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch))
