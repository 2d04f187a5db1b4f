"""What one user sees of another's calls, and how they share quotas, lists and the disk thread."""

from contextlib import ExitStack

from autotuner import ALICE, BOB, QUESTION, chosen, connect, start_waiting, timed
from database import locked
from usage import dots, record, worth_tuning


def test_users_take_turns_in_what_is_worth_tuning(daemon):
    with connect(daemon, ALICE) as alice, connect(daemon, BOB) as bob:
        record(alice, *dots([1, 2]))
        record(bob, *dots(range(1000, 1100)))
    assert worth_tuning(daemon) == [f"dot s {n}" for n in [*range(1099, 1086, -1), 2, 1]]


def test_a_new_call_gets_into_a_full_quota(daemon):
    def sizes():
        return {each["sizes"]["n"]: each["count"] for each in daemon.call("usage")["calls"]}

    for first in range(10_000, 15_000, 1000):
        record(daemon, *dots(range(first, first + 1000)))
    assert len(sizes()) == 5000
    for _ in range(3):
        record(daemon, *dots([4000]))
        daemon.call("usage", limit=1)
    assert sizes()[4000] == 3
    for first in range(1, 3000, 1000):
        record(daemon, *dots(range(first, first + 1000)))
        daemon.call("usage", limit=1)
    assert set(range(11_001, 15_000)) <= set(sizes()), "cheap calls displace no costly ones"
    assert "3,001 rows of cheap calls went" in daemon.ctl("status").stdout


def test_users_take_turns_on_the_disk(daemon):
    """A lock holds up the first listing until all have been asked for. Each of Alice's fails, so
    the count of errors tells how many came before Bob's."""
    with connect(daemon, ALICE) as alice, connect(daemon, BOB) as bob:
        with locked(daemon):
            for _ in range(20):
                alice.send("trials", job=99)
            alice.call("hello")
            bob.send("status", usage=True)
            bob.send("hello")
            first = bob.reply()
        status = first if "errors" in first else bob.reply()
        assert status["errors"] <= 1


def test_waiting_ranks_leave_room_for_the_result(daemon):
    """Together their requests are more than the user's share of bytes."""
    bulky = {"names": ["A", "B"], "configs": [[i, "x" * 500] for i in range(120)]}
    with ExitStack() as stack:
        tuner, *ranks = (stack.enter_context(connect(daemon, ALICE)) for _ in range(301))
        assert "tune" in tuner.call("autotune", **QUESTION | bulky)
        for rank in ranks:
            start_waiting(rank, **bulky)
        outcomes = timed(*range(1, 121))
        assert tuner.call("autotuned", **QUESTION | bulky, outcomes=outcomes) == chosen(0)
        assert [rank.reply() for rank in ranks] == [chosen(0)] * 300


def test_most_keys_are_served_to_a_program_with_more_than_its_quota(daemon):
    """The quota holds about 520 of these."""
    bulky = QUESTION | {"names": ["A", "B"], "configs": [[i, "x" * 500] for i in range(120)]}
    outcomes = timed(*range(1, 121))

    def count_tuned(client, keys):
        tuned = 0
        for k in keys:
            if "tune" in client.call("autotune", **bulky | {"key": {"K": k}}):
                client.call("autotuned", **bulky | {"key": {"K": k}}, outcomes=outcomes)
                tuned += 1
        return tuned

    with connect(daemon) as client:
        assert count_tuned(client, range(650)) == 650
        assert count_tuned(client, range(650)) < 200
        assert count_tuned(client, range(1000, 1100)) == 100
        assert count_tuned(client, range(1000, 1100)) == 0, "a new program's keys all stay"
