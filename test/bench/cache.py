"""Times a hit in the kernel cache through libparamd, with few entries and with many.

Two daemons run at once and take turns, and the peer is a plain read of the same bytes in a folder.
"""

import ctypes
import os
import random
import statistics
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
sys.path[:0] = [str(ROOT / "test/support"), str(ROOT / "client/python")]
from harness import BUILD, Daemon, wait_for  # noqa: E402
from paramd import Client  # noqa: E402
from paramd.library import CacheEntry, load  # noqa: E402

COUNTS = [1000, 100_000]
CONTENT = os.urandom(4000)
ROUNDS, HITS = 21, 500


def entry(number: int) -> object:
    return ctypes.byref(CacheEntry(b"triton", b"%d" % number))


def read(descriptor: int) -> None:
    assert os.read(descriptor, 2 * len(CONTENT)) == CONTENT
    os.close(descriptor)


def peak_mb(daemon: Daemon) -> float:
    status = Path(f"/proc/{daemon.process.pid}/status").read_text()
    return int(status.split("VmHWM:")[1].split()[0]) / 1000


def filled(daemon: Daemon, count: int) -> Callable[[], None]:
    """Gives a function that makes one hit."""
    client = Client(daemon.socket)
    for number in range(count):
        assert load().paramd_cache_put(client.handle, entry(number), CONTENT, len(CONTENT)) == 0
    print(f"{count} entries: {peak_mb(daemon):.0f} MB after storing them", end="")
    daemon.restart()
    wait_for(lambda: daemon.call("cache")["libraries"][0]["entries"] == count)
    print(f", {peak_mb(daemon):.0f} MB after a restart")
    return lambda: read(load().paramd_cache_get(client.handle, entry(random.randrange(count))))


def microseconds(hit: Callable[[], None]) -> float:
    began = time.perf_counter()
    for _ in range(HITS):
        hit()
    return (time.perf_counter() - began) / HITS * 1e6


def compare(folder: Path, daemons: list[Daemon]) -> None:
    (folder / "plain").write_bytes(CONTENT)
    hits = {f"{count} entries": filled(each, count) for each, count in zip(daemons, COUNTS)}
    hits["a file in a folder"] = lambda: read(os.open(folder / "plain", os.O_RDONLY))
    rounds = [[microseconds(hit) for hit in hits.values()] for _ in range(ROUNDS)]
    for name, times in zip(hits, zip(*rounds)):
        print(f"a hit with {name}: {statistics.median(times):.0f} us")


if __name__ == "__main__":
    os.environ["PARAMD_LIBRARY"] = str(BUILD / "libparamd.so.1")
    with tempfile.TemporaryDirectory() as scratch:
        started = [Daemon(Path(scratch, str(count))).start() for count in COUNTS]
        try:
            compare(Path(scratch), started)
        finally:
            for daemon in started:
                daemon.stop()
