"""The methods that the Triton adapter calls: records, claims, and whom they serve."""

import json
import math
import time
from contextlib import ExitStack

import pytest
from autotuner import (
    ALICE,
    BOB,
    CONFIGS,
    DEVICE,
    KERNEL,
    KEY,
    OUTCOMES,
    QUESTION,
    TUNE_ALL,
    ask,
    call,
    chosen,
    connect,
    start_waiting,
    submit,
    timed,
)
from harness import ROOT, paramctl


def serve_triton(daemon, **lists):
    (daemon.site / "triton.json").write_text(
        json.dumps({"format": 1, "tables": [], "triton": lists})
    )
    assert daemon.call("reload", probe=False)["load_errors"] == []


def rule(params, **scope):
    return {"device": DEVICE, "kernel": KERNEL, "params": params, **scope}


def test_the_fastest_config_that_passed_is_served(daemon):
    generation = daemon.call("devices") and daemon.call("hello")["generation"]
    assert ask(daemon) == TUNE_ALL
    assert submit(daemon) == chosen(2)
    assert ask(daemon) == chosen(2)
    assert daemon.call("hello")["generation"] == generation


def test_only_the_same_question_is_served(daemon):
    submit(daemon)
    for change in [
        {"device": DEVICE.lower()},
        {"kernel": "triton/model.ops.fwd"},
        {"kernel": "triton/model.ops._Fwd"},
        {"source": "a1b3"},
        {"library_version": "3.6.1"},
        {"key": {**KEY, "CAUSAL": 1}},
        {"key": {**KEY, "K": 128.0}},
        {"key": {**KEY, "K": "128"}},
        {"key": {**KEY, "BIAS": None}},
        {"key": {}},
    ]:
        assert ask(daemon, **change) == TUNE_ALL, change
    assert ask(daemon, key=dict(reversed(KEY.items())), precision=None) == chosen(2)


def test_a_shorter_list_is_served_and_a_longer_one_is_tuned(daemon):
    submit(daemon)
    assert ask(daemon, configs=[CONFIGS[3], CONFIGS[1], CONFIGS[0]]) == chosen(1)
    assert ask(
        daemon, names=["num_warps", "maxnreg", "BLOCK"], configs=[[8, None, 64], [4, None, 32]]
    ) == chosen(0)
    assert ask(daemon, configs=[*CONFIGS, [128, 8, 1]]) == {"tune": [0, 1, 2, 4]}


def test_two_programs_with_different_lists_are_both_served(daemon):
    other = {"names": ["TILE"], "configs": [[1], [2]]}
    submit(daemon)
    assert submit(daemon, **other, outcomes=timed(0.2, 0.3)) == chosen(0)
    assert (ask(daemon), ask(daemon, **other)) == (chosen(2), chosen(0))


@pytest.mark.parametrize(
    ("outcomes", "answer"),
    [
        ([["unchecked", 1.0], ["passed", None], ["failed", math.inf], ["wrong", 0.5]], chosen(1)),
        (timed(4, 3, 1, 2, verdict="unchecked"), chosen(2, checked=False)),
        (timed(2, 1, 1, 1, verdict="disputed"), chosen(1, checked=False)),
        ([["failed", None]] * 4, TUNE_ALL),
        (timed(4, 3, 1, 2, verdict="wrong"), chosen(2, checked=False)),
        ([None] * 4, TUNE_ALL),
        ([["passed", 1.0], None, None, ["wrong", 1.0]], {"tune": [0, 1, 2]}),
    ],
)
def test_verdicts_come_before_times(daemon, outcomes, answer):
    assert submit(daemon, outcomes=outcomes, note="é" * 1000) == answer
    assert ask(daemon) == answer


def test_a_later_tuning_does_not_clear_a_wrong_config(daemon):
    submit(daemon)
    longer = [CONFIGS[3], [256, 4, None]]
    assert ask(daemon, configs=longer) == {"tune": [1]}
    assert submit(daemon, configs=longer, outcomes=timed(0.01, 9)) == chosen(1)
    assert ask(daemon) == chosen(2)


def test_a_ban_outranks_a_verdict(daemon):
    submit(daemon)
    serve_triton(daemon, bans=[rule({"BLOCK": 32}), rule({"BLOCK": 64})])
    assert ask(daemon) == chosen(3, checked=False)
    assert "found wrong" in daemon.lookup(DEVICE, KERNEL)["warnings"][0]


def test_explaining_gives_the_times_and_what_the_rules_forbid(daemon):
    serve_triton(daemon, bans=[rule({"BLOCK": 32})])
    assert ask(daemon, explain=True) == {"tune": [1, 2, 3], "forbidden": [0]}
    assert ask(daemon, explain=True, observe=True) == {"tune": [], "forbidden": [0]}
    submit(daemon)
    times = [3.0, 2.0, 1.5, None]
    assert ask(daemon, explain=True) == {**chosen(2), "forbidden": [0], "times": times}


def test_an_inconclusive_record_is_checked_again_by_three_later_processes(daemon):
    vague = {"outcomes": timed(4, 3, 2, 1, verdict="unchecked"), "inconclusive": True}
    earlier, later = {"started": time.time() - 60}, {"started": time.time() + 60}
    submit(daemon, **vague)
    assert ask(daemon) == ask(daemon, **earlier) == chosen(3, checked=False)
    for _ in range(3):
        assert ask(daemon, **later) == TUNE_ALL
        submit(daemon, **vague, **later)
    assert ask(daemon, **later) == chosen(3, checked=False)

    submit(daemon, **vague, key={})
    assert submit(daemon, **later, key={}, seconds=0.1) == ask(daemon, **later, key={}) == chosen(2)
    assert daemon.call("records")["records"][-1]["record"]["seconds"] == 2.5


@pytest.mark.parametrize("verdict", ["unchecked", "disputed", "passed"])
def test_a_thorough_later_process_checks_an_unchecked_record(daemon, verdict):
    earlier, later = {"started": time.time() - 60}, {"started": time.time() + 60}
    served = submit(daemon, outcomes=timed(4, 3, 2, 1, verdict=verdict))
    assert ask(daemon, **later) == ask(daemon, **earlier, thorough=True) == served
    asked, submitted = ask(daemon, **later, thorough=True), submit(daemon, **later, thorough=True)
    assert (asked, submitted) == (
        (TUNE_ALL, chosen(2)) if verdict == "unchecked" else (served, served)
    )


def test_the_first_record_stands(daemon):
    submit(daemon)
    assert submit(daemon, outcomes=timed(1, 2, 3, 4)) == chosen(2)


def test_a_config_that_is_listed_twice_has_its_worse_verdict(daemon):
    outcomes = [["passed", 1.0], ["passed", 2.0], ["wrong", 1.0]]
    assert submit(daemon, names=["A"], configs=[[1], [2], [1]], outcomes=outcomes) == chosen(1)


def test_a_record_serves_only_its_user(daemon):
    submit(daemon, ALICE)
    submit(daemon, outcomes=timed(1, 2, 3, 4))
    assert (ask(daemon, ALICE), ask(daemon, BOB), ask(daemon)) == (chosen(2), TUNE_ALL, chosen(0))


def test_all_of_a_users_ranks_wait_for_the_one_that_tunes(daemon):
    with ExitStack() as stack:
        tuner, *ranks = (stack.enter_context(connect(daemon, ALICE)) for _ in range(129))
        assert tuner.call("autotune", **QUESTION, timeout=600) == TUNE_ALL
        for rank in ranks:
            start_waiting(rank)
        assert call(daemon, ALICE, "usage")["calls"][0]["count"] == 1
        assert ask(daemon, BOB, timeout=600) == TUNE_ALL
        assert ask(daemon, ALICE, key={}, timeout=600) == TUNE_ALL
        assert tuner.call("autotuned", **QUESTION, outcomes=OUTCOMES) == chosen(2)
        assert [rank.reply() for rank in ranks] == [chosen(2)] * 128


def test_one_waiter_inherits_the_claim_of_a_process_that_dies(daemon):
    with (
        connect(daemon) as tuner,
        connect(daemon) as gone,
        connect(daemon) as heir,
        connect(daemon) as last,
    ):
        tuner.call("autotune", **QUESTION)
        for waiter in gone, heir, last:
            start_waiting(waiter)
        gone.close()
        tuner.close()
        assert heir.reply() == TUNE_ALL
        assert last.call("hello").get("name") == "paramd", "it still waits"
        heir.call("autotuned", **QUESTION, outcomes=OUTCOMES)
        assert last.reply() == chosen(2)


def test_a_waiter_that_runs_out_of_time_tunes_and_its_record_counts(daemon):
    with connect(daemon) as stuck, connect(daemon) as patient:
        stuck.call("autotune", **QUESTION)
        assert stuck.call("autotune", **QUESTION, timeout=600) == TUNE_ALL
        start_waiting(patient)
        assert ask(daemon, timeout=0) == ask(daemon, timeout=0.01) == TUNE_ALL
        submit(daemon)
        assert patient.reply() == chosen(2)
        assert stuck.call("autotuned", **QUESTION, outcomes=timed(1, 2, 3, 4)) == chosen(2)


def test_nobody_waits_for_a_holder_that_has_stopped_renewing(daemon):
    with connect(daemon) as blocked, connect(daemon) as waiter:
        blocked.call("autotune", **QUESTION, lease=2)
        start_waiting(waiter)
        for _ in range(30):
            time.sleep(0.1)
            blocked.call("autotuning")
        assert waiter.call("hello").get("name") == "paramd", "it still waits"
        assert waiter.reply() == TUNE_ALL
        submit(daemon)
        assert blocked.call("autotuned", **QUESTION, outcomes=timed(1, 2, 3, 4)) == chosen(2)


def test_a_daemon_that_stops_lets_its_waiters_go(daemon):
    with connect(daemon) as tuner, connect(daemon) as waiter:
        tuner.call("autotune", **QUESTION)
        start_waiting(waiter)
        daemon.stop()
        assert waiter.reply() == TUNE_ALL


def test_observing_only_counts(daemon):
    with connect(daemon) as observer:
        assert observer.call("autotune", **QUESTION, observe=True) == {"tune": []}
        assert ask(daemon, timeout=600) == TUNE_ALL
    submit(daemon)
    ask(daemon)
    ask(daemon)
    (row,) = daemon.call("usage")["calls"]
    assert (row["program"], row["kernel"], row["key"], row["precision"]) == (
        "train.py",
        KERNEL,
        KEY,
        "bf16",
    )
    assert (row["count"], row["applied"]) == (4, "BLOCK=64,num_warps=8")
    assert (row["spent_seconds"], row["saved_seconds"]) == (2.5, 5)
    assert daemon.call("status", usage=True)["usage"]["worth_tuning"] == []


def test_a_table_files_record_comes_before_a_users(daemon):
    submit(daemon)
    record = {**QUESTION, "outcomes": timed(2, 3, 4, 1)}
    del record["program"]
    serve_triton(daemon, records=[record])
    assert ask(daemon) == chosen(0, "table"), "the user found the fastest one wrong"
    assert ask(daemon, BOB) == chosen(3, "table")


def test_pins_and_bans_narrow_the_list(daemon):
    serve_triton(daemon, bans=[rule({"num_warps": 8})])
    assert ask(daemon) == {"tune": [0, 1]}
    assert ask(daemon, configs=CONFIGS[2:]) == {"tune": [0, 1]}, "the program has to run"
    serve_triton(
        daemon, pins=[rule({"BLOCK": 64}), rule({"MODE": None, "BLOCK": 32}, key={"K": 64})]
    )
    assert ask(daemon) == {"tune": [1, 2]}
    assert ask(daemon, key={"K": 64, "H": 2}) == chosen(0, "pinned", checked=False)
    assert ask(daemon, configs=[CONFIGS[0], CONFIGS[3]]) == {"tune": [0, 1]}
    serve_triton(daemon, pins=[rule({"MODE": True}, library_version="3.6.0")])
    assert ask(daemon) == chosen(3, "pinned", checked=False)
    assert ask(daemon, library_version="3.7.0") == TUNE_ALL
    assert submit(daemon) == chosen(3, "pinned", checked=False), "a pin outranks a verdict"


def test_lookup_does_not_show_a_pin_that_programs_do_not_get(daemon):
    (daemon.site / "policy.json").write_text('{"format": 1, "tables": [], "delivery": "verified"}')
    serve_triton(daemon, pins=[rule({"BLOCK": 32})])
    assert ask(daemon) == TUNE_ALL
    assert daemon.refusal("lookup", device=DEVICE, kernel=KERNEL).code == "no_match"
    submit(daemon)
    assert "warnings" not in daemon.lookup(DEVICE, KERNEL)


def test_a_bad_question_is_refused_with_its_cause(daemon):
    for change, cause in [
        ({"kernel": "model.fwd"}, "triton/MODULE.FUNCTION"),
        ({"device": 0}, "device: expected text"),
        ({"source": ""}, "source: expected text of 1 to 512"),
        ({"key": None}, "'key' is missing"),
        ({"key": {"K": [1]}}, "key: K: a value must be"),
        ({"key": {"K": "x" * 513}}, "key: K: a value is over 512"),
        ({"key": {"K": math.nan}}, "not finite"),
        ({"key": {"K": 2**63}}, "past 64 bits"),
        ({"precision": "fp4"}, "unknown precision"),
        ({"names": ["A", "B", "A"]}, "A is listed twice"),
        ({"names": [1, 2, 3]}, "names: expected text"),
        ({"configs": []}, "1 to 2048"),
        ({"configs": CONFIGS * 513}, "1 to 2048"),
        ({"configs": [[1, 2, 3], [1, 2]]}, "item 2: expected a list of 3"),
        ({"outcomes": OUTCOMES[:3]}, "expected 4"),
        ({"outcomes": [*OUTCOMES[:3], ["fine", 1.0]]}, "outcomes: item 4"),
        ({"outcomes": timed(1, -1, 1, 1)}, "outcomes: item 2"),
        ({"seconds": -1}, "seconds"),
    ]:
        refused = daemon.refusal("autotuned", **{**QUESTION, "outcomes": OUTCOMES, **change})
        assert refused.code == "bad_request"
        assert cause in refused.message
    assert "timeout" in daemon.refusal("autotune", **QUESTION, timeout=-1).message
    assert ask(daemon) == TUNE_ALL


def test_the_longest_list_is_served(daemon):
    longest = {"names": ["A", "B"], "configs": [[i, "x"] for i in range(2048)]}
    assert submit(daemon, **longest, outcomes=timed(*range(2048, 0, -1))) == chosen(2047)


@pytest.mark.parametrize("precision", ["bf16", "fp8"])
def test_new_precisions_are_served_but_not_run(daemon, tmp_path, precision):
    daemon.serve("a.json", "mine/k", [{"precision": precision, "params": {"A": 1}}])
    assert daemon.lookup("any", "mine/k", precision=precision)["params"] == {"A": 1}
    assert [
        each["kernel"]
        for each in daemon.call("kernels")["kernels"]
        if precision in each["precisions"]
    ] == ["mine/k"]
    description = json.loads((ROOT / "kernels/examples/row_sum.json").read_text())
    (tmp_path / "row_sum.cl").write_text("")
    (tmp_path / "k.json").write_text(json.dumps({**description, "precisions": [precision]}))
    done = paramctl("check", tmp_path / "k.json", status=1)
    assert "cannot run kernels in it" in done.stdout + done.stderr


def test_only_its_own_program_can_run_a_triton_kernel(daemon):
    submit(daemon)
    refused = daemon.refusal("space", kernel=KERNEL)
    assert refused.code == "unknown_kernel" and "its own program" in refused.message


def test_a_record_that_grows_too_large_still_knows_its_wrong_configs(daemon):
    submit(daemon)
    for first in range(0, 1200, 120):
        configs = [[i, "x" * 500] for i in range(first, first + 120)]
        submit(daemon, names=["A", "B"], configs=configs, outcomes=timed(*range(1, 121)))
    assert ask(daemon) == {"tune": [0, 1, 2]}
