"""Triton's records, pins and bans on their way to other nodes: export, import and merge."""

import itertools
import json

import pytest
from autotuner import (
    ALICE,
    BOB,
    CONFIGS,
    DEVICE,
    KERNEL,
    NAMES,
    OUTCOMES,
    QUESTION,
    ask,
    chosen,
    connect,
    load,
    submit,
    timed,
)
from harness import paramctl

SCALED = {"SCALE": 128**-0.5, "BIAS": None}


def record(node, outcomes, **changes):
    fields = {**QUESTION, "node": node, "outcomes": outcomes, **changes}
    return {name: value for name, value in fields.items() if name != "program"}


def rule(node, params, time):
    return {"device": DEVICE, "kernel": KERNEL, "params": params, "node": node, "time": time}


def write_export(path, **lists):
    path.write_text(json.dumps({"format": 1, "tables": [], "triton": lists}))
    return path


@pytest.mark.parametrize("way", ["copy", "copy of --json", "import", "merge"])
def test_an_export_gives_another_node_the_same_choices(start, tmp_path, way):
    first, second = start(), start()
    submit(first, ALICE, key={"K": 1})
    first.ctl("promote", ALICE)
    submit(first, BOB, key={"K": 2})
    for key in SCALED, {"K": 3}, {"K": 4}:
        submit(first, key=key)
    first.ctl("pin", DEVICE, KERNEL, "MODE=fast", "--key", "K=3")
    first.ctl("ban", DEVICE, KERNEL, "BLOCK=64", "--key", "K=4")
    for command in "ban", "unban":
        first.ctl(command, DEVICE, KERNEL, "num_warps=8")
    first.ctl("pin", "Tonga", "xdot", "WGS1=64")

    path = tmp_path / "export.json"
    first.ctl("export", "--output", path, *["--json"] * way.endswith("json"))
    assert "ok, 7 rows" in paramctl("check", path).stdout
    if way == "import":
        second.ctl("import", path, "--into", second.site)
        assert "Nothing changed" in second.ctl("import", path, "--into", second.site).stdout
    else:
        load(second, paramctl("merge", path).stdout if way == "merge" else path.read_text())

    keys = [{"K": 1}, {"K": 2}, SCALED, {"K": 3}, {"K": 4}]
    choices = [2, None, 2, 1, 0]
    assert [ask(first, key=key).get("choice") for key in keys] == choices
    assert [ask(second, BOB, key=key).get("choice") for key in keys] == choices
    assert ask(second, key=SCALED) == chosen(2, "table")
    assert second.lookup("Tonga", "xdot")["params"]["WGS1"] == 64


def test_an_export_has_triton_only_if_there_is_some(daemon):
    assert daemon.ctl("export").stdout == '{"format": 1, "tables": [\n]}\n'
    submit(daemon)
    daemon.ctl("promote", daemon.call("records")["records"][0]["user"])
    done = daemon.ctl("export")
    assert (len(json.loads(done.stdout)["triton"]["records"]), done.stderr) == (1, "")
    assert "left out Triton's" in daemon.ctl("export", "--format", "csv").stderr
    assert "with no DEVICE" in daemon.ctl("export", DEVICE, KERNEL, status=2).stderr


def test_a_later_import_keeps_the_other_records(daemon, tmp_path):
    other = record("a", OUTCOMES, key={})
    for records in [record("a", OUTCOMES), other], [record("b", timed(1, 2, 3, 4))]:
        path = write_export(tmp_path / "export.json", records=records)
        daemon.ctl("import", path, "--into", daemon.site)
    assert (ask(daemon), ask(daemon, key={})) == (chosen(0, "table"), chosen(2, "table"))


@pytest.mark.parametrize("at_once", [False, True])
@pytest.mark.parametrize("count", [3, 4], ids=["not tried", "passed there"])
def test_a_later_import_keeps_the_configs_that_were_found_wrong(daemon, tmp_path, at_once, count):
    later = record("b", timed(2, 3, 4, 1)[:count], configs=CONFIGS[:count])
    paths = [
        write_export(tmp_path / "a.json", records=[record("a", OUTCOMES)]),
        write_export(tmp_path / "b.json", records=[later]),
    ]
    for some in [paths] if at_once else [paths[:1], paths[1:]]:
        done = daemon.ctl("import", *some, "--into", daemon.site)
    assert ask(daemon) == chosen(0, "table"), "it has the later times"
    assert ask(daemon, configs=[*CONFIGS, [256, 8, None]]) == {"tune": [0, 1, 2, 4]}
    assert "found wrong" in done.stderr
    assert "Nothing changed" in daemon.ctl("import", paths[1], "--into", daemon.site).stdout


def test_thousands_of_records_are_exported(daemon):
    many = {"names": ["A", "B"], "configs": [[i, "x" * 20] for i in range(30)]}
    with connect(daemon) as client:
        for k in range(2500):
            question = {**QUESTION, **many, "key": {"K": k}}
            client.call("autotuned", **question, outcomes=timed(*range(30)))
    records = json.loads(daemon.ctl("export").stdout)["triton"]["records"]
    assert [each["key"]["K"] for each in records] == list(range(2500))
    assert "newest 500 of 2500" in daemon.ctl("report").stderr


def test_merging_prefers_checked_and_keeps_wrong_in_any_order(daemon, tmp_path):
    reversed_columns = {"names": NAMES[::-1], "configs": [each[::-1] for each in CONFIGS]}
    paths = [
        write_export(
            tmp_path / "a.json",
            records=[record("a", timed(3, 2, 4, 1))],
            pins=[rule("a", {"BLOCK": 1}, 200)],
            bans=[rule("a", {"BLOCK": 2}, 1)],
        ),
        write_export(
            tmp_path / "b.json",
            records=[record("b", [*timed(3, 2.5, 4), ["wrong", 1]], **reversed_columns)],
            pins=[rule("b", {"BLOCK": 3}, 100)],
            bans=[rule("b", {"BLOCK": 2}, 2), rule("b", {"BLOCK": 4}, 2)],
        ),
        write_export(
            tmp_path / "c.json",
            records=[record("c", timed(0.1, 0.2, 0.3, 0.4, verdict="unchecked"), note="no memory")],
        ),
    ]
    results = {
        (done.stdout, done.stderr)
        for done in (paramctl("merge", *order) for order in itertools.permutations(paths))
    }
    ((merged, notes),) = results
    assert "MODE=true,num_warps=8  chosen on a; found wrong on another" in notes
    assert "rows read: 8, rows kept: 4, conflicts: 2" in notes
    load(daemon, merged)
    assert ask(daemon) == chosen(1, "table")
    assert ask(daemon, configs=[CONFIGS[3], [9, 9, 9]]) == {"tune": [1]}
    assert [pin["params"] for pin in json.loads(merged)["triton"]["pins"]] == [{"BLOCK": 1}]

    lines = paramctl("merge", *paths, "--json", "--output", tmp_path / "out").stdout.splitlines()
    conflict = json.loads(lines[1])
    assert conflict["kept"] == {
        "params": {"BLOCK": 64, "MODE": "fast", "num_warps": 4},
        "nodes": ["b"],
    }
    assert sorted(each["nodes"] for each in conflict["dropped"]) == [["a"], ["c"]]


@pytest.mark.parametrize(
    ("lists", "cause"),
    [
        ({"pin": []}, 'triton: unknown field "pin"'),
        ({"bans": [rule("a", {}, 1)]}, "ban 1: params: expected at least one"),
        ({"pins": [{**rule("a", {"A": 1}, 1), "kernel": "k"}]}, "pin 1: a Triton kernel's name"),
        ({"records": [record("a", OUTCOMES[:2])]}, "record 1: outcomes: expected 4"),
        ({"records": [record("a", OUTCOMES, configs=CONFIGS[:2] * 2)]}, "are the same"),
    ],
)
def test_check_names_the_place_of_a_slip(tmp_path, lists, cause):
    assert cause in paramctl("check", write_export(tmp_path / "a.json", **lists), status=1).stderr
