"""Rights and limits, with real unprivileged users."""
import contextlib
import os
import resource
import signal
import socket
from pathlib import Path

import pytest
from harness import Client, Refused, request, wait_for

LOOKUP = {"device": "Tonga", "kernel": "xdot"}
ALICE, MALLORY, GROUP = 64001, 64002, 64100
SANITIZED = bool(os.environ.get("PARAMD_SANITIZE"))

pytestmark = pytest.mark.skipif(os.getuid() != 0, reason="only root can act as other users")


@contextlib.contextmanager
def acting_as(uid, gid=None, groups=()):
    """The kernel records who connects, so only connecting needs this."""
    before = os.getgroups()
    os.setgroups(groups)
    os.setegid(gid or uid)
    os.seteuid(uid)
    try:
        yield
    finally:
        os.seteuid(0)
        os.setegid(0)
        os.setgroups(before)


@pytest.fixture
def connect():
    """Connects as a user, and closes after the test."""
    resource.setrlimit(resource.RLIMIT_NOFILE, (resource.getrlimit(resource.RLIMIT_NOFILE)[1],) * 2)
    with contextlib.ExitStack() as stack:
        def connect_as(daemon, *who):
            with acting_as(*who):
                return stack.enter_context(Client(daemon.socket))

        yield connect_as


def peak_megabytes(daemon):
    return int(Path(f"/proc/{daemon.process.pid}/status").read_text().split("VmHWM:")[1].split()[0]) / 1024


def push(client, data):
    """Sends what fits without waiting."""
    client.socket.setblocking(False)
    with contextlib.suppress(BlockingIOError, ConnectionError):
        client.socket.send(data)


def with_descriptors(count):
    return {"preexec_fn": lambda: resource.setrlimit(resource.RLIMIT_NOFILE, (count, count))}


def test_anyone_may_read_but_not_change(daemon, connect):
    client = connect(daemon, ALICE)
    assert not client.call("hello")["admin"]
    for method, arguments in [("lookup", LOOKUP), ("space", {"kernel": "xdot"}), ("served", LOOKUP),
                              *((name, {}) for name in ["kernels", "devices", "status", "jobs", "history", "export"])]:
        assert client.call(method, **arguments)
    for method in ["reload", "verify", "tune", "cancel", "pin", "unpin", "revert"]:
        with pytest.raises(Refused, match="denied: .*group 'paramd'"):
            client.call(method)


def test_members_of_the_group_may_change(start, connect, tmp_path):
    (tmp_path / "group").write_text(f"paramd:x:{GROUP}:\n")
    daemon = start(env={"LD_PRELOAD": "libnss_wrapper.so", "NSS_WRAPPER_GROUP": str(tmp_path / "group"),
                        "NSS_WRAPPER_PASSWD": "/etc/passwd", "NSS_WRAPPER_DISABLE_DEEPBIND": "1",
                        "ASAN_OPTIONS": "verify_asan_link_order=0"})
    for who in [(ALICE, GROUP), (ALICE, ALICE, [*range(100, 400), GROUP])]:
        assert connect(daemon, *who).call("pin", **LOOKUP, params={"WGS1": 32})["user"] == ALICE
    assert not connect(daemon, ALICE, ALICE, [GROUP + 1]).call("hello")["admin"]


def test_four_thousand_clients_at_once(daemon, connect):
    daemon.serve("k.json", "test/k", [{"device": f"Card {n}", "params": {"X": n}} for n in range(4000)])
    clients = [connect(daemon, ALICE) for _ in range(4000)]
    for n, client in enumerate(clients):
        client.send("lookup", device=f"Card {n}", kernel="k")
    assert [client.reply()["params"]["X"] for client in clients] == list(range(4000))


def test_idle_connections_do_not_shut_out_another_user(start, connect):
    daemon = start(**with_descriptors(256))
    hoard = [connect(daemon, MALLORY) for _ in range(300)]
    with pytest.raises(Refused, match="busy: .*too many connections"):
        hoard[-1].reply()
    assert hoard[0].call("lookup", **LOOKUP) == connect(daemon, ALICE).call("lookup", **LOOKUP)
    assert daemon.call("reload")["load_errors"] == [], "descriptors are left for files"
    assert daemon.log.count("closed a connection") <= 5, "a client must not flood the log"


def test_running_out_of_descriptors_is_survived(daemon, connect):
    daemon.call("devices")
    limits = resource.prlimit(daemon.process.pid, resource.RLIMIT_NOFILE)
    early = connect(daemon, ALICE)
    early.call("hello")
    resource.prlimit(daemon.process.pid, resource.RLIMIT_NOFILE, (3, limits[1]))
    waiting = connect(daemon, ALICE)
    waiting.send("lookup", **LOOKUP)
    wait_for(lambda: "cannot accept" in daemon.log)
    with daemon.connect() as admin:
        assert early.call("lookup", **LOOKUP)["match"] == "device"
        resource.prlimit(daemon.process.pid, resource.RLIMIT_NOFILE, limits)
        assert waiting.reply()["match"] == "device"
        assert admin.call("reload")["load_errors"] == []


@pytest.mark.parametrize("attack", [
    request("kernels") * 8000, request("lookup", **LOOKUP) * 4000, request("served", device="A100") * 4000,
    request("lookup", kernel="x" * 65000)[:-1],
], ids=["unread listings", "unread lookups", "unread slow requests", "half-sent frames"])
def test_hostile_users_cost_only_themselves(daemon, connect, attack):
    polite = connect(daemon, ALICE)
    for user in range(MALLORY, MALLORY + 3):
        for _ in range(600):
            push(connect(daemon, user), attack)
        assert polite.call("lookup", **LOOKUP)["match"] == "device"
    wait_for(lambda: polite.call("status")["refusals"] > 0, 120)
    assert connect(daemon, ALICE + 100).call("lookup", **LOOKUP)["match"] == "device"
    assert polite.call("history") == {"entries": [], "runs": []}
    if not SANITIZED:  # whose own memory would be most of it
        print(f"peak memory: {peak_megabytes(daemon):.1f} MB")
        assert peak_megabytes(daemon) < 64


def test_one_users_costly_requests_do_not_go_before_anothers(daemon, connect):
    polite, hogs = connect(daemon, ALICE), [connect(daemon, MALLORY) for _ in range(100)]
    before = hogs[-1].call("status")["requests"]
    daemon.process.send_signal(signal.SIGSTOP)
    for hog in hogs:
        hog.socket.sendall(request("lookup", kernel="clblast/Xgemmdirekt") * 100)
    polite.send("status")
    daemon.process.send_signal(signal.SIGCONT)
    assert polite.reply()["requests"] - before < 2000, "it must not wait for all 10,000"
    assert all(hog.receive()[2]["code"] == "unknown_kernel" for hog in hogs for _ in range(100))


def test_many_users_cannot_shut_out_root(start, connect):
    daemon = start(**with_descriptors(256))
    for user in range(MALLORY, MALLORY + 12):
        last = [connect(daemon, user) for _ in range(100)][-1]
    with pytest.raises(Refused, match="busy"):
        last.reply()
    assert daemon.call("status")["refusals"] > 0


def test_descriptors_sent_to_the_daemon_are_not_kept(daemon, connect):
    client = connect(daemon, MALLORY)
    client.call("devices")
    before = len(os.listdir(f"/proc/{daemon.process.pid}/fd"))
    for _ in range(50):
        socket.send_fds(client.socket, [request("hello")], [0, 1, 2])
        client.reply()
    assert len(os.listdir(f"/proc/{daemon.process.pid}/fd")) < before + 10


@pytest.mark.skipif(SANITIZED, reason="the sanitizer's own memory would be most of it")
def test_queued_searches_take_little_memory(start, scripted_worker):
    daemon = start(program=scripted_worker)
    daemon.call("verify", device=0, kernel="xdot", shape={"n": 1}, detach=True)  # never ends
    calls = [[f"axpy s {n}", 1] for n in range(1, 2049)]
    for _ in range(100):
        daemon.call("tune_calls", device=0, calls=calls, detach=True)
    assert peak_megabytes(daemon) < 64
