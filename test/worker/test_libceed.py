"""libCEED's kernels where only the stand-in can run, and the header that libCEED's build takes."""

import itertools
import json
import re
import subprocess

import pytest
from harness import SHIPPED, paramctl

CARD = {"vendor": "NVIDIA", "type": "gpu", "arch": "SM9.0", "device": "Some Card"}
CELLS = [
    (p, q, n, components)
    for (p, q), n, components in itertools.product(
        [(6, 3), (4, 4), (6, 6)], [1024, 2000, 9000], [1, 2]
    )
]


def arrays(text):
    return {
        name: [tuple(map(int, row.split(","))) for row in re.findall(r"\{([\d, ]+)\}", body)]
        for name, body in re.findall(r"(\w+) = \{(.*?)\};", text, re.S)
    }


def tuned(p, q, n, components, batch, runner):
    shape = {"P": p, "Q": q, "N": n, "q_comp": components}
    about = {"origin": "tuned", "runner": runner}
    return {**CARD, "shape": shape, "params": {"NB": batch}, "about": about}


@pytest.fixture
def upstream(tmp_path):
    rows = ",".join(f"{{{str((*cell, 1 + at))[1:-1]}}}" for at, cell in enumerate(CELLS))
    path = tmp_path / "h100_rtc.h"
    path.write_text("".join(f"std::vector<Row> drtc_{way}_h100 = {{{rows}}};\n" for way in "nt"))
    return path


def serving(start, tmp_path, header):
    folder = tmp_path / f"{header.stem}-tables"
    paramctl("import", header, "--into", folder)
    (tmp_path / "own").mkdir(exist_ok=True)
    return start(tables=[folder, tmp_path / "own"])


def test_the_header_is_libceeds_table_with_the_devices_rows(start, tmp_path, upstream):
    node = serving(start, tmp_path, upstream)
    rows = [tuned(6, 3, 1024, 2, 30, "library"), tuned(4, 4, 9000, 1, 31, "builtin")]
    table = {"kernel": "libceed/drtc_n", "rows": rows}
    (tmp_path / "own/rows.json").write_text(json.dumps({"format": 1, "tables": [table]}))
    node.call("reload", probe=False)
    exported = tmp_path / "exported.h"
    node.ctl("export", "Some Card", "--format", "libceed", "--output", exported)

    wanted = arrays(upstream.read_text())
    for at in (CELLS.index((6, 3, n, 2)) for n in (1024, 2000)):
        wanted["drtc_n_h100"][at] = (*CELLS[at], 30)
    assert arrays(exported.read_text()) == wanted
    compiler = ["c++", "-fsyntax-only", "-DRECORD_LENGTH_RTC=5", "-includearray", "-includevector"]
    subprocess.run([*compiler, "-xc++", exported], check=True)

    (tmp_path / "own/rows.json").unlink()
    again = serving(start, tmp_path, exported).ctl("export", "H100", "--format", "libceed")
    assert again.stdout == exported.read_text()


@pytest.mark.parametrize("arch, gpu", [("SM6.0", "v100"), ("SM8.9", "a100"), ("SM10.0", "h100")])
def test_the_arrays_have_the_name_that_libceed_reads(start, tmp_path, upstream, arch, gpu):
    node = serving(start, tmp_path, upstream)
    done = node.ctl("export", "New", "--vendor", "NVIDIA", "--arch", arch, "--format", "libceed")
    assert list(arrays(done.stdout)) == [f"drtc_n_{gpu}", f"drtc_t_{gpu}"]


def test_an_export_without_libceeds_table_has_a_warning(daemon):
    done = daemon.ctl("export", "NVIDIA H100 80GB HBM3", "--format", "libceed")
    assert "has not been imported" in done.stderr
    assert [len(rows) for rows in arrays(done.stdout).values()] == [22, 22]


def test_the_shipped_rows_are_from_the_real_kernels():
    for name in ("libceed", "cub"):
        tables = json.loads((SHIPPED / f"h100/{name}.json").read_text())["tables"]
        assert {row["about"]["runner"] for table in tables for row in table["rows"]} == {"library"}


@pytest.mark.parametrize("kernel", ["drtc_n", "drtc_t"])
def test_the_stand_ins_results_are_labelled(node, kernel):
    shape = {"P": 6, "Q": 3, "N": 1000, "q_comp": 1}
    result = node.call("tune", device=0, kernel=kernel, shape=shape, trials=2)
    assert result["stand_in"] and "no evidence about libCEED" in result["warnings"][0]
    assert "stand-in" in node.lookup("0", kernel, shape=shape)["warnings"][0]
    other = {**shape, "q_comp": 2}
    assert node.refusal("lookup", device="0", kernel=kernel, shape=other).code == "no_match"


def test_asking_for_the_real_kernel_says_what_it_lacks(start, tmp_path):
    def detail(node):
        return node.call("verify", device=0, kernel="drtc_n", params={"NB": 2}, runner="library")[
            "detail"
        ]

    assert "libCEED's headers were not found" in detail(start(devices=True))
    folder = tmp_path / "include/ceed/jit-source/magma"
    folder.mkdir(parents=True)
    for name in ("basis-interp-deriv", "common"):
        (folder / f"magma-{name}-nontensor.h").touch()
    assert "it needs cuda" in detail(start("--include", tmp_path / "include", devices=True))
