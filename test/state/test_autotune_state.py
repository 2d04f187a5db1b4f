"""Triton's records in the state database: restarts, failing disks, quotas and pruning."""

import resource
import shutil
import sqlite3
from contextlib import closing

from autotuner import (
    ALICE,
    BOB,
    DEVICE,
    KERNEL,
    QUESTION,
    TUNE_ALL,
    ask,
    call,
    chosen,
    connect,
    submit,
    timed,
)
from database import downgrade_recipe
from harness import wait_for


def execute(daemon, script):
    with closing(sqlite3.connect(daemon.state / "state.db")) as database:
        database.executescript(script)


def keys_of(daemon, user):
    return [each["record"]["key"] for each in call(daemon, user, "records", own=True)["records"]]


def test_records_and_rules_survive_a_crash(daemon):
    submit(daemon, ALICE)
    submit(daemon, BOB, key={"SCALE": 0.1 + 0.2})
    daemon.call("promote", user=BOB)
    daemon.call("ban", device=DEVICE, kernel=KERNEL, params={"num_warps": 8}, key={"K": 128})
    daemon.call("pin", device=DEVICE, kernel=KERNEL, params={}, labels={"MODE": True}, key={"K": 1})
    before = daemon.call("records")
    daemon.kill()
    assert daemon.start().call("records") == before
    assert (ask(daemon, ALICE), ask(daemon, BOB)) == (chosen(1), {"tune": [0, 1]})
    assert ask(daemon, key={"SCALE": 0.1 + 0.2}) == chosen(2, "promoted")
    assert ask(daemon, key={"K": 1}) == chosen(3, "pinned", checked=False)


def test_a_database_from_before_triton_opens_whole(daemon):
    daemon.call("pin", device="Tonga", kernel="xdot", params={"WGS1": 64})
    calls = [{"call": "axpy s 100", "count": 3}]
    daemon.call("record", program="solver", device="Tonga", calls=calls)
    before = daemon.call("history"), daemon.call("usage")
    daemon.stop()
    execute(daemon, downgrade_recipe() + "DROP TABLE triton; PRAGMA user_version = 2;")
    assert (daemon.start().call("history"), daemon.call("usage")) == before
    submit(daemon)
    assert ask(daemon.restart()) == chosen(2)


def test_records_are_served_while_the_disk_is_full_and_saved_later(daemon):
    def limit_files(size):
        resource.prlimit(daemon.process.pid, resource.RLIMIT_FSIZE, (size, resource.RLIM_INFINITY))

    submit(daemon, key={"K": 1})
    assert keys_of(daemon, None) == [{"K": 1}]
    limit_files(4096)
    assert submit(daemon, key={"K": 2}) == chosen(2)
    wait_for(lambda: "error" in daemon.call("status")["state"])
    assert daemon.refusal("forget", key={"K": 1}).code == "storage"
    assert daemon.refusal("promote", user=0).code == "storage"
    daemon.call("reload", probe=False)
    assert (ask(daemon, key={"K": 1}), ask(daemon, key={"K": 2})) == (TUNE_ALL, chosen(2))
    limit_files(resource.RLIM_INFINITY)
    assert "error" not in daemon.call("status", usage=True)["state"]
    assert keys_of(daemon, None) == [{"K": 2}]


def test_a_reload_switches_to_a_restored_backup(daemon, tmp_path):
    submit(daemon, key={"K": 1})
    daemon.stop()
    shutil.copy(daemon.state / "state.db", tmp_path / "backup.db")
    daemon.start().call("forget")
    submit(daemon, key={"K": 2})
    assert keys_of(daemon, None) == [{"K": 2}]
    (tmp_path / "backup.db").rename(daemon.state / "state.db")
    daemon.call("reload", probe=False)
    assert (ask(daemon, key={"K": 1}), ask(daemon, key={"K": 2})) == (chosen(2), TUNE_ALL)


def test_a_damaged_record_costs_only_itself(daemon):
    for k in 1, 2:
        submit(daemon, key={"K": k})
    daemon.stop()
    execute(daemon, "UPDATE triton SET item = '{' WHERE id = 1")
    assert (ask(daemon.start(), key={"K": 1}), ask(daemon, key={"K": 2})) == (TUNE_ALL, chosen(2))
    assert "skipped row 1" in daemon.log
    assert "K=2" in daemon.ctl("history").stdout


def test_a_user_over_quota_loses_only_their_least_recently_used(daemon):
    bulky = {"names": ["A", "B"], "configs": [[i, "x" * 500] for i in range(120)]}
    outcomes = timed(*range(1, 121))
    submit(daemon, BOB)
    submit(daemon, ALICE, key={"K": "promoted"})
    daemon.call("promote", user=ALICE)
    submit(daemon, ALICE)
    with connect(daemon, ALICE) as client:
        for k in range(560):
            client.call("autotuned", **{**QUESTION, **bulky, "key": {"K": k}}, outcomes=outcomes)
            assert client.call("autotune", **QUESTION) == chosen(2)
    counts = daemon.call("status")["triton"]
    assert counts["evicted"] == 564 - counts["records"] > 0
    assert "went over a quota" in daemon.log
    for _ in "before and", "after a restart":
        assert "tune" in ask(daemon, ALICE, **bulky, key={"K": 0})
        assert ask(daemon, ALICE, **bulky, key={"K": 100}) == chosen(0)
        assert ask(daemon, ALICE) == ask(daemon, BOB) == chosen(2)
        assert ask(daemon, ALICE, key={"K": "promoted"}) == chosen(2, "promoted")
        daemon.restart()


def test_pruning_goes_by_last_use_and_keeps_what_is_shared(daemon):
    rule = {"device": DEVICE, "kernel": KERNEL, "params": {"BLOCK": 1}}
    for k in 1, 2, 3:
        submit(daemon, ALICE, key={"K": k})
    submit(daemon, BOB)
    daemon.call("promote", user=BOB)
    for method in "ban", "unban", "pin":
        daemon.call(method, **rule)
    daemon.stop()
    execute(daemon, "UPDATE triton SET time = time - 864000, removed = removed - 864000")
    ask(daemon.start(), ALICE, key={"K": 2})
    shown = daemon.restart().ctl("prune", "--older-than", 5).stdout
    assert "history entries: 1," in shown and "Triton records: 3" in shown
    assert ask(daemon, ALICE, key={"K": 1}) == TUNE_ALL
    kinds = [each["kind"] for each in daemon.restart().call("records")["records"]]
    assert kinds == ["own", "promoted", "pin"]
    assert ask(daemon, ALICE, key={"K": 2}) == chosen(2)
