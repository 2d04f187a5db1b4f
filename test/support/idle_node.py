"""A daemon whose PoCL device passes for an NVIDIA GPU, with calls to tune."""

import os
import subprocess

from call_tuning import narrow
from harness import BUILD, is_gone, wait_for
from teams import fake_gpu


class IdleNode:
    def __init__(self, start, folder, rules, groups, **variables):
        self.processes = folder / "processes"
        self.processes.touch()
        narrow(folder / "kernels", "xaxpy", WGS=list(groups))
        env = fake_gpu(
            rules,
            FAKE_NVML_PROCESSES=self.processes,
            LD_LIBRARY_PATH=BUILD / "test/support/fakes/nvml",
        )
        env |= variables
        self.daemon = start(
            devices=True, kernels=[folder / "kernels"], tables=[folder / "daemon0/site"], env=env
        )
        self.name = self.daemon.call("devices")["devices"][0]["name"]

    def record(self, *calls):
        counted = [{"call": call, "count": 100} for call in calls]
        self.daemon.call("record", program="app", device=self.name, calls=counted)

    def tune(self):
        """Returns what it printed, and its notes."""
        done = self.daemon.ctl("tune", "--idle", "--budget", 600, "--json")
        return done.stdout, done.stderr

    def start_search(self, trials=0):
        """Returns the command's process, once its search has the device and these trials."""
        command = [
            BUILD / "paramctl",
            "--socket",
            self.daemon.socket,
            "tune",
            "--idle",
            "--budget",
            "600",
        ]
        search = subprocess.Popen(command, stderr=subprocess.PIPE, text=True)

        def is_under_way():
            assert search.poll() is None, search.stderr.read()
            return self.users() and self.daemon.call("jobs")["jobs"][-1].get("trials", 0) >= trials

        wait_for(is_under_way, 200)
        return search

    def users(self):
        ids = map(int, self.processes.read_text().split())
        return [each for each in ids if each != os.getpid() and not is_gone(each)]

    def add_stranger(self, pid):
        with self.processes.open("a") as processes:
            print(pid, file=processes)


def last_words(search):
    notes = search.communicate(timeout=60)[1]
    assert search.returncode == 0, notes
    return notes
