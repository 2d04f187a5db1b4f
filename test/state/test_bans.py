"""`paramctl ban` for rows, and the checks that it shares with a table file's revocations."""

import json

import database
import pytest
from autotuner import ALICE, paramctl_as
from hardware import H100
from harness import paramctl

NAME = H100["name"]
ROW = {"VW": 1, "WGS": 8, "WPT": 2}
SCAN = "cub/scan.exclusive.sum"


@pytest.fixture
def served(daemon):
    daemon.serve("fleet.json", "clblast/Xaxpy", [{"device": NAME, "params": ROW}])
    return daemon


def gets_row(daemon, **arguments):
    return daemon.lookup(NAME, "xaxpy", **arguments)["params"] == ROW


def test_a_ban_withholds_rows_of_any_origin_until_it_is_removed(served):
    served.call("pin", device=NAME, kernel="xaxpy", params=ROW)
    done = served.ctl("ban", NAME, "xaxpy", "WGS=8")
    assert done.stdout == f"Set the ban of clblast/Xaxpy for {NAME}, any precision: WGS=8\n"
    assert done.stderr == ""
    for _ in "before and", "after a restart":
        skipped = served.lookup(NAME, "xaxpy")["skipped"]
        assert [row["origin"] for row in skipped] == ["pinned", "table"]
        assert "ban by user" in skipped[0]["reason"]
        assert not gets_row(served, precision="double")
        assert served.call("plan", device=NAME, call="axpy s 4096")["offers"] == []
        assert served.call("status")["revocations"] == 1
        served.restart()
    assert "ban by" in served.refusal("pin", device=NAME, kernel="xaxpy", params=ROW).message
    assert "Removed the ban" in served.ctl("unban", NAME, "xaxpy", "WGS=8").stdout
    assert gets_row(served) and gets_row(served.restart())


def test_each_ban_has_its_own_scope_and_values(served):
    served.ctl("ban", "A100", "xaxpy", "WGS=8")
    served.ctl("ban", NAME, "xaxpy", "WGS=8", "VW=2")
    served.ctl("ban", NAME, "xaxpy", "WGS=8", "--precision", "double")
    served.ctl("ban", NAME, "xaxpy", "VW=2,WGS=8")
    assert gets_row(served) and not gets_row(served, precision="double")
    assert served.call("status")["revocations"] == 3, "the last one repeats the second"
    assert "no such ban" in served.ctl("unban", NAME, "xaxpy", "WGS=8", status=1).stderr
    served.ctl("ban", "sm_90", "xaxpy", "WPT=2")
    assert not gets_row(served)


def test_a_ban_that_matches_no_row_gets_a_note(served):
    assert "no row has these values" in served.ctl("ban", NAME, "xaxpy", "WGS=88").stderr
    assert served.ctl("unban", NAME, "xaxpy", "WGS=88").stderr == ""


def test_unban_names_a_file_that_still_has_the_ban(served):
    copy = served.site / "copy.json"
    served.ctl("ban", NAME, "xaxpy", "WGS=8")
    served.ctl("export", "--output", copy)
    served.ctl("reload")
    assert f"{copy} has that ban too" in served.ctl("unban", NAME, "xaxpy", "WGS=8").stderr
    assert f"ban is in {copy}" in served.ctl("unban", NAME, "xaxpy", "WGS=8", status=1).stderr
    assert not gets_row(served)


def test_reload_says_when_delivery_is_off(daemon):
    assert daemon.ctl("reload").stderr == ""
    (daemon.site / "off.json").write_text('{"format": 1, "tables": [], "delivery": "off"}')
    assert 'delivery is "off"' in daemon.ctl("reload").stderr


def test_the_history_lists_bans_and_can_restore_one(served):
    served.ctl("ban", NAME, "xaxpy", "WGS=8")
    assert "banned" in served.ctl("history", NAME, "xaxpy", "--precision", "half").stdout
    served.ctl("unban", NAME, "xaxpy", "WGS=8")
    entries = served.ctl_json("history")[0]["entries"]
    assert [(each["action"], each["active"]) for each in entries] == [
        ("ban", False),
        ("remove", False),
    ]
    assert "Restored the ban" in served.ctl("revert", 1).stdout
    served.ctl("prune", "--older-than", 0)
    assert not gets_row(served.restart())


def test_a_ban_takes_labels_and_outlives_its_kernel(daemon):
    rows = [{"params": {"X": x}, "labels": {"ORDER": name}} for x, name in [(1, "row"), (2, "col")]]
    path = daemon.serve("own.json", "test/own", [{"device": NAME, **rows[0]}, rows[1]])
    daemon.ctl("ban", NAME, "own", "ORDER=row")
    assert daemon.lookup(NAME, "own")["params"] == {"X": 2}
    path.unlink()
    assert daemon.call("reload", probe=False)["load_errors"] == []
    daemon.ctl("unban", NAME, "own", "ORDER=row")


def test_only_an_administrator_may_ban(served):
    assert "only root" in paramctl_as(served, ALICE, "ban", NAME, "xaxpy", "WGS=8", status=1)
    assert gets_row(served)


@pytest.mark.parametrize("way", ["import", "merge"])
def test_bans_travel_in_an_export(served, start, tmp_path, way):
    sources = [start(), start()]
    for size, source in zip([8, 16], sources):
        source.call("pin", device="Tonga", kernel="xdot", params={"WGS1": 64})
        source.ctl("ban", NAME, "xaxpy", f"WGS={size}")
        source.ctl("ban", "Tonga", "xdot", "WGS1=64")
        source.ctl("export", "--output", tmp_path / f"{size}.json")
    assert "left out the bans" in sources[0].ctl("export", "--format", "csv").stderr
    paths = [tmp_path / "8.json", tmp_path / "16.json"]
    assert json.loads(paths[0].read_text())["tables"] == [], "a banned pin stays at home"
    if way == "merge":
        paramctl("merge", *paths, "--output", served.site / "merged.json")
    else:
        for path in paths:
            assert "new revocations" in served.ctl("import", path, "--into", served.site).stderr
        assert "Nothing changed" in served.ctl("import", *paths, "--into", served.site).stdout
    assert served.call("reload", probe=False)["revocations"] == 3
    assert not gets_row(served)


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["xaxpi", "WGS=8"], "did you mean clblast/Xaxpy"),
        (["xaxpy", "wgs=8"], "has no parameter wgs"),
        (["xaxpy", "WGS=eight"], "WGS must be an integer"),
        (["xaxpy", "MODE=fast"], "has no label MODE"),
        (["xaxpy", "WGS=8", "--precision", "i8"], "has no i8 precision"),
        (["xaxpy", "WGS=8", "--shape", "n=4"], "at every shape"),
        (["xaxpy", "WGS=8", "--key", "n=4"], "only for Triton"),
    ],
)
def test_a_ban_that_would_do_nothing_is_refused(daemon, words, cause):
    done = daemon.ctl("ban", NAME, *words, status=None)
    assert done.returncode != 0 and cause in done.stderr
    assert daemon.call("history")["entries"] == []


@pytest.mark.parametrize("device", [["H1OO"], [NAME, "--vendor", "NVIDAI"]])
def test_a_ban_for_an_unknown_device_gets_a_note(daemon, device):
    assert "spelling" in daemon.ctl("ban", device[0], "xaxpy", "WGS=8", *device[1:]).stderr


def test_a_cub_variant_is_banned_by_its_name(daemon):
    daemon.serve("cub.json", SCAN, [{"device": NAME, "params": {"ipt": 22, "tpb": 384}}])
    (entry,) = daemon.ctl_json("ban", NAME, SCAN, "ipt_22.tpb_384")
    assert entry["row"]["params"] == {"ipt": 22, "tpb": 384}


def test_the_number_of_bans_is_limited_aloud(served):
    rows = [{"kernel": "clblast/Xaxpy", "params": {"WGS": size}} for size in range(1024)]
    with database.opened(served) as state:
        database.add_entries(state, rows, "ban", "banned", "clblast/Xaxpy")
        state.execute("INSERT INTO active SELECT id FROM choices")
    assert "1024 bans" in served.ctl("ban", NAME, "xaxpy", "VW=3", status=1).stderr
    assert served.call("status")["revocations"] == 1024


def check(tmp_path, **fields):
    tables = [{"kernel": "test/own", "rows": [{"params": {"X": 1}, "labels": {"ORDER": "row"}}]}]
    revoked = [{"kernel": "clblast/Xaxpy", "params": {"WGS": 8}, **fields}]
    path = tmp_path / "revoked.json"
    path.write_text(json.dumps({"format": 1, "tables": tables, "revoked": revoked}))
    return paramctl("check", path, status=None)


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"precision": "i8"}, "has no i8 precision"),
        ({"precision": "doubel"}, "doubel"),
        ({"kernel": "own", "params": {}, "labels": {"ODRER": "row"}}, "has no label ODRER"),
    ],
)
def test_check_fails_a_revocation_that_can_match_nothing(tmp_path, fields, cause):
    done = check(tmp_path, **fields)
    assert done.returncode == 1 and cause in done.stdout + done.stderr


@pytest.mark.parametrize(
    ("fields", "is_doubtful"),
    [
        ({"vendor": "NVIDAI"}, True),
        ({"arch": "sm_9O"}, True),
        ({"device": "H100", "arch": "sm_80"}, True),
        ({"vendor": "AMD", "arch": "sm_90"}, True),
        ({"vendor": "NVIDIA Corporation", "arch": "SM9.0", "device": "H100"}, False),
        ({"vendor": "Intel", "precision": "half"}, False),
        ({"kernel": "own", "params": {}, "labels": {"ORDER": "row"}, "precision": "i8"}, False),
    ],
)
def test_check_notes_a_revocation_for_no_known_device(tmp_path, fields, is_doubtful):
    done = check(tmp_path, **fields)
    assert done.returncode == 0 and ("no known device" in done.stderr) == is_doubtful


def test_the_report_says_that_a_winner_is_now_banned(start, scripted_worker):
    daemon = start(program=scripted_worker)
    winner = daemon.call("tune", device=0, kernel="xdot", budget=64)["params"]
    assert "now withheld" not in daemon.ctl("report").stdout
    daemon.call("ban", device=0, kernel="xdot", params=winner)
    assert "1 row now withheld" in daemon.ctl("report").stdout
