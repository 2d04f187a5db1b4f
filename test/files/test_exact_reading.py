"""Files and options mean what they say, or are refused."""

import json
import os
import shutil
import subprocess

import pytest
from harness import BUILD, paramctl, write_table

CARD = {"device": "Card", "device_vendor": "NVIDIA Corporation", "device_type": "GPU"}


def tuner_file(folder, family, *results, **fields):
    listed = [{"time": ms, "parameters": {**params, "PRECISION": 32}} for ms, params in results]
    document = {"kernel_family": family, "precision": "32", **CARD, **fields, "results": listed}
    folder.mkdir(exist_ok=True)
    path = folder / f"clblast_{family}_32.json"
    path.write_text(json.dumps(document))
    return path


@pytest.mark.parametrize("blank", ["", " ", "\u00a0"])
@pytest.mark.parametrize("field", ["device", "arch", "vendor"])
def test_a_blank_field_does_not_widen_a_row(tmp_path, field, blank):
    in_row = write_table(tmp_path / "a.json", "test/k", [{field: blank, "params": {"X": 1}}])
    in_table = write_table(tmp_path / "b.json", "test/k", [{"params": {"X": 1}}], **{field: blank})
    assert paramctl("check", in_row, in_table, status=1).stderr.count(f'"{field}" is blank') == 2


def test_a_blank_architecture_is_harmless_beside_a_device(daemon):
    daemon.serve("k.json", "test/k", [{"device": "Card", "arch": "", "params": {"X": 1}}])
    assert daemon.lookup("Card", "k")["match"] == "device"


def test_a_blank_device_does_not_widen_a_pin(daemon):
    assert "blank" in daemon.ctl("pin", "", "xdot", "WGS1=64", "--vendor", "AMD", status=2).stderr


def test_a_range_in_any_comment(daemon, tmp_path):
    (tmp_path / "k.cl").write_text(
        "//%RANGE% A a 1:2:1\n"
        "//\t%RANGE%\tB b 1:3:1\n"
        "/* %RANGE% C c 1:4:1 */ /*%VALUES% D d 1,2*/\n"
        "/*\n * %VALUES% E e 1,2,4\n   %range% F f 1:5:1\n"
        " * %RANGE% lines declare the axes.\n */\n"
        "//\u00a0%RANGE%\u00a0G g 1:6:1\r\n"
        "// Write `%RANGE%` as in CUB 2.\n"
        "// %//RANGE//% H h 1:2:1\n"
    )
    daemon.ctl("import", tmp_path / "k.cl", "--into", daemon.site)
    counts = {axis["name"]: axis["count"] for axis in daemon.call("space", kernel="k")["axes"]}
    assert counts == {"a": 2, "b": 3, "c": 4, "d": 2, "e": 3, "f": 5, "g": 6}
    (tmp_path / "k.cl").write_text("/* %RANGE% A 1:2:1 */\n")
    assert "line 1" in daemon.ctl("import", tmp_path / "k.cl", "--into", tmp_path, status=1).stderr


def test_a_chained_comparison_tests_both_bounds(start, tmp_path):
    (tmp_path / "kernels").mkdir()
    space = [{"name": "X", "range": "1:2048:1"}]
    description = {"format": 1, "kernel": "t/k", "space": space, "constraints": ["32 <= X <= 1024"]}
    (tmp_path / "kernels/k.json").write_text(json.dumps(description))
    daemon = start(kernels=[tmp_path / "kernels"])
    daemon.serve("k.json", "t/k", [{"params": {"X": size}} for size in [31, 1025, 1024]])
    assert daemon.lookup("Card", "k")["params"] == {"X": 1024}


@pytest.mark.parametrize(
    "words",
    [
        "lookup A xdot --precision half --precision double",
        "lookup A xdot --limits work_group=64 --limits local_bytes=1",
        "verify 0 xdot --params WGS1=64 --params WGS2=32",
        "pin A xdot WGS1=64 --shape n=1 --shape n=2",
        "tune 0 xdot --budget 1 --budget 2",
        "tune 0 xdot --shape n=1 --shape n",
    ],
)
def test_a_second_value_is_not_dropped(tmp_path, words):
    option = words.split()[-2]
    assert option in paramctl("--socket", tmp_path / "none", *words.split(), status=2).stderr


def test_the_daemon_takes_one_state_folder(tmp_path):
    words = ["--socket", tmp_path / "s", "--state", tmp_path / "a", "--state", tmp_path / "b"]
    done = subprocess.run([BUILD / "paramd", *words], capture_output=True, timeout=10, check=False)
    assert (done.returncode, b"two values" in done.stderr) == (2, True)


def test_a_time_of_zero_does_not_win(daemon, tmp_path):
    never_ran, measured = {"VW": 4, "WGS": 64, "WPT": 4}, {"VW": 1, "WGS": 128, "WPT": 1}
    tuner_file(tmp_path / "in", "xaxpy", (0.0, never_ran), (0.4, measured))
    tuner_file(tmp_path / "in", "xaxpy_2", (0.0, never_ran))
    assert "time of 0" in daemon.ctl("import", tmp_path / "in", "--into", daemon.site).stderr
    assert daemon.lookup("Card", "xaxpy")["params"] == measured


def test_old_gemv_tuners_are_three_kernels(daemon, tmp_path):
    rows = {
        "Xgemv": {"WGS1": 256, "WPT1": 1},
        "XgemvFast": {"WGS2": 128, "WPT2": 2, "VW2": 2},
        "XgemvFastRot": {"WGS3": 64, "WPT3": 4, "VW3": 4},
    }
    for number, params in enumerate(rows.values(), 1):
        tuner_file(tmp_path / "in", f"xgemv_{number}", (1 / number, params))
    daemon.ctl("import", tmp_path / "in", "--into", daemon.site)
    assert {kernel: daemon.lookup("Card", kernel)["params"] for kernel in rows} == rows


def test_a_board_without_a_name(with_hardware, tmp_path):
    amd = {"vendor": "AMD", "type": 4, "extensions": "cl_amd_device_attribute_query"}
    daemon = with_hardware(opencl=[{**amd, "name": "gfx908:sramecc-:xnack-", "board": ""}])
    params, arch = {"VW": 8, "WGS": 128, "WPT": 2}, "gfx908:sramecc+:xnack-"
    names = {"clblast_device_name": "", "clblast_device_architecture": arch, "device": arch}
    path = tuner_file(tmp_path / "in", "xaxpy", (0.1, params), device_vendor="AMD", **names)
    daemon.ctl("import", path, "--into", daemon.site)
    assert daemon.lookup(0, "xaxpy")["params"] == params


def test_the_gemm_routine_tuned_at_one_size(daemon, tmp_path):
    results = [(ms, {"XGEMM_MIN_INDIRECT_SIZE": size}) for ms, size in [(9.0, 0), (4.0, 513)]]
    sizes = {"arg_m": "512", "arg_n": "512", "arg_k": "512"}
    path = tuner_file(tmp_path / "in", "gemm_routine_single_size", *results, **sizes)
    daemon.ctl("import", path, "--into", daemon.site)
    answer = daemon.lookup("Card", "GemmRoutine", shape={"m": 512})
    assert (answer["params"], answer["shape"]["k"]) == (results[1][1], 512)


@pytest.mark.parametrize(("arch", "written"), [("gfx900:xnack-",) * 2, ("gfx900", "Vega")])
def test_an_export_suits_clblasts_script(daemon, arch, written):
    row = {"device": "Card", "vendor": "AMD", "arch": arch, "precision": "single"}
    daemon.serve("k.json", "clblast/Xaxpy", [{**row, "params": {"VW": 1, "WGS": 64, "WPT": 1}}])
    words = ["export", "Card", "xaxpy", "--precision", "single", "--format", "clblast"]
    exported = json.loads(daemon.ctl(*words).stdout)
    assert exported["clblast_device_architecture"] == written
    assert exported["results"][0]["time"] > 0


@pytest.mark.parametrize(
    ("stated", "written"),
    [
        (("NVIDIA Corporation", "GPU", "sm_90"), ("NVIDIA", "GPU", "SM9.0")),
        (("nvidia", "gpu", "12.0"), ("NVIDIA", "GPU", "SM12.0")),
        (("AuthenticAMD", "CPU", ""), ("AuthenticAMD", "CPU", "")),
        (("GenuineIntel", "Accelerator", ""), ("Intel", "accelerator", "")),
    ],
)
def test_an_export_respells_a_files_device_for_clblast(tmp_path, stated, written):
    row = dict(zip(["vendor", "type", "arch"], stated, strict=True))
    row |= {"device": "Card", "precision": "single", "params": {"VW": 1, "WGS": 64, "WPT": 1}}
    path = write_table(tmp_path / "k.json", "clblast/Xaxpy", [row])
    exported = json.loads(paramctl("export", path, "--format", "clblast").stdout)
    fields = ["vendor", "type", "architecture"]
    assert tuple(exported[f"clblast_device_{field}"] for field in fields) == written


def test_a_file_in_utf16_is_not_passed_over_in_silence(tmp_path):
    result = (0.1, {"VW": 8, "WGS": 128, "WPT": 2})
    path = tuner_file(tmp_path / "in", "xaxpy", result)
    path.with_name("saved.json").write_text(path.read_text(), encoding="utf-16")
    words = ["--socket", tmp_path / "none", "import", path.parent, "--into", tmp_path / "out"]
    assert "saved.json: left out: not text in UTF-8" in paramctl(*words).stderr


def test_a_folder_is_read_once(start, tmp_path):
    daemon = start(mask=None)
    (daemon.site / "z").symlink_to("sub")
    daemon.serve("sub/k.json", "test/k", [{"params": {"X": 1}}])
    for name in "ab":
        (daemon.site / name).symlink_to(".")
    report = daemon.call("reload", probe=False)
    assert [error["file"][-2:] for error in report["load_errors"]] == ["/a", "/b"]
    files = [file["path"] for file in report["files"] if file["layer"] == 1]
    assert files == [str(daemon.site / "sub/k.json")]

    (daemon.site / "sub/bad.json").write_text('{"format": 1, "tables": 3}')
    done = daemon.ctl("import", daemon.site, "--into", tmp_path / "out", status=1)
    assert done.stderr.count("bad.json") == 1


def test_an_import_is_readable_or_says_that_it_is_not(start, other_user, open_folder, tmp_path):
    program, tables = shutil.copy(BUILD / "paramd", open_folder), open_folder / "tables"
    tables.mkdir()
    daemon = start(program=program, tables=[tables], state=open_folder / "state", **other_user)
    path = tuner_file(tmp_path / "in", "xaxpy", (0.1, {"VW": 8, "WGS": 128, "WPT": 2}))
    daemon.ctl("import", path, "--into", tables, umask=0o027)
    assert daemon.lookup("Card", "xaxpy")["params"]["VW"] == 8

    os.chmod(tables / "20-tuners", 0o700)
    path = tuner_file(tmp_path / "in", "xaxpy", (0.1, {"VW": 4, "WGS": 128, "WPT": 2}))
    done = daemon.ctl("import", path, "--into", tables, status=1)
    assert "Permission denied" in done.stderr
    assert "has reloaded" not in done.stdout
