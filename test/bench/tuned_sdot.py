"""What half a minute of tuning does for an unmodified program's SDOT of 2^22 on PoCL."""

import os
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "support"))
from harness import BUILD, Daemon  # noqa: E402

APP = [str(BUILD / "bench" / "clblast_app"), "cpu", "dot", str(1 << 22)]

with tempfile.TemporaryDirectory() as folder:
    os.environ["POCL_CACHE_DIR"] = folder
    node = Daemon(folder, devices=True).start()
    try:
        print(node.ctl("tune", 0, "xdot", "--budget", 30).stdout)
        rounds = [
            (subprocess.check_output(APP, text=True), node.ctl("run", "--", *APP).stdout)
            for _ in range(5)
        ]
    finally:
        node.stop()
before, after = (statistics.median(float(each.split()[0]) for each in side) for side in zip(*rounds))
print(f"The program: {before:.2f} GB/s alone, {after:.2f} under paramctl run; {after / before:.1f}x")
