"""One search over the tasks of a real Slurm allocation."""

import json
import os
import shlex
import signal
from collections import defaultdict
from pathlib import Path

import pytest
from cluster import NODES
from harness import is_gone, wait_for
from teams import describe_copy, fake_gpu, read_launches, rows_in, stored_trials

VARIANTS = 60


class Search:
    """The device of n2 seems four times as fast as the others."""

    def __init__(self, cluster, prefix, folder):
        self.cluster, self.prefix, self.folder = cluster, prefix, folder
        self.output, self.log = folder / "rows.json", folder / "launches"

    def submit(self, *words, rules=({"ms": 40},), geometry=("-N3", "--gres=gpu:1")):
        env = fake_gpu(rules, FAKE_CLOCK="n2", FAKE_LAUNCHES=self.log)
        command = ["env", *(f"{name}={value}" for name, value in env.items())]
        command += [self.prefix / "bin/paramctl", "tune", 0, *words, "--slurm", "--json"]
        script = shlex.join(map(str, [*command, "--output", self.output]))
        files = ["-o", self.folder / "printed", "-e", self.folder / "notes"]
        self.job = self.cluster.run(
            "sbatch", "--parsable", *geometry, *files, "--wrap", script
        ).strip()

    def await_end(self):
        wait_for(lambda: not self.cluster.is_running(self.job), 180)

    def result(self):
        self.await_end()
        assert (self.folder / "printed").read_text(), self.notes()
        return json.loads((self.folder / "printed").read_text())

    def notes(self):
        return (self.folder / "notes").read_text()

    def tasks_by_variant(self):
        tasks = defaultdict(set)
        for launch in read_launches(self.log):
            if launch.task >= 0:
                tasks[launch.threads].add(launch.task)
        return tasks

    def await_trials_on_every_node(self):
        def count_fewest():
            tasks = [task for each in self.tasks_by_variant().values() for task in each]
            return min(tasks.count(task) for task in range(len(NODES)))

        wait_for(lambda: count_fewest() >= 5, 120)


@pytest.fixture
def search(cluster, prefix, tmp_path):
    return Search(cluster, prefix, tmp_path)


def test_one_search_uses_all_three_nodes_and_tries_no_variant_twice(search, tmp_path):
    search.submit(describe_copy(tmp_path, VARIANTS))
    result = search.result()
    assert sorted(worker["node"] for worker in result["workers"] if worker["trials"]) == NODES
    assert result["trials"] == VARIANTS

    tasks = search.tasks_by_variant()
    assert tasks.pop(VARIANTS) == {0, 1, 2}, "the calibration variant"
    assert sorted(tasks) == list(range(1, VARIANTS))
    assert {len(each) for each in tasks.values()} == {1}

    last = read_launches(search.log)[-18:]
    assert {(launch.node, launch.task) for launch in last} == {("n1", -1)}, "the final race"
    (row,) = rows_in(search.output)
    assert (row["params"], row["about"]["node"]) == ({"threads": 1}, "n1")
    assert row["about"]["speedup"] == pytest.approx(VARIANTS)


def test_a_killed_worker_costs_only_its_trials_in_flight(search, tmp_path):
    search.submit(describe_copy(tmp_path, VARIANTS))
    search.await_trials_on_every_node()
    pid = [launch.pid for launch in read_launches(search.log) if launch.node == "n3"][-1]
    for _ in ("member", "task"):
        pid = int(Path(f"/proc/{pid}/stat").read_text().split()[3])
    os.kill(pid, signal.SIGKILL)

    result = search.result()
    assert {worker["node"]: worker["lost"] for worker in result["workers"]} == {
        "n1": False,
        "n2": False,
        "n3": True,
    }
    assert "worker 2 on n3" in search.notes()
    assert VARIANTS - len(os.sched_getaffinity(0)) <= result["trials"] <= VARIANTS
    assert result["improved"] and rows_in(search.output)


def test_a_cancelled_search_resumes_and_its_times_are_comparable(search, tmp_path):
    kernel = describe_copy(tmp_path, VARIANTS)
    search.submit(kernel)
    search.await_trials_on_every_node()
    search.cluster.run("scancel", search.job)
    search.await_end()
    wait_for(lambda: all(is_gone(launch.pid) for launch in read_launches(search.log)))
    assert not search.output.exists()
    stored = {trial["params"]["threads"]: trial["ms"] for trial in stored_trials(search.output)}
    assert any(search.tasks_by_variant()[threads] == {1} for threads in stored), "some ran on n2"
    assert stored == {threads: pytest.approx(threads / 10, rel=1e-3) for threads in stored}

    search.log.unlink()
    search.submit(kernel, rules=[{"ms": 5}], geometry=["-N2", "-n4"])
    result = search.result()
    assert result["resumed"] == len(stored) - 1, "the row to beat is always timed afresh"
    assert set(search.tasks_by_variant()) - {VARIANTS} == set(range(1, VARIANTS)) - set(stored)
    assert [row["params"] for row in rows_in(search.output)] == [{"threads": 1}]
    assert not list(tmp_path.glob(".*.search"))


def test_a_library_kernel_is_tuned_by_name(search):
    words = ["xaxpy", "--shape", "n=4096", "--trials", 7, "--budget", 120]
    search.submit(*words, rules=[])
    result = search.result()
    assert (result["runner"], result["trials"]) == ("library", 7)
    assert sum(worker["trials"] for worker in result["workers"]) == 6


def test_gpus_that_have_no_task_are_pointed_out(search, tmp_path):
    search.cluster.env["POCL_DEVICES"] = "pthread pthread"
    try:
        search.submit(describe_copy(tmp_path, 4), rules=[], geometry=["-N1", "--gres=gpu:2"])
    finally:
        del search.cluster.env["POCL_DEVICES"]
    assert search.result()["trials"] == 4
    assert "only 1 of its node's 2 GPUs" in search.notes()
