"""What a description says about a row holds for the row that is stored and served."""

from pathlib import Path
from typing import Any

from described import axis, describe, launch, tune
from teams import rows_in

SOURCE = "__kernel void k(int n, __global float *out) { out[get_global_id(0)] = get_global_id(0); }"
RUN = {"buffers": {"out": {"direction": "out", "size": "n"}}, "launch": launch("k", "n", "out")}


def test_a_float_label_is_stored_with_all_its_digits(tmp_path: Path) -> None:
    run = {**RUN, "reference": {"params": {"A": 0.123456789}}}
    path = describe(tmp_path, SOURCE, run, shape={"n": 8}, space=[axis("A", 0.123456789)])
    tune(path, "--output", tmp_path / "rows.json")
    assert rows_in(tmp_path / "rows.json")[0]["labels"] == {"A": 0.123456789}


def test_a_row_is_not_served_at_a_size_that_it_does_not_divide(start: Any, tmp_path: Path) -> None:
    run = {**RUN, "reference": {"params": {"V": 1}}, "multiple_of": {"n": "V"}}
    describe(tmp_path / "kernels", SOURCE, run, shape={"n": 8}, space=[axis("V", 1, 4)])
    daemon = start(kernels=[tmp_path / "kernels"], tables=[tmp_path / "daemon0/site"])
    rows = [{"device": "Tonga", "params": {"V": 4}}, {"params": {"V": 1}}]
    daemon.serve("own.json", "test/own", rows)
    for shape, served in [({"n": 12}, 4), ({"n": 13}, 1), ({}, 4)]:
        assert daemon.lookup("Tonga", "test/own", shape=shape)["params"] == {"V": served}
