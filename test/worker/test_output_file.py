"""`tune --output` adds to a table file, and loses nothing that was in it."""

import json
from pathlib import Path

from call_tuning import SLOW, narrow
from described import refusal
from harness import BUILD, paramctl
from teams import describe_copy, fake_gpu, rows_in

SHIPPED = BUILD / "data/tables"


def test_a_winner_replaces_only_the_row_in_its_own_place(tmp_path: Path) -> None:
    kernel, output = describe_copy(tmp_path, 2), tmp_path / "rows.json"
    output.touch()
    paramctl("tune", 0, kernel, "--shape", "n=8", "--shape", "n=16", "--output", output)
    document = json.loads(output.read_text())
    rows = document["tables"][0]["rows"]
    for row in rows:
        row["comment"] = "old"
    rows += [{**rows[0], "device": "Tonga"}, {**rows[0], "about": {"origin": "pinned"}}]
    document["tables"].append({"kernel": "test/other", "rows": [rows[0]]})
    document["revoked"] = [{"kernel": "test/other", "params": {"threads": 7}}]
    output.write_text(json.dumps(document))

    paramctl("tune", 0, kernel, "--shape", "n=8", "--output", output)
    assert [row["shape"] for row in rows_in(output) if "comment" not in row] == [{"n": 8}]
    assert len(rows_in(output)) == 5
    assert json.loads(output.read_text())["revoked"] == document["revoked"]


def test_winners_from_before_the_source_changed_go(tmp_path: Path) -> None:
    kernel, output = describe_copy(tmp_path, 2), tmp_path / "rows.json"
    paramctl("tune", 0, kernel, "--shape", "n=8", "--output", output)
    source = kernel.with_name(json.loads(kernel.read_text())["source"])
    source.write_text(source.read_text() + "\n#define EDITED\n")
    done = paramctl("tune", 0, kernel, "--shape", "n=16", "--output", output)
    assert [row["shape"] for row in rows_in(output)] == [{"n": 16}]
    assert "before the kernel changed" in done.stderr


def test_a_row_that_wins_again_keeps_its_earlier_evidence(tmp_path: Path) -> None:
    for path in SHIPPED.rglob("*.json"):  # hides them, since their rows would be tried first
        mask = tmp_path / "paramd/tables" / path.relative_to(SHIPPED)
        mask.parent.mkdir(parents=True, exist_ok=True)
        mask.symlink_to("/dev/null")
    narrow(tmp_path / "paramd/kernels", "xaxpy", WGS=[2])
    env = fake_gpu([{"group": 2}, SLOW], XDG_CONFIG_HOME=tmp_path)
    calls, output = tmp_path / "calls.txt", tmp_path / "rows.json"
    for call in ("axpy s 3001", "axpy s 5001"):
        calls.write_text(call)
        done = paramctl("tune", 0, "--calls", calls, "--gpus", 1, "--output", output, env=env)
        assert "The winner is saved" in done.stdout, done.stdout + done.stderr
    (row,) = rows_in(output)
    assert {"axpy s 3001", "axpy s 5001"} <= set(row["evidence"]["calls"])


def test_a_file_that_is_no_table_is_left_alone(tmp_path: Path) -> None:
    output = tmp_path / "notes.json"
    output.write_text('{"format": 1, "tables": [')
    assert "only to a table file" in refusal(
        "tune", 0, describe_copy(tmp_path, 2), "--output", output
    )
    assert output.read_text() == '{"format": 1, "tables": ['
