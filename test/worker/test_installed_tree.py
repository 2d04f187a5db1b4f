"""The installed daemon finds its tables, its worker and its kernels."""

import os
import re

import pytest
from staging import make, run

pytestmark = pytest.mark.skipif(
    bool(os.environ.get("PARAMD_SANITIZE")), reason="a sanitized build is not one to install"
)


def test_the_programs_find_their_files_outside_the_checkout(start, tmp_path):
    prefix = make("install", tmp_path / "stage")
    installed = start(program=prefix / "bin/paramd", tables=[], devices=True, cwd=tmp_path)

    def ctl(*words):
        return run(prefix / "bin/paramctl", "--socket", installed.socket, *words, cwd=tmp_path)

    answer = ctl("lookup", "Tonga", "xgemv")
    assert re.findall(r"^clblast/(\w+)", answer, re.M) == ["Xgemv", "XgemvFast", "XgemvFastRot"]
    assert f"{prefix}/share/paramd/tables/clblast/XgemvFast.json" in answer
    assert ": passed" in ctl("verify", "0", "Xaxpy", "--runner", "builtin")
    assert ctl("run", "--", "printenv", "LD_PRELOAD") == f"{prefix}/lib/libparamd-clblast.so.1\n"
