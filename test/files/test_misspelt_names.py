"""A slip in a name or a number is named, and text that could drive a terminal is escaped."""

import json

import pytest
from harness import paramctl, write_table

XDOT = {"WGS1": 64, "WGS2": 32}


@pytest.mark.parametrize(
    ("kernel", "row", "complaint"),
    [
        ("clblast/Xdot", {"params": XDOT, "shape": {"N": 64}}, "no axis 'N'; it has n"),
        ("clblast/Xdot", {"params": {**XDOT, "WGS3": 8}}, "no parameter WGS3"),
        ("clblast/Xdott", {"params": XDOT}, "did you mean clblast/Xdot?"),
        ("clblast/DotProduct", {"params": XDOT}, "unknown kernel 'clblast/DotProduct'"),
        ("clbalst/Xdot", {"params": XDOT}, "unknown kernel 'clbalst/Xdot'"),
        ("my/dot", {"params": XDOT, "shape": {"N": 64}}, None),
        ("clblast/Xdot", {"params": {**XDOT, "VW": 1}, "about": {"origin": "imported"}}, None),
    ],
)
def test_check_names_a_slip_in_a_row(tmp_path, kernel, row, complaint):
    path = write_table(tmp_path / "rows.json", kernel, [row])
    assert (complaint or "ok") in paramctl("check", path, status=1 if complaint else 0).stdout


@pytest.mark.parametrize(
    ("kernel", "name", "complaint"),
    [
        ("xdot", "wgs1", "has no parameter wgs1"),
        ("xdott", "WGS1", "unknown kernel 'xdott'"),
        ("my/own", "a", "has no parameter a"),
        ("my/own", "A", None),
    ],
)
def test_check_fails_for_a_revocation_that_can_match_nothing(tmp_path, kernel, name, complaint):
    write_table(tmp_path / "rows.json", "my/own", [{"params": {"A": 1}}])
    revoked = [{"kernel": kernel, "params": {name: 64}}]
    (tmp_path / "revoked.json").write_text(
        json.dumps({"format": 1, "tables": [], "revoked": revoked})
    )
    assert (complaint or "ok") in paramctl("check", tmp_path, status=1 if complaint else 0).stdout


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        ("gemv s col N 1,024", "'1,024' could be one size or several"),
        ("gemm s row NN 16,384 512", "'16,384' could be"),
        ("gemv;s;col;N;2,500", "'2,500' could be"),
        ('gemv,s,col,N,"2,500"', "'2,500' could be"),
        ("gemv,s,col,N,1,024", "'1,024' could be"),
        ("axpy s 100 7", "'7' is not expected"),
        ("axpy s 100" + " 0" * 13 + " 7", "at most 16 words"),
        ("routine,precision,n,ms\naxpy,s,100,0.5", "the column 'ms'"),
        ("routine,precision,layout,flags,m,n,k\ngemm,s,row,NN,8,,8", "the column 'n' is empty"),
    ],
)
def test_a_call_is_not_guessed_at(text, complaint):
    assert complaint in paramctl("merge", "--usage", "-", input=text, status=1).stderr


@pytest.mark.parametrize("text", ["gemm s row NN 512,512,512", "gemm,s,row,NN,512.0,512.0,512.0"])
def test_commas_still_separate_sizes(text):
    assert "NN 512 512 512" in paramctl("merge", "--usage", "-", input=text).stdout


def test_empty_cells_at_the_end_of_a_line_are_ignored(tmp_path):
    path = write_table(tmp_path / "rows.json", "my/own", [{"params": {"A": 1}}])
    heading, line = paramctl("export", path, "--format", "csv").stdout.splitlines()
    (tmp_path / "rows.csv").write_text(f"{heading},\n{line},,,\n{line}\n")
    paramctl("import", tmp_path / "rows.csv", "--into", tmp_path / "into")
    (tmp_path / "rows.csv").write_text(f"{heading}\n{line},more\n")
    assert (
        "extra column"
        in paramctl("import", tmp_path / "rows.csv", "--into", tmp_path / "into", status=1).stderr
    )


@pytest.mark.parametrize("form", ["table", "csv", "header"])
def test_control_characters_are_escaped_and_come_back(tmp_path, form):
    text = "Card \x1b[2J \x9b \u202e 9"
    row = {"device": text, "params": {"A": 1}, "about": {"node": text, "origin": "imported"}}
    path = write_table(tmp_path / "rows.json", "my/own", [row])
    exported = paramctl("export", path, "--format", form).stdout
    assert not set(exported) & set("\x1b\x9b\u202e")
    (tmp_path / "export").write_text(exported)
    paramctl("import", tmp_path / "export", "--into", tmp_path / "into")
    assert json.loads(paramctl("merge", tmp_path / "into").stdout)["tables"][0]["rows"] == [row]


def test_a_row_with_a_misspelt_axis_loads_but_is_withheld(daemon):
    daemon.serve(
        "rows.json", "clblast/Xdot", [{"device": "Card", "shape": {"N": 64}, "params": XDOT}]
    )
    (skipped,) = daemon.lookup("Card", "xdot", shape={"n": 10**8})["skipped"]
    assert "no axis 'N'" in skipped["reason"]
    assert not daemon.call("choose", device="Card", call="dot s 100000000")["rows"]


@pytest.mark.parametrize(
    ("call", "companions", "complaint"),
    [
        ("gemv s col N 9 9", {"clblast/Xgemv": {"WGS1": 64, "WPT1": 1}}, None),
        ("gemv s col N 9 9", {"clblast/Xgemvv": {"WGS1": 64, "WPT1": 1}}, "with: unknown kernel"),
        ("gemv s col N 9 9", {"clblast/Xgemv": {"WGS1": 64, "WPT": 1}}, "no parameter WPT"),
        ("gemv s col N 9 9", {"clblast/Xgemv": {"WGS1": 64}}, "lacks the parameter WPT1"),
        ("gemv s col N 9 9", {"clblast/Xdot": XDOT}, "gemv, which does not read clblast/Xdot"),
        ("dot s 9", {}, "dot, which does not read clblast/XgemvFast"),
    ],
)
def test_check_names_a_slip_in_evidence(tmp_path, call, companions, complaint):
    evidence = {"version": "1.5.3", "with": companions, "calls": {call: [1.5, 1]}}
    row = {"device": "Card", "params": {"VW2": 1, "WGS2": 64, "WPT2": 1}, "evidence": evidence}
    path = write_table(tmp_path / "rows.json", "clblast/XgemvFast", [row])
    assert (complaint or "ok") in paramctl("check", path, status=1 if complaint else 0).stdout
