"""The state database under faults: lookups go on, and the data is untouched."""
import contextlib
import os
import random
import resource
import shutil
import sqlite3
import threading

import pytest
from harness import BUILD, SHIPPED, Refused, wait_for

PIN = {"device": "Tonga", "kernel": "xdot", "params": {"WGS1": 512}}


def with_a_pin(daemon):
    daemon.call("pin", **PIN)
    daemon.stop()
    return daemon.state / "state.db"


def run_sql(path, statement):
    with contextlib.closing(sqlite3.connect(path)) as database:
        database.executescript(statement)


def scribble(path):
    with open(path, "r+b") as file:
        file.seek(4096)
        file.write(b"\xff" * 4096)


@pytest.mark.parametrize("damage, words", [
    (lambda path: path.write_bytes(b"not a database, but precious" * 50), "not a database"),
    (scribble, "state.db"),
    (lambda path: run_sql(path, "PRAGMA user_version = 99"), "format 99, which is newer"),
    (lambda path: run_sql(path, "PRAGMA application_id = 7"), "not paramd's database"),
], ids=["garbage", "corrupt", "newer", "foreign"])
def test_a_database_that_cannot_be_used_is_left_alone(daemon, damage, words):
    path = with_a_pin(daemon)
    good = path.read_bytes()
    damage(path)
    damaged = path.read_bytes()
    daemon.start()
    assert daemon.lookup("Tonga", "xdot")["origin"] == "table"
    refused = daemon.refusal("pin", **PIN)
    assert refused.code == "storage" and words in refused.message
    assert words in daemon.log and words in daemon.ctl("status").stdout
    assert path.read_bytes() == damaged

    path.write_bytes(good)
    assert "error" not in daemon.call("reload")["state"]
    assert daemon.lookup("Tonga", "xdot")["origin"] == "pinned"


def test_a_database_that_was_locked_is_opened_later(daemon):
    with contextlib.closing(sqlite3.connect(with_a_pin(daemon))) as other:
        other.execute("BEGIN EXCLUSIVE")
        assert "locked" in daemon.start().call("status")["state"]["error"]
    wait_for(lambda: daemon.lookup("Tonga", "xdot")["origin"] == "pinned")


def test_a_read_only_state_directory_still_serves_its_pins(daemon, start, open_folder, other_user):
    with_a_pin(daemon)
    shutil.copytree(daemon.state, open_folder / "state")
    (open_folder / "state/state.db").chmod(0o644)
    shutil.copytree(SHIPPED, open_folder / "tables")
    program = shutil.copy(BUILD / "paramd", open_folder)
    reader = start(state=open_folder / "state", tables=[open_folder / "tables"], program=program, **other_user)
    assert reader.lookup("Tonga", "xdot")["origin"] == "pinned"
    assert "read-only" in reader.call("status")["state"]["error"]
    assert "readonly" in reader.refusal("unpin", device="Tonga", kernel="xdot").message


def test_a_full_disk_loses_nothing(daemon):
    """A limit on file sizes makes writes fail part of the way, as a full disk does."""
    daemon.call("pin", **PIN)
    size = (daemon.state / "state.db").stat().st_size
    resource.prlimit(daemon.process.pid, resource.RLIMIT_FSIZE, (size, resource.RLIM_INFINITY))
    saved = 1
    with pytest.raises(Refused, match="storage: .*state.db: .*(full|I/O)"):
        for saved in range(1, 1000):
            daemon.call("pin", **{**PIN, "device": f"Card {saved}"})
    assert daemon.lookup("Tonga", "xdot")["origin"] == "pinned"
    assert daemon.lookup(f"Card {saved}", "xdot")["origin"] == "table"
    resource.prlimit(daemon.process.pid, resource.RLIMIT_FSIZE, (resource.RLIM_INFINITY,) * 2)
    daemon.call("pin", **{**PIN, "device": "Another"})
    assert len(daemon.restart().call("history")["entries"]) == saved + 1


def test_kill_9_loses_nothing_that_was_acknowledged(start, scripted_worker):
    """PARAMD_KILL_ROUNDS sets the length. The worker is scripted so that trials come thick and fast."""
    daemon = start(program=scripted_worker)
    dice = random.Random(1)
    pins, trials = set(), set()

    def keep_pinning(client, round):
        with contextlib.suppress(ConnectionError), client:
            for number in range(10**6):
                client.call("pin", **{**PIN, "device": f"Card {round}x{number}"})
                pins.add(f"Card {round}x{number}")

    for round in range(int(os.environ.get("PARAMD_KILL_ROUNDS", 15))):
        with daemon.connect() as tuner:
            tuner.send("tune", device=0, kernel="xdot", budget=600, progress=True)
            while (event := tuner.receive()[2][0])["event"] != "trial":
                pass
            pinner = threading.Thread(target=keep_pinning, args=[daemon.connect(), round])
            pinner.start()
            wait_for(lambda: f"Card {round}x0" in pins)
            pinner.join(dice.uniform(0, 0.1))
            daemon.kill()
            pinner.join()
            events = [event, *(message[2][0] for message in iter(tuner.receive, None))]
        trials |= {(each["job"], each["params"]["WGS1"]) for each in events if each["event"] == "trial"}
        daemon.start()

    history = daemon.call("history")
    assert pins <= {entry["row"]["device"] for entry in history["entries"] if entry["active"]}
    assert trials <= {(run["job"], trial["params"]["WGS1"]) for run in history["runs"]
                      for trial in daemon.call("trials", job=run["job"])["trials"]}
    print(f"{len(pins)} pins and {len(trials)} trials were acknowledged")
