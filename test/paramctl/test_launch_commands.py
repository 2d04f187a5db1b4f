"""What the commands show of launch records, and the table that ends `paramctl tune -- COMMAND`."""

import json
import re
import sys

import pytest
from autotuner import ALICE, BOB, DEVICE, KERNEL, call, submit
from harness import ROOT
from html_page import Page
from launcher import DEEP, OWN, TIGHT, WIDE, outcome, report, sample, winners

# It sends the adapter's requests that its argument lists, under the ID that `tune` gave it.
PROGRAM = """
import json, os, sys, types
from launcher import report
daemon = types.SimpleNamespace(socket=os.environ["PARAMD_SOCKET"])
for changes in json.loads(sys.argv[1]):
    report(daemon, tuning=os.environ["PARAMD_TUNE"].split()[0], **changes)
"""


def measured(kernel, ms, *outcomes, **changes):
    timed = {"own_ms": 1.0, "outcomes": outcomes} if outcomes else {}
    return {"kernel": f"triton/m.{kernel}", "ms": ms, "count": 1000, **timed, **changes}


RUN = [
    measured("plain", 50, outcome(WIDE, 0.99)),
    measured("attention", 100, outcome(WIDE, 0.25)),
    measured("attention", 100, outcome(WIDE, 1.0)),
    measured("attention", 200, outcome(DEEP, 0.8), source="another"),
    measured("attention", 100, band="rest", note="inside a CUDA graph"),
    measured("norm", 300, outcome(TIGHT, 0.8), outcome(WIDE, 0.5, "rounded")),
    measured("sum", 140, outcome(WIDE, 0.8, "rounded")),
    measured("tiny", 10, band="rest", note="too little time"),
]


def tune(daemon, requests, *options):
    program = sys.executable, "-B", "-c", PROGRAM, json.dumps(requests)
    env = {"PYTHONPATH": str(ROOT / "test/support")}
    return daemon.ctl("tune", *options, "--", *program, env=env)


def cells(text):
    return [re.split(r"  +", line) for line in text.splitlines()]


def test_tune_ends_with_each_kernels_gain(daemon):
    report(daemon, kernel="triton/m.earlier", ms=5000, count=1)
    report(daemon, kernel="triton/m.plain", ms=5000, count=1, note="an earlier note")
    done = tune(daemon, RUN)
    tight = "maxnreg=128,num_stages=3,num_warps=4"
    assert cells(done.stdout) == [
        ["KERNEL", "SHARE", "LAUNCHES", "GAIN", "WORST", "SETTING"],
        ["triton/m.attention", "50.0%", "4,000", "1.39", "1.00", "2 settings"],
        [
            "triton/m.norm",
            "30.0%",
            "1,000",
            "1.25",
            "1.25",
            f"{tight}; with --allow-rounding: 2.00",
        ],
        ["triton/m.sum", "14.0%", "1,000", "1.00", "-", "only with --allow-rounding: 1.25"],
        ["triton/m.plain", "5.0%", "1,000", "1.00", "-", "nothing faster"],
        ["triton/m.tiny", "1.0%", "1,000", "1.00", "-", "too little time"],
        [
            "Gain over all Triton kernels: 1.25 (from 1.0 s to 800.0 ms); "
            "with --allow-rounding: 1.47"
        ],
    ]
    assert "nothing to tune" not in done.stderr


def test_the_table_as_json_follows_the_bans(daemon):
    daemon.ctl("ban", DEVICE, "m.norm", "maxnreg=128")
    table = json.loads(tune(daemon, RUN, "--json").stdout)
    assert (table["ms"], table["count"], table["gain"]) == (1000, 8000, pytest.approx(1000 / 860))
    attention, norm = table["kernels"][:2]
    assert (attention["share"], attention["winners"]) == (0.5, [WIDE, DEEP])
    assert (norm["winners"], norm["reason"]) == ([], "ruled out by a pin, a ban or another record")


def test_a_crash_is_named_and_the_next_run_resumes(daemon):
    crash = {"outcomes": [outcome(WIDE, verdict="crashed")]}
    line = f"{KERNEL} crashed or hung with num_stages=3,num_warps=8, which is never tried again."
    lines = tune(daemon, [crash, {"count": 1}]).stdout.splitlines()
    assert lines[-1] == f"{line} Running the command again resumes."
    assert tune(daemon, [{"count": 1}]).stdout.splitlines()[-1] == line


def test_nothing_is_applied_while_delivery_is_off(daemon):
    (daemon.site / "off.json").write_text('{"format": 1, "tables": [], "delivery": "off"}')
    daemon.call("reload", probe=False)
    assert "no winner is applied while delivery is turned off" in tune(daemon, RUN).stderr
    request = json.dumps({"device": DEVICE, "kernel": "triton/m.norm"})
    assert daemon.refusal("launch_winners", request=request).code == "no_match"


def test_the_report_draws_the_latest_tuning_of_each_program(daemon):
    report(daemon, kernel="triton/m.earlier", ms=1, count=1, tuning="old")
    report(daemon, kernel="triton/m.<b>", ms=1, count=1, tuning="other", program="<i>.py")
    for changes in RUN:
        report(daemon, **changes)
    page = Page(daemon.ctl("report").stdout)
    for words in "<i>.py", "triton/m.<b>", "kernels: 1.25", "only with --allow-rounding: 1.25":
        assert words in page.text
    assert "m.earlier" not in page.text
    saved = [tag["style"] for name, tag in page.elements if name == "i" and tag.get("class")]
    assert "width:15.4%" in saved  # 140 of attention's 500 ms, in a bar that is 55% wide
    lines = daemon.ctl("report", "--json", DEVICE, "m.norm").stdout.splitlines()
    assert [json.loads(line)["programs"] for line in lines] == [["app.py"]]


def test_only_an_administrator_sees_other_users_tunings(daemon):
    report(daemon, count=1, user=ALICE)
    assert call(daemon, BOB, "tunings") == call(daemon, BOB, "tunings", name="first")
    assert call(daemon, BOB, "tunings") == {"tunings": []}
    assert [each["user"] for each in daemon.call("tunings")["tunings"]] == [ALICE]


def test_history_lists_launch_records_apart(daemon):
    submit(daemon)
    sample(daemon, outcome(WIDE, 0.5), outcome(DEEP, verdict="crashed"))
    heading, row = cells(daemon.ctl("history").stdout.split("\n\n")[1])
    shown = dict(zip(heading, row, strict=True))
    assert [shown[name] for name in ("LAUNCHES", "WINNER", "GAIN", "SAMPLES", "WRONG")] == [
        "own",
        "num_stages=3,num_warps=8",
        "2.00",
        "1",
        "num_stages=5,num_warps=4 (crashed)",
    ]
    assert "paramd_triton_launch_records 1\n" in daemon.ctl("status", "--format=prometheus").stdout
    assert "Triton's launches: 1 record\n" in daemon.ctl("status").stdout


def test_lookup_shows_the_setting_that_a_size_gets(daemon):
    def look_up(key):
        [answer] = daemon.ctl_json("lookup", DEVICE, KERNEL, "--key", key)
        return answer["params"], answer["origin"], answer["gain"]

    sample(daemon, outcome(WIDE, 0.5), outcome(DEEP, 1.25), outcome(TIGHT, 0.1, "wrong"))
    sample(daemon, outcome(WIDE, 1.25), band="large")
    report(daemon, "rest", count=1)
    assert look_up("N=1000") == (WIDE, "own", 2)
    assert look_up("N=6000") == (OWN, "program", 1)
    assert "2 such keys" in daemon.ctl("lookup", DEVICE, KERNEL, status=1).stderr
    text = daemon.ctl("lookup", DEVICE, KERNEL, "--key", "N=1000", "--explain").stdout
    assert [row[:2] for row in cells(text)[-3:]] == [
        ["forbidden", "wrong"],
        ["lost", "passed"],
        ["chosen", "passed"],
    ]
    assert daemon.ctl("pin", DEVICE, KERNEL, "num_stages=5").stderr == ""
    assert look_up("N=1000") == (DEEP, "pinned", pytest.approx(0.8))
    assert "no recorded config" in daemon.ctl("ban", DEVICE, KERNEL, "num_stages=9").stderr


def test_an_autotuners_record_comes_first_in_lookup(daemon):
    submit(daemon, key={"N": 1024})
    sample(daemon, outcome(WIDE, 0.5))
    assert "gain" not in daemon.ctl_json("lookup", DEVICE, KERNEL)[0]
    assert daemon.ctl_json("lookup", DEVICE, KERNEL, "--key", "grid=64x1x1")[0]["params"] == WIDE


def test_forget_takes_a_size_within_the_band(daemon):
    for band in "small", "large":
        sample(daemon, outcome(WIDE, 0.5), band=band)
    assert daemon.ctl("forget", DEVICE, KERNEL, "--key", "N=900").stdout == "Forgot 1 record.\n"
    daemon.restart()
    assert winners(daemon) == {"large": WIDE}
