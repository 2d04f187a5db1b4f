"""The kernel cache with Triton's real compiler."""

import contextlib
import os
import signal
import subprocess
from pathlib import Path

import cache_client as cache
import pytest
from harness import wait_for
from programs import APP, PYTHON, TRITON_PATH, finish, launch

PROGRAM = APP.with_name("cached_kernels.py")
COMPILING = {"TRITON_INTERPRET": "0", "CUDA_VISIBLE_DEVICES": "", "TRITON_DEFAULT_FP_FUSION": "1"}


def play(daemon, *names, options=(), **env):
    process = launch(daemon, *names, app=PROGRAM, env=COMPILING | env, options=options)
    return finish(process), process.errors


def test_a_second_process_compiles_only_what_differs(daemon):
    assert play(daemon, "usual")[0] == ["compiled"]
    others = ["another_target", "other_options", "another_setting", "edited"]
    others += ["an_edited_function_in_a_tuple"]
    own = ["with_own_manager", "with_overrides", "always_compiling"]
    results, summary = play(daemon, "usual", *others, *own, "usual", options=["--summary"])
    assert results == ["served", *["compiled"] * 8, "served"]
    assert cache.totals(daemon)["entries"] == 3 + len(others)
    for why in ["own cache manager", "changes the compiler's output", "turned caches off"]:
        assert why in summary
    assert play(daemon, "usual", PARAMD_NO_CACHE="1")[0] == ["compiled"]
    assert play(daemon, "usual", options=["--observe"])[0] == ["compiled"]


def test_the_front_end_runs_only_for_a_kernel_that_python_can_reach(daemon):
    assert play(daemon, "what_python_feeds_into_a_kernel")[0] == [[1, [True] * 3]]


def test_a_change_that_tritons_key_misses_is_a_miss(daemon):
    assert play(daemon, "changes_that_go_unseen")[0] == [[]]


def test_a_scripts_variable_does_not_change_the_key(daemon):
    assert play(daemon, "with_a_global_named_like_a_local")[0] == ["served"]


def test_another_triton_is_a_miss(daemon):
    others = {str(path) for path in Path(PYTHON).parents[1].glob("other/*")} - {TRITON_PATH}
    if not others:
        pytest.skip("no other Triton is installed")
    play(daemon, "usual")
    assert play(daemon, "usual", PYTHONPATH=others.pop())[0] == ["compiled"]


def test_tritons_files_are_hashed_again_only_when_one_changes(daemon, tmp_path):
    installed = TRITON_PATH or next(Path(PYTHON).parents[1].glob("lib/python3.??/site-packages"))
    subprocess.run(["cp", "-rs", Path(installed, "triton"), tmp_path], check=True)
    source = tmp_path / "triton/language/standard.py"
    text = source.read_text()
    source.unlink()

    def key():
        return play(daemon, "hash_of_triton", PYTHONPATH=str(tmp_path))[0][0]

    source.write_text(f"{text}# 1\n")
    (first, was_hashed), times = key(), source.stat()
    assert was_hashed and key() == [first, False]
    source.write_text(f"{text}# 2\n")
    os.utime(source, ns=(times.st_atime_ns, times.st_mtime_ns))
    assert key()[0] != first


def test_a_launcher_is_served_only_where_it_can_load(daemon, tmp_path):
    def install_helper(version):
        for old in tmp_path.glob("libhelper*"):
            old.unlink()
        name = f"libhelper.so.{version}"
        command = ["cc", "-shared", "-xc", "-", f"-Wl,-soname,{name}", "-o", tmp_path / name]
        subprocess.run(command, input=b"int helper(void) { return %d; }" % version, check=True)
        (tmp_path / "libhelper.so").symlink_to(name)

    env = {"LD_LIBRARY_PATH": str(tmp_path)}
    install_helper(1)
    assert play(daemon, "launcher", "launcher", **env) == ([["compiled", 1], ["served", 1]], "")
    install_helper(2)
    assert play(daemon, "launcher", "launcher", **env) == ([["compiled", 2], ["served", 2]], "")


def test_a_daemon_that_hangs_is_waited_for_once(daemon):
    daemon.process.send_signal(signal.SIGSTOP)
    try:
        assert play(daemon, "usual", "usual", PARAMD_TIMEOUT_MS="20")[0] == ["compiled"] * 2
    finally:
        daemon.process.send_signal(signal.SIGCONT)
    # The one request is refused, since its sender has ended and cannot be identified.
    assert wait_for(lambda: daemon.call("status")["errors"]) == 1


def test_32_processes_are_right_through_kills_damage_and_a_full_disk(start, small_disk):
    daemon = start("--cache", small_disk / "cache")

    def entries():
        return list(small_disk.glob("cache/*/*"))

    def damage():
        for i, file in enumerate(entries()):
            with contextlib.suppress(FileNotFoundError), open(file, "r+b") as entry:
                entry.truncate(900) if i % 2 else entry.write(b"paramd1\0" + b"?" * 99)

    def fill():
        daemon.ctl("cache", "--clear")
        with contextlib.suppress(OSError):
            (small_disk / "filler").write_bytes(bytes(2 << 20))

    def kill_and_make_room():
        daemon.kill()
        (small_disk / "filler").unlink()
        daemon.start()

    patient = COMPILING | {"PARAMD_TIMEOUT_MS": "60000"}  # 32 compilers can starve the daemon
    process = launch(daemon, "crowd", app=PROGRAM, env=patient, stdin=subprocess.PIPE)
    process.stdout.readline()

    def hits_during(trouble):
        print(file=process.stdin, flush=True)
        trouble()
        return int(process.stdout.readline() or finish(process))

    assert hits_during(entries) == 32
    damage()
    assert hits_during(damage) < 32
    fill()
    assert hits_during(entries) == 0
    assert hits_during(kill_and_make_room) < 32
    hits_during(lambda: (daemon.kill(), daemon.start()))
    assert hits_during(entries) > 0
    assert finish(process) == [None]
    assert process.errors == ""
