"""The vote: Triton's choice stands, unless the evidence against it is strong."""

import pytest
from harness import Daemon
from programs import SOUND, finish, launch, run

# Right configs leave these outputs as they were, just as idle ones do.
STALE = {"kernel": "scale_by_helper", "out": "stale"}
ADDS_ZEROS = {"kernel": "add_in_place", "x": "zeros"}
ONLY_ZEROS = {"x": "zeros", "out": "zeros"}
NO_TAILS = ["no tail"] * 3

# The first config is the fastest. Each case gives the BLOCK that must win, and the first letter of
# each config's verdict: passed, disputed, unchecked or wrong.
CASES = {
    "sound": ({"flaws": SOUND}, 16, "ppp"),
    "idle": ({"flaws": ["idle", None, None]}, 32, "wpp"),
    "idle, over the right result": ({"flaws": ["idle", None, None], "out": "stale"}, 32, "wpp"),
    "idle, over zeros": ({"flaws": ["idle", None, None], "out": "zeros"}, 32, "wpp"),
    "one element short": ({"flaws": ["short", None, None], "out": "stale"}, 32, "wpp"),
    "one element too many": ({"flaws": ["overrun", None, None]}, 32, "wpp"),
    "one element wrong": ({"flaws": ["off", None, None]}, 32, "wpp"),
    "one wrong, the rest as it was": ({"flaws": ["off", None, None], "out": "stale"}, 32, "wpp"),
    "one NaN": ({"flaws": ["nan", None, None]}, 32, "wpp"),
    "a slow one is wrong": ({"flaws": [None, None, "off"]}, 16, "ppw"),
    "wrong pair": ({"flaws": ["off", "off", *SOUND]}, 64, "wwppp"),
    "two kinds of wrong": ({"flaws": ["off", "nan", *SOUND]}, 64, "wwppp"),
    "half precision": ({"flaws": ["off", None, None], "dtype": "float16"}, 32, "wpp"),
    "integers": ({"flaws": ["off", None, None], "dtype": "int32"}, 32, "wpp"),
    "in place": ({"flaws": ["off", None, None], "kernel": "add_in_place"}, 32, "wpp"),
    "sums in any order": ({"flaws": SOUND, "kernel": "total"}, 16, "ppp"),
    "a sum one term short": ({"flaws": ["short", None, None], "kernel": "total"}, 32, "wpp"),
    "stores in a helper": ({"flaws": ["idle", None, None], "kernel": "scale_by_helper"}, 32, "wpp"),
    "one block size": ({"flaws": SOUND, "blocks": [16] * 3}, 16, "ppp"),
    # Ties
    "idle, of two": ({"flaws": ["idle", None]}, 32, "wu"),
    "short, of two": ({"flaws": ["short", None]}, 32, "wu"),
    "short, and listed twice": (
        {"flaws": ["short", "short", None], "blocks": [16, 16, 32]},
        32,
        "wwu",
    ),
    "two that differ": ({"flaws": [None, "off"]}, 16, "dd"),
    "no two agree": ({"flaws": [None, "noise", "noise"]}, 16, "ddd"),
    "evenly divided": ({"flaws": [None, None, "off", "off"]}, 16, "dddd"),
    "no majority": ({"flaws": [None, "off", "off", "nan", "noise"]}, 16, "ddddd"),
    "one wrong tiling has one vote": (
        {"flaws": [None, "off", "off"], "blocks": [16, 32, 32]},
        16,
        "ddd",
    ),
    # Majorities that are wrong
    "an idle majority": ({"flaws": [None, "idle", "idle"]}, 16, "ddd"),
    "a majority drops one tail": ({"flaws": NO_TAILS, "n": 144}, 16, "ddd"),
    "a majority sums without one tail": (
        {"flaws": NO_TAILS, "n": 208, "kernel": "total"},
        16,
        "ddd",
    ),
    "a majority overruns": ({"flaws": ["unmasked"] * 3, "n": 240, "beyond": 16}, 16, "ddd"),
    # Inputs that show nothing
    "dummy inputs": ({"flaws": SOUND, "x": "zeros"}, 16, "uuu"),
    "wrong, over the right result": ({"flaws": [*SOUND, "off"], **STALE}, 16, "dddd"),
    "wrong, where adding changes nothing": ({"flaws": [*SOUND, "noise"], **ADDS_ZEROS}, 16, "dddd"),
    "wrong, where zeros are right": ({"flaws": [None, None, "off"], **ONLY_ZEROS}, 16, "ddd"),
}
INCONCLUSIVE = {*list(CASES)[-4:], "an idle majority"}
# Each case needs a key of its own. No block divides these.
CASES = {
    name: ({"n": 101 + 2 * number, **case}, block, verdicts)
    for number, (name, (case, block, verdicts)) in enumerate(CASES.items())
}


def verdicts_of(daemon, case):
    """In the order of the configs."""
    records = (each["record"] for each in daemon.call("records")["records"])
    (record,) = (record for record in records if record["key"]["n"] == case["n"])
    configs = (dict(zip(record["names"], values)) for values in record["configs"])
    places = ((config["BLOCK"], config["num_stages"]) for config in configs)
    return "".join(outcome[0][0] for _, outcome in sorted(zip(places, record["outcomes"])))


@pytest.fixture(scope="module")
def tuned(tmp_path_factory):
    """One process runs all the cases, since importing PyTorch takes longer than they do."""
    daemon = Daemon(tmp_path_factory.mktemp("daemon")).start()
    try:
        yield daemon, dict(zip(CASES, run(daemon, *(case for case, _, _ in CASES.values()))))
    finally:
        daemon.stop()


@pytest.mark.parametrize("name", CASES)
def test_the_fastest_config_wins_unless_it_is_clearly_wrong(tuned, name):
    daemon, results = tuned
    case, block, verdicts = CASES[name]
    assert (results[name]["block"], verdicts_of(daemon, case)) == (block, verdicts)
    assert results[name]["right"]
    assert len(results[name]["timed"]) == len(verdicts)


def test_a_second_process_times_nothing_and_launches_once(tuned):
    daemon, results = tuned
    for name, second in zip(CASES, run(daemon, *(case for case, _, _ in CASES.values()))):
        assert (second["block"], second["timed"]) == (results[name]["block"], []), name
        assert (second["launches"] == 1) == (name not in INCONCLUSIVE), name
        assert second["later_launches"] == 1


def test_triton_alone_picks_the_wrong_ones():
    results = run(None, {"flaws": ["idle", None, None]}, {"flaws": ["off", None, None]})
    assert [(result["block"], result["right"]) for result in results] == [(16, False)] * 2


def test_a_later_process_checks_what_a_warm_up_could_not(daemon):
    real = {"flaws": ["off", None, None], "n": 100}
    warm_up, same_process = run(daemon, {**real, **ONLY_ZEROS}, real)
    assert (warm_up["block"], same_process["launches"]) == (16, 1)
    later, last = run(daemon, real, real)
    assert (later["block"], later["right"], later["timed"], last["launches"]) == (32, True, [], 1)
    assert verdicts_of(daemon, real) == "wpp"


def test_tensors_over_the_budget_are_unchecked(daemon):
    small, large = ({"flaws": ["off", None, None], "n": n} for n in (100, 300))
    env = {"PARAMD_TRITON_CHECK_MIB": str(2400 / 2**20), "PARAMD_VERBOSE": "1"}
    process = launch(daemon, small, large, env=env)
    assert [(each["block"], each["launches"]) for each in finish(process)][0] == (32, 7)
    assert (verdicts_of(daemon, small), verdicts_of(daemon, large)) == ("wpp", "uuu")
    assert "unchecked: too little memory" in process.errors
