"""One real search on PoCL: its report, its trials in T4, and its winner on a second node."""
import json

import pytest
from harness import ROOT, Daemon, wait_for
from html_page import Page

EXAMPLES = ROOT / "kernels/examples"
SHAPE = "width=256,height=256"


@pytest.fixture(scope="module")
def tuned(tmp_path_factory):
    daemon = Daemon(tmp_path_factory.mktemp("tuned"), kernels=[EXAMPLES], devices=True).start()
    with daemon.socket_folder:
        try:
            daemon.ctl("tune", "0", "example/stencil", "--shape", SHAPE, "--budget", "4")
            yield daemon
        finally:
            daemon.stop()


def test_the_page_shows_every_trial_and_needs_nothing_else(tuned, tmp_path):
    [run] = tuned.ctl_json("report")
    tuned.ctl("report", "0", "stencil", "--output", tmp_path / "report.html")
    page = Page((tmp_path / "report.html").read_text())
    dots = [tag for tag, attributes in page.elements if attributes.get("class") in ("trial", "failed")]
    assert len(dots) == len(run["trials"]) > 0
    assert "example/stencil" in page.text and run["device"] in page.text
    assert not {tag for tag, _ in page.elements} & {"script", "link", "img"}
    assert all(attributes.get("href", "#").startswith("#") for _, attributes in page.elements)


def test_the_report_keeps_to_what_was_asked_for(tuned):
    done = tuned.ctl("report", "H100")
    assert "no search to show" in done.stderr and "example/stencil" not in done.stdout
    assert "job 99" in tuned.ctl("report", "--job", "99", status=1).stderr


def test_the_trials_export_in_t4(tuned):
    [run] = tuned.ctl_json("report")
    document = json.loads(tuned.ctl("export", "--format", "t4", "--job", run["job"]).stdout)
    assert document["schema_version"] == "1.0.0"
    assert [result["configuration"] for result in document["results"]] == [trial["params"] for trial in run["trials"]]
    for result, trial in zip(document["results"], run["trials"]):
        if trial["verdict"] == "passed":
            assert result["invalidity"] == "correct"
            assert result["measurements"][0] == {"name": "time", "value": trial["ms"], "unit": "ms"}


def test_a_second_node_serves_the_export_as_unknown_until_it_verifies(tuned, start):
    won = tuned.lookup("0", "stencil")
    assert (won["origin"], won["verified"]) == ("tuned", "passed")
    other = start(kernels=[EXAMPLES], devices=True)
    tuned.ctl("export", "--output", other.site / "first-node.json")
    wait_for(lambda: other.ctl("lookup", "0", "stencil", status=None).returncode == 0)
    answer = other.lookup("0", "stencil")
    assert (answer["params"], answer["match"], answer["verified"]) == (won["params"], "device", "unknown")
    assert other.refusal("lookup", device="H100", kernel="stencil").code == "no_match"
    other.ctl("verify", "0", "stencil", "--shape", SHAPE)
    assert other.lookup("0", "stencil")["verified"] == "passed"
