"""Scenes for the two ranks of a job."""

import functools
import os
import time

import torch
import torch.distributed as dist
from app import scale
from scenes import Tuned, numbers, play

SOUND = [None] * 3


def a_pipeline():
    """The second stage gets to the kernel first, and its timer waits for the first stage."""
    x, out, queued = numbers(80), numbers(80), []

    class Stage(Tuned):
        def time(self, call, quantiles):
            while queued:
                queued.pop().wait()
            return super().time(call, quantiles)

    claimed = os.environ["MEETING"] + ".claimed"
    if dist.get_rank() == 0:
        while not os.path.exists(claimed):
            time.sleep(0.02)
    else:
        queued.append(dist.irecv(x, 0))
    Stage(scale, SOUND, lambda _: open(claimed, "a").close())(x, out, 80)
    if dist.get_rank() == 0:
        dist.send(out, 1)
    return float(out[0])


class Group:
    def slowest(self, ms):
        times = torch.tensor([ms])
        dist.all_reduce(times, dist.ReduceOp.MAX)
        return times.item()


def _time_together(group, call, quantiles):
    call()
    return [group.slowest(500.0)] * 3


def _then_a_loss(n, **options):
    Tuned(scale, SOUND, **options)(numbers(n), numbers(n), n)
    loss = torch.ones(1)
    dist.all_reduce(loss)
    return loss.item()


def a_collective_in_the_timer():
    return _then_a_loss(81, do_bench=functools.partial(_time_together, Group()))


def a_collective_in_a_hook():
    return _then_a_loss(82, config_hook=lambda _: dist.reduce(torch.ones(1), 0))


def a_timer_that_only_knows_its_rank():
    class ByRank(Tuned):
        def time(self, call, quantiles):
            return [ms ** (1 - 2 * dist.get_rank()) for ms in super().time(call, quantiles)]

    return ByRank(scale, SOUND)(numbers(83), numbers(83), 83)


if __name__ == "__main__":
    meeting, rank = os.environ["MEETING"], int(os.environ["RANK"])
    dist.init_process_group("gloo", init_method=f"file://{meeting}", rank=rank, world_size=2)
    play(globals())
    dist.barrier()
