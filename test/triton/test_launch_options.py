"""`paramctl tune -- COMMAND` and `run`, with the real compiler and a simulated GPU."""

import pytest
from programs import APP, SOUND, finish, launch

OWN = [4, True]


@pytest.fixture(scope="module")
def environment(tmp_path_factory):
    cache = tmp_path_factory.mktemp("cache")
    return {"TRITON_INTERPRET": "0", "TRITON_CACHE_DIR": str(cache), "CUDA_VISIBLE_DEVICES": ""}


@pytest.fixture
def program(daemon, environment):
    def program(*cases, **more):
        app = APP.with_name("launch_options.py")
        return launch(daemon, *cases, app=app, env=environment, **more)

    return program


@pytest.fixture
def tune(program):
    def tune(*cases, options=(), status=0):
        """Gives all that was printed."""
        process = program(*cases, command="tune", options=options)
        output, errors = process.communicate(timeout=300)
        assert (process.returncode != 0) == bool(status), errors
        return errors + output

    return tune


def winner(daemon, *selection):
    (answer,) = daemon.ctl_json("lookup", "Stub", "__main__.double", *selection)
    return answer["params"]["num_warps"]


def test_a_setting_that_wins_one_size_and_loses_another_serves_only_the_first(
    daemon, tune, program
):
    small, large = ({"way": "by size", "n": n} for n in (1024, 16384))
    printed = tune(small, large, small, large)
    assert printed.count("[4, true]") == 4, "the program's own launches keep their setting"
    assert "__main__.double" in printed and "2.00x" in printed

    alike, unlike = ({"way": "by size", "n": n} for n in (1088, 1536))
    other_block = {**small, "BLOCK": 128}
    served = finish(program(small, large, alike, unlike, other_block))
    assert served == [[8, True], OWN, [8, True], OWN, OWN]

    daemon.ctl("ban", "Stub", "__main__.double", "num_warps=8")
    assert finish(program(small)) == [OWN]


def test_lengths_in_a_tensor_are_tried_and_a_later_loss_counts(tune, program):
    long, short = ({"way": "by length", "length": length} for length in (5000, 10))
    printed = tune(long, long, long, short)
    assert printed.index("num_warps=8") < printed.index("num_warps=2")
    assert finish(program(long)) == [[2, True]]


def test_only_a_right_and_steady_setting_wins_and_rounding_needs_leave(daemon, tune):
    tune({"way": "flawed"})
    assert winner(daemon) == 2
    tune({"way": "flawed"}, options=["--allow-rounding"])
    assert winner(daemon) == 8


def test_what_is_left_alone_and_what_is_not(daemon, tune):
    printed = tune(
        {"way": "by size", "kernel": "counting", "num_warps": 4},
        {"way": "by size", "kernel": "asking"},
        {"way": "by size", "kernel": "summing"},
        {"way": "brief", "n": 2048},
        {"way": "by size", "kernel": "other", "scale": 0},
        {"way": "atomic", "kernel": "autotuned"},
    )
    assert "only zeros" in printed
    assert printed.count(": no gain") == 4 and "only with --allow-rounding: 2.00" in printed
    assert winner(daemon, "--key", "n=1024") == 8


@pytest.mark.parametrize(("way", "said"), [("faults", "faulted the GPU"), ("hangs", "hung")])
def test_a_crash_is_remembered_and_the_next_tuning_resumes(daemon, tune, way, said):
    case = {"way": way, "patch": {"paramd.launches.guard._HANG_SECONDS": 2}}
    printed = tune(case, status=1)
    assert f"{said} with num_stages=3,num_warps=8" in printed and "[4, true]" not in printed
    assert tune({"way": way}, {"way": way, "n": 4096}).count("[4, true]") == 2
    assert winner(daemon, "--key", "n=4096") == 2


def test_no_sample_is_taken_while_a_kernel_waits_on_another_stream(tune):
    printed = tune({"way": "waits", "kernel": "waiting", "stream": 7}, {"way": "by size"})
    assert printed.count("[4, true]") == 2 and "may be waiting for it" in printed


def test_a_short_budget_goes_to_the_costliest(daemon, tune):
    slow_compiler = {"paramd.launches.budget._CORE_SECONDS_OF_A_SEARCH": 1e6}
    step = {"way": "cheap", "kernel": "other", "patch": slow_compiler}, {"way": "by size"}
    printed = tune(*step, *step)
    assert winner(daemon) == 8
    assert "the budget went to other launches" in printed and "__main__.other, " not in printed


def test_a_record_that_run_left_unchecked_is_checked(daemon):
    def checked(**how):
        launch(daemon, {"flaws": SOUND}, **how).communicate()
        return [each["checked"] for each in daemon.call("records")["records"]]

    assert checked(env={"PARAMD_TRITON_CHECK_MIB": "0"}) == checked() == [False]
    assert checked(command="tune") == [True]
