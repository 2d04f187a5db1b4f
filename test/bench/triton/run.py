"""Times a program's first call and its steady speed, alone and under `paramctl run`.

It needs a GPU, PyTorch, and the workload's package. Each process has empty cache folders of its
own, as in a fresh container, except for the peer. Importing is not timed.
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
from stores import RedisStore, await_sent  # noqa: E402

PROGRAM = Path(__file__).with_name("program.py")
PARTS = ["alone", "start", "peer", "fleet", "fill", "ranks", "kill"]
RANKS = 4
ROUNDS = 21
WARM_STARTS = 3


class Program:
    @staticmethod
    def environment(cache):
        return {
            **os.environ,
            "TRITON_CACHE_DIR": str(cache),
            "TORCHINDUCTOR_CACHE_DIR": str(cache / "inductor"),
            "TRITON_CACHE_AUTOTUNING": "1",
        }

    def __init__(self, arguments, folder, daemon=None, cache=None, **env):
        folder.mkdir()
        self.cache = cache or folder / "cache"
        self.log_path = folder / "log"
        wrapper = [BUILD / "paramctl", "--socket", daemon.socket, "run", "--"] if daemon else []
        with open(self.log_path, "w") as log:
            self.process = subprocess.Popen(
                [*wrapper, sys.executable, *arguments],
                env={**self.environment(self.cache), "PARAMD_VERBOSE": "1", **env},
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
        return re.findall(rf"^paramd: (?!torch.compile)(\S+): (?:{how}) (.*)", self.log, re.M)


def difference(ours, theirs):
    """The largest relative distance between two programs' outputs."""
    pairs = zip(ours["sample"], theirs["sample"])
    return max(math.dist(a, b) / math.hypot(*b) for a, b in pairs)


def compare_start(group, reference):
    """The group is programs by name. They take turns, and each time is a median.

    Gives the run whose outputs the others were compared with.
    """
    firsts = collections.defaultdict(list)
    for programs in zip(*group.values()):
        for name, program in zip(group, programs):
            firsts[name].append(program.ask("first"))
    for name, runs in firsts.items():
        reference = reference or runs[0]
        times = [run["seconds"] for run in runs]
        print(
            f"first call, {name}: {statistics.median(times):.2f} s",
            f"({' '.join(f'{each:.2f}' for each in times)});",
            f"outputs differ by {max(difference(run, reference) for run in runs):.1e};",
            f"first value {runs[0]['sample'][0][0]:.6g};",
            *(f"{what} {runs[0][what] / 2**20:.1f} MiB" for what in ("peak", "reserved")),
            flush=True,
        )
    return reference


def check_served(tuning, served):
    for name, program in [("cold", tuning), ("warm", served)]:
        lines = re.findall(
            r"^paramd: ((?:Triton kernels|torch.compile): \w+ \w+)", program.log, re.M
        )
        print(f"{name}: {dict(collections.Counter(lines))}")
    assert served.choices("served") == tuning.choices("tuned")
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
    parser.add_argument("workload", choices=["fla", "mamba", "liger", "llama", "resnet"])
    parser.add_argument("--parts", nargs="+", choices=PARTS, default=PARTS)
    parser.add_argument("--cold-starts", type=int, default=1, help="under paramd, for `fill`")
    options = parser.parse_args()

    with contextlib.ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        programs, daemons = [], {}

        def daemon(name, *flags):
            daemons[name] = Daemon(folder / name, *flags).start()
            stack.callback(daemons[name].stop)
            return daemons[name]

        def program(*arguments, **env):
            name = folder / str(len(programs))
            programs.append(Program([PROGRAM, options.workload], name, *arguments, **env))
            stack.callback(programs[-1].stop)
            return programs[-1]

        def group(part, count, *flags, cache=None):
            node = daemon(part, *flags) if part in options.parts else None
            return [program(node, cache) for _ in range(count)] if node else []

        alone = [program()] if "alone" in options.parts else []
        fleet = []
        if "fleet" in options.parts:
            store = RedisStore(folder)
            stack.callback(store.kill)
            fleet = store.options
        tuning, *served = group("start", 1 + WARM_STARTS, *fleet) or [None]
        cold, warm = {"an empty paramd": [tuning]}, {"a filled paramd": served}
        if "fill" in options.parts:
            turns = range(options.cold_starts)
            cold["an empty paramd"] += [program(daemon(f"on{i}")) for i in turns[1:]]
            cold["the same without the kernel cache"] = [
                program(daemon(f"off{i}"), PARAMD_NO_CACHE="1") for i in turns
            ]
        if alone and "peer" in options.parts:
            # The best that a user can do without paramd is to keep the folders that `alone` fills.
            warm["warm folders"] = [program(None, alone[0].cache) for _ in served]
        if fleet:
            nodes = [daemon(f"new{i}", *fleet) for i in range(WARM_STARTS)]
            warm["a new paramd, from the fleet store"] = [program(node) for node in nodes]
        ranks = group("ranks", RANKS)
        # This part is about waiting, so it may use kernels that are already compiled.
        survivors = group("kill", RANKS, cache=tuning and tuning.cache)
        for each in programs:
            each.receive()

        if tuning:
            reference = compare_start({"alone": alone}, None)
            reference = compare_start(cold, reference)
            if fleet:
                await_sent(daemons["start"])
            compare_start(warm, reference)
            check_served(tuning, served[0])
            print(daemons["start"].ctl("cache").stdout, end="")
        if tuning and alone:
            compare_steady(alone[0], served[0])
        if ranks:
            run_ranks(ranks, kills=False)
        if survivors:
            for choice in survivors[0].cache.glob("*/*.autotune.json"):
                choice.unlink()
            run_ranks(survivors, kills=True)


if __name__ == "__main__":
    main()
