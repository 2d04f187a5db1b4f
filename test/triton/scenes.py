"""What the programs share whose functions each play one scene, and give its result as JSON."""

import json
import sys
import traceback

import torch
import triton
from app import DEVICE, make_configs


class Tuned:
    """An autotuned kernel whose first config is the fastest. A call gives the BLOCK that won."""

    def __init__(self, kernel, flaws, config_hook=None, blocks=None, **options):
        configs = make_configs(flaws, blocks)
        for config in configs:
            config.pre_hook = config_hook
        self.launches = []  # the BLOCK of each
        self.timed = 0
        self.tuner = triton.autotune(configs, key=["n"], **{"do_bench": self.time, **options})(
            kernel
        )

    def grid(self, meta):
        self.launches.append(meta["BLOCK"])
        return (triton.cdiv(meta["n"], meta["BLOCK"]),)

    def time(self, call, quantiles):
        call()
        self.timed += 1
        return [self.launches[-1] / 1000] * 3

    def __call__(self, *args, **kwargs):
        self.tuner[self.grid](*args, **kwargs)
        return self.tuner.best_config.kwargs["BLOCK"]


def numbers(n, dtype=torch.float32):
    return torch.arange(1, n + 1, dtype=dtype, device=DEVICE)


def play(scenes):
    for name in json.loads(sys.argv[1]):
        try:
            print(json.dumps(scenes[name]()), flush=True)
        except Exception:
            print(json.dumps(traceback.format_exc()), flush=True)
