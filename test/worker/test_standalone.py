"""space, verify and tune on a description's file, with no daemon; and --seed and --trials."""

import itertools
import json
import os
import re
import shutil
import signal
import subprocess
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import pytest
from harness import BUILD, ROOT, Daemon, children, is_gone, paramctl, wait_for

KERNELS = ROOT / "test/support/kernels"
Start = Callable[..., Daemon]


@pytest.fixture
def scratch(tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> Path:
    """$TMPDIR, with a path too long for a socket."""
    folder = tmp_path / ("long" * 30)
    folder.mkdir()
    monkeypatch.setenv("TMPDIR", str(folder))
    monkeypatch.setenv("PARAMD_SOCKET", str(tmp_path / "none"))
    return folder


@pytest.fixture
def busy(tmp_path: Path, scratch: Path) -> Path:
    shutil.copy(KERNELS / "busy.cl", tmp_path)
    (tmp_path / "other.json").write_text("not a description")
    return Path(shutil.copy(KERNELS / "busy.json", tmp_path))


def edit(path: Path, **fields: Any) -> Path:
    path.write_text(json.dumps({**json.loads(path.read_text()), **fields}))
    return path


def results(*words: object, status: int = 0) -> list[dict[str, Any]]:
    return [
        json.loads(line) for line in paramctl("--json", *words, status=status).stdout.splitlines()
    ]


def descendants(pid: int) -> list[int]:
    return [each for child in children(pid) for each in [child, *descendants(child)]]


@pytest.fixture
def endless(busy: Path) -> Iterator[subprocess.Popen[bytes]]:
    """A search that has begun, and will not end by itself."""
    wide = edit(
        Path(shutil.copy(busy, busy.with_name("wide.json"))),
        space=[{"name": "x", "range": "1:99999:1"}],
    )
    wide.write_text(wide.read_text().replace('["n", "waste"', '["n + x - x", "waste + x % 9973"'))
    command = [
        BUILD / "paramctl",
        "tune",
        "0",
        wide,
        "--budget",
        "600",
        "--output",
        busy.with_name("rows.json"),
    ]
    wide.write_text(wide.read_text().replace('"unused": 0', '"unused": 0, "x": 1'))
    with subprocess.Popen(
        command,
        start_new_session=True,
    ) as process:
        wait_for(
            lambda: len(descendants(process.pid)) >= 4, 60
        )  # the guard, paramd, a worker and its child
        yield process
        process.kill()


def test_each_shapes_winner_is_saved_for_a_daemon(busy: Path, scratch: Path, start: Start) -> None:
    table = busy.parent / "new/rows.json"
    found = results(
        "tune", 0, busy, "--shape", "n=2000", "--shape", "n=3000", "--trials", 3, "--output", table
    )
    assert [(each["shape"], each["trials"]) for each in found] == [
        ({"n": 2000}, 3),
        ({"n": 3000}, 3),
    ]
    assert list(scratch.iterdir()) == []
    with pytest.MonkeyPatch.context() as patch:
        patch.delenv("TMPDIR")
        daemon = start(tables=[table.parent])
    for each in found:
        answer = daemon.lookup(each["device"], "test/busy", shape=each["shape"])
        assert (answer["shape"], answer["params"]) == (each["shape"], each["params"])


def test_verify_needs_no_parameters_and_fails_as_usual(busy: Path) -> None:
    [passed] = results("verify", 0, busy)
    assert (passed["verdict"], passed["params"]) == ("passed", {"waste": 1, "wgs": 32, "unused": 0})
    [wrong] = results("verify", 0, busy, "--params", "waste=0,wgs=32,unused=0", status=1)
    assert wrong["verdict"] == "wrong"


def test_any_user_may_tune(busy: Path, open_folder: Path, other_user: dict[str, Any]) -> None:
    for path in [
        BUILD / "paramctl",
        BUILD / "paramd",
        BUILD / "paramd-worker",
        busy,
        busy.with_suffix(".cl"),
    ]:
        shutil.copy(path, open_folder)
    done = subprocess.run(
        ["./paramctl", "tune", "0", "busy.json", "--trials", "2", "--output", "rows.json"],
        cwd=open_folder,
        env={**os.environ, "TMPDIR": ".", "POCL_CACHE_DIR": str(open_folder / "cache")},
        capture_output=True,
        text=True,
        check=False,
        **other_user,
    )
    assert done.returncode == 0, done.stderr
    assert "saved in rows.json" in done.stdout
    assert "history" not in done.stdout
    assert (open_folder / "rows.json").stat().st_uid == other_user["user"]


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGKILL])
def test_a_signal_leaves_nothing(
    endless: subprocess.Popen[bytes], scratch: Path, number: int
) -> None:
    family = descendants(endless.pid)
    os.killpg(endless.pid, number)
    assert endless.wait() == -number
    wait_for(lambda: all(map(is_gone, family)))
    assert list(scratch.iterdir()) == []
    assert not (scratch.parent / "rows.json").exists()


def test_a_second_command_waits_for_the_device(
    endless: subprocess.Popen[bytes], busy: Path
) -> None:
    command = [BUILD / "paramctl", "verify", "opencl:0", busy]
    with subprocess.Popen(
        command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True
    ) as second:
        assert second.stderr is not None
        assert "queued behind another job" in second.stderr.readline()
        endless.terminate()
        assert ": passed" in second.communicate()[0]


def test_mistakes_are_named_before_any_search(busy: Path, scratch: Path) -> None:
    before = busy.read_text()
    for words, status, cause in [
        (["--output", busy], 2, "would replace the kernel description"),
        (["--output", busy.parent], 1, "not a regular file"),
        (["--output", busy / "rows.json"], 1, "is not a folder"),
        (["--shape", "n=8", "--shape", "m=8"], 2, "has no axis 'm'"),
        (["--detach"], 2, "--detach needs a daemon"),
        (["--trials", "0"], 2, "trials must be 1 or more"),
        (["--seed", "1" * 20], 2, "does not fit"),
    ]:
        done = paramctl("tune", 0, busy, *words, status=status)
        assert (done.stdout, cause in done.stderr) == ("", True), done.stderr
    assert "No such file" in paramctl("tune", 0, busy.with_name("absent.json"), status=1).stderr
    assert (
        "paramctl export" in paramctl("tune", 0, "xdot", "--output", "rows.json", status=2).stderr
    )
    assert "$TMPDIR" in paramctl("space", busy, env={"TMPDIR": str(busy)}, status=1).stderr
    assert (busy.read_text(), list(scratch.iterdir())) == (before, [])


def test_a_missing_daemon_program_is_named(busy: Path, tmp_path: Path) -> None:
    alone = shutil.copy(BUILD / "paramctl", tmp_path)
    done = subprocess.run([alone, "space", busy], capture_output=True, text=True, check=False)
    assert done.returncode == 3
    assert f"cannot run {tmp_path}/paramd" in done.stderr


def test_the_seed_decides_the_first_trials_through_a_daemon(start: Start) -> None:
    node = start(devices=True, kernels=[KERNELS / "busy.json"])

    def tried(seed: int, size: int) -> set[str]:
        with node.connect() as client:
            client.call(
                "tune",
                device=0,
                kernel="busy",
                shape={"n": size},
                seed=seed,
                trials=4,
                progress=True,
            )
            return {str(event["params"]) for event in client.events if event["event"] == "trial"}

    first = tried(0, 100)
    assert len(first) == 4
    node.stop()
    shutil.rmtree(node.state)
    node.start().call(
        "verify", device=0, kernel="busy", params={"waste": 1, "wgs": 32, "unused": 0}
    )
    assert tried(0, 100) == first, "although the job has another number"
    assert "only at one shape" in node.ctl("tune", 0, "xgemm", "--trials", 5, status=2).stderr


def space_file(folder: Path, ranges: dict[str, str], **fields: Any) -> Path:
    space = [{"name": name, "range": text} for name, text in ranges.items()]
    (folder / "space.json").write_text(
        json.dumps({"format": 1, "kernel": "test/space", "space": space, **fields})
    )
    return folder / "space.json"


def test_space_counts_the_valid_variants(tmp_path: Path) -> None:
    path = space_file(
        tmp_path,
        {"a": "1:12:1", "b": "0:9:1", "c": "1:7:1", "d": "1:9:2", "free": "1:1000000000:1"},
        shape={"n": 60},
        let={"share": "a / b"},
        constraints=["share < c", "n % (c * d) == 0", {"rule": "a == 1", "before_library": "2"}],
    )
    points = itertools.product(range(1, 13), range(1, 10), range(1, 8), range(1, 10, 2))
    expected = 10**9 * sum(a // b < c and 60 % (c * d) == 0 for a, b, c, d in points)
    assert results("space", path)[0]["valid"] == str(expected)
    assert f"Valid variants: {expected:,}." in paramctl("space", path).stdout


def test_space_does_not_count_for_long(tmp_path: Path) -> None:
    path = space_file(
        tmp_path, dict.fromkeys("abc", "1:100000:1"), constraints=["(a + b * c) % 7 == 0"]
    )
    assert "were not counted" in paramctl("space", path).stdout


def test_a_bad_compiler_option_is_named(tmp_path):
    description = json.loads((ROOT / "kernels/examples/row_sum.json").read_text())
    description["source"] = str(ROOT / "kernels/examples" / description["source"])
    description["run"]["options"] = {"opencl": "-cl-no-such-option"}
    (tmp_path / "k.json").write_text(json.dumps(description))
    done = paramctl("verify", 0, tmp_path / "k.json", status=None)
    assert done.returncode != 0
    assert "refuses these options: " in done.stderr and "-cl-no-such-option" in done.stderr


@pytest.fixture
def planted(tmp_path: Path, scratch: Path) -> Path:
    """Of its two variants, one is wrong."""
    shutil.copy(KERNELS / "planted.cl", tmp_path)
    path = Path(shutil.copy(KERNELS / "planted.json", tmp_path))
    return edit(path, constraints=["fault < 2", "wgs == 32"])


def test_a_search_names_its_failures_and_lists_its_trials(planted: Path) -> None:
    said = paramctl("tune", planted).stdout
    assert "1 of 2 trials failed:\n    1 wrong, first with fault=1 wgs=32: " in said
    listed = paramctl("tune", planted, "--explain").stdout.partition("TRIAL")[2].splitlines()[1:]
    assert sorted(line.split()[2] for line in listed) == ["passed", "wrong"]


def test_a_search_that_finds_nothing_still_has_a_report(planted: Path, tmp_path: Path) -> None:
    description = json.loads(planted.read_text())
    plain = {**description["run"]["launch"], "block": [32], "grid": ["ceil_div(n, 32)"]}
    description["run"]["reference"] = {"launch": plain, "source": "plain.cl"}
    (tmp_path / "plain.cl").write_text(
        "kernel void twice(int n, global const float *in, global float *out) {"
        " if (get_global_id(0) < n) out[get_global_id(0)] = 3 * in[get_global_id(0)]; }"
    )
    done = paramctl("tune", edit(planted, **description), "--report", tmp_path / "r.html", status=1)
    assert "2 of 2 trials failed" in done.stdout
    assert "2 of 2 trials failed" in (tmp_path / "r.html").read_text()


def test_a_search_writes_its_report_and_t4(planted: Path, tmp_path: Path) -> None:
    report, t4 = tmp_path / "report.html", tmp_path / "t4.json"
    result, run = results("tune", planted, "--explain", "--report", report, "--t4", t4)
    exported = json.loads(t4.read_text())["results"]
    assert [each["configuration"] for each in exported] == [t["params"] for t in run["trials"]]
    assert len(exported) == result["trials"] == 2
    assert "Gave a wrong result" in report.read_text()

    paramctl("tune", planted, "--shape", "n=1024", "--shape", "n=2048", "--report", report)
    titles = re.findall(r'<section id="(\w+)"><h2>.*single (n=\d+)', report.read_text())
    assert titles == [("search1", "n=1024"), ("search2", "n=2048")]


def test_the_files_of_a_search_are_checked_before_it_starts(planted: Path, tmp_path: Path) -> None:
    out = tmp_path / "out.json"
    for words, status, reason in [
        (["--t4", planted], 2, "--t4 would replace the kernel description"),
        (["--t4", out, "--output", out], 2, "two options would write"),
        (["--t4", out, "--shape", "n=64", "--shape", "n=128"], 2, "holds one search"),
        (["--report", planted / "report.html"], 1, "is not a folder"),
        (["--report", out, "--detach"], 2, "--detach does not wait"),
    ]:
        done = paramctl("tune", planted, *words, status=status)
        assert reason in done.stderr and done.stdout == "" and not out.exists()
