"""The probe, on PoCL and on fake drivers for hardware that is not here."""
import json
from pathlib import Path

from hardware import GPU, H100, TONGA, XEON
from harness import is_gone, wait_for



def test_pocl_is_listed_and_the_daemon_loads_no_driver(node):
    [pocl] = [device for device in node.call("devices")["devices"] if device["type"] == "cpu"]
    assert "opencl" in pocl["backends"] and "double" in pocl["precisions"] and pocl["limits"]["work_group"] >= 64
    assert pocl["name"] in node.ctl("devices").stdout
    libraries = Path(f"/proc/{node.process.pid}/maps").read_text()
    assert not any(name in libraries for name in ["OpenCL", "pocl", "libcuda", "libclblast"])


def test_no_driver_is_explained(daemon):
    listing = daemon.call("devices")
    assert listing["devices"] == [] and listing["backends"]["opencl"]["note"]
    assert "No device was found" in daemon.ctl("devices").stdout
    assert daemon.call("lookup", kernel="xdot")["match"] == "default"
    assert daemon.refusal("lookup", kernel="xdot", device=0).code == "unknown_device"
    assert daemon.refusal("verify", kernel="xdot", device="Tonga").code == "unknown_device"


def test_a_gpu_seen_through_both_back_ends_is_one_device(with_hardware):
    second = {**H100, "uuid": 0xCD}
    daemon = with_hardware(opencl=[XEON, second, H100], cuda=[H100, second])
    devices = daemon.call("devices")["devices"]
    assert [(device["id"], device["name"], {name: each["index"] for name, each in device["backends"].items()})
            for device in devices] == [(0, H100["name"], {"cuda": 0, "opencl": 2}),
                                       (1, H100["name"], {"cuda": 1, "opencl": 1}),
                                       (2, "Intel(R) Xeon(R) Processor", {"opencl": 0})]
    assert devices[0]["arch"] == "SM9.0"
    for selector in [None, 0, "1", "cuda:1", "opencl:2", devices[1]["uuid"], "GPU-" + devices[0]["uuid"].upper()]:
        assert daemon.lookup(selector, "xdot")["device"] == H100["name"]
    assert daemon.lookup("opencl:0", "xdot", limits={"work_group": 128})["device"] == devices[2]["name"]


def test_a_family_name_means_the_member_that_is_installed(with_hardware):
    daemon = with_hardware(cuda=[{**H100, "name": "NVIDIA H100 PCIe"}])
    daemon.call("devices")
    assert daemon.lookup("H100", "xdot")["device"] == "NVIDIA H100 PCIe"


def test_other_vendors_identities(with_hardware):
    adreno = {"name": "QUALCOMM Adreno(TM)", "vendor": "QUALCOMM", "type": GPU, "c_version": "OpenCL C 3.0 Adreno(TM) 740"}
    daemon = with_hardware(opencl=[TONGA, adreno, {**XEON, "name": "Odd ~~ \x1b[31m bytes"}])
    assert [(device["name"], device.get("arch")) for device in daemon.call("devices")["devices"]] == [
        ("AMD Radeon R9 380", "Tonga"), (adreno["name"], adreno["c_version"]), ("Odd ?? \x1b[31m bytes", None)]
    assert daemon.lookup(0, "XgemvFast")["params"] == {"VW2": 1, "WGS2": 16, "WPT2": 4}
    assert "\x1b" not in daemon.ctl("devices").stdout + daemon.log


def test_an_installed_devices_limits_apply(with_hardware):
    daemon = with_hardware(opencl=[{**H100, "name": "NVIDIA GeForce GTX 1080", "work_group": 256}])
    for device in [0, "GTX 1080"]:
        answer = daemon.lookup(device, "xdot")
        assert answer["match"] == "vendor" and "allows 256" in answer["skipped"][0]["reason"]


def test_a_driver_that_crashes_hides_only_its_own_devices(with_hardware):
    listing = with_hardware(opencl="crash", cuda=[H100]).call("devices")
    assert listing["backends"]["opencl"]["state"] == "crashed" and "crashed" in listing["backends"]["opencl"]["note"]
    assert [device["name"] for device in listing["devices"]] == [H100["name"]]


def test_lookups_by_name_go_on_while_a_driver_hangs(with_hardware):
    daemon = with_hardware("--probe-timeout", 3, opencl=[TONGA], cuda="hang")
    assert daemon.lookup("Tonga", "xdot")["match"] == "device"
    assert daemon.call("status")["probing"]
    listing = daemon.call("devices")
    assert listing["backends"]["cuda"]["state"] == "timeout" and len(listing["devices"]) == 1


def test_a_long_hang_is_not_waited_for(with_hardware):
    daemon = with_hardware("--probe-timeout", 300, opencl="hang")
    assert daemon.refusal("lookup", kernel="xdot", device=0).code == "busy"
    assert "still being asked" in daemon.ctl("devices").stdout


def test_a_device_that_appears_late_is_found(with_hardware, tmp_path):
    daemon = with_hardware(opencl=[])
    assert daemon.call("devices")["devices"] == []
    (tmp_path / "devices.json").write_text(json.dumps({"opencl": [TONGA]}))
    (tmp_path / "vendors/fake.icd").rename(tmp_path / "vendors/installed-now.icd")
    assert wait_for(lambda: daemon.call("devices")["devices"])[0]["arch"] == "Tonga"


def test_a_worker_dies_with_a_daemon_that_is_killed(with_hardware):
    daemon = with_hardware(opencl="hang")

    def hung_workers():
        pid = daemon.process.pid
        children = Path(f"/proc/{pid}/task/{pid}/children").read_text().split()
        return len(children) == 1 and "fake-icd" in Path(f"/proc/{children[0]}/maps").read_text() and children

    [worker] = wait_for(hung_workers)
    daemon.kill()
    wait_for(lambda: is_gone(worker))


def test_an_installed_devices_limits_apply_to_its_pins(node):
    assert "the device allows" in node.refusal("pin", device=0, kernel="xdot", params={"WGS1": 2**20}).message
