"""Which of the installed drivers and compilers the worker uses. They are all fakes."""

import json

import pytest
import variants
import worker
from harness import BUILD, ROOT

FAKES = BUILD / "test/support/fakes"
NVRTC_13 = {"libnvrtc.so.13": {"major": 13, "minor": 0, "archs": [75, 80, 90, 100, 120]}}
NVRTC_12 = {"libnvrtc.so.12": {"major": 12, "minor": 4, "archs": [50, 60, 70, 75, 80, 90]}}
CHECK = {"device": 0, "kernel": "xaxpy", "runner": "builtin", "params": variants.PARAMS["xaxpy"]}


def gpu(arch):
    return {"name": "Card", "major": arch // 10, "minor": arch % 10, "work_group": 1024, "uuid": 7}


@pytest.fixture
def node_with(start, tmp_path):
    def start_one(folder="nvrtc", **hardware):
        (tmp_path / "devices.json").write_text(json.dumps(hardware))
        (tmp_path / "fake.icd").write_text(f"{FAKES}/libfake-icd.so\n")
        env = {
            "FAKE_DEVICES": str(tmp_path / "devices.json"),
            "OCL_ICD_VENDORS": str(tmp_path),
            "LD_LIBRARY_PATH": f"{FAKES / folder}:{FAKES}",
        }
        return start(env=env)

    return start_one


@pytest.mark.parametrize(
    "arch, driver, installed, made",
    [
        (90, 13000, NVRTC_13 | NVRTC_12, "13 made CUBIN with --gpu-architecture=sm_90"),
        (70, 13000, NVRTC_13 | NVRTC_12, "12 made CUBIN with --gpu-architecture=sm_70"),
        (90, 12020, NVRTC_13 | NVRTC_12, "12 made CUBIN with --gpu-architecture=sm_90"),
        (120, 13000, NVRTC_13 | NVRTC_12, "13 made CUBIN with --gpu-architecture=sm_120"),
        (120, 13000, NVRTC_12, "12 made PTX with --gpu-architecture=compute_90"),
    ],
)
def test_nvrtc_is_chosen_by_what_it_can_build(node_with, arch, driver, installed, made):
    node = node_with(cuda=[gpu(arch)], cuda_version=driver, nvrtc=installed)
    assert "cannot open the device" in node.refusal("verify", **CHECK).message
    assert f"NVRTC {made}\n" in node.log


@pytest.mark.parametrize(
    "arch, driver, installed",
    [(70, 13000, NVRTC_13), (90, 12080, NVRTC_13), (100, 12020, NVRTC_12), (90, 12080, {})],
)
def test_the_nvrtc_that_is_missing_is_named(node_with, arch, driver, installed):
    node = node_with(cuda=[gpu(arch)], cuda_version=driver, nvrtc=installed)
    advice = f"sm_{arch}: install NVRTC (libnvrtc.so) of CUDA 12"
    assert advice in node.call("devices")["backends"]["cuda"]["note"]
    result = node.call("verify", **CHECK)
    assert result["verdict"] == "unsupported" and advice in result["detail"]


def test_without_a_fitting_nvrtc_opencl_runs_the_kernel(node_with):
    through_opencl = {**gpu(70), "type": 4, "extensions": "cl_khr_device_uuid"}
    node = node_with(cuda=[gpu(70)], opencl=[through_opencl], nvrtc=NVRTC_13)
    with node.connect() as client:
        client.send("verify", progress=True, **CHECK)
        while (event := client.receive()[2][0])["event"] != "started":
            pass
    assert event["backend"] == "opencl"


def test_a_driver_before_cuda_11_4(node_with):
    node = node_with("cuda-11.0", cuda=[gpu(70)], cuda_version=11000)
    assert node.call("devices")["devices"][0]["uuid"].startswith("07070707-")


def test_rusticl_without_devices_is_explained(node_with):
    node = node_with(opencl=[], platform={"name": "rusticl"})
    assert "RUSTICL_ENABLE" in node.call("devices")["backends"]["opencl"]["note"]


def test_another_process_on_a_mig_slice_is_mentioned():
    uuid = "00000000-0000-0000-0000-000000000001"
    under = ("env", f"LD_LIBRARY_PATH={FAKES}/nvml", f"FAKE_NVML_DEVICE=MIG-{uuid}")
    device = {**worker.device("cpu"), "uuid": uuid}
    busy = ROOT / "test/support/kernels/busy.json"
    events = worker.job("tune", device, busy, "single", under=under, budget=60, most_trials=1)
    assert any("another process" in event.get("message", "") for event in events)
