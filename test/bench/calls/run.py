"""What an unmodified CLBlast program gains under `paramctl run`. docs/figures.md has the
method. It needs only the standard library."""

import argparse
import contextlib
import json
import math
import os
import random
import subprocess
import tempfile
import time
from collections.abc import Iterator, Sequence
from pathlib import Path
from statistics import geometric_mean, median

HERE = Path(__file__).resolve().parent
ROOT = HERE.parents[2]
BUILD = (ROOT / os.environ.get("PARAMD_BUILD", "build")).resolve()
APP = BUILD / "test/bench/calls/app"
ROUNDS, BATCH_SECONDS, SHORT_MS = 15, 0.005, 0.3
KINDS = [f"{layout} {a}{b}" for layout in ["col", "row"] for a in "NT" for b in "NT"]

Words = Sequence[str | Path]


class Node:
    """A private daemon, and a driver cache that starts cold."""

    def __init__(self, folder: Path, tables: Path) -> None:
        self.folder = folder
        self.env = {**os.environ, "PARAMD_SOCKET": str(folder / "socket")}
        self.use_cache("cache")
        options: Words = ["--socket", folder / "socket", "--state", folder, "--tables", tables]
        self.daemon = subprocess.Popen([BUILD / "paramd", *options], env=self.env)
        while not (folder / "socket").exists():
            time.sleep(0.05)
        self.ctl("devices")

    def use_cache(self, name: str) -> None:
        self.env["CUDA_CACHE_PATH"] = str(self.folder / name)

    def ctl(self, *words: str | Path) -> str:
        return subprocess.check_output([BUILD / "paramctl", *words], env=self.env, text=True)

    @contextlib.contextmanager
    def app(self, *run: str) -> Iterator["App"]:
        command: Words = [BUILD / "paramctl", *run, "--", APP] if run else [APP]
        with subprocess.Popen(
            command, env=self.env, text=True, stdin=subprocess.PIPE, stdout=subprocess.PIPE
        ) as process:
            yield App(process)


class App:
    def __init__(self, process: "subprocess.Popen[str]") -> None:
        self.process = process

    def time(self, calls: Sequence[str], seconds: float = BATCH_SECONDS) -> list[float]:
        assert self.process.stdin and self.process.stdout
        print(seconds, *calls, file=self.process.stdin, flush=True)
        return [float(word) for word in self.process.stdout.readline().split()]


@contextlib.contextmanager
def start_node(tables: Path) -> Iterator[Node]:
    with tempfile.TemporaryDirectory(prefix="paramd-") as name:
        node = Node(Path(name), tables)
        try:
            yield node
        finally:
            node.daemon.terminate()
            node.daemon.wait()


def race(alone: App, under: App, calls: Sequence[str]) -> list[tuple[float, float]]:
    """The time alone and the gain: for a pass over the calls, then for each of several."""
    rounds = []
    for turn in range(ROUNDS):
        order = [alone, under] if turn % 2 else [under, alone]
        answers = {app: app.time(calls) for app in order}
        assert math.isclose(answers[alone][0], answers[under][0], rel_tol=1e-4), (calls, answers)
        rounds.append(list(zip(answers[alone][1:], answers[under][1:], strict=True)))
    columns = zip(*rounds, strict=True)
    return [(median(a for a, _ in pairs), median(a / b for a, b in pairs)) for pairs in columns]


def summarise(title: str, gains: Sequence[float]) -> None:
    below = sum(gain < 0.95 for gain in gains)
    print(
        f"{title}: geometric mean {geometric_mean(gains):.3f}, worst {min(gains):.3f}, "
        f"best {max(gains):.2f}, {below} of {len(gains)} below 0.95"
    )


def race_each(alone: App, under: App, calls: Sequence[str]) -> dict[str, tuple[float, float]]:
    return {call: race(alone, under, [call])[0] for call in calls}


def save(options: argparse.Namespace, name: str, text: str) -> None:
    if options.output:
        (options.output / name).write_text(text)


def mix(options: argparse.Namespace) -> None:
    """Observe, tune from a cold start, and compare."""
    calls = options.calls.read_text().splitlines()
    with start_node(options.tables) as node:
        with node.app("run", "--observe") as app:
            for call in calls:
                app.time([call])
        began = time.monotonic()
        how = "--idle" if options.idle else "--usage"
        result = json.loads(node.ctl("tune", "0", how, "--budget", options.budget, "--json"))
        print(f"tuned in {time.monotonic() - began:.1f} s, {result['trials']} trials")
        print(f"{len(result['rows'])} rows; the tuner expects {result['speedup']:.3f}")
        save(options, "mix.json", node.ctl("report", "--json"))
        save(options, "report.html", node.ctl("report"))
        with node.app() as alone, node.app("run") as under:
            results = race_each(alone, under, calls)
            short = [call for call in calls if results[call][0] < SHORT_MS]
            in_turn = race(alone, under, short) if len(short) > 1 else []
    waited_for = dict(zip(short, in_turn[1:], strict=False))
    for call, (ms, gain) in results.items():
        more = f"  in turn {waited_for[call][1]:.3f}" if call in waited_for else ""
        print(f"  {call:34} {ms:9.4f} ms  {gain:.3f}{more}")
    summarise("mix", [gain for _, gain in results.values()])
    if in_turn:
        summarise("short calls, each in batches", [results[call][1] for call in short])
        summarise("short calls in turn, each waited for", [gain for _, gain in in_turn[1:]])
        print(f"short calls in turn, waited for at the end: {in_turn[0][1]:.3f}")


def random_calls(
    precision: str, count: int, seed: int, units: Sequence[int], top: int
) -> list[str]:
    """Sizes are log-uniform from 16 to `top`, and rounded to one of `units`."""
    dice = random.Random(seed)
    calls = []
    for i in range(count):
        unit = dice.choice(units)
        sizes = [max(1, round(16 * (top / 16) ** dice.random() / unit)) * unit for _ in "mnk"]
        calls.append(f"gemm {precision} {KINDS[i % len(KINDS)]} " + " ".join(map(str, sizes)))
    return calls


def shipped(options: argparse.Namespace) -> None:
    """Calls that took no part in tuning, with the shipped rows alone."""
    sets = [
        ("SGEMM", "s", 200, 1),
        ("SGEMM in multiples of 32", "s", 64, 32),
        ("DGEMM", "d", 96, 1),
    ]
    record = {}
    with start_node(options.tables) as node, node.app() as alone, node.app("run") as under:
        for title, precision, count, unit in sets:
            calls = random_calls(precision, count, options.seed + unit, [unit], options.top)
            record[title] = race_each(alone, under, calls)
            summarise(title, [gain for _, gain in record[title].values()])
    save(options, "shipped.json", json.dumps(record))


def builds(options: argparse.Namespace) -> None:
    """What the shipped rows' extra builds cost a program that makes each call once."""
    calls = options.calls.read_text().splitlines()
    with start_node(options.tables) as node:
        for run in [[], ["run"]]:
            node.use_cache(f"cache{len(run)}")
            for cache in ["cold", "warm"]:
                began = time.monotonic()
                with node.app(*run) as app:
                    for call in calls:
                        app.time([call], 0)
                who = "under paramctl run" if run else "alone"
                print(f"{who}, {cache} driver cache: {time.monotonic() - began:.2f} s")


def verify(options: argparse.Namespace) -> None:
    """When the results of `verify 0 --all` come out of a pipe, with a cold driver cache."""
    with start_node(options.tables) as node:
        began = time.monotonic()
        command: Words = [BUILD / "paramctl", "verify", "0", "--all"]
        with subprocess.Popen(command, env=node.env, text=True, stdout=subprocess.PIPE) as process:
            lines = [f"{time.monotonic() - began:5.1f} s  {line}" for line in process.stdout or []]
    save(options, "verify.txt", "".join(lines))
    print(f"verify --all: {len(lines)} lines, exit code {process.returncode}")
    print(lines[0], lines[-1], sep="", end="")


def count_for(call: str) -> int:
    """Makes a call of any size above 1000 cubed cost about the same."""
    work = math.prod(int(size) for size in call.split()[-3:])
    return max(1, round(100 / max(1, work / 1e9)))


def measure(options: argparse.Namespace) -> None:
    """Makes a table of rows with evidence, such as the shipped one, as rows.json in --output."""
    calls = random_calls(options.precision, options.count, 0, [1, 1, 8, 64], options.top)
    with start_node(options.tables) as node:
        listing = node.folder / "calls"
        listing.write_text(json.dumps([{"call": call, "count": count_for(call)} for call in calls]))
        said = node.ctl("tune", "0", "--calls", listing, "--budget", options.budget)
        print(*said.splitlines()[-12:], sep="\n")
        save(options, "rows.json", node.ctl("export"))
        save(options, "measure.json", node.ctl("report", "--json"))


def main() -> None:
    parts = {part.__name__: part for part in [mix, shipped, builds, verify, measure]}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="+", choices=parts)
    parser.add_argument("--calls", type=Path, default=HERE / "mix.txt")
    parser.add_argument("--tables", type=Path, default=ROOT / "tables/data")
    parser.add_argument("--budget", default="120", help="seconds of tuning")
    parser.add_argument("--idle", action="store_true", help="`mix` tunes as the timer does")
    parser.add_argument("--seed", type=int, default=1, help="of the calls that `shipped` times")
    parser.add_argument("--precision", default="s", help="of the calls that `measure` tunes")
    parser.add_argument("--count", type=int, default=2048, help="of the same")
    parser.add_argument("--top", type=int, default=8192, help="the largest random size")
    parser.add_argument("--output", type=Path, help="a folder for the recordings")
    options = parser.parse_args()
    for name in options.parts:
        parts[name](options)


if __name__ == "__main__":
    main()
