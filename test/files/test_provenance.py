"""A copy of a row says who chose it, since that decides whether programs get it unmeasured."""

import json

import pytest
from harness import paramctl, write_table

DEVICE = "NVIDIA H100 80GB HBM3"
TUNER_RESULT = {"xaxpy": {"source": "/tmp/x.json", "ms": 0.5, "params": {"A": 1}}}


def origins(text):
    return [
        row.get("about", {}).get("origin") for t in json.loads(text)["tables"] for row in t["rows"]
    ]


@pytest.mark.parametrize(
    ("row", "origin"),
    [
        ({"vendor": "NVIDIA"}, "guess"),
        ({"arch": "SM9.0", "about": {"origin": "tuned"}}, "guess"),
        ({"device": DEVICE, "about": {"origin": "guess"}}, "guess"),
        ({"device": DEVICE, "about": {"origin": "table", "match": "vendor"}}, "guess"),
        ({"device": DEVICE, "about": {"origin": "imported"}}, "imported"),
        ({"device": DEVICE, "about": {"origin": "table", "source": "/i/20-tuners/x"}}, "imported"),
        ({"device": DEVICE, "about": {"tuners": TUNER_RESULT}}, "imported"),
        ({"device": DEVICE, "about": {"origin": "pinned"}}, "pinned"),
        ({"device": DEVICE, "about": {"tuners": ["Ada", "Grace"]}}, "table"),
    ],
)
def test_an_export_for_a_device_keeps_who_chose_each_row(start, tmp_path, row, origin):
    daemon = start()
    daemon.serve("rows.json", "test/own", [{**row, "params": {"A": 1}}])
    daemon.ctl("export", DEVICE, "test/own", "--output", tmp_path / "node.json")
    assert origins(paramctl("merge", tmp_path / "node.json").stdout) == [origin]
    daemon.ctl("export", DEVICE, "test/own", "--format", "csv", "--output", tmp_path / "node.csv")
    paramctl("import", tmp_path / "node.csv", "--into", tmp_path / "into")
    imported = "imported" if origin == "table" else origin
    assert origins(paramctl("merge", tmp_path / "into").stdout) == [imported]


def test_a_guess_never_outranks_a_winner(daemon, tmp_path):
    place = {"vendor": "NVIDIA", "type": "gpu", "arch": "SM9.0", "device": DEVICE}
    guess = {**place, "params": {"A": 1}, "about": {"origin": "guess", "time": 2}}
    winner = {**place, "params": {"A": 2}, "about": {"origin": "tuned", "time": 1}}
    daemon.serve("a.json", "test/own", [guess])
    assert daemon.lookup(DEVICE, "test/own")["params"] == {"A": 1}
    daemon.serve("b.json", "test/own", [winner])
    assert daemon.lookup(DEVICE, "test/own")["params"] == {"A": 2}
    assert origins(paramctl("merge", daemon.site).stdout) == ["tuned"]


def test_a_database_that_release_2_imported_stays_imported(tmp_path):
    path = write_table(tmp_path / "db.json", "test/own", [{"device": DEVICE, "params": {"A": 1}}])
    sources = {"sources": {"single": {"path": "/src/own.hpp"}}}
    path.write_text(json.dumps({**json.loads(path.read_text()), "about": sources}))
    assert origins(paramctl("merge", path).stdout) == ["imported"]


def test_a_table_file_that_was_imported_is_not_applied(daemon, tmp_path):
    rows = [{"device": DEVICE, "params": {"WGS1": 32, "WGS2": 64}}]

    def is_withheld():
        daemon.call("reload", probe=False)
        answer = daemon.call("choose", device=DEVICE, call="dot s 4096")
        return answer["rows"] == {} and "imported" in answer["withheld"][0]["reason"]

    by_release_2 = write_table(daemon.site / "10-exports/xdot.json", "clblast/Xdot", rows)
    assert is_withheld()
    assert origins(paramctl("merge", daemon.site).stdout) == ["imported"]
    paramctl("import", by_release_2.rename(tmp_path / "rows.json"), "--into", tmp_path / "into")
    paramctl("merge", tmp_path / "into", "--output", daemon.site / "copy.json")
    assert is_withheld()
