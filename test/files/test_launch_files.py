"""Launch records on their way to other nodes: export, import, merge and check."""

import itertools
import json
import re

import pytest
from autotuner import ask, chosen, load, submit
from harness import paramctl
from launcher import DEEP, KEYS, REQUEST, TIGHT, WIDE, outcome, report, sample, winners


def timed(setting, gain, worst=None, verdict="passed", samples=1):
    figures = {"samples": samples, "gain": gain, "worst": worst or gain}
    return {**outcome(setting, 1 / gain, verdict), **figures}


def write_export(path, *outcomes, samples=1, **fields):
    record = {**REQUEST, "key": KEYS["small"], "samples": samples, "own_ms": 1, **fields}
    records = [{**record, "outcomes": outcomes}]
    path.write_text(json.dumps({"format": 1, "tables": [], "triton": {"records": records}}))
    return path


def test_a_merged_export_gives_another_node_the_same_winners(start, tmp_path):
    first, second = start(), start()
    same_name = {"key": KEYS["small"], "source": REQUEST["source"]}
    submit(first, **same_name)
    sample(first, outcome(WIDE, 0.5))
    sample(first, outcome(WIDE, 2), outcome(TIGHT, verdict="crashed"), band="large")
    first.ctl("export", "--output", tmp_path / "export.json")
    paramctl("check", tmp_path / "export.json")
    load(second, paramctl("merge", tmp_path / "export.json").stdout)
    assert winners(second) == {"small": WIDE}
    assert report(second, candidates=[TIGHT, WIDE])["forbidden"] == [TIGHT]
    assert ask(second, **same_name) == chosen(2, "table")


def test_a_merge_drops_no_loss_wrong_or_crash_in_any_order(daemon, tmp_path):
    slim = {"num_warps": 2, "num_stages": 3}
    gains = (WIDE, 4), (DEEP, 3), (TIGHT, 2), (slim, 1.5)
    files = [
        write_export(tmp_path / "a.json", *(timed(*each, samples=2) for each in gains), samples=2),
        write_export(
            tmp_path / "b.json", timed(WIDE, 0.9), timed(DEEP, 3, verdict="wrong"), time=9
        ),
        write_export(tmp_path / "c.json", outcome(TIGHT, verdict="crashed"), samples=0, time=10),
    ]
    merges = [paramctl("merge", *order) for order in itertools.permutations(files)]
    assert len({each.stdout for each in merges}) == 1
    assert "kept    num_stages=3,num_warps=2" in merges[0].stderr
    (tmp_path / "merged.json").write_text(merges[0].stdout)
    assert paramctl("merge", tmp_path / "merged.json", *files).stdout == merges[0].stdout
    load(daemon, merges[0].stdout)
    assert winners(daemon) == {"small": slim}


def test_a_full_record_keeps_what_counts_against_settings(tmp_path):
    many = [outcome({**WIDE, "maxnreg": limit}) for limit in range(1024)]
    full = write_export(tmp_path / "a.json", *many, samples=2)
    done = paramctl("merge", full, write_export(tmp_path / "b.json", timed(DEEP, 0.5)))
    kept = json.loads(done.stdout)["triton"]["records"][0]["outcomes"]
    assert len(kept) == 1024 and DEEP in [each["setting"] for each in kept]
    assert "left out 1 config" in done.stderr


def test_an_import_keeps_an_earlier_loss(tmp_path):
    into = tmp_path / "imported"
    into.mkdir()
    for gain in 0.5, 2:
        paramctl("import", "--into", into, write_export(tmp_path / "a.json", timed(WIDE, gain)))
    stored = json.loads((into / "10-exports/triton.json").read_text())
    assert stored["triton"]["records"][0]["outcomes"] == [timed(WIDE, 2, worst=0.5)]


def test_a_distrusted_file_chooses_nothing_but_its_losses_hold(daemon, tmp_path):
    path = write_export(tmp_path / "a.json", timed(WIDE, 0.9), timed(TIGHT, 3))
    load(daemon, json.dumps({**json.loads(path.read_text()), "delivery": "verified"}))
    assert winners(daemon) == {}
    assert sample(daemon, outcome(WIDE, 0.5), outcome(DEEP, 0.8))["winner"] == DEEP


@pytest.mark.parametrize(
    ("item", "cause"),
    [
        (timed(WIDE, 2, samples=2), "samples: expected 0 to 1"),
        ({**outcome(WIDE, 1), "samples": 1}, 'it needs "ms", "gain" and "worst"'),
        (timed(WIDE, 2, worst=-1), "worst: expected"),
    ],
)
def test_check_names_what_is_wrong_with_a_record(tmp_path, item, cause):
    done = paramctl("check", write_export(tmp_path / "a.json", item), status=1)
    assert re.search(f"record 1: outcomes: item 1: .*{cause}", done.stdout + done.stderr)
