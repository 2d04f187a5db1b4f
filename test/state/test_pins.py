"""Pins and their history."""
import pytest


def params(daemon, device="Tonga", **arguments):
    answer = daemon.lookup(device, "xdot", **arguments)
    return answer["params"]["WGS1"], answer["origin"]


def test_a_pin_outranks_files_and_outlives_the_daemon(daemon):
    daemon.serve("x.json", "clblast/Xdot", [{"device": "Tonga", "params": {"WGS1": 32, "WGS2": 32}}])
    daemon.ctl("pin", "Tonga", "xdot", "WGS1=512,WGS2=16")
    assert params(daemon) == (512, "pinned")
    assert params(daemon, vendor="Advanced Micro Devices, Inc.", type="gpu") == (512, "pinned")
    assert params(daemon, precision="double")[1] == params(daemon, "Tahiti")[1] == "table"
    daemon.kill()
    assert params(daemon.start()) == (512, "pinned")
    daemon.ctl("unpin", "tonga", "XDOT")
    assert params(daemon) == params(daemon.restart()) == (32, "table")
    assert "has no pin for Tonga" in daemon.ctl("unpin", "Tonga", "xdot", status=1).stderr


def test_history_and_going_back(daemon):
    for size in [128, 256]:
        daemon.call("pin", device="Tonga", kernel="xdot", params={"WGS1": size})
    daemon.call("pin", device="Tahiti", kernel="xaxpy", params={"WGS": 32})
    first, second = daemon.call("history", device="tonga")["entries"]
    assert (first["active"], second["active"]) == (False, True)
    assert first["row"]["params"] == {"WGS1": 128, "WGS2": 32}, "completed from the row that was served"
    daemon.ctl("revert", first["id"])
    assert params(daemon) == (128, "pinned")
    assert [line.split()[4:6] for line in daemon.ctl("history", "Tonga", "xdot").stdout.splitlines()[1:]] == [
        ["pin", "-"], ["pin", "-"], ["revert", "pinned"]]
    assert daemon.refusal("revert", entry=99).code == "not_found"


@pytest.mark.parametrize("kernel, text, status, words", [
    ("xdot", "WGS1=48", 1, "not pinned: breaks the constraint"), ("xaxpy", "WPT=0", 1, "not pinned"),
    ("xdot", "WGS=64", 2, "has no parameter WGS; it has WGS1 WGS2"), ("xdot", "WGS1=64,WGS1=32", 2, "twice"),
    ("xger", "WGS1=8", 2, "give a value for WGS2"), ("nothing", "X=1", 1, "unknown kernel"),
])
def test_a_bad_pin_is_refused(daemon, kernel, text, status, words):
    assert words in daemon.ctl("pin", "Tonga", kernel, text, status=status).stderr
    assert daemon.call("history")["entries"] == []


def test_a_device_need_not_be_installed_or_known(daemon):
    name = "Card'); DROP TABLE choices; --"
    assert "check its spelling" in daemon.ctl("pin", name, "xdot", "WGS1=16").stderr
    assert params(daemon.restart(), name) == (16, "pinned")


def test_a_pin_for_an_architecture_or_a_shape(daemon):
    daemon.ctl("pin", "sm_90", "xdot", "WGS1=16")
    assert params(daemon, "H200") == (16, "pinned") and params(daemon, "A100")[1] == "table"
    daemon.ctl("pin", "Tonga", "xdot", "WGS1=8", "--shape", "n=1000")
    assert params(daemon, shape={"n": 2000}) == (8, "pinned") and params(daemon, shape={"n": 2001})[1] == "table"
    daemon.ctl("unpin", "Tonga", "xdot", "--shape", "n=1000")
    assert params(daemon, shape={"n": 1000})[1] == "table"


def test_variant_names_and_macros_are_read_as_parameters(daemon):
    daemon.ctl("pin", "H100", "scan.exclusive.max", "ipt_22.tpb_384.ns_1904.dcid_6.l2w_830.trp_1.ld_0")
    daemon.ctl("pin", "H100", "scan.exclusive.max", "TUNE_ITEMS=20", "ld=1")
    assert daemon.lookup("H100", "scan.exclusive.max")["params"] == {
        "ipt": 20, "tpb": 384, "ns": 1904, "dcid": 6, "l2w": 830, "trp": 1, "ld": 1}


def test_the_closer_pin_wins(daemon):
    daemon.ctl("pin", "H100", "xdot", "WGS1=256")
    daemon.ctl("pin", "sm_90", "xdot", "WGS1=512")
    assert (params(daemon, "H100")[0], params(daemon, "H200")[0]) == (256, 512)


def test_a_pin_for_one_shape_does_not_displace_one_for_all(daemon):
    daemon.ctl("pin", "Tonga", "xdot", "WGS1=256")
    daemon.ctl("pin", "Tonga", "xdot", "WGS1=8", "--shape", "n=64")
    assert [params(daemon, shape=shape)[0] for shape in [None, {"n": 64}, {"n": 9999}]] == [256, 8, 256]


def test_a_pin_does_not_change_what_a_name_means(daemon):
    daemon.ctl("pin", "Tonga", "xdot", "WGS1=256", "--vendor", "NVIDIA")
    assert params(daemon) == (64, "table")
