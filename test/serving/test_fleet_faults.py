"""A fleet store that is killed, stopped, slow, full or tampered with, and its secrets."""

import contextlib
import functools
import itertools
import os
import shlex
import signal
import socket
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import cache_client as cache
import pytest
from autotuner import ALICE, BOB, QUESTION, TUNE_ALL, ask, chosen, connect, submit, timed
from harness import BUILD, children, is_gone, wait_for
from identities import container
from launcher import WIDE, outcome, sample, winners
from stores import KEY, PASSWORD, PREFIX, FolderStore, await_sent, fleet, write_secret

MIB = 1 << 20


@pytest.fixture
def start(start, tmp_path):
    """Without tables, a daemon starts faster."""
    return functools.partial(start, tables=[tmp_path / "none"])


def get(daemon, name, user=None):
    with connect(daemon, user) as client:
        return cache.get(client, name)


def put(daemon, name, content, user=None):
    with connect(daemon, user) as client:
        assert cache.put(client, name, content) is None


def work(daemon):
    """What a program does on a node that has nothing."""
    assert (ask(daemon), get(daemon, "kernel"), winners(daemon)) == (TUNE_ALL, None, {})
    assert submit(daemon) == chosen(2)
    put(daemon, "kernel", b"code")
    sample(daemon, outcome(WIDE, 0.5))
    assert is_warm(daemon)


def is_warm(daemon):
    return (ask(daemon), get(daemon, "kernel"), winners(daemon)) == (
        chosen(2),
        b"code",
        {"small": WIDE},
    )


def await_problem(daemon, words=""):
    def line():
        lines = daemon.ctl("health", status=None).stdout.splitlines()
        return next((each for each in lines if "fleet store" in each and words in each), None)

    wait_for(line)
    assert "paramd_fleet_healthy 0" in daemon.ctl("status", "--format", "prometheus").stdout


def helper_of(daemon):
    def is_helper(pid):
        with contextlib.suppress(OSError):
            return Path(f"/proc/{pid}/comm").read_text() == "paramd-fleet\n"

    return wait_for(lambda: next(filter(is_helper, children(daemon.process.pid)), None))


@contextlib.contextmanager
def stopped(pid):
    os.kill(pid, signal.SIGSTOP)
    try:
        yield
    finally:
        os.kill(pid, signal.SIGCONT)


def test_results_outlast_a_killed_store_and_a_restart_of_the_daemon(store, start):
    daemon = start(*store.options)
    store.kill()
    work(daemon)
    await_problem(daemon, "3 results unsent")
    daemon.restart()
    store.start()
    await_sent(daemon)
    assert "fleet" not in daemon.ctl("health", status=None).stdout
    assert is_warm(start(*store.options))


def test_nodes_that_chose_apart_agree_once_the_store_is_back(store, start):
    store.kill()
    nodes = [start(*store.options) for _ in range(2)]
    assert submit(nodes[0], outcomes=timed(1, 2, 3, 4)) == chosen(0)
    assert submit(nodes[1], outcomes=timed(2, 1, 3, 4)) == chosen(1)
    store.start()
    await_sent(*nodes)
    agreed = ask(nodes[0])
    assert ask(nodes[1]) == agreed

    store.kill()
    store.start()
    await_sent(*nodes)
    assert ask(nodes[0]) == ask(start(*store.options)) == agreed


def test_a_stopped_store_holds_up_neither_programs_nor_the_daemons_stop(redis, start):
    daemon = start(*redis.options)
    with stopped(redis.process.pid):
        work(daemon)
        assert 1 <= fleet(daemon)["late"] <= 2
        await_problem(daemon, "does not answer")
        helper = helper_of(daemon)
        daemon.restart()
        wait_for(lambda: is_gone(helper))
    await_sent(daemon)
    assert is_warm(start(*redis.options))


def test_a_helper_that_hangs_on_a_folder_or_dies_is_outlived(start, tmp_path):
    store = FolderStore(tmp_path)
    daemon = start(*store.options)
    os.kill(helper := helper_of(daemon), signal.SIGSTOP)
    try:
        with daemon.connect() as leaving, daemon.connect() as other:
            leaving.send("cache_get", library="triton", name="other")
            other.send("autotune", **QUESTION | {"key": {"N": 1}})
        work(daemon)
    finally:
        os.kill(helper, signal.SIGKILL)
    await_sent(daemon)
    assert is_warm(start(*store.options))


@contextlib.contextmanager
def delaying(port, seconds):
    """A port that passes requests on late, and the list of those requests."""
    requests = []

    def relay(source, target, delay):
        with contextlib.suppress(OSError), source, target:
            while data := source.recv(1 << 16):
                requests.append(data if delay else b"")
                time.sleep(delay)
                target.sendall(data)

    def serve():
        with contextlib.suppress(OSError):
            while True:
                ends = server.accept()[0], socket.create_connection(("127.0.0.1", port))
                for args in [(*ends, seconds), (*reversed(ends), 0)]:
                    threading.Thread(target=relay, args=args, daemon=True).start()

    with socket.create_server(("127.0.0.1", 0)) as server:
        threading.Thread(target=serve, daemon=True).start()
        yield server.getsockname()[1], requests


def test_hundreds_of_misses_wait_for_a_slow_store_less_than_a_second_in_all(redis, start):
    with delaying(redis.port, 0.04) as (port, requests):
        daemon = start("--fleet", f"redis://127.0.0.1:{port}", *redis.secrets)
        for number in range(150):
            assert (get(daemon, str(number)), ask(daemon, key={"N": number})) == (None, TUNE_ALL)
        # Each wait but the last has two requests, and so lasted at least 80 ms.
        waits = sum(b"/forgotten" in request for request in requests)
        assert 2 <= waits <= 12 and fleet(daemon)["late"] <= 2
        await_problem(daemon, "slow")
        daemon.stop()


@pytest.mark.skipif(
    bool(os.environ.get("PARAMD_SANITIZE")), reason="Python cannot load a sanitized library"
)
def test_each_pod_has_its_own_time_to_wait(redis, start, tmp_path, open_folder):
    """As under Kubernetes, the daemon has a PID namespace of its own, and sees no pod's pid."""
    wrapper = tmp_path / "paramd"
    wrapper.write_text(f'#!/bin/sh\nexec {shlex.join(container())} {BUILD}/paramd "$@"')
    wrapper.chmod(0o755)
    code = "from paramd.cache.entry import *\nfor n in range(30): Entry(TRITON, n).fetch()"
    pod = [*container(), BUILD / "paramctl", f"--socket={open_folder}/s", "run", "--"]
    with delaying(redis.port, 0.04) as (port, _):
        options = ["--fleet", f"redis://127.0.0.1:{port}", "--tenant", f"a={open_folder}/s"]
        daemon = start(*options, *redis.secrets, program=wrapper)
        try:
            for _ in range(2):
                before = fleet(daemon)["late"]
                subprocess.run([*pod, sys.executable, "-Bc", code], check=True, timeout=60)
                assert fleet(daemon)["late"] > before
        finally:
            os.kill(*children(daemon.process.pid), signal.SIGTERM)
            daemon.process.wait(60)


@pytest.mark.parametrize("own_limit", [False, True])
def test_a_full_redis_still_serves_and_gets_the_rest_later(redis, start, own_limit):
    first, second = (start(*redis.options, "--fleet-size", "8M") for _ in range(2))
    work(first)
    await_sent(first)
    redis.write("filler", bytes(8 * MIB))
    if own_limit:
        redis.ask("CONFIG", "SET", "maxmemory", "6mb")
    put(first, "more", b"more code")
    await_problem(first, "OOM" if own_limit else "--fleet-size")
    assert is_warm(second)
    redis.ask("DEL", PREFIX + "filler")
    await_sent(first)
    assert get(second, "more") == b"more code"
    assert all(0 < int(redis.ask("TTL", PREFIX + name)) <= 30 * 86400 for name in redis.names())


def test_a_full_disk_gets_the_results_later(start, tmp_path, small_disk):
    store = FolderStore(tmp_path, small_disk)
    daemon = start(*store.options)
    (small_disk / "filler").write_bytes(bytes(MIB))
    work(daemon)
    await_problem(daemon, "No space left")
    (small_disk / "filler").unlink()
    await_sent(daemon)
    assert is_warm(start(*store.options)) and not list(small_disk.glob("*/~*"))


def test_a_folder_keeps_what_was_used_last_within_its_size(start, tmp_path):
    store = FolderStore(tmp_path)
    (store.folder / "notes").mkdir()
    (store.folder / "notes/mine").write_bytes(bytes(2 * MIB))
    daemon = start(*store.options, "--fleet-size", "1M")

    def fill(numbers):
        for number in numbers:
            put(daemon, str(number), bytes(100_000))
            await_sent(daemon)
        wait_for(lambda: len(store.names()) == 9)

    fill(range(12))
    for number, path in enumerate(sorted(store.folder.glob("paramd*/*"), key=os.path.getmtime)):
        os.utime(path, (0, time.time() - 86400 + number))
    assert get(start(*store.options), "5")
    fill(range(12, 19))
    reader = start(*store.options)
    assert [bool(get(reader, name)) for name in ["0", "5", "7", "18"]] == [False, True, False, True]
    assert (store.folder / "notes/mine").exists()


def flipped(value, at):
    changed = bytearray(value)
    changed[at] ^= 1
    return bytes(changed)


def test_an_altered_value_is_a_miss_and_is_replaced(store, start):
    work(first := start(*store.options))
    await_sent(first)
    for alter in [
        lambda value: flipped(value, -2),
        lambda value: flipped(value, 33),
        lambda _: b"",
    ]:
        for name in store.names():
            store.write(name, alter(store.read(name)))
        work(node := start(*store.options))
        assert fleet(node)["rejected"] >= 3 and "is damaged" in node.log
        await_sent(node)
    assert is_warm(start(*store.options))


def test_running_programs_get_right_answers_whatever_happens_to_the_store(store, start):
    nodes = [start(*store.options, "--fleet-size", "4M") for _ in range(3)]
    steps, is_over = [0] * len(nodes), threading.Event()

    def program(rank):
        """Each rank lags behind the one before, and so fetches what that has stored."""
        while not is_over.wait(0.01):
            name = str(min(steps) - 5 * rank)
            reply = ask(nodes[rank], key={"N": name})
            assert (submit(nodes[rank], key={"N": name}) if "tune" in reply else reply) == chosen(2)
            if (code := get(nodes[rank], name)) is None:
                put(nodes[rank], name, code := name.encode() * 999)
            assert code == name.encode() * 999
            steps[rank] += 1

    def go_on():
        goal = min(steps) + 6
        wait_for(lambda: min(steps) >= goal or any(each.done() for each in programs))

    with ThreadPoolExecutor(len(nodes)) as pool:
        programs = [pool.submit(program, rank) for rank in range(len(nodes))]
        try:
            wait_for(lambda: fleet(nodes[-1])["hits"])
            with stopped(helper_of(nodes[0])):
                names = [name for name in store.names() if "~" not in name]
                for name, other in itertools.pairwise(names[:6]):
                    store.write(name, store.read(other))
                go_on()
            store.write("filler/filler", bytes(4 * MIB))
            go_on()
            store.kill()
            go_on()
            store.start()
            go_on()
        finally:
            is_over.set()
    assert [each.result() for each in programs] == [None] * len(nodes)


def test_a_value_that_is_moved_or_has_another_key_is_a_miss(store, start, tmp_path):
    first, second = start(*store.options), start(*store.options)
    put(first, "one", b"first", ALICE)
    submit(first, ALICE)
    await_sent(first)
    record, one = store.names()
    put(first, "two", b"second", ALICE)
    await_sent(first)
    (two,) = set(store.names()) - {record, one}
    store.write(two, store.read(one))
    for name in [record, one]:
        store.write(name.replace(str(ALICE), str(BOB)), store.read(name))
    assert (get(second, "two", ALICE), get(second, "one", BOB)) == (None, None)
    assert ask(second, BOB) == TUNE_ALL and fleet(second)["rejected"] == 3
    assert get(second, "one", ALICE) == b"first"
    write_secret(tmp_path / "key", KEY.upper())
    assert get(start(*store.options), "one", ALICE) is None


def test_links_and_pipes_in_a_folder_are_not_followed(start, tmp_path):
    store = FolderStore(tmp_path)
    work(first := start(*store.options))
    await_sent(first)
    (tmp_path / "outside").write_text("mine")
    for number, path in enumerate(list(store.folder.glob("*/*"))):
        path.unlink()
        os.mkfifo(path) if number % 2 else path.symlink_to(tmp_path / "outside")
    work(second := start(*store.options))
    await_sent(second)
    assert is_warm(start(*store.options)) and (tmp_path / "outside").read_text() == "mine"


def test_the_secrets_appear_nowhere(redis, start, tmp_path):
    work(daemon := start(*redis.options))
    await_sent(daemon)
    redis.ask("CONFIG", "SET", "requirepass", "another")
    daemon.restart()
    await_problem(daemon, "refused the password")
    seen = [daemon.log, daemon.ctl("run", "--", "env").stdout]
    seen += [daemon.ctl("status", "--format", each).stdout for each in ["text", "prometheus"]]
    for pid in [daemon.process.pid, helper_of(daemon)]:
        seen.append(Path(f"/proc/{pid}/cmdline").read_text())
    assert not [text for text in seen if KEY in text or PASSWORD in text]
    assert not [text for text in seen[2:4] if "127.0.0.1" in text]


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ("--fleet redis://me:hunter2@127.0.0.1 --fleet-key key", "a password goes in a file"),
        ("--fleet redis://127.0.0.1?password=hunter2 --fleet-key key", "file:///FOLDER"),
        ("--fleet redis://127.0.0.1:99999 --fleet-key key", "file:///FOLDER"),
        ("--fleet file://store --fleet-key key", "file:///FOLDER"),
        ("--fleet redis://me@127.0.0.1 --fleet-key key", "--fleet-password"),
        ("--fleet file:///none --fleet-key hunter2", "--fleet-key"),
        ("--fleet-key key", "needs the option '--fleet'"),
        ("--fleet file:///none --fleet-socket fleet", "cannot be given with"),
    ],
)
def test_a_bad_option_is_named_and_not_quoted(tmp_path, options, words):
    write_secret(tmp_path / "key", KEY)
    command = [BUILD / "paramd", "--socket=socket", "--state=state", *options.split()]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, timeout=60)
    assert done.returncode == 2 and words in done.stderr and "hunter2" not in done.stderr


@pytest.mark.parametrize(
    ("key", "mode", "words"), [("short", 0o600, "fewer than 32"), (KEY, 0o644, "open to every")]
)
def test_a_weak_key_is_not_used(start, tmp_path, key, mode, words):
    store = FolderStore(tmp_path)
    write_secret(tmp_path / "key", key).chmod(mode)
    work(daemon := start(*store.options))
    await_problem(daemon, words)
    assert store.names() == []
    write_secret(tmp_path / "key", KEY).chmod(0o600)
    await_sent(daemon)


def test_secrets_may_come_from_any_editor(redis, start, tmp_path):
    work(first := start(*redis.options))
    await_sent(first)
    for name, secret in [("key", KEY), ("password", PASSWORD)]:
        write_secret(tmp_path / name, f"\ufeff{secret} \r\n\r")
    assert is_warm(start(*redis.options))


def test_a_daemon_without_a_network_uses_the_service(redis, start, open_folder):
    path = open_folder / "fleet.sock"
    daemon = start("--fleet-socket", path)
    work(daemon)
    await_problem(daemon, "cannot connect")
    with socket.socket(socket.AF_UNIX, socket.SOCK_SEQPACKET) as listener:
        listener.bind(str(path))
        listener.listen()
        service = subprocess.Popen([BUILD / "paramd-fleet", *redis.options[1::2]], stdin=listener)
    await_sent(daemon)
    assert is_warm(start(*redis.options))
    daemon.stop()
    assert service.wait(60) == 0
