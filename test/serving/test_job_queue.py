"""Watchers, priorities and checks that share a device, on two imitated GPUs."""

import contextlib
import json
import os
import signal
import subprocess

import pytest
import variants
from harness import BUILD, Refused, is_gone, wait_for

# The scripts of test/support/fakes/worker.c.
ENDLESS = {"n": 1}
CRASH, CRASH_IN_REFERENCE, UNKNOWN_VERDICT = ({"n": n} for n in (6, 7, 8))
PAUSE, PAUSE_WITH_LOCK = ({"n": n} for n in (9, 10))

CORES = sorted(os.sched_getaffinity(0))[:2]
needs_two_cores = pytest.mark.skipif(len(CORES) < 2, reason="checks share a device one to a core")


@pytest.fixture
def start_gpus(start, scripted_worker):
    def keep_to_two_cores():
        os.sched_setaffinity(0, CORES)

    return lambda **env: start(program=scripted_worker, env=env, preexec_fn=keep_to_two_cores)


@pytest.fixture
def gpus(start_gpus):
    return start_gpus()


def next_event(client, name):
    while (event := client.receive()[2][0])["event"] != name:
        pass
    return event


def detach(daemon, **arguments):
    return daemon.call("verify", device=0, kernel="xdot", detach=True, **arguments)["job"]


def states(daemon):
    return {job["job"]: job.get("outcome", job["state"]) for job in daemon.call("jobs")["jobs"]}


def send_check(daemon, stack, shape, **arguments):
    client = stack.enter_context(daemon.connect())
    client.send("verify", device=0, kernel="xdot", shape=shape, progress=True, **arguments)
    return client


def paused_worker(client):
    return int(next_event(client, "note")["message"])


@pytest.fixture
def stack():
    with contextlib.ExitStack() as opened:
        yield opened


def test_a_detached_job_outlives_its_client_and_its_watchers(gpus, stack):
    holder = send_check(gpus, stack, PAUSE)
    worker = paused_worker(holder)
    job = int(gpus.ctl("tune", 0, "xdot", "--budget", 16, "--detach").stdout)
    watchers = [stack.enter_context(gpus.connect()) for _ in range(3)]
    for watcher in watchers:
        watcher.send("watch", job=job, progress=True)
        summary = next_event(watcher, "queued")
        assert (summary["kind"], summary["user"]) == ("tune", os.getuid())
    watchers.pop().close()
    assert states(gpus)[job] == "queued"

    os.kill(worker, signal.SIGUSR1)
    first, second = (watcher.reply() for watcher in watchers)
    assert first == second == gpus.call("watch", job=job)
    assert [event["event"] for event in watchers[0].events] == ["running", "started"]
    assert gpus.lookup(0, "xdot")["params"] == first["params"] == {"WGS1": 16, "WGS2": 1}


def test_a_watcher_does_not_keep_a_job_whose_client_has_left(gpus, stack):
    owner = send_check(gpus, stack, ENDLESS)
    note = next_event(owner, "note")
    watcher = stack.enter_context(gpus.connect())
    watcher.send("watch", job=note["job"], progress=True)
    assert next_event(watcher, "started")["runner"] == "library"
    owner.close()
    with pytest.raises(Refused, match="cancelled"):
        watcher.reply()
    wait_for(lambda: all(map(is_gone, note["message"].split())))


@pytest.mark.parametrize(
    "words, status",
    [
        (["verify", 0, "xdot"], 0),
        (["verify", 0, "xdot", "--shape", "n=2", "--params", "WGS1=64,WGS2=64"], 1),
        (["verify", 0, "xdot", "--shape", "n=3"], 1),
        (["tune", 0, "xdot", "--budget", 16], 0),
    ],
    ids=["passed", "wrong", "refused", "tuned"],
)
def test_watch_shows_what_the_command_would_have(start_gpus, words, status):
    attached = start_gpus().ctl(*words, status=status)
    other = start_gpus()
    (receipt,) = other.ctl_json(*words, "--detach")
    watched = other.ctl("watch", receipt["job"], status=status)
    assert (watched.stdout, watched.stderr) == (attached.stdout, attached.stderr)
    assert attached.stdout or "out of device memory" in attached.stderr


def test_bad_requests_about_jobs_name_their_cause(gpus):
    assert "job 77 is not queued" in gpus.ctl("watch", 77, status=1).stderr
    assert "not a number" in gpus.ctl("watch", "last", status=2).stderr
    refused = gpus.ctl("verify", 0, "xdot", "--priority", 1001, status=2)
    assert "from -1000 to 1000" in refused.stderr and states(gpus) == {}


def test_higher_priorities_go_first_but_stop_nothing(gpus, stack):
    holder = send_check(gpus, stack, PAUSE)
    worker = paused_worker(holder)
    low, plain, high, also_high = (detach(gpus, priority=each) for each in (-1, 0, 5, 5))
    assert list(states(gpus).values()) == ["running", *["queued"] * 4]
    os.kill(worker, signal.SIGUSR1)
    gpus.call("watch", job=low)
    assert list(states(gpus))[1:] == [high, also_high, plain, low]


def test_detached_jobs_are_bounded_and_do_not_shut_their_owner_out(gpus):
    jobs = [detach(gpus, shape=ENDLESS) for _ in range(256)]
    with pytest.raises(Refused, match="busy: .*256 detached jobs"):
        detach(gpus)
    gpus.ctl("pin", 0, "xdot", "WGS1=8")
    gpus.ctl("cancel", jobs[-1])
    assert gpus.refusal("watch", job=jobs[-1]).code == "cancelled"
    assert detach(gpus) > jobs[-1]


def test_detached_searches_share_the_budget(gpus):
    detach(gpus, shape=ENDLESS)
    jobs = [each["job"] for each in gpus.ctl_json("tune", 0, "xgemv", "--budget", 9, "--detach")]
    budgets = [job["budget"] for job in gpus.call("jobs")["jobs"] if job["job"] in jobs]
    assert budgets == [3, 3, 3]


def test_what_a_workers_end_says_about_the_row(gpus):
    check = {"device": 0, "kernel": "xdot", "params": {"WGS1": 64, "WGS2": 64}}
    assert "garbled result" in gpus.refusal("verify", shape=UNKNOWN_VERDICT, **check).message
    assert gpus.call("verify", shape=CRASH_IN_REFERENCE, **check)["verdict"] == "unsupported"
    crowded = gpus.refusal("verify", shape=ENDLESS, timeout=0.5, concurrent=True, **check)
    assert crowded.code in ("busy", "system") and gpus.call("status")["verdicts"] == 0
    assert gpus.call("verify", shape=CRASH, **check)["verdict"] == "crashed"
    assert gpus.call("status")["verdicts"] == 1


@needs_two_cores
def test_concurrent_checks_take_a_core_each_and_overtake_nothing(gpus, stack):
    first, second = (send_check(gpus, stack, PAUSE, concurrent=True) for _ in range(2))
    workers = [paused_worker(first), paused_worker(second)]
    third = detach(gpus, concurrent=True)
    alone = detach(gpus, shape=ENDLESS)
    last = detach(gpus, concurrent=True)
    assert states(gpus)[third] == "queued"

    os.kill(workers[0], signal.SIGUSR1)
    assert gpus.call("watch", job=third)["verdict"] == "passed"
    assert [states(gpus)[job] for job in (alone, last)] == ["queued", "queued"]
    os.kill(workers[1], signal.SIGUSR1)
    second.reply()
    assert [states(gpus)[job] for job in (alone, last)] == ["running", "queued"]


def test_checks_that_do_not_fit_the_memory_together_take_turns(start_gpus):
    gpus = start_gpus(MEMORY_GIB="2")
    for _ in range(2):
        detach(gpus, shape=ENDLESS, concurrent=True)
    assert list(states(gpus).values()) == ["running", "queued"]


@needs_two_cores
def test_one_check_times_at_once_and_waiting_is_not_its_fault(gpus, stack):
    first = send_check(gpus, stack, PAUSE_WITH_LOCK, concurrent=True)
    holder = paused_worker(first)
    second = send_check(gpus, stack, PAUSE_WITH_LOCK, concurrent=True, timeout=3)
    next_event(second, "started")
    second.socket.settimeout(3.5)
    with pytest.raises(OSError, match="timed out"):
        second.receive()
    second.socket.settimeout(60)
    os.kill(holder, signal.SIGUSR1)
    os.kill(paused_worker(second), signal.SIGUSR1)
    assert first.reply()["verdict"] == second.reply()["verdict"] == "passed"


def serve_rows(daemon, count):
    """Gives the device that many rows of Xdot to check, and returns the command that does."""
    rows = [
        {
            "device": "Acme One",
            "precision": "single",
            "shape": {"n": 10 + i},
            "params": {"WGS1": 1 << i % 10, "WGS2": 1 << i // 10},
        }
        for i in range(count)
    ]
    daemon.serve("xdot.json", "clblast/Xdot", rows)
    return ["verify", 0, "xdot", "--all", "--precision", "single"]


@needs_two_cores
@pytest.mark.parametrize("form", [[], ["--json"]], ids=["text", "json"])
def test_verify_all_runs_checks_together_and_prints_each_at_once(gpus, form):
    words = [*serve_rows(gpus, 2), "--shape", "n=9", *form]
    command = [BUILD / "paramctl", "--socket", gpus.socket, *map(str, words)]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen(command, **pipes) as ctl:
        try:
            workers = [int(ctl.stderr.readline().split()[-1]) for _ in range(2)]
            os.kill(workers[1], signal.SIGUSR1)
            assert form or ctl.stdout.readline().startswith("KERNEL")
            assert "passed" in ctl.stdout.readline() and not is_gone(workers[0])
        finally:
            ctl.kill()
    wait_for(lambda: not gpus.call("status")["jobs"])


def test_verify_all_checks_more_rows_than_a_user_may_have_waiting(gpus):
    results = gpus.ctl_json(*serve_rows(gpus, 80))
    checked = {tuple(each["params"].values()) for each in results if each["verdict"] == "passed"}
    assert len(checked) == len(results) >= 80


def test_verify_all_tries_a_crowded_check_again_by_itself(gpus):
    words = serve_rows(gpus, 3)
    count = len(gpus.ctl_json(*words))
    assert f"Passed: {count}. Failed: 0." in gpus.ctl(*words, "--shape", "n=11").stdout
    refused = gpus.ctl(*words, "--shape", "n=3", status=1)
    assert refused.stderr.count("clblast/Xdot, single: out of device memory") == count


def test_verify_all_can_be_detached(gpus):
    words = serve_rows(gpus, 3)
    jobs = gpus.ctl(*words, "--detach").stdout.split()
    assert len(jobs) >= 3
    assert {gpus.call("watch", job=int(job))["verdict"] for job in jobs} == {"passed"}


def test_a_row_with_evidence_is_checked_as_it_will_be_applied(start_gpus):
    gpus = start_gpus(SHOW_ORDER="yes")
    params = variants.PARAMS["xgemm"]
    companions = {"clblast/GemmRoutine": {"XGEMM_MIN_INDIRECT_SIZE": 0}}
    calls = {"gemm s row NN 64 64 64": [1.5, 1], "syrk s col UN 64 64": [1.2, 1]}
    evidence = {"version": "1.5.3", "with": companions, "calls": calls}
    row = {"device": "Acme One", "precision": "single", "params": params}

    def order():
        (result,) = gpus.ctl_json("verify", 0, "clblast/Xgemm", "--all")
        return json.loads(result["log"])

    gpus.serve("xgemm.json", "clblast/Xgemm", [{**row, "evidence": evidence}])
    assert (order()["routines"], order()["with"]) == (["gemm", "syrk"], companions)
    gpus.serve("xgemm.json", "clblast/Xgemm", [row])
    assert not {"routines", "with"} & set(order())


@pytest.mark.parametrize("gain, applied", [("1.5", True), ("1", False), ("0.5", False)])
def test_a_winner_is_applied_by_its_gain_over_the_library(start_gpus, gain, applied):
    gpus = start_gpus(GAIN=gain)
    shown = gpus.ctl("tune", 0, "xdot", "--budget", 16).stdout
    assert "Speed-up: 2.00" in shown and ("will not get it" in shown) != applied
    assert gpus.lookup(0, "xdot")["params"]["WGS1"] == 16
    chosen = gpus.ctl("lookup", 0, "--call", "dot s 1000", status=None).stdout
    assert ("WGS1=16" in chosen) == applied


def test_a_winner_is_the_row_to_beat_only_where_programs_get_it(start_gpus):
    gpus = start_gpus(SHOW_ORDER="yes")

    def to_beat(*words):
        return gpus.ctl("tune", 0, "xdot", "--budget", 16, *words).stderr.split()[-1]

    # The worker always says that it timed n=1000.
    assert to_beat() == "library"
    assert to_beat("--shape", "n=1000") == "incumbent"
    assert to_beat("--shape", "n=2000") == "library"
    gpus.env["LIBRARY"] = "1.6.0"
    gpus.restart()
    assert to_beat("--shape", "n=1000") == "library"
    gpus.ctl("pin", 0, "xdot", "WGS1=8")
    assert to_beat() == "incumbent"


def test_a_jobs_number_is_not_used_again_after_a_restart_or_a_crash(gpus):
    def check():
        return gpus.call("verify", device=0, kernel="xdot")["job"]

    assert check() == 1
    gpus.restart()
    assert check() == 2
    gpus.kill()
    gpus.start()
    assert check() == 3
