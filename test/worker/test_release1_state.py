"""A state.db that release 1 wrote, with today's daemon."""

import resource

import pytest
import release1
from harness import BUILD, write_table


@pytest.fixture
def old(start, tmp_path):
    """Release 1's daemon, with pins, a removal, verdicts, a search and its winner."""
    try:
        release1.build()
    except release1.Unavailable as reason:
        pytest.skip(str(reason))
    rows = [{"params": {"waste": 1000, "wgs": 64, "unused": 0}}]
    write_table(tmp_path / "tables/busy.json", "test/busy", rows)
    daemon = start(
        program=release1.BUILD / "paramd",
        tables=[release1.SOURCE / "tables/data", tmp_path / "tables"],
        kernels=[release1.SOURCE / "test/kernels"],
        devices=True,
    )
    for device, size in [("Tonga", 128), ("Tonga", 256), ("Tahiti", 64), ("sm_90", 512)]:
        daemon.call("pin", device=device, kernel="xdot", params={"WGS1": size})
    daemon.call("unpin", device="Tahiti", kernel="xdot")
    daemon.call("verify", device=0, kernel="planted", params={"fault": 1, "wgs": 32})
    assert daemon.call("tune", device=0, kernel="busy", budget=120)["improved"]
    return daemon


def contents(daemon):
    status = daemon.call("status")
    asked = [("Tonga", "xdot"), ("Tahiti", "xdot"), ("H100", "xdot"), (0, "busy")]
    answers = [daemon.lookup(*each) for each in asked]
    return {
        "counts": [status[name] for name in ["pins", "winners", "verdicts"]],
        "answers": [(each["params"], each["origin"]) for each in answers],
        "history": daemon.call("history"),
        "trials": daemon.call("trials", job=2),
        "export": daemon.call("export"),
    }


def switch(daemon, build):
    daemon.stop()
    daemon.command[0] = build / "paramd"
    return daemon.start()


def test_an_upgrade_loses_nothing(old):
    before = contents(old)
    assert before["counts"][:2] == [2, 1] and before["trials"]["trials"]

    # While the disk has no room to convert the file, its pins are served all the same.
    size = (old.state / "state.db").stat().st_size
    limit = (size, resource.RLIM_INFINITY)
    old.popen["preexec_fn"] = lambda: resource.setrlimit(resource.RLIMIT_FSIZE, limit)
    new = switch(old, BUILD)
    assert "older format" in new.call("status")["state"]["error"]
    assert new.lookup("Tonga", "xdot")["origin"] == "pinned"
    del new.popen["preexec_fn"]

    assert contents(new.restart()) == contents(new.restart()) == before
    assert new.call("revert", entry=1)["id"] == 7
    assert new.call("verify", device=0, kernel="busy")["job"] == 3
    assert new.lookup("Tonga", "xdot")["params"]["WGS1"] == 128


def test_an_old_search_is_listed_and_reported(old):
    count = len(old.call("trials", job=2)["trials"])
    new = switch(old, BUILD)
    history, page = new.ctl("history"), new.ctl("report")
    t4 = new.ctl("export", "--format", "t4")
    assert history.stderr == page.stderr == t4.stderr == ""
    assert "improved" in history.stdout and "<th>after" in page.stdout
    assert page.stdout.count('<circle class="trial"') == t4.stdout.count('"correct"') == count
