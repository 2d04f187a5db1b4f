"""Tuning calls with the real CLBlast on PoCL. The fake pace.c decides which variant is fast."""

import json

import pytest
from call_tuning import LARGE, SLOW, SMALL, group_for, narrow, rows_for, tune
from harness import BUILD
from html_page import Page

# Groups of 2 are fast only on short vectors, and groups of 4 only on long ones.
SPECIALISTS = [
    {"group": 2, "below": 20000},
    {"group": 4, "from": 20000},
    {"group": 2, "ms": 45},
    {"group": 4, "ms": 45},
    SLOW,
]


def evidence(node):
    """The gain at each call, for each work-group size."""
    tables = json.loads(node.ctl("export").stdout)["tables"]
    return {
        row["params"]["WGS"]: {call: gain for call, (gain, _) in row["evidence"]["calls"].items()}
        for table in tables
        for row in table["rows"]
    }


def test_each_call_gets_its_own_winner_and_losses_are_kept(paced):
    node = paced(SPECIALISTS)
    result = tune(node, SMALL, LARGE)
    assert result["improved"] and result["speedup"] >= result["worst"] > 1
    assert (result["trials"], result["unmeasured"]) == (2, 0)
    assert len({row["entry"] for row in result["rows"]}) == 2

    node.restart()
    assert (group_for(node, SMALL), group_for(node, LARGE)) == (2, 4)
    assert (group_for(node, "axpy s 3500"), group_for(node, "axpy s 80000")) == (2, 4)
    assert group_for(node, "axpy s 20000") is group_for(node, "scal s 3001") is None
    gains = evidence(node)
    assert gains[2][SMALL] > 1 > gains[2][LARGE] and gains[4][LARGE] > 1 > gains[4][SMALL]
    assert node.lookup("0", "xaxpy")["verified"] == "passed"
    assert f"{result['speedup']:.2f} times" in node.ctl("history").stdout


def test_a_win_that_its_probe_loses_does_not_carry_over(paced):
    node = paced([{"group": 2, "from": 2500}, {"group": 2, "ms": 45}, SLOW], groups=[2])
    probes = [each["call"] for each in tune(node, SMALL)["calls"] if each["count"] == 0]
    assert probes == ["axpy s 2001"]
    assert (group_for(node, SMALL), group_for(node, "axpy s 3100")) == (2, None)


def test_a_second_search_adds_to_a_winners_evidence(paced):
    node = paced([{"group": 2}, SLOW], groups=[2])
    tune(node, SMALL)
    tune(node, LARGE)
    assert {SMALL, LARGE} <= set(evidence(node)[2])
    assert len(json.loads(node.ctl("export").stdout)["tables"][0]["rows"]) == 1


def test_nothing_is_stored_when_the_library_is_best(paced):
    node = paced([{"group": 2, **SLOW}, {"group": 4, **SLOW}])
    result = tune(node, SMALL)
    assert (result["improved"], result["speedup"], result["rows"]) == (False, 1, [])
    assert node.call("history")["entries"] == []
    assert "inconclusive" not in result


def test_a_search_in_which_no_other_row_ran_is_inconclusive(paced):
    node = paced([{"group": 2, "fault": "crash"}], groups=(2,))
    result = tune(node, SMALL)
    assert "no rows but the library's own" in result["inconclusive"]
    assert node.call("runs")["runs"][0]["outcome"] == "inconclusive"
    assert "inconclusive" in node.ctl("watch", result["job"]).stdout


@pytest.mark.parametrize(
    "fault",
    [
        {"fault": "skip", "below": 1000},  # only the routine's small checks see it
        {"fault": "skip", "from": 90000, "below": 91000},  # only the call itself shows it
        {"fault": "crash", "from": 60000, "below": 61000},  # in the race at the probe
        {"fault": "memory", "from": 90000},  # in the search
        {"fault": "memory", "below": 1000},  # in the checks
    ],
)
def test_the_fastest_variant_is_dropped_if_it_fails_anywhere(paced, fault):
    rules = [{"group": 2, **fault}, {"group": 2, "from": 20000}, {"group": 4, "below": 20000}]
    node = paced([*rules, {"group": 2, "ms": 45}, {"group": 4, "ms": 45}, SLOW])
    with node.connect() as client:
        calls = [[SMALL, 1], [LARGE, 1]]
        result = client.call("tune_calls", device="0", calls=calls, budget=600, progress=True)
        failed = [each for each in client.events if each.get("verdict", "passed") != "passed"]
    assert [each["params"]["WGS"] for each in failed] == [2]
    assert [row["params"]["WGS"] for row in result["rows"]] == [4]
    assert (group_for(node, SMALL), group_for(node, LARGE)) == (4, None)


def test_an_imported_row_is_applied_once_a_search_finds_that_it_wins(paced):
    node = paced([{"group": 8}, SLOW], groups=[8])
    name = node.call("devices")["devices"][0]["name"]
    row = {"device": name, "params": {"VW": 1, "WGS": 8, "WPT": 2}, "about": {"origin": "imported"}}
    node.serve("imported.json", "clblast/Xaxpy", [row])
    assert group_for(node, SMALL) is None
    tune(node, SMALL)
    assert (group_for(node, SMALL), group_for(node, LARGE)) == (8, None)


def test_a_row_that_wins_for_two_routines_serves_both(paced):
    node = paced([{"group": 2}, SLOW], groups=[2])
    tune(node, SMALL, "scal s 3001")
    assert (group_for(node, SMALL), group_for(node, "scal s 3001")) == (2, 2)


def test_an_earlier_winner_is_dropped_at_a_call_where_it_loses(paced):
    node = paced([{"group": 2, "below": 3500}, {"group": 2, "ms": 45}, SLOW], groups=[2])
    nearby = "axpy s 4001"
    tune(node, SMALL)
    assert group_for(node, nearby) == 2
    assert not tune(node, nearby)["improved"]
    assert (group_for(node, SMALL), group_for(node, nearby)) == (2, None)


def serve_row(node, group, **fields):
    name = node.call("devices")["devices"][0]["name"]
    row = {"device": name, "params": {"VW": 1, "WGS": group, "WPT": 1}, **fields}
    node.serve("other.json", "clblast/Xaxpy", [row])


def won_elsewhere(node, call):
    version = node.call("choose", device="0", call=call)["library_version"]
    return {"evidence": {"version": version, "calls": {call: [2, 1]}}}


def test_rows_from_elsewhere_are_raced_if_every_finalist_drops_out(paced):
    wrong = {"group": 2, "fault": "skip", "below": 1000}
    node = paced([wrong, {"group": 2}, {"group": 8, "ms": 45}, SLOW], groups=[2])
    serve_row(node, 8, **won_elsewhere(node, SMALL))
    assert group_for(node, SMALL) == 8
    assert not tune(node, SMALL)["improved"]
    assert group_for(node, SMALL) is None


def test_a_loss_on_this_node_outweighs_a_win_elsewhere_at_nearby_calls_too(paced):
    node = paced([{"group": 8, "ms": 45}, SLOW], groups=[8])
    serve_row(node, 8, **won_elsewhere(node, "axpy s 5000"))
    near, far = "axpy s 3100", "axpy s 9000"
    assert group_for(node, near) == 8
    tune(node, SMALL)
    assert (group_for(node, near), group_for(node, far)) == (None, 8)
    assert "higher rank" in node.ctl("lookup", "0", "--call", near, "--explain").stdout


def test_a_served_row_that_tuning_finds_wrong_is_withheld(paced):
    node = paced([{"group": 8, "fault": "skip"}, {"group": 2, "ms": 45}, SLOW], groups=[2])
    serve_row(node, 8, **won_elsewhere(node, SMALL))
    assert group_for(node, SMALL) == 8
    tune(node, SMALL)
    answer = node.call("choose", device="0", call=SMALL)
    assert answer["rows"] == {} and "wrong" in answer["withheld"][0]["reason"]
    # Such a row is checked again only if it is asked for.
    assert "stays withheld" in node.ctl("verify", 0, "xaxpy", "--all", status=1).stderr


def test_a_check_makes_the_call_in_which_a_search_found_the_row_wrong(paced):
    # Only the raced call has this many threads.
    fault = {"group": 8, "fault": "skip", "from": 3001, "below": 3010}
    node = paced([fault, {"group": 8}, {"group": 2, "ms": 45}, SLOW], groups=[2])
    serve_row(node, 8, **won_elsewhere(node, SMALL))
    assert "failed_calls" not in tune(node, SMALL) and group_for(node, SMALL) is None
    check = {"device": "0", "kernel": "xaxpy", "params": {"VW": 1, "WGS": 8, "WPT": 1}}
    for _ in range(2):
        result = node.call("verify", **check)
        assert result["verdict"] == "wrong" and "3001" not in result["detail"]
        assert group_for(node, SMALL) is None

    node.stop()
    node.env["FAKE_PACE"] = "[]"
    assert node.start().call("verify", **check)["verdict"] == "passed"
    assert group_for(node, SMALL) == 8


def test_a_program_is_observed_tuned_and_then_gets_its_row(paced):
    node = paced([{"group": 4}, SLOW])
    app = ["--", BUILD / "test/support/programs/saxpy_app_linked", "classic", "early"]
    env = {"ASAN_OPTIONS": "detect_leaks=0", "PARAMD_TIMEOUT_MS": "60000"}
    assert "no calls have been recorded" in node.ctl("tune", "0", "--usage", status=1).stderr

    alone = node.ctl("run", "--observe", *app, env=env).stdout
    [used] = node.ctl_json("usage")
    assert [each["call"] for each in node.ctl_json("status")[0]["usage"]["worth_tuning"]] == [
        used["call"]
    ]
    said = node.ctl("tune", "0", "--usage", "--budget", "600").stdout
    assert used["call"] in said and "at the worst call" in said
    assert alone != "group 4\nright\n" == node.ctl("run", *app, env=env).stdout
    assert node.ctl_json("status")[0]["usage"]["worth_tuning"] == []


def test_the_report_shows_each_calls_gains_and_losses(paced):
    node = paced(SPECIALISTS)
    tune(node, SMALL, LARGE)
    page = Page(node.ctl("report").stdout)
    cells = [attributes.get("class") for tag, attributes in page.elements if tag == "td"]
    assert SMALL in page.text and LARGE in page.text and "WGS=4" in page.text
    assert "Search for 2 calls" in page.text and "Saves " in page.text
    assert (cells.count("changed"), cells.count("lost")) == (4, 4)  # two calls and their probes


def test_calls_that_cannot_be_timed_are_named_and_left_out(paced):
    node = paced([])
    image = "im2col s 1 8 8 3 3"
    done = node.ctl(
        "--json", "tune", "0", "--calls", "-", input=f"{SMALL}\n{image}\nhemv s col U 9"
    )
    assert json.loads(done.stdout)["unmeasured"] == 2
    assert f"leaving out {image}" in done.stderr and "lacks this routine" in done.stderr
    refusal = node.refusal("tune_calls", device="0", calls=[["gemm s col NN 900000 900000 9", 1]])
    assert refusal.code == "unsupported" and "memory" in refusal.message


def test_gemm_is_tuned_with_its_threshold_and_its_helpers(paced, tmp_path):
    tiles = {"KWG": [8], "MWG": [16], "NWG": [16]}
    narrow(tmp_path / "kernels", "xgemm", **tiles)
    narrow(tmp_path / "kernels", "xgemm_direct", WGD=[4])  # which no variant satisfies
    narrow(tmp_path / "kernels", "pad", PAD_DIMX=[2], PAD_DIMY=[3])
    for name in ["copy", "transpose", "padtranspose"]:
        narrow(tmp_path / "kernels", name)
    node = paced(
        [
            {"kernel": "Xgemm", "group": 16},
            {"kernel": "Xgemm", "ms": 150},
            {"kernel": "CopyPad", "group": 6},
            {"kernel": "CopyPad", **SLOW},
        ]
    )
    call = "gemm s col NT 21 22 23"
    tune(node, call)
    rows = rows_for(node, call)
    assert rows["clblast/GemmRoutine"] == {"XGEMM_MIN_INDIRECT_SIZE": 0}
    assert (rows["clblast/Xgemm"]["MWG"], rows["clblast/Pad"]["PAD_DIMY"]) == (16, 3)
    assert rows_for(node, "gemm s row NT 21 22 23") == {}

    # The winner's trivial row for the other kernel is far too slow for a search to start from.
    assert rows["clblast/XgemmDirect"]["WGD"] == 1
    trials = node.call("trials", job=tune(node, call)["job"])["trials"]
    assert trials and not [each for each in trials if each["params"].get("WGD") == 1]


def test_a_hopeless_variant_is_spared_the_longest_calls(paced):
    variant = [{"group": 2, "from": 20000, "fault": "crash"}, {"group": 2, "ms": 1500}]
    node = paced([*variant, {"from": 20000, "ms": 150}, {"ms": 30}], groups=[2])
    result = tune(node, "axpy s 3001", "axpy s 3003", LARGE)
    [trial] = node.call("trials", job=result["job"])["trials"]
    assert trial["verdict"] == "passed" and trial["rate"] < 0.1


def test_a_gemm_kernel_is_tuned_on_a_spread_of_calls(node):
    tiles = dict.fromkeys(["MDIMAD", "MDIMCD", "NDIMBD", "NDIMCD", "WGD"], 8)
    rest = dict.fromkeys(["KWID", "PADA", "PADB", "VWMD", "VWND"], 1)
    node.call("pin", device="0", kernel="xgemm_direct", params=tiles | rest)
    with node.connect() as client:
        result = client.call("tune", device="0", kernel="xgemm_direct", budget=0.1, progress=True)
        [started] = [each for each in client.events if each["event"] == "started"]
        kernels = {each["kernel"] for each in client.events if each["event"] == "trial"}
    assert (started["calls"], kernels) == (32, {"clblast/XgemmDirect"})
    assert (result["kernel"], result["precision"]) == ("clblast/XgemmDirect", "single")
    assert result["calls"] and not {"shape", "before", "after"} & set(result)
    assert result["incumbent_origin"] == "pinned"
    assert "A pin outranks" in node.ctl("watch", result["job"]).stdout


def test_a_gemm_kernel_in_a_precision_that_it_lacks_is_unsupported(node):
    refusal = node.refusal("tune", device="0", kernel="xgemm", precision="i32")
    assert refusal.code == "unsupported" and "no i32 precision" in refusal.message


@pytest.mark.parametrize(
    ("arguments", "complaint"),
    [
        ({}, "either calls or usage"),
        ({"calls": [[SMALL, 1]], "usage": True}, "either calls or usage"),
        ({"calls": []}, "1 to 2048"),
        ({"calls": [[SMALL, 1]] * 2049}, "1 to 2048"),
        ({"calls": [[SMALL, 1], [SMALL, 2]]}, "item 2: this call is listed twice"),
        ({"calls": [[SMALL, 0]]}, "count above 0"),
        ({"calls": [SMALL]}, "item 1"),
        ({"calls": [["gemm s row NN 1 2", 1]]}, "item 1"),
        ({"calls": [[SMALL, 1]], "budget": 0}, "budget"),
    ],
)
def test_bad_requests(daemon, arguments, complaint):
    refusal = daemon.refusal("tune_calls", device="0", **arguments)
    assert refusal.code == "bad_request" and complaint in refusal.message
