"""Hooks, pruning, views, threads and forks: a right config wins, and the tensors come out right."""

import pytest
from harness import Daemon
from programs import IS_ON_GPU, run_each

# Each function of unusual.py, and the BLOCK that must win.
WINNERS = {
    "hooks_that_restore_hidden_memory": 16,
    "pruning_by_a_generator": 32,
    "a_config_hook_that_clears_the_output": 32,
    "a_config_hook_that_knows_the_output": 32,
    "a_view_of_the_first_element_only": 32,
    "views_that_overlap": 32,
    "one_tensor_as_input_and_output": 32,
    "heuristics_and_a_column_of_the_input": 32,
    "a_tuple_and_a_tensor_descriptor": 32,
    "a_scalar_in_inference_mode": 32,
    "nans_and_infinities_among_the_inputs": 32,
    "values_whose_squares_overflow": 32,
    "another_thread_launches_during_a_miss": 32,
    "forked_children": 32,
}


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    """Of a process that tunes, and of one that is served; and how often each n was asked for."""
    daemon = Daemon(tmp_path_factory.mktemp("daemon")).start()
    try:
        runs = [run_each(daemon, "unusual.py", WINNERS) for _ in range(2)]
        return runs, {row["key"]["n"]: row["count"] for row in daemon.ctl_json("usage")}
    finally:
        daemon.stop()


@pytest.mark.parametrize("name", WINNERS)
def test_a_right_config_wins(results, name):
    if name == "forked_children" and IS_ON_GPU:
        pytest.skip("CUDA does not survive a fork")
    if "ModuleNotFoundError" in results[0][0][name]:
        pytest.skip("this Triton has no tensor descriptors")
    assert [each[name] for each in results[0]] == [[WINNERS[name], True]] * 2


def test_each_thread_asks_about_its_own_arguments(results):
    assert (results[1].get(47), results[1].get(48)) == (2, 2)


def test_without_a_daemon_triton_gets_all_that_a_generator_gave(daemon):
    daemon.stop()
    name = "pruning_by_a_generator"
    assert run_each(daemon, "unusual.py", [name]) == {name: [32, True]}
