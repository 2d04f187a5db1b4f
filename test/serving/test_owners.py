"""Tenants, and who a process in a container is, with real users and namespaces."""

import contextlib
import json
import os
import shutil
import signal
import socket
import subprocess

import pytest
from autotuner import ALICE, BOB, OUTCOMES, QUESTION, TUNE_ALL, ask, chosen, submit
from harness import BUILD, Client, Refused, children, paramctl
from identities import (
    OWN_NAMESPACES,
    connect,
    container,
    identity,
    rootless_container,
    start_connecting,
    user,
)
from usage import dots, record

ROOT_HERE = ()


def standing(who, path):
    with connect(who, path) as client:
        hello = client.call("hello")
    return hello["user"], hello["admin"]


def tune(client):
    return client.call("autotuned", **QUESTION, outcomes=OUTCOMES, seconds=2.5)


def owners(client, listing):
    items = client.call(listing)["calls" if listing == "usage" else listing]
    return {item["user"] for item in items}


def tenant_options(folder, *names):
    return [f"--tenant={name}={folder / name}" for name in names]


@pytest.fixture
def start_under(start):
    """Starts a daemon with the given words before its command."""

    def start_one(*words, **arguments):
        daemon = start(tables=[], **arguments)
        daemon.stop()
        daemon.command[:0] = identity(*words)
        return daemon.start()

    return start_one


def test_a_tenant_is_whoever_connects_and_no_administrator(start, open_folder):
    daemon = start(*tenant_options(open_folder, "a"), tables=[], umask=0o077)
    assert f"every user can reach {open_folder}/a" in daemon.log
    for who in ROOT_HERE, user(ALICE), container():
        assert standing(who, open_folder / "a") == ("tenant-a", False)
    denied = paramctl("--socket", open_folder / "a", "reload", status=1)
    assert "a tenant's socket" in denied.stderr
    assert "You are tenant-a." in paramctl("--socket", open_folder / "a", "status").stdout
    daemon.stop()
    assert not (open_folder / "a").exists()


def test_a_tenant_keeps_its_records_and_calls_in_any_order_of_options(start, open_folder):
    open_folder.chmod(0o700)
    daemon = start(*tenant_options(open_folder, "a", "0"))
    with Client(open_folder / "a") as a:
        assert tune(a) == chosen(2)
        record(a, *dots([100]))
        assert owners(a, "records") == {"tenant-a"}
    daemon.stop()
    assert "every user" not in daemon.log

    daemon = start(*tenant_options(open_folder, "0", "new", "a"), state=daemon.state)
    with Client(open_folder / "a") as a, Client(open_folder / "0") as other:
        assert other.call("autotune", **QUESTION) == ask(daemon) == TUNE_ALL
        assert a.call("autotune", **QUESTION) == chosen(2)
        assert owners(other, "records") == set()
        assert owners(other, "usage") == {"tenant-0"}
        assert owners(a, "usage") == {"tenant-a"}
        assert owners(daemon, "usage") == {"tenant-a", "tenant-0", os.getuid()}
        assert other.call("forget") == {"forgotten": 0}
        assert a.call("forget") == {"forgotten": 1}
    assert "tenant-a" in daemon.ctl("usage").stdout


def test_a_tenants_records_are_promoted_and_exported_by_name(start, open_folder):
    daemon = start(*tenant_options(open_folder, "a"))
    with Client(open_folder / "a") as a:
        tune(a)
    assert "tenant-a" in daemon.ctl("history").stdout
    assert "write tenant-NAME" in daemon.ctl("promote", "a", status=2).stderr
    assert "tenant-b has no such records" in daemon.ctl("promote", "tenant-b", status=1).stderr
    daemon.ctl("promote", "tenant-a")
    assert ask(daemon) == chosen(2, "promoted")
    exported = daemon.ctl("export").stdout
    assert [each["user"] for each in json.loads(exported)["triton"]["records"]] == ["tenant-a"]

    daemon.ctl("demote", "tenant-a")
    assert ask(daemon) == TUNE_ALL
    (daemon.site / "exported.json").write_text(exported)
    assert daemon.call("reload", probe=False)["load_errors"] == []
    assert ask(daemon)["choice"] == 2


def test_tenants_have_their_own_claims_and_quotas(start, open_folder):
    daemon = start(*tenant_options(open_folder, "a", "b"), tables=[])
    daemon.stop()
    daemon.command[:0] = ["prlimit", "--nofile=100"]
    daemon.start()
    crowd = [Client(open_folder / "a") for _ in range(40)]
    with pytest.raises(Refused, match="too many connections"):
        crowd[-1].reply()
    assert "user tenant-a" in daemon.log
    assert crowd[0].call("autotune", **QUESTION) == TUNE_ALL
    with Client(open_folder / "b", timeout=60) as b:
        assert b.call("autotune", **QUESTION, timeout=600) == TUNE_ALL
    for client in crowd:
        client.close()


@pytest.mark.parametrize(
    ("values", "status", "complaint"),
    [
        (["a"], 2, "NAME=SOCKET"),
        (["a="], 2, "NAME=SOCKET"),
        (["a:s"], 2, "NAME=SOCKET"),
        (["a=s,b=t"], 2, "NAME=SOCKET"),
        (["=s"], 2, "name must have"),
        (["a = s"], 2, "name must have"),
        (["../a=s"], 2, "name must have"),
        ([41 * "a" + "=s"], 2, "name must have"),
        (["a= s"], 2, "path of a tenant's socket"),
        (["a=s\r"], 2, "path of a tenant's socket"),
        (["a=s/"], 2, "path of a tenant's socket"),
        (["a=s", "a=t"], 2, "two tenants have the name 'a'"),
        (["a=s", "b=s"], 2, "two tenants have the socket 's'"),
        (["a=main"], 2, "cannot have the main socket"),
        (["a=s", "b=./s"], 1, "tenant b: "),
        (["a=none/s"], 1, "tenant a: cannot create none/s"),
        (["a=state"], 1, "tenant a: state exists and is not a socket"),
        (["a=" + 108 * "s"], 1, "tenant a: a socket's path must have"),
    ],
)
def test_a_bad_tenant_is_refused(tmp_path, values, status, complaint):
    command = [BUILD / "paramd", "--socket=main", "--state=state"]
    command += [f"--tenant={value}" for value in values]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, timeout=60)
    assert (done.returncode, complaint in done.stderr) == (status, True), done.stderr


@pytest.mark.parametrize("kernel", ["with pidfds", "without"])
def test_a_uid_counts_only_outside_containers_and_in_the_users_own(start_under, tmp_path, kernel):
    """The daemon runs as BOB, much as under its unit."""
    (tmp_path / "group").write_text("paramd:x:64100:\n")
    preload = BUILD / "test/support/fakes/libno-pidfd.so" if kernel == "without" else ""
    daemon = start_under(
        *("unshare", "--mount", "--net", "--ipc", "sh", "-c"),
        f'mount --bind {tmp_path}/group /etc/group && exec "$@"',
        *("sh", *user(BOB), "--inh-caps=+dac_override", "--ambient-caps=+dac_override"),
        env={"LD_PRELOAD": str(preload), "ASAN_OPTIONS": "verify_asan_link_order=0"},
    )
    service = identity("unshare", "--mount", "--net", *user(ALICE, 64100))
    enroot = identity(*user(ALICE), "unshare", "--map-root-user", "--mount")
    for who, expected in [
        (ROOT_HERE, (0, True)),
        (service, (ALICE, True)),
        (enroot, (ALICE, False)),
        (rootless_container(ALICE), (ALICE, False)),
        (rootless_container(BOB), (BOB, True)),
        (container(), ("guest-0", False)),
        (identity("unshare", "--map-root-user"), ("guest-0", False)),
        (container(BOB), (f"guest-{BOB}", False)),
        (container(ALICE, 64100), (f"guest-{ALICE}", False)),
        ((*container(), *rootless_container(ALICE)), (f"guest-{ALICE}", False)),
    ]:
        assert standing(who, daemon.socket) == expected, who
    with connect(service, daemon.socket) as member, pytest.raises(Refused, match="share code"):
        member.call("cache_share", user=ALICE)


def test_guests_share_nothing_and_are_still_served(daemon):
    submit(daemon)
    with connect(container(), daemon.socket) as one, connect(container(), daemon.socket) as other:
        assert one.call("autotune", **QUESTION) == TUNE_ALL
        other.socket.settimeout(60)
        assert other.call("autotune", **QUESTION, timeout=600) == TUNE_ALL
        assert tune(one) == chosen(2)
        assert other.call("autotune", **QUESTION) == TUNE_ALL
        record(one, *dots([100]))
        assert owners(other, "records") == owners(other, "usage") == set()
        assert other.call("status", usage=True)["usage"]["calls"] == 0
        assert other.call("forget") == {"forgotten": 0}
        with pytest.raises(Refused, match="not from a container"):
            other.call("promote", user=0)

        assert owners(daemon, "records") == {0}
        assert owners(daemon, "usage") == {0, "guest-0"}
        daemon.call("promote", user=0)
        assert other.call("autotune", **QUESTION) == chosen(2, "promoted")
    status = [*container(), BUILD / "paramctl", "--socket", daemon.socket, "status"]
    assert "You are guest-0" in subprocess.check_output(status, text=True)
    refused = subprocess.run([*status[:-1], "tune", "--", "echo"], capture_output=True, text=True)
    assert (refused.returncode, refused.stdout) == (1, "")
    assert "a tenant's socket" in refused.stderr


def test_users_whom_the_daemons_user_namespace_lacks_are_guests(start_under):
    daemon = start_under("unshare", "--map-root-user")
    assert standing(user(ALICE), daemon.socket) == ("guest-65534", False)
    assert standing(ROOT_HERE, daemon.socket) == (0, True)


@pytest.fixture
def contained(start_under):
    """A daemon in a container, its pid out here, and the identity of root in there."""
    daemon = start_under(*OWN_NAMESPACES)
    [pid] = children(daemon.process.pid)
    yield daemon, pid, identity("nsenter", "--pid", "--mount", f"--target={pid}")
    os.kill(pid, signal.SIGCONT)
    os.kill(pid, signal.SIGTERM)  # unshare does not pass it on
    daemon.process.wait(60)


def test_a_daemon_in_a_container_trusts_nobody_outside(contained):
    daemon, _, inside = contained
    assert standing(ROOT_HERE, daemon.socket) == ("guest-0", False)
    assert standing(container(), daemon.socket) == ("guest-0", False)
    assert standing(inside, daemon.socket) == (0, True)


def test_a_guest_is_not_taken_for_the_next_process_with_its_pid(contained):
    daemon, daemons_pid, inside = contained
    with daemon.connect() as client:
        client.call("devices")  # the probe's worker would use up pids
        try:
            os.close(client.socket.getsockopt(socket.SOL_SOCKET, 77))  # SO_PEERPIDFD
        except OSError as error:
            pytest.skip(f"the kernel gives no pidfd for a peer: {error}")
    # The guest and then the heir each get the pid 1001.
    at_1001 = 'echo 1000 >/proc/sys/kernel/ns_last_pid && "$@"; exit'
    guest = (*inside, "unshare", "--pid", "sh", "-c", at_1001, "sh")
    heir = (*inside, "sh", "-c", at_1001, "sh", "sh", "-c", "echo $$; read -r _")
    os.kill(daemons_pid, signal.SIGSTOP)
    with Client(None) as client:
        start_connecting(guest, client.socket, daemon.socket).communicate()
        with subprocess.Popen(heir, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
            assert process.stdout.readline() == b"1001\n"
            os.kill(daemons_pid, signal.SIGCONT)
            assert client.call("hello")["user"] == "guest-0"


def test_systemd_passes_a_tenants_socket_by_its_path(open_folder):
    main, tenant = open_folder / "main", open_folder / "a"
    command = ["systemd-socket-activate", f"--listen={tenant}", f"--listen={main}"]
    if not shutil.which(command[0]):
        pytest.skip(f"{command[0]} is not installed")
    command += [f"--setenv=OCL_ICD_VENDORS={open_folder}/none", "--setenv=CUDA_VISIBLE_DEVICES="]
    command += [BUILD / "paramd", "--state", open_folder / "state", "--tables", open_folder]

    @contextlib.contextmanager
    def activating(*options):
        with subprocess.Popen([*command, *options], stderr=subprocess.PIPE, text=True) as process:
            try:
                while str(main) not in (line := process.stderr.readline()):
                    assert line
                yield process
            finally:
                process.terminate()

    with activating(f"--tenant=a={tenant}", f"--tenant=b={open_folder}/b"):
        assert standing(ROOT_HERE, tenant) == ("tenant-a", False)
        assert standing(ROOT_HERE, open_folder / "b") == ("tenant-b", False)
        assert standing(ROOT_HERE, main) == (os.getuid(), True)
    assert tenant.is_socket()
    # A socket that was meant for a tenant must not serve as a main one.
    with activating() as process, Client(tenant):
        assert process.wait(60) == 1
        assert "name each tenant's with --tenant" in process.stderr.read()
