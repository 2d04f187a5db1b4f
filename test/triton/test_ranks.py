"""The ranks of one job, which also wait for each other in collectives."""

from programs import APP, finish, launch


def test_ranks_never_wait_for_each_other_in_a_circle(daemon, tmp_path):
    scenes = [
        "a_pipeline",
        "a_collective_in_the_timer",
        "a_collective_in_a_hook",
        "a_timer_that_only_knows_its_rank",
    ]
    env = {
        "MEETING": str(tmp_path / "meeting"),
        "GLOO_SOCKET_IFNAME": "lo",
        "TRITON_INTERPRET": "1",
        "PARAMD_TRITON_WAIT": "86400",
    }
    ranks = [
        launch(daemon, *scenes, app=APP.with_name("ranks.py"), env={**env, "RANK": rank})
        for rank in "01"
    ]
    try:
        first, second = map(finish, ranks)
    finally:
        for rank in ranks:
            rank.kill()
    assert (first[:3], second[:3], first[3]) == ([2, 2, 2], [4, 2, 2], second[3])
    assert [each["record"]["key"]["n"] for each in daemon.call("records")["records"]] == [80, 83]
