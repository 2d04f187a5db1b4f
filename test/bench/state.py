"""Measures what a large state database costs, beside an empty one and beside release 1.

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

import release1  # noqa: E402
from database import add_entries, add_search, opened, pin_row  # noqa: E402
from harness import BUILD, Daemon  # noqa: E402

ENTRIES, DEVICES, TRIALS = 100_000, 10, 200_000
ROUNDS = 9


@contextlib.contextmanager
def running(build):
    with tempfile.TemporaryDirectory() as folder:
        daemon = Daemon(folder, program=build / "paramd", tables=[release1.SOURCE / "tables/data"])
        try:
            yield daemon.start()
        finally:
            daemon.stop()
            daemon.socket_folder.cleanup()


def upgrade(daemon):
    daemon.command[0] = BUILD / "paramd"
    return daemon.restart()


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


def time_command(name, build, daemon, *words):
    began = time.perf_counter()
    command = [build / "paramctl", "--socket", daemon.socket, *words]
    done = subprocess.run(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True)
    seconds = time.perf_counter() - began
    outcome = f"takes {seconds:.1f} s" if done.returncode == 0 else f"fails ({done.stderr.strip()})"
    print(f"{name}: {' '.join(words)} {outcome}; peak {peak_megabytes(daemon):.1f} MB")


def measure_history():
    with running(release1.BUILD) as empty, running(release1.BUILD) as full:
        with opened(full) as database:
            add_entries(database, (pin_row(f"Card {i % DEVICES}") for i in range(ENTRIES)))
        compare_pins({"0.1, no history": empty, f"0.1, {ENTRIES:,} entries": full}, 5, 1)
        time_command("0.1", release1.BUILD, full, "history")
        daemons = {"no history": upgrade(empty), f"{ENTRIES:,} entries": upgrade(full)}
        compare_pins(daemons, ROUNDS, 50)
        time_command(f"{ENTRIES:,} entries", BUILD, full, "history")


def measure_active_pins():
    for count in [1_500, 15_000]:
        with running(release1.BUILD) as daemon:
            with opened(daemon) as database:
                add_entries(database, (pin_row(f"Card {i}") for i in range(count)))
            compare_pins({f"0.1, {count:,} active pins": daemon}, 5, 1)
            compare_pins({f"{count:,} active pins": upgrade(daemon)}, ROUNDS, 20)


def measure_trials():
    with running(release1.BUILD) as daemon:
        with opened(daemon) as database:
            add_search(database, 1, TRIALS)
        time_command(f"0.1, {TRIALS:,} trials", release1.BUILD, daemon, "export", "--format", "t4")
        time_command(f"{TRIALS:,} trials", BUILD, upgrade(daemon), "export", "--format", "t4")


if __name__ == "__main__":
    release1.build()
    measure_history()
    measure_active_pins()
    measure_trials()
