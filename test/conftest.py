import contextlib
import json
import os
import shutil
import signal
import subprocess
import tempfile
from pathlib import Path

import pytest
from call_tuning import paced  # a fixture
from hardware import three_gpus  # a fixture
from harness import BUILD, ROOT, Daemon
from stores import FolderStore, RedisStore

# One cache for every build's tests: compiling is most of their time.
os.environ.setdefault("POCL_CACHE_DIR", str(ROOT / "build/pocl-cache"))
for name in ["PARAMD_OWN_SOCKET", "PARAMD_NODE", "CUDA_VISIBLE_DEVICES"]:
    os.environ.pop(name, None)
# With no daemon named, paramctl would use or start one in the real home directory.
os.environ["PARAMD_SOCKET"] = "/nonexistent/paramd.sock"

# A shell starts background jobs with SIGINT ignored, and the tests' programs would inherit that.
signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture(scope="session")
def gemm_mask(tmp_path_factory):
    """A layer that hides the H100's GEMM races, whose loading is two thirds of a daemon's start."""
    layer = tmp_path_factory.mktemp("mask")
    (layer / "h100").mkdir()
    for name in ["clblast-sgemm.json", "clblast-dgemm.json"]:
        (layer / "h100" / name).symlink_to("/dev/null")
    return layer


@pytest.fixture(scope="module")
def unoptimised():
    """For a module that builds many of CLBlast's kernels, and runs each only briefly."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("POCL_EXTRA_BUILD_FLAGS", "-cl-opt-disable")
        yield


@pytest.fixture
def start(tmp_path, gemm_mask):
    """Starts daemons, taking Daemon's arguments, and stops them after the test."""
    with contextlib.ExitStack() as stack:
        daemons = []

        def start_one(*options, **arguments):
            arguments.setdefault("mask", gemm_mask)
            daemons.append(Daemon(tmp_path / f"daemon{len(daemons)}", *options, **arguments))
            stack.callback(daemons[-1].socket_folder.cleanup)
            stack.callback(daemons[-1].stop)
            return daemons[-1].start()

        yield start_one


@pytest.fixture
def daemon(start):
    """With the shipped tables under the mask, and no devices."""
    return start()


@pytest.fixture
def node(start):
    """With this machine's devices, which include PoCL's."""
    return start(devices=True)


@pytest.fixture
def with_hardware(start, tmp_path):
    """Starts a daemon on fake drivers that list these devices."""
    def start_with(*options, **backends):
        (tmp_path / "devices.json").write_text(json.dumps(backends))
        (tmp_path / "vendors").mkdir()
        (tmp_path / "vendors/fake.icd").write_text(f"{BUILD}/test/support/fakes/libfake-icd.so\n")
        return start(*options, devices=True, env={"FAKE_DEVICES": str(tmp_path / "devices.json"),
                                    "OCL_ICD_VENDORS": str(tmp_path / "vendors"),
                                    "LD_LIBRARY_PATH": str(BUILD / "test/support/fakes")})

    return start_with


@pytest.fixture
def other_user():
    """Arguments that make subprocess run a program without privileges."""
    if os.getuid() != 0:
        pytest.skip("only root can act as other users")
    return {"user": 64001, "group": 64001, "extra_groups": []}


@pytest.fixture
def open_folder():
    """Unlike tmp_path, other users can reach and write it."""
    with tempfile.TemporaryDirectory(prefix="paramd-") as folder:
        os.chmod(folder, 0o777)
        yield Path(folder)


@pytest.fixture
def small_disk(tmp_path):
    folder = tmp_path / "disk"
    folder.mkdir()
    mount = ["mount", "-t", "tmpfs", "-o", "size=1m", "tmpfs", folder]
    if subprocess.run(mount, capture_output=True, check=False).returncode != 0:
        pytest.skip("mounting is not allowed here")
    yield folder
    subprocess.run(["umount", "--lazy", folder], check=True)


@pytest.fixture
def scripted_worker(tmp_path):
    """A copy of paramd that finds test/support/fakes/worker.c as its worker."""
    folder = tmp_path / "scripted"
    folder.mkdir()
    (folder / "data").symlink_to(BUILD / "data")
    (folder / "paramd-worker").symlink_to(BUILD / "test/support/fakes/worker")
    return shutil.copy(BUILD / "paramd", folder)


@pytest.fixture
def redis(tmp_path):
    store = RedisStore(tmp_path)
    yield store
    store.kill()


@pytest.fixture(params=["folder", "redis"])
def store(request, tmp_path):
    """Each kind of fleet store. A daemon joins it with its `options`."""
    return request.getfixturevalue("redis") if request.param == "redis" else FolderStore(tmp_path)
