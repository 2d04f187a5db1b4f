"""What people and scripts see."""
import json
import re
import subprocess

import pytest
from harness import BUILD, ROOT, SHIPPED, paramctl, write_table


def test_a_routine_shows_each_of_its_kernels(daemon):
    lines = daemon.ctl("lookup", "Tonga", "xgemv").stdout.splitlines()
    assert [re.split(r"  +", line)[:3] for line in lines[2:]] == [
        ["clblast/Xgemv", "WGS1=128 WPT1=2", "device"], ["clblast/XgemvFast", "VW2=1 WGS2=16 WPT2=4", "device"],
        ["clblast/XgemvFastRot", "VW3=8 WGS3=128 WPT3=32", "device"]]
    assert len({line.index("device") for line in lines[2:]} | {lines[1].index("MATCH")}) == 1, "aligned"
    assert len(daemon.ctl_json("lookup", "Tonga", "clblast/xgemv")) == 1


def test_json_is_the_protocols_map(daemon):
    assert daemon.ctl_json("lookup", "Tonga", "xgemv") == [
        daemon.lookup("Tonga", name) for name in ["Xgemv", "XgemvFast", "XgemvFastRot"]]
    for method in ["devices", "kernels", "jobs", "history"]:
        assert daemon.ctl_json(method) == [daemon.call(method)]


def test_every_lookup_argument_is_a_flag(daemon):
    assert daemon.ctl_json("lookup", "Card", "dgrad_n", "--vendor", "NVIDIA", "--type", "gpu", "--arch", "sm_80",
                           "--precision", "64", "--shape", "m=4,n=51200,k=10", "--limits", "local_bytes=49152",
                           "--library-version", "1.0", "--explain") == [
        daemon.lookup("Card", "dgrad_n", vendor="NVIDIA", type="gpu", arch="sm_80", precision="double",
                      shape={"m": 4, "n": 51200, "k": 10}, limits={"local_bytes": 49152}, explain=True)]


def test_formats_for_tools(daemon):
    def output(kernel, format):
        return daemon.ctl("lookup", "Tonga", kernel, "--format", format).stdout

    assert output("xdot", "defines") == "-DWGS1=64 -DWGS2=32\n"
    assert output("xdot", "env") == "WGS1=64\nWGS2=32\n"
    assert output("scan.exclusive.max", "defines").startswith("-DTUNE_ITEMS=15 -DTUNE_THREADS=128 ")
    assert output("scan.exclusive.max", "variant") == "ipt_15.tpb_128.ns_350.dcid_1.l2w_450.trp_1.ld_0\n"


def test_explain_and_withheld_rows(daemon):
    words = ["lookup", "GTX 1080", "xdot", "--limits", "work_group=256"]
    assert "withheld the row for GeForce GTX 1080" in daemon.ctl(*words).stderr
    explained = daemon.ctl(*words, "--explain").stdout
    assert re.search(r"withheld +device .* needs 512 threads.*\nchosen +vendor .*\nlost +default", explained)


def test_suggestions_go_to_stderr(daemon):
    misspelt = daemon.ctl("lookup", "Tonag", "xdot")
    assert "did you mean 'Tonga'" in misspelt.stderr and "default" in misspelt.stdout and "mean" not in misspelt.stdout
    assert "did you mean clblast/Xaxpy?" in daemon.ctl("lookup", "Tonga", "xapxy", status=1).stderr
    assert "did you mean lookup?" in paramctl("lokup", status=2).stderr


def test_space(daemon):
    shown = daemon.ctl("space", "cub/scan.exclusive.max").stdout
    assert len(re.findall(r"TUNE_\w+ +\d+:\d+:\d+ ", shown)) == 7 and "3,097,748,448 variants" in shown


@pytest.mark.parametrize("words", [
    [], ["lookup"], ["lookup", "a", "b", "c"], ["devices", "--budget", "1"], ["--frobnicate"], ["cancel", "soon"],
    ["lookup", "xdot", "--shape", "n=big"], ["lookup", "xdot", "--format", "xml"], ["verify", "0"], ["tune", "0"],
    ["lookup", "xdot", "--format", "env", "--json"], ["tune", "0", "xdot", "--budget", "nan"], ["pin", "0", "xdot", "WGS1"],
])
def test_misuse_needs_no_daemon(words, tmp_path):
    done = paramctl("--socket", tmp_path / "none", *words, status=2)
    assert done.stdout == "" and done.stderr.startswith("paramctl: ")


def test_help():
    commands = re.findall(r"^  ([a-z]+) ", paramctl("--help").stdout, re.M)
    assert {"lookup", "devices", "kernels", "space", "status", "reload", "check"} <= set(commands)
    for command in commands:
        assert paramctl(command, "--help").stdout.startswith(f"Usage: paramctl {command} ")
        assert paramctl("--socket", "/nonexistent", "help", command).stdout == paramctl(command, "--help").stdout
    assert paramctl("help").stdout == paramctl("--help").stdout
    assert "did you mean tune?" in paramctl("help", "tunee", status=2).stderr


def test_a_job_runs_on_the_first_device_unless_one_is_named(start, scripted_worker):
    node = start(program=scripted_worker)
    [named], [unnamed] = node.ctl_json("verify", "0", "xdot"), node.ctl_json("verify", "xdot")
    assert (unnamed["device"], unnamed["kernel"]) == (named["device"], "clblast/Xdot")
    for command in "verify", "tune":
        assert "name a kernel" in node.ctl(command, status=2).stderr


def test_output_that_cannot_be_written_fails():
    with open("/dev/full", "w") as full:
        assert subprocess.run([BUILD / "paramctl", "--help"], stdout=full, stderr=subprocess.DEVNULL).returncode == 1


def test_status_and_reload_report_a_bad_file(daemon):
    assert "rows for" in daemon.ctl("reload").stdout
    (daemon.site / "bad.json").write_text("{")
    assert "bad.json: line 1" in daemon.ctl("reload", status=1).stderr
    daemon.lookup("Card \x1b[2J", "xdot")
    status = daemon.ctl("status").stdout
    assert "bad.json: line 1" in status and re.search(r"1 +default +Card \?\[2J +clblast/Xdot", status)


def test_prometheus_text(daemon):
    daemon.lookup('A "quoted"\\\nname', "xdot")
    lines = daemon.ctl("status", "--format", "prometheus").stdout.splitlines()
    assert all(re.fullmatch(r'# (HELP|TYPE) paramd_\w+ .+|paramd_\w+(\{(\w+="([^"\\]|\\.)*",?)+\})? \d+', line)
               for line in lines)
    assert 'paramd_lookups_total{match="default"} 1' in lines
    assert r'paramd_fallbacks_total{kernel="clblast/Xdot",device="A \"quoted\"\\\nname",precision="single"} 1' in lines


def test_everything_shipped_passes_check():
    results = paramctl("check", "--json", SHIPPED, ROOT / "kernels/builtin").stdout.splitlines()
    assert len(results) > 20 and all(json.loads(line)["ok"] for line in results)


def test_check_names_each_problem(tmp_path):
    good = write_table(tmp_path / "good.json", "test/k", [{"params": {"X": 1}}])
    rows = write_table(tmp_path / "rows.json", "clblast/Xdot", [
        {"params": {"WGS1": 64, "WGS2": 32}}, {"device": "Card", "params": {"WGS1": 48, "WGS2": 32}}])
    done = paramctl("check", good, rows, tmp_path / "absent.json", status=1)
    assert "good.json: ok" in done.stdout and "row 2 (Card, any precision): breaks the constraint" in done.stdout
    assert "absent.json: No such file" in done.stderr

    description = {"format": 1, "kernel": "test/k", "space": [{"name": "X", "range": "1:4:1"}], "constraints": ["X > 1"]}
    (tmp_path / "k.json").write_text(json.dumps(description))
    assert "breaks the constraint X > 1" in paramctl("check", good, tmp_path / "k.json", status=1).stdout
    (tmp_path / "k.json").write_text(json.dumps({**description, "constraints": ["X > Y"]}))
    assert "constraint 1: in 'X > Y': unknown name 'Y'" in paramctl("check", tmp_path / "k.json", status=1).stderr
