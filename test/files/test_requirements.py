"""An exported row is given only at the sizes that its kernel's constraints allow."""

import json
import subprocess

import pytest
from harness import Refused, paramctl, write_table
from variants import planted

PROGRAM = r"""
#include "rows.h"
#include <stdio.h>
int main(void)
{
    struct paramd_named shape[] = {{"n", 0}, {0, 0}};
    char kernel[64];

    while (scanf("%63s %lld", kernel, &shape[0].value) == 2)
        printf("%d\n", paramd_find_row(kernel, "single", "Card", shape) != 0);
    return 0;
}
"""
RULES = [
    "n % vec == 0",
    "tile <= n < 64 * tile && vec > 1",
    "is_pow2(n) || ceil_div(n, vec) * size > 30 ? min(n, m) != 65 : !(max(n, 9) - vec)",
    "round_up(n, tile) - n < vec && (n << 1 >> 2) + -1 != 31",
    "4096 / (n - 63) > 0 && n * n * n * n > 0",
]
SIZES = [0, 1, 9, 16, 63, 64, 65, 96, 1023, 1024, 65537, 2**31, 2**62]


def header_answers(folder, source, questions, *options):
    paramctl("export", source, "--format", "header", "--output", folder / "rows.h", *options)
    (folder / "main.c").write_text(PROGRAM)
    warnings = ["-pedantic", "-Wall", "-Wextra", "-Wconversion", "-Wshadow", "-Werror"]
    subprocess.run(["c++", "-xc++", "-fsyntax-only", *warnings, "main.c"], cwd=folder, check=True)
    subprocess.run(["cc", "-std=c99", *warnings, "main.c"], cwd=folder, check=True)
    lines = "".join(f"{kernel} {n}\n" for kernel, n in questions)
    return [
        each == "1"
        for each in subprocess.check_output([folder / "a.out"], input=lines, text=True).split()
    ]


def is_served(daemon, kernel, n):
    try:
        return bool(daemon.lookup("Card", kernel, shape={"n": n}))
    except Refused as refusal:
        assert refusal.code == "no_match"
        return False


def test_a_header_and_a_daemon_without_the_description_keep_the_constraints(start, tmp_path):
    kernels = [f"test/k{i}" for i in range(len(RULES))]
    (tmp_path / "kernels").mkdir()
    for i, rule in enumerate(RULES):
        description = {
            "format": 1,
            "kernel": kernels[i],
            "space": [{"name": "vec", "values": [1, 8]}],
            "shape": {"m": 100, "n": 96},
            "let": {"tile": "2 * vec + n / 1024"},
            "constraints": [rule],
        }
        (tmp_path / f"kernels/{i}.json").write_text(json.dumps(description))
    described, bare = start(kernels=[tmp_path / "kernels"]), start()
    for kernel in kernels:
        described.call("pin", device="Card", kernel=kernel, params={"vec": 8})
    described.ctl("export", "--output", tmp_path / "rows.json")
    paramctl("export", tmp_path / "rows.json", "--format", "csv", "--output", tmp_path / "rows.csv")
    paramctl("import", tmp_path / "rows.csv", "--into", bare.site)
    bare.call("reload", probe=False)

    questions = [(kernel, n) for kernel in kernels for n in SIZES]
    expected = [is_served(described, *each) for each in questions]
    assert 15 < sum(expected) < len(questions) - 15
    assert [is_served(bare, *each) for each in questions] == expected
    assert header_answers(tmp_path, tmp_path / "rows.json", questions) == expected
    described.ctl("export", "Card", kernels[0], "--output", tmp_path / "card.json")
    assert json.loads((tmp_path / "card.json").read_text())["tables"][0]["rows"][0]["requires"][
        "rules"
    ] == ["((n % 8) == 0)"]


def test_an_export_keeps_multiple_of(start, tmp_path):
    def edit(description):
        description["run"]["multiple_of"] = {"n": "2 * 4"}

    daemon = start(kernels=[planted(tmp_path / "kernel", edit)])
    daemon.call("pin", device="Card", kernel="planted", params={"fault": 0, "wgs": 32})
    assert "((n % 8) == 0)" in daemon.call("export")["tables"][0]["rows"][0]["requires"]["rules"]


@pytest.mark.parametrize(
    ("options", "has_newer"), [([], False), (["--library-version", "2.1"], True)]
)
def test_a_header_passes_over_what_a_daemon_would_withhold(tmp_path, options, has_newer):
    tables = [
        {"kernel": "clblast/Xaxpy", "rows": [{"params": {"VW": 3, "WGS": 64, "WPT": 1}}]},
        {"kernel": "test/newer", "rows": [{"params": {"A": 1}, "needs_library": "2.0"}]},
    ]
    path = tmp_path / "rows.json"
    path.write_text(json.dumps({"format": 1, "tables": tables}))
    questions = [("clblast/Xaxpy", 64), ("test/newer", 64)]
    assert header_answers(tmp_path, path, questions, *options) == [False, has_newer]


def test_a_rule_that_cannot_be_read_is_named(tmp_path):
    row = {"params": {"A": 1}, "requires": {"shape": {"n": 8}, "rules": ["N % 8 == 0"]}}
    path = write_table(tmp_path / "rows.json", "test/k", [row])
    assert "unknown name 'N'" in paramctl("check", path, status=1).stderr


REQUIRES = {"shape": {"n": 64}, "rules": ["n % 8 == 0"]}


def test_merging_keeps_a_requirement_that_only_one_file_states(tmp_path):
    for name, time, more in [("a", 1, {"requires": REQUIRES}), ("b", 2, {})]:
        row = {"params": {"A": 8}, "about": {"origin": "tuned", "time": time}, **more}
        write_table(tmp_path / f"{name}.json", "test/own", [row])
    (row,) = json.loads(paramctl("merge", tmp_path).stdout)["tables"][0]["rows"]
    assert (row["requires"], row["about"]["time"]) == (REQUIRES, 2)


def test_a_requirement_is_never_passed_over_for_a_program_or_a_misspelt_axis(daemon, tmp_path):
    row = {"device": "Card", "params": {"WGS1": 512, "WGS2": 64}, "requires": REQUIRES}
    daemon.serve("x.json", "clblast/Xdot", [row])
    assert daemon.call("choose", device="Card", call="dot s 65537")["rows"] == {}
    row["requires"] = {"shape": {"N": 64}, "rules": ["N % 8 == 0"]}
    done = paramctl("check", write_table(tmp_path / "x.json", "clblast/Xdot", [row]), status=1)
    assert "no axis 'N'" in done.stdout + done.stderr
