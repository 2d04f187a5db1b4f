"""Searches for the calls that users recorded: whose calls count, and who may see them."""

import json

import pytest
from autotuner import ALICE, BOB, call, connect, paramctl_as
from database import locked, opened
from harness import Refused, wait_for
from idle_node import IdleNode
from usage import record, worth_tuning

SECRET = "axpy s 3001"


def test_a_search_shows_users_calls_only_to_administrators(start, tmp_path):
    node = IdleNode(start, tmp_path, [{"group": 2, "ms": 5}], [2])
    daemon, too_large = node.daemon, "axpy s 2000000000"
    node.record(SECRET, too_large)
    daemon.call("usage")
    with connect(daemon, BOB) as bob, connect(daemon) as root:
        with locked(daemon):  # so that both are watching when it starts
            root.call("tune_calls", device=0, usage=True, idle=True, budget=600, detach=True)
            for client in bob, root:
                client.send("watch", job=1, progress=True)
                client.call("hello")
        seen = {BOB: [bob.reply(), bob.events], None: [root.reply(), root.events]}
    assert "trial" in [event["event"] for event in bob.events]
    for user, parts in seen.items():
        parts += [call(daemon, user, method, job=1) for method in ["watch", "runs", "trials"]]
        parts.append(call(daemon, user, "history"))
        assert [SECRET in json.dumps(part) for part in parts] == [user is None] * len(parts)
        assert (too_large in json.dumps(parts)) == (user is None)
    assert "3001" not in paramctl_as(daemon, BOB, "watch", 1) + paramctl_as(daemon, BOB, "report")

    assert too_large in daemon.refusal("tune_calls", device=0, calls=[[too_large, 1]]).message
    with pytest.raises(Refused, match="only administrators can see why"):
        call(daemon, BOB, "watch", job=2)


def test_one_users_many_calls_leave_attention_for_anothers(start, tmp_path):
    """Only 32 calls steer a search, and trials are timed at those."""
    daemon = IdleNode(start, tmp_path, [{"group": 2, "ms": 2}], [2]).daemon
    with connect(daemon, ALICE) as alice, connect(daemon, BOB) as bob:
        record(alice, {"call": "axpy s 999", "count": 1}, device=0)
        many = [{"call": f"axpy s {n}", "count": 10**15} for n in range(1000, 1200)]
        record(bob, *many, device=0)
    job = daemon.call("tune_calls", device=0, usage=True, budget=600, seed=1, detach=True)["job"]
    wait_for(lambda: daemon.call("jobs")["jobs"][-1].get("trials"), 200)
    assert "axpy s 999" in json.dumps(daemon.call("trials", job=job))


def test_a_call_at_which_nothing_won_leaves_the_list_and_other_versions_are_named(start, tmp_path):
    node = IdleNode(start, tmp_path, [{"group": 2, "ms": 15}], [2])
    daemon = node.daemon
    node.record("axpy s 3001")
    other = {"call": "axpy s 3002", "count": 1}
    record(daemon, other, program="solver", device=0, library_version="1.0.9")
    assert worth_tuning(daemon) == ["axpy s 3001"]
    assert "solver uses version 1.0.9" in daemon.ctl("usage").stdout
    assert "such as 1.0.9" in daemon.ctl("status").stdout
    tuned = daemon.ctl("tune", 0, "--usage", "--budget", 600)
    assert "Nothing beat" in tuned.stdout and "such as 1.0.9" in tuned.stderr
    daemon.restart().call("devices")
    assert worth_tuning(daemon) == []


def test_a_winner_with_too_many_races_keeps_its_losses(start, tmp_path):
    daemon = IdleNode(start, tmp_path, [{"group": 4}, {"ms": 15}], [4]).daemon
    daemon.call("tune_calls", device=0, calls=[["axpy s 3001", 1]], budget=600)
    races = {f"axpy s {10**6 + i}": [1.5, 1] for i in range(8200)} | {"axpy s 9000000": [0.5, 1]}
    with opened(daemon) as database:
        database.execute(
            "UPDATE choices SET row = json_set(row, '$.evidence.calls', json(?))",
            [json.dumps(races)],
        )
    daemon.call("tune_calls", device=0, calls=[["axpy s 3001", 1]], budget=600)
    (row,) = daemon.call("export")["tables"][0]["rows"]
    assert {"axpy s 3001", "axpy s 9000000"} <= set(row["evidence"]["calls"])
    assert "earlier wins" in daemon.log
