"""Which row answers."""
import json

import pytest
from harness import write_table

NVIDIA = {"vendor": "NVIDIA", "type": "gpu"}


def row(value, **fields):
    return {**fields, "params": {"X": value}}


def ask(daemon, device=None, kernel="test/k", **arguments):
    answer = daemon.lookup(device, kernel, **arguments)
    return answer["params"]["X"], answer["match"]


def test_shipped_row_for_a_real_device(daemon):
    answer = daemon.lookup("Tonga", "clblast/XgemvFast")
    assert answer.pop("source").endswith("clblast/XgemvFast.json")
    assert answer == {"kernel": "clblast/XgemvFast", "precision": "single", "device": "Tonga",
                      "params": {"VW2": 1, "WGS2": 16, "WPT2": 4}, "match": "device",
                      "origin": "table", "verified": "unknown"}


def test_cubs_default_row_lies_outside_its_space_and_is_served(daemon):
    answer = daemon.lookup("Future Board", "scan.exclusive.max")
    assert answer["params"] == {"ipt": 15, "tpb": 128, "ns": 350, "dcid": 1, "l2w": 450, "trp": 1, "ld": 0}
    assert (answer["precision"], answer["macros"]["ipt"]) == ("i32", "TUNE_ITEMS")


@pytest.mark.parametrize("name", ["XgemvFast", "xgemv_fast", "CLBlast/xgemv-FAST"])
def test_kernel_spellings(daemon, name):
    assert daemon.lookup("Tonga", name)["kernel"] == "clblast/XgemvFast"


def test_a_short_kernel_name_must_be_unique(daemon):
    daemon.serve("a.json", "other/xdot", [row(1)])
    refused = daemon.refusal("lookup", kernel="xdot")
    assert refused.code == "ambiguous" and "other/xdot" in refused.message and "clblast/Xdot" in refused.message
    assert ask(daemon, kernel="other/xdot") == (1, "default")


def test_precision_spellings(daemon):
    for given, name in [(64, "double"), ("3232", "complex-single"), ("f16", "half"), ("Double", "double")]:
        assert daemon.lookup("Tonga", "xdot", precision=given)["precision"] == name
    assert daemon.refusal("lookup", kernel="xdot", precision="quad").code == "bad_request"
    assert daemon.refusal("lookup", kernel="xdot", precision="i8").code == "no_match"


def test_order_within_a_file(daemon):
    ladder = [row(1, **NVIDIA, arch="SM8.0", device="Card"), row(2, **NVIDIA, arch="SM8.0"),
              row(3, **NVIDIA, device="Card"), row(4, **NVIDIA), row(5)]
    for first, match in enumerate(["device", "arch", "device", "vendor", "default"]):
        daemon.serve("k.json", "test/k", ladder[first:][::-1])
        assert ask(daemon, "Card", **NVIDIA, arch="SM8.0") == (first + 1, match)


def test_a_request_is_completed_but_never_contradicted(daemon):
    daemon.serve("k.json", "test/k", [row(1, **NVIDIA, arch="SM8.0", device="Card"), row(4, **NVIDIA), row(5)])
    assert ask(daemon, "Card") == (1, "device")
    assert ask(daemon, "Card", **NVIDIA) == (1, "device")
    assert ask(daemon, "Card", **NVIDIA, arch="SM9.0") == (4, "vendor")
    assert ask(daemon, "Card", vendor="NVIDIA", type="cpu") == (5, "default")


def test_a_loosely_written_row_does_not_hide_what_other_tables_know(daemon):
    before = daemon.lookup("GTX 980", "xaxpy")["params"]
    daemon.serve("k.json", "test/k", [row(1, device="GTX 980")])
    assert ask(daemon, "GTX 980") == (1, "device")
    assert daemon.lookup("GTX 980", "xaxpy")["params"] == before


def test_an_unlisted_card_gets_its_architectures_row(daemon):
    daemon.serve("k.json", "test/k", [row(1, **NVIDIA, arch="SM7.5", device="Sibling"), row(2, **NVIDIA, arch="SM7.5")])
    assert ask(daemon, "Unlisted", **NVIDIA, arch="SM7.5") == (2, "arch")


def test_tiers(daemon):
    amd = {"vendor": "AMD", "type": "gpu"}
    daemon.serve("k.json", "test/k", tiers=True, rows=[
        row(80, **NVIDIA, arch="SM8.0"), row(70, **NVIDIA, arch="SM7.0"), row(90, **NVIDIA, arch="SM9.0"),
        row(908, **amd, arch="gfx908"), row(910, **amd, arch="gfx90a")])
    expected = {"SM8.0": (80, "arch"), "SM8.9": (80, "arch"), "SM12.0": (90, "arch"), "SM6.1": (70, "vendor"),
                "gfx942": (910, "arch"), "gfx908": (908, "arch"), "gfx906": (908, "vendor")}
    assert {arch: ask(daemon, arch) for arch in expected} == expected
    assert ask(daemon, "Some CPU") == (70, "default")


def test_nearest_shape(daemon):
    huge = 2**63 - 1
    daemon.serve("k.json", "test/k", shape_keys={"equal": ["q"], "nearest": ["m", "n"]}, rows=[
        row(1, shape={"q": 1, "m": 10, "n": 10}), row(2, shape={"n": 10, "m": 20, "q": 1}),
        row(3, shape={"q": 2, "m": 15, "n": 10}), row(4, shape={"q": 1, "m": 21, "n": 0}), row(9)])

    def at(**shape):
        return ask(daemon, shape=shape)[0]

    assert at(q=1, m=15, n=10) == 1, "the first row wins a tie"
    assert at(q=1, m=16, n=10) == 2
    assert at(q=2, m=1000, n=0) == 3
    assert at(q=3, m=10, n=10) == 9
    assert at(q=1, m=huge, n=huge) == 2
    assert at(q=1, m=huge, n=0) == 4
    assert daemon.lookup(None, "test/k", shape={"q": 2, "m": 0, "n": 0})["shape"] == {"q": 2, "m": 15, "n": 10}


def test_a_row_tuned_at_one_shape_answers_only_near_it(daemon):
    daemon.serve("k.json", "test/k", [row(8, shape={"m": 8, "n": 64}), row(512, shape={"m": 512, "n": 64}), row(0)])
    for m, expected in [(3, 0), (4, 8), (16, 8), (17, 0), (256, 512), (1024, 512), (2048, 0)]:
        assert ask(daemon, shape={"m": m, "n": 64})[0] == expected
    assert ask(daemon, shape={"m": 8, "n": 129})[0] == 0
    assert ask(daemon)[0] == 512, "no shape gets the largest"


def test_a_parameter_may_stand_for_an_axis(daemon):
    daemon.serve("k.json", "test/k", [row("n", shape={"n": 100})], shape_keys={"nearest": ["n"]})
    assert (ask(daemon, shape={"n": 7})[0], ask(daemon)[0]) == (7, 100)


def test_a_misspelt_or_negative_axis_is_refused(daemon):
    assert "no axis 'M'" in daemon.refusal("lookup", kernel="dgrad_n", shape={"M": 4}).message
    assert "negative" in daemon.refusal("lookup", kernel="dgrad_n", shape={"m": -4}).message


def test_between_files(start, tmp_path):
    low, high = tmp_path / "low", tmp_path / "high"
    write_table(low / "a.json", "test/k", [row(1, device="Card"), row(2, **NVIDIA)])
    write_table(high / "b.json", "test/k", [row(3, **NVIDIA)])
    daemon = start(tables=[low, high])
    assert ask(daemon, "Card", **NVIDIA) == (1, "device"), "the closer match wins"
    assert ask(daemon, "Other", **NVIDIA) == (3, "vendor"), "then the higher layer"

    write_table(high / "a.json", "test/other", [row(0)])
    daemon.call("reload")
    assert ask(daemon, "Card", **NVIDIA) == (3, "vendor"), "the same path hides"
    (high / "a.json").unlink()
    (high / "a.json").symlink_to("/dev/null")
    assert daemon.call("reload")["load_errors"] == []
    assert ask(daemon, "Card", **NVIDIA) == (3, "vendor")


def test_a_row_that_needs_more_threads_than_the_device_has_is_withheld(daemon):
    answer = daemon.lookup("GeForce GTX 1080", "xdot", limits={"work_group": 128})
    assert (answer["params"], answer["match"]) == ({"WGS1": 128, "WGS2": 32}, "default")
    assert [skipped["params"]["WGS1"] for skipped in answer["skipped"]] == [512, 256]
    assert "needs 512 threads" in answer["skipped"][0]["reason"]
    refused = daemon.refusal("lookup", device="Tonga", kernel="xdot", limits={"work_group": 1})
    assert refused.code == "no_match" and "allows 1" in refused.message


def test_a_row_that_needs_more_local_memory_than_the_device_has_is_withheld(daemon):
    shape = {"m": 4, "n": 51200, "k": 10}
    assert daemon.lookup("SM8.0", "dgrad_n", shape=shape)["params"] == {"NB": 22}
    answer = daemon.lookup("SM8.0", "dgrad_n", shape=shape, limits={"local_bytes": 49152})
    assert answer["params"]["NB"] < 22 and "56640 bytes" in answer["skipped"][0]["reason"]


def test_a_row_that_breaks_a_constraint_is_withheld(daemon):
    daemon.serve("x.json", "clblast/Xdot", [{"device": "Card", "params": {"WGS1": 48, "WGS2": 32}},
                                            {"device": "Card", "params": {"WGS1": 64}}])
    answer = daemon.lookup("Card", "xdot")
    assert answer["match"] == "default"
    assert "is_pow2" in answer["skipped"][0]["reason"] and "lacks the parameter WGS2" in answer["skipped"][1]["reason"]


def test_a_row_that_needs_a_newer_library_is_withheld(daemon):
    daemon.serve("k.json", "test/k", [row(1, needs_library="1.6.3"), row(2)])
    for version, expected in [(None, 2), ("1.5.3", 2), ("1.6", 2), ("1.6.3", 1), ("1.10.0", 1)]:
        assert ask(daemon, library_version=version)[0] == expected
    assert daemon.refusal("lookup", kernel="test/k", library_version="v1.5").code == "bad_request"


def test_explain_lists_the_losers(daemon):
    answer = daemon.lookup("Tonga", "xdot", explain=True)
    assert [(each["outcome"], each["match"]) for each in answer["considered"]] == [
        ("chosen", "device"), ("lost", "vendor"), ("lost", "default")]
    assert all(each["reason"] for each in answer["considered"][1:])
    assert answer["identity"]["vendor"] == "AMD"


def test_kernels_and_space(daemon):
    kernels = {each["kernel"]: each for each in daemon.call("kernels")["kernels"]}
    assert kernels["clblast/XgemvFast"]["routine"] == "xgemv"
    assert kernels["libceed/dgrad_n"]["shape"] == ["m", "n", "k"]
    space = daemon.call("space", kernel="cub/scan.exclusive.max")
    assert [axis["count"] for axis in space["axes"]] == [18, 29, 513, 8, 241, 2, 3]
    assert space["variants"] == "3097748448"

    daemon.serve("k.json", "test/k", [row(1)])
    assert daemon.refusal("space", kernel="test/k").code == "no_match"
    daemon.serve("k.json", "test/k", [], space=[{"name": name, "range": "1:1000000000000:1"} for name in "ab"])
    assert daemon.call("space", kernel="test/k")["variants"] == str(10**24)


def test_served_lists_every_answer(daemon):
    answers = daemon.call("served", device="Tonga", kernel="xdot")["answers"]
    assert answers == [daemon.lookup("Tonga", "xdot", precision=each["precision"]) for each in answers]
    assert len(answers) == 5
    assert len(daemon.call("served", device="V100", kernel="dgrad_t")["answers"]) == 77


def test_status_shows_what_fell_back(daemon):
    for device in ["Tonga", "New Card", "New Card"]:
        daemon.lookup(device, "xdot")
    status = daemon.call("status")
    assert status["lookups"] == {"device": 1, "arch": 0, "vendor": 0, "default": 2}
    assert status["fallbacks"] == [{"kernel": "clblast/Xdot", "device": "New Card", "precision": "single",
                                    "match": "default", "count": 2}]
    daemon.call("pin", device="New Card", kernel="xdot", params={"WGS1": 64})
    daemon.lookup("New Card", "xdot")
    assert daemon.call("status")["fallbacks"] == []


def test_a_users_description_constrains_rows(start, tmp_path):
    (tmp_path / "kernels").mkdir()
    (tmp_path / "kernels/k.json").write_text(json.dumps({
        "format": 1, "kernel": "test/k", "precisions": ["double"], "space": [{"name": "X", "values": [2, 4]}],
        "constraints": [{"rule": "X * size <= 64", "why": "a line of cache"}]}))
    daemon = start(kernels=[tmp_path / "kernels"])
    daemon.serve("k.json", "test/k", [row(9), row(8)])
    answer = daemon.lookup(None, "k")
    assert (answer["precision"], answer["params"]) == ("double", {"X": 8})
    assert "a line of cache" in answer["skipped"][0]["reason"]
