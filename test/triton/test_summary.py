"""What `paramctl run --summary` says of the autotuner."""

from programs import SOUND, finish, launch
from summary_table import read_summary


def summarize(daemon, *cases, options=(), **arguments):
    process = launch(daemon, *cases, options=["--summary", *options], **arguments)
    finish(process)
    rows = [row for row in read_summary(process.errors) if row.library == "Triton autotuner"]
    return {(row.outcome, row.detail): row.subjects or row.count for row in rows}


def test_it_names_the_kernels_that_were_tuned_served_and_left_alone(daemon):
    cases = [{"flaws": SOUND}] * 3 + [{"flaws": SOUND, "kernel": "all_reduce"}]
    communicates = "it, its timer or a hook seems to communicate with other ranks"
    assert summarize(daemon, *cases) == {
        ("tuned", ""): {"__main__.scale": 1},
        ("served", ""): {"__main__.scale": 2},
        ("left alone", communicates): {"__main__.all_reduce": 1},
    }


def test_it_says_that_the_mode_is_observe(daemon):
    rows = summarize(daemon, {"flaws": SOUND}, options=["--observe"])
    assert rows == {("left alone", "the mode is observe"): {"__main__.scale": 1}}


def test_it_says_that_no_daemon_answered(daemon):
    daemon.stop()
    rows = summarize(daemon, {"flaws": SOUND}, {"flaws": SOUND, "kernel": "total"})
    kernels = {"__main__.scale": 1, "__main__.total": 1}
    assert rows == {("left alone", "no paramd is running"): kernels}


def test_it_says_that_the_version_is_not_supported(daemon, tmp_path):
    (tmp_path / "triton.py").write_text("__version__ = '4.0.0'")
    (tmp_path / "app.py").write_text("import triton")
    rows = summarize(daemon, app=tmp_path / "app.py")
    assert rows == {("left alone", "its version 4.0.0 is not supported"): 1}
