"""`make demo`."""

import re
import subprocess

from harness import BUILD, ROOT


def test_the_demo_observes_tunes_and_runs_again():
    command = [ROOT / "client/examples/demo.sh", BUILD, "3"]
    shown = subprocess.run(command, capture_output=True, text=True, check=True)
    assert re.findall(r"the eigenvalue is (.*)", shown.stdout) == ["2.503"] * 3
    assert "gemv s col N 2048 2048" in shown.stdout and "tuning the calls" in shown.stderr
    assert re.search(r"a gain of \d+\.\d\d", shown.stdout)
