"""paramctl export, and importing its output again."""
import csv
import io
import json
import subprocess

import pytest
from harness import paramctl

AWKWARD = '=Card "Q", <b>é</b>; \\ ??/ */'


def rows_of(text):
    return [{"kernel": table["kernel"], **row} for table in json.loads(text)["tables"] for row in table["rows"]]


@pytest.fixture
def pinned(daemon):
    daemon.ctl("pin", "--vendor", "Acme", "--", AWKWARD, "Xaxpy", "VW=2,WGS=128,WPT=4")
    daemon.ctl("pin", "H100", "Xdot", "WGS1=512,WGS2=64", "--shape", "n=4096", "--precision", "double")
    daemon.ctl("pin", "H100", "scan.exclusive.max", "ipt_22.tpb_384.ns_1904.dcid_6.l2w_830.trp_1.ld_0")
    return daemon


@pytest.mark.parametrize("format", ["table", "csv", "header"])
def test_export_then_import_loses_nothing(pinned, tmp_path, format):
    exported = rows_of(pinned.ctl("export").stdout)
    assert [row["about"]["origin"] for row in exported] == ["pinned"] * 3
    pinned.ctl("export", "--format", format, "--output", tmp_path / "export")
    pinned.ctl("import", tmp_path / "export", "--into", tmp_path / "into")
    files = sorted((tmp_path / "into").rglob("*.json"))
    assert [row for path in files for row in rows_of(path.read_text())] == exported


def test_a_table_file_has_a_row_on_each_line(pinned):
    lines = [line for line in pinned.ctl("export").stdout.splitlines() if '"params"' in line]
    assert [json.loads(line.rstrip(","))["device"] for line in lines] == [AWKWARD] + ["NVIDIA H100 80GB HBM3"] * 2
    assert pinned.ctl_json("export") == [json.loads(pinned.ctl("export").stdout)]


def test_names_stay_text_in_csv(pinned):
    first = next(csv.DictReader(io.StringIO(pinned.ctl("export", "--format", "csv").stdout)))
    assert (first["device"], first["params"]) == ("'" + AWKWARD, "VW=2 WGS=128 WPT=4")


def test_csv_reads_the_same_after_a_spreadsheet(pinned, tmp_path):
    path = tmp_path / "rows.csv"
    pinned.ctl("export", "--format", "csv", "--output", path)
    pinned.ctl("import", path, "--into", tmp_path / "into")
    records = list(csv.reader(io.StringIO(path.read_text())))
    with open(path, "w", encoding="utf-8-sig", newline="") as out:
        csv.writer(out, delimiter=";").writerows(
            [["My pins"], [], *(record[::-1] for record in records), [" "] * 14])
    assert "Nothing changed" in pinned.ctl("import", path, "--into", tmp_path / "into").stdout


def test_the_header_compiles_and_holds_the_rows(pinned, tmp_path):
    pinned.ctl("export", "--format", "header", "--output", tmp_path / "rows.h")
    (tmp_path / "main.c").write_text('''#include <stdio.h>
        #include "rows.h"
        int main(void) {
            for (const struct paramd_row *row = paramd_rows; row->kernel; row++)
                printf("%s|%s=%lld\\n", row->device, row->params[1].name, row->params[1].value);
        }''')
    subprocess.run(["cc", "-std=c99", "-pedantic", "-Wall", "-Wextra", "-Werror", "main.c"], cwd=tmp_path, check=True)
    assert subprocess.check_output([tmp_path / "a.out"], text=True).splitlines() == [
        f"{AWKWARD}|WGS=128", "NVIDIA H100 80GB HBM3|WGS2=64", "NVIDIA H100 80GB HBM3|tpb=384"]


def test_tuner_files_are_split_into_halves_and_import_again(pinned, start, tmp_path):
    assert "--into DIR" in pinned.ctl("export", "--format", "clblast", status=2).stderr
    notes = pinned.ctl("export", "--format", "clblast", "--into", tmp_path / "out").stderr
    assert "cub/scan.exclusive.max: 1 left out" in notes and "never timed" in notes
    second_half = json.loads((tmp_path / "out/clblast_xdot_2_64.json").read_text())
    assert second_half["results"] == [{"kernel": "XdotEpilogue", "time": 1e6, "parameters": {"PRECISION": 64, "WGS2": 64}}]
    other = start()
    other.ctl("import", tmp_path / "out", "--into", other.site)
    answer = other.lookup("H100", "Xdot", precision="double")
    assert (answer["params"], answer["shape"]) == ({"WGS1": 512, "WGS2": 64}, {"n": 4096})
    assert other.lookup(AWKWARD, "Xaxpy")["params"] == {"VW": 2, "WGS": 128, "WPT": 4}


def test_tuner_files_spell_a_device_as_clblast_does(daemon):
    done = daemon.ctl("export", "pthread-haswell-AMD EPYC", "Xaxpy", "--vendor", "AuthenticAMD", "--type", "cpu",
                      "--precision", "single", "--format", "clblast")
    spelt = [json.loads(done.stdout)[f"clblast_device_{field}"] for field in ("name", "vendor", "type")]
    assert spelt == ["haswell-AMD EPYC", "AuthenticAMD", "CPU"]


def test_a_devices_answers_serve_it_without_any_other_table(daemon, start, tmp_path):
    daemon.ctl("export", "Tonga", "--output", tmp_path / "tables/tonga.json")
    other = start(tables=[tmp_path / "tables"])
    questions = [{"kernel": "XgemvFast"}, {"kernel": "Xdot", "precision": "complex-double"},
                 {"kernel": "dgrad_n", "shape": {"m": 4, "n": 51200, "k": 10}}]
    for question in questions:
        assert other.lookup("Tonga", **question)["params"] == daemon.lookup("Tonga", **question)["params"]
    assert other.refusal("lookup", device="H100", kernel="Xdot").code == "no_match"
    assert len(rows_of(daemon.ctl("export", "Tonga", "Xdot", "--precision", "half").stdout)) == 1


def test_an_empty_export_is_a_valid_table_and_says_so(daemon, tmp_path):
    assert "nothing is pinned or tuned" in daemon.ctl("export", "--output", tmp_path / "none.json").stderr
    paramctl("check", tmp_path / "none.json")


def test_misuse_and_failure_are_named(daemon, tmp_path):
    assert "csv, header" in daemon.ctl("export", "--format", "xml", status=2).stderr
    assert "DEVICE" in daemon.ctl("export", "--precision", "half", status=2).stderr
    assert "--output" in daemon.ctl("export", "--into", tmp_path, status=2).stderr
    assert "not a regular file" in daemon.ctl("export", "--output", tmp_path, status=1).stderr
    assert "no search" in daemon.ctl("export", "--format", "t4", status=1).stderr


@pytest.mark.parametrize("format", ["table", "csv", "header"])
def test_a_devices_answers_keep_their_rules(daemon, start, tmp_path, format):
    daemon.serve("k.json", "test/k", shape_keys={"equal": ["q"], "nearest": ["n"]}, rows=[
        {"shape": {"q": 1, "n": 10}, "params": {"X": "n"}}, {"shape": {"q": 2, "n": 10}, "params": {"X": 2}},
        {"shape": {"q": 2, "n": 900}, "params": {"X": 3}, "needs_library": "2"}, {"params": {"X": 4}}])
    daemon.ctl("export", "H100", "k", "--library-version", "2", "--format", format, "--output", tmp_path / "export")
    daemon.ctl("import", tmp_path / "export", "--into", tmp_path / "into")
    other = start(tables=[tmp_path / "into"])
    for q, n, version, expected in [(1, 77, "1", 77), (2, 100, "1", 2), (2, 900, "1", 2), (2, 9999, "2", 3), (3, 10, "1", 4)]:
        assert other.lookup("H100", "k", shape={"q": q, "n": n}, library_version=version)["params"] == {"X": expected}


def test_output_through_a_link_replaces_its_target(pinned, tmp_path):
    (tmp_path / "target").write_text("old")
    (tmp_path / "link").symlink_to("target")
    pinned.ctl("export", "--output", tmp_path / "link")
    assert (tmp_path / "link").is_symlink() and len(rows_of((tmp_path / "target").read_text())) == 3
