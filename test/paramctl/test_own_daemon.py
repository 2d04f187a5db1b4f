"""With no daemon installed or named, paramctl starts one for the user."""

import contextlib
import json
import os
import shutil
import signal
import sqlite3
import subprocess
import tempfile
from pathlib import Path

import pytest
from cache_client import get, put
from harness import BUILD, Client, children, is_gone, wait_for
from identities import OWN_NAMESPACES, connect, identity
from newcomer import UID, Newcomer, daemons_of

PIN = ["pin", "Tonga", "xdot", "WGS1=32"]
BRIEF = {"PARAMD_IDLE_SECONDS": "0.05"}


@pytest.fixture(scope="module")
def programs():
    with tempfile.TemporaryDirectory(prefix="paramd with spaces-") as folder:
        os.chmod(folder, 0o755)
        names = ["paramd", "paramctl", "paramd-worker", "paramd-fleet"]
        names += ["libparamd.so.1", "libparamd-clblast.so.1"]
        subprocess.run(["cp", "-rL", *names, "data", folder], cwd=BUILD, check=True)
        subprocess.run(["chmod", "-R", "a+rX", folder], check=True)
        shutil.rmtree(f"{folder}/data/tables/h100")  # most of a daemon's start
        yield Path(folder)


@pytest.fixture
def user(programs, open_folder):
    with Newcomer(open_folder, programs) as newcomer:
        yield newcomer


def status(user, **options):
    """What a program under `run` sees."""
    done = user.run("paramctl", "run", "--", "paramctl", "status", "--json", **options)
    return json.loads(done.stdout)


def is_pinned(user):
    done = user.run("paramctl", "lookup", "Tonga", "xdot", "--json")
    return json.loads(done.stdout)["origin"] == "pinned"


def outlasts_checks(pid):
    """Whether it is still there after a daemon that started later has left for lack of use."""
    with tempfile.TemporaryDirectory() as folder:
        options = ["--socket", f"{folder}/s", "--state", folder, "--tables", folder]
        command = [BUILD / "paramd", *options, "--on-demand", "0.3"]
        subprocess.run(command, capture_output=True, timeout=60, check=True)
    return not is_gone(pid)


def test_other_commands_reach_the_state_after_the_daemon_has_left(user):
    assert "`paramctl run`" in user.run("paramctl", "history", status=3).stderr
    assert not list(user.home.iterdir())

    assert user.run("paramctl", "run", "--", "paramctl", *PIN, env=BRIEF).stderr == ""
    wait_for(lambda: not daemons_of(user.home))
    assert is_pinned(user)
    assert (user.state / "state.db").exists(), "that is where `paramd &` looks"


@pytest.mark.parametrize("words", [["--", "true"], ["xdot"]])
def test_tune_starts_one_too(user, words):
    assert "no daemon" not in user.run("paramctl", "tune", *words, status=None).stderr
    assert len(daemons_of(user.home)) == 1


def test_64_ranks_get_one_daemon(user):
    command = ["paramctl", "run", "--", "paramctl", "status", "--json"]
    ranks = [user.start(*command) for _ in range(64)]
    outputs = [rank.communicate(timeout=120) for rank in ranks]
    assert {errors for _, errors in outputs} == {""}
    assert list({json.loads(output)["pid"] for output, _ in outputs}) == daemons_of(user.home)


@pytest.mark.parametrize("wrapper", ["exec env -i", "exec 100<&- && exec"])
def test_it_stays_for_a_silent_program_that_outlives_its_parent(user, wrapper):
    script = f"({wrapper} cat) <&0 & echo"
    with user.start("paramctl", "run", "--", "bash", "-c", script, env=BRIEF) as shell:
        assert shell.wait(60) == 0
        (daemon,) = daemons_of(user.home)
        assert outlasts_checks(daemon)
    wait_for(lambda: is_gone(daemon))


def test_programs_that_come_as_it_leaves_are_served(user):
    for _ in range(15):
        seen = status(user, env={"PARAMD_IDLE_SECONDS": "0.001"})
        assert seen["state"] == {"path": str(user.state / "state.db")}


def test_it_holds_nothing_of_the_programs(user):
    reader, writer = os.pipe()
    script = 'cat /proc/$$/task/$$/children; echo "$$"'
    words = ["taskset", "1", "paramctl", "run", "--", "sh", "-c", script]
    done = user.run(*words, pass_fds=[writer], env={"CUDA_VISIBLE_DEVICES": "3"})
    os.close(writer)
    with open(reader) as pipe:
        assert pipe.read() == ""
    assert len(done.stdout.split()) == 2, "its only child is cat"

    (daemon,) = daemons_of(user.home)
    assert os.getsid(daemon) != os.getsid(0)
    assert os.readlink(f"/proc/{daemon}/cwd") == "/"
    assert os.sched_getaffinity(daemon) >= os.sched_getaffinity(0)
    assert "cuda_visible_devices" not in status(user)


def test_a_killed_daemon_is_replaced(user):
    user.run("paramctl", "run", "--", "paramctl", *PIN)
    user.stop_daemons(signal.SIGKILL)
    assert is_pinned(user)


def test_a_job_keeps_a_daemon_when_the_job_that_started_it_is_killed(user):
    job = identity(*OWN_NAMESPACES)
    command = ["paramctl", "run", "--", "sh", "-c", "echo; cat"]
    with user.start(*command, within=job) as first:
        first.stdout.readline()
        (daemon,) = daemons_of(user.home)
        assert status(user)["user"] == UID, "no guest, though the daemon cannot see it"
        with user.start(*command, env=BRIEF) as second:
            second.stdout.readline()
            os.kill(*children(first.pid), signal.SIGKILL)
            wait_for(lambda: is_gone(daemon) and daemons_of(user.home))
    wait_for(lambda: not daemons_of(user.home))


def test_tune_concludes_though_its_daemon_was_killed(user):
    with user.start("paramctl", "tune", "--", "sh", "-c", "echo; cat", env=BRIEF) as tune:
        tune.stdout.readline()
        user.stop_daemons(signal.SIGKILL)
        assert "nothing to tune" in tune.communicate(timeout=60)[1]
    wait_for(lambda: not daemons_of(user.home))


def test_a_containers_first_process_can_wait_for_all_its_children(user):
    container = identity(*OWN_NAMESPACES)
    code = "import os; print(os.getpid()); os.waitpid(-1, os.WNOHANG)"
    done = user.run("paramctl", "run", "--", "python3", "-c", code, within=container, status=1)
    assert done.stdout == "1\n" and "No child processes" in done.stderr


def test_a_daemon_whose_folder_was_deleted_leaves_its_successors_socket(user):
    first = status(user)
    shutil.rmtree(Path(first["socket"]).parent)
    second = status(user)
    os.kill(first["pid"], signal.SIGTERM)
    wait_for(lambda: is_gone(first["pid"]))
    assert status(user)["pid"] == second["pid"]


def test_the_options_file_may_come_from_any_editor(user):
    (user.home / ".config/paramd").mkdir(parents=True)
    (user.home / ".config/paramd/options").write_text("\ufeff# mine\r\n \r\n  --node=my pc \r\n")
    assert status(user)["node"] == "my pc"


def test_the_program_runs_with_a_read_only_home_or_a_daemon_that_fails(user):
    failed = user.run("paramctl", "run", "--", "echo", "ran", env={"PARAMD_IDLE_SECONDS": "soon"})
    assert failed.stdout == "ran\n" and "not 'soon'" in failed.stderr

    shutil.rmtree(user.home / ".local")
    user.home.chmod(0o500)
    done = user.run("paramctl", "run", "--", "paramctl", "lookup", "Tonga", "xdot")
    assert "WGS1" in done.stdout and "will not be kept" in done.stderr


def test_the_adapter_loads_from_a_path_with_spaces(user, programs):
    done = user.run("paramctl", "run", "--", "cat", "/proc/self/maps")
    assert f"{programs}/libparamd-clblast.so.1" in done.stdout and done.stderr == ""


def test_a_named_daemon_or_the_users_own_is_not_replaced(user):
    named = user.run("paramctl", "run", "--", "true", env={"PARAMD_SOCKET": "/nonexistent"})
    assert "no daemon is running" in named.stderr
    user.run("paramctl", "run", "--", "true", env={"PARAMD_DISABLE": "1"})

    runtime = {"XDG_RUNTIME_DIR": str(user.home)}
    with user.start("paramd", env=runtime) as by_hand, contextlib.ExitStack() as stack:
        stack.callback(by_hand.terminate)
        assert any("serving" in line for line in by_hand.stderr)
        assert status(user, env=runtime)["pid"] == by_hand.pid
    assert not daemons_of(user.home)


@pytest.mark.parametrize(
    "installing",
    [
        "mount -t tmpfs none /run && mkdir /run/paramd",
        "mount -t tmpfs none /etc/systemd/system && touch /etc/systemd/system/paramd.socket",
    ],
)
def test_a_system_daemon_that_is_down_is_not_replaced(user, installing):
    machine = identity("unshare", "--mount", "sh", "-c", f'{installing} && exec "$@"', "sh")
    done = user.run("paramctl", "run", "--", "true", within=machine)
    assert "no daemon is running" in done.stderr and not daemons_of(user.home)


def test_the_socket_is_private_and_another_users_is_not_used(user, daemon):
    first = status(user, env=BRIEF)
    folder = Path(first["socket"]).parent
    assert folder.stat().st_mode & 0o777 == 0o700
    wait_for(lambda: is_gone(first["pid"]))

    shutil.rmtree(folder)
    folder.mkdir(0o777)
    (folder / "socket").symlink_to(daemon.socket)
    second = status(user)
    assert second["pid"] != daemon.process.pid and folder not in Path(second["socket"]).parents

    # A launcher copies the variable to nodes where that folder is anyone's to make.
    code = "import paramd; paramd.lookup('Tonga', 'xdot')"
    lookup = ["env", f"PARAMD_OWN_SOCKET={first['socket']}", "/usr/bin/python3", "-c", code]
    assert "no paramd is running" in user.run("paramctl", "run", "--", *lookup, status=1).stderr


def host(name):
    return identity("unshare", "--uts", "sh", "-c", f'hostname {name} && exec "$@"', "sh")


def test_nodes_that_share_a_home_share_no_database(user):
    """ramfs stands in for NFS: paramctl does not know it for a local disk."""
    if subprocess.run(["mount", "-t", "ramfs", "-o", "mode=777", "none", user.home]).returncode:
        pytest.skip("mounting is not allowed here")
    try:
        for name in ["node1", "node2"]:
            assert status(user, within=host(name))["state"] == {
                "path": str(user.state / name / "state.db")
            }
        assert len(daemons_of(user.home)) == 2
        assert (user.home / ".cache/paramd/compiled").is_dir()
    finally:
        user.stop_daemons()
        subprocess.run(["umount", "--lazy", user.home], check=True)


def test_the_options_file_lets_nodes_share_results(user):
    script = """
        umask 077; mkdir -p .config/paramd "the store"; head -c 32 /dev/urandom | base64 >key
        printf '%s\\n' "--fleet=file://$PWD/the store" --fleet-key ~/key >.config/paramd/options
    """
    user.run("sh", "-ec", script)
    nodes = [
        {"XDG_STATE_HOME": f"{user.home}/{n}", "XDG_CACHE_HOME": f"{user.home}/{n}"} for n in "ab"
    ]
    first, second = (status(user, env=node)["socket"] for node in nodes)
    with connect(user.identity, first) as client:
        assert put(client, "kernel", b"code") is None
        wait_for(lambda: client.call("status")["fleet"]["sent"])
    with connect(user.identity, second) as client:
        wait_for(lambda: get(client, "kernel") == b"code")


def test_containers_that_share_a_home_take_the_state_in_turn(user):
    user.run("paramctl", "run", "--", "paramctl", *PIN, within=host("first"))
    beside = user.run("paramctl", "run", "--", "true", within=host("second"))
    assert f"come from {user.state}/2" in beside.stderr

    user.stop_daemons(signal.SIGKILL)
    assert is_pinned(user)


def test_a_newer_release_takes_over_and_an_older_one_does_not(user):
    user.run("paramctl", "run", "--", "paramctl", *PIN)
    first = status(user)
    version = Path(first["socket"] + ".start")
    version.write_text("10.0.0")
    assert status(user)["pid"] == first["pid"]

    version.write_text("0.2.10")
    assert status(user)["pid"] != first["pid"] and is_pinned(user)
    with Client(first["socket"]) as earlier_program:
        assert earlier_program.call("hello")["version"] + "\0" in version.read_text()


def test_a_daemon_that_was_uninstalled_is_replaced(user, programs):
    first = status(user)
    shutil.copy(programs / "paramd", programs / "new")
    (programs / "new").rename(programs / "paramd")
    assert status(user)["pid"] != first["pid"]


def test_a_newer_releases_database_is_left_alone(user):
    status(user)
    user.stop_daemons()
    with contextlib.closing(sqlite3.connect(user.state / "state.db")) as database:
        database.execute("PRAGMA user_version = 1000")
    assert status(user)["state"] == {"path": str(user.state / "2/state.db")}
