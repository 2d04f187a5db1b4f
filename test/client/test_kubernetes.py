"""The shipped manifests give each tenant's pods a warm start, and keep the tenants apart."""

import contextlib
import os
import re
import signal
import subprocess

import pytest
from autotuner import ALICE
from harness import children, paramctl, wait_for
from identities import user
from kubelet import Node, manifest
from staging import make

pytestmark = pytest.mark.skipif(
    bool(os.environ.get("PARAMD_SANITIZE")), reason="a sanitized build is not one to install"
)

# For each line of its input, it says whether the kernel cache has the entry, and stores it.
COMPILER = """
import sys
from paramd.cache.entry import TRITON, Entry
for line in sys.stdin:
    entry = Entry(TRITON, "kernel", line)
    found = entry.fetch()
    entry.store({"code": b"secret"})
    print("warm" if found else "cold", flush=True)
"""
PIPES = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}


@pytest.fixture(scope="module")
def tree(tmp_path_factory):
    return make("install-runtime", tmp_path_factory.mktemp("stage"))


@pytest.fixture
def node(open_folder, tree):
    return Node(open_folder, tree)


@contextlib.contextmanager
def daemon_set(node):
    spec = manifest("daemonset")["DaemonSet"]["spec"]["template"]["spec"]
    volumes = node.volumes(spec, "paramd")
    with node.start(spec["containers"][0], volumes) as process:
        try:
            wait_for(lambda: (volumes["main-socket"] / "paramd.sock").exists())
            yield
            os.kill(*children(process.pid), signal.SIGTERM)
            assert process.wait(60) == 0
        finally:
            process.kill()


def run_pod(node, tenant, *words, given=""):
    pod = node.start_pod(tenant, *words, **PIPES, stderr=subprocess.STDOUT)
    return pod.communicate(given, timeout=60)[0]


def test_a_tenants_next_pod_starts_warm_and_anothers_does_not(node):
    def compile_as(tenant):
        return run_pod(node, tenant, "python3", "-c", COMPILER, given="a\n")

    with daemon_set(node):
        assert [compile_as("vision"), compile_as("speech")] == ["cold\n", "cold\n"]
        waiting = node.start_pod("vision", "python3", "-c", COMPILER, **PIPES)
        print("a", file=waiting.stdin, flush=True)
        assert waiting.stdout.readline() == "warm\n"
    with daemon_set(node):
        assert waiting.communicate("a\n", timeout=60)[0] == "warm\n", "it outlives an upgrade"


def test_a_pod_reaches_only_its_tenants_socket_and_is_no_administrator(node):
    script = (
        "PATH=/opt/paramd/bin:$PATH; paramctl status | grep 'You are'; paramctl reload;"
        "find /run /var -type s 2>/dev/null; rm /run/paramd/paramd.sock"
    )
    with daemon_set(node):
        who, reload, socket, removal = run_pod(node, "speech", "sh", "-c", script).splitlines()
        assert (who, socket) == ("You are tenant-speech.", "/run/paramd/paramd.sock")
        assert "a tenant's socket" in reload and "Read-only" in removal
        on_node = node.path("/run/paramd-tenants/speech/paramd.sock")
        assert on_node.exists()
        assert subprocess.run([*user(ALICE), "test", "-e", on_node]).returncode == 1


def test_the_manifests_name_this_version():
    version = paramctl("--version").stdout.split()[1]
    text = str([manifest("daemonset"), manifest("pod")])
    assert re.findall(r"'paramd:(.*?)'", text) == [version, version]
