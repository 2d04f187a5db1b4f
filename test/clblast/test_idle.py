"""paramctl tune --idle, hold and release."""

import ctypes
import json
import os

import pytest
from call_tuning import LARGE, SLOW, SMALL, group_for
from harness import wait_for
from idle_node import IdleNode, last_words

FOUR_WINS = [{"group": 4}, SLOW]
NO_SUCH_ID = 1 << 23
PTRACE_SEIZE = 0x4206


@pytest.fixture
def idle(start, tmp_path):
    def start_one(rules=FOUR_WINS, groups=(2, 4), **variables):
        return IdleNode(start, tmp_path, rules, groups, **variables)

    return start_one


def tuned_calls(printed):
    return [each["call"] for each in json.loads(printed)["calls"] if each["count"]]


def test_only_calls_without_evidence_are_tuned(idle):
    node = idle()
    assert "no calls have been recorded" in node.tune()[1]
    node.record(SMALL)
    node.daemon.call("tune_calls", device="0", usage=True, budget=600)
    node.record(LARGE)
    assert tuned_calls(node.tune()[0]) == [LARGE]
    assert group_for(node.daemon, LARGE) == 4
    assert "every recorded call has been tuned" in node.tune()[1]


def test_a_call_at_which_nothing_wins_is_not_tuned_again_at_once(idle):
    node = idle([{"group": 2, **SLOW}], groups=[2])
    node.record(SMALL)
    assert json.loads(node.tune()[0])["improved"] is False
    assert "every recorded call has been tuned" in node.tune()[1]


@pytest.mark.parametrize("variables", [{}, {"FAKE_NVML_OTHER_IDS": "1"}], ids=["host", "container"])
def test_it_gives_way_to_another_process_and_resumes_later(idle, variables):
    node = idle([{"group": 4}, {"ms": 50}], groups=[2, 4, 8, 16, 32], **variables)
    node.record(SMALL)
    search = node.start_search(trials=1)
    node.add_stranger(os.getpid())
    assert "gave way to another process" in last_words(search)
    assert node.users() == []
    (cancelled,) = node.daemon.call("jobs")["jobs"]
    assert (cancelled["outcome"], cancelled["idle"]) == ("cancelled", True)

    opened = node.processes.read_text()
    assert "another process is using the device" in node.tune()[1]
    assert node.processes.read_text() == opened, "it did not touch the device"
    node.processes.write_text("")
    result = json.loads(node.tune()[0])
    assert (result["resumed"], result["trials"]) == (cancelled["trials"], 5 - cancelled["trials"])
    assert group_for(node.daemon, SMALL) == 4


def test_it_gives_way_to_a_process_whose_opening_thread_has_ended(idle):
    node = idle([{"group": 4}, {"ms": 50}], groups=[2, 4, 8, 16, 32])
    node.record(SMALL)
    search = node.start_search(trials=1)
    node.add_stranger(NO_SUCH_ID)
    assert "gave way to another process" in last_words(search)


def test_it_opens_the_device_in_few_processes_however_many_cores_there_are(idle):
    """The driver takes its time over each of them, when they are killed."""
    node = idle([{"ms": 50}], groups=[2, 4, 8, 16, 32, 64, 128, 256], FAKE_CORES="16")
    if node.daemon.call("devices")["devices"][0]["memory_bytes"] < 11 << 30:
        pytest.skip("the device's memory alone keeps the builders few")
    node.record(SMALL)
    search = node.start_search(trials=1)
    assert len(node.users()) == 5, "four that compile, and one that times"
    node.daemon.ctl("hold", "test")
    last_words(search)


def test_a_hold_stops_it_and_keeps_it_off_until_the_last_release(idle):
    node = idle([{"ms": 200}])
    node.record(SMALL)
    search = node.start_search()
    node.daemon.ctl("hold", "first")
    assert node.daemon.call("jobs")["jobs"][0]["outcome"] == "cancelled"
    assert "cancelled" in last_words(search)
    node.daemon.ctl("hold", "second")
    node.daemon.ctl("release", "first")
    assert "the node is held for second" in node.tune()[1]
    assert "Held for second" in node.daemon.ctl("status").stdout
    node.daemon.ctl("release", "second")
    assert "there was no hold" in node.daemon.ctl("release", "second").stderr

    search = node.start_search()
    job = node.daemon.call("verify", device=0, kernel="xdot", detach=True)["job"]
    assert "cancelled" in last_words(search), "an administrator's job comes first too"
    node.daemon.call("cancel", job=job)


def test_a_search_waits_for_its_killed_processes_but_not_for_ever(idle):
    """A tracer keeps a killed process from ending, as a GPU's driver does for a moment."""
    node = idle([{"ms": 200}])
    node.record(SMALL)
    search = node.start_search()
    timer = node.users()[0]
    if ctypes.CDLL(None).ptrace(PTRACE_SEIZE, timer, None, None) != 0:
        pytest.skip("tracing is not allowed here")
    node.daemon.call("hold", name="first")
    wait_for(lambda: "outlives its worker" in node.daemon.log or search.poll() is not None)
    os.waitpid(timer, 0)
    assert "cancelled" in last_words(search)
    assert "outlives its worker" in node.daemon.log


def test_a_killed_searchs_processes_are_all_reaped_before_a_hold_returns(idle):
    node = idle([{"ms": 200}])
    node.record(SMALL)
    search = node.start_search()
    users = node.users()
    node.daemon.ctl("hold", "first")
    assert [pid for pid in users if os.path.exists(f"/proc/{pid}")] == []
    assert "outlives" not in node.daemon.log
    last_words(search)


def test_holds_outlast_a_restart_but_not_a_reboot(start, scripted_worker):
    daemon = start(program=scripted_worker, umask=0)
    for name in ["first", "second"]:
        daemon.ctl("hold", name)
    daemon.restart().ctl("release", "first")
    refusal = daemon.restart().refusal("tune_calls", device=0, usage=True, idle=True)
    assert refusal.message == "the node is held for second"
    path = daemon.state / "holds"
    assert path.stat().st_mode & 0o777 == 0o600
    path.write_text(json.dumps(json.loads(path.read_text()) | {"boot": "an earlier one"}))
    assert daemon.restart().call("status")["holds"] == {}


def test_holds_do_not_depend_on_their_file(daemon):
    (daemon.state / "holds").mkdir()
    daemon.restart().ctl("hold", "first")
    assert list(daemon.call("status")["holds"]) == ["first"]
    wait_for(lambda: "could not save the holds" in daemon.log)
    assert "the earlier holds are lost" in daemon.log


def test_a_holds_name_is_bounded(daemon):
    assert "over 512 bytes" in daemon.refusal("hold", name="x" * 513).message


def test_a_device_that_cannot_be_watched_is_left_alone(node):
    name = node.call("devices")["devices"][0]["name"]
    node.call("record", program="app", device=name, calls=[{"call": SMALL, "count": 1}])
    assert "can tell whether a device is idle" in node.ctl("tune", "--idle").stderr
    assert node.call("runs")["runs"] == []
    assert "does not go with --calls" in node.ctl("tune", "--idle", "--calls", "-", status=2).stderr


def test_a_gpu_that_only_renders_is_not_idle(idle, tmp_path):
    (tmp_path / "rendering").write_text(f"{os.getpid()}\n")
    node = idle(FAKE_NVML_RENDERING=str(tmp_path / "rendering"))
    node.record(SMALL)
    assert "another process is using the device" in node.tune()[1]
