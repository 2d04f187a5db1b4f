"""Times every variant of a coarse scan space once, and replays that through each search method."""

import json
import shutil
import subprocess
import tempfile
from pathlib import Path

import peers
import worker

COARSE = {
    "ipt": "8:24:2",
    "tpb": "128:896:128",
    "ns": "0:1024:512",
    "dcid": "0:7:1",
    "l2w": "0:1200:400",
    "trp": "0:1:1",
    "ld": "0:0:1",
}
IN_FLIGHT = 17  # as on a host with 16 cores


def coarsen(line: str) -> str:
    words = line.split()
    return " ".join([*words[:4], COARSE[words[3]]]) if line.startswith("// %RANGE%") else line


def record() -> str:
    with tempfile.TemporaryDirectory() as folder:
        description = Path(shutil.copy(worker.BUILTIN / "scan.json", folder))
        shutil.copy(worker.BUILTIN / "cub_scan.cu", folder)
        source = (worker.BUILTIN / "scan.cl").read_text().splitlines()
        description.with_suffix(".cl").write_text("\n".join(map(coarsen, source)))
        events = worker.job(
            "tune",
            worker.device("gpu"),
            description,
            "i32",
            shape={"n": 1 << 26},
            runner="builtin",
            method="random",
            budget=120,
        )
    return "".join(json.dumps(event) + "\n" for event in events if event["event"] == "trial")


if __name__ == "__main__":
    recording = record()
    for method in ("random", "evolution", "guided"):
        print(method, flush=True)
        command = [peers.PROGRAMS / "replay_search", "--to-share=0.99", f"--in-flight={IN_FLIGHT}", f"--method={method}"]
        subprocess.run(command, input=recording, text=True, check=True)
