"""Runs the programs that paramd is measured beside."""

import os
import subprocess
import tempfile

import worker

PROGRAMS = worker.WORKER.parent / "bench"


def output(*command: object) -> str:
    words = [str(word) for word in command]
    return subprocess.run(words, stdout=subprocess.PIPE, text=True, check=True).stdout


def rates(text: str) -> dict[str, float]:
    return {line.split()[0]: float(line.split()[1]) for line in text.splitlines()}


def ceilings() -> dict[str, float]:
    return rates(output(PROGRAMS / "ceilings"))


def build_cub(defines: list[str], folder: str) -> str:
    program = tempfile.mkdtemp(dir=folder) + "/cub_scan"
    source = worker.ROOT / "client" / "examples" / "cub_scan.cu"
    output(os.environ.get("NVCC", "nvcc"), "-O3", "-arch=native", *defines, "-o", program, source)
    return program


def scan_defines(params: dict[str, int]) -> list[str]:
    lines = (worker.BUILTIN / "scan.cl").read_text().splitlines()
    ranges = (line.split() for line in lines if line.startswith("// %RANGE%"))
    return [f"-D{macro}={params[name]}" for _, _, macro, name, _ in ranges]
