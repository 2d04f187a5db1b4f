"""Which recorded calls are offered for tuning, and what is said of those that gain nothing."""

import json

from autotuner import submit
from database import add_search, downgrade_recipe, opened
from idle_node import IdleNode
from test_sharing_a_node import worth_tuning
from test_usage import dots, record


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


def test_calls_behind_thousands_of_measured_ones_are_reached(start, scripted_worker):
    daemon = start(program=scripted_worker)
    sizes = range(2, 3002)
    for first in range(0, len(sizes), 1000):
        record(daemon, *dots(sizes[first : first + 1000]), device=0)
    evidence = {"version": "1.5.3", "calls": {f"dot s {n}": [1.5, 1] for n in sizes}}
    row = {"device": "Acme One", "params": {"WGS1": 64, "WGS2": 32}, "evidence": evidence}
    daemon.serve("measured.json", "clblast/Xdot", [row])
    idle = {"device": 0, "usage": True, "idle": True}
    assert "has been tuned" in daemon.refusal("tune_calls", **idle).message
    record(daemon, *dots([1]), device=0)
    assert worth_tuning(daemon) == ["dot s 1"]
    assert "no such command" in daemon.refusal("tune_calls", **idle).message, (
        "it reached the worker"
    )


def test_a_database_of_format_3_opens_whole(daemon):
    def contents():
        return [daemon.call(method) for method in ["history", "usage", "records"]]

    daemon.call("pin", device="Tonga", kernel="xdot", params={"WGS1": 64})
    record(daemon, *dots([7]))
    submit(daemon)
    with opened(daemon) as database:
        add_search(database, 1, 3)
    before = contents()
    with opened(daemon) as database:
        database.executescript(downgrade_recipe("0.2"))
        assert len(database.execute("SELECT * FROM usage").fetchone()) == 10
    assert contents() == before
    record(daemon, *dots([7]), library_version="1.6.3")
    assert "1.6.3" in json.dumps(daemon.call("usage"))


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
