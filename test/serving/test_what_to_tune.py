"""Which recorded calls are offered for tuning, and what is said of those that gain nothing."""

import json

from autotuner import submit
from database import add_search, downgrade_recipe, opened
from usage import dots, record, worth_tuning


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
        database.executescript(downgrade_recipe())
        assert len(database.execute("SELECT * FROM usage").fetchone()) == 10
    assert contents() == before
    record(daemon, *dots([7]), library_version="1.6.3")
    assert "1.6.3" in json.dumps(daemon.call("usage"))
