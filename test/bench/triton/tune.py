"""Tunes a program with `paramctl tune`, and then times it alone and under `paramctl run`.

It needs a GPU, PyTorch, and the workload's package. The processes take turns. All have warm
folders, in which Triton keeps its autotuner's choices.
"""

import argparse
import contextlib
import json
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from run import BUILD, Daemon, Program, difference

PROGRAM = Path(__file__).with_name("launching.py")
PAIRS = 4
ROUNDS = {"cold": 5, "warm": 5, "graph": 3, "kernels": 3, "step": 41, "host": 101}


def tune(daemon, workload, cache, *options):
    began = time.monotonic()
    wrapper = [BUILD / "paramctl", "--socket", daemon.socket, "tune", *options, "--"]
    command = [*wrapper, sys.executable, PROGRAM, workload, "steps"]
    subprocess.run(command, env=Program.environment(cache), check=True)
    print(f"tune {' '.join(options)}: {time.monotonic() - began:.0f} s in all", flush=True)


def ask_all(programs, measure, sizes):
    """Side by side, since they may have to compile."""
    for program in programs:
        program.send(json.dumps([measure, sizes]))
    return [program.receive() for program in programs]


def times(programs, measure, sizes):
    """Each program's."""
    question = json.dumps([measure, sizes])
    rounds = [[program.ask(question) for program in programs] for _ in range(ROUNDS[measure])]
    return [statistics.median(side) for side in zip(*rounds)]


def compare(programs, title, cases, measures):
    gains, identical, distance = {measure: [] for measure in measures}, 0, 0
    for sizes in cases:
        alone, served = ask_all(programs, "outputs", sizes)
        identical += alone["hash"] == served["hash"]
        distance = max(distance, difference(served, alone))
        line = [" ".join(map(str, sizes))]
        for measure in measures:
            before, after = times(programs, measure, sizes)
            gains[measure].append(before / after)
            line.append(f"{measure} {before:.4f} ms, {before / after:.3f}x")
        if title == "seen" or abs(gains[measures[0]][-1] - 1) > 0.03:
            print("  " + "; ".join(line), flush=True)
    for measure, each in gains.items():
        print(
            f"{title}, {measure}: {statistics.geometric_mean(each):.3f}x, {min(each):.3f}x at worst"
        )
    print(f"{title}: {identical} of {len(cases)} identical; outputs differ by {distance:.1e}")


def compare_hosts(pairs, measure, sizes):
    """Processes differ in the host's speed, so it takes several of each."""
    programs = [program for pair in pairs for program in pair]
    ask_all(programs, "outputs", sizes)
    medians = times(programs, measure, sizes)
    for name, each in [("alone", medians[::2]), ("served", medians[1::2])]:
        listed = " ".join(f"{1000 * ms:.1f}" for ms in each)
        print(f"{measure}, {name}: {1000 * statistics.mean(each):.1f} us ({listed})", flush=True)


def measure(daemon, workload, folder, cache):
    folder.mkdir()
    with contextlib.ExitStack() as stack:
        pairs = []
        for index in range(PAIRS):
            pairs.append([])
            for name, node in [("alone", None), ("served", daemon)]:
                arguments = [PROGRAM, workload, "serve"]
                pairs[-1].append(Program(arguments, folder / f"{name}{index}", node, cache))
                stack.callback(pairs[-1][-1].stop)
        cases = [program.receive() for pair in pairs for program in pair][0]
        programs = pairs[0]
        is_attention = workload == "attention"
        measures = ["cold", "warm", "graph"] if is_attention else ["kernels", "cold"]
        compare(programs, "seen", cases["seen"], measures)
        if cases["unseen"]:
            compare(programs, "unseen", cases["unseen"], measures[:1])
        sizes = cases["seen"][1 if is_attention else 0]
        added = programs[1].ask(json.dumps(["launchers", sizes]))
        print("microseconds that a launcher adds:", *(f"{each:.2f}" for each in added))
        compare_hosts(pairs, "host" if is_attention else "step", sizes)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("workload", choices=["attention", "liger", "mamba"])
    parser.add_argument("--allow-rounding", action="store_true", help="then once more, with that")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        daemon = Daemon(folder / "daemon").start()
        try:
            for flags in [[], ["--allow-rounding"]][: 1 + options.allow_rounding]:
                tune(daemon, options.workload, folder / "cache", *flags)
                measure(daemon, options.workload, folder / str(len(flags)), folder / "cache")
        finally:
            daemon.stop()


if __name__ == "__main__":
    main()
