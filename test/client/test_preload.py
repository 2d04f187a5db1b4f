"""The shared libraries are guests in other people's images, and must never stop a program."""

import os
import re
import subprocess

import pytest
from harness import BUILD, ROOT

LIBRARIES = ["libparamd.so.1", "libparamd-clblast.so.1"]

pytestmark = pytest.mark.skipif(
    bool(os.environ.get("PARAMD_SANITIZE")), reason="a sanitizer brings a library of its own"
)


def output_of(*command, **env):
    return subprocess.check_output(command, env={**os.environ, **env}, text=True)


@pytest.mark.parametrize("library", LIBRARIES)
def test_it_needs_only_glibc_2_17(library):
    headers = output_of("objdump", "--private-headers", BUILD / library)
    needed = set(re.findall(r"NEEDED +(\S+)", headers))
    assert {"libc.so.6"} <= needed <= {"libc.so.6", "libpthread.so.0", "libdl.so.2"}
    versions = re.findall(r" GLIBC_(\S+)", headers)
    assert max(tuple(map(int, version.split("."))) for version in versions) <= (2, 17)


def test_a_program_built_for_musl_runs_and_gets_its_parameters(daemon, tmp_path):
    program, source = tmp_path / "lookup", ROOT / "client/examples/lookup.c"
    link = [BUILD / LIBRARIES[0], f"-Wl,-rpath,{BUILD},--allow-shlib-undefined"]
    output_of("musl-gcc", "-I", ROOT / "client/lib", source, *link, "-o", program)
    output = daemon.ctl("run", "--", program, "Tonga").stdout
    assert output.startswith("work-group size: 16\n")
