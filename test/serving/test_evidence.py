"""Which rows a call gets, asked of the daemon with `paramctl lookup --call`."""

import json

import pytest
from harness import paramctl

CARD = "Acme One"
FAST, OTHER = {"VW": 1, "WGS": 32, "WPT": 2}, {"VW": 1, "WGS": 128, "WPT": 1}
XGEMM = dict(
    zip(
        "GEMMK KREG KWG KWI MDIMA MDIMC MWG NDIMB NDIMC NWG SA SB STRM STRN VWM VWN".split(),
        [0, 1, 8, 2, 8, 8, 32, 8, 8, 32, 0, 0, 0, 0, 2, 2],
    )
)
ROTATED = {**XGEMM, "GEMMK": 1, "KREG": 4, "KWG": 1, "KWI": 1}
INDIRECT = {"clblast/GemmRoutine": {"XGEMM_MIN_INDIRECT_SIZE": 0}}


def measured(params, gains, **fields):
    calls = {call: [gain, 0.5] for call, gain in gains.items()}
    return {
        "device": CARD,
        "params": params,
        "evidence": {"version": "1.5.3", "calls": calls, **fields},
    }


def timed_once(params, **about):
    fields = {"origin": "tuned", "runner": "library", "version": "1.5.3", "ms": 1, "speedup": 1.4}
    return {"device": CARD, "params": params, "about": {**fields, **about}}


def choose(daemon, call, version="1.5.3", **arguments):
    return daemon.call("choose", device=CARD, call=call, library_version=version, **arguments)


def axpy_row(daemon, n, **arguments):
    return choose(daemon, f"axpy s {n}", **arguments)["rows"].get("clblast/Xaxpy")


def test_a_row_is_applied_only_to_the_kind_of_call_that_it_won(daemon):
    gains = {"gemm s row NN 512 512 512": 1.5, "gemm s col NN 512 512 512": 0.5}
    daemon.serve("x.json", "clblast/Xgemm", [measured(XGEMM, gains, **{"with": INDIRECT})])
    won = choose(daemon, "gemm s row NN 512 512 512")
    assert (won["rows"], won["gain"]) == ({"clblast/Xgemm": XGEMM, **INDIRECT}, 1.5)
    for call in ["gemm s col NN", "gemm s row NT", "gemm d row NN", "gemm_batched s row NN 512"]:
        assert choose(daemon, f"{call} 512 512 512")["rows"] == {}, call
    assert choose(daemon, "gemm s row NN 512 512 512", version="1.6.0")["rows"] == {}


def test_an_unmeasured_call_needs_a_win_at_every_nearby_call(daemon):
    gains = {"axpy s 1000": 1.3, "axpy s 100000": 1.3, "axpy s 150000": 0.9, "axpy s 9000000": 1.01}
    daemon.serve("x.json", "clblast/Xaxpy", [measured(FAST, gains)])
    applied = [n for n in [400, 700, 1000, 1400, 2500, 90000, 100000, 9000000, 9000001]
               if axpy_row(daemon, n)]  # fmt: skip
    assert applied == [700, 1000, 1400, 100000, 9000000]


@pytest.mark.parametrize(
    ("gains", "is_applied"),
    [
        ([1.1, 1.1, 1.1, 1.0, 1.0, 0.5], True),
        ([1.1, 1.1, 1.0, 1.1, 1.1, 1.1], False),
        ([1.1, 1.1, 1.1, 1.1, 0.96, 1.1], False),
    ],
)
def test_a_row_must_win_at_the_nearest_three_and_lose_at_none_of_five(daemon, gains, is_applied):
    sizes = [1010, 950, 1100, 800, 1400, 600]  # by their ratios to 1000
    calls = {f"axpy s {n}": gain for n, gain in sorted(zip(sizes, gains, strict=True))}
    # The first row was measured at the same calls, but in another order.
    elsewhere = measured(OTHER, {f"axpy s {n}": 0.9 for n in sizes})
    daemon.serve("x.json", "clblast/Xaxpy", [elsewhere, measured(FAST, calls)])
    assert axpy_row(daemon, 1000) == (FAST if is_applied else None)


def test_the_shipped_rows_reach_an_h100s_gemms(start):
    daemon = start(mask=None)

    def rows(call, version="1.5.3"):
        h100 = "NVIDIA H100 80GB HBM3"
        return daemon.call("choose", device=h100, call=call, library_version=version)["rows"]

    assert rows("gemm s row NN 1000 1000 1000") and rows("gemm d col NN 3000 3000 3000")
    assert not rows("gemm s row NN 1000 1000 1000", "1.6.3") and not rows("syrk s col UN 999 999")


def test_the_call_itself_outweighs_guesses_from_its_neighbours(daemon):
    rows = [
        measured(FAST, {"axpy s 1000": 2.0}),
        measured(OTHER, {"axpy s 1100": 1.1, "axpy s 1200": 1.0}),
    ]
    daemon.serve("x.json", "clblast/Xaxpy", rows)
    assert [axpy_row(daemon, n) for n in [1000, 1100, 1200, 1300]] == [FAST, OTHER, None, FAST]


def test_a_win_does_not_carry_to_sizes_that_the_tiles_do_not_divide(daemon):
    row = measured({"VW2": 1, "WGS2": 64, "WPT2": 2}, {"gemv s col N 1024 1024": 1.4})
    daemon.serve("x.json", "clblast/XgemvFast", [row])
    assert choose(daemon, "gemv s col N 1152 1088")["rows"]
    assert not choose(daemon, "gemv s col N 1088 1088")["rows"]


def test_a_winner_at_one_shape_is_evidence_for_that_call_alone(daemon):
    shape = {"m": 512, "n": 512, "k": 512}
    daemon.serve("x.json", "clblast/Xgemm", [timed_once(XGEMM, shape=shape)])
    assert choose(daemon, "gemm s col NT 512 512 512")["rows"] == {"clblast/Xgemm": XGEMM}
    for call in ["gemm s row NT 512 512 512", "gemm s col NT 64 512 512", "syrk s col UN 512 512"]:
        assert choose(daemon, call)["rows"] == {}, call


def test_a_stand_ins_result_is_no_evidence(daemon):
    daemon.serve("x.json", "clblast/Xaxpy", [timed_once(FAST, shape={"n": 99}, runner="builtin")])
    answer = choose(daemon, "axpy s 99")
    assert answer["rows"] == {} and "stand-in" in answer["withheld"][0]["reason"]


def test_pins_then_site_rows_and_only_near_their_shape(daemon):
    daemon.serve("x.json", "clblast/Xaxpy", [{"device": CARD, "shape": {"n": 100}, "params": FAST}])
    assert [axpy_row(daemon, n) for n in [49, 50, 200, 201]] == [None, FAST, FAST, None]
    assert axpy_row(daemon, 100, measured_only=True) is None
    daemon.serve("y.json", "clblast/Xaxpy", [measured(FAST, {"axpy s 5000": 3})])
    daemon.call("pin", device=CARD, kernel="xaxpy", params=OTHER)
    assert [axpy_row(daemon, n, measured_only=True) for n in [100, 5000]] == [OTHER, OTHER]


def test_shipped_rows_need_evidence(daemon):
    assert daemon.lookup("Tahiti", "xaxpy")["match"] == "device"
    assert daemon.call("choose", device="Tahiti", call="axpy s 4096")["rows"] == {}


@pytest.mark.parametrize("origin", ["imported", "guess"])
def test_an_imported_row_or_a_guess_is_applied_only_on_evidence(daemon, origin):
    row = {"device": CARD, "params": FAST, "about": {"origin": origin}}
    daemon.serve("x.json", "clblast/Xaxpy", [row, measured(FAST, {"axpy s 1000": 1.7})])
    assert [axpy_row(daemon, n) for n in [1000, 50000]] == [FAST, None]
    assert "without evidence" in choose(daemon, "axpy s 50000")["withheld"][0]["reason"]
    assert daemon.lookup(CARD, "xaxpy")["params"] == FAST


def test_a_sites_row_applies_whatever_its_notes_or_a_race_say(daemon):
    row = {"device": CARD, "params": FAST, "about": {"tuners": "the lab"}}
    daemon.serve("x.json", "clblast/Xaxpy", [row, measured(FAST, {"axpy s 1000": 0.7})])
    assert axpy_row(daemon, 1000) == FAST


def test_a_loss_in_one_nodes_file_stands_against_a_win_in_anothers(daemon):
    daemon.serve("a.json", "clblast/Xaxpy", [measured(FAST, {"axpy s 1000": 1.2})])
    daemon.serve("b.json", "clblast/Xaxpy", [measured(FAST, {"axpy s 1000": 0.2, "axpy s 9": 1.5})])
    assert [axpy_row(daemon, n) for n in [1000, 9]] == [None, FAST]


def test_a_full_plan_keeps_the_pins_and_names_what_it_leaves_out(daemon):
    def winners(count):
        return [measured(XGEMM, {f"gemm s col NN {m + 1} 9 9": 1.5}) for m in range(count)]

    daemon.serve("x.json", "clblast/Xgemm", winners(4000))
    assert choose(daemon, "gemm s col NN 4000 9 9")["gain"] == 1.5
    daemon.serve("x.json", "clblast/Xgemm", winners(8200))
    threshold = {"XGEMM_MIN_INDIRECT_SIZE": 64}
    daemon.call("pin", device=CARD, kernel="gemm_routine", params=threshold)
    answer = choose(daemon, "gemm s col NN 1 9 9")
    assert answer["rows"] == {"clblast/GemmRoutine": threshold}
    assert ["fill the plan" in each["reason"] for each in answer["withheld"]] == [True] * 9
    plan = daemon.call("plan", device=CARD, call="gemm s col NN 1 9 9", library_version="1.5.3")
    assert plan["omitted"] == 9 and "9 rows of the lowest rank" in daemon.log


def test_a_threshold_sends_no_call_to_the_librarys_own_xgemm_row(daemon):
    def gets_threshold(call, **arguments):
        return "clblast/GemmRoutine" in choose(daemon, call, **arguments)["rows"]

    daemon.call("pin", device=CARD, kernel="gemm_routine", params={"XGEMM_MIN_INDIRECT_SIZE": 64})
    assert gets_threshold("gemm s col NN 64 64 63") and gets_threshold("symm s col RU 32 64")
    assert not gets_threshold("symm s col RU 32 128")
    (considered,) = choose(daemon, "gemm s col NN 64 64 64")["considered"]
    assert not considered["applied"] and "own Xgemm row" in considered["reason"]

    daemon.serve("x.json", "clblast/Xgemm", [{"device": CARD, "params": ROTATED}])
    assert gets_threshold("gemm s col NN 64 64 64")
    assert not gets_threshold("gemm s col NN 64 64 64", measured_only=True)
    assert not gets_threshold("gemm_batched s col NN 64 64 64 2"), "that row is wrong there"


def test_no_row_reaches_a_routine_that_it_breaks(daemon):
    daemon.call("pin", device=CARD, kernel="clblast/Xgemm", params=ROTATED)
    assert choose(daemon, "gemm s col NN 99 99 99")["rows"] == {"clblast/Xgemm": ROTATED}
    for call in ["syrk s col UN 99 99", "gemm_strided_batched s col NN 99 99 99 2"]:
        answer = choose(daemon, call)
        assert answer["rows"] == {} and "wrong in" in answer["withheld"][0]["reason"]
    assert "syrk" in daemon.lookup(CARD, "clblast/Xgemm")["warnings"][0]


def test_a_winner_that_is_wrong_in_some_routines_reaches_only_calls(daemon):
    call = "gemm s col NN 99 99 99"
    rows = [measured(ROTATED, {call: 2}), measured(XGEMM, {call: 1.5})]
    daemon.serve("x.json", "clblast/Xgemm", rows)
    assert choose(daemon, call)["rows"] == {"clblast/Xgemm": ROTATED}
    answer = daemon.lookup(CARD, "xgemm")
    assert answer["params"] == XGEMM and "wrong in some routines" in answer["skipped"][0]["reason"]
    (table,) = json.loads(daemon.ctl("export", CARD, "xgemm").stdout)["tables"]
    assert ROTATED in [row["params"] for row in table["rows"]]
    header = paramctl("export", daemon.site / "x.json", "--format", "header")
    assert "case 0:\n        return 0;" in header.stdout and "passes over 1 row" in header.stderr


def test_lookups_show_the_evidence_and_pass_over_a_row_that_never_won(daemon):
    rows = [
        measured(OTHER, {"axpy s 10": 0.9}),
        measured(FAST, {"axpy s 10": 1.5, "axpy s 99": 0.5}),
    ]
    daemon.serve("x.json", "clblast/Xaxpy", rows)
    answer = daemon.lookup(CARD, "xaxpy")
    assert answer["params"] == FAST and "1 of 2 calls" in answer["warnings"][0]
    summary = {"version": "1.5.3", "measured": 2, "won": 1, "lost": 1, "best": 1.5, "worst": 0.5}
    assert answer["evidence"] == summary


def test_explain_says_why(daemon):
    rows = [measured(FAST, {"axpy s 1000": 1.5}), measured(OTHER, {"axpy s 900": 0.5})]
    daemon.serve("x.json", "clblast/Xaxpy", rows)
    text = daemon.ctl(
        "lookup", CARD, "--call", "axpy s 1100", "--library-version", "1.5.3", "--explain"
    ).stdout
    assert "it won at 1 of 1 nearby calls" in text
    assert "it did not clearly win at the nearby axpy s 900 (0.5 times)" in text


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        ("GEMM,single,Row,nc,1,2,3", "gemm s row NT 1 2 3"),
        ("gemv s col NN 12 34 0", "gemv s col N 12 34"),
        ("axpy\tz\tcol\tNN\t0\t77\t0\r\n", "axpy z 77"),
        ("GemmStridedBatched d col TN 1 2 3 4", "gemm_strided_batched d col TN 1 2 3 4"),
        ("sbmv s row U 9 0", "sbmv s row U 9 0"),
    ],
)
def test_calls_as_people_type_them(daemon, typed, meant):
    assert choose(daemon, typed)["call"] == meant


@pytest.mark.parametrize(
    ("typed", "cause"),
    [
        ("gemn s col NN 1 2 3", "unknown routine 'gemn'"),
        ("gemm i8 col NN 1 2 3", "precision 'i8'"),
        ("gemm s NN 1 2 3", "row|col"),
        ("gemm s col NX 1 2 3", "[NTC][NTC] m n k"),
        ("gemm s col NN 1 2", "m n k"),
        ("gemm s col NN 1 0 3", "from 1"),
        ("gemm s col NN 1 2 3.5", "m n k"),
        ("axpy s 1,000", "n"),
        ("axpy s 2147483648", "2147483647"),
        ("axpy", "h|s|d|c|z"),
    ],
)
def test_a_bad_call_is_refused_with_the_cause(daemon, typed, cause):
    refusal = daemon.refusal("choose", device=CARD, call=typed)
    assert refusal.code == "bad_request" and cause in refusal.message


def test_bad_evidence_is_named(tmp_path):
    table = {"kernel": "clblast/Xaxpy", "rows": [measured(FAST, {"axpy s 10": 0})]}
    (tmp_path / "x.json").write_text(json.dumps({"format": 1, "tables": [table]}))
    said = paramctl("check", tmp_path / "x.json", status=1).stderr
    assert "row 1: evidence: calls: 'axpy s 10': expected [gain, milliseconds]" in said


@pytest.mark.parametrize("form", ["table", "csv", "header"])
def test_evidence_travels_with_exports(start, tmp_path, form):
    here, there = start(), start()
    rows = [measured(FAST, {"axpy s 100": 1.5}), measured(OTHER, {"axpy s 9000": 1.2})]
    here.serve("x.json", "clblast/Xaxpy", rows)
    dot = timed_once({"WGS1": 64, "WGS2": 32}, shape={"n": 500})
    here.serve("y.json", "clblast/Xdot", [dot])
    here.ctl("export", CARD, "--format", form, "--output", tmp_path / "export")
    there.ctl("import", tmp_path / "export", "--into", there.site)
    assert [axpy_row(there, n) for n in [100, 9000, 900]] == [FAST, OTHER, None]
    assert [bool(choose(there, f"dot s {n}")["rows"]) for n in [500, 5000]] == [True, False]


def test_merging_keeps_every_row_and_the_lower_gain(daemon, tmp_path):
    nodes = {
        "a": [measured(FAST, {"axpy s 100": 1.5, "axpy s 9000": 1.4})],
        "b": [measured(FAST, {"axpy s 100": 0.8}), measured(OTHER, {"axpy s 900000": 1.2})],
    }
    for name, rows in nodes.items():
        document = {"format": 1, "tables": [{"kernel": "clblast/Xaxpy", "rows": rows}]}
        (tmp_path / name).write_text(json.dumps(document))
    paramctl("merge", tmp_path / "a", tmp_path / "b", "--output", daemon.site / "fleet.json")
    daemon.call("reload", probe=False)
    assert [axpy_row(daemon, n) for n in [100, 9000, 900000]] == [None, FAST, OTHER]
