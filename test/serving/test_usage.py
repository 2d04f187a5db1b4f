"""Recording calls, listing them, and what `status` makes of them."""

import os
import signal

import pytest
from autotuner import ALICE, BOB, connect
from database import opened
from harness import Refused, request, wait_for
from usage import dots, record

GEMM = "gemm s row NT 64 512 128"


def test_calls_are_summed_and_outlive_the_daemon(daemon):
    applied = {"applied": "Xgemm MWG=64 (job 1)", "gain": 4, "ms": 2}
    record(daemon, {"call": GEMM, "count": 500, "ms": 2}, {"call": "axpy d 9", "count": 1})
    record(daemon.restart(), {"call": GEMM.upper().replace(" ", ","), "count": 1000, **applied})
    gemm, axpy = daemon.restart().ctl_json("usage")
    assert gemm.pop("last_seen") > 0 and gemm == {
        "library": "clblast",
        "user": os.getuid(),
        "program": "app",
        "device": "Card",
        "call": GEMM,
        "routine": "gemm",
        "precision": "single",
        "layout": "row",
        "transposes": "NT",
        "sizes": {"m": 64, "n": 512, "k": 128},
        "count": 1500,
        "applied": applied["applied"],
        "gain": 4,
        "spent_seconds": 1.5,
        "saved_seconds": 1.5,
    }
    assert axpy["spent_seconds"] > axpy["saved_seconds"] == 0 and axpy["applied"] is None
    lines = daemon.ctl("usage").stdout.splitlines()
    assert " ".join(lines[1].split()[1:]) == f"app Card {GEMM} 1,500 1.5 s 1.5 s [1]"
    assert "[1] Xgemm MWG=64 (job 1)" in lines


def test_calls_reach_the_disk_unasked(daemon):
    record(daemon, *dots([7]), program="a unique name")
    path = daemon.state / "state.db"
    journal = daemon.state / "state.db-journal"
    wait_for(lambda: b"a unique name" in path.read_bytes() and not journal.exists())
    daemon.kill()
    assert len(daemon.start().ctl_json("usage")) == 1


def test_recording_leaves_the_clients_caches_alone(daemon):
    daemon.call("devices")
    generation = daemon.call("hello")["generation"]
    record(daemon, *dots([7]))
    assert daemon.ctl_json("usage") and daemon.ctl_json("status")[0]["generation"] == generation


@pytest.mark.parametrize("leaves_a_reply_unread", [False, True])
def test_a_client_may_close_at_once(daemon, leaves_a_reply_unread):
    """The daemon is stopped, so that it sees the requests only after the client has gone."""
    with daemon.connect() as client:
        if leaves_a_reply_unread:
            client.send("hello")
            client.socket.recv(1)
        daemon.process.send_signal(signal.SIGSTOP)
        try:
            for program in "abc":
                calls = dots(range(1, 600))
                client.socket.sendall(request("record", program=program, device="X", calls=calls))
            client.close()
        finally:
            daemon.process.send_signal(signal.SIGCONT)
    wait_for(lambda: len(daemon.call("usage")["calls"]) == 3 * 599)
    wait_for(lambda: daemon.call("status")["connections"] == 1)


def test_a_bad_record_is_refused_whole(daemon):
    good = {"call": GEMM, "count": 1}
    for bad, words in [
        ({**good, "call": "gemm s row NT 64"}, "gemm"),
        ({**good, "count": 0}, "count"),
        ({**good, "count": 2**62}, "count"),
        ({**good, "gain": 0}, "gain"),
        ({**good, "gain": float("nan")}, "gain"),
        ({**good, "ms": -1}, "ms"),
        ({**good, "ms": 1e300}, "ms"),
        ({**good, "cuont": 1}, "cuont"),
        ({"count": 1}, "call"),
        (GEMM, "map"),
    ]:
        with pytest.raises(Refused, match=f"bad_request: calls: item 2: .*{words}"):
            record(daemon, good, bad)
    with pytest.raises(Refused, match="'device' is empty"):
        record(daemon, good, device="")
    assert daemon.ctl_json("usage") == [] and "No calls" in daemon.ctl("usage").stdout


def test_names_stay_text(daemon):
    program = "a'); DROP TABLE usage; --\x1b[2J" + "é" * 1000
    record(daemon, *dots([7]), program=program, device='Card "\n')
    assert daemon.ctl_json("usage")[0]["program"].startswith(program[:100])
    assert "\x1b" not in daemon.ctl("usage").stdout
    metrics = daemon.ctl("status", "--format", "prometheus").stdout.splitlines()
    assert r'paramd_worth_tuning_seconds{device="Card \"\n",call="dot s 7"} 0.007' in metrics


def test_a_device_is_found_by_any_of_its_names(start, scripted_worker):
    daemon = start(program=scripted_worker)
    record(daemon, *dots([1]), device="ACME one", vendor="Acme", type="gpu")
    record(daemon, *dots([2]), device=0)
    record(daemon, *dots([3]), device="Acme Two")
    assert [each["call"] for each in daemon.ctl_json("usage", 0)] == ["dot s 2", "dot s 1"]


def test_users_see_only_their_own(daemon):
    with connect(daemon, ALICE) as alice, connect(daemon, BOB) as bob:
        record(alice, *dots([1]))
        record(bob, *dots([2]))
        assert [each["call"] for each in alice.call("usage")["calls"]] == ["dot s 1"]
        usage = alice.call("status", usage=True)["usage"]
        assert [each["call"] for each in usage["worth_tuning"]] == ["dot s 1"]
        assert usage["calls"] == 1
        with pytest.raises(Refused, match="denied"):
            alice.call("prune", older_than=0)
    assert [each["user"] for each in daemon.ctl_json("usage")] == [BOB, ALICE]


def test_a_user_over_the_quota_loses_only_their_own_cheapest_calls(daemon):
    with connect(daemon, ALICE) as alice, connect(daemon, BOB) as bob:
        record(alice, *dots([1]))
        for first in range(2, 20_002, 1000):
            record(bob, *dots(range(first, first + 1000)))
    sizes = [each["sizes"]["n"] for each in daemon.ctl_json("usage")]
    assert sizes == [*range(20_001, 15_001, -1), 1]


def test_a_full_table_gives_way_at_its_largest_users(daemon):
    with opened(daemon) as database:
        database.executemany(
            "INSERT INTO usage VALUES"
            " (?, 'app', 'Card', ?, 1, NULL, NULL, ?, 0, 0, NULL, 0, 'clblast')",
            ((70_000 + i % 10, f"dot s {i}", i) for i in range(1, 50_001)),
        )
    record(daemon, *dots([1]), device="Other")
    assert len(daemon.ctl_json("usage", "Other")) == 1
    assert daemon.call("status", usage=True)["usage"]["calls"] == 50_000


def test_worth_tuning_is_the_costliest_calls_without_evidence(start, scripted_worker):
    daemon = start(program=scripted_worker, env={"LIBRARY": "1.5.3"})
    for program in ["one", "two"]:
        record(daemon, *dots([300]), program=program, device=0)
    record(daemon, *dots([100, 500, 900]), device=0)

    def worth_tuning():
        calls = daemon.ctl_json("status")[0]["usage"]["worth_tuning"]
        return [int(each["call"].split()[-1]) for each in calls]

    assert worth_tuning() == [900, 300, 500, 100]
    evidence = {"version": "1.5.3", "calls": {"dot s 900": [0.9, 1], "dot s 500": [1.5, 1]}}
    row = {"device": "Acme One", "params": {"WGS1": 64, "WGS2": 32}, "evidence": evidence}
    daemon.serve("measured.json", "clblast/Xdot", [row])
    assert worth_tuning() == [300, 100]
    text = daemon.ctl("status").stdout.partition("worth tuning")[2]
    assert "dot s 300" in text and "dot s 900" not in text
    metrics = daemon.ctl("status", "--format", "prometheus").stdout.splitlines()
    assert {"paramd_recorded_calls 5", "paramd_spent_seconds 2.1"} <= set(metrics)
