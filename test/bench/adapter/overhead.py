"""Measures the time that the adapter adds to an SGEMM call. Usage: overhead.py BUILD

Copies of call_timer, some alone and some under `paramctl run`, take turns at the same short bursts
of calls. A copy's time is the lowest decile of its bursts, and a group's is their median. A
second group of bare copies shows the noise. The rows differ from the library's own only in a
threshold that no call reaches, so every copy runs the same kernel.
"""

import contextlib
import itertools
import json
import os
import random
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

COPIES, TURNS, BURST = 3, 50, 512
SETS, MEASURED_CALLS = 8, 256

# Each set of rows wins at one of these. They are below every threshold that CLBlast has.
SIZES = [(8 + i, 16, 16) for i in range(SETS)]


class Timer:
    def __init__(self, stack, command, log):
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": log}
        env = {**os.environ, "PARAMD_VERBOSE": "1", "PARAMD_TIMEOUT_MS": "10000"}
        self.process = stack.enter_context(subprocess.Popen(command, text=True, env=env, **pipes))
        self.device, self.library = self.read(), Path(self.read()).resolve()

    def read(self):
        return self.process.stdout.readline().strip() or sys.exit("call_timer failed")

    def time(self, burst):
        print(burst, file=self.process.stdin, flush=True)
        return float(self.read())


def write_rows(path, device, version):
    """As many sets, each with as many measurements, as the shipped rows have for a kind."""
    chance = random.Random(1)
    others = {tuple(chance.randrange(8, 64) for _ in "mnk") for _ in range(MEASURED_CALLS - SETS)}
    rows = []
    for i, won in enumerate(SIZES):
        gains = {**dict.fromkeys([*others, *SIZES], 1.1), won: 1.5}
        calls = {"gemm s row NN {} {} {}".format(*at): [gain, 0.01] for at, gain in gains.items()}
        evidence = {"version": version, "calls": calls}
        params = {"XGEMM_MIN_INDIRECT_SIZE": 1000 + i}
        rows.append({"device": device, "params": params, "evidence": evidence})
    table = {"kernel": "clblast/GemmRoutine", "rows": rows}
    path.write_text(json.dumps({"format": 1, "tables": [table]}))


def start_daemon(stack, build, folder):
    command = [build / "paramd", "--socket", folder / "socket", "--state", folder / "state"]
    daemon = stack.enter_context(
        subprocess.Popen([*command, "--tables", folder / "tables"], stderr=subprocess.DEVNULL)
    )
    stack.callback(daemon.terminate)
    paramctl = [build / "paramctl", "--socket", folder / "socket"]
    while subprocess.run([*paramctl, "devices"], capture_output=True).returncode != 0:
        if daemon.poll() is not None:
            sys.exit("paramd did not start")
        time.sleep(0.05)
    return paramctl


def measure(name, groups, launch, row_major, sizes):
    times = {timer: [] for group in groups for timer in group}
    for _ in range(TURNS):
        words = [launch, row_major, *itertools.chain(*itertools.islice(sizes, BURST))]
        burst = " ".join(map(str, words))
        for timer in random.sample(list(times), len(times)):
            times[timer].append(timer.time(burst))
    fast = {timer: statistics.quantiles(spent, n=10)[0] for timer, spent in times.items()}
    bare, adapted, control = (statistics.median(map(fast.get, group)) for group in groups)
    added, noise = adapted - bare, control - bare
    print(f"{name:44}{bare:8.2f}{added:+8.2f}{noise:+8.2f}", flush=True)


def main(build):
    with contextlib.ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="paramd-")))
        log = stack.enter_context(open(folder / "log", "a"))
        program = [build / "test/bench/adapter/call_timer"]
        bare = [Timer(stack, program, None) for _ in range(2 * COPIES)]
        device, version = bare[0].device, bare[0].library.name.partition(".so.")[2]
        (folder / "tables").mkdir()
        write_rows(folder / "tables/rows.json", device, version)
        command = [*start_daemon(stack, build, folder), "run", "--", *program]
        groups = [bare[:COPIES], [Timer(stack, command, log) for _ in range(COPIES)], bare[COPIES:]]

        print(f"{device}, CLBlast {version}; microseconds of the host's time for each call")
        print(f"{'':44}{'alone':>8}{'added':>8}{'noise':>8}")
        new_sizes = list(itertools.product(range(17, 48), repeat=3))
        random.shuffle(new_sizes)
        measure("The library's own rows", groups, 0, 0, itertools.cycle(SIZES))
        measure("One set of rows", groups, 0, 1, itertools.repeat(SIZES[0]))
        measure(f"{SETS} sets in turn", groups, 0, 1, itertools.cycle(SIZES))
        measure(f"{SETS} sets in turn, with their launches", groups, 1, 1, itertools.cycle(SIZES))
        measure("Sizes never seen before", groups, 0, 1, iter(new_sizes))

        said = (folder / "log").read_text()
        if said.count(": applied ") != COPIES * SETS:
            sys.exit(f"The rows were not applied, so the figures are void:\n{said}")


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve())
