"""Exports on other nodes, and paramctl merge."""
import json

from exports import H100, export_of, rows_of, winner
from harness import paramctl, wait_for

A100 = {"vendor": "NVIDIA", "type": "gpu", "arch": "SM8.0", "device": "NVIDIA A100-SXM4-80GB"}


def pin(node, wgs, time):
    return {"precision": "single", "vendor": "NVIDIA", "device": H100["device"],
            "params": {"VW": 1, "WGS": wgs, "WPT": 1}, "about": {"origin": "pinned", "node": node, "time": time}}


def wgs(daemon, device, **arguments):
    return daemon.lookup(device, "Xaxpy", **arguments)["params"]["WGS"]


def test_an_export_is_served_without_a_restart_to_its_own_kind_of_device_only(daemon):
    others = ["H100", "NVIDIA A30", "NVIDIA A100-SXM4-80GB MIG 1g.10gb"]
    before = [wgs(daemon, device) for device in others]
    export_of(daemon.site / "node7.json", winner("node7", 2048, 1500, A100))
    wait_for(lambda: wgs(daemon, A100["device"]) == 2048)
    answer = daemon.lookup(A100["device"], "Xaxpy")
    assert (answer["match"], answer["origin"], answer["verified"]) == ("device", "table", "unknown")
    assert [wgs(daemon, device) for device in others] == before


def test_a_configmaps_symlink_swap_is_picked_up(daemon):
    def publish(version, size):
        export_of(daemon.site / version / "fleet.json", winner("node7", size, 1500))
        (daemon.site / "..data_tmp").symlink_to(version)
        (daemon.site / "..data_tmp").rename(daemon.site / "..data")

    publish("..2026_01", 512)
    (daemon.site / "fleet.json").symlink_to("..data/fleet.json")
    wait_for(lambda: wgs(daemon, "H100") == 512)
    publish("..2026_02", 2048)
    wait_for(lambda: wgs(daemon, "H100") == 2048)
    assert daemon.call("status")["load_errors"] == []


def test_merge_keeps_the_fastest_with_its_provenance_and_reports_the_rest(tmp_path):
    export_of(tmp_path / "nodes/a.json", winner("a", 256, 2900.5), winner("a", 64, 900, n=16))
    export_of(tmp_path / "nodes/b.json", winner("b", 512, 2950.1), winner("b", 64, 800, n=16))
    export_of(tmp_path / "nodes/c.json", winner("c", 256, 2800), winner("c", 128, 1500, A100))
    done = paramctl("merge", tmp_path / "nodes")
    assert rows_of(done.stdout) == [winner("c", 128, 1500, A100), winner("a", 64, 900, n=16),
                                    winner("b", 512, 2950.1)]
    assert "kept    VW=1 WGS=512 WPT=1  2,950 GB/s on b" in done.stderr
    assert "conflicts: 1" in done.stderr

    conflict = json.loads(paramctl("merge", tmp_path / "nodes", "--json", "--output", tmp_path / "out.json").stdout)
    assert (conflict["kept"]["nodes"], conflict["dropped"][0]["nodes"]) == (["b"], ["a", "c"])
    assert (tmp_path / "out.json").read_text() == done.stdout


def test_a_thousand_nodes_merge_the_same_in_any_order_and_in_stages(tmp_path):
    files = [export_of(tmp_path / f"nodes/{node}.json",
                       winner(f"node{node}", 32 << node % 5, 2900 + node % 7, n=1 << node % 11),
                       winner(f"node{node}", 32 << node % 3, 1500, A100))
             for node in range(1000)]
    whole = paramctl("merge", tmp_path / "nodes").stdout
    assert len(rows_of(whole)) == 12
    assert paramctl("merge", *reversed(files)).stdout == whole
    for rack in range(2):
        paramctl("merge", *files[rack::2], "--output", tmp_path / f"racks/{rack}.json")
    assert paramctl("merge", tmp_path / "racks").stdout == whole


def test_the_newest_pin_is_announced_and_outranks_the_winners(daemon, tmp_path):
    export_of(tmp_path / "nodes/a.json", winner("a", 256, 2900))
    export_of(tmp_path / "nodes/b.json", pin("b", 32, time=200))
    export_of(tmp_path / "nodes/c.json", pin("c", 2048, time=300))
    assert "pinned on c" in paramctl("merge", tmp_path / "nodes", "--output", daemon.site / "fleet.json").stderr
    daemon.call("reload", probe=False)
    assert wgs(daemon, "H100", shape={"n": 4096}) == 2048


def test_a_bad_or_missing_export_leaves_the_output_as_it_was(tmp_path):
    output = export_of(tmp_path / "fleet.json", winner("a", 256, 2900))
    before = output.read_text()
    (tmp_path / "nodes").mkdir()
    assert "no .json files" in paramctl("merge", tmp_path / "nodes", "--output", output, status=1).stderr
    assert "No such file" in paramctl("merge", tmp_path / "gone", "--output", output, status=1).stderr
    export_of(tmp_path / "nodes/good.json", winner("b", 512, 3000))
    (tmp_path / "nodes/cut.json").write_text(before[:50])
    assert "cut.json: line 1" in paramctl("merge", tmp_path / "nodes", "--output", output, status=1).stderr
    assert output.read_text() == before


def test_rates_count_only_between_runs_of_the_same_library(tmp_path):
    for wgs, rate, runner, version in [(32, 900, "builtin", "ffff"), (64, 800, "library", "1.9.0"), (128, 700, "library", "1.10.0")]:
        row = winner(f"node{wgs}", wgs, rate)
        row["about"] |= {"runner": runner, "version": version}
        export_of(tmp_path / f"nodes/{wgs}.json", row)
    assert [row["params"]["WGS"] for row in rows_of(paramctl("merge", tmp_path / "nodes").stdout)] == [128]


def test_importing_rival_or_empty_exports_is_not_silent(daemon, tmp_path):
    export_of(tmp_path / "nodes/a.json", winner("a", 32, 3000))
    export_of(tmp_path / "nodes/b.json", winner("b", 64, 100))
    (tmp_path / "nodes/c.json").touch()
    notes = daemon.ctl("import", tmp_path / "nodes", "--into", tmp_path / "into").stderr
    assert "b.json: replaces what an earlier file gave" in notes and "c.json: left out: the file is empty" in notes
