"""tune, on PoCL. No test depends on which of two similar variants is faster."""

import pytest
import variants
import worker
from harness import BUILD, ROOT

GOOD = {"fault": 0, "wgs": 32}


def tune(node, kernel, **arguments):
    """The result, and the trials."""
    with node.connect() as client:
        result = client.call("tune", device="0", kernel=kernel, progress=True, **arguments)
        return result, [event for event in client.events if "verdict" in event]


@pytest.fixture
def node_with(start, tmp_path):
    """Starts a node with the planted kernel under a search rule, and a row for it."""
    def start_one(rule, params=GOOD):
        variants.planted(tmp_path / "kernels", lambda kernel: kernel["run"].update(search=[rule]))
        node = start(devices=True, kernels=[tmp_path / "kernels"])
        node.serve("planted.json", "test/planted", [{"params": params}])
        return node

    return start_one


@pytest.fixture
def busy(start):
    """A node whose row for test/busy has a thousand times the work that it needs."""
    node = start(devices=True, kernels=[ROOT / "test/support/kernels"])
    node.serve("busy.json", "test/busy", [{"params": {"waste": 1000, "wgs": 64, "unused": 0}}])
    return node


def test_each_bad_candidate_is_one_failed_trial(node_with, monkeypatch):
    monkeypatch.setenv("POCL_MAX_PTHREAD_COUNT", "1")  # the endless kernel would occupy every core
    result, trials = tune(node_with("fault < 8 && wgs == 32"), "planted", budget=120)
    assert {each["params"]["fault"]: each["verdict"] for each in trials} == {0: "passed", **variants.PLANTED}
    assert any("no_such_name" in each.get("detail", "") for each in trials)
    assert (result["trials"], result["improved"], result["params"]) == (8, False, GOOD)


def test_a_variant_that_is_wrong_at_another_shape_is_not_served(node_with):
    node = node_with("fault == 8 && wgs == 32")
    result, trials = tune(node, "planted", budget=60)
    ragged = [each["verdict"] for each in trials if each["params"]["fault"] == 8]
    assert ragged == ["passed", "wrong"] and not result["improved"]
    assert not tune(node, "planted", budget=60)[0]["improved"]
    assert node.lookup("0", "planted")["params"] == GOOD


def test_a_wrong_incumbent_is_replaced_whatever_its_speed(node_with):
    node = node_with("fault == 0 && wgs == 32", {"fault": 8, "wgs": 32})
    result, _ = tune(node, "planted", budget=60)
    assert result["improved"] and "before" not in result
    assert node.lookup("0", "planted")["params"] == GOOD


def test_a_wrong_incumbent_is_withheld_even_if_nothing_replaces_it(node_with):
    node = node_with("0", {"fault": 1, "wgs": 32})
    assert node.refusal("tune", device="0", kernel="planted").code == "no_match"
    assert "failed verification" in node.refusal("lookup", device="0", kernel="planted").message


def test_what_has_failed_verify_is_not_tried(node_with):
    node = node_with("fault < 2 && wgs == 32")
    assert node.call("verify", device="0", kernel="planted", params={"fault": 1, "wgs": 32})["verdict"] == "wrong"
    assert [each["params"] for each in tune(node, "planted", budget=60)[1]] == [GOOD]


def test_a_second_search_at_a_partial_shape_races_the_first_ones_winner(start):
    node = start(devices=True, kernels=[ROOT / "kernels/examples"])
    tune(node, "row_sum", budget=2, shape={"columns": 64})
    assert tune(node, "row_sum", budget=2, shape={"columns": 64})[0]["incumbent_origin"] == "tuned"


def test_when_nothing_passes_the_first_failure_is_named(node_with):
    refusal = node_with("0", {"fault": 5, "wgs": 32}).refusal("tune", device="0", kernel="planted")
    assert refusal.code == "no_match" and "no_such_name" in refusal.message


def test_a_small_space_is_exhausted_and_its_winner_served(busy):
    result, trials = tune(busy, "busy", budget=120)
    # The incumbent lies outside the space, and the values of `unused` are all equivalent.
    tried = sorted((each["params"]["waste"], each["params"]["wgs"]) for each in trials)
    assert tried == [*((waste, wgs) for waste in range(1, 6) for wgs in (32, 64)), (1000, 64)]
    assert result["improved"] and result["before"]["params"]["waste"] == 1000
    answer = busy.lookup("0", "busy", shape={"n": 7})
    assert (answer["params"], answer["origin"], answer["verified"]) == (result["params"], "tuned", "passed")


def test_a_winner_at_a_given_shape_is_served_only_near_it(busy):
    tune(busy, "busy", budget=120, shape={"n": 5000})
    assert [busy.lookup("0", "busy", shape={"n": n})["origin"] for n in (6000, 50000)] == ["tuned", "table"]


def test_a_search_that_was_killed_goes_on_where_it_stopped(busy):
    seen = []
    with busy.connect() as client:
        client.send("tune", device="0", kernel="busy", budget=120, progress=True)
        while len(seen) < 5:
            event = client.receive()[2][0]
            seen += [event["params"]] if "verdict" in event else []
        busy.kill()
    result, trials = tune(busy.start(), "busy", budget=120)
    again = [each["params"] for each in trials if each["params"] in seen]
    # Only the incumbent is timed afresh.
    assert result["resumed"] >= 4 and again in ([], [result["before"]["params"]])
    assert result["resumed"] + result["trials"] == 11


def test_the_librarys_own_row_is_the_one_to_beat(node):
    node.serve("xdot.json", "clblast/Xdot", [{"params": {"WGS1": 2, "WGS2": 2}}])
    result, _ = tune(node, "xdot", budget=2, shape={"n": 50000})
    assert result["runner"] == "library"
    assert min(result["before"]["params"].values()) >= 32


def test_a_large_space_yields_only_valid_and_distinct_variants():
    events = worker.job("tune", worker.device("cpu"), "scan", "i32", budget=120, most_trials=6,
                        shape={"n": 50000}, incumbent=variants.PARAMS["scan"])
    trials = [event for event in events if event["event"] == "trial"]
    assert [trial["verdict"] for trial in trials] == ["passed"] * 6
    assert len({tuple(trial["params"][name] for name in ("ipt", "tpb", "trp")) for trial in trials}) == 6
    # These knobs mean nothing on OpenCL.
    assert {(trial["params"]["ns"], trial["params"]["dcid"]) for trial in trials} == {(350, 1)}


def test_another_process_on_the_gpu_is_mentioned():
    nvml = ("env", f"LD_LIBRARY_PATH={BUILD}/test/support/fakes/nvml")
    device = {**worker.device("cpu"), "uuid": "00000000-0000-0000-0000-000000000001"}
    events = worker.job("tune", device, ROOT / "test/support/kernels/busy.json", "single", under=nvml,
                        budget=60, most_trials=1)
    assert [event["message"] for event in events if event["event"] == "note"] == [
        "another process is using this GPU, so times may be off"]
