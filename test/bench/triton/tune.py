"""Tunes a program with `paramctl tune`, and then times it alone and under `paramctl run`.

It needs a GPU, PyTorch, and the workload's package. The processes take turns, and a third shows
the noise. All have warm folders, in which Triton keeps its autotuner's choices.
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
ROUNDS = {"cold": 5, "warm": 5, "graph": 3, "kernels": 3, "step": 41, "host": 101}


def tune(daemon, workload, cache, *options):
    began = time.monotonic()
    wrapper = [BUILD / "paramctl", "--socket", daemon.socket, "tune", *options, "--"]
    command = [*wrapper, sys.executable, PROGRAM, workload, "steps"]
    subprocess.run(command, env=Program.environment(cache), check=True)
    print(f"tune {' '.join(options)}: {time.monotonic() - began:.0f} s in all", flush=True)


def ask_both(programs, measure, sizes):
    return [program.ask(json.dumps([measure, sizes])) for program in programs]


def times(programs, measure, sizes):
    """Alone and served."""
    rounds = [ask_both(programs, measure, sizes) for _ in range(ROUNDS[measure])]
    return [statistics.median(side) for side in zip(*rounds)]


def compare(programs, title, cases, measures):
    gains, identical, distance = {measure: [] for measure in measures}, 0, 0
    for sizes in cases:
        for program in programs:  # they may compile side by side
            program.send(json.dumps(["outputs", sizes]))
        alone, served = (program.receive() for program in programs)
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


def measure(daemon, workload, folder, cache):
    folder.mkdir()
    with contextlib.ExitStack() as stack:
        programs = []
        for name, node in [("alone", None), ("served", daemon), ("control", None)]:
            programs.append(Program([PROGRAM, workload, "serve"], folder / name, node, cache))
            stack.callback(programs[-1].stop)
        cases = [program.receive() for program in programs][0]
        control = [programs[0], programs.pop()]
        is_attention = workload == "attention"
        measures = ["cold", "warm", "graph"] if is_attention else ["kernels", "cold"]
        compare(programs, "seen", cases["seen"], measures)
        if cases["unseen"]:
            compare(programs, "unseen", cases["unseen"], measures[:1])
        sizes = cases["seen"][1 if is_attention else 0]
        added = programs[1].ask(json.dumps(["launchers", sizes]))
        print("microseconds that a launcher adds:", *(f"{each:.2f}" for each in added))
        way = "host" if is_attention else "step"
        for name, pair in [("served", programs), ("also alone", control)]:
            before, after = times(pair, way, sizes)
            print(f"{way}: {before * 1000:.1f} us alone, {after * 1000:.1f} us {name}", flush=True)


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
