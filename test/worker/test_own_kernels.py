"""Users' kernels: the examples, and what an author's mistakes come to."""

import pytest
import variants
from harness import ROOT, paramctl, wait_for

EXAMPLES = ROOT / "kernels/examples"
GOOD = {"fault": 0, "wgs": 32}


def verify(node, params=GOOD):
    return node.call("verify", device="0", kernel="planted", params=params)


def test_every_shipped_description_is_sound():
    paths = sorted((ROOT / "kernels").glob("*/*.json"))
    assert paramctl("check", *paths).stdout.count(": ok") == len(paths) > 0


def test_a_tuned_example_reaches_a_second_daemon(start):
    first, second = start(devices=True, kernels=[EXAMPLES]), start(devices=True)
    (result,) = first.ctl_json("tune", 0, "example/stencil", "--budget", 4)
    first.ctl("export", "--output", second.site / "first.json")
    second.call("reload", probe=False)
    answer = second.lookup("0", "example/stencil")
    assert (answer["params"], answer["match"], answer["verified"]) == (result["params"], "device", "unknown")


@pytest.mark.parametrize("precision", ["single", "i32"])
def test_trusted_parameters_serve_as_the_reference(start, precision):
    result = start(devices=True, kernels=[EXAMPLES]).call(
        "verify", device="0", kernel="row_sum", precision=precision, params={"block": 128, "team": 8},
        shape={"rows": 100})
    assert (result["verdict"], result["shapes"]) == ("passed", 4)


def test_a_build_failure_shows_the_log_with_the_authors_lines(start):
    source = (ROOT / "test/support/kernels/planted.cl").read_text().splitlines()
    line = source.index("    no_such_name++;") + 1
    node = start(devices=True, kernels=[ROOT / "test/support/kernels"])
    printed = node.ctl("verify", 0, "planted", "--params", "fault=5,wgs=32", status=1).stdout
    assert f"planted.cl:{line}:" in printed and "no_such_name" in printed


def test_editing_the_source_makes_its_verdicts_stale(start, tmp_path):
    source = variants.planted(tmp_path / "kernels").with_suffix(".cl")
    node = start(devices=True, kernels=[source.parent])
    node.serve("planted.json", "test/planted", [{"params": GOOD}])
    verify(node)
    assert node.lookup("0", "planted")["verified"] == "passed"
    # As an editor on Windows would save it.
    source.write_bytes(b"\xef\xbb\xbf" + source.read_bytes().replace(b"\n", b"\r\n"))
    wait_for(lambda: node.lookup("0", "planted")["verified"] == "stale")
    assert verify(node)["verdict"] == "passed"


@pytest.mark.parametrize("change, words", [
    ({"launch": {"entry": "twice", "arguments": ["n", "in"], "grid": [1], "block": [1]}}, "takes 3 arguments"),
    ({"reference": {"params": {"fault": 6, "wgs": 32}}}, "reference failed: out[1023] is unwritten"),
    ({"reference": {"params": {"fault": 3, "wgs": 32}}}, "reference failed: the worker"),
    ({"reference": {"function": "none"}}, "no reference function")])
def test_a_mistake_that_shows_only_in_a_run_is_not_held_against_the_row(start, tmp_path, change, words):
    variants.planted(tmp_path / "kernels", lambda kernel: kernel["run"].update(change))
    result = verify(start(devices=True, kernels=[tmp_path / "kernels"]))
    assert result["verdict"] == "unsupported" and words in result["detail"]


def test_a_kernel_does_not_pass_when_no_test_could_run(start, tmp_path):
    variants.planted(tmp_path / "kernels", lambda kernel: kernel.update(constraints=["n % 4096 == 0"]))
    result = verify(start(devices=True, kernels=[tmp_path / "kernels"]))
    assert result["verdict"] == "unsupported" and "no test shape suits" in result["detail"]


def test_the_trusted_run_solves_the_same_problem(start, tmp_path):
    def edit(kernel):
        kernel["let"] = {"count": "n"}
        kernel["run"]["buffers"]["out"]["direction"] = "inout"
        kernel["run"]["launch"].update(arguments=["count", "in", "out"], grid=["n / wgs"])
        kernel["run"].update(multiple_of={"n": "wgs"}, tests=[{"n": 1050}, {"n": 1024, "count": 500}],
                             reference={"params": {"fault": 0, "wgs": 128}})

    variants.planted(tmp_path / "kernels", edit)
    assert verify(start(devices=True, kernels=[tmp_path / "kernels"]))["verdict"] == "passed"


def test_a_write_far_into_an_input_is_noticed(start, tmp_path):
    path = variants.planted(tmp_path / "kernels", lambda kernel: kernel["run"].update(tests=[{"n": 9000}]))
    source = path.with_suffix(".cl")
    source.write_text(source.read_text().replace("if (FAULT == TO_INPUT)", "if (FAULT == TO_INPUT && i == 8999)"))
    result = verify(start(devices=True, kernels=[tmp_path / "kernels"]), {"fault": 7, "wgs": 32})
    assert result["verdict"] == "wrong" and "wrote to its input" in result["detail"]


def launch(**changes):
    return {"launch": {"entry": "twice", "arguments": [], "grid": [1], "block": [1], **changes}}


@pytest.mark.parametrize("change, words", [
    ({"bufers": {}}, 'unknown field "bufers"'),
    ({"buffers": {"in": {"direction": "in", "size": "n"}}}, "no buffer is out or inout"),
    ({"buffers": {"out": {"direction": "output", "size": "n"}}}, 'buffer out: "direction" must be'),
    ({"buffers": {"out": {"direction": "out", "size": "n + wgs"}}}, "only a scratch buffer's size"),
    ({"buffers": {"out": {"direction": "out", "size": "n", "type": "flaot"}}}, "precision 'flaot'"),
    ({"scalars": {"n": {"value": 1}}}, "scalar n: the name already means"),
    (launch(entry="thrice"), "no kernel 'thrice'"),
    (launch(arguments=["n", "inn"]), "argument 2: in 'inn': unknown name"),
    (launch(grid=[]), '"grid" must list one to three'),
    (launch(block=["wgs +"]), "block: in 'wgs +'"),
    ({"reference": {}}, "plain kernel, or trusted"),
    ({"reference": {"params": {"fault": 0}}}, "lacks the parameter wgs"),
    ({"tests": []}, "at least one shape"),
    ({"tests": [{"m": 4}]}, "test 1: 'm' is not an axis"),
    ({"flops": "n"}, 'either "bytes" or "flops"'),
    ({"tolerance": 2}, "relative error"),
    ({"backends": ["hip"]}, '"backends" lists')])
def test_check_explains_a_mistake(tmp_path, change, words):
    path = variants.planted(tmp_path, lambda kernel: kernel["run"].update(change))
    done = paramctl("check", path, status=1)
    assert f"{path}: run: " in done.stdout + done.stderr and words in done.stdout + done.stderr
