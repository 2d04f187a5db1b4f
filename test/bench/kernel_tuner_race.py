"""paramd's search beside Kernel Tuner's: the same kernel, space, device and wall-clock budget.

Needs `pip install kernel_tuner pyopencl`. Usage: kernel_tuner_race.py [gpu|cpu] [SECONDS] [SEEDS]

Each search starts with an empty compiler cache. The two tools time differently, so every variant
that either of them ever led with is timed again, in turns, and the curves use only those times."""

import json
import math
import multiprocessing
import os
import random
import statistics
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "support"))
import worker  # noqa: E402

DESCRIPTION = worker.ROOT / "kernels" / "examples" / "stencil.json"
SOURCE = DESCRIPTION.with_suffix(".cl").read_text()
SPACE = {
    "BLOCK_X": [8, 16, 32, 64, 128, 256],
    "BLOCK_Y": [1, 2, 4, 8, 16],
    "COLUMNS": [1, 2, 4],
    "ROWS": list(range(1, 9)),
}
STRATEGIES = ["genetic_algorithm", "bayes_opt"]

Variant = tuple[int, ...]
Curve = list[tuple[float, Variant]]  # from when on each variant led


def leaders(trials: list[tuple[float, float, Variant]]) -> Curve:
    curve, best = [], math.inf
    for seconds, ms, variant in trials:
        if ms < best:
            best = ms
            curve.append((seconds, variant))
    return curve


def find_device(kind: str) -> tuple[int, int]:
    import pyopencl

    wanted = getattr(pyopencl.device_type, kind.upper())
    return next(
        (p, d)
        for p, platform in enumerate(pyopencl.get_platforms())
        for d, device in enumerate(platform.get_devices())
        if device.type & wanted
    )


def make_grid(side: int) -> numpy.ndarray:
    return numpy.random.default_rng(0).uniform(-1, 1, side * side).astype(numpy.float32)


def run_paramd(kind: str, side: int, budget: float, seed: int) -> tuple[int, Curve]:
    began = time.monotonic()
    shape = {"width": side, "height": side}
    fields = {"budget": budget, "seed": seed, "shape": shape, "backend": "opencl"}
    events = worker.job("tune", worker.device(kind), DESCRIPTION, "single", **fields)
    trials = [(e["seconds"], e["ms"], tuple(e["params"].values())) for e in events if "ms" in e]
    winner = (min(budget, time.monotonic() - began), tuple(events[-1]["params"].values()))
    return len(trials), [*leaders(trials), winner]


def run_peer(kind: str, side: int, budget: float, seed: int, strategy: str) -> tuple[int, Curve]:
    import kernel_tuner
    from kernel_tuner.observers import BenchmarkObserver

    class Clock(BenchmarkObserver):
        def get_results(self) -> dict[str, float]:
            return {"ended": time.monotonic()}

    random.seed(seed)
    numpy.random.seed(seed)
    grid = make_grid(side)
    platform, device = find_device(kind)
    began = time.monotonic()
    results, _ = kernel_tuner.tune_kernel(
        "stencil",
        SOURCE,
        (side, side),
        [numpy.int32(side), numpy.int32(side), grid, numpy.zeros_like(grid)],
        SPACE,
        lang="OpenCL",
        platform=platform,
        device=device,
        block_size_names=["BLOCK_X", "BLOCK_Y"],
        grid_div_x=["BLOCK_X", "COLUMNS"],
        grid_div_y=["BLOCK_Y", "ROWS"],
        strategy=strategy,
        strategy_options={"time_limit": budget, "max_fevals": 700},
        observers=[Clock()],
        quiet=True,
    )
    trials = sorted(
        (min(budget, each["ended"] - began), each["time"], tuple(each[name] for name in SPACE))
        for each in results
        if "ended" in each
    )
    return len(trials), leaders(trials)


def retime(kind: str, side: int, variants: list[Variant]) -> dict[Variant, float]:
    import pyopencl as cl

    platform, device = find_device(kind)
    context = cl.Context([cl.get_platforms()[platform].get_devices()[device]])
    queue = cl.CommandQueue(context, properties=cl.command_queue_properties.PROFILING_ENABLE)
    grids = [cl.Buffer(context, cl.mem_flags.COPY_HOST_PTR, hostbuf=make_grid(side)) for _ in "io"]
    options = {each: [f"-D{name}={value}" for name, value in zip(SPACE, each)] for each in variants}
    kernels = {each: cl.Program(context, SOURCE).build(options[each]).stencil for each in variants}
    times: dict[Variant, list[float]] = {each: [] for each in variants}
    for _ in range(41):
        for (bx, by, columns, rows), kernel in kernels.items():
            size = (math.ceil(side / (bx * columns)) * bx, math.ceil(side / (by * rows)) * by)
            event = kernel(queue, size, (bx, by), numpy.int32(side), numpy.int32(side), *grids)
            event.wait()
            times[bx, by, columns, rows].append(event.profile.end - event.profile.start)
    return {variant: statistics.median(each) for variant, each in times.items()}


def afresh(function, *arguments):  # type: ignore[no-untyped-def]
    """In a new process, with an empty compiler cache."""
    with tempfile.TemporaryDirectory() as cache:
        os.environ.update(XDG_CACHE_HOME=cache, POCL_CACHE_DIR=cache, CUDA_CACHE_PATH=cache)
        with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
            return pool.submit(function, *arguments).result()


def report(runs: dict[str, list[tuple[int, Curve]]], ns: dict[Variant, float], budget: float) -> None:
    best = min(ns.values())
    marks = [budget * part for part in (1 / 8, 1 / 4, 1 / 2, 3 / 4, 1)]

    def share(curve: Curve, seconds: float) -> float:
        return ([0.0] + [best / ns[variant] for since, variant in curve if since <= seconds])[-1]

    def near_best(curve: Curve) -> float:
        return next((since for since, variant in curve if best / ns[variant] >= 0.95), math.inf)

    print("| Search | Trials |", *(f"{mark:.3g} s |" for mark in marks), "To 95% of the best |")
    for name, each in runs.items():
        shares = (statistics.median(share(curve, mark) for _, curve in each) for mark in marks)
        trials = statistics.median(count for count, _ in each)
        reached = statistics.median(near_best(curve) for _, curve in each)
        print(f"| {name} | {trials:.0f} |", *(f"{s:.2f} |" for s in shares), f"{reached:.1f} s |")


def main(kind: str = "cpu", seconds: str = "20", seeds: str = "5") -> None:
    description = json.loads(DESCRIPTION.read_text())
    side = (description["run"]["cpu_shape"] if kind == "cpu" else description["shape"])["width"]
    runs: dict[str, list[tuple[int, Curve]]] = {}
    for seed in range(int(seeds)):
        setting = (kind, side, float(seconds), seed)
        runs.setdefault("paramd", []).append(afresh(run_paramd, *setting))
        for strategy in STRATEGIES:
            name = f"Kernel Tuner, {strategy}"
            runs.setdefault(name, []).append(afresh(run_peer, *setting, strategy))
    variants = {variant for each in runs.values() for _, curve in each for _, variant in curve}
    report(runs, afresh(retime, kind, side, sorted(variants)), float(seconds))


if __name__ == "__main__":
    main(*sys.argv[1:])
