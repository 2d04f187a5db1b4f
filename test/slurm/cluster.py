"""A private Slurm of three nodes on the loopback interface. It needs no rights."""

import getpass
import os
import socket
import subprocess
from contextlib import ExitStack

from harness import wait_for

NODES = ["n1", "n2", "n3"]


def free_ports(count):
    with ExitStack() as stack:
        sockets = [stack.enter_context(socket.socket()) for _ in range(count)]
        for each in sockets:
            each.bind(("127.0.0.1", 0))
        return [each.getsockname()[1] for each in sockets]


class Cluster:
    def __init__(self, folder, **settings):
        self.folder = folder
        self.env = {
            name: value for name, value in os.environ.items() if not name.startswith("SLURM")
        }
        self.env["SLURM_CONF"] = str(folder / "slurm.conf")
        self.processes = []
        self._configure(settings)

    def _configure(self, more):
        folder, host, user = self.folder, socket.gethostname().split(".")[0], getpass.getuser()
        controller, *ports = free_ports(1 + len(NODES))
        settings = {
            "ClusterName": "test",
            "SlurmctldHost": f"{host}(127.0.0.1)",
            "SlurmctldPort": controller,
            "SlurmUser": user,
            "SlurmdUser": user,
            "AuthInfo": f"socket={folder}/munge.sock",
            "CommunicationParameters": "NoInAddrAny,NoCtldInAddrAny",
            "StateSaveLocation": folder / "controller",
            "SlurmdSpoolDir": folder / "spool-%n",
            "SlurmctldPidFile": folder / "controller.pid",
            "SlurmdPidFile": folder / "%n.pid",
            "PlugStackConfig": "/dev/null",
            "ProctrackType": "proctrack/linuxproc",
            "TaskPlugin": "task/none",
            "MpiDefault": "none",
            "MailProg": "/bin/true",
            "SelectType": "select/cons_tres",
            "SelectTypeParameters": "CR_CPU",
            "SlurmdParameters": "config_overrides",
            "SchedulerParameters": "batch_sched_delay=0,sched_min_interval=0",
            "ReturnToService": 2,
            "KillWait": 5,
            # A site that ends a whole step when one task fails.
            "KillOnBadExit": 1,
            "GresTypes": "gpu",
            **more,
        }
        lines = [f"{name}={value}" for name, value in settings.items()]
        for node, port in zip(NODES, ports, strict=True):
            place = f"NodeHostname={host} NodeAddr=127.0.0.1 Port={port}"
            lines.append(f"NodeName={node} {place} CPUs=2 Gres=gpu:2")
        lines.append("PartitionName=gpu Nodes=ALL Default=YES State=UP")
        (folder / "slurm.conf").write_text("\n".join(lines) + "\n")
        # Slurm takes any character device for a GPU.
        (folder / "gpu0").symlink_to("/dev/null")
        (folder / "gpu1").symlink_to("/dev/zero")
        (folder / "gres.conf").write_text(f"Name=gpu File={folder}/gpu[0-1]\n")
        # No cgroups are used, but the plugin for version 2 would ask systemd for one at its start.
        (folder / "cgroup.conf").write_text("CgroupPlugin=cgroup/v1\n")
        (folder / "munge.key").touch(0o600)
        (folder / "munge.key").write_bytes(os.urandom(128))
        (folder / "controller").mkdir()

    def _launch(self, *command):
        path = f"{self.env['PATH']}:/usr/sbin"
        with open(self.folder / "log", "a") as log:
            process = subprocess.Popen(
                command, env=self.env | {"PATH": path}, stdout=log, stderr=log
            )
        self.processes.append(process)

    def start(self):
        names = {"socket": "sock", "key-file": "key", "pid-file": "pid", "seed-file": "seed"}
        files = [f"--{option}={self.folder}/munge.{suffix}" for option, suffix in names.items()]
        self._launch("munged", "--foreground", "--force", *files)
        wait_for((self.folder / "munge.sock").exists)
        self._launch("slurmctld", "-D", "-c")
        for node in NODES:
            self._launch("slurmd", "-D", "-N", node)
        self.await_idle()

    def await_idle(self):
        def count_idle():
            return self.run("sinfo", "-h", "-t", "idle", "-o", "%D %t", check=False).split()

        wait_for(lambda: count_idle() == [str(len(NODES)), "idle"], 60)

    def stop(self):
        for process in reversed(self.processes):
            process.terminate()
            process.wait(30)

    def run(self, *command, env=None, check=True, **options):
        done = subprocess.run(
            [str(word) for word in command],
            env=self.env | (env or {}),
            capture_output=True,
            text=True,
            timeout=300,
            **options,
        )
        assert done.returncode == 0 or not check, done.stdout + done.stderr
        return done.stdout

    def is_running(self, job):
        return job in self.run("squeue", "-h", "-o", "%i").split()
