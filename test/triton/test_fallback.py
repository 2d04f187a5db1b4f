"""Where the adapter cannot help, the program runs as it does alone."""

import signal

import pytest
from harness import BUILD, ROOT
from programs import APP, SOUND, finish, launch, run

# The idle config wins only if the adapter keeps out.
CASES = [{"flaws": ["idle", None, None], "n": n} for n in (100, 101)]


@pytest.fixture(scope="module")
def alone():
    return run(None, *CASES)


def test_without_a_daemon(daemon, alone):
    daemon.stop()
    assert run(daemon, *CASES) == alone


def test_when_delivery_is_off(daemon, alone):
    (daemon.site / "off.json").write_text('{"format": 1, "tables": [], "delivery": "off"}')
    daemon.call("reload", probe=False)
    process = launch(daemon, *CASES)
    assert (finish(process), process.errors) == (alone, "")
    assert len(daemon.ctl_json("usage")) == len(CASES)


def test_a_stuck_daemon_is_waited_for_once(daemon, alone):
    daemon.process.send_signal(signal.SIGSTOP)
    try:
        process = launch(daemon, *CASES, env={"PARAMD_VERBOSE": "1"})
        assert finish(process) == alone
    finally:
        daemon.process.send_signal(signal.SIGCONT)
    assert process.errors.count("did not answer in time") == 1


@pytest.mark.parametrize(
    "env",
    [
        {"PARAMD_DISABLE": "1"},
        {"PARAMD_LIBRARY": "/no/such/library"},
        {"PARAMD_TRITON_SKIP": "other.*,__main__.sc*"},
    ],
    ids=lambda env: next(iter(env)),
)
def test_with_a_setting_that_keeps_it_out(daemon, alone, env):
    process = launch(daemon, *CASES, env=env)
    assert (finish(process), process.errors) == (alone, "")


def test_a_bad_setting_is_named_and_its_default_is_used(daemon):
    process = launch(daemon, *CASES, env={"PARAMD_TRITON_CHECK_MIB": "1G", "PARAMD_VERBOSE": "1"})
    assert [result["block"] for result in finish(process)] == [32, 32]
    assert process.errors.count("ignoring PARAMD_TRITON_CHECK_MIB='1G'") == 1


def test_with_an_unknown_version(daemon, alone, tmp_path):
    enabling = f"""triton.__version__ = "4.0.0"
sys.path.append({str(ROOT / "client/python")!r})
import paramd.triton
assert not paramd.triton.enable()
"""
    (tmp_path / "app.py").write_text(APP.read_text().replace("DEVICE = ", enabling + "DEVICE = "))
    env = {"PARAMD_SOCKET": str(daemon.socket), "PARAMD_LIBRARY": str(BUILD / "libparamd.so.1")}
    assert run(None, *CASES, app=tmp_path / "app.py", env=env) == alone


def test_enable_says_that_the_library_is_missing(tmp_path):
    (tmp_path / "app.py").write_text("import paramd.triton\nprint(int(paramd.triton.enable()))")
    env = {"PYTHONPATH": str(ROOT / "client/python"), "PARAMD_LIBRARY": "/no/such/library"}
    process = launch(None, app=tmp_path / "app.py", env=env)
    assert finish(process) == [0]
    assert "/no/such/library" in process.errors


def test_a_kernel_that_communicates_is_left_alone(daemon):
    (result,) = run(daemon, {"flaws": SOUND, "kernel": "all_reduce"})
    assert (result["launches"], daemon.ctl_json("usage")) == (4, [])


def test_a_kernels_own_error_reaches_the_program(daemon):
    programs = [launch(each, {"flaws": [None, "error", None]}) for each in (None, daemon)]
    theirs, ours = (program.communicate()[1] for program in programs)
    assert [program.returncode for program in programs] == [1, 1]
    assert "this config is broken" in ours
    assert ours.splitlines()[-1] == theirs.splitlines()[-1]
