"""Counts what became of the autotuner's keys, for `paramctl run --summary`."""

from __future__ import annotations

from typing import Any

from paramd import summary
from paramd.triton.module_name import stable_name


def count(outcome: str, detail: str = "", kernel: str = "") -> None:
    summary.note("Triton autotuner", outcome, detail, subject=kernel)


def count_failure(tuner: Any, error: Exception) -> None:
    """The kernel's name is taken out of the message, so that equal causes are added up."""
    try:
        kernel = stable_name(tuner.base_fn)
    except AttributeError:
        kernel = ""
    count("left alone", str(error).removeprefix(f"triton/{kernel}: ") or repr(error), kernel)
