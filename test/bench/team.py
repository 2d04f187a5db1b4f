"""How many trials a search makes with one Slurm task and with six. The trials wait and do not
compute, so that the tasks can share a small machine. docs/figures.md has the method."""

import argparse
import json
import shlex
import tempfile
from pathlib import Path

from cluster import Cluster
from harness import BUILD
from teams import describe_copy, fake_gpu


def count_trials(cluster, folder, tasks, options):
    env = fake_gpu([{"ms": options.launch_ms}], FAKE_CLOCK="none")
    command = ["env", *(f"{name}={value}" for name, value in env.items()), BUILD / "paramctl"]
    command += ["tune", 0, describe_copy(folder, 5000), "--slurm", "--budget", options.budget]
    command += ["--output", folder / "rows.json", "--json"]
    script = shlex.join(map(str, command))
    cluster.run("sbatch", "--wait", f"-n{tasks}", "-o", folder / "printed", "--wrap", script)
    result = json.loads((folder / "printed").read_text())
    shares = [worker["trials"] for worker in result["workers"]]
    print(f"{tasks} tasks: {result['trials']} trials; by task {shares}")
    return result["trials"]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--budget", type=float, default=60)
    parser.add_argument("--launch-ms", type=int, default=100, help="how long each launch waits")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory(prefix="paramd-") as name:
        cluster = Cluster(Path(name))
        try:
            cluster.start()
            one, six = (count_trials(cluster, Path(name), tasks, options) for tasks in (1, 6))
        finally:
            cluster.stop()
    print(f"six make {six / one:.2f} times as many")


if __name__ == "__main__":
    main()
