"""The daemon's side of the kernel cache."""

import os
import shutil
import subprocess
import time
from pathlib import Path

import cache_client as cache
import identities
import pytest
from harness import BUILD, Client, Refused, wait_for

BLOCKS_OF_64K = b"x" * 65000


def held(client, names):
    return "".join(name for name in names if cache.get(client, name))


def test_an_entry_is_served_whole_and_outlives_the_daemon(daemon):
    content = os.urandom(3 << 20)
    with daemon.connect() as client:
        assert cache.get(client, "key") is None
        assert cache.put(client, "key", b"old") is None
        assert cache.put(client, "key", content, seconds=1.5) is None
        assert cache.put(client, "../empty", b"") is None
    daemon.kill()
    with daemon.start().connect() as client:
        assert (cache.get(client, "key"), cache.get(client, "../empty")) == (content, b"")
        assert cache.get(client, "key", "helion") is None
    wait_for(lambda: cache.totals(daemon)["entries"] == 2)
    assert cache.totals(daemon) == {
        "library": "triton",
        "entries": 2,
        "bytes": (3 << 20) + 2 * 4096,
        "hits": 2,
        "misses": 0,
        "saved_seconds": 1.5,
    }
    assert daemon.ctl("cache").stdout.splitlines()[-2].split()[1:] == [
        *("triton", "2", "3.0", "MiB", "2", "0", "1.5", "s")
    ]
    metrics = daemon.ctl("status", "--format", "prometheus").stdout
    assert 'paramd_cache_hits_total{library="triton"} 2\n' in metrics
    assert {file.stat().st_mode & 0o77 for file in cache.files(daemon)} == {0}


DAMAGE = {
    "a flipped bit": lambda own, _: own[:-9] + bytes([own[-9] ^ 1]) + own[-8:],
    "another time": lambda own, _: own[:8] + b"\xff" * 8 + own[16:],
    "cut short": lambda own, _: own[:-1],
    "half a header": lambda own, _: own[:10],
    "empty": lambda *_: b"",
    "longer": lambda own, _: own + b"\0",
    "another entry": lambda _, other: other,
}


def test_a_damaged_entry_is_a_miss_and_can_be_stored_again(daemon):
    with daemon.connect() as client:
        cache.put(client, "other", b"other's code")
        (other,) = cache.files(daemon)
        for name, damage in DAMAGE.items():
            cache.put(client, "key", BLOCKS_OF_64K * 2)
            assert cache.get(client, "key"), name
            (own,) = set(cache.files(daemon)) - {other}
            own.write_bytes(damage(own.read_bytes(), other.read_bytes()))
            assert cache.get(client, "key") is None, name
            assert cache.files(daemon) == [other]
            assert cache.totals(daemon)["entries"] == 1
    assert daemon.log.count("a damaged entry") == len(DAMAGE)


def test_the_folder_can_be_deleted_at_any_time(daemon):
    with daemon.connect() as client:
        cache.put(client, "a", b"code")
        shutil.rmtree(daemon.state / "cache")
        cache.put(client, "b", b"code")
        assert cache.totals(daemon)["entries"] == 1
        assert held(client, "ab") == "b"


def test_an_unusable_folder_is_named_at_the_start_and_costs_only_the_cache(start):
    daemon = start("--cache", "/dev/null/cache")
    wait_for(lambda: "cannot use /dev/null/cache: Not a directory" in daemon.log)
    with daemon.connect() as client:
        assert cache.put(client, "key", b"code").code == "storage"
        assert cache.get(client, "key") is None


def test_the_least_recently_used_goes_first_also_after_a_restart(start):
    daemon = start("--cache-size", "256K")
    with daemon.connect() as client:
        for name in "abcd":
            cache.put(client, name, BLOCKS_OF_64K)
        cache.get(client, "a")
        cache.put(client, "e", BLOCKS_OF_64K)
        assert held(client, "b") == ""
        for name in "edac":
            time.sleep(0.02)  # a file's time is no finer than the kernel's tick
            assert held(client, name)
    stranger = cache.files(daemon)[0].with_name("notes.txt")
    stranger.touch()
    daemon.command[-1] = "128 KiB"
    daemon.restart()
    wait_for(lambda: len(cache.files(daemon)) == 3)
    with daemon.connect() as client:
        assert held(client, "abcde") == "ac"
    assert stranger.exists()
    wait_for(lambda: "evicted 2 entries" in daemon.log)


def test_a_flood_leaves_others_an_equal_share_until_they_have_long_gone(start, open_folder):
    daemon = start("--tenant", f"quiet={open_folder}/s", "--cache-size", "512K")
    with Client(open_folder / "s") as quiet, daemon.connect() as loud:
        for name in "abcdef":
            cache.put(quiet, name, BLOCKS_OF_64K)
        for name in "ghijklmnopqrstuvw":
            cache.put(loud, name, BLOCKS_OF_64K)
        assert (held(quiet, "abcdef"), held(loud, "stuvw")) == ("cdef", "tuvw")
    daemon.stop()
    for file in (daemon.state / "cache/tenant-quiet").iterdir():
        os.utime(file, (0, time.time() - 8 * 24 * 3600))
    daemon.start()
    wait_for(lambda: cache.totals(daemon)["entries"] == 8)
    with daemon.connect() as loud:
        for name in "ABCD":
            cache.put(loud, name, BLOCKS_OF_64K)
        assert held(loud, "tuvwABCD") == "tuvwABCD"


@pytest.mark.parametrize("size, largest", [("10G", 256 << 20), ("1m", 1 << 18)])
def test_an_entry_past_the_stated_size_is_refused_unread(start, size, largest):
    daemon = start("--cache-size", size)
    with daemon.connect() as client:
        # Reading the second would take hours.
        for length in (largest + 1, 1 << 46):
            assert f"takes at most {largest}" in cache.put(client, "key", length).message
    assert cache.files(daemon) == []


def test_a_large_entry_holds_up_only_its_owners_entries(start, open_folder):
    daemon = start("--tenant", f"big={open_folder}/s")
    with Client(open_folder / "s") as big, daemon.connect() as other:
        cache.put(big, "slow", b"code")
        # Opening a file waits until the holder of its lease gives it up.
        holder = subprocess.Popen(
            ["/usr/bin/python3", "-c", HOLD_LEASE, cache.files(daemon)[0]],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
        )
        with holder:
            assert holder.stdout.readline()
            big.send("cache_get", library="triton", name="slow")
            assert holder.stdout.readline(), "the daemon has begun to open it"
            assert cache.put(other, "key", b"code") is None
            assert held(other, ["key"])
            daemon.ctl("pin", "Tonga", "clblast/Xaxpy", "VW=1,WGS=64,WPT=1")
            assert daemon.lookup("Tonga", "clblast/Xaxpy")["params"]["WGS"] == 64
            assert cache.totals(daemon)["hits"] == 1
        assert big.reply()["found"]


HOLD_LEASE = """
import fcntl, os, signal, sys
signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGIO])
fcntl.fcntl(os.open(sys.argv[1], os.O_RDWR), fcntl.F_SETLEASE, fcntl.F_WRLCK)
os.write(1, b"\\n")
assert signal.sigtimedwait([signal.SIGIO], 60)
os.write(1, b"\\n")
sys.stdin.read()
"""


def test_the_cache_leaves_the_database_room_on_a_small_disk(start, small_disk):
    daemon = start(state=small_disk / "state")
    with daemon.connect() as client:
        assert [cache.put(client, str(i), BLOCKS_OF_64K) for i in range(40)] == [None] * 40
        assert held(client, ["0", "39"]) == "39"
        daemon.ctl("pin", "Tonga", "clblast/Xaxpy", "VW=1,WGS=64,WPT=1")
        assert "No space left" in cache.put(client, "key", 2 << 20).message
        assert cache.put(client, "key", b"code") is None
    assert daemon.ctl("health", status=None).stdout.count("state") == 0


def test_owners_never_get_each_others_entries(start, open_folder):
    daemon = start("--tenant", f"a={open_folder}/a", "--tenant", f"b={open_folder}/b")
    owners = [
        daemon.connect(),
        identities.connect(identities.user(64001), daemon.socket),
        identities.connect(identities.user(64002), daemon.socket),
        identities.connect(identities.container(), open_folder / "a"),
        identities.connect(identities.container(), open_folder / "b"),
    ]
    for i, client in enumerate(owners):
        assert cache.get(client, "key") is None
        assert cache.put(client, "key", b"%d" % i) is None
    for uid in (0, 0, 64001):
        with identities.connect(identities.container(uid), daemon.socket) as guest:
            assert "tenant's socket" in cache.put(guest, "key", b"planted").message
            for method, arguments in [("cache_get", KEY), ("cache_clear", {})]:
                with pytest.raises(Refused, match="denied"):
                    guest.call(method, **arguments)
            assert guest.call("cache")["users"] == []
    assert [cache.get(client, "key") for client in owners] == [b"0", b"1", b"2", b"3", b"4"]
    assert [each["user"] for each in owners[1].call("cache")["users"]] == [64001]
    assert owners[3].call("cache_clear") == {"entries": 1}
    assert [bool(cache.get(client, "key")) for client in owners] == [True, True, True, False, True]
    assert daemon.ctl("cache", "--clear").stdout == "Deleted 4 entries.\n"
    assert cache.files(daemon) == []
    for client in owners:
        client.close()


KEY = {"library": "triton", "name": "key"}


def test_code_is_shared_only_when_it_is_promoted_by_name(start, open_folder):
    daemon = start("--tenant", f"ci={open_folder}/s")
    with Client(open_folder / "s") as builder, daemon.connect() as reader:
        for name in "ab":
            cache.put(builder, name, b"reviewed")
        cache.put(reader, "b", b"own")
        daemon.ctl("promote", "tenant-ci", status=1)
        with pytest.raises(Refused, match="denied"):
            builder.call("cache_share", user="tenant-ci")
        assert held(reader, "a") == ""
        assert "2 entries of compiled code" in daemon.ctl("promote", "tenant-ci", "--code").stdout
        for name in "ac":
            cache.put(builder, name, b"later")
        assert [cache.get(reader, name) for name in "abc"] == [b"reviewed", b"own", None]
        assert daemon.ctl_json("demote", "tenant-ci") == [{"entries": 2}]
        assert (held(reader, "abc"), held(builder, "abc")) == ("b", "abc")
    assert "uid or tenant" in daemon.refusal("cache_share", user="../state").message


def test_nothing_is_served_while_delivery_or_the_cache_is_off(start):
    daemon = start()
    with daemon.connect() as client:
        cache.put(client, "key", b"code")
    (daemon.site / "off.json").write_text('{"format": 1, "delivery": "off", "tables": []}')
    daemon.call("reload", probe=False)
    assert "delivery is turned off" in daemon.refusal("cache_get", **KEY).message
    daemon.command += ["--cache-size", "0"]
    assert daemon.restart().refusal("cache_get", **KEY).message == "the kernel cache is off"
    assert daemon.ctl("cache").stdout == "The kernel cache is off.\n"


def test_bad_requests_are_refused_and_no_descriptor_is_kept(daemon):
    def descriptors():
        return len(list(Path(f"/proc/{daemon.process.pid}/fd").iterdir()))

    daemon.call("devices")
    with daemon.connect() as client:
        cache.put(client, "key", b"code")
        before = descriptors()
        assert "no draft" in daemon.refusal("cache_put", **KEY).message
        assert "'../x' is not" in cache.put(client, "key", b"", library="../x").message
        for seconds in (-1, float("nan"), float("inf")):
            assert "'seconds' must be" in cache.put(client, "key", b"", seconds=seconds).message
        for _ in range(50):
            client.send("cache_get", **KEY)
        wait_for(lambda: cache.totals(daemon)["hits"] == 50)
        errors = [client.receive()[2] for _ in range(50)]
        assert errors[0] is None and errors[-1]["code"] == "busy"
        for method, arguments in [("cache_draft", {}), ("cache_get", KEY)] * 20:
            with daemon.connect() as leaver:
                leaver.send(method, **arguments)
    wait_for(lambda: descriptors() < before)


@pytest.mark.parametrize("size", ["10", "", "G", "-1G", "1X", "1,5G", "1GiBs", "nanG", "1e30T"])
def test_a_bad_size_is_named(size):
    done = subprocess.run([BUILD / "paramd", "--cache-size", size], capture_output=True, text=True)
    assert done.returncode == 2
    assert f"expected a size such as 500M or 20G, not '{size}'" in done.stderr
