"""What is known about a device only ever helps, however its driver spells it."""

import itertools

import pytest

GPU, CPU = 4, 2
CLOSENESS = ["device", "arch", "vendor", "default"]
AMD = "Advanced Micro Devices, Inc."
MESA = " (radeonsi, navi22, LLVM 19.1.7, DRM 3.59, 6.12.1)"

# A row's vendor, type, architecture and device.
ROWS = [
    ("NVIDIA", "gpu", "SM8.9", "NVIDIA GeForce RTX 4090"),
    ("NVIDIA", "gpu", "SM8.9", None),
    ("NVIDIA", "gpu", "SM9.0", None),
    ("NVIDIA", "gpu", None, None),
    ("AMD", "gpu", "gfx1031", "AMD Radeon RX 6700 XT"),
    ("AMD", "gpu", "Ellesmere", "AMD Radeon RX 480"),
    ("AMD", "gpu", "gfx1035", "AMD Radeon Graphics"),
    ("AMD", "gpu", "gfx1036", "AMD Radeon Graphics"),
    ("AMD", "gpu", "Fiji", None),
    ("AMD", "gpu", "gfx906:sramecc+:xnack-", None),
    ("AMD", "gpu", "gfx942", None),
    ("AMD", "gpu", None, None),
    ("Intel", "gpu", None, "Intel(R) Iris(R) Xe Graphics"),
    ("Intel", "gpu", None, "Intel(R) UHD Graphics 620"),
    ("Intel", "gpu", None, "Intel(R) Graphics"),
    ("Intel", "gpu", None, "Intel(R) Arc(TM) A770 Graphics"),
    ("Intel", "cpu", None, "Intel(R) Xeon(R) Processor"),
    ("Intel", "gpu", None, None),
    (None, None, None, None),
]

# What is true of a device: name, vendor, type and architecture. Then the row that it should get.
DEVICES = [
    ("NVIDIA GeForce RTX 4090", "NVIDIA Corporation", "gpu", "sm_89", "NVIDIA GeForce RTX 4090"),
    ("NVIDIA GeForce RTX 4070", "NVIDIA Corp.", "gpu", "SM8.9", "SM8.9"),
    ("NVIDIA H100 PCIe", "NVIDIA Corporation", "gpu", "9.0", "SM9.0"),
    ("AMD Radeon RX 6700 XT" + MESA, "AMD", "gpu", "gfx1031", "AMD Radeon RX 6700 XT"),
    ("AMD Radeon RX 480", AMD, "gpu", "gfx803", "AMD Radeon RX 480"),
    ("Vega 20", "Advanced Micro Devices", "gpu", "gfx906+sram-ecc", "gfx906:sramecc+:xnack-"),
    ("AMD Instinct MI300X OAM", AMD, "gpu", "gfx942:sramecc+:xnack-", "gfx942"),
    ("Intel(R) Iris(R) Xe Graphics [0x9a49]", "Intel(R) Corporation", "gpu", None, ROWS[12][3]),
    ("Mesa Intel(R) UHD Graphics 620 (KBL GT2)", "Intel", "gpu", None, ROWS[13][3]),
    ("Intel(R) Graphics [0x56a0]", "Intel(R) Corporation", "gpu", None, ROWS[15][3]),
    ("Intel(R) Graphics [0x7d55]", "Intel Inc.", "gpu", None, "Intel"),
    ("cpu-haswell-Intel(R) Xeon(R) Processor", "GenuineIntel", "cpu", None, ROWS[16][3]),
]


def serve_rows(daemon):
    rows = []
    for number, row in enumerate(ROWS):
        fields = zip(["vendor", "type", "arch", "device"], row, strict=True)
        rows.append({**{name: text for name, text in fields if text}, "params": {"ROW": number}})
    daemon.serve("k.json", "test/k", rows)
    return daemon


def row_of(answer):
    vendor, _, arch, device = ROWS[answer["params"]["ROW"]]
    return device or arch or vendor


def test_a_true_fact_never_makes_an_answer_worse(daemon, with_hardware):
    """The drivers here report no architecture, as Mesa's and Intel's do not."""
    listed = [
        {"name": name, "vendor": vendor, "type": GPU if kind == "gpu" else CPU}
        for name, vendor, kind, _, _ in DEVICES
    ]
    nodes = {False: serve_rows(daemon), True: serve_rows(with_hardware(opencl=listed))}
    assert len(nodes[True].call("devices")["devices"]) == len(DEVICES)
    for name, vendor, kind, arch, expected in DEVICES:
        facts = {"vendor": vendor, "type": kind, "arch": arch, "installed": True}
        answers = {}
        for count in range(len(facts) + 1):
            for known in itertools.combinations(facts, count):
                stated = {fact: facts[fact] for fact in known if fact != "installed"}
                answers[frozenset(known)] = nodes["installed" in known].lookup(name, "k", **stated)
        for (fewer, before), (more, after) in itertools.permutations(answers.items(), 2):
            if fewer < more:
                closer = CLOSENESS.index(after["match"]) < CLOSENESS.index(before["match"])
                assert closer or row_of(after) == row_of(before), (name, fewer, more)
        assert row_of(answers[frozenset(facts)]) == expected


def test_an_installed_device_is_completed_from_the_tables(with_hardware):
    name = "AMD Radeon RX 6700 XT" + MESA
    daemon = serve_rows(with_hardware(opencl=[{"name": name, "vendor": "AMD", "type": GPU}]))
    answer = daemon.lookup(0, "k")
    assert (row_of(answer), answer["device"]) == ("AMD Radeon RX 6700 XT", name)


def test_a_vendor_helps_without_a_type(daemon):
    serve_rows(daemon)
    assert row_of(daemon.lookup(None, "k", vendor="NVIDIA", arch="SM9.0")) == "SM9.0"
    assert row_of(daemon.lookup("AMD Radeon Graphics", "k", vendor=AMD)) == "AMD"


def test_a_cards_spellings_share_its_pin(daemon):
    daemon.ctl("pin", "MI300X", "xdot", "WGS1=512")
    for ending in ["", " OAM", " VF", "_OAM"]:
        for stated in [{}, {"vendor": AMD}]:
            answer = daemon.lookup("AMD Instinct MI300X" + ending, "xdot", explain=True, **stated)
            assert (answer["origin"], answer["identity"]["arch"]) == ("pinned", "gfx942")
    assert daemon.lookup("AMD Instinct MI300A", "xdot")["origin"] == "table"


@pytest.mark.parametrize("gap", ["\u00a0", "\u202f", "\u2009", "\u3000", " \u200b", "\u2011"])
def test_unusual_spaces_do_not_matter(daemon, gap):
    rows = [
        {"device": f"NVIDIA{gap}RTX{gap}4090", "params": {"X": 1}},
        {"device": "NVIDIA RTX 4080", "params": {"X": 2}},
        {"arch": "\ufeffSM\u00a08.6 ", "vendor": f"NVIDIA{gap}Corporation", "params": {"X": 3}},
    ]
    daemon.serve("k.json", "test/k", rows)
    names = ["RTX 4090", f"GeForce{gap}RTX{gap}4080{gap}", "sm_86"]
    assert [daemon.lookup(name, "k")["params"]["X"] for name in names] == [1, 2, 3]


def test_a_row_for_a_family(daemon):
    names = ["H100", "NVIDIA H100 NVL", "NVIDIA H200", "NVIDIA A100"]
    rows = [{"device": name, "params": {"X": number}} for number, name in enumerate(names)]
    daemon.serve("k.json", "test/k", [*rows, {"params": {"X": 9}}])
    expected = {"H100": 0, "H100 80GB HBM3": 0, "H100 NVL": 1, "H200": 2, "H200 NVL": 9, "A100": 3}
    assert {name: daemon.lookup(name, "k")["params"]["X"] for name in expected} == expected
    assert daemon.lookup("H100", "k", vendor="NVIDIA")["params"] == {"X": 0}


@pytest.mark.parametrize(
    ("family", "member"),
    [
        ("A100", "NVIDIA A100-SXM-64GB"),
        ("GH200", "NVIDIA GH200 144G HBM3e"),
        ("V100", "Tesla V100-DGXS-32GB"),
        ("V100", "Tesla V100S-PCIE-32GB"),
    ],
)
def test_a_family_covers_any_of_its_models(with_hardware, family, member):
    daemon = with_hardware(opencl=[{"name": member, "vendor": "NVIDIA Corporation", "type": GPU}])
    daemon.serve("k.json", "test/k", [{"device": family, "params": {"X": 1}}, {"params": {"X": 9}}])
    assert daemon.lookup(0, "k")["params"] == {"X": 1}
    assert daemon.lookup(family, "k")["device"] == member
    for other in [f"{member} MIG 1g.10gb", f"NVIDIA {family}0", f"Card {family}"]:
        assert daemon.lookup(other, "k")["params"] == {"X": 9}


def test_a_models_full_name_is_not_taken_for_its_family(with_hardware):
    daemon = with_hardware(opencl=[{"name": "NVIDIA H200 NVL", "vendor": "NVIDIA", "type": GPU}])
    installed = daemon.lookup(0, "xdot")["device"]  # this waits for the probe
    assert daemon.lookup("H200", "xdot")["device"] == installed
    assert daemon.lookup("NVIDIA H200", "xdot")["device"] == "NVIDIA H200"


def test_mesas_name_for_the_chip_tells_unnamed_cards_apart(daemon):
    def name(note):
        return f"AMD Radeon Graphics ({note}, DRM 3.49, 6.1.0)"

    rows = [{"device": name("renoir, LLVM 15.0.6"), "params": {"X": 1}}, {"params": {"X": 9}}]
    daemon.serve("k.json", "test/k", rows)
    expected = {"renoir, LLVM 16.0.6": 1, "radeonsi, renoir, ACO": 1, "rembrandt, LLVM 15.0.6": 9}
    assert {note: daemon.lookup(name(note), "k")["params"]["X"] for note in expected} == expected


@pytest.mark.parametrize("arch", ["compute_90", "compute_90a", "9.0a", "9.0+PTX", "90", "90a"])
def test_an_architecture_as_build_tools_write_it(daemon, arch):
    serve_rows(daemon)
    assert row_of(daemon.lookup("NVIDIA H100 PCIe", "k", arch=arch)) == "SM9.0"
    daemon.serve("own.json", "test/own", [{"arch": arch, "params": {"X": 1}}])
    assert daemon.lookup("H100", "own")["match"] == "arch"
