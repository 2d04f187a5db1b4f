"""A state.db that release 2 wrote, with today's daemon. release2/write.py tells how it was made."""

import json
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest
from autotuner import ALICE, DEVICE, KERNEL, ask, call, chosen
from database import downgrade_recipe, opened
from hardware import CPU
from harness import ROOT

FIXTURE = Path(__file__).with_name("release2")
ANSWERS = json.loads((FIXTURE / "answers.json").read_text())
POCL = {
    "name": "PoCL CPU",
    "vendor": "AMD",
    "type": CPU,
    "driver": "3.1+debian",
    "work_group": 4096,
}


def restore(path):
    with closing(sqlite3.connect(path)) as database:
        database.executescript((FIXTURE / "state.sql").read_text())
        return list(database.iterdump())


@pytest.fixture
def upgraded(with_hardware, tmp_path):
    (tmp_path / "daemon0/state").mkdir(parents=True)
    restore(tmp_path / "daemon0/state/state.db")
    kernels = ["--kernels", ROOT / "test/support/kernels/planted.json"]
    return with_hardware(*kernels, opencl=[POCL])


def without_new_fields(now, before):
    if isinstance(now, dict) and isinstance(before, dict):
        return {name: without_new_fields(now[name], before[name]) for name in now if name in before}
    if isinstance(now, list) and isinstance(before, list) and len(now) == len(before):
        return [without_new_fields(*pair) for pair in zip(now, before)]
    return now


def test_it_is_served_as_release_2_served_it(upgraded):
    status = upgraded.call("status")
    assert [status[name] for name in ["pins", "winners", "verdicts"]] == [2, 2, 3]
    assert "error" not in status["state"] and status["load_errors"] == []
    assert "skipped" not in upgraded.log
    upgraded.restart().call("devices")
    for title, (user, method, arguments, before) in ANSWERS.items():
        now = call(upgraded, user, method, **arguments)
        assert without_new_fields(now, before) == before, title


def test_its_search_is_listed_and_reported(upgraded):
    history, page = upgraded.ctl("history"), upgraded.ctl("report")
    t4 = upgraded.ctl("export", "--format", "t4")
    assert history.stderr == page.stderr == t4.stderr == ""
    assert " times" in history.stdout and "Gain over the library" in page.stdout
    assert len(json.loads(t4.stdout)["results"]) == len(upgraded.call("trials", job=2)["trials"])


def test_its_usage_is_sorted_by_library(upgraded):
    usage = upgraded.call("status", usage=True)["usage"]
    libraries = [each["library"] for each in upgraded.call("usage")["calls"]]
    assert libraries == ["triton", "triton", "clblast", "clblast"]
    assert (usage["calls"], usage["saved_seconds"]) == (940, 0.225), "Triton's rows are left out"


def test_its_rules_and_entries_can_be_changed(upgraded):
    assert upgraded.call("unban", device=DEVICE, kernel=KERNEL, params={"BLOCK": 128})["removed"]
    assert ask(upgraded, ALICE) == chosen(3)
    assert upgraded.call("revert", entry=1)["id"] == 8
    assert upgraded.lookup("Tonga", "xdot")["params"]["WGS1"] == 128


def test_the_way_back_gives_the_same_database(upgraded, tmp_path):
    upgraded.call("ban", device="Tonga", kernel="xdot", params={"WGS1": 32})
    with opened(upgraded) as database:
        database.executescript(downgrade_recipe())
        assert list(database.iterdump()) == restore(tmp_path / "original.db")
