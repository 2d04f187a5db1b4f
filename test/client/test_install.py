"""`make install`, and what a user of the installed tree gets."""
import os
import re
import shutil
import subprocess

import pytest
from harness import ROOT
from staging import make, run

pytestmark = pytest.mark.skipif(bool(os.environ.get("PARAMD_SANITIZE")),
                                reason="a sanitized build is not one to install")


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    return make("install", tmp_path_factory.mktemp("stage"))


@pytest.fixture
def installed(prefix, start, tmp_path):
    """The installed daemon, which must find its own tables."""
    return start(program=prefix / "bin/paramd", tables=[], devices=True, cwd=tmp_path)


def flags(prefix, *options):
    return run("pkg-config", "--cflags", "--libs", *options, "paramd",
               env={"PKG_CONFIG_PATH": f"{prefix}/lib/pkgconfig",
                    "PKG_CONFIG_SYSROOT_DIR": str(prefix.parent.parent)}).split()


@pytest.mark.parametrize("compiler, static", [("cc", []), ("cc", ["--static"]), ("c++", [])])
def test_the_example_builds_with_pkg_config(prefix, installed, tmp_path, compiler, static):
    run(compiler, "-Wall", "-Wextra", "-Wpedantic", "-Werror", "-include", "paramd-clblast.h", *static,
        "-o", tmp_path / "lookup", prefix / "share/doc/paramd/examples/lookup.c", *flags(prefix, *static))
    output = run(tmp_path / "lookup", "Tonga", env={"PARAMD_SOCKET": str(installed.socket),
                                                    "LD_LIBRARY_PATH": "" if static else f"{prefix}/lib"})
    assert output.startswith("work-group size: 16\n")


def test_the_example_builds_with_cmake_from_a_moved_tree(prefix, installed, tmp_path):
    moved = shutil.copytree(prefix, tmp_path / "moved here", symlinks=True)
    run("cmake", "-S", moved / "share/doc/paramd/examples", "-B", tmp_path / "out", f"-DCMAKE_PREFIX_PATH={moved}")
    run("cmake", "--build", tmp_path / "out", env={"MAKEFLAGS": ""})
    for program, is_shared in [("lookup", True), ("lookup_static", False)]:
        assert (f"{moved}/lib/libparamd.so.1" in run("ldd", tmp_path / "out" / program)) == is_shared
        output = run(tmp_path / "out" / program, "Tonga", env={"PARAMD_SOCKET": str(installed.socket)})
        assert output.startswith("work-group size: 16\n")


def test_the_library_is_small_and_needs_little(prefix, tmp_path):
    run("strip", "-o", tmp_path / "stripped", prefix / "lib/libparamd.so")
    assert (tmp_path / "stripped").stat().st_size <= 64 * 1024
    needed = re.findall(r"NEEDED +(\S+?)\.so", run("objdump", "-p", tmp_path / "stripped"))
    assert sorted(name.replace("-", "") for name in needed) == ["libc", "libpthread"]


@pytest.mark.parametrize("library, which", [("libparamd.so", "--dynamic"), ("libparamd.a", "--extern-only")])
def test_the_library_exports_only_what_it_promises(prefix, library, which):
    promised = set(re.findall(r"(\w+);", (ROOT / "client/lib/libparamd.map").read_text()))
    assert set(re.findall(r" [B-Z] (\w+)", run("nm", "--defined-only", which, prefix / "lib" / library))) == promised
    assert set(re.findall(r"(paramd_\w+)\(", (prefix / "include/paramd.h").read_text())) == promised


@pytest.mark.parametrize("unit", ["paramd.service", "paramd-verify.service", "paramd-fleet.service"])
def test_the_units_are_valid_and_hardened(prefix, tmp_path, unit):
    for each in (prefix / "lib/systemd/system").iterdir():
        (tmp_path / each.name).write_text(each.read_text().replace("/opt/gpu", str(prefix)))
    checked = subprocess.run(["systemd-analyze", "verify", "--man=no", tmp_path / unit], capture_output=True, text=True)
    assert checked.returncode == 0 and "paramd" not in checked.stderr, checked.stderr
    report = run("systemd-analyze", "security", "--offline=true", tmp_path / unit)
    assert float(re.search(r"Overall exposure level for \S+ ([\d.]+)", report)[1]) <= 1.5


def test_the_service_may_lower_its_disk_threads_priority(prefix):
    unit = (prefix / "lib/systemd/system/paramd.service").read_text()
    last = re.findall(r"^SystemCallFilter=(.*)", unit, re.M)[-1]  # a later line overrides an earlier one
    assert {"setpriority", "sched_setscheduler"} <= set(last.split()) and not last.startswith("~")


def test_everyone_can_read_what_is_installed(prefix):
    assert [path for path in prefix.rglob("*") if not path.stat().st_mode & 0o004] == []


def test_uninstall_removes_its_own_files_only(prefix, tmp_path):
    copy = shutil.copytree(prefix, tmp_path / "opt/gpu", symlinks=True)
    imported = copy / "share/paramd/imported/mine.json"  # where it is when PREFIX is ~/.local
    imported.parent.mkdir()
    imported.touch()
    make("uninstall", tmp_path)
    assert [path for path in copy.rglob("*") if not path.is_dir()] == [imported]


def test_the_build_needs_no_hidden_folder(tmp_path):
    """`make deb` copies the tree without them."""
    for each in ROOT.glob("[!.]*"):
        if each.name != "build":
            (tmp_path / each.name).symlink_to(each)
    assert "install" in run("make", "help", cwd=tmp_path, env={"MAKEFLAGS": ""})
