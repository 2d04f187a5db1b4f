"""What the interpreter hides. These run with TRITON_INTERPRET=0 on a node that has a GPU."""

import shutil
import subprocess

import pytest
from programs import APP, IS_ON_GPU, PYTHON, finish, launch, run_each

pytestmark = pytest.mark.skipif(not IS_ON_GPU, reason="it needs a GPU, and TRITON_INTERPRET=0")


def play(daemon, names, folder):
    return run_each(daemon, "on_gpu.py", names, env={"TRITON_CACHE_DIR": str(folder / "cache")})


def test_the_check_takes_none_of_pytorchs_memory_and_gives_its_own_back(daemon, tmp_path):
    names = [
        "memory_that_pytorch_counts",
        "memory_that_the_driver_has_free",
        "a_miss_while_waiting_is_forbidden",
    ]
    (alone, *_), (ours, *kept) = (play(each, names, tmp_path).values() for each in (None, daemon))
    assert all(mine <= 1.01 * theirs for mine, theirs in zip(ours, alone)), (ours, alone)
    assert max(kept) <= 2
    assert [each["checked"] for each in daemon.call("records")["records"]] == [True] * 4 + [False]


def test_streams_and_captures_are_left_whole(daemon, tmp_path):
    names = [
        "another_stream_writes_to_the_same_tensor",
        "another_stream_waits_for_this_launch",
        "a_miss_on_a_side_stream_in_a_backward_pass",
        "a_miss_in_a_capture_with_tritons_cache",
        "a_miss_in_a_capture_with_a_record",
    ]
    assert play(daemon, names, tmp_path) == dict.fromkeys(names, True)
    assert [each["checked"] for each in daemon.call("records")["records"]] == [True] * 5


def play_twice(daemon, app, name, folder):
    """The second process cannot reach the first one's folders."""
    results = []
    for job in (folder / "first", folder / "second"):
        job.mkdir()
        env = {"TMPDIR": str(job), "TRITON_CACHE_DIR": str(job / "triton")}
        results.append(run_each(daemon, app, [name], env=env)[name])
        shutil.rmtree(job)
        job.touch()
    return results


def test_inductors_kernels_are_compiled_and_timed_once(daemon, tmp_path):
    results = play_twice(daemon, "cached_graphs.py", "autotuned_on_gpu", tmp_path)
    assert results == [[1, True], [0, False]]


def test_helion_searches_once(daemon, tmp_path):
    if subprocess.run([PYTHON, "-c", "import helion"], check=False).returncode != 0:
        pytest.skip("Helion is not installed")
    assert play_twice(daemon, "cached_helion.py", "searches", tmp_path) == [1, 0]


def planted(daemon, folder, *names, **more):
    env = {"TRITON_CACHE_DIR": str(folder / "cache"), "PARAMD_VERBOSE": "1"}
    return launch(daemon, *names, app=APP.with_name("planted.py"), env=env, **more)


def test_a_setting_that_is_faster_and_wrong_does_not_win(daemon, tmp_path):
    output, errors = planted(
        daemon, tmp_path, "wrong", "graph_is_right", command="tune"
    ).communicate()
    assert output.startswith("true\ntrue\n"), errors
    (record,) = (each for each in daemon.call("records")["records"] if each.get("winner"))
    assert {setting["num_warps"] for setting in record["wrong"]} == {8}
    served = planted(daemon, tmp_path, "graph_is_right", "wrong")
    assert finish(served) == [True, True]
    assert "crawl: served" in served.errors


@pytest.mark.parametrize(("flaw", "said"), [("faults", "faulted the GPU"), ("hangs", "hung")])
def test_a_setting_that_ruins_the_gpu_is_survived_by_the_next_tuning(daemon, tmp_path, flaw, said):
    assert (
        f"{said} with num_stages=3,num_warps=8"
        in planted(daemon, tmp_path, flaw, command="tune").communicate()[1]
    )
    output, errors = planted(daemon, tmp_path, flaw, command="tune").communicate()
    assert output.startswith("true\n") and "x with " in errors, errors
