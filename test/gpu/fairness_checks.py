"""Restored buffers, the checker and the speed limit on each back end. Without a GPU, on the CPU."""

from pathlib import Path

import fair_kernels as fair
import pytest
import variants
import worker

DEVICE = worker.device("gpu") or worker.device("cpu")
pytestmark = pytest.mark.parametrize("backend", DEVICE["backends"])


@pytest.mark.parametrize("name", fair.CHECKS)
def test_check(tmp_path: Path, backend: str, name: str) -> None:
    check = fair.CHECKS[name]
    path = fair.save(check.description, tmp_path)
    result = worker.verify(DEVICE, path, check.precision, {"mode": check.mode}, backend=backend)
    assert result["verdict"] == check.verdict, result
    assert check.words in result.get("detail", "")
    assert "implausible" not in result


@pytest.mark.parametrize("buffer", fair.LAZY)
def test_a_variant_gains_nothing_from_its_last_run(
    tmp_path: Path, backend: str, buffer: str
) -> None:
    path = fair.save(fair.LAZY[buffer], tmp_path)
    events = worker.job(
        "tune", DEVICE, path, "single", backend=backend, budget=30, incumbent={"mode": 0}
    )
    assert (events[-1]["trials"], events[-1]["improved"]) == (2, False)


@pytest.mark.parametrize("n", [None, 4096, 1 << 22])
def test_a_kernel_at_full_speed_is_within_the_limit(backend: str, n: int | None) -> None:
    result = worker.verify(
        DEVICE,
        "xaxpy",
        "single",
        variants.PARAMS["xaxpy"],
        runner="builtin",
        backend=backend,
        shape={"n": n} if n else None,
    )
    print(backend, result["shape"], result["ms"], "ms", result["rate"], result["unit"])
    assert result["verdict"] == "passed"
    assert "implausible" not in result


def test_a_kernel_that_outruns_the_memory_is_flagged(tmp_path: Path, backend: str) -> None:
    if "memory_bandwidth" not in DEVICE:
        pytest.skip("only CUDA tells the memory's bandwidth")
    # It claims all of an x that is 32 times as long as the part that it reads.
    buffers = {"x": fair.array("in", size="32 * n"), "y": fair.array("out")}
    description = fair.scale(buffers=buffers, n=1 << 24, bytes="33 * n * size")
    description["run"]["launch"].update(grid=["n / 256"], block=[256])
    path = fair.save(description, tmp_path)
    assert worker.verify(DEVICE, path, "single", {"mode": 0}, backend=backend)["implausible"]
