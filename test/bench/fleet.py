"""Usage: fleet.py [NODES]

Empty daemons each fetch the same 100 MB from a fleet store at once, as a large job's start would.
Each has a program that asks for 200 entries in series. One daemon alone, and one that has the
entries already, are the peers.
"""

import multiprocessing
import random
import re
import sys
import tempfile
import time
from pathlib import Path

import cache_client as cache
from harness import Daemon, children
from stores import FolderStore, RedisStore, await_sent

ENTRIES, ENTRY_BYTES = 200, 500_000
COMPILE_SECONDS = 1.0  # what each entry says that it saves
CONTENT = random.randbytes(ENTRY_BYTES)


def program(daemon: Daemon, barrier, results) -> None:
    barrier.wait()
    began, served = time.monotonic(), 0
    for number in range(ENTRIES):
        with daemon.connect() as client:
            served += cache.get(client, str(number)) == CONTENT
    results.put((time.monotonic() - began, served))


def bytes_read(daemon: Daemon) -> int:
    texts = [Path(f"/proc/{pid}/io").read_text() for pid in children(daemon.process.pid)]
    return sum(int(text.split()[1]) for text in texts)


def traffic(store, daemons: list[Daemon]) -> tuple[float, float]:
    """The bytes that the store has given out, and the processor time of any server."""
    if isinstance(store, FolderStore):
        return sum(map(bytes_read, daemons)), 0
    info = dict(re.findall(r"(\w+):([\d.]+)\r", store.ask("INFO").decode()))
    seconds = float(info["used_cpu_sys"]) + float(info["used_cpu_user"])
    return int(info["total_net_output_bytes"]), seconds


def measure(label: str, store, daemons: list[Daemon]) -> None:
    for daemon in daemons:
        daemon.call("devices")  # so that the probe's process has gone
    barrier, results = multiprocessing.Barrier(len(daemons)), multiprocessing.Queue()
    before = traffic(store, daemons)
    for daemon in daemons:
        multiprocessing.Process(target=program, args=(daemon, barrier, results)).start()
    seconds, served = zip(*(results.get() for _ in daemons))
    size, busy = (new - old for new, old in zip(traffic(store, daemons), before))
    print(
        f"  {label}: the slowest took {max(seconds):.2f} s; {sum(served)} of"
        f" {ENTRIES * len(daemons)} entries were served; the store sent {size / 1e6:.0f} MB"
        + (f" in {busy:.2f} s of processor time" if busy else "")
    )


def compare(kind, count: int) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        store = kind(home := Path(scratch))
        daemons = [
            Daemon(home / str(n), *store.options, tables=[home / "none"]) for n in range(count + 2)
        ]
        try:
            first, alone, *crowd = [daemon.start() for daemon in daemons]
            with first.connect() as client:
                for number in range(ENTRIES):
                    assert not cache.put(client, str(number), CONTENT, seconds=COMPILE_SECONDS)
            await_sent(first)
            print(kind.__name__)
            measure("a node that has them", store, [first])
            measure("an empty node", store, [alone])
            measure(f"{count} empty nodes", store, crowd)
        finally:
            for daemon in daemons:
                daemon.stop()
            store.kill()


if __name__ == "__main__":
    for each in [RedisStore, FolderStore]:
        compare(each, int(sys.argv[1]) if sys.argv[1:] else 64)
