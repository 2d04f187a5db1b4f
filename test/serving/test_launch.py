"""Launch records: the evidence rule, and which settings `run` is given."""

import ctypes
import json
import os

import pytest
from autotuner import ALICE, BOB, DEVICE, KERNEL, TUNE_ALL, ask, call
from database import opened
from harness import BUILD, Refused
from launcher import DEEP, KEYS, OWN, REQUEST, TIGHT, WIDE, outcome, report, sample, winners


def test_a_setting_that_wins_one_size_and_loses_another_is_chosen_only_for_the_first(daemon):
    sample(daemon, outcome(WIDE, 0.5), band="small")
    sample(daemon, outcome(WIDE, 1.4), band="large")
    listed = daemon.call("launch_winners", request=json.dumps({"device": DEVICE, "kernel": KERNEL}))
    assert json.loads(listed) == [
        {"source": "c3d4", "library_version": "3.6.0", "sizes": "small", "setting": WIDE}
    ]


def test_a_loss_at_a_later_sample_removes_a_winner_for_good(daemon):
    sample(daemon, outcome(WIDE, 0.25), outcome(DEEP, 0.8))
    assert sample(daemon, outcome(WIDE, 1.0), outcome(DEEP, 0.8)) == {
        "samples": 2,
        "contenders": [DEEP, WIDE],
        "forbidden": [],
        "winner": WIDE,
        "gain": pytest.approx(2),
        "worst": 1,
    }
    assert sample(daemon, outcome(WIDE, 1.04), outcome(DEEP, 1.03))["contenders"] == [DEEP]
    sample(daemon, outcome(WIDE, 0.1), outcome(DEEP, 0.8), tuning="second")
    assert winners(daemon) == {"small": DEEP}


@pytest.mark.parametrize(
    ("own_ms", "ms", "wins"),
    [(1, 0.98, True), (1, 0.981, False), (0.01, 0.0079, True), (0.01, 0.0081, False)],
)
def test_a_winner_gains_two_percent_and_two_microseconds(daemon, own_ms, ms, wins):
    assert ("winner" in sample(daemon, outcome(WIDE, ms), own_ms=own_ms)) == wins


def test_a_contender_was_timed_at_every_sample(daemon):
    sample(daemon, outcome(WIDE, 0.5), outcome(TIGHT, 0.5))
    reply = sample(daemon, outcome(DEEP, 0.5), outcome(TIGHT))
    assert reply == {"samples": 2, "contenders": [], "forbidden": []}


def test_a_rounded_setting_wins_only_while_the_latest_tuning_allows_it(daemon):
    assert sample(daemon, outcome(WIDE, 0.5, "rounded"), outcome(DEEP, 0.9))["winner"] == DEEP
    report(daemon, count=1, rounding=True)
    assert winners(daemon) == {"small": WIDE}
    assert sample(daemon, outcome(WIDE, 0.5), outcome(DEEP, 0.9))["winner"] == DEEP


@pytest.mark.parametrize(
    ("verdict", "spreads"), [("wrong", True), ("crashed", True), ("failed", False)]
)
def test_a_wrong_or_crashed_setting_is_forbidden_at_every_size_of_its_source(
    daemon, verdict, spreads
):
    sample(daemon, outcome(WIDE, 0.5))
    assert report(daemon, "large", outcomes=[outcome(WIDE, verdict=verdict)])["samples"] == 0
    daemon.restart()
    reply = report(daemon, candidates=[WIDE, DEEP])
    assert (reply["forbidden"], reply["contenders"]) == (([WIDE], []) if spreads else ([], [WIDE]))
    assert winners(daemon) == ({} if spreads else {"small": WIDE})
    assert report(daemon, candidates=[WIDE], source="other")["forbidden"] == []


def test_a_crash_rules_out_each_setting_that_makes_the_same_change(daemon):
    both = {**DEEP, "num_warps": 8}
    report(daemon, outcomes=[outcome(WIDE, verdict="crashed")])
    assert report(daemon, candidates=[DEEP, both, TIGHT])["forbidden"] == [both]


def test_a_setting_that_rounds_at_one_size_passes_at_none(daemon):
    sample(daemon, outcome(WIDE, 0.5))
    sample(daemon, outcome(WIDE, 0.5, "rounded"), band="large")
    assert winners(daemon) == {}


def test_a_crash_of_the_own_setting_makes_no_loser_win(daemon):
    sample(daemon, outcome(OWN, verdict="crashed"), outcome(WIDE, 2))
    assert winners(daemon) == {}


def test_asking_makes_no_record(daemon):
    assert report(daemon, candidates=[WIDE]) == {"samples": 0, "contenders": [], "forbidden": []}
    assert daemon.call("records")["records"] == []


def test_a_record_serves_only_its_user_until_it_is_promoted(daemon):
    sample(daemon, outcome(WIDE, 0.5), user=ALICE)
    assert (winners(daemon, ALICE), winners(daemon, BOB)) == ({"small": WIDE}, {})
    daemon.ctl("promote", ALICE)
    assert winners(daemon, BOB) == {"small": WIDE}
    sample(daemon, outcome(WIDE, 1.1), user=BOB)
    assert (winners(daemon), winners(daemon, BOB)) == ({"small": WIDE}, {})


def test_a_user_who_tuned_without_rounding_gets_none_from_a_shared_record(daemon):
    sample(daemon, outcome(WIDE, 0.5, "rounded"), rounding=True, user=ALICE)
    daemon.ctl("promote", ALICE)
    report(daemon, count=1, user=BOB)
    assert (winners(daemon), winners(daemon, BOB)) == ({"small": WIDE}, {})


@pytest.mark.parametrize(
    ("rule", "small", "large"),
    [
        ("ban num_warps=8", DEEP, DEEP),
        ("ban BLOCK=64 num_warps=8 --key N=1000", DEEP, WIDE),
        ("ban num_warps=8 --key N=6000", WIDE, DEEP),
        ("ban BLOCK=32 num_warps=8", WIDE, WIDE),
        ("ban BLOCK=64", None, None),
        ("ban maxnreg=null", TIGHT, None),
        ("pin num_warps=4", DEEP, DEEP),
        ("pin num_warps=4 num_stages=3", None, None),
        ("pin maxnreg=128", TIGHT, None),
        ("pin BLOCK=64", WIDE, WIDE),
        ("pin num_warps=16 --key N=1000", None, WIDE),
    ],
)
def test_bans_exclude_and_pins_narrow_to_what_was_measured_as_right(daemon, rule, small, large):
    faster = outcome(WIDE, 0.5), outcome(DEEP, 0.8)
    sample(daemon, *faster, outcome(TIGHT, 1.5), band="small")
    sample(daemon, *faster, outcome(TIGHT, verdict="failed"), band="large")
    command, *words = rule.split()
    daemon.ctl(command, DEVICE, KERNEL, *words)
    assert (winners(daemon).get("small"), winners(daemon).get("large")) == (small, large)


def test_a_banned_setting_is_not_tried(daemon):
    daemon.ctl("ban", DEVICE, KERNEL, "num_warps=8", "--key", "N=1000")
    assert report(daemon, "small", candidates=[WIDE, DEEP])["forbidden"] == [WIDE]
    assert report(daemon, "large", candidates=[WIDE, DEEP])["forbidden"] == []


def test_launch_records_are_not_the_autotuners(daemon):
    sample(daemon, outcome(WIDE, 0.5), outcome(DEEP, 0.5, "wrong"))
    assert ask(daemon, key=KEYS["small"], source="c3d4") == TUNE_ALL
    counts = daemon.call("status")["triton"]
    assert {name: count for name, count in counts.items() if count} == {"launch_records": 1}


def test_pruning_keeps_the_records_of_a_kernel_that_still_runs(daemon):
    for kernel in KERNEL, "triton/m.unused":
        sample(daemon, outcome(WIDE, 0.5), kernel=kernel)
    with opened(daemon) as database:
        database.execute("UPDATE triton SET time = 1")
    assert winners(daemon) == {"small": WIDE}
    assert daemon.call("prune", older_than=3600)["records"] == 1
    assert (winners(daemon), winners(daemon, kernel="triton/m.unused")) == ({"small": WIDE}, {})


def test_a_bad_request_names_its_cause_and_changes_nothing(daemon):
    sample(daemon, outcome(WIDE, 0.5))
    before = daemon.call("records")
    for changes, cause in [
        ({"own": {"num_warps": 4}}, 'own: "num_stages" is missing'),
        ({"own": DEEP}, "another setting"),
        ({"own_ms": 0}, "own_ms: expected"),
        ({"count": -1}, "count: expected"),
        ({"key": {"sizes": 7}}, "sizes: expected text"),
        ({"colour": 1}, 'unknown field "colour"'),
        ({"candidates": [{**WIDE, "BLOCK": 8}]}, 'candidates: item 1: unknown field "BLOCK"'),
        ({"outcomes": [outcome(WIDE, 0)]}, "item 1: ms: expected"),
        ({"outcomes": [outcome(WIDE, 1, "fine")]}, "verdict: expected"),
        ({"outcomes": [outcome(WIDE), outcome(WIDE)]}, "listed twice"),
        ({"outcomes": [outcome({**WIDE, "maxnreg": 2**16})]}, "maxnreg: expected"),
    ]:
        with pytest.raises(Refused, match=cause):
            sample(daemon, **changes)
    for method in "launch_winners", "launch_evidence":
        for text in "{", "[]", "{}":
            with pytest.raises(Refused, match="request: "):
                call(daemon, None, method, request=text)
    assert daemon.call("records") == before


@pytest.mark.skipif(
    bool(os.environ.get("PARAMD_SANITIZE")), reason="Python cannot load a sanitized library"
)
def test_the_library_carries_texts_and_reasons(daemon):
    library = ctypes.CDLL(BUILD / "libparamd.so.1")
    handle = ctypes.c_void_p()
    assert library.paramd_open(ctypes.byref(handle), bytes(daemon.socket), 60000) == 0

    def send(function, **request):
        reply = ctypes.c_char_p()
        code = function(handle, json.dumps(request).encode(), ctypes.byref(reply))
        text = reply.value
        library.paramd_launch_free(reply)
        return code, text

    measured = {"key": KEYS["small"], "own_ms": 1, "outcomes": [outcome(WIDE, 0.5)]}
    assert send(library.paramd_launch_evidence, **REQUEST, **measured)[0] == 0
    code, text = send(library.paramd_launch_winners, device=DEVICE, kernel=KERNEL)
    assert (code, json.loads(text)[0]["setting"]) == (0, WIDE)
    refusal = b'request: "kernel" is missing'
    assert send(library.paramd_launch_winners, device=DEVICE) == (-3, refusal)
    assert send(library.paramd_launch_winners, device="x" * 65536) == (-3, None)
    library.paramd_close(handle)
