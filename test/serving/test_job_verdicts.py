"""The daemon's queue and its memory of verdicts, on two imitated GPUs."""
import pytest
from harness import Refused, is_gone, wait_for

ENDLESS, WRONG, NO_MEMORY, GARBLED, KILLED = ({"n": n} for n in range(1, 6))


@pytest.fixture
def gpus(start, scripted_worker):
    return start(program=scripted_worker)


def begin_endless(daemon, device=0):
    """Returns the client, the job, and the worker's and its child's process ids."""
    client = daemon.connect()
    client.send("verify", device=device, kernel="xdot", shape=ENDLESS, progress=True)
    while (event := client.receive()[2][0])["event"] != "note":
        pass
    return client, event["job"], event["message"].split()


def states(daemon):
    return [job.get("outcome", job["state"]) for job in daemon.call("jobs")["jobs"]]


def test_one_job_at_a_time_for_each_device(gpus):
    first, job, processes = begin_endless(gpus)
    with first, gpus.connect() as second:
        second.send("verify", device=0, kernel="xdot", progress=True)
        assert second.receive()[2][0]["event"] == "queued"
        assert gpus.call("verify", device=1, kernel="xdot")["verdict"] == "passed"
        assert states(gpus) == ["passed", "running", "queued"]
        assert "running" in gpus.ctl("jobs").stdout
        gpus.ctl("cancel", job)
        with pytest.raises(Refused, match="cancelled"):
            first.reply()
        assert second.reply()["verdict"] == "passed"
    wait_for(lambda: all(map(is_gone, processes)))
    assert gpus.refusal("cancel", job=job).code == "not_found"


def test_jobs_end_with_their_client(gpus):
    client, _, processes = begin_endless(gpus)
    client.send("verify", 2, device=0, kernel="xdot")
    wait_for(lambda: states(gpus) == ["running", "queued"])
    client.close()
    wait_for(lambda: states(gpus) == ["cancelled"] * 2 and all(map(is_gone, processes)))
    assert gpus.lookup(0, "xdot")["verified"] == "unknown"


def test_jobs_end_with_the_daemon(gpus):
    client, _, processes = begin_endless(gpus)
    with client:
        gpus.stop()
        with pytest.raises(Refused, match="cancelled"):
            client.reply()
    wait_for(lambda: all(map(is_gone, processes)))


def test_the_queue_is_bounded(gpus):
    client, _, _ = begin_endless(gpus)
    with client:
        for id in range(100):
            client.send("verify", id, device=0, kernel="xdot")
        with pytest.raises(Refused, match="busy: .*too many jobs"):
            client.reply()
        assert gpus.lookup(0, "xdot")["params"]


def test_what_is_not_the_rows_fault_is_no_verdict(gpus):
    for shape, code in [(NO_MEMORY, "busy"), (GARBLED, "system"), (KILLED, "system")]:
        assert gpus.refusal("verify", device=0, kernel="xdot", shape=shape).code == code
    assert gpus.call("status")["verdicts"] == 0


def test_a_failure_withholds_the_row_on_that_device_until_it_passes(gpus):
    gpus.serve("x.json", "clblast/Xdot", [{"vendor": "Acme", "params": {"WGS1": 16, "WGS2": 16}}])
    assert gpus.call("verify", device=0, kernel="xdot", shape=WRONG)["verdict"] == "wrong"
    for device in [0, "Acme One"]:
        answer = gpus.lookup(device, "xdot")
        assert answer["match"] == "default" and "failed verification" in answer["skipped"][0]["reason"]
    assert gpus.lookup(1, "xdot")["match"] == "vendor"
    assert gpus.lookup(0, "xdot", library_version="1.7.0")["match"] == "default"
    assert gpus.refusal("pin", device=0, kernel="xdot", params={"WGS1": 16, "WGS2": 16}).code == "invalid"

    assert gpus.restart().lookup(0, "xdot")["match"] == "default"
    gpus.call("verify", device=0, kernel="xdot", params={"WGS2": 16, "WGS1": 16})
    assert gpus.lookup(0, "xdot")["match"] == "default", "a pass at another shape clears nothing"
    gpus.env["FIXED"] = "yes"
    gpus.restart().call("verify", device=0, kernel="xdot", shape=WRONG, params={"WGS2": 16, "WGS1": 16})
    assert [gpus.lookup(0, "xdot")[field] for field in ["match", "verified"]] == ["vendor", "passed"]


def test_a_verdict_holds_for_a_row_with_more_or_fewer_parameters_than_its_description(gpus):
    old = {name: 8 for name in ["KWG", "MDIMA", "MDIMC", "MWG", "NDIMB", "NDIMC", "NWG"]}
    old |= {name: 1 for name in ["KWI", "SA", "SB", "STRM", "STRN", "VWM", "VWN", "EXTRA"]}
    gpus.serve("x.json", "clblast/Xgemm", [{"precision": "single", "params": old}])
    gpus.ctl("verify", 0, "xgemm", "--all", "--shape", "n=2", status=1)
    assert "failed verification" in gpus.refusal("lookup", device=0, kernel="xgemm").message


def test_a_routine_means_each_of_its_kernels(gpus):
    assert [each["kernel"] for each in gpus.ctl_json("verify", 0, "xgemv")] == [
        "clblast/Xgemv", "clblast/XgemvFast", "clblast/XgemvFastRot"]
    assert len(gpus.ctl_json("verify", 0, "xgemv", "--params", "WGS1=32")) == 1
    assert len(gpus.ctl_json("tune", 0, "xgemv", "--budget", 9)) == 3


@pytest.mark.parametrize("change", [{"DRIVER": "2"}, {"LIBRARY": "1.6.0"}])
def test_a_verdict_turns_stale(gpus, change):
    gpus.call("verify", device=0, kernel="xdot")
    assert gpus.lookup(0, "xdot")["verified"] == "passed"
    gpus.env.update(change)
    assert gpus.restart().lookup(0, "xdot")["verified"] == "stale"
    gpus.call("verify", device=0, kernel="xdot")
    assert gpus.lookup(0, "xdot")["verified"] == "passed"


def test_winners_rank_between_pins_and_files_and_can_be_gone_back_to(gpus):
    def served():
        answer = gpus.lookup(0, "xdot")
        return answer["params"]["WGS1"], answer["origin"]

    first = gpus.call("tune", device=0, kernel="xdot", budget=16)
    gpus.call("tune", device=0, kernel="xdot", budget=32)
    assert served() == (32, "tuned") and gpus.lookup(0, "xdot")["verified"] == "passed"
    assert gpus.lookup(1, "xdot")["origin"] == "table"
    gpus.ctl("revert", first["entry"])
    assert gpus.lookup(0, "xdot")["source"] == f"job {first['job']}"
    gpus.ctl("pin", 0, "xdot", "WGS1=8")
    assert served() == (8, "pinned")
    gpus.ctl("unpin", 0, "xdot")
    assert served() == (16, "tuned")
    gpus.ctl("unpin", 0, "xdot", "--winner")
    assert served()[1] == "table"


def test_what_failed_here_is_not_exported(gpus):
    gpus.call("tune", device=0, kernel="xdot", budget=16)
    assert '"WGS1": 16' in gpus.ctl("export").stdout
    gpus.call("verify", device=0, kernel="xdot", shape=WRONG)
    exported = gpus.ctl("export")
    assert "WGS1" not in exported.stdout and "left out 1 row that failed" in exported.stderr
