"""The commands of the guide for Triton work as they stand."""

import os
import re
from pathlib import Path

from guides import follow
from programs import PYTHON, TRITON_PATH


def test_the_guide_tunes_once_and_then_overrules(open_folder):
    env = {
        "PATH": f"{Path(PYTHON).parent}:{os.environ['PATH']}",
        "PYTHONPATH": TRITON_PATH,
        "TRITON_INTERPRET": "1",
        "PARAMD_SOCKET": "",
        "PARAMD_IDLE_SECONDS": "1",
        "XDG_STATE_HOME": str(open_folder / "state"),
        "XDG_CACHE_HOME": str(open_folder / "cache"),
        "CUDA_VISIBLE_DEVICES": "",
    }
    printed = follow("triton", open_folder, env)
    assert re.findall(r"double: (tuned|served) ", printed) == ["tuned", "served"]
    assert re.search(r"^Triton autotuner +served +1 ", printed, re.M)
    *usual, banned, pinned = re.findall(r"BLOCK (\d+) is right: True", printed)
    assert len(usual) == 4 and len(set(usual)) == 1 and banned != "1024" and pinned == "64"
