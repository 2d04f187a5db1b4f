"""Changing the tables under a running daemon."""
import json
import os
import signal
import threading

import pytest
from harness import Refused, wait_for, write_table

GOOD = {"format": 1, "tables": [{"kernel": "test/k", "rows": [{"params": {"X": 1}}]}]}


def rows(value):
    return [{"params": {"X": value}}]


def served(daemon):
    """Asks once: a reload could come between two requests."""
    try:
        return daemon.lookup("Card", "test/k")["params"]["X"]
    except Refused as refused:
        assert refused.code == "unknown_kernel", refused
        return None


def with_row(row, **fields):
    return json.dumps({"format": 1, "tables": [{"kernel": "test/k", **fields, "rows": [*rows(2), row]}]})


def test_changes_are_noticed(daemon):
    path = write_table(daemon.site / "deep/er/k.json", "test/k", rows(1))
    wait_for(lambda: served(daemon) == 1)
    write_table(path, "test/k", rows(2))
    wait_for(lambda: served(daemon) == 2)
    path.write_text(json.dumps(GOOD))
    wait_for(lambda: served(daemon) == 1)
    path.unlink()
    wait_for(lambda: served(daemon) is None)


def test_a_folder_that_appears_or_is_replaced_is_noticed(start, tmp_path):
    folder = tmp_path / "later"
    daemon = start(tables=[folder])
    assert "No such file" in daemon.call("status")["load_errors"][0]["message"]
    write_table(folder / "k.json", "test/k", rows(1))
    wait_for(lambda: served(daemon) == 1)
    write_table(tmp_path / "new/k.json", "test/k", rows(2))
    folder.rename(tmp_path / "old")
    (tmp_path / "new").rename(folder)
    wait_for(lambda: served(daemon) == 2)
    assert daemon.call("status")["load_errors"] == []


def test_sighup_reloads(daemon):
    before = daemon.call("status")
    daemon.process.send_signal(signal.SIGHUP)
    wait_for(lambda: daemon.call("status")["reloads"] > before["reloads"])
    assert daemon.call("hello")["generation"] > before["generation"]


@pytest.mark.parametrize("text, words", [
    (json.dumps(GOOD, indent=1)[:60], "line 6"),
    ("", "not valid JSON"),
    ('{"name": "something else"}', "not a paramd file"),
    (json.dumps({**GOOD, "format": 2, "novelty": 1}), "format 2 is newer"),
    (json.dumps({**GOOD, "format": "1"}), '"format" must be an integer'),
    ('{"format": 1, "format": 1, "tables": []}', "duplicate"),
    (with_row({"params": {"X": 64.0}}), "table 1 (test/k), row 2: params: X must be an integer"),
    (with_row({"params": {"X": "64"}}), "X must be an integer"),
    (with_row({"params": {"X; rm": 1}}), "'X; rm' is not a name"),
    (with_row({"params": {}}), "1 to 32 parameters"),
    (with_row({"devcie": "Card", "params": {"X": 1}}), 'row 2: unknown field "devcie"'),
    (with_row({"device": "Card"}), '"params" is missing'),
    (with_row({"precision": "quad", "params": {"X": 1}}), "unknown precision 'quad'"),
    (with_row({"shape": {"m": 1}, "params": {"X": 1}}, shape_keys={"nearest": ["m", "n"]}), "n is missing"),
    (with_row({"arch": "Tonga", "params": {"X": 1}}, tiers=True), "a tier needs"),
    (with_row(rows(1)[0], kernel="k"), "'k' is not a kernel name"),
])
def test_a_bad_file_is_named_and_its_last_good_version_serves(daemon, text, words):
    path = daemon.serve("k.json", "test/k", rows(1))
    path.write_text(text)
    write_table(daemon.site / "other.json", "test/other", rows(5))
    [error] = daemon.call("reload", probe=False)["load_errors"]
    assert error["message"].startswith(f"{path}: ") and words in error["message"]
    assert error["serving_last_good"] and words in daemon.log
    assert served(daemon) == 1
    assert daemon.lookup("Card", "test/other")["params"] == {"X": 5}
    daemon.serve("k.json", "test/k", rows(3))
    assert served(daemon) == 3


def test_a_file_that_never_loaded_hides_nothing(daemon):
    (daemon.site / "clblast").mkdir()
    (daemon.site / "clblast/Xdot.json").write_text("{")
    [error] = daemon.call("reload")["load_errors"]
    assert not error["serving_last_good"]
    assert daemon.lookup("Tonga", "xdot")["match"] == "device"


def test_a_file_as_windows_saves_it(daemon):
    text = json.dumps({**GOOD, "comment": "ours"}, indent="\t").replace("\n", "\r\n")
    (daemon.site / "K.JSON").write_bytes(text.encode("utf-8-sig"))
    assert daemon.call("reload")["load_errors"] == [] and served(daemon) == 1


def test_things_that_are_not_tables(daemon):
    for ignored in ["notes.txt", "k.json~", ".k.json.swp", ".#k.json"]:
        (daemon.site / ignored).write_text("{")
    os.mkfifo(daemon.site / "fifo.json")
    (daemon.site / "dangling.json").symlink_to("nowhere")
    (daemon.site / "loop").symlink_to(".")
    with open(daemon.site / "huge.json", "w") as huge:
        huge.truncate(2**26 + 1)
    errors = {error["message"].split(": ")[1] for error in daemon.call("reload")["load_errors"]}
    assert errors == {"not a regular file", "No such file or directory", "larger than the limit of 64 MiB",
                      "Too many levels of symbolic links"}


def test_a_file_name_that_is_not_text(daemon):
    write_table(daemon.site / os.fsdecode(b"caf\xe9.json"), "test/k", rows(1))
    daemon.call("reload")
    assert daemon.lookup("Card", "test/k", explain=True)["source"].endswith("caf?.json")


def test_lookups_never_see_a_mixed_state(daemon):
    def publish(version):
        daemon.serve("k.json", "test/k", [{"device": f"Card {n}", "params": {"X": version}} for n in range(2000)])

    publish(0)
    reloader = threading.Thread(target=lambda: [publish(version) for version in range(1, 11)])
    reloader.start()
    seen = []
    with daemon.connect() as client:
        while not seen or reloader.is_alive():
            seen += [client.call("lookup", device=f"Card {n}", kernel="k")["params"]["X"] for n in (1999, 0)]
    assert seen == sorted(seen)
    assert daemon.lookup("Card 5", "k")["params"] == {"X": 10}
