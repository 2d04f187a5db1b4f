"""Times a Triton package's first call and its steady speed, alone and under `paramctl run`.

It needs a GPU, PyTorch, and fla-core, mamba-ssm or liger-kernel. Each process has an empty Triton
cache of its own, as in a fresh container. Importing is not timed.
"""

import argparse
import collections
import contextlib
import json
import math
import os
import re
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[2] / "support"))
from harness import BUILD, Daemon, wait_for  # noqa: E402

PARTS = ["alone", "start", "peer", "ranks", "kill"]
RANKS = 4
ROUNDS = 21


class Program:
    def __init__(self, workload, folder, daemon=None, cache=None):
        folder.mkdir()
        self.cache = cache or folder / "cache"
        self.log_path = folder / "log"
        wrapper = [BUILD / "paramctl", "--socket", daemon.socket, "run", "--"] if daemon else []
        with open(self.log_path, "w") as log:
            self.process = subprocess.Popen(
                [*wrapper, sys.executable, Path(__file__).with_name("program.py"), workload],
                env={
                    **os.environ,
                    "TRITON_CACHE_DIR": str(self.cache),
                    "TRITON_CACHE_AUTOTUNING": "1",
                    "PARAMD_VERBOSE": "1",
                },
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=log,
                text=True,
            )

    def send(self, command):
        print(command, file=self.process.stdin, flush=True)

    def receive(self):
        line = self.process.stdout.readline()
        assert line, self.log
        return json.loads(line)

    def ask(self, command):
        self.send(command)
        return self.receive()

    def stop(self):
        self.process.kill()
        self.process.wait()

    @property
    def log(self):
        return self.log_path.read_text()

    def choices(self, how="tuned|served"):
        return re.findall(rf"^paramd: (\S+): (?:{how}) (.*)", self.log, re.M)


def difference(ours, theirs):
    """The largest relative distance between two programs' outputs."""
    pairs = zip(ours["sample"], theirs["sample"])
    return max(math.dist(a, b) / math.hypot(*b) for a, b in pairs)


def compare_start(alone, peer, tuning, served):
    firsts = {}
    programs = {"alone": alone, "warm folder": peer, "no records": tuning, "records": served}
    for name, program in programs.items():
        if not program:
            continue
        firsts[name] = program.ask("first")
        print(f"first call, {name}: {firsts[name]['seconds']:.2f} s", end="")
        if alone and program is not alone:
            print(f", {firsts['alone']['seconds'] / firsts[name]['seconds']:.2f}x", end="")
            print(f"; outputs differ by {difference(firsts[name], firsts['alone']):.1e}", end="")
        for what in ("peak", "reserved"):
            print(f"; {what} {firsts[name][what] / 2**20:.1f} MiB", end="")
        print(flush=True)
    print(tuning.log, served.log, sep="\n")
    assert served.choices("served") == tuning.choices("tuned") != []
    assert "wrong outputs" not in tuning.log


def compare_steady(alone, served):
    rounds = [(alone.ask("steady"), served.ask("steady")) for _ in range(ROUNDS)]
    for what in ("call", "kernels"):
        theirs, ours = (statistics.median(each[side][what] for each in rounds) for side in (0, 1))
        print(f"steady, {what}: {theirs:.4f} ms alone, {ours:.4f} ms served, {theirs / ours:.3f}x")


def run_ranks(ranks, kills):
    for rank in ranks:
        rank.send("first")
    if kills:
        victim = wait_for(lambda: next((rank for rank in ranks if ": tuning " in rank.log), None))
        victim.stop()
        ranks = [rank for rank in ranks if rank is not victim]
    firsts = [rank.receive() for rank in ranks]
    tuned = collections.Counter(kernel for rank in ranks for kernel, _ in rank.choices("tuned"))
    print(
        f"{len(ranks)} ranks{', after the tuning one was killed' if kills else ''}: "
        f"{max(first['seconds'] for first in firsts):.2f} s, "
        f"{tuned.total()} tunings of {len(ranks[0].choices())} keys, "
        f"{len({str(rank.choices()) for rank in ranks})} set(s) of configs, "
        f"{len({first['hash'] for first in firsts})} output(s)",
        flush=True,
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("workload", choices=["fla", "mamba", "liger"])
    parser.add_argument("--parts", nargs="+", choices=PARTS, default=PARTS)
    options = parser.parse_args()

    with contextlib.ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        programs = []

        def daemon(name):
            started = Daemon(folder / name).start()
            stack.callback(started.stop)
            return started

        def program(*arguments):
            programs.append(Program(options.workload, folder / str(len(programs)), *arguments))
            stack.callback(programs[-1].stop)
            return programs[-1]

        def group(part, count, cache=None):
            node = daemon(part) if part in options.parts else None
            return [program(node, cache) for _ in range(count)] if node else []

        alone = program() if "alone" in options.parts else None
        # The best that a user can do without paramd is to keep the folder that `alone` fills.
        peer = program(None, alone.cache) if alone and "peer" in options.parts else None
        pair = group("start", 2)
        ranks = group("ranks", RANKS)
        # This part is about waiting, so it may use kernels that are already compiled.
        survivors = group("kill", RANKS, pair[0].cache if pair else None)
        for each in programs:
            each.receive()

        if pair:
            compare_start(alone, peer, *pair)
        if pair and alone:
            compare_steady(alone, pair[1])
        if ranks:
            run_ranks(ranks, kills=False)
        if survivors:
            for choice in survivors[0].cache.glob("*/*.autotune.json"):
                choice.unlink()
            run_ranks(survivors, kills=True)


if __name__ == "__main__":
    main()
