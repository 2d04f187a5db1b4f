"""What a table file forbids still holds after a restart, though the file has turned bad."""

import json

import pytest
from fleet_files import DEVICE, question

REVOKED = {"revoked": [{"kernel": "test/k", "params": {"A": 1}}]}


def restrict(daemon, fields):
    path = daemon.site / "rules.json"
    path.write_text(json.dumps({"format": 1, "tables": [], **fields}))
    return path


def break_and_restart(daemon, path):
    daemon.stop()
    path.write_text(path.read_text()[:-1])
    (error,) = daemon.start().call("reload", probe=False)["load_errors"]
    assert "of its last good version hold" in error["message"]


@pytest.mark.parametrize("fields", [REVOKED, {"delivery": "off"}])
def test_a_row_stays_withheld_until_the_file_is_mended_or_removed(daemon, fields):
    daemon.serve("k.json", "test/k", [{"params": {"A": 1}}])
    daemon.stop()
    path = restrict(daemon, fields)
    break_and_restart(daemon.start(), path)
    assert daemon.restart().refusal("lookup", device="Card", kernel="k").code == "no_match"
    restrict(daemon, {})
    assert daemon.restart().lookup("Card", "k")["params"] == {"A": 1}
    path.write_text("{")
    assert daemon.restart().lookup("Card", "k")["params"] == {"A": 1}


def test_a_revocation_holds_while_its_linked_folder_is_away(daemon, tmp_path):
    daemon.serve("k.json", "test/k", [{"params": {"A": 1}}])
    share = tmp_path / "share"
    share.mkdir()
    restrict(daemon, REVOKED).rename(share / "rules.json")
    (daemon.site / "fleet").symlink_to(share)
    daemon.call("reload", probe=False)
    share.rename(tmp_path / "unmounted")
    for _ in "before and", "after a restart":
        assert "fleet" in daemon.call("reload", probe=False)["load_errors"][0]["message"]
        assert daemon.refusal("lookup", device="Card", kernel="k").code == "no_match"
        daemon.restart()
    (daemon.site / "fleet").unlink()
    assert daemon.call("reload", probe=False)["load_errors"] == []
    assert daemon.lookup("Card", "k")["params"] == {"A": 1}


def test_a_ban_holds(daemon):
    ban = {"device": DEVICE, "kernel": "triton/app.matmul", "params": {"num_warps": 8}}
    path = restrict(daemon, {"triton": {"bans": [ban]}})
    daemon.call("reload", probe=False)
    break_and_restart(daemon, path)
    assert daemon.call("autotune", **question(1))["tune"] == list(range(15))
    path.unlink()
    assert daemon.restart().call("autotune", **question(1))["tune"] == list(range(30))


def test_a_damaged_copy_is_reported_and_replaced(daemon):
    daemon.serve("k.json", "test/k", [{"params": {"A": 1}}])
    path = restrict(daemon, REVOKED)
    daemon.stop()
    (daemon.state / "restrictions").write_text("junk")
    assert "restrictions: line 1" in daemon.start().log
    break_and_restart(daemon, path)
