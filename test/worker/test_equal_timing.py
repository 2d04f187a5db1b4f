"""Variants are timed on the same data, and a result claims no more than was shown."""

from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import fair_kernels as fair
import pytest
import worker
from fair_kernels import Json
from harness import Daemon, paramctl

Serve = Callable[..., Daemon]
PLAIN = fair.launch("scale_plainly", ["n", "factor", "x", "y"])


@pytest.fixture(scope="module")
def shared_node(tmp_path_factory: pytest.TempPathFactory) -> Iterator[Daemon]:
    folder = tmp_path_factory.mktemp("fair")
    (folder / "kernels").mkdir()
    node = Daemon(
        folder, devices=True, kernels=[folder / "kernels"], tables=[folder / "site"]
    ).start()
    yield node
    node.stop()
    node.socket_folder.cleanup()


@pytest.fixture
def serve(start: Serve, tmp_path: Path) -> Serve:
    """Starts a node with the description, and with a row for it unless that is None."""

    def start_one(description: Json, row: Json | None) -> Daemon:
        path = fair.save(description, tmp_path / "kernels")
        node = start(devices=True, kernels=[path.parent], tables=[tmp_path / "daemon0/site"])
        if row is not None:
            node.serve("fair.json", "test/fair", [{"params": row}])
        return node

    return start_one


def verify(node: Daemon, description: Json, mode: int = 0, precision: str = "single") -> Json:
    fair.save(description, node.folder / "kernels")
    assert node.call("reload", probe=False)["load_errors"] == []
    return node.call("verify", device=0, kernel="fair", params={"mode": mode}, precision=precision)


def verify_text(node: Daemon) -> str:
    return node.ctl("verify", 0, "fair", "--params", "mode=0").stdout


def tune(node: Daemon, budget: float = 30) -> tuple[Json, str, str]:
    """The result, its text, and the history's word for it."""
    text = node.ctl("tune", 0, "fair", "--budget", budget).stdout
    (run,) = node.ctl_json("history")[0]["runs"]
    return run["result"], text, run["outcome"]


@pytest.mark.parametrize("name", fair.CHECKS)
def test_check(shared_node: Daemon, name: str) -> None:
    check = fair.CHECKS[name]
    result = verify(shared_node, check.description, check.mode, check.precision)
    assert result["verdict"] == check.verdict, result
    assert check.words in result.get("detail", "")


def test_a_plain_error_is_not_put_down_to_the_tolerance(shared_node: Daemon) -> None:
    result = verify(shared_node, fair.sums(64, 100), 3)
    assert result["verdict"] == "wrong"
    assert '"tolerance"' not in result["detail"]


@pytest.mark.parametrize("buffer", fair.LAZY)
def test_a_variant_gains_nothing_from_its_last_run(serve: Serve, buffer: str) -> None:
    node = serve(fair.LAZY[buffer], {"mode": 0})
    result, _, _ = tune(node)
    assert (result["trials"], result["improved"]) == (2, False)
    assert node.lookup("0", "fair")["params"] == {"mode": 0}


@pytest.mark.parametrize(
    ("reference", "kind"),
    [
        ({"params": {"mode": 0}}, "variant"),
        ({"launch": fair.scale()["run"]["launch"]}, "variant"),
        ({"launch": PLAIN}, "kernel"),
    ],
)
def test_agreement_between_variants_is_called_that(
    shared_node: Daemon, reference: Json, kind: str
) -> None:
    result = verify(shared_node, fair.scale(reference=reference))
    text = verify_text(shared_node)
    assert (result["verdict"], result["reference"]) == ("passed", kind)
    assert ("only agreement between variants" in text) == (kind == "variant")
    assert ("warnings" in result) == (kind == "variant")


def test_an_output_that_is_vacuous_only_when_timed_is_warned_of(shared_node: Daemon) -> None:
    result = verify(shared_node, fair.describe("needle", n=64))
    assert result["verdict"] == "passed"
    assert "y is all zeros at the timed shape" in result["warnings"][-1]


def test_a_vacuous_reference_is_not_tuned(serve: Serve) -> None:
    node = serve(fair.scale(0.0), None)
    assert "y is all zeros" in node.refusal("tune", device=0, kernel="fair").message
    assert node.call("history")["entries"] == []


def test_a_test_shape_that_cannot_fit_is_refused_before_the_search(serve: Serve) -> None:
    node = serve(fair.scale(tests=[{"n": 64}, {"n": 1 << 40}]), {"mode": 0})
    assert "test 2: the shape needs" in node.refusal("tune", device=0, kernel="fair").message
    assert node.call("trials", job=node.call("runs")["runs"][0]["job"])["trials"] == []


@pytest.mark.parametrize(
    ("fields", "words"),
    [
        ({"range": [2, 1]}, "the lowest value and the highest"),
        ({"range": [1]}, "the lowest value and the highest"),
        ({"range": [0, "n"]}, "the lowest value and the highest"),
        ({"range": [0, 1], "below": 5}, 'either "range" or "below"'),
        ({"range": [0, 1], "direction": "out"}, "only an in or inout buffer"),
    ],
)
def test_a_bad_range_is_explained(tmp_path: Path, fields: Json, words: str) -> None:
    description = fair.scale()
    description["run"]["buffers"]["x"].update(fields)
    done = paramctl("check", fair.save(description, tmp_path), status=1)
    assert words in done.stdout + done.stderr


def test_a_range_beyond_the_type_is_not_held_against_the_row(shared_node: Daemon) -> None:
    fair.save(fair.bounded(0, 1, range=[0, 1e39]), shared_node.folder / "kernels")
    shared_node.call("reload", probe=False)
    refusal = shared_node.refusal("verify", device=0, kernel="fair", params={"mode": 0})
    assert "the range of x: 0 to 1e+39 does not suit the type single" in refusal.message


def test_a_speed_beyond_the_device_is_flagged(shared_node: Daemon) -> None:
    assert "implausible" not in verify(shared_node, fair.scale())
    result = verify(shared_node, fair.scale(bytes=1 << 60))
    assert (result["verdict"], result["implausible"]) == ("passed", True)
    assert "beyond the device's physical limit" in verify_text(shared_node)


def test_a_speed_beyond_the_device_does_not_win(serve: Serve, shared_node: Daemon) -> None:
    # The limit comes to 20 ms. Mode 0 reads 400 million times, and mode 1 reads 4096 times.
    units = shared_node.call("devices")["devices"][0]["compute_units"]
    node = serve(fair.hurry(bytes=units * 1152 * 20 * 10**6), {"mode": 0})
    result, text, outcome = tune(node)
    assert (result["improved"], result["implausible"], outcome) == (False, True, "inconclusive")
    assert "mode=1 was set aside" in text
    assert node.lookup("0", "fair")["params"] == {"mode": 0}


def test_if_every_speed_is_beyond_the_device_the_winner_has_a_warning(serve: Serve) -> None:
    result, text, outcome = tune(serve(fair.hurry(n=512, bytes=1 << 60), {"mode": 0}))
    assert (result["params"], result["implausible"], outcome) == ({"mode": 1}, True, "improved")
    assert '"bytes" is too large' in text


@pytest.mark.parametrize(
    ("description", "row", "reason"),
    [
        (fair.scale(search=["mode == 0"]), {"mode": 0}, "found no other"),
        (fair.scale(search=["mode == 0"]), None, "found no other"),
        (fair.masked(), {"mode": 0}, "no other variant passed its checks; the first failure: at"),
    ],
)
def test_a_search_without_a_rival_is_inconclusive(
    serve: Serve, description: Json, row: Json | None, reason: str
) -> None:
    node = serve(description, row)
    result, text, outcome = tune(node)
    assert (result["improved"], outcome) == (False, "inconclusive")
    assert reason in result["inconclusive"]
    assert f"inconclusive: {result['inconclusive']}" in text
    assert "Nothing was faster" not in text
    assert node.lookup("0", "fair")["params"] == {"mode": 0}


def test_a_search_that_ran_out_of_time_says_so(serve: Serve) -> None:
    # The incumbent is seen through, and its runs alone take longer than the budget.
    result, _, _ = tune(serve(fair.hurry(), {"mode": 0}), 1)
    assert "the budget ran out" in result["inconclusive"]


def test_a_first_row_without_a_gain_is_not_called_an_improvement(serve: Serve) -> None:
    node = serve(fair.LAZY["inout"], None)
    result, text, outcome = tune(node)
    assert (result["speedup"], outcome) == (1, "adopted")
    assert "Speed-up" not in text
    assert node.lookup("0", "fair")["params"] == {"mode": 0}


def test_verify_all_shows_the_warnings(serve: Serve) -> None:
    text = serve(fair.scale(bytes=1 << 60), {"mode": 0}).ctl("verify", 0, "fair", "--all").stdout
    assert "only agreement between variants" in text
    assert "physical limit" in text


def test_times_taken_on_stale_buffers_are_not_resumed(tmp_path: Path) -> None:
    path = fair.save(fair.LAZY["inout"], tmp_path)

    def run(**order: Any) -> list[Json]:
        order |= {"budget": 30, "incumbent": {"mode": 0}, "most_trials": 1}
        return worker.job("tune", worker.device("cpu"), path, "single", **order)

    trial = {**run()[0], "params": {"mode": 1}, "verdict": "passed", "ms": 1.0}
    assert run(trials=[trial])[-1]["resumed"] == 1
    del trial["revision"]
    assert run(trials=[trial])[-1]["resumed"] == 0


def sparse(*constraints: str) -> Json:
    description = fair.scale(reference={"launch": PLAIN})
    description["space"] = [{"name": name, "range": "1:256:1"} for name in ("bx", "by", "u", "v")]
    description["constraints"] = constraints
    description["let"] = {"mode": "1000 * bx + u"}
    return description


def test_the_few_valid_variants_of_a_large_space_are_all_tried(serve: Serve) -> None:
    result, _, _ = tune(serve(sparse("bx * by == 256", "u * v == 256"), None))
    assert result["trials"] == 81


def test_a_space_without_a_valid_variant_blames_none(serve: Serve) -> None:
    refusal = serve(sparse("bx * by == 257"), None).refusal("tune", device=0, kernel="fair")
    assert "found no variant that keeps the constraints" in refusal.message
