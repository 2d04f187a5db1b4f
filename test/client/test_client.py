"""libparamd, through test/support/programs/client_driver.c."""
import os
import signal
import socket
import subprocess
import sys
import threading

import msgpack
import pytest
from client_app import DRIVER, App
from harness import BUILD, ROOT

NO_DAEMON = "error -1 no paramd is running; fallback 77"


def serve(daemon, value):
    daemon.serve("k.json", "test/k", [{"params": {"X": value}}])


def test_answers(daemon):
    with App(DRIVER, env={**os.environ, "PARAMD_SOCKET": str(daemon.socket)}) as app:
        assert app.ask("Tonga", "XgemvFast") == "VW2=1 WGS2=16 WPT2=4 (3) device table [-DVW2=1 -DWGS2=16 -DWPT2=4]"
        assert app.ask("Tonga", "XgemvFast", "double").startswith("VW2=2 WGS2=32 WPT2=2")
        assert app.ask("SM8.0", "dgrad_n", "", "m=4, n=51200, k=10").startswith("NB=22 ")
        assert "[-DTUNE_ITEMS=15 -DTUNE_THREADS=128 " in app.ask("", "scan.exclusive.max")


def test_errors_leave_the_app_its_defaults(daemon):
    daemon.serve("k.json", "other/xaxpy", [{"needs_library": "2", "params": {"X": 1}}])
    with App(DRIVER, daemon.socket) as app:
        for fields, code in [(["", "nothing"], -4), (["7", "xdot"], -5), (["", "xaxpy"], -6),
                             (["", "other/xaxpy"], -7), (["", "xdot", "quad"], -3), (["x" * 2000, "xdot"], -3),
                             ([], -3), *((["", "xdot", "", shape], -3) for shape in ["n", "n=", "n=1,", "n=1x", "=1"])]:
            answer = app.ask(*fields)
            assert answer.startswith(f"error {code} ") and answer.endswith("fallback 77"), fields
        assert app.ask("", "other/xaxpy", "", "", "2.1").startswith("X=1")


def test_a_repeated_lookup_asks_once_and_a_reload_shows_at_the_next(daemon):
    daemon.call("devices")  # the probe's end would change the generation, as would a new file
    with App(DRIVER, daemon.socket) as app:
        assert app.ask("Tonga", "xdot", command="repeat").startswith("WGS1=64")
        assert daemon.call("status")["lookups"]["device"] == 1
        for value in range(2, 12):
            serve(daemon, value)
            assert app.ask("Card", "k").startswith(f"X={value} ")


@pytest.mark.skipif(bool(os.environ.get("PARAMD_SANITIZE")), reason="sanitizers make system calls of their own")
def test_a_repeated_lookup_makes_no_system_call(daemon, tmp_path):
    daemon.call("devices")
    with App("strace", "-o", tmp_path / "trace", DRIVER, daemon.socket) as app:
        app.ask("Tonga", "xdot")
        app.ask("Tonga", "xdot", command="repeat")
    calls = (tmp_path / "trace").read_text().splitlines()
    [at] = [number for number, call in enumerate(calls) if call.startswith('read(0, "repeat')]
    assert calls[at + 1].startswith('write(1, "WGS1=64')


def test_the_daemon_dies_and_comes_back(daemon):
    serve(daemon, 1)
    daemon.stop()
    with App(DRIVER, daemon.socket) as app:
        assert app.ask("Card", "k") == NO_DAEMON
        assert app.ask("Card", "k") == NO_DAEMON
        daemon.start()
        assert app.ask("Card", "k").startswith("X=1")
        daemon.kill()
        assert app.ask("Card", "k") == NO_DAEMON, "the cache must die with the daemon"
        daemon.start()
        assert app.ask("Card", "k").startswith("X=1")
        daemon.kill()
        (daemon.site / "k.json").write_text((daemon.site / "k.json").read_text().replace('"X": 1', '"X": 2'))
        daemon.start()
        assert app.ask("Card", "k").startswith("X=2")


def test_a_stopped_daemon_costs_only_the_deadline(daemon):
    daemon.call("devices")
    with App(DRIVER, daemon.socket, 1000) as app:
        cached = app.ask("Tonga", "xdot")
        daemon.process.send_signal(signal.SIGSTOP)
        try:
            assert app.ask("Tahiti", "xaxpy").startswith("error -2 ")
            assert app.ask("Tonga", "xdot") == cached
        finally:
            daemon.process.send_signal(signal.SIGCONT)
        assert app.ask("Tonga", "XgemvFast").startswith("VW2=1"), "the late reply must not answer this"


def test_threads_share_a_handle_through_reloads(daemon):
    serve(daemon, 1)
    with App(DRIVER, daemon.socket, 60000) as app:
        reloader = threading.Thread(target=lambda: [serve(daemon, 1 + n % 2) for n in range(20)])
        reloader.start()
        assert app.ask("Card", "k", command="threads") in ["values 1", "values 2", "values 1 2"]
        reloader.join()
        assert app.ask("Card", "k", command="threads") == "values 2"


@pytest.mark.skipif(bool(os.environ.get("PARAMD_SANITIZE")),
                    reason="the sanitizers' allocators can deadlock after a fork from threads")
def test_children_of_a_fork_get_answers_while_the_parents_threads_do(daemon):
    serve(daemon, 5)
    with App(DRIVER, daemon.socket, 60000) as app:
        assert app.ask("Card", "k", command="forks") == "children 20 values 5"


@pytest.mark.parametrize("reply, code", [
    (b"", -1), (b"\x94\x01\x01\xc0\x81", -1), (b"\xc1", -9), (b"\xdd\xff\xff\xff\xff", -9),
    (msgpack.packb([1, 99, None, {"params": {}}]), -9), (msgpack.packb([1, 1, None, {"params": 3}]), -9),
    (msgpack.packb([1, 1, None, {"params": {"X -include /etc/passwd": 1}}]), -9),
    (msgpack.packb([1, 0, {"code": "busy", "message": "too many"}, None]), -8),
], ids=["nothing", "half", "garbage", "huge", "wrong id", "wrong type", "not a name", "refusal"])
def test_a_daemon_that_dies_or_misbehaves_in_the_middle_of_a_call(open_folder, reply, code):
    def pretend(listener):
        while True:
            try:
                connection, _ = listener.accept()
            except OSError:
                return
            with connection:
                hello = msgpack.unpackb(connection.recv(4096))
                connection.sendall(msgpack.packb([1, hello[1], None, {}]))
                connection.recv(4096)
                connection.sendall(reply)

    with socket.socket(socket.AF_UNIX) as listener:
        listener.bind(str(open_folder / "socket"))
        listener.listen()
        threading.Thread(target=pretend, args=[listener], daemon=True).start()
        with App(DRIVER, open_folder / "socket", 20000) as app:
            assert app.ask("Card", "k").startswith(f"error {code} ")
        listener.shutdown(socket.SHUT_RDWR)


def test_the_shared_counter_cannot_be_written(daemon):
    with daemon.connect() as client:
        client.send("hello", counter=True)
        _, [counter], _, _ = socket.recv_fds(client.socket, 4096, 1)
    with pytest.raises(PermissionError):
        os.write(counter, b"x")
    with pytest.raises(PermissionError):
        os.ftruncate(counter, 0)
    os.close(counter)


def test_the_examples(daemon):
    def run(*command):
        return subprocess.run(command, capture_output=True, text=True, check=True,
                              env={**os.environ, "PARAMD_SOCKET": str(daemon.socket)}).stdout

    in_c = BUILD / "test/support/programs/example_lookup"
    assert run(in_c, "Tonga") == "work-group size: 16\ncompiler options: -DVW2=1 -DWGS2=16 -DWPT2=4\n"
    assert run(sys.executable, ROOT / "client/examples/lookup.py", "Tonga", "xdot") == "{'WGS1': 64, 'WGS2': 32}\n"
    daemon.stop()
    assert run(in_c, "Tonga").startswith("work-group size: 64\n")
