import os
import shutil
import subprocess
import tempfile
from pathlib import Path

import pytest
from cluster import Cluster
from harness import BUILD, ROOT


@pytest.fixture(scope="session")
def prefix():
    """paramd as `make install` leaves it."""
    with tempfile.TemporaryDirectory(prefix="paramd-") as folder:
        os.chmod(folder, 0o755)
        command = ["make", "-s", "install", f"BUILD={os.path.relpath(BUILD, ROOT)}"]
        subprocess.run([*command, "PREFIX=/usr/local", f"DESTDIR={folder}"], cwd=ROOT, check=True)
        yield Path(folder) / "usr/local"


@pytest.fixture(scope="session")
def running_cluster(prefix):
    """With the shipped scripts. The nodes share a machine, so each has a socket of its name."""
    with tempfile.TemporaryDirectory(prefix="slurm-") as name:
        folder = Path(name)
        folder.chmod(0o755)
        scripts = {"TaskProlog": prefix / "libexec/paramd/slurm-task-prolog"}
        for setting, script in [("Prolog", "prolog"), ("Epilog", "epilog")]:
            scripts[setting] = folder / script
            scripts[setting].write_text(
                f"#!/bin/sh\nexport PARAMD_SOCKET={folder}/$SLURMD_NODENAME.sock\n"
                f"exec {prefix}/libexec/paramd/slurm-{script}\n"
            )
            scripts[setting].chmod(0o755)
        assert shutil.which("srun"), "make test-slurm installs Slurm"
        cluster = Cluster(folder, **scripts)
        try:
            cluster.start()
            yield cluster
        finally:
            cluster.stop()


@pytest.fixture
def cluster(running_cluster):
    yield running_cluster
    for job in running_cluster.run("squeue", "-h", "-o", "%i").split():
        running_cluster.run("scancel", job)
    running_cluster.await_idle()
    for socket in running_cluster.folder.glob("n?.sock"):
        socket.unlink()
