"""The daemon and its worker in the unit's sandbox, on the GPU or else on PoCL.

It prints the system calls that were denied. `make test-sandbox` shows them."""

import ctypes
import os
import shutil
import subprocess
import tempfile
from pathlib import Path

import pytest
import variants
import worker
from harness import BUILD, ROOT, Daemon
from unit_sandbox import Sandbox

pytestmark = pytest.mark.skipif(
    bool(os.environ.get("PARAMD_SANITIZE")), reason="sanitizers make system calls of their own"
)

NVIDIA_OPENCL = "libnvidia-opencl.so.1"
SHAPE = {"n": 1 << 18}


def is_public(folder):
    return all(each.stat().st_mode & 0o001 for each in [folder, *folder.parents])


def stage_libraries(stage):
    """Returns a library path that the sandbox's user can read."""
    folders = []
    for name in filter(None, os.environ.get("LD_LIBRARY_PATH", "").split(":")):
        folder = Path(name).resolve()
        if folder.is_dir() and (folder.is_relative_to(ROOT) or not is_public(folder)):
            copy = stage / f"lib{len(folders)}"
            copy.mkdir()
            for library in filter(Path.is_file, folder.glob("*.so*")):
                shutil.copy(library, copy)
            folder = copy
        folders.append(str(folder))
    return ":".join(folders)


def stage_opencl_drivers(stage):
    """Hosts for containers often have NVIDIA's OpenCL without its ICD file."""
    vendors = Path(os.environ.get("OCL_ICD_VENDORS", "/etc/OpenCL/vendors"))
    drivers = [path.read_text().strip() for path in sorted(vendors.glob("*.icd"))]
    try:
        ctypes.CDLL(NVIDIA_OPENCL)
        drivers = [NVIDIA_OPENCL]
    except OSError:
        pass
    (stage / "vendors").mkdir()
    for number, driver in enumerate(drivers):
        (stage / f"vendors/{number}.icd").write_text(driver + "\n")
    return f"{stage}/vendors/"  # the CUDA toolkit's loader needs the slash


@pytest.fixture(scope="module")
def sandbox():
    made = Sandbox(ROOT / "systemd/paramd.service.in", BUILD / "test/syscall-groups.txt")
    if obstacle := made.obstacle():
        pytest.skip(f"cannot make namespaces and change the user: {obstacle}")
    yield made
    print("\nDenied system calls:", "" if made.filter.records else "this kernel does not tell")
    for (thread, call), count in sorted(made.filter.denied.items()):
        print(f"  {thread}: {call}, {count} times")


@pytest.fixture(scope="module")
def service(sandbox):
    """The daemon runs from a copy, since other users may not be able to read the tree."""
    with tempfile.TemporaryDirectory(prefix="paramd-") as folder:
        stage = Path(folder)
        shutil.copy(BUILD / "paramd", stage)
        shutil.copy(BUILD / "paramd-worker", stage)
        shutil.copytree(ROOT / "tables/data", stage / "data/tables")
        shutil.copytree(ROOT / "kernels/builtin", stage / "data/kernels")
        daemon = Daemon(
            stage,
            tables=[stage / "data/tables"],
            program=stage / "paramd",
            preexec_fn=sandbox.enter,
            cwd="/",
        )
        daemon.env = {
            "PATH": "/usr/local/bin:/usr/bin:/bin",
            "HOME": str(daemon.state),
            "LD_LIBRARY_PATH": stage_libraries(stage),
            "OCL_ICD_VENDORS": stage_opencl_drivers(stage),
        }
        for setting in " ".join(sandbox.unit["Environment"]).split():
            name, _, value = setting.partition("=")
            daemon.env[name] = value.replace("%C", str(stage / "cache"))
        subprocess.run(["chmod", "-R", "a+rX", stage], check=True)
        for own in [daemon.state, stage / "cache/paramd"]:
            own.mkdir(parents=True)
            os.chown(own, sandbox.user.pw_uid, sandbox.user.pw_gid)
        # Root's probe also makes NVIDIA's device files, as a real node does at boot.
        outside = ("env", f"OCL_ICD_VENDORS={daemon.env['OCL_ICD_VENDORS']}")
        daemon.expected = worker.device("gpu", outside) or worker.device(None, outside)
        try:
            yield daemon.start()
        finally:
            print(f"\nThe daemon's log:\n{daemon.log}")
            daemon.stop()


@pytest.fixture(scope="module")
def device(service):
    listing = service.call("devices")
    files = [*Path("/dev").glob("nvidia*"), *Path("/dev").glob("dri/render*")]
    modes = {str(each): oct(each.stat().st_mode & 0o777) for each in files}
    found = [each for each in listing["devices"] if each["name"] == service.expected["name"]]
    assert found, f"{listing}; device files: {modes}"
    return found[0]


@pytest.fixture(params=["cuda", "opencl"])
def job(request, service, device):
    if request.param not in service.expected["backends"]:
        pytest.skip(f"{device['name']} has no {request.param} back end")
    return {"device": device["id"], "backend": request.param, "kernel": "xaxpy", "shape": SHAPE}


def test_the_daemon_is_confined(sandbox, service):
    process = Path(f"/proc/{service.process.pid}")
    status = dict(line.split(":", 1) for line in (process / "status").read_text().splitlines())
    assert set(status["Uid"].split()) == {str(sandbox.user.pw_uid)}
    assert [int(status[each], 16) for each in ["CapPrm", "CapEff", "CapBnd"]] == [0, 0, 0]
    assert (int(status["NoNewPrivs"]), int(status["Seccomp"])) == (1, 2)
    for kind in ["net", "ipc"]:
        assert os.readlink(process / "ns" / kind) != os.readlink(f"/proc/self/ns/{kind}")


def test_the_disk_thread_lowers_its_priority(service):
    service.call("history")
    threads = map(int, os.listdir(f"/proc/{service.process.pid}/task"))
    [disk] = [each for each in threads if os.sched_getscheduler(each) == os.SCHED_BATCH]
    assert os.getpriority(os.PRIO_PROCESS, disk) > 0


def test_the_probe_finds_what_root_finds(service, device):
    assert device["backends"].keys() == service.expected["backends"].keys(), service.call("devices")


def test_verify(service, job):
    result = service.call("verify", runner="builtin", params=variants.PARAMS["xaxpy"], **job)
    print(f"\n{result['device']}, {result['backend']}: {result['verdict']}")
    assert (result["verdict"], result["backend"]) == ("passed", job["backend"]), result


def test_tune(service, job):
    result = service.call("tune", runner="builtin", budget=5, **job)
    print(f"\n{result['device']}, {result['backend']}: {result['trials']} trials")
    assert result["backend"] == job["backend"] and result["after"]["ms"] > 0, result
