"""Measures what a large state database costs, beside an empty one.

Run it with `make bench-state`.
"""

import contextlib
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

sys.dont_write_bytecode = True
sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "support"))

from database import add_entries, add_search, opened, pin_row  # noqa: E402
from harness import BUILD, Daemon  # noqa: E402

ENTRIES, DEVICES, TRIALS = 100_000, 10, 200_000
ROUNDS = 9


@contextlib.contextmanager
def running():
    with tempfile.TemporaryDirectory() as folder:
        daemon = Daemon(folder)
        try:
            yield daemon.start()
        finally:
            daemon.stop()
            daemon.socket_folder.cleanup()


def peak_megabytes(daemon):
    status = Path(f"/proc/{daemon.process.pid}/status").read_text()
    return int(status.split("VmHWM:")[1].split()[0]) * 1024 / 1e6


def processor_seconds(daemon):
    threads = Path(f"/proc/{daemon.process.pid}/task").glob("*/schedstat")
    return sum(int(thread.read_text().split()[0]) for thread in threads) / 1e9


def time_pins(daemon, count):
    """The milliseconds that one pin takes: by the clock, and of the daemon's processor time."""
    with daemon.connect() as client:
        began, used = time.perf_counter(), processor_seconds(daemon)
        for number in range(count):
            client.call("pin", device=f"Card {number % DEVICES}", kernel="xdot", params={"WGS1": 8})
        seconds = time.perf_counter() - began, processor_seconds(daemon) - used
    return [1000 * each / count for each in seconds]


def compare_pins(daemons, rounds, count):
    samples = {name: [] for name in daemons}
    for _ in range(rounds):
        for name, daemon in daemons.items():
            samples[name].append(time_pins(daemon, count))
    for name, daemon in daemons.items():
        clock, processor = map(statistics.median, zip(*samples[name]))
        print(
            f"{name}: a pin takes {clock:.2f} ms ({processor:.2f} ms of processor time); "
            f"the daemon peaks at {peak_megabytes(daemon):.1f} MB"
        )


def time_command(name, daemon, *words):
    began = time.perf_counter()
    command = [BUILD / "paramctl", "--socket", daemon.socket, *words]
    done = subprocess.run(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True)
    seconds = time.perf_counter() - began
    outcome = f"takes {seconds:.1f} s" if done.returncode == 0 else f"fails ({done.stderr.strip()})"
    print(f"{name}: {' '.join(words)} {outcome}; peak {peak_megabytes(daemon):.1f} MB")


def measure_history():
    with running() as empty, running() as full:
        with opened(full) as database:
            add_entries(database, (pin_row(f"Card {i % DEVICES}") for i in range(ENTRIES)))
        compare_pins({"no history": empty, f"{ENTRIES:,} entries": full}, ROUNDS, 50)
        time_command(f"{ENTRIES:,} entries", full, "history")


def measure_active_pins():
    with running() as daemon, daemon.connect() as client:
        pinned = 0
        for count in [1_500, 15_000]:
            for i in range(pinned, count):
                client.call("pin", device=f"Card {i}", kernel="xdot", params={"WGS1": 8})
            pinned = count
            compare_pins({f"{count:,} active pins": daemon}, ROUNDS, 20)


def measure_trials():
    with running() as daemon:
        with opened(daemon) as database:
            add_search(database, 1, TRIALS)
        time_command(f"{TRIALS:,} trials", daemon, "export", "--format", "t4")


if __name__ == "__main__":
    measure_history()
    measure_active_pins()
    measure_trials()
