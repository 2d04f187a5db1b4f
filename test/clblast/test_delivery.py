"""Getting parameters into the real CLBlast, seen in the work-group size that it launches."""
import os
import subprocess

import pytest
from harness import BUILD, paramctl

APP, LINKED_APP = BUILD / "test/support/programs/saxpy_app", BUILD / "test/support/programs/saxpy_app_linked"
PINNED = "group 8\nright\n"

# The programs leave OpenCL's objects to the exit, and our library is preloaded ahead of ASan's.
ENV = {"ASAN_OPTIONS": "detect_leaks=0:verify_asan_link_order=0", "PARAMD_TIMEOUT_MS": "60000"}


@pytest.fixture(scope="module")
def untouched():
    output = subprocess.run([APP, "classic", "early"], capture_output=True, text=True,
                            env={**os.environ, **ENV}).stdout
    assert output.endswith("right\n") and output != PINNED
    return output


@pytest.fixture
def pinned(node):
    node.call("pin", device="opencl:0", kernel="xaxpy", params={"VW": 1, "WGS": 8, "WPT": 2})
    return node


def run(daemon, *command):
    return daemon.ctl("run", "--", *command, env=ENV).stdout


def test_an_unmodified_program_gets_the_nodes_parameters(pinned):
    for queue in ["classic", "properties"]:
        for program, loading in [(LINKED_APP, "early"), (APP, "early"), (APP, "late")]:
            assert run(pinned, program, queue, loading) == PINNED, (program, queue, loading)


def test_one_explicit_call(pinned):
    done = subprocess.run([LINKED_APP, "classic", "early", BUILD / "libparamd-clblast.so.1"], capture_output=True,
                          text=True, env={**os.environ, **ENV, "PARAMD_SOCKET": str(pinned.socket)})
    assert (done.stdout, done.stderr) == ("applied 1\n" + PINNED, "")


def test_a_fallback_never_replaces_clblasts_own_choice(start, tmp_path, untouched):
    """Without the shipped tables, which have rows for some makers' CPUs."""
    node = start(devices=True, tables=[tmp_path / "daemon0/site"])
    node.serve("x.json", "clblast/Xaxpy", [{"type": "cpu", "params": {"VW": 1, "WGS": 8, "WPT": 2}},
                                          {"params": {"VW": 1, "WGS": 8, "WPT": 2}}])
    assert node.lookup("opencl:0", "xaxpy")["params"]["WGS"] == 8
    assert run(node, APP, "classic", "early") == untouched


def test_the_loaded_librarys_version_is_passed(node):
    listing = node.call("devices")
    [name] = [device["name"] for device in listing["devices"] if device["backends"].get("opencl", {}).get("index") == 0]
    node.serve("x.json", "clblast/Xaxpy", device=name, rows=[
        {"needs_library": "99", "params": {"VW": 1, "WGS": 4, "WPT": 2}},
        {"needs_library": listing["libraries"]["clblast"], "params": {"VW": 1, "WGS": 8, "WPT": 2}}])
    assert run(node, APP, "classic", "late") == PINNED


def test_nothing_changes_without_a_daemon(tmp_path, untouched):
    done = paramctl("--socket", tmp_path / "none", "run", "--", APP, "classic", "early", env=ENV)
    assert done.stdout == untouched and "no daemon" in done.stderr


def test_nothing_changes_in_a_program_without_clblast(pinned):
    before = pinned.call("status")["lookups"]
    assert run(pinned, APP, "properties", "never") == "right\n"
    assert pinned.call("status")["lookups"] == before
    assert pinned.ctl("run", "--", "sh", "-c", 'echo "$0"; exit 7', "--json", status=7, env=ENV).stdout == "--json\n"
    assert pinned.ctl("run", "echo", "--json", "-h", env=ENV).stdout == "--json -h\n"
    assert "cannot run" in pinned.ctl("run", "--", "/no/such/program", status=127).stderr
