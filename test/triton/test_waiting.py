"""Processes that miss on the same key at the same time."""

import signal

import pytest
from harness import wait_for
from programs import SOUND, finish, launch


@pytest.fixture
def begin(daemon, tmp_path):
    """Starts a process that stops while tuning, and then others that would choose differently."""
    processes = []

    def start(waiters, case=None, **arguments):
        hold = tmp_path / "hold"
        processes.append(launch(daemon, {"flaws": SOUND, "hold": str(hold), **(case or {})}))
        for _ in range(waiters):
            gate = tmp_path / f"gate{len(processes)}"
            other = {"flaws": SOUND, "reverse": True, "gate": str(gate)}
            processes.append(launch(daemon, other, **arguments))
        wait_for(lambda: hold.exists() and len(list(tmp_path.glob("gate*"))) == waiters, 200)
        asked = daemon.call("status")["connections"]
        for gate in tmp_path.glob("gate*"):
            gate.unlink()
        if not arguments:
            wait_for(lambda: daemon.call("status")["connections"] == asked + waiters, 100)
        return hold, processes[0], processes[1:]

    yield start
    for process in processes:
        process.kill()
        process.communicate()


def outcome(process):
    (result,) = finish(process)
    return result["block"], len(result["timed"])


def test_one_process_tunes_and_the_others_get_its_config(begin):
    hold, tuner, waiters = begin(3)
    hold.unlink()
    assert outcome(tuner) == (16, 3)
    assert [outcome(waiter) for waiter in waiters] == [(16, 0)] * 3


def test_a_slow_tuner_is_waited_for_while_it_makes_progress(begin):
    hold, tuner, (waiter,) = begin(1, {"seconds": 2})
    hold.unlink()
    assert (outcome(tuner), outcome(waiter)) == ((16, 3), (16, 0))


def test_if_the_tuner_is_killed_one_other_takes_over(begin):
    _, tuner, waiters = begin(2)
    tuner.kill()
    assert sorted(outcome(waiter) for waiter in waiters) == [(64, 0), (64, 3)]


def test_after_its_deadline_a_waiter_tunes_and_the_slow_one_follows_it(begin):
    hold, tuner, (waiter,) = begin(1, env={"PARAMD_TRITON_WAIT": "0.2"})
    assert outcome(waiter) == (64, 3)
    hold.unlink()
    assert outcome(tuner) == (64, 3)


def test_a_waiter_can_be_interrupted(begin):
    _, _, (waiter,) = begin(1)
    waiter.send_signal(signal.SIGINT)
    assert "KeyboardInterrupt" in waiter.communicate(timeout=100)[1]


def test_if_the_daemon_dies_all_go_on(begin, daemon):
    hold, tuner, (waiter,) = begin(1)
    daemon.kill()
    hold.unlink()
    assert (outcome(tuner), outcome(waiter)) == ((16, 3), (64, 3))
