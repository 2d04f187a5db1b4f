"""Release 2's Triton records open whole, but its verdicts of "wrong" exclude nothing."""

import json
import os
import time

import database
import pytest
from autotuner import DEVICE, KERNEL, TUNE_ALL, ask, chosen, submit
from harness import paramctl

# As release 2 wrote them, in an export and in state.db alike. SLOT is its hash of the first one.
SLOT = -2809556124042855360
VOTED = {
    "device": DEVICE,
    "kernel": KERNEL,
    "key": {"K": 128, "CAUSAL": True, "dtypes": "bfloat16,float32"},
    "source": "a1b2",
    "library_version": "3.6.0",
    "precision": "bf16",
    "names": ["BLOCK", "num_warps", "MODE"],
    "configs": [[128, 8, True], [32, 4, None], [64, 4, "fast"], [64, 8, None]],
    "outcomes": [["wrong", 0.1], ["passed", 3.0], ["passed", 2.0], ["passed", 1.5]],
    "seconds": 2.5,
    "user": 0,
    "node": "node7",
    "time": 1700000000.55668,
}
UNANIMOUS = {**VOTED, "key": {"K": 1}, "outcomes": [["passed", ms] for ms in (4, 3, 2, 1)]}


def store(daemon, kind):
    with database.opened(daemon) as state:
        state.execute(
            "INSERT INTO triton VALUES (1, ?, ?, ?, 1700000000, NULL, NULL, ?, ?, 'bf16', 1, ?)",
            (kind, SLOT, os.getuid(), DEVICE, KERNEL, json.dumps(VOTED)),
        )


@pytest.mark.parametrize("kind", ["own", "promoted"])
def test_a_stored_vote_is_disputed_and_keeps_its_times(daemon, kind):
    store(daemon, kind)
    for _ in "before and", "after a restart":
        answer = ask(daemon, explain=True)
        assert answer == {
            **chosen(3, kind, checked=False),
            "forbidden": [],
            "times": [3, 2, 1.5, 0.1],
        }
        (entry,) = daemon.call("records")["records"]
        assert (entry["disputed"], entry["wrong"]) == (True, [])
        daemon.restart()


def test_its_user_checks_it_again_and_that_vote_stands(daemon):
    store(daemon, "own")
    assert ask(daemon, started=time.time()) == TUNE_ALL
    assert submit(daemon, started=time.time()) == chosen(2)
    assert ask(daemon.restart(), started=time.time()) == chosen(2)


@pytest.mark.parametrize("is_merged", [False, True])
def test_an_exported_vote_is_disputed_and_other_records_stay_checked(daemon, is_merged):
    path = daemon.site / "fleet.json"
    path.write_text(
        json.dumps({"format": 1, "tables": [], "triton": {"records": [VOTED, UNANIMOUS]}})
    )
    if is_merged:
        path.write_text(paramctl("merge", path).stdout)
    assert daemon.call("reload", probe=False)["load_errors"] == []
    assert ask(daemon) == chosen(3, "table", checked=False)
    assert ask(daemon, key={"K": 1}) == chosen(2, "table")
