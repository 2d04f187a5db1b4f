"""Usage: run.py [speed] [beside] [reload] [soak]. How fast paramd serves, beside its peers in the same run."""
import contextlib
import json
import os
import random
import shutil
import socket
import struct
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Iterator
from pathlib import Path
from statistics import median, quantiles

sys.path.insert(0, str(Path(__file__).resolve().parents[2] / "support"))
import msgpack  # noqa: E402
from harness import BUILD, SHIPPED, Daemon, request, wait_for, write_table  # noqa: E402

PROGRAMS = BUILD / "test/bench/serving"
KEYS, ROUNDS = 4096, 21
MORE_KEYS_THAN_REMEMBERED = 32768
Exchange = tuple[bytes, int]  # a request, and the size of its reply


def run_json(*command: object) -> dict:
    return json.loads(subprocess.check_output(list(map(str, command))))


def varied_lookups(count: int) -> list[dict]:
    """All differ. Four in five are by a device's name; the rest are by shape, and each scans 77 rows."""
    dice = random.Random(1)
    tables = {name: json.loads((SHIPPED / f"clblast/{name}.json").read_text())["tables"][0]
              for name in ["Xaxpy", "Xdot", "XgemvFast"]}
    devices = sorted({row["device"] for table in tables.values() for row in table["rows"] if "device" in row})

    def one(size: int) -> dict:
        if dice.random() < 0.2:
            return {"kernel": "libceed/dgrad_n", "device": "A100",
                    "shape": {"m": dice.randint(1, 36), "n": size, "k": dice.randint(1, 36)}}
        return {"kernel": f"clblast/{dice.choice(list(tables))}", "device": dice.choice(devices), "shape": {"n": size},
                "precision": dice.choice(["single", "double", "complex-single", "complex-double"])}

    return [one(size) for size in dice.sample(range(1, 10**6), count)]


def write_script(path: Path, exchanges: list[Exchange]) -> Path:
    path.write_bytes(b"".join(struct.pack("=II", len(sent), size) + sent for sent, size in exchanges))
    return path


def record_replies(daemon: Daemon, count: int) -> list[tuple[bytes, bytes]]:
    with daemon.connect() as client:
        return [(request("lookup", **ask), msgpack.packb([1, 1, None, client.call("lookup", **ask)]))
                for ask in varied_lookups(count)]


@contextlib.contextmanager
def server(path: Path, *command: object) -> Iterator[None]:
    with subprocess.Popen(list(map(str, command)), stdout=subprocess.DEVNULL) as process:
        try:
            wait_for(path.exists)
            yield
        finally:
            process.terminate()


def store(path: Path, commands: list[bytes]) -> None:
    with socket.socket(socket.AF_UNIX) as connection:
        connection.connect(str(path))
        for command in commands:
            connection.sendall(command)
            assert connection.recv(64) in [b"+OK\r\n", b"STORED\r\n"]


def redis_command(*words: bytes) -> bytes:
    return b"*%d\r\n" % len(words) + b"".join(b"$%d\r\n%s\r\n" % (len(word), word) for word in words)


def start_peers(stack: contextlib.ExitStack, folder: Path, replies: list[bytes]) -> dict[str, list[Exchange]]:
    """Each holds paramd's own replies, so that all send the same number of bytes."""
    items = [(b"key:%d" % number, reply) for number, reply in enumerate(replies)]
    stack.enter_context(server(folder / "echo", PROGRAMS / "echo", folder / "echo"))
    peers = {"echo": [(reply, len(reply)) for reply in replies]}
    if shutil.which("redis-server"):
        path = folder / "Redis"
        stack.enter_context(server(path, "redis-server", "--port", 0, "--unixsocket", path, "--save", ""))
        store(path, [redis_command(b"SET", key, value) for key, value in items])
        peers["Redis"] = [(redis_command(b"GET", key), len(b"$%d\r\n%s\r\n" % (len(value), value)))
                          for key, value in items]
    if shutil.which("memcached"):
        path = folder / "memcached"
        stack.enter_context(server(path, "memcached", "-s", path, "-t", 1, "-u", "root"))
        store(path, [b"set %s 0 0 %d\r\n%s\r\n" % (key, len(value), value) for key, value in items])
        peers["memcached"] = [(b"get %s\r\n" % key, len(b"VALUE %s 0 %d\r\n%s\r\nEND\r\n" % (key, len(value), value)))
                              for key, value in items]
    for missing in {"Redis", "memcached"} - set(peers):
        print(f"{missing} is not installed, and is left out.")
    return peers


def speed(daemon: Daemon, folder: Path) -> None:
    recorded = record_replies(daemon, MORE_KEYS_THAN_REMEMBERED)
    exchanges = [(sent, len(reply)) for sent, reply in recorded]
    for name in ["paramd", "all new"]:
        (folder / name).symlink_to(daemon.socket)
    with contextlib.ExitStack() as stack:
        servers = {"paramd": exchanges[:KEYS], "all new": exchanges,
                   **start_peers(stack, folder, [reply for _, reply in recorded[:KEYS]])}
        scripts = {name: write_script(folder / f"{name}.script", each) for name, each in servers.items()}
        trips, rates, cached = {name: [] for name in servers}, {name: [] for name in servers}, []
        for turn in range(ROUNDS):
            for name in random.Random(turn).sample(list(servers), len(servers)):
                replay = [PROGRAMS / "replay", folder / name, scripts[name]]
                rates[name].append(run_json(*replay, 8, 64, 2048)["per_second"])
                trips[name].append(run_json(*replay, 1, 1, 4096)["median_ns"])
            cached.append(run_json(PROGRAMS / "lookups", daemon.socket, "cached")["median_ns"])

    trip = median(trips["paramd"])
    print(f"Medians of {ROUNDS} interleaved rounds, {KEYS} keys. Pipelined is 8 clients, 64 deep.")
    print("'all new' is paramd again, with more keys than it remembers, so that it resolves each.")
    print(f"{'':10} {'round trip':>12} {'least to most':>17} {'paramd/this':>12} {'pipelined':>14} {'paramd/this':>12}")
    for name in servers:
        print(f"{name:10} {median(trips[name]) / 1000:9.1f} us {min(trips[name]) / 1000:6.1f} to "
              f"{max(trips[name]) / 1000:4.1f} us {trip / median(trips[name]):12.2f} "
              f"{median(rates[name]):12,.0f}/s {median(rates['paramd']) / median(rates[name]):12.2f}")
    print(f"A cached lookup takes {median(cached):.0f} ns: 1/{trip / median(cached):.0f} of the round trip.")


def time_lookups(daemon: Daemon, build: Path, scripts: dict[str, Path]) -> dict[str, float]:
    """Nanoseconds for each lookup."""
    # Client and daemon share a core, because waking another one costs more than a lookup and varies more.
    core = max(os.sched_getaffinity(0))
    os.sched_setaffinity(daemon.process.pid, [core])
    on_core = ["taskset", "-c", core]
    times = {}
    for name, script in scripts.items():
        replay = [*on_core, PROGRAMS / "replay", daemon.socket, script]
        for way, load in {"pipelined": [8, 64, 1024], "round trip": [1, 1, KEYS]}.items():
            # Each run starts from the same reply cache, because one that fills up empties itself.
            daemon.call("reload", probe=False)
            if name == "repeated":
                run_json(*replay, 1, 64, KEYS // 64)
            timing = run_json(*replay, *load)
            times[f"{name}, {way}"] = 1e9 / timing["per_second"] if way == "pipelined" else timing["median_ns"]
    times["cached in libparamd"] = run_json(*on_core, "env", f"LD_LIBRARY_PATH={build}",
                                            PROGRAMS / "lookups", daemon.socket, "cached")["median_ns"]
    return times


def lookup_scripts(daemon: Daemon) -> dict[str, Path]:
    exchanges = [(sent, len(reply)) for sent, reply in record_replies(daemon, MORE_KEYS_THAN_REMEMBERED)]
    return {"repeated": write_script(daemon.folder / "repeated", exchanges[:KEYS]),
            "all new": write_script(daemon.folder / "all new", exchanges)}


def beside(daemon: Daemon, folder: Path) -> None:
    """This daemon and library beside those of another checkout. Each serves the tables that it ships."""
    if not os.environ.get("BESIDE"):
        print("To compare lookups with another checkout's, build it and name it in BESIDE.")
        return
    other = Path(os.environ["BESIDE"]).resolve()
    old = Daemon(folder / "other", program=other / "build/paramd", tables=[other / "tables/data"])
    today, before = [], []
    try:
        old.start().call("devices")
        sides = [(today, daemon, BUILD, lookup_scripts(daemon)), (before, old, other / "build", lookup_scripts(old))]
        for _ in range(2 * ROUNDS):
            sides.reverse()
            for rounds, *side in sides:
                rounds.append(time_lookups(*side))
    finally:
        old.stop()

    print(f"Time for each lookup, beside {other}. Medians of {len(today)} interleaved rounds; a ratio below 1 is faster.")
    print(f"{'':22} {'today':>10} {'the other':>10} {'ratio':>6} {'its quartiles':>14}")
    for name in today[0]:
        low, middle, high = quantiles(ours[name] / theirs[name] for ours, theirs in zip(today, before))
        print(f"{name:22} {median(each[name] for each in today):7,.0f} ns "
              f"{median(each[name] for each in before):7,.0f} ns {middle:6.2f} {low:6.2f} to {high:.2f}")


def reload(daemon: Daemon, folder: Path, files: int = 50, rows: int = 5000) -> None:
    def publish(version: int) -> None:
        for file in range(files):
            write_table(folder / f"v{version}/{file}.json", "bench/k", [
                {"device": f"Card {file * rows + n}", "params": {"VERSION": version}} for n in range(rows)])

    def swap_in(version: int) -> None:
        (daemon.site / ".next").symlink_to(folder / f"v{version}")
        (daemon.site / ".next").rename(daemon.site / "bench")
        assert daemon.call("reload")["load_errors"] == []

    def sweep(version: int | None) -> dict:
        with subprocess.Popen([PROGRAMS / "lookups", daemon.socket, "sweep", str(files * rows)],
                              stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
            began = time.monotonic()
            swap_in(version) if version else time.sleep(1)
            return {"seconds": time.monotonic() - began, **json.loads(process.communicate()[0])}

    for version in range(8):
        publish(version)
    swap_in(0)
    idle, busy = [], []
    for version in range(1, 8):
        daemon.call("history")  # waits for the old tables to be freed
        idle.append(sweep(None))
        busy.append(sweep(version))
    idle_p99, busy_p99 = (median(each["p99_ns"] for each in runs) / 1000 for runs in (idle, busy))
    print(f"Reloading {files * rows:,} rows takes {median(each['seconds'] for each in busy):.2f} s. "
          f"None of {sum(each['requests'] for each in busy):,} lookups meanwhile failed or saw a mixed state.")
    print(f"Their p99 is {busy_p99:.1f} us, and {idle_p99:.1f} us when idle: {busy_p99 / idle_p99:.2f} times.")


def soak(daemon: Daemon, folder: Path) -> None:
    def usage() -> str:
        daemon.call("devices"), daemon.call("history")  # lets the probe and the disk thread finish
        status = Path(f"/proc/{daemon.process.pid}/status").read_text()
        return (f"{int(status.split('VmRSS:')[1].split()[0]) / 1024:.1f} MB, "
                f"{len(os.listdir(f'/proc/{daemon.process.pid}/fd'))} descriptors")

    def keep_reloading(done: threading.Event) -> None:
        while not done.wait(0.02):
            daemon.call("reload")

    recorded = record_replies(daemon, MORE_KEYS_THAN_REMEMBERED)
    script = write_script(folder / "soak", [(sent, len(reply)) for sent, reply in recorded])
    for millions in range(2, 11, 2):
        done = threading.Event()
        reloader = threading.Thread(target=keep_reloading, args=[done])
        reloader.start()
        run_json(PROGRAMS / "replay", daemon.socket, script, 8, 64, 2_000_000 // 64)
        done.set()
        reloader.join()
        print(f"After {millions:2} million lookups and {daemon.call('status')['reloads']:3} reloads: {usage()}")


def main() -> None:
    benchmarks = {each.__name__: each for each in [speed, beside, reload, soak]}
    if not set(sys.argv[1:]) <= set(benchmarks):
        sys.exit(__doc__)
    for name in sys.argv[1:] or benchmarks:
        with tempfile.TemporaryDirectory() as folder:
            daemon = Daemon(folder).start()
            try:
                daemon.call("devices")
                benchmarks[name](daemon, Path(folder))
                print()
            finally:
                daemon.stop()


if __name__ == "__main__":
    main()
