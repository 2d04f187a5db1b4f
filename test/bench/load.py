#!/usr/bin/python3
"""Usage: load.py DIR

What a folder of imported tables costs the daemon, as it is and with ten times the rows in each
file: the time to its first answer, its memory, and its processor time for a device lookup."""
import json
import re
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

sys.dont_write_bytecode = True
sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "support"))
from harness import SHIPPED, Client, Daemon, request  # noqa: E402

ROUNDS = 15
BATCH, BATCHES = 100, 100
QUESTION = {"kernel": "Xgemm", "device": "NVIDIA GeForce RTX 4090"}


def variant(row: dict, copy: int) -> dict:
    """The row for another shape if it has one, else for another device."""
    if copy == 0:
        return row
    if "shape" in row:
        return {**row, "shape": {axis: size + copy for axis, size in row["shape"].items()}}
    return {**row, "device": f"Mark {copy} {row.get('device', row.get('arch', ''))}"}


def multiply(source: Path, target: Path, times: int) -> Path:
    for path in source.rglob("*.json"):
        document = json.loads(path.read_text())
        for table in document["tables"]:
            table["rows"] = [variant(row, copy) for copy in range(times) for row in table["rows"]]
        copied = target / path.relative_to(source)
        copied.parent.mkdir(parents=True, exist_ok=True)
        copied.write_text(json.dumps(document))
    return target


def start(daemon: Daemon) -> Client:
    """Daemon.start polls too slowly to be timed."""
    daemon.process = subprocess.Popen(daemon.command, env=daemon.env, stderr=subprocess.DEVNULL)
    while daemon.process.poll() is None:
        try:
            return daemon.connect()
        except (FileNotFoundError, ConnectionRefusedError):
            time.sleep(0.001)
    sys.exit("paramd did not start")


def megabytes(pid: int, field: str) -> float:
    return int(re.search(rf"{field}:\s*(\d+)", Path(f"/proc/{pid}/status").read_text())[1]) * 1024e-6


def processor_seconds(pid: int) -> float:
    return sum(int(path.read_text().split()[0]) for path in Path(f"/proc/{pid}/task").glob("*/schedstat")) / 1e9


def lookup_microseconds(pid: int, client: Client) -> float:
    """On the daemon's own clock, since a Python client is the slower of the two. Each request
    differs, so that the daemon resolves it and does not just repeat an answer."""
    before = processor_seconds(pid)
    for batch in range(BATCHES):
        client.socket.sendall(b"".join(request("lookup", **QUESTION, shape={"m": 1 + batch, "n": 1 + n})
                                       for n in range(BATCH)))
        for _ in range(BATCH):
            client.reply()
    return (processor_seconds(pid) - before) * 1e6 / (BATCH * BATCHES)


def measure(folder: Path, tables: Path) -> dict[str, float]:
    daemon = Daemon(folder, tables=[SHIPPED, tables])
    began = time.perf_counter()
    try:
        with start(daemon) as client:
            client.call("lookup", **QUESTION)
            seconds, pid = time.perf_counter() - began, daemon.process.pid
            return {"rows": client.call("status")["rows"], "first answer, ms": seconds * 1000,
                    "of that, CPU ms": processor_seconds(pid) * 1000,
                    "held, MB": megabytes(pid, "VmRSS"), "peak, MB": megabytes(pid, "VmHWM"),
                    "lookup, µs": lookup_microseconds(pid, client)}
    finally:
        daemon.stop()
        daemon.socket_folder.cleanup()


def main() -> None:
    if len(sys.argv) != 2 or not Path(sys.argv[1]).is_dir():
        sys.exit(__doc__)
    with tempfile.TemporaryDirectory() as name:
        scratch, imported = Path(name), Path(sys.argv[1])
        sizes = [imported, multiply(imported, scratch / "tenfold", 10)]
        rounds = [[measure(scratch / "daemon", tables) for tables in sizes] for _ in range(ROUNDS)]
    print(f"{f'median of {ROUNDS}':18}{'as given':>10}{'tenfold':>10}{'ratio':>8}")
    for figure in rounds[0][0]:
        one, ten = (statistics.median(each[size][figure] for each in rounds) for size in (0, 1))
        digits = 0 if one >= 50 else 2
        print(f"{figure:18}{one:10.{digits}f}{ten:10.{digits}f}{ten / one:8.2f}")


if __name__ == "__main__":
    main()
