"""The script that systemd runs to verify a node's rows after its devices or drivers change."""

import os
import subprocess

from harness import BUILD, ROOT, write_table


def test_changes_are_verified_once(start, tmp_path):
    write_table(
        tmp_path / "tables/a.json",
        "clblast/Xaxpy",
        [{"params": {"VW": 1, "WGS": 64, "WPT": 1}}],
        precision="single",
    )
    node = start(devices=True, tables=[tmp_path / "tables"])
    record = tmp_path / "devices.json"

    def count_jobs_after_a_run():
        subprocess.run(
            [ROOT / "systemd/verify-changes", BUILD / "paramctl", record],
            check=True,
            env={**os.environ, "PARAMD_SOCKET": str(node.socket)},
        )
        return len(node.call("jobs")["jobs"])

    jobs = count_jobs_after_a_run()
    assert node.lookup("0", "Xaxpy", precision="single")["verified"] == "passed"
    assert count_jobs_after_a_run() == jobs
    record.write_text(record.read_text().replace('"driver": "', '"driver": "older '))
    assert count_jobs_after_a_run() == 2 * jobs
