"""A daemon that cannot read its database at the start serves nothing that it may have withheld."""

import json
import random

import pytest
from fleet_files import DEVICE, question, record

ROW = {"WGS1": 16, "WGS2": 16}


def ban_a_row(daemon):
    daemon.call("ban", device=0, kernel="xdot", params=ROW)


def fail_a_row(daemon):
    assert daemon.call("verify", device=0, kernel="xdot", shape={"n": 2})["verdict"] == "wrong"


def ban_a_config(daemon):
    daemon.call("ban", device=DEVICE, kernel="triton/app.matmul", params={"num_warps": 8})


def damage_and_restart(daemon):
    """Returns the good database."""
    daemon.stop()
    good = (daemon.state / "state.db").read_bytes()
    (daemon.state / "state.db").write_bytes(b"damaged" * 1000)
    daemon.start()
    return good


@pytest.mark.parametrize("restrict", [ban_a_row, fail_a_row, ban_a_config])
def test_delivery_is_off_until_the_restrictions_can_be_read(start, scripted_worker, restrict):
    daemon = start(program=scripted_worker)
    daemon.serve("x.json", "clblast/Xdot", [{"device": "Acme One", "params": ROW}])
    restrict(daemon)
    good = damage_and_restart(daemon)
    assert "may hold bans" in daemon.refusal("lookup", device="Acme One", kernel="xdot").message
    assert daemon.call("plan", device="Acme One", call="dot s 9")["offers"] == []
    assert daemon.refusal("autotune", **question(1)).code == "no_match"
    assert "delivery is off" in daemon.log
    assert "delivery is off" in daemon.ctl("health", status=1).stdout

    (daemon.state / "state.db").write_bytes(good)
    assert daemon.call("reload", probe=False)["delivery"] == "on"
    assert (daemon.lookup("Acme One", "xdot")["params"] == ROW) == (restrict is ban_a_config)


def test_without_restrictions_only_the_files_triton_records_are_held_back(daemon):
    triton = {"records": [record(1, "node7", random.Random(1))]}
    (daemon.site / "t.json").write_text(json.dumps({"format": 1, "tables": [], "triton": triton}))
    daemon.serve("x.json", "clblast/Xdot", [{"device": "Card", "params": ROW}])
    for method in "ban", "unban":
        daemon.call(method, device="Card", kernel="xdot", params=ROW)
    assert "tune" not in daemon.call("autotune", **question(1))
    damage_and_restart(daemon)
    assert daemon.lookup("Card", "xdot")["params"] == ROW
    assert daemon.call("autotune", **question(1))["tune"]
