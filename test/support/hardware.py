"""Devices for the fake drivers to list."""

import pytest

GPU, CPU = 4, 2
H100 = {
    "name": "NVIDIA H100 80GB HBM3",
    "vendor": "NVIDIA Corporation",
    "type": GPU,
    "driver": "580.1",
    "extensions": "cl_nv_device_attribute_query cl_khr_device_uuid cl_khr_fp64",
    "major": 9,
    "minor": 0,
    "work_group": 1024,
    "local_bytes": 49152,
    "uuid": 0xAB,
}
TONGA = {
    "name": "Tonga",
    "board": "AMD Radeon R9 380",
    "vendor": "Advanced Micro Devices, Inc.",
    "type": GPU,
    "extensions": "cl_amd_device_attribute_query",
    "work_group": 256,
    "local_bytes": 32768,
}
XEON = {
    "name": "  Intel(R) Xeon(R) Processor ",
    "vendor": "GenuineIntel",
    "type": CPU,
    "work_group": 64,
}

# In CUDA's own order, which is not that of the bus. Each gets a row with its number from 1.
GPUS = [
    {**H100, "name": f"NVIDIA {name}", "uuid": 0xA0 + at, "pci": f"0000:{bus}:00.0"}
    for at, (name, bus) in enumerate([("H200", "c1"), ("L40S", "41"), ("A30", "81")])
]


@pytest.fixture
def three_gpus(with_hardware):
    daemon = with_hardware(cuda=GPUS, opencl=[XEON, *GPUS])
    devices = daemon.call("devices")["devices"]
    rows = [
        {"device": each["name"], "params": {"VW2": 1, "WGS2": 1 << each["id"], "WPT2": 1}}
        for each in devices
    ]
    daemon.serve("rows.json", "clblast/XgemvFast", rows)
    return daemon
