"""paramctl's commands for Triton kernels, as an administrator and as other users."""

import json
import os
import re

import pytest
from autotuner import (
    ALICE,
    BOB,
    DEVICE,
    KERNEL,
    KEY,
    TUNE_ALL,
    ask,
    call,
    chosen,
    paramctl_as,
    submit,
    timed,
)
from database import add_search, opened
from harness import Refused

SHORT = KERNEL.removeprefix("triton/")


def test_lookup_gives_integers_and_labels_apart(daemon):
    submit(daemon, outcomes=timed(2, 1, 3, 4))
    (answer,) = daemon.ctl_json("lookup", DEVICE, KERNEL)
    assert answer == {
        "kernel": KERNEL,
        "device": DEVICE,
        "precision": "bf16",
        "key": KEY,
        "params": {"BLOCK": 64, "num_warps": 4},
        "labels": {"MODE": "fast"},
        "match": "device",
        "origin": "own",
        "source": f"tuned by user {os.getuid()}",
        "verified": "passed",
        "source_hash": "a1b2",
        "library_version": "3.6.0",
    }
    assert daemon.lookup(DEVICE, SHORT) == answer
    assert "BLOCK=64,MODE=fast,num_warps=4" in daemon.ctl("lookup", DEVICE, SHORT).stdout
    daemon.ctl("lookup", DEVICE, KERNEL, "--format", "env", status=2)
    assert daemon.refusal("lookup", device=DEVICE, kernel=KERNEL.upper()).code == "unknown_kernel"
    assert daemon.refusal("lookup", device=DEVICE, kernel=KERNEL + "_").code == "unknown_kernel"
    assert daemon.refusal("lookup", device="Tonga", kernel=KERNEL).code == "no_match"
    assert daemon.refusal("lookup", device="Tonga", kernel="xdot", key={}).code == "unsupported"


def test_lookup_selects_by_a_part_of_the_key(daemon):
    scale = 128**-0.5
    submit(daemon)
    submit(daemon, key={"K": 64, "S": scale}, precision="fp8", outcomes=timed(1, 2, 3, 4))
    submit(daemon, key={"K": 64}, precision="half", outcomes=timed(4, 3, 2, 1))

    def block(*options):
        return daemon.ctl_json("lookup", DEVICE, KERNEL, *options)[0]["params"]["BLOCK"]

    refusal = daemon.ctl("lookup", DEVICE, KERNEL, status=1).stderr
    assert "3 such keys" in refusal and f"K=64,S={scale:.17g}" in refusal
    assert block("--key", "CAUSAL=true") == block("--key", "CAUSAL=True") == 64
    assert block("--key", "dtypes=bfloat16,float32,K=128") == block("--shape", "K=128") == 64
    assert block("--key", f"S={scale!r}") == block("--precision", "fp8") == 32
    assert block("--key", "K=64") == 128
    assert daemon.ctl_json("lookup", DEVICE, KERNEL, "--precision", "fp8")[0]["key"]["S"] == scale
    daemon.ctl("lookup", DEVICE, KERNEL, "--key", "CAUSAL=1", status=1)
    for bad in "K", "K=", "K=1,K=2", "K=1,L", 'K="open', "K=[1]":
        assert "--key" in daemon.ctl("lookup", DEVICE, KERNEL, "--key", bad, status=2).stderr


def test_lookup_takes_the_newest_source_and_explains(daemon):
    submit(daemon, source="old", outcomes=timed(1, 2, 3, 4))
    submit(daemon)
    ask(daemon, source="old")
    daemon.ctl("ban", DEVICE, KERNEL, "BLOCK=32")
    (answer,) = daemon.ctl_json("lookup", DEVICE, KERNEL, "--explain")
    assert {each["ms"]: each["outcome"] for each in answer["considered"]} == {
        3: "banned",
        2: "lost",
        1.5: "chosen",
        0.1: "wrong",
    }
    assert "wrong    wrong    0.1 ms" in daemon.ctl("lookup", DEVICE, KERNEL, "--explain").stdout
    assert daemon.lookup(DEVICE, KERNEL, source="old")["labels"] == {"MODE": "fast"}


def test_an_installed_devices_id_stands_for_its_name(with_hardware):
    node = with_hardware(opencl=[{"name": DEVICE, "vendor": "NVIDIA Corporation", "type": 4}])
    submit(node)
    node.ctl("pin", "opencl:0", SHORT, "BLOCK=32")
    assert ask(node) == chosen(0, "pinned")
    assert (
        node.lookup(0, KERNEL) == node.call("lookup", kernel=KERNEL) == node.lookup("H100", KERNEL)
    )


def test_users_see_only_their_own_records_and_the_shared_ones(daemon):
    submit(daemon, ALICE)
    question = {"device": DEVICE, "kernel": KERNEL}
    assert call(daemon, ALICE, "lookup", **question)["origin"] == "own"
    with pytest.raises(Refused, match="unknown_kernel"):
        call(daemon, BOB, "lookup", **question)
    assert daemon.refusal("lookup", **question).code == "no_match"
    for command in "kernels", "history", "usage", "export", "report":
        assert SHORT in paramctl_as(daemon, ALICE, command)
        assert SHORT not in paramctl_as(daemon, BOB, command)
    assert SHORT in daemon.ctl("history").stdout
    assert SHORT not in daemon.ctl("export").stdout
    daemon.ctl("promote", ALICE)
    for command in "kernels", "history", "export", "report":
        assert SHORT in paramctl_as(daemon, BOB, command)


def test_only_administrators_change_what_others_get(daemon):
    submit(daemon, ALICE)
    for command in "pin", "ban", "unban":
        assert "only root" in paramctl_as(daemon, ALICE, command, DEVICE, KERNEL, "A=1", status=1)
    for command in "promote", "demote":
        assert "only root" in paramctl_as(daemon, ALICE, command, ALICE, status=1)
    assert ask(daemon, BOB) == TUNE_ALL


def test_a_promotion_is_a_copy_of_the_checked_records(daemon):
    unchecked = {"kernel": "triton/other.k", "outcomes": timed(1, 2, 3, 4, verdict="unchecked")}
    submit(daemon, ALICE)
    submit(daemon, ALICE, **unchecked)
    submit(daemon, BOB, outcomes=timed(1, 2, 3, 4))
    done = daemon.ctl("promote", ALICE)
    assert done.stdout == "Promoted 1 record.\n" and "1 unchecked record" in done.stderr
    assert ask(daemon, BOB) == chosen(2, "promoted")
    assert ask(daemon, BOB, kernel="triton/other.k") == TUNE_ALL

    assert paramctl_as(daemon, ALICE, "forget", DEVICE, KERNEL) == "Forgot 1 record.\n"
    submit(daemon, ALICE, key={})
    assert (ask(daemon, BOB), ask(daemon, BOB, key={})) == (chosen(2, "promoted"), TUNE_ALL)

    daemon.ctl("promote", ALICE, DEVICE, "other.k", "--unchecked")
    assert ask(daemon, BOB, kernel="triton/other.k") == chosen(0, "promoted", checked=False)
    assert ask(daemon, BOB, key={}) == TUNE_ALL
    assert daemon.ctl("demote", ALICE).stdout == "Demoted 2 records.\n"
    assert (ask(daemon, ALICE), ask(daemon, BOB)) == (TUNE_ALL, chosen(0))
    assert "no such promoted" in daemon.ctl("demote", ALICE, status=1).stderr
    assert "no such records" in daemon.ctl("promote", "root", status=1).stderr
    assert "no user is named" in daemon.ctl("promote", "no body", status=2).stderr


def test_forgetting_lets_a_user_tune_again(daemon):
    submit(daemon, BOB)
    submit(daemon, ALICE)
    submit(daemon, ALICE, key={"K": 1})
    assert paramctl_as(daemon, ALICE, "forget", "--key", "K=128") == "Forgot 1 record.\n"
    daemon.restart()
    assert ask(daemon, ALICE) == TUNE_ALL
    assert ask(daemon, ALICE, key={"K": 1}) == ask(daemon, BOB) == chosen(2)


@pytest.mark.parametrize("command", ["ban", "pin"])
@pytest.mark.parametrize("is_promoted", [False, True])
def test_a_rule_that_matches_no_recorded_config_gets_a_note(daemon, command, is_promoted):
    def notes(values):
        return daemon.ctl(command, DEVICE, KERNEL, values).stderr

    submit(daemon, ALICE)
    submit(daemon, ALICE, kernel=KERNEL + "2", names=["BLOCK", "num_wraps", "MODE"])
    submit(daemon, ALICE, key={"K": 1}, configs=[[256, 4, None]], outcomes=timed(1))
    if is_promoted:
        daemon.ctl("promote", ALICE)
    for values in ["num_wraps=8", "num_warps=16", "BLOCK=32,num_warps=8"]:
        assert "no recorded config has these values" in notes(values)
    assert notes("num_warps=8") == notes("BLOCK=256") == notes("MODE=null") == ""


def test_pins_take_any_kind_of_value(daemon):
    assert "spelling" in daemon.ctl("pin", DEVICE, KERNEL, "MODE=fast").stderr
    assert ask(daemon, ALICE) == chosen(1, "pinned", checked=False)
    assert daemon.lookup(DEVICE, KERNEL)["labels"] == {"MODE": "fast"}
    daemon.ctl("pin", DEVICE, KERNEL, "MODE=true")
    assert ask(daemon, ALICE) == chosen(3, "pinned", checked=False)
    daemon.ctl("pin", DEVICE, KERNEL, "MODE=null", "num_warps=8", "--key", "K=128")
    daemon.ctl("pin", DEVICE, KERNEL, 'MODE="true"', "--library-version", "3.6.0")
    assert (ask(daemon)["choice"], ask(daemon, key={})["choice"]) == (2, 3)
    daemon.ctl("unpin", DEVICE, KERNEL, "--shape", "K=128")
    daemon.ctl("unpin", DEVICE, KERNEL)
    assert ask(daemon) == TUNE_ALL
    submit(daemon)
    assert "matches no allowed config" in daemon.ctl("lookup", DEVICE, KERNEL).stderr
    assert "no such pin" in daemon.ctl("unpin", DEVICE, KERNEL, status=1).stderr
    daemon.ctl("unpin", DEVICE, KERNEL, "--library-version", "3.6.0")
    daemon.ctl("pin", DEVICE, KERNEL, "A=1", "--arch", "SM9.0", status=2)
    assert daemon.call("status")["pins"] == 0


def test_a_ban_gives_the_next_best_config_without_tuning(daemon):
    submit(daemon, ALICE)
    daemon.ctl("ban", DEVICE, KERNEL, "num_warps=8")
    assert ask(daemon, ALICE) == chosen(1)
    daemon.ctl("ban", DEVICE, SHORT, "MODE=fast")
    assert ask(daemon, ALICE) == chosen(0)
    daemon.ctl("unban", DEVICE, KERNEL, "num_warps=8")
    assert ask(daemon, ALICE) == chosen(2)
    assert "no such ban" in daemon.ctl("unban", DEVICE, KERNEL, "MODE=slow", status=1).stderr
    assert "only for Triton" in daemon.ctl("promote", 0, "Tonga", "xdot", status=1).stderr


def test_a_ban_needs_no_prefix_even_before_the_kernel_has_a_record(daemon):
    assert "spelling" in daemon.ctl("ban", DEVICE, SHORT, "BLOCK=64").stderr
    assert ask(daemon) == {"tune": [0, 3]}


def test_history_has_records_promotions_and_past_rules(daemon):
    daemon.ctl("pin", "Tonga", "xdot", "WGS1=64")
    assert set(daemon.ctl_json("history")[0]) == {"entries", "runs"}
    submit(daemon, ALICE)
    daemon.ctl("promote", ALICE)
    for command in "ban", "unban", "pin":
        daemon.ctl(command, DEVICE, KERNEL, "BLOCK=32")
    (history,) = daemon.ctl_json("history", DEVICE, KERNEL)
    own, promoted, ban, pin = history["triton"]
    assert history["entries"] == []
    assert (own["kind"], own["user"], own["checked"], own["ms"]) == ("own", ALICE, True, 1.5)
    assert own["winner"] == {"BLOCK": 64, "num_warps": 8}
    assert own["wrong"] == [{"BLOCK": 128, "num_warps": 8, "MODE": True}]
    assert (promoted["kind"], promoted["admin"], promoted["record"]) == (
        "promoted",
        0,
        own["record"],
    )
    assert ("removed" in ban, "removed" in pin) == (True, False)
    text = daemon.ctl("history").stdout
    for part in "BLOCK=128,MODE=true,num_warps=8", "removed ban", "promoted", "WGS1=64":
        assert part in text
    assert SHORT not in daemon.ctl("history", "Tonga", "xdot").stdout


def test_status_health_and_the_metrics_count_the_records(start, scripted_worker):
    node = start(program=scripted_worker)
    submit(node, key={"K": 1}, outcomes=timed(1, 2, 3, 4))
    assert node.ctl("health").stderr == ""
    submit(node, key={"K": 2})
    submit(node, key={"K": 3}, outcomes=timed(1, 2, 3, 4, verdict="disputed"), note="a tie")
    for k in 4, 5:
        submit(node, key={"K": k}, outcomes=timed(1, 2, 3, 4, verdict="unchecked"))
    for k in range(3, 9):
        ask(node, key={"K": k})

    line = (
        "Triton: 5 records: 2 unchecked, 1 disputed, 1 with a wrong config; "
        "since the start: 3 served, 5 tuned, 0 evicted\n"
    )
    health = node.ctl("health")
    assert line in node.ctl("status").stdout and line in health.stderr and health.stdout == ""
    metrics = node.ctl("status", "--format", "prometheus").stdout
    assert re.findall(r"^paramd_triton_(.*)", metrics, re.M) == [
        "records 5",
        "unchecked_records 2",
        "disputed_records 1",
        "wrong_records 1",
        "launch_records 0",
        "served_total 3",
        "tuned_total 5",
        "evicted_total 0",
    ]


def test_a_disputed_record_is_shown_as_such_and_is_not_promoted(daemon):
    submit(daemon, outcomes=timed(1, 2, 3, 4, verdict="disputed"), note="a tie")
    assert "disputed" in daemon.ctl("history").stdout
    assert ">disputed</b>" in daemon.ctl("report").stdout
    assert daemon.lookup(DEVICE, KERNEL)["warnings"] == ["its outputs are disputed: a tie"]
    assert daemon.call("promote", user=os.getuid())["skipped"] == 1


def test_tuning_calls_passes_over_triton_kernels(start, scripted_worker):
    node = start(program=scripted_worker)
    device = node.call("devices")["devices"][0]["name"]
    submit(node, device=device)
    listing = node.ctl("usage", "--json").stdout
    assert json.loads(listing)["key"] == KEY
    assert "holds no calls" in node.ctl("tune", 0, "--calls", "-", input=listing, status=1).stderr
    assert "no calls" in node.ctl("tune", 0, "--usage", status=1).stderr.lower()


def test_the_report_names_no_banned_config_as_the_winner(daemon):
    submit(daemon)
    (entry,) = daemon.call("records")["records"]
    record = entry["record"]
    daemon.call("ban", device=record["device"], kernel=record["kernel"], params=entry["winner"])
    lines = daemon.ctl("report").stdout.splitlines()
    (banned,) = [line for line in lines if ">banned<" in line]
    (winner,) = [line for line in lines if ">winner<" in line]
    assert lines.index(banned) < lines.index(winner)


def test_a_users_text_stays_text(daemon):
    markup = "<script>\x1b[2J'\"&"
    hostile = {
        "device": markup,
        "kernel": "triton/" + markup,
        "key": {markup: markup},
        "source": markup,
        "library_version": markup,
        "names": [markup, "B", "C"],
    }
    submit(daemon, **hostile, note=markup, program=markup)
    page = daemon.ctl("report").stdout
    assert "<script" not in page and "&#60;script&#62;?[2J" in page
    assert page.count('class="lost">wrong') == page.count(">winner<") == 1
    for words in ["history"], ["usage"], ["kernels"], ["export"], ["history", "--json"]:
        shown = daemon.ctl(*words).stdout
        assert "<script>" in shown and "\x1b" not in shown
    assert "\x1b" not in daemon.ctl("lookup", markup, "triton/" + markup, "--explain").stdout


def test_control_characters_reach_no_report_or_listing(daemon):
    controls = "\x1b\x9b\u202e"
    submit(daemon, key={f"K{controls}": f"a{controls}"}, program=controls, note=controls)
    with opened(daemon) as database:
        add_search(database, 1, 3, device=f"Card{controls}")
    for command in "report", "history", "usage", "kernels", "status":
        for options in [], ["--json"]:
            assert not set(controls) & set(daemon.ctl(command, *options).stdout), command
