"""One device, many names; and different devices with similar ones."""
import pytest
from harness import Daemon

LONG = "Intel(R) HD Graphics 5500 BroadWell U-Processor GT2"
ROWS = [
    ("NVIDIA", "SM6.1", "GeForce GTX 1080"), ("NVIDIA", "SM8.9", "NVIDIA GeForce RTX 4090"),
    ("NVIDIA", "SM8.9", "NVIDIA GeForce RTX 4070 Ti"), ("NVIDIA", "SM9.0", "NVIDIA H200"),
    ("NVIDIA", "SM9.0", "NVIDIA H100 80GB HBM3"), ("NVIDIA", "SM9.0", None),
    ("NVIDIA", "SM7.5", "NVIDIA GeForce RTX 2070 SUPER"), ("NVIDIA", "SM7.5", "NVIDIA GeForce RTX 2070 Super"),
    ("NVIDIA", "SM6.1", "TITAN X (Pascal)"), ("NVIDIA", "SM5.2", "GeForce GTX TITAN X"),
    ("AMD", "gfx1100", "Radeon RX 7900 XTX"), ("AMD", "gfx90a", None), ("AMD", "Fiji", None),
    ("AMD", "Tonga", None), ("AMD", None, "Hawaii"), ("AMD", "gfx906:sramecc+:xnack-", "AMD Instinct MI50/MI60"),
    ("AMD", "gfx902", "AMD Radeon(TM) Graphics"), ("AMD", "gfx90c", "AMD Radeon(TM) Graphics"),
    ("AMD", "gfx1035", "AMD Radeon(TM) Graphics"), ("AMD", None, "haswell-AMD EPYC"),
    ("AMD", None, "AMD Radeon RX 570 Series (radeonsi, polaris10, LLVM 15.0.6, DRM 3.49, 6.1.0)"),
    ("AMD", None, "AMD Radeon Graphics (radeonsi, renoir, LLVM 15.0.6, DRM 3.49, 6.1.0)"),
    ("Intel", None, "Intel(R) Xeon(R) Processor"), ("Intel", None, LONG[:50]),
    ("Intel", None, "Intel(R) Core(TM) i7 CPU         920  @ 2.67GHz"),
    ("QUALCOMM", "OpenCL C 2.0 Adreno(TM) 640", "QUALCOMM Adreno(TM)"),
    ("QUALCOMM", "OpenCL C 3.0 Adreno(TM) 740", "QUALCOMM Adreno(TM)"), (None, None, None),
]


@pytest.fixture(scope="module")
def named(tmp_path_factory):
    folder = tmp_path_factory.mktemp("names")
    daemon = Daemon(folder, tables=[folder / "site"]).start()
    daemon.serve("k.json", "test/k", [
        {**{field: text for field, text in zip(["vendor", "arch", "device"], row) if text}, "params": {"ROW": number}}
        for number, row in enumerate(ROWS)])
    yield daemon
    daemon.stop()


def row_for(daemon, device, **arguments):
    """The device of the row that answers, else its architecture."""
    _, arch, name = ROWS[daemon.lookup(device, "k", **arguments)["params"]["ROW"]]
    return name or arch


@pytest.mark.parametrize("typed, expected", [
    ("NVIDIA GeForce GTX 1080", "GeForce GTX 1080"), ("gtx 1080", "GeForce GTX 1080"),
    ("AMD Radeon RX 7900 XTX", "Radeon RX 7900 XTX"), ("RTX 4090", "NVIDIA GeForce RTX 4090"),
    ("rtx-4090", "NVIDIA GeForce RTX 4090"), ("NVIDIA_H200", "NVIDIA H200"), ("H100", "NVIDIA H100 80GB HBM3"),
    ("Intel Core i7 CPU 920 @ 2.67GHz", "Intel(R) Core(TM) i7 CPU         920  @ 2.67GHz"),
    ("Intel® Xeon® Processor", "Intel(R) Xeon(R) Processor"),
    ("NVIDIA GeForce RTX 2070 SUPER", "NVIDIA GeForce RTX 2070 SUPER"),
    ("NVIDIA GeForce RTX 2070 Super", "NVIDIA GeForce RTX 2070 Super"),
    ("RTX 2070 Super", "NVIDIA GeForce RTX 2070 Super"),
    ("SM9.0", "SM9.0"), ("sm_90", "SM9.0"), ("sm_90a", "SM9.0"), ("9.0", "SM9.0"), ("H100 PCIe", "SM9.0"),
    ("gfx90a:sramecc+:xnack-", "gfx90a"), ("MI250X", "gfx90a"), ("gfx803", "Fiji"), ("Tonga", "Tonga"),
    ("pthread-haswell-AMD EPYC", "haswell-AMD EPYC"),
    ("cpu-skylake-avx512-Intel(R) Xeon(R) Processor", "Intel(R) Xeon(R) Processor"),
    ("AMD Radeon RX 570 Series (radeonsi, polaris10, LLVM 18.1.8, DRM 3.57, 6.10.2)", ROWS[20][2]),
    ("AMD Radeon Graphics (radeonsi, renoir, LLVM 18.1.8, DRM 3.57, 6.10.2)", ROWS[21][2]),
    (LONG, LONG[:50]), ("AMD Instinct MI50/MI60", "AMD Instinct MI50/MI60"), ("TITAN X (Pascal)", "TITAN X (Pascal)"),
])
def test_same_device(named, typed, expected):
    assert row_for(named, typed) == expected


@pytest.mark.parametrize("typed", [
    "RTX 4070", "NVIDIA GeForce RTX 4090 D", "4090", "TITAN X", "NVIDIA H100 80GB HBM3 MIG 1g.10gb", "Intel Graphics",
    "AMD Radeon Graphics (radeonsi, gfx1103_r1, LLVM 18.1.8, DRM 3.57, 6.10.2)", "NVIDIA", "(R)", "日本語",
])
def test_other_device(named, typed):
    assert row_for(named, typed) is None


def test_as_drivers_report_them(named):
    nvidia, amd = {"vendor": "NVIDIA Corporation"}, {"vendor": "Advanced Micro Devices, Inc."}
    assert row_for(named, "NVIDIA GeForce GTX 1080", **nvidia, arch="SM6.1") == "GeForce GTX 1080"
    assert row_for(named, "NVIDIA H100 80GB HBM3 MIG 1g.10gb", **nvidia, arch="SM9.0") == "SM9.0"
    assert row_for(named, "AMD Instinct MI50/MI60", **amd, arch="gfx906") == "AMD Instinct MI50/MI60"
    assert row_for(named, "AMD Radeon R9 290X", **amd, arch="Hawaii") == "Hawaii"
    assert row_for(named, "pthread-haswell-AMD EPYC", vendor="AuthenticAMD") == "haswell-AMD EPYC"


@pytest.mark.parametrize("name, arches", [
    ("AMD Radeon(TM) Graphics", ["gfx902", "gfx90c", "gfx1035"]),
    ("qualcomm adreno", ["OpenCL C 2.0 Adreno(TM) 640", "OpenCL C 3.0 Adreno(TM) 740"]),
])
def test_a_name_of_several_devices_needs_its_architecture(named, name, arches):
    refused = named.refusal("lookup", device=name, kernel="k")
    assert refused.code == "ambiguous"
    for arch in arches:
        assert arch in refused.message
        assert ROWS[named.lookup(name, "k", arch=arch)["params"]["ROW"]][1] == arch
