"""The winner's outputs are checked, and the program's tensors come out right."""

import pytest
from harness import Daemon
from programs import SOUND, device_name, finish, launch, run

# Right configs leave these outputs as they were, just as idle ones do.
STALE = {"kernel": "scale_by_helper", "out": "stale"}
ADDS_ZEROS = {"kernel": "add_in_place", "x": "zeros"}
ONLY_ZEROS = {"x": "zeros", "out": "zeros"}

# The first config is the fastest. Each case gives the BLOCK that must win, and whether it passed.
CASES = {
    "sound": ({"flaws": SOUND}, 16, True),
    "idle": ({"flaws": ["idle", None, None]}, 32, True),
    "idle, over the right result": ({"flaws": ["idle", None, None], "out": "stale"}, 32, True),
    "idle, over zeros": ({"flaws": ["idle", None, None], "out": "zeros"}, 32, True),
    "idle majority": ({"flaws": ["idle", "idle", "idle", None, None]}, 128, True),
    "one element short": ({"flaws": ["short", None, None], "out": "stale"}, 32, True),
    "one element too many": ({"flaws": ["overrun", None, None]}, 32, True),
    "one element wrong": ({"flaws": ["off", None, None]}, 32, True),
    "one NaN": ({"flaws": ["nan", None, None]}, 32, True),
    "wrong pair": ({"flaws": ["off", "off", None, None, None]}, 64, True),
    "each wrong in its own way": ({"flaws": ["off", "nan", "short", None, None]}, 128, True),
    "half precision": ({"flaws": ["off", None, None], "dtype": "float16"}, 32, True),
    "integers": ({"flaws": ["off", None, None], "dtype": "int32"}, 32, True),
    "in place": ({"flaws": ["off", None, None], "kernel": "add_in_place"}, 32, True),
    "restored": ({"flaws": ["off", *SOUND], "kernel": "add_in_place", "restore": True}, 32, True),
    "sums in any order": ({"flaws": SOUND, "kernel": "total"}, 16, True),
    "a sum one term short": ({"flaws": ["short", None, None], "kernel": "total"}, 32, True),
    "stores in a helper": ({"flaws": ["idle", None, None], "kernel": "scale_by_helper"}, 32, True),
    "idle, of two": ({"flaws": ["idle", None]}, 32, False),
    "short, of two": ({"flaws": ["short", None]}, 32, False),
    "no two agree": ({"flaws": [None, "noise", "noise"]}, 16, False),
    "evenly divided": ({"flaws": [None, None, "off", "off"]}, 16, False),
    "dummy inputs": ({"flaws": SOUND, "x": "zeros"}, 16, False),
    "idle, with dummy inputs": ({"flaws": ["idle", None], "x": "zeros"}, 32, False),
    "idle majority, with dummy inputs": (
        {"flaws": ["idle", "idle", None], "x": "zeros"},
        64,
        False,
    ),
    "idle majority, in place": (
        {"flaws": ["idle"] * 3 + SOUND[:2], "kernel": "add_in_place"},
        128,
        True,
    ),
    "idle majority, under reset_to_zero": (
        {"flaws": ["idle", "idle", None], "kernel": "total"},
        64,
        False,
    ),
    "wrong, over the right result": ({"flaws": [*SOUND, "off"], **STALE}, 16, False),
    "wrong and idle, over the right result": (
        {"flaws": ["idle", "off", *SOUND], **STALE},
        64,
        False,
    ),
    "wrong integers, over the right ones": (
        {"flaws": ["off", *SOUND], "dtype": "int32", **STALE},
        32,
        False,
    ),
    "wrong, of two, over the right result": ({"flaws": [None, "off"], **STALE}, 16, False),
    "wrong, where adding changes nothing": ({"flaws": ["noise", *SOUND], **ADDS_ZEROS}, 32, False),
    "wrong pair, where zeros are right": (
        {"flaws": ["off", "off", *SOUND], **ONLY_ZEROS},
        64,
        False,
    ),
    "one config left": ({"flaws": SOUND, "prune": [16, 32]}, 64, False),
}
SIZES = {name: 100 + number for number, name in enumerate(CASES)}


def verified(daemon, case):
    kernel = f"triton/__main__.{case.get('kernel', 'scale')}"
    return daemon.lookup(device_name(daemon), kernel, shape={"n": case["n"]})["verified"]


@pytest.fixture(scope="module")
def tuned(tmp_path_factory):
    """One process runs all the cases, since importing PyTorch takes longer than they do."""
    daemon = Daemon(tmp_path_factory.mktemp("daemon")).start()
    try:
        cases = {name: {**case, "n": SIZES[name]} for name, (case, _, _) in CASES.items()}
        results = run(daemon, *cases.values())
        yield daemon, cases, dict(zip(CASES, results))
    finally:
        daemon.stop()


@pytest.mark.parametrize("name", CASES)
def test_the_fastest_right_config_wins(tuned, name):
    daemon, cases, results = tuned
    _, block, passed = CASES[name]
    assert results[name]["block"] == block
    assert results[name]["right"]
    assert (verified(daemon, cases[name]) == "passed") == passed


def test_autograd_does_not_see_the_checks_writes(tuned):
    assert tuned[2]["in place"]["version"] == 0


def test_a_second_process_times_nothing_and_launches_once(tuned):
    daemon, cases, results = tuned
    for first, second in zip(results.values(), run(daemon, *cases.values())):
        assert (second["block"], second["right"]) == (first["block"], True)
        assert (second["timed"], second["launches"], second["later_launches"]) == ([], 1, 1)


def test_triton_alone_picks_the_wrong_ones():
    results = run(None, {"flaws": ["idle", None, None]}, {"flaws": ["off", None, None]})
    assert [result["block"] for result in results] == [16, 16]
    assert not results[1]["right"]


@pytest.mark.parametrize("mebibytes", ["0", "0.001"])
def test_with_too_little_memory_the_result_is_unchecked(daemon, mebibytes):
    case = {"flaws": SOUND, "n": 100}
    process = launch(
        daemon, case, env={"PARAMD_TRITON_CHECK_MIB": mebibytes, "PARAMD_VERBOSE": "1"}
    )
    (result,) = finish(process)
    assert (result["block"], result["right"], result["launches"]) == (16, True, 4)
    assert verified(daemon, case) != "passed"
    assert "unchecked: too little memory" in process.errors


def test_with_room_for_one_result_the_majority_is_still_found(daemon):
    case = {"flaws": ["off", "nan", None, None], "n": 100}
    room = {"PARAMD_TRITON_CHECK_MIB": str(3.5 * 101 * 4 / 2**20)}
    assert run(daemon, case, env=room)[0]["block"] == 64
    assert verified(daemon, case) == "passed"
