"""Things that must not damage the state: a second daemon, odd pins, and other users."""

import contextlib
import fcntl
import os
import resource
import shutil
import sqlite3
import subprocess
import time

import pytest
from database import add_entries, opened, pin_row
from harness import BUILD, ROOT, Client, paramctl, wait_for

PIN = {"device": "Tonga", "kernel": "xdot", "params": {"WGS1": 512}}


def test_a_second_daemon_is_refused_the_state_directory(daemon, tmp_path):
    socket = daemon.socket.with_name("second")
    command = [BUILD / "paramd", "--socket", socket, "--state", daemon.state]
    second = subprocess.run(command, capture_output=True, text=True, timeout=60)
    assert second.returncode == 1 and f"process {daemon.process.pid} on" in second.stderr
    assert not socket.exists()
    daemon.kill()
    daemon.start().call("pin", **PIN)


def test_a_daemon_on_another_node_is_noticed_without_a_shared_lock(daemon):
    daemon.stop()
    lock = daemon.state / "state.lock"
    lock.write_text("123 on another-node\n")
    second = subprocess.run(daemon.command, capture_output=True, text=True, timeout=60)
    assert second.returncode == 1 and "123 on another-node" in second.stderr
    os.utime(lock, (time.time() - 61,) * 2)
    daemon.start().call("pin", **PIN)


def test_the_state_is_private_whatever_the_umask(start):
    daemon = start(umask=0)
    daemon.call("pin", **PIN)
    for path in daemon.state.iterdir():
        assert path.stat().st_mode & 0o777 == (0o700 if path.is_dir() else 0o600), path
    (daemon.state / "state.db").chmod(0o644)
    assert (daemon.restart().state / "state.db").stat().st_mode & 0o777 == 0o600


def test_a_kernel_with_an_empty_space_can_be_pinned(daemon):
    daemon.call("pin", **PIN)
    daemon.serve("k.json", "test/k", [{"params": {"A": 1, "B": 1}}], space=[])
    daemon.ctl("pin", "Tonga", "k", "A=2")
    assert daemon.restart().lookup("Tonga", "k")["params"] == {"A": 2, "B": 1}
    assert daemon.lookup("Tonga", "xdot")["origin"] == "pinned"


def test_a_pin_keeps_parameters_outside_the_space(daemon):
    space = [{"name": "A", "values": [1, 2]}]
    daemon.serve("k.json", "test/k", [{"params": {"A": 1, "B": 1}}], space=space)
    daemon.ctl("pin", "Tonga", "k", "A=2,B=9")
    assert daemon.lookup("Tonga", "k")["params"] == {"A": 2, "B": 9}
    daemon.ctl("pin", "Tonga", "k", "A=1")
    assert daemon.lookup("Tonga", "k")["params"] == {"A": 1, "B": 9}
    assert "pin, for test/k on Tonga in single precision: A=2 B=9" in daemon.log


def test_a_bad_stored_pin_costs_only_itself(daemon):
    """Release 1 could store one."""
    daemon.call("pin", **PIN)
    with opened(daemon) as database:
        add_entries(database, [{**pin_row(), "precision": "double", "params": {}}])
        database.execute("INSERT INTO active VALUES (2)")
    assert daemon.lookup("Tonga", "xdot")["origin"] == "pinned"
    [error] = daemon.call("status")["load_errors"]
    assert "entry 2 is not served" in error["message"]
    assert len(daemon.call("export")["tables"][0]["rows"]) == 1
    daemon.ctl("unpin", "Tonga", "xdot", "--precision", "double")
    assert daemon.call("status")["load_errors"] == []
    assert daemon.refusal("revert", entry=2).code == "invalid"


def test_a_pin_must_suit_the_installed_library(start, scripted_worker):
    daemon = start(program=scripted_worker, env={"LIBRARY": "1.5.3"})
    row = "GEMMK=1,KREG=4,VWM=2,VWN=2,KWG=1,KWI=1,MDIMA=8,MDIMC=8,MWG=64,NDIMB=8,NDIMC=8,NWG=32"
    pin = ["pin", 0, "xgemm", row, "SA=0,SB=0,STRM=0,STRN=0"]
    assert "1.6.3 or later, not 1.5.3" in daemon.ctl(*pin, status=1).stderr
    daemon.ctl(*pin, "--library-version", "1.6.3")
    assert daemon.lookup(0, "xgemm", library_version="1.6.3")["origin"] == "pinned"


@contextlib.contextmanager
def full_disk(daemon):
    """A limit on file sizes stands in for it."""
    size = (daemon.state / "state.db").stat().st_size
    resource.prlimit(daemon.process.pid, resource.RLIMIT_FSIZE, (size, resource.RLIM_INFINITY))
    calls = [{"call": f"dot s {size}", "count": 1} for size in range(1, 1000)]
    daemon.call("record", program="app", device="Tonga", calls=calls)
    daemon.call("usage")
    yield
    resource.prlimit(daemon.process.pid, resource.RLIMIT_FSIZE, (resource.RLIM_INFINITY,) * 2)
    assert is_writable(daemon) and len(daemon.call("usage")["calls"]) == len(calls)


@contextlib.contextmanager
def deleted_directory(daemon):
    # In one step, since the daemon may be making and deleting its journal.
    shutil.rmtree(daemon.state.rename(daemon.folder / "deleted"))
    yield
    daemon.call("reload", probe=False)


@contextlib.contextmanager
def replaced_database(daemon):
    os.rename(shutil.copy(daemon.state / "state.db", daemon.folder), daemon.state / "state.db")
    yield
    daemon.call("reload", probe=False)


@contextlib.contextmanager
def locked_database(daemon):
    with contextlib.closing(sqlite3.connect(daemon.state / "state.db", timeout=60)) as reader:
        reader.execute("BEGIN")
        reader.execute("SELECT * FROM choices").fetchall()
        yield


def is_writable(daemon):
    metrics = daemon.ctl("status", "--format", "prometheus").stdout.splitlines()
    return "paramd_state_writable 1" in metrics


@pytest.mark.parametrize(
    "trouble", [full_disk, deleted_directory, replaced_database, locked_database]
)
def test_the_metric_shows_when_nothing_can_be_saved(daemon, trouble):
    daemon.call("pin", **PIN)
    assert is_writable(daemon)
    with trouble(daemon):
        wait_for(lambda: not is_writable(daemon))
        assert "nothing new can be saved" in daemon.log
        assert daemon.lookup("Tonga", "xdot")["origin"] == "pinned"
    wait_for(lambda: is_writable(daemon))
    daemon.call("pin", **{**PIN, "device": "Tahiti"})
    assert daemon.restart().lookup("Tahiti", "xdot")["origin"] == "pinned"


def test_a_failed_write_is_logged_and_changes_nothing(daemon):
    with replaced_database(daemon):
        assert "deleted or replaced" in daemon.refusal("pin", **PIN).message
    assert "could not save a pin" in daemon.log
    assert daemon.lookup("Tonga", "xdot")["origin"] == "table"


def test_the_end_of_a_search_is_saved_whole_or_not_at_all(start, scripted_worker):
    daemon = start(program=scripted_worker)
    with opened(daemon) as database:
        database.execute(
            "CREATE TRIGGER fail BEFORE UPDATE ON runs BEGIN SELECT RAISE(ABORT, 'planted'); END"
        )
    assert "planted" in daemon.call("tune", device=0, kernel="xdot", budget=64)["not_saved"]
    for _ in range(2):
        assert daemon.lookup(0, "xdot")["origin"] == "table"
        assert daemon.call("history")["entries"] == [] and daemon.call("status")["verdicts"] == 0
        daemon.restart()


def start_endless_search(daemon):
    job = daemon.call("tune", device=0, kernel="xdot", budget=600, detach=True)["job"]
    wait_for(lambda: daemon.call("jobs")["jobs"][-1].get("trials"))
    return job


def test_a_search_on_a_slow_disk_can_be_cancelled(start, scripted_worker):
    """Each write waits five seconds for the lock, while trials come every few milliseconds."""
    daemon = start(program=scripted_worker)
    job = start_endless_search(daemon)
    with locked_database(daemon):
        time.sleep(1)
        daemon.call("cancel", job=job)
        wait_for(lambda: daemon.call("jobs")["jobs"][-1].get("outcome"), 40)


def test_a_search_on_a_slow_disk_does_not_shut_out_listings(start, scripted_worker):
    daemon = start(program=scripted_worker)
    start_endless_search(daemon)
    with locked_database(daemon), Client(daemon.socket, timeout=40) as client:
        time.sleep(1)
        assert client.call("history")["entries"] == []


def test_a_search_that_outlives_its_database_keeps_its_own_trials(start, scripted_worker):
    daemon = start(program=scripted_worker)
    job = start_endless_search(daemon)
    with deleted_directory(daemon):
        pass
    wait_for(lambda: daemon.call("runs")["runs"])
    daemon.call("cancel", job=job)
    later = daemon.restart().call("tune", device=1, kernel="xdot", budget=64)["job"]
    assert daemon.call("trials", job=job)["trials"]
    assert daemon.call("trials", job=later)["trials"] == []


def test_a_disk_that_is_full_at_the_first_start_needs_only_room(start):
    unlimited = resource.RLIM_INFINITY
    daemon = start(preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (2000, unlimited)))
    assert "older format" not in daemon.call("status")["state"]["error"]
    resource.prlimit(daemon.process.pid, resource.RLIMIT_FSIZE, (unlimited, unlimited))
    wait_for(lambda: is_writable(daemon))
    daemon.call("pin", **PIN)


IMPORT = ["--socket", "/nonexistent", "import", ROOT / "test/support/samples/clblast_xaxpy_32.json"]


def test_a_reader_cannot_block_an_import(tmp_path):
    folder = os.open(tmp_path, os.O_RDONLY)
    try:
        fcntl.flock(folder, fcntl.LOCK_EX)
        paramctl(*IMPORT, "--into", tmp_path)
    finally:
        os.close(folder)
    assert [path.name for path in tmp_path.iterdir()] == ["20-tuners"]


def test_an_import_waits_for_another(tmp_path):
    path = tmp_path / ".import.lock"
    with open(path, "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        waiting = subprocess.Popen([BUILD / "paramctl", *IMPORT, "--into", tmp_path])
        wait_for(lambda: path.stat().st_mode & 0o444 == 0)  # it has tried, and shut out readers
        assert waiting.poll() is None and not (tmp_path / "20-tuners").exists()
    assert waiting.wait(60) == 0 and (tmp_path / "20-tuners").exists()
