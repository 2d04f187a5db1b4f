"""What the daemon has acknowledged is not lost, or left out, while its disk is full."""

import json
import resource

import pytest
from autotuner import ALICE, DEVICE, call, submit
from harness import wait_for
from usage import dots, record


def limit_files(daemon, size):
    resource.prlimit(daemon.process.pid, resource.RLIMIT_FSIZE, (size, resource.RLIM_INFINITY))


def test_holds_and_releases_are_kept_on_a_full_disk(small_disk, start):
    daemon = start(state=small_disk)
    for name in "first", "second":
        daemon.call("hold", name=name)
    daemon.call("usage")
    with pytest.raises(OSError, match="No space"):
        (small_disk / "filler").write_bytes(bytes(1 << 20))
    daemon.call("hold", name="third")
    assert list(daemon.restart().call("status")["holds"]) == ["first", "second", "third"]
    daemon.call("release", name="second")
    assert list(daemon.restart().call("status")["holds"]) == ["first", "third"]


def test_holds_that_could_not_be_written_are_written_later(daemon):
    daemon.call("hold", name="first")
    daemon.call("usage")
    limit_files(daemon, 0)
    daemon.call("hold", name="second")
    daemon.call("usage")
    limit_files(daemon, resource.RLIM_INFINITY)
    assert list(daemon.restart().call("status")["holds"]) == ["first", "second"]


def test_records_that_are_not_saved_yet_are_listed_and_exported(daemon):
    def keys(user=None, **arguments):
        listed = call(daemon, user, "records", **arguments)["records"]
        return [each["record"]["key"]["K"] for each in listed]

    for k in 1, 2:
        submit(daemon, key={"K": k})
    assert keys() == [1, 2]
    limit_files(daemon, 4096)
    for k in 3, 4:
        submit(daemon, key={"K": k})
    submit(daemon, ALICE, key={"K": 5}, device="Other")
    wait_for(lambda: "error" in daemon.call("status")["state"])
    daemon.refusal("forget", key={"K": 1})
    exported = json.loads(daemon.ctl("export").stdout)["triton"]["records"]
    assert sorted(each["key"]["K"] for each in exported) == [2, 3, 4]
    assert (keys(), keys(ALICE), keys(device=DEVICE)) == ([2, 3, 4, 5], [5], [2, 3, 4])
    after = daemon.call("records", limit=2)["next"]
    assert keys(after=after) == [4, 5]

    record(daemon, *dots([7]))
    assert "not saved yet" in daemon.ctl("usage").stderr
    limit_files(daemon, resource.RLIM_INFINITY)
    daemon.call("status", usage=True)
    assert "ask again" in daemon.refusal("records", after=after).message
    assert keys() == [2, 3, 4, 5]
