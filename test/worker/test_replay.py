"""The benchmark that replays a recorded space."""

import json
import subprocess

from harness import BUILD


def replay(text, *options):
    command = [BUILD / "bench/replay_search", "--to-share", "0.95", "--seeds", "5", *options]
    return subprocess.run(command, input=text, capture_output=True, text=True)


def test_it_prints_the_median_number_of_trials_last():
    bowl = [
        {"params": {"x": x, "y": y}, "ms": 1 + abs(x - 21) + abs(y - 7)}
        for x in range(40)
        for y in range(40)
    ]
    text = "".join(json.dumps(each) + "\r\n" for each in [{"params": {"y": 50, "x": 1}}, *bowl])
    guided, chance = (
        int(replay(text, "--method", method).stdout.split()[-1]) for method in ("guided", "random")
    )
    assert 1 < guided < chance / 4
    alone, eight = (float(replay(text, "--workers", count).stdout.split()[-1]) for count in "18")
    assert 1 <= eight < alone / 2


def test_a_broken_line_is_named():
    done = replay('{"params": {"x": 1}, "ms": 1}\n{"params": {"y": 1}}\n')
    assert done.returncode == 1 and "variant 2: it lacks x" in done.stderr
