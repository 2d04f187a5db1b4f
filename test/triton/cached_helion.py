"""Runs a Helion kernel on a GPU, and prints how many searches that took."""

import contextlib
import sys
import unittest.mock

import helion
import helion.language as hl
import torch
from helion.autotuner import RandomSearch
from helion.autotuner.local_cache import LocalAutotuneCache


def search_briefly(kernel, args, **_):
    return LocalAutotuneCache(RandomSearch(kernel, args, count=3))


@helion.kernel(autotuner_fn=search_briefly, autotune_progress_bar=False)
def double(x: torch.Tensor) -> torch.Tensor:
    y = torch.empty_like(x)
    for tile in hl.tile(x.size(0)):
        y[tile] = 2 * x[tile]
    return y


if __name__ == "__main__":
    numbers = torch.randn(4096, device="cuda")
    with (
        contextlib.redirect_stdout(sys.stderr),
        unittest.mock.patch.object(
            RandomSearch, "autotune", autospec=True, side_effect=RandomSearch.autotune
        ) as search,
    ):
        torch.testing.assert_close(double(numbers), 2 * numbers)
    print(search.call_count)
