"""The guides' commands work. With so short a budget, a search need not find a winner."""

import os
import re

import pytest
from guides import follow

SHORT = {"--budget 40": "--budget 1"}


@pytest.mark.skipif(bool(os.environ.get("PARAMD_SANITIZE")), reason="its program has no sanitizer")
def test_the_clblast_guide_records_and_tunes_its_call(open_folder):
    unpin = "paramctl unpin 0 xdot --winner"
    env = {f"XDG_{kind}_HOME": str(open_folder) for kind in ("STATE", "CACHE", "CONFIG", "DATA")}
    env |= {"PARAMD_SOCKET": "", "PARAMD_IDLE_SECONDS": "2"}
    printed = follow("clblast", open_folder, env, SHORT | {unpin: f"{unpin} || [ $? = 1 ]"})
    assert printed.count(" ms a call\n") == 3
    assert re.search(r"^dot +51 +100.0% ", printed, re.M), "the program's table has the routine"
    assert re.search(r"^dot s 4194304 +102 ", printed, re.M), "the search's result has the call"
    assert re.search(r" app .* dot s 4194304 +102 ", printed), "both runs were recorded"


def test_the_administrators_guide_shares_a_row_and_takes_it_back(open_folder):
    printed = follow("administrator", open_folder, edits=SHORT)
    assert re.search(r"^withheld .*/fleet.json +WGS1=64 WGS2=32$", printed, re.M)
    assert re.search(r"^withheld .*ban by user .* pin by ", printed, re.M)
    assert '"revoked"' in (open_folder / "ban.json").read_text()
