"""Revoking rows, limiting delivery, and seeing the state of a node."""

import json
import signal

import autotuner
import pytest
from call_tuning import SLOW, SMALL, group_for, tune
from clblast_app import OLD_XGEMM, XGEMM, session, width
from hardware import H100
from harness import ROOT, Refused, paramctl, wait_for, write_table
from teams import fake_gpu

NAME = H100["name"]
CALL = "gemm s row NN 512 512 512"
ROW = {"VW": 1, "WGS": 8, "WPT": 2}


def put_policy(daemon, name="policy.json", **fields):
    (daemon.site / name).write_text(json.dumps({"format": 1, "tables": [], **fields}))
    return [error["message"] for error in daemon.call("reload", probe=False)["load_errors"]]


def revoke(daemon, kernel="clblast/Xaxpy", **fields):
    return put_policy(daemon, revoked=[{"kernel": kernel, **fields}])


def metrics(daemon):
    lines = daemon.ctl("status", "--format", "prometheus").stdout.splitlines()
    return dict(line.rsplit(" ", 1) for line in lines if not line.startswith("#"))


def test_a_revocation_withholds_the_row_whatever_its_origin_until_it_is_removed(daemon):
    daemon.serve("fleet.json", "clblast/Xaxpy", [{"device": NAME, "params": ROW}])
    daemon.call("pin", device=NAME, kernel="xaxpy", params=ROW)
    assert revoke(daemon, device="H100", params={"WGS": 8}, reason="slow since May") == []

    answer = daemon.lookup(NAME, "xaxpy")
    assert answer["params"] != ROW
    reason = f"revoked by {daemon.site}/policy.json: slow since May"
    assert [(row["origin"], row["reason"]) for row in answer["skipped"]] == [
        ("pinned", reason),
        ("table", reason),
    ]
    assert daemon.call("plan", device=NAME, call="axpy s 4096")["offers"] == []
    assert json.loads(daemon.ctl("export").stdout)["tables"] == []
    assert (
        reason in daemon.refusal("pin", device=NAME, kernel="xaxpy", params=ROW | {"VW": 2}).message
    )

    put_policy(daemon)
    assert daemon.lookup(NAME, "xaxpy")["origin"] == "pinned"


def test_a_revocation_reaches_only_what_it_names(daemon):
    daemon.serve(
        "fleet.json", "clblast/Xaxpy", [{"device": each, "params": ROW} for each in [NAME, "Other"]]
    )
    spared = [
        {"device": "A100"},
        {"precision": "double"},
        {"arch": "sm_80"},
        {"params": {"WGS": 8, "VW": 2}},
    ]
    for fields in spared:
        assert revoke(daemon, **{"params": ROW, **fields}) == []
        assert (
            daemon.lookup(NAME, "xaxpy")["params"]
            == daemon.lookup("Other", "xaxpy")["params"]
            == ROW
        )
    revoke(daemon, arch="sm_90", params=ROW)
    assert (
        daemon.lookup(NAME, "xaxpy")["params"] != ROW == daemon.lookup("Other", "xaxpy")["params"]
    )


@pytest.mark.parametrize(
    ("stated", "device"),
    [
        ({"device": "GH200"}, {"device": "NVIDIA GH200 144G HBM3e"}),
        ({"device": "RX 480", "arch": "Ellesmere"}, {"device": "RX 480", "arch": "gfx803"}),
        ({"device": "Hawaii"}, {"device": "AMD Radeon R9 290X", "arch": "Hawaii"}),
    ],
)
def test_a_revocation_reaches_every_device_that_the_row_does(daemon, stated, device):
    daemon.serve("k.json", "test/k", [{**stated, "params": {"X": 1}}, {"params": {"X": 9}}])
    assert daemon.call("lookup", kernel="k", **device)["params"] == {"X": 1}
    assert revoke(daemon, "test/k", **stated, params={"X": 1}) == []
    assert daemon.call("lookup", kernel="k", **device)["params"] == {"X": 9}


def test_revoking_a_companion_withholds_its_set(start):
    daemon = start(mask=None)

    def offers():
        return daemon.call("plan", device=NAME, call=CALL, library_version="1.5.3")["offers"]

    before = offers()
    revoke(daemon, "clblast/GemmRoutine", params={"XGEMM_MIN_INDIRECT_SIZE": 0})
    assert 0 < len(offers()) < len(before)


def test_a_row_is_revoked_by_the_values_that_it_leaves_out_and_by_a_short_name(start):
    daemon = start(mask=None)
    daemon.serve("fleet.json", "clblast/Xgemm", [{"device": NAME, "params": OLD_XGEMM}])
    assert daemon.lookup(NAME, "xgemm")["params"] == OLD_XGEMM
    assert revoke(daemon, "xgemm", params=XGEMM) == []
    assert "revoked by" in daemon.lookup(NAME, "xgemm")["skipped"][0]["reason"]


@pytest.mark.parametrize(
    ("revoked", "left"), [({"waste": 1, "wgs": 64, "unused": 0}, 9), ({"wgs": 64}, 5)]
)
def test_a_search_does_not_try_a_revoked_row(start, revoked, left):
    node = start(devices=True, kernels=[ROOT / "test/support/kernels/busy.json"])
    node.serve("rows.json", "test/busy", [{"params": {"waste": 2, "wgs": 32, "unused": 0}}])
    revoke(node, "test/busy", params=revoked)
    job = node.call("tune", device=0, kernel="test/busy", budget=300, trials=20)["job"]
    tried = [
        (each["params"]["waste"], each["params"]["wgs"])
        for each in node.call("trials", job=job)["trials"]
    ]
    assert len(tried) == left and (1, 64) not in tried


def test_a_search_for_calls_finds_the_best_that_is_not_revoked(paced):
    node = paced([{"group": 4}, {"group": 2, "ms": 3}, SLOW])
    revoke(node, params={"WGS": 4})
    assert tune(node, SMALL)["trials"] == 1
    assert group_for(node, SMALL) == 2


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"kernel": "clblast/Xaxpi", "params": ROW}, "did you mean clblast/Xaxpy"),
        ({"params": {"wgs": 8}}, "has no parameter wgs"),
        ({"params": {}}, "would match every row"),
        ({"params": ROW, "device": " "}, '"device" is blank'),
        ({"params": ROW, "device": "cuda:0"}, "must be a model's name"),
        ({"params": ROW, "devise": "H100"}, "devise"),
        ({"kernel": "triton/app.matmul", "params": {"num_warps": 4}}, "by a ban"),
    ],
)
def test_a_revocation_that_would_do_nothing_is_an_error(daemon, fields, cause):
    (error,) = revoke(daemon, **fields)
    assert cause in error and "policy.json: revoked, item 1" in error


def test_one_setting_turns_all_delivery_off(daemon):
    daemon.call("pin", device=NAME, kernel="xaxpy", params=ROW)
    autotuner.submit(daemon)
    put_policy(daemon, "a.json", delivery="on")
    put_policy(daemon, delivery="off")
    assert (
        "delivery is turned off by" in daemon.refusal("lookup", device=NAME, kernel="xaxpy").message
    )
    assert daemon.call("plan", device=NAME, call="axpy s 4096")["offers"] == []
    with pytest.raises(Refused, match="delivery is turned off"):
        autotuner.ask(daemon)
    assert metrics(daemon)['paramd_delivery_info{delivery="off"}'] == "1"

    assert "must be on, verified or off" in put_policy(daemon, delivery="no")[0]
    assert daemon.call("status")["delivery"] == "off", "the last good version holds"
    put_policy(daemon)
    assert autotuner.ask(daemon) == autotuner.chosen(2)


def test_a_running_program_lets_go_of_a_revoked_row(node):
    node.call("pin", device=0, kernel="xaxpy", params=ROW)
    with session(node) as program:
        assert width(program.ask("axpy 1024")) == 8
        revoke(node, params=ROW)
        wait_for(lambda: width(program.ask("axpy 1024")) != 8, 60)


def test_a_running_program_lets_go_of_a_row_that_has_failed(start):
    node = start(devices=True, env=fake_gpu([{"kernel": "Xaxpy", "group": 8, "fault": "skip"}]))
    node.call("pin", device=0, kernel="xaxpy", params=ROW)
    with session(node) as program:
        assert width(program.ask("axpy 1024")) == 8
        assert node.call("verify", device=0, kernel="xaxpy", params=ROW)["verdict"] == "wrong"
        wait_for(lambda: width(program.ask("axpy 1024")) != 8, 30)


def test_a_running_program_lets_go_of_a_banned_row_and_gets_it_back(node):
    node.call("pin", device=0, kernel="xaxpy", params=ROW)
    with session(node) as program:
        assert width(program.ask("axpy 1024")) == 8
        node.ctl("ban", 0, "xaxpy", "WGS=8")
        wait_for(lambda: width(program.ask("axpy 1024")) != 8, 60)
        node.ctl("unban", 0, "xaxpy", "WGS=8")
        wait_for(lambda: width(program.ask("axpy 1024")) == 8, 60)


def test_a_search_does_not_try_a_banned_row(paced):
    node = paced([{"group": 4}, {"group": 2, "ms": 3}, SLOW])
    node.ctl("ban", 0, "xaxpy", "WGS=4")
    assert tune(node, SMALL)["trials"] == 1
    assert group_for(node, SMALL) == 2


def test_a_node_applies_fleet_rows_only_once_it_has_verified_them(start, tmp_path):
    site = tmp_path / "daemon0/site"
    node = start(devices=True, tables=[site], kernels=[ROOT / "test/support/kernels/busy.json"])
    name = node.call("devices")["devices"][0]["name"]
    params = {"waste": 1, "wgs": 64, "unused": 0}
    node.serve(
        "fleet.json",
        "test/busy",
        [{"device": name, "params": params}, {"device": NAME, "params": params}],
    )
    put_policy(node, delivery="verified")
    assert (
        "not yet verified on this node" in node.refusal("lookup", device=0, kernel="busy").message
    )
    assert node.lookup(NAME, "busy")["params"] == params, "no program here runs on that one"
    assert metrics(node)[f'paramd_withheld_rows{{device="{name}",reason="unverified"}}'] == "1"

    assert "Passed: 1. Failed: 0." in node.ctl("verify", 0, "--all").stdout
    assert node.lookup("0", "busy")["params"] == params
    assert node.ctl("health").stdout == ""
    put_policy(node, delivery="off")
    assert "Passed: 1. Failed: 0." in node.ctl("verify", 0, "--all").stdout


@pytest.mark.parametrize("sources", [["node7", "node8"], {"rack": "4"}, {}, "the pilot"])
def test_a_files_notes_on_its_sources_do_not_excuse_it_from_verification(with_hardware, sources):
    node = with_hardware(opencl=[H100])
    tables = [{"kernel": "clblast/Xaxpy", "rows": [{"device": NAME, "params": ROW}]}]
    assert put_policy(node, tables=tables, delivery="verified", about={"sources": sources}) == []
    assert node.lookup(0, "xaxpy")["params"] != ROW


def test_such_a_node_checks_tritons_configs_itself(start):
    source, canary = start(), start()
    autotuner.submit(source)
    source.call("pin", device=NAME, kernel=autotuner.KERNEL, params={"BLOCK": 32})
    source.ctl("export", "--output", canary.site / "fleet.json")
    put_policy(canary)
    assert autotuner.ask(canary) == autotuner.chosen(0, "pinned")
    put_policy(canary, delivery="verified")
    assert autotuner.ask(canary) == {"tune": [0, 1, 2]}, "the last was found wrong"


def test_stale_and_failed_rows_are_counted(start, tmp_path):
    kernels = tmp_path / "kernels"
    kernels.mkdir()
    for name in ["busy.json", "busy.cl"]:
        (kernels / name).write_text((ROOT / "test/support/kernels" / name).read_text())
    node = start(devices=True, tables=[tmp_path / "daemon0/site"], kernels=[kernels])
    node.serve("rows.json", "test/busy", [{"params": {"waste": 2, "wgs": 32, "unused": 0}}])
    node.ctl("verify", 0, "busy")

    def counts():
        (each,) = node.call("status", usage=True)["device_rows"]
        return each["stale"], each["failed"]

    assert counts() == (0, 0)
    source = (kernels / "busy.cl").read_text()
    (kernels / "busy.cl").write_text(source.replace("= in[", "= waste * in["))
    node.call("reload", probe=False)
    assert counts() == (1, 0)
    node.ctl("verify", 0, "busy", status=1)
    assert counts() == (0, 1)
    assert "1 row failed verification" in node.ctl("health", status=1).stdout


def test_health_has_a_line_for_each_problem(with_hardware):
    daemon = with_hardware(cuda="crash")
    daemon.call("devices")
    (daemon.site / "bad.json").write_text("{")
    daemon.call("reload", probe=False)
    bad_file, driver, no_device = daemon.ctl("health", status=1).stdout.splitlines()
    assert (
        "bad.json" in bad_file and "cuda: The driver crashed" in driver and "no device" in no_device
    )
    assert daemon.ctl_json("health", status=1)[0] == {"problem": bad_file}
    assert "no daemon" in paramctl("--socket", daemon.folder / "none", "health", status=1).stdout


def test_health_does_not_wait_long_for_a_stuck_daemon(daemon):
    daemon.process.send_signal(signal.SIGSTOP)
    try:
        assert daemon.ctl("health", status=1).stdout == "the daemon does not answer\n"
    finally:
        daemon.process.send_signal(signal.SIGCONT)


def test_nodes_with_the_same_tables_have_the_same_checksum(start):
    first, second = start(), start()

    def checksum(daemon):
        return [name for name in metrics(daemon) if name.startswith("paramd_tables_info")]

    first.serve("fleet.json", "clblast/Xaxpy", [{"params": ROW}])
    assert checksum(first) != checksum(second)
    second.serve("fleet.json", "clblast/Xaxpy", [{"params": ROW}])
    assert checksum(first) == checksum(second)
    second.serve("fleet.json", "clblast/Xaxpy", [{"params": ROW | {"WGS": 4}}])
    assert checksum(first) != checksum(second)


def test_the_nodes_name_is_in_exports_reports_and_metrics(start):
    daemon = start("--node", 'rack<4> "a"', env={"SLURMD_NODENAME": "n7"})
    daemon.call("pin", device=NAME, kernel="xaxpy", params=ROW)
    exported = json.loads(daemon.ctl("export").stdout)
    assert exported["tables"][0]["rows"][0]["about"]["node"] == 'rack<4> "a"'
    assert "rack&#60;4&#62;" in daemon.ctl("report").stdout
    assert any('node="rack<4> \\"a\\""' in name for name in metrics(daemon))
    assert start(env={"SLURMD_NODENAME": "n7"}).call("status")["node"] == "n7"


def test_a_policy_is_not_lost_by_import_or_by_another_format(tmp_path):
    path = write_table(tmp_path / "fleet.json", "clblast/Xaxpy", [{"params": ROW}])
    path.write_text(json.dumps(json.loads(path.read_text()) | {"delivery": "off"}))
    assert "would lose" in paramctl("import", path, "--into", tmp_path / "into", status=1).stderr
    assert "only a table file" in paramctl("export", path, "--format", "csv", status=1).stderr
    assert json.loads(paramctl("export", path).stdout)["delivery"] == "off"


def test_check_points_out_a_doubtful_revocation(tmp_path):
    revoked = [
        {"kernel": "clblast/Xaxpy", "device": device, "params": {name: 8}}
        for device, name in [("H100", "WGS"), ("H100", "wgs"), ("H1OO", "WGS")]
    ]
    (tmp_path / "r.json").write_text(json.dumps({"format": 1, "tables": [], "revoked": revoked}))
    done = paramctl("check", tmp_path / "r.json", status=1)
    (summary, device), name = done.stderr.splitlines(), done.stdout
    assert "3 revocations" in summary and "item 2" in name and "item 3" in device
