"""A program that is right alone is right under `paramctl run`, whether it tunes or is served."""

import pytest
from harness import Daemon
from programs import run_each

# Each function of right_alone.py, and its result. None stands for whatever it is alone.
RESULTS = {
    "only_timed_launches_reach_the_tensors": 1,
    "memory_behind_a_table": 1,
    "memory_behind_a_cast_to_an_arguments_type": 1,
    "memory_at_an_offset_from_another_tensor": 1,
    "memory_of_the_next_tensor": 77,
    "memory_from_a_heuristic": 1,
    "a_kernel_that_waits_for_another_thread": 16,
    "another_writer_and_reader_of_the_same_tensor": [True, True],
    "modes_see_none_of_our_operators": None,
    "selective_checkpointing": True,
    "autograd_and_the_collector_see_nothing": [0, True],
    "partial_sums": [64, 7260],
    "partial_sums_on_a_fixed_grid": [64, [2080, 5301]],
    "a_prefilled_output": [4, 136],
    "a_padded_output": [16, 16],
    "a_majority_with_one_block_size": 16,
    "a_rounding_that_flips_a_quantised_value": 64,
    "atomic_additions_in_half_precision": 4,
    "packed_integers": 16,
    "a_grid_function_that_clears_the_output": 16,
    "a_hook_that_keeps_a_backup": 1,
    "a_config_hook_that_counts_launches": 0,
    "a_time_limit_and_a_timers_error": 2,
    "a_warm_up_on_padding": [16, 0],
    "the_timings_that_the_program_sees": [[0.016] * 3, [0.032] * 3, [0.064] * 3],
    "a_timer_that_gives_one_number": [0.5] * 3,
    "equal_times": [32, 32],
    "a_timer_that_gives_minus_a_rate": 32,
    "one_config_left": [1, True],
    "two_autotuners_on_one_kernel": True,
}


@pytest.fixture(scope="module")
def runs(tmp_path_factory):
    """The results alone, tuning and served; and the records by n."""
    daemon = Daemon(tmp_path_factory.mktemp("daemon")).start()
    try:
        results = [run_each(each, "right_alone.py", RESULTS) for each in (None, daemon, daemon)]
        return results, {r["record"]["key"]["n"]: r for r in daemon.call("records")["records"]}
    finally:
        daemon.stop()


@pytest.mark.parametrize("name", RESULTS)
def test_the_result_is_as_it_is_alone(runs, name):
    alone, tuning, served = (results[name] for results in runs[0])
    assert not isinstance(alone, str), alone
    assert alone == tuning == served == (RESULTS[name] or alone)


def test_no_config_is_called_wrong(runs):
    assert [n for n, entry in runs[1].items() if entry["wrong"]] == []
    assert [n for n, entry in runs[1].items() if entry["disputed"]] == [128, 70]


def test_the_check_ran_wherever_it_could(runs):
    checked = {n for n, entry in runs[1].items() if entry["checked"]}
    assert checked == {16, 60, 66, 67, 68, 69, 71, 72, 73, 76, 78, 83, 150, 1000, 1001}
    notes = [runs[1][n]["record"]["note"] for n in (61, 62, 63, 64)]
    for note, reason in zip(notes, ["makes pointers", "an address", "an address", "a heuristic"]):
        assert reason in note
