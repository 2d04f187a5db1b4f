"""A device's number means what it means to CUDA in the process that asks."""

import json
import os
import subprocess

import pytest
from client_app import DRIVER, App
from hardware import GPUS
from harness import BUILD, Daemon


def asked_by_library(daemon, device, env, under=()):
    """The daemon's number for the device that answers, or None."""
    command = [
        *under,
        BUILD / "test/support/programs/example_lookup",
        *([device] if device else []),
    ]
    env = {**os.environ, "PARAMD_SOCKET": str(daemon.socket), **env}
    done = subprocess.run(command, env=env, capture_output=True, text=True, check=True)
    return None if done.stderr else int(done.stdout.split()[2]).bit_length() - 1


def asked_by_paramctl(daemon, device, env):
    done = daemon.ctl(
        "lookup", *([device] if device else []), "XgemvFast", "--json", env=env, status=None
    )
    return None if done.returncode else json.loads(done.stdout)["params"]["WGS2"].bit_length() - 1


@pytest.mark.parametrize("ask", [asked_by_library, asked_by_paramctl])
def test_numbers_follow_cuda_visible_devices(three_gpus, ask):
    uuid = three_gpus.call("devices")["devices"][1]["uuid"]
    cases = [
        ("2,0", [None, "0", "cuda:0", "cuda:1", "opencl:1", "opencl:2"], [2, 2, 2, 0, 2, 0]),
        ("2", ["cuda:1", "1", "opencl:0", "NVIDIA L40S", uuid], [None, 3, 3, 1, 1]),
        (f"GPU-{uuid[:8]},2", ["cuda:0", "cuda:1"], [1, 2]),
        ("1,7,2", ["cuda:0", "cuda:1"], [1, None]),
        ("MIG-7c7c7c7c,2", [None, "cuda:0", "cuda:1"], [None, None, 2]),
        ("GPU-7c7c7c7c", ["0", "opencl:0"], [None, 3]),
        ("", ["cuda:2"], [2]),
        ("-1", ["cuda:2", None], [2, 0]),
    ]
    for visible, devices, expected in cases:
        assert [
            ask(three_gpus, each, {"CUDA_VISIBLE_DEVICES": visible}) for each in devices
        ] == expected, visible
    for name, expected in [(uuid, 1), ("7c7c7c7c", None)]:
        container = {"NVIDIA_VISIBLE_DEVICES": f"MIG-{name}", "CUDA_VISIBLE_DEVICES": "0"}
        assert ask(three_gpus, "cuda:0", container) == expected
    by_bus = {"CUDA_DEVICE_ORDER": "PCI_BUS_ID"}
    assert [ask(three_gpus, f"cuda:{at}", by_bus) for at in range(3)] == [1, 2, 0]
    assert ask(three_gpus, "0", by_bus | {"CUDA_VISIBLE_DEVICES": "1"}) == 2


def test_a_cached_answer_does_not_outlast_a_change_of_the_variable(three_gpus):
    """A launcher may ask first, and then fork one process for each GPU."""
    with App(DRIVER, three_gpus.socket) as app:
        assert "WGS2=1 " in app.ask("cuda:0", "XgemvFast")
        for visible in [2, 1]:
            app.ask(visible, command="visible")
            assert f"WGS2={1 << visible} " in app.ask("cuda:0", "XgemvFast")


def test_a_lookup_in_a_job_does_not_wait_for_a_new_probe(three_gpus, tmp_path):
    (tmp_path / "devices.json").write_text('{"cuda": "hang"}')
    three_gpus.call("reload")
    assert asked_by_library(three_gpus, "cuda:0", {"CUDA_VISIBLE_DEVICES": "2"}) == 2


def test_a_pin_goes_to_the_callers_own_gpu(three_gpus):
    three_gpus.ctl("pin", 0, "xdot", "WGS1=32,WGS2=32", env={"CUDA_VISIBLE_DEVICES": "2"})
    assert [three_gpus.lookup(at, "xdot")["origin"] for at in range(3)] == [
        "table",
        "table",
        "pinned",
    ]


def test_gpus_that_a_job_cannot_open_are_not_counted(three_gpus):
    """Where Slurm confines devices, every job's CUDA_VISIBLE_DEVICES starts at 0."""
    if subprocess.run(["unshare", "-rm", "true"], capture_output=True).returncode != 0:
        pytest.skip("mount namespaces are not allowed here")
    script = ["mount -t tmpfs none /proc/driver", "mount -t tmpfs none /dev", ": >/dev/nvidia6"]
    for gpu, minor in zip(GPUS, [4, 5, 6], strict=True):
        folder = f"/proc/driver/nvidia/gpus/{gpu['pci']}"
        script += [
            f"mkdir -p {folder}",
            f"printf 'Model: \t X\nDevice Minor: \t {minor}\n' >{folder}/information",
        ]
    under = ["unshare", "-rm", "sh", "-ec", "\n".join([*script, 'exec "$@"']), "sh"]
    assert asked_by_library(three_gpus, "cuda:0", {"CUDA_VISIBLE_DEVICES": "0"}, under) == 2
    assert asked_by_library(three_gpus, None, {"NVIDIA_VISIBLE_DEVICES": "2"}, under) == 2


def test_a_daemon_inside_the_job_has_the_jobs_numbers_already(three_gpus, tmp_path):
    """The fake driver does not read the variable, so its three GPUs are the job's."""
    env = three_gpus.env | {"CUDA_VISIBLE_DEVICES": "5,1,0"}
    inner = Daemon(tmp_path / "inner", tables=[three_gpus.site], env=env).start()
    try:
        assert asked_by_library(inner, "cuda:1", {"CUDA_VISIBLE_DEVICES": "5,1,0"}) == 1
        assert asked_by_library(inner, "cuda:0", {"CUDA_VISIBLE_DEVICES": "0"}) == 2
    finally:
        inner.stop()
