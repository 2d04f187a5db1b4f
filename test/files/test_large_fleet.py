"""Merging and serving the files of a large fleet."""

import json
import random

from fleet_files import DEVICE, IDENTITY, question, record, winner, write_export
from harness import paramctl, write_table

LOSS = "axpy s 5000123"


def calls_of(path):
    (row,) = json.loads(path.read_text())["tables"][0]["rows"]
    return row["evidence"]["calls"]


def test_every_loss_is_kept_in_any_order(daemon, tmp_path):
    paths = []
    for node in range(10):
        calls = {f"axpy s {4000000 + 2000 * i + node}": [1.2, 0.02] for i in range(1000)}
        calls[LOSS if node else "AXPY,s,5000123"] = [1.2 if node else 0.2, 0.02]
        calls[f"axpy s {8 << node}"] = [1.5, 0.01]
        paths.append(write_export(tmp_path / f"n{node}.json", [winner(64, f"n{node}", calls)], []))
    fleet = daemon.site / "fleet.json"
    said = paramctl("merge", *paths, "--output", fleet).stderr
    assert paramctl("merge", *reversed(paths)).stdout == fleet.read_text()
    kept = calls_of(fleet)
    assert kept[LOSS] == [0.2, 0.02] and all(f"axpy s {8 << node}" in kept for node in range(10))
    assert f"left out {10011 - len(kept):,} winning calls" in said
    daemon.call("reload", probe=False)
    asked = {"library_version": "1.5.3", **IDENTITY}
    assert not daemon.call("choose", call=LOSS, **asked)["rows"]
    assert daemon.call("choose", call="axpy s 4500001", **asked)["rows"]


def test_more_losses_than_a_row_may_have_wins(tmp_path):
    calls = {f"axpy s {n}": [0.5, 0.02] for n in range(1, 9001)}
    path = write_export(tmp_path / "node.json", [winner(64, "node", calls)], [])
    paramctl("merge", path, "--output", tmp_path / "fleet.json")
    assert calls_of(tmp_path / "fleet.json") == calls


def test_an_import_keeps_the_losses_of_the_row_that_it_replaces(tmp_path):
    measured = [{LOSS: [0.2, 0.02]}, {"axpy s 5000000": [1.2, 0.02]}]
    for calls in measured:
        path = write_export(tmp_path / "node.json", [winner(64, "node", calls)], [])
        paramctl("import", path, "--into", tmp_path / "into")
    assert calls_of(tmp_path / "into/10-exports/clblast.Xaxpy.json") == measured[0] | measured[1]


def test_within_one_import_a_loss_stands_against_a_later_files_win(tmp_path):
    paths = [
        write_export(tmp_path / f"{gain}.json", [winner(64, "node", {LOSS: [gain, 0.02]})], [])
        for gain in [0.2, 1.2]
    ]
    paramctl("import", *paths, "--into", tmp_path / "into")
    assert calls_of(tmp_path / "into/10-exports/clblast.Xaxpy.json") == {LOSS: [0.2, 0.02]}


def padded(item):
    """Text that looks like structure makes a megabyte quickly."""
    return {**item, "comment": '"}], \\' + "x" * 2**20}


def test_a_file_over_64_mib_is_served(start, tmp_path):
    chance = random.Random(0)
    winners = [padded(winner(64, "node", {"axpy s 100": [1.2, 0.02]}))] * 63
    records = [padded(record(i, "node", chance)) for i in range(2)]
    fleet = write_export(tmp_path / "tables/fleet.json", winners, records)
    assert fleet.stat().st_size > 64 << 20
    daemon = start(tables=[fleet.parent])
    assert "choice" in daemon.call("autotune", **question(1))
    assert daemon.lookup(DEVICE, "xaxpy", precision="single")["source"] == str(fleet)


def test_a_large_file_is_read_as_a_small_one_is(tmp_path):
    chance = random.Random(0)
    winners = [padded(winner(8 << i, "node", {"axpy s 100": [1.2, 0.02]})) for i in range(5)]
    records = [padded(record(i, "node", chance)) for i in range(4)]
    large = write_export(tmp_path / "large.json", winners, records)
    large.write_text(json.dumps(json.loads(large.read_text()), indent=1, sort_keys=True))
    merged = json.loads(paramctl("merge", large).stdout)
    assert (merged["tables"][0]["rows"], merged["triton"]["records"]) == (winners, records)
    paramctl("import", large, "--into", tmp_path / "into")
    assert (
        json.loads((tmp_path / "into/10-exports/triton.json").read_text())["triton"]
        == merged["triton"]
    )
    large.write_text(large.read_text().replace('"WGS": 16,', '"WGS": 16'))
    assert "row 2: line" in paramctl("check", large, status=1).stderr


def test_a_result_that_could_not_be_loaded_replaces_nothing(tmp_path):
    for name in "ab":
        revoked = [{"kernel": "xaxpy", "params": {"WGS": n}, "reason": name} for n in range(600)]
        (tmp_path / f"{name}.json").write_text(
            json.dumps({"format": 1, "tables": [], "revoked": revoked})
        )
    good = write_table(tmp_path / "out/fleet.json", "test/k", [])
    before = good.read_text()
    done = paramctl("merge", tmp_path / "a.json", tmp_path / "b.json", "--output", good, status=1)
    assert "was not written" in done.stderr and good.read_text() == before


def test_a_list_of_calls_over_16_mib_is_read(tmp_path):
    line = json.dumps({"call": "axpy s 100", "program": "x" * 2**20})
    (tmp_path / "calls").write_text(f"{line}\n" * 17)
    assert json.loads(paramctl("merge", "--usage", tmp_path / "calls").stdout)["count"] == 17


def test_an_export_comes_in_pages(daemon):
    params = {f"P{i}_{'x' * 55}": 1 for i in range(32)}
    daemon.serve("k.json", "test/k", [{"params": params}])
    with daemon.connect() as client:
        for size in range(1, 1101):
            client.call(
                "pin", device=f"Card {size % 50}", kernel="k", shape={"n": size}, params=params
            )
    assert daemon.call("export", after=0)["next"] > 0
    assert json.loads(daemon.ctl("export").stdout)["tables"] == daemon.call("export")["tables"]
