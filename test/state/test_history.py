"""The history and the trials: filters, pages, limits, pruning, and winners with evidence."""

import json
import time

import pytest
from database import add_entries, add_search, opened, pin_row

PIN = {"device": "Tonga", "kernel": "xdot", "params": {"WGS1": 512}}
DAY = 24 * 3600


def pages(daemon, method, field, **arguments):
    found, after = [], None
    while True:
        page = daemon.call(method, after=after, **arguments)
        found.append(page[field])
        if (after := page["next"]) is None:
            return found


def test_pages_add_up_to_the_whole_list(daemon):
    with opened(daemon) as database:
        add_entries(database, [pin_row("Tonga"), pin_row("Tahiti")] * 5)
        for job in range(1, 6):
            add_search(database, job, 7, device="Tahiti" if job == 3 else "Tonga")
    whole = daemon.call("history", device="TONGA")
    assert [entry["id"] for entry in whole["entries"]] == [1, 3, 5, 7, 9]
    assert [run["job"] for run in whole["runs"]] == [5, 4, 2, 1]
    entries, runs, trials = whole["entries"], whole["runs"], daemon.call("trials", job=2)["trials"]
    paged = pages(daemon, "history", "entries", device="tonga", limit=2)
    assert paged == [entries[:2], entries[2:4], entries[4:]]
    assert pages(daemon, "runs", "runs", device="tonga", limit=2) == [runs[:2], runs[2:]]
    assert pages(daemon, "trials", "trials", job=2, limit=4) == [trials[:4], trials[4:]]
    assert len(trials) == 7 and daemon.call("runs", job=4)["runs"] == [runs[1]]
    for other in [{"kernel": "xaxpy"}, {"precision": "double"}, {"device": "sm_90"}]:
        assert daemon.call("history", **other) == {"entries": [], "runs": []}
    for bad in [{"limit": 0}, {"after": -1}]:
        assert daemon.refusal("history", **bad).code == "bad_request"


def test_paramctl_follows_the_pages(daemon):
    with opened(daemon) as database:
        add_entries(database, [pin_row()] * 4500)
        add_search(database, 1, 4500)
    assert daemon.ctl_json("history") == [daemon.call("history")]
    assert len(daemon.ctl("history").stdout.splitlines()) == 1 + 4500 + 1 + 2
    results = json.loads(daemon.ctl("export", "--format", "t4").stdout)["results"]
    assert [each["configuration"]["WGS1"] for each in results] == list(range(4500))
    assert len(daemon.ctl_json("report")[0]["trials"]) == 4500


def test_t4_gives_each_verdict_its_word(daemon):
    words = {
        "passed": "correct",
        "wrong": "correctness",
        "invalid": "constraints",
        "build_failed": "compile",
        "crashed": "runtime",
        "timeout": "timeout",
    }
    with opened(daemon) as database:
        add_search(database, 1, len(words))
        database.executemany(
            "UPDATE trials SET trial = json_set(trial, '$.verdict', ?) WHERE rowid = ?",
            [(verdict, i + 1) for i, verdict in enumerate(words)],
        )
    results = json.loads(daemon.ctl("export", "--format", "t4").stdout)["results"]
    assert [each["invalidity"] for each in results] == list(words.values())
    assert [(each["correctness"], len(each["measurements"])) for each in results] == [
        (1, 2),
        *[(0, 0)] * 5,
    ]


def test_a_list_too_long_for_one_reply_is_refused_and_can_be_paged(daemon):
    with opened(daemon) as database:
        add_entries(database, [{**pin_row(), "about": {"source": "x" * 100_000}}] * 200)
    refused = daemon.refusal("history")
    assert refused.code == "busy" and "'limit'" in refused.message
    assert sum(map(len, pages(daemon, "history", "entries", limit=1000))) == 200


def test_the_oldest_history_goes_unless_it_is_active(daemon):
    daemon.call("pin", **{**PIN, "device": "Tahiti"})
    with opened(daemon) as database:
        add_entries(database, [pin_row()] * 3)
        database.execute("UPDATE choices SET id = 250002 WHERE id = 4")
    daemon.call("pin", **PIN)
    assert [entry["id"] for entry in daemon.call("history")["entries"]] == [1, 250002, 250003]


def test_the_oldest_searches_and_trials_go(start, scripted_worker):
    daemon = start(program=scripted_worker)
    with opened(daemon) as database:
        for job in range(1, 10_001):
            add_search(database, job, 2 if job in (1, 2, 10_000) else 0)
        database.execute("UPDATE trials SET rowid = 1000002 WHERE rowid = 6")
    with daemon.connect() as tuner:
        tuner.send("tune", device=0, kernel="xdot", budget=600, progress=True)
        while tuner.receive()[2][0]["event"] != "trial":
            pass
    assert daemon.refusal("trials", job=1).code == "not_found"
    assert len(daemon.call("trials", job=2)["trials"]) < 2
    assert daemon.call("trials", job=10_000)["trials"] != []


def test_the_oldest_passes_go_before_any_failure(start, scripted_worker):
    daemon = start(program=scripted_worker)
    with opened(daemon) as database:
        database.executemany(
            "INSERT INTO verdicts (device, driver, kernel, precision, params, runner, backend,"
            " version, asked_shape, verdict, detail, time)"
            " VALUES ('Card', '1', 'clblast/Xdot', 'single', ?, 'builtin',"
            " 'opencl', '', '', ?, NULL, ?)",
            ((json.dumps({"WGS1": i}), "passed" if i else "wrong", i) for i in range(10_000)),
        )
    daemon.call("verify", device=0, kernel="xdot")
    assert daemon.call("status")["verdicts"] == 9001
    assert daemon.lookup(0, "xdot")["verified"] == "passed"
    with opened(daemon) as database:
        oldest = database.execute("SELECT time FROM verdicts ORDER BY time LIMIT 2").fetchall()
    assert oldest == [(0,), (1001,)]


def test_prune_removes_what_is_old_and_inactive(daemon):
    long_ago = int(time.time()) - 10 * DAY
    daemon.call("pin", **PIN)
    for program in ["old", "new"]:
        daemon.call("record", program=program, device="X", calls=[{"call": "dot s 9", "count": 1}])
    with opened(daemon) as database:
        database.execute("UPDATE choices SET time = ?", [long_ago])
        database.execute("UPDATE usage SET last_seen = ? WHERE program = 'old'", [long_ago])
        add_entries(database, [pin_row()])
        add_entries(database, [pin_row()] * 2000, when=long_ago)
        add_search(database, 1, 3)
        add_search(database, 2, 5, when=long_ago)
    size = (daemon.state / "state.db").stat().st_size
    assert set(daemon.ctl_json("prune", "--older-than", 11)[0].values()) == {0}
    removed = daemon.ctl_json("prune", "--older-than", 9.5)
    assert removed == [{"entries": 2000, "runs": 1, "trials": 5, "usage": 1, "records": 0}]
    assert (daemon.state / "state.db").stat().st_size < size / 2

    history = daemon.restart().call("history")
    assert [entry["id"] for entry in history["entries"]] == [1, 2]
    assert [run["job"] for run in history["runs"]] == [1]
    assert [each["program"] for each in daemon.ctl_json("usage")] == ["new"]
    assert daemon.lookup("Tonga", "xdot")["origin"] == "pinned"
    # Numbers are never given out twice.
    assert daemon.call("status")["state"]["last_job"] == 2
    assert daemon.call("pin", **PIN)["id"] == 2003
    assert "entries: 2, searches: 1, trials: 3" in daemon.ctl("prune", "--older-than", 0).stdout


@pytest.mark.parametrize("days", [None, "", "-1", "3 weeks", "nan", "inf"])
def test_prune_needs_an_age(daemon, days):
    words = [] if days is None else [f"--older-than={days}"]
    assert "--older-than" in daemon.ctl("prune", *words, status=2).stderr


def winner(wgs=64, vw=1, version="1.5.3", gain=1.5, companions=None):
    calls = {"axpy s 1000": [gain, 0.1], "axpy s 9": [0.5, 0.01]}
    evidence = {"version": version, "calls": calls, **({"with": companions} if companions else {})}
    params = {"VW": vw, "WGS": wgs, "WPT": 1}
    return {"precision": "single", "device": "Card", "params": params, "evidence": evidence}


def store_winners(daemon, rows):
    """A revert stores its row just as the end of a search does."""
    with opened(daemon) as database:
        add_entries(database, rows, "tune", "tuned", "clblast/Xaxpy")
    return [daemon.call("revert", entry=number + 1)["id"] for number in range(len(rows))]


def active_ids(daemon):
    return [entry["id"] for entry in daemon.call("history")["entries"] if entry["active"]]


def test_winners_with_evidence_stand_side_by_side(daemon):
    companions = {"clblast/Xdot": {"WGS1": 32, "WGS2": 32}}
    rows = [winner(), winner(version="1.6.3"), winner(companions=companions), winner(128)]
    rows.append(winner(gain=2.5))  # the same slot as the first
    ids = store_winners(daemon, rows)
    assert active_ids(daemon) == active_ids(daemon.restart()) == ids[1:]
    assert daemon.call("export")["tables"] == [{"kernel": "clblast/Xaxpy", "rows": rows[1:]}]
    assert daemon.lookup("Card", "xaxpy")["params"]["WGS"] == 64, "the newest answers"
    summary = daemon.call("history")["entries"][-1]["evidence"]
    assert summary == {"version": "1.5.3", "calls": 2, "won": 1, "lost": 1}
    assert "(won 1 and lost 1 of 2 calls)" in daemon.ctl("history").stdout

    assert "Also removed 3 other winners" in daemon.ctl("unpin", "Card", "xaxpy", "--winner").stdout
    assert active_ids(daemon) == active_ids(daemon.restart()) == []
    assert daemon.lookup("Card", "xaxpy")["origin"] == "table"
    daemon.ctl("revert", ids[3])
    assert daemon.call("export")["tables"][0]["rows"] == [rows[3]]


def test_of_33_winners_the_one_that_gains_least_goes(daemon):
    rows = [winner() for _ in range(33)]
    for i, row in enumerate(rows):
        row["params"] = {**row["params"], "WGS": 32 * (i + 1)}
        row["evidence"]["calls"] = {f"axpy s {i + 1}": [1.5, 1]}
    rows[7]["evidence"]["calls"] = {"axpy s 1": [1.4, 1]}
    ids = store_winners(daemon, rows)
    assert active_ids(daemon) == ids[:7] + ids[8:]
    assert f"retiring entry {ids[7]}" in daemon.log


def test_a_device_keeps_its_newest_32_winners(daemon):
    rows = [{**winner(), "device": "Other"}] + [winner(version=f"1.{i}") for i in range(34)]
    ids = store_winners(daemon, rows)
    assert active_ids(daemon) == active_ids(daemon.restart()) == ids[:1] + ids[3:]
    assert daemon.call("status")["winners"] == 33


def test_a_variant_that_failed_a_later_check_is_not_shown_as_passed(daemon):
    refuted = {"params": {"WGS2": 32, "WGS1": 1}, "verdict": "wrong", "seconds": 13}
    with opened(daemon) as database:
        add_search(database, 1, 3)
        database.execute("INSERT INTO trials VALUES (1, ?)", [json.dumps(refuted)])
    (search,) = daemon.ctl_json("report")
    verdicts = [(trial["params"]["WGS1"], trial["verdict"]) for trial in search["trials"]]
    assert verdicts == [(0, "passed"), (2, "passed"), (1, "wrong")]
    results = json.loads(daemon.ctl("export", "--format", "t4").stdout)["results"]
    assert [result["invalidity"] for result in results] == ["correct", "correct", "correctness"]
