"""`verify` gives withheld rows another chance, and reports them. The GPUs are imitated."""

import os
import resource
import sqlite3
import subprocess
from contextlib import closing

import pytest
from harness import BUILD, ROOT, write_table

BEST, NEXT = {"WGS1": 16, "WGS2": 16}, {"WGS1": 32, "WGS2": 32}
WRONG = {"n": 2}  # the scripted worker fails there, unless $FIXED is set


@pytest.fixture
def node_with(start, scripted_worker, tmp_path):
    """Starts a node whose best row has failed."""

    def start_one(*others):
        rows = [{"vendor": "Acme", "params": BEST}, *({"params": each} for each in others)]
        write_table(tmp_path / "tables/x.json", "clblast/Xdot", rows, precision="single")
        node = start(program=scripted_worker, tables=[tmp_path / "tables"])
        assert node.call("verify", device=0, kernel="xdot", shape=WRONG)["verdict"] == "wrong"
        return node

    return start_one


def verdicts(node, *words, status):
    results = node.ctl_json("verify", 0, *words, status=status)
    return sorted((each["params"]["WGS1"], each["verdict"]) for each in results)


@pytest.mark.parametrize("words", [["xdot", "--shape", "n=2"], ["--all"]])
@pytest.mark.parametrize("others", [[], [NEXT]])
def test_a_withheld_row_that_passes_is_served_again(node_with, words, others):
    node = node_with(*others)
    node.env["FIXED"] = "yes"
    assert verdicts(node.restart(), *words, status=0).count((16, "passed")) == 1
    answer = node.lookup(0, "xdot")
    assert (answer["params"], answer["verified"]) == (BEST, "passed")


def test_a_row_that_fails_on_a_full_disk_is_withheld_and_saved_later(node_with):
    def limit_files(size):
        resource.prlimit(node.process.pid, resource.RLIMIT_FSIZE, (size, resource.RLIM_INFINITY))

    node = node_with(NEXT)
    limit_files(4096)
    assert node.ctl(
        "verify", 0, "xdot", "--shape", "n=2", "--params", "WGS1=32,WGS2=32", status=None
    ).returncode
    assert node.refusal("lookup", device=0, kernel="xdot").code == "no_match"
    limit_files(resource.RLIM_INFINITY)
    assert "error" not in node.call("status", usage=True)["state"]
    assert node.restart().refusal("lookup", device=0, kernel="xdot").code == "no_match"


def test_a_row_that_still_fails_is_reported(node_with):
    node = node_with()
    assert verdicts(node, "xdot", status=1) == [(16, "wrong")]
    assert node.call("verify", device=0, kernel="xdot")["params"] == BEST
    summary = node.ctl("verify", 0, "--all", status=1).stdout.splitlines()[-1]
    assert summary == "Passed: 0. Failed: 1. Cannot be run here: 0. Already withheld: 1."


def test_the_row_that_took_its_place_is_checked_too(node_with):
    node = node_with(NEXT)
    assert verdicts(node, "xdot", status=0) == [(16, "wrong"), (32, "passed")]
    assert verdicts(node, "--all", status=1) == [(16, "wrong"), (32, "passed")]


def test_only_rows_that_would_be_served_are_retried(node_with):
    node = node_with()
    node.call("verify", device=0, kernel="xdot", shape=WRONG, params={"WGS1": 8, "WGS2": 8})
    assert [each["params"] for each in node.call("withheld", device=0)["checks"]] == [BEST]
    assert node.call("withheld", device=1)["checks"] == []
    node.call("pin", device=0, kernel="xdot", params=NEXT)
    assert verdicts(node, "--all", status=0) == [(32, "passed")]


def test_what_cannot_be_run_takes_one_line_for_each_reason(node_with, tmp_path):
    node = node_with(NEXT)
    for number in range(20):
        row = {"precision": "single", "params": {"X": 1}}
        write_table(tmp_path / f"tables/{number}.json", f"other/k{number}", [row])
    node.call("reload", probe=False)
    lines = node.ctl("verify", 0, "--all", status=1).stdout.splitlines()
    assert len(lines) == 5
    assert lines[3] == "20 checks not run: paramd has no way to run the kernel"
    assert len(node.ctl_json("verify", 0, "--all", status=1)) == 22


@pytest.mark.parametrize("timed_shape, status", [(None, 0), (2, 1), (5, 1)])
def test_the_service_fails_only_for_news(node_with, tmp_path, timed_shape, status):
    """The shapes make the served row pass, fail, or get no verdict."""
    node = node_with(NEXT)
    wrapper, record = tmp_path / "paramctl", tmp_path / "devices.json"
    shape = f'[ "$1" != verify ] || set -- "$@" --shape n={timed_shape}' if timed_shape else ""
    wrapper.write_text(f'#!/bin/sh\n{shape}\nexec "{BUILD}/paramctl" "$@"\n')
    wrapper.chmod(0o755)
    env = {**os.environ, "PARAMD_SOCKET": str(node.socket)}
    done = subprocess.run([ROOT / "systemd/verify-changes", wrapper, record], env=env)
    assert (done.returncode, record.exists()) == (status, status == 0)


@pytest.mark.parametrize("change", ["DRIVER", "LIBRARY"])
def test_a_failure_lasts_through_new_drivers_and_libraries(node_with, change):
    node = node_with(NEXT)

    def served_with(**variables):
        node.env.update(variables)
        return node.restart().lookup(0, "xdot")["params"]

    assert served_with(**{change: "2"}) == NEXT
    assert served_with(FIXED="yes") == NEXT
    node.call("verify", device=0, kernel="xdot", params=BEST)
    assert node.lookup(0, "xdot")["params"] == NEXT, "it failed at another shape"
    node.ctl("verify", 0, "xdot")
    assert served_with(**{change: "3"}) == BEST
    del node.env[change]
    assert served_with() == NEXT, "this is what it failed with"


def test_a_failure_lasts_through_a_flood_of_other_verdicts(node_with):
    node = node_with(NEXT)
    node.stop()
    with closing(sqlite3.connect(node.state / "state.db")) as database, database:
        database.executemany(
            "INSERT INTO verdicts (device, driver, kernel, precision, params, runner, backend,"
            " version, asked_shape, verdict, detail, time)"
            " SELECT device, driver, kernel, precision, ?, runner, backend,"
            " version, asked_shape, verdict, detail, time + 1 FROM verdicts WHERE rowid = 1",
            [(f'{{"WGS1":{1000 + i},"WGS2":1}}',) for i in range(9999)],
        )
    node.start().call("verify", device=0, kernel="xdot")
    assert node.lookup(0, "xdot")["params"] == NEXT
