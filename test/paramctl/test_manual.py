"""The man pages and the completions keep up with the programs."""
import json
import os
import pty
import re
import select
import shlex
import subprocess

import pytest
from harness import BUILD, ROOT, paramctl

ODD_NAME = "Card \"B\" it's $(touch ran) `touch ran` [x]! *"


def page(name):
    return (ROOT / f"docs/man/{name}.scd").read_text()


def options_in(text):
    return set(re.findall(r"--[a-z][a-z0-9-]*", text))


def commands():
    return re.findall(r"^  ([a-z]+) ", paramctl("--help").stdout, re.M)


def test_paramctls_page_has_each_command_option_and_format():
    helps = paramctl("--help").stdout + "".join(paramctl(command, "--help").stdout for command in commands())
    text = page("paramctl.1")
    assert set(re.findall(r"^\*([a-z]+)\*.*\n\t", text, re.M)) == set(commands())
    assert options_in(text) == options_in(helps)
    formats = text.partition("*--format* _format_")[2].partition("\n\n")[0]
    assert set(", ".join(re.findall(r"Formats: (.*)", helps)).split(", ")) <= set(re.findall(r"\w+", formats))


def test_paramctls_page_has_the_groups_of_the_help():
    groups = re.findall(r"^(\w.*):\n((?:  [a-z].*\n)+)", paramctl("--help").stdout, re.M)
    assert len(groups) > 1
    for heading, lines in groups:
        section = page("paramctl.1").partition(f"## {heading}\n")[2].partition("\n#")[0]
        assert set(re.findall(r"^\*([a-z]+)\*.*\n\t", section, re.M)) == set(re.findall(r"^  (\w+)", lines, re.M))


def test_paramds_page_has_each_option():
    usage = subprocess.check_output([BUILD / "paramd", "--help"], text=True)
    assert options_in(page("paramd.8").partition("# OPTIONS")[2].partition("\n# ")[0]) == options_in(usage)


def test_the_librarys_page_has_each_function_and_error():
    headers = "".join((ROOT / "client" / name).read_text() for name in ["lib/paramd.h", "clblast/paramd-clblast.h"])
    synopsis, _, prose = page("libparamd.3").partition("# DESCRIPTION")
    functions = set(re.findall(r"(paramd_\w+)\(", headers))
    assert set(re.findall(r"(paramd_\w+)\(", synopsis)) == set(re.findall(r"(paramd_\w+)\*\(", prose)) == functions
    assert set(re.findall(r"PARAMD_E\w+", prose)) == set(re.findall(r"PARAMD_E\w+", headers))


def test_the_table_pages_example_is_valid(tmp_path):
    (tmp_path / "example.json").write_text(page("paramd-tables.5").split("```")[1])
    paramctl("check", tmp_path / "example.json")


SHELLS = {
    "bash": (["bash", "--norc", "-i"],
             f". /usr/share/bash-completion/bash_completion; . {shlex.quote(str(ROOT))}/client/completion/paramctl"),
    "zsh": (["zsh", "-fi"],
            f"fpath+=({shlex.quote(str(ROOT))}/client/completion); autoload compinit; compinit -uD"),
}


@pytest.fixture(params=SHELLS)
def press_tab(request, start, tmp_path):
    """Types a line with tabs in it at a real shell, and returns the words that paramctl would get."""
    command, setup = SHELLS[request.param]
    (tmp_path / "fake.json").write_text(json.dumps({"opencl": [{"name": ODD_NAME, "vendor": "Maker", "type": 4}]}))
    node = start(env={"OCL_ICD_VENDORS": str(BUILD / "test/support/fakes/libfake-icd.so"),
                      "FAKE_DEVICES": str(tmp_path / "fake.json")})
    node.call("devices")
    ours, theirs = pty.openpty()
    shell = subprocess.Popen(["setsid", "--ctty", *command], stdin=theirs, stdout=theirs, stderr=theirs, cwd=tmp_path,
                             env={**os.environ, "PATH": f"{BUILD}:{os.environ['PATH']}", "HOME": str(tmp_path),
                                  "PARAMD_SOCKET": str(node.socket), "TERM": "xterm"})

    def enter(keys):
        os.write(ours, keys.encode() + b"\n")
        screen = b""
        while not (found := re.search(rb"<<(.*)>>", screen)):
            assert select.select([ours], [], [], 60)[0], screen
            screen += os.read(ours, 4096)
        return found[1].decode().split("|")[:-1]

    # The function hides the program from the command line, but not from the completion.
    enter(setup + r"; paramctl() { printf '<''<'; printf '%s|' "'"$@"'r"; printf '>''>\n'; }; paramctl")
    yield lambda line: enter("paramctl " + line)
    shell.kill()
    shell.wait()
    os.close(ours)
    os.close(theirs)


def test_completion_has_each_command_and_option(press_tab):
    for command in commands():
        options = sorted(options_in(paramctl(command, "--help").stdout))
        assert press_tab(f"{command}\t") == [command]
        for option in options:
            assert press_tab(f"{command} {option[:max(len(option) - 1, 4)]}\t")[1].rstrip("=") == option


def test_completion_has_values_files_and_names(press_tab, tmp_path):
    (tmp_path / "my table.json").touch()
    assert press_tab("check my\t") == ["check", "my table.json"]
    assert press_tab("--json lookup --precision dou\t--format=def\t0 clblast/Xax\t") == [
        "--json", "lookup", "--precision", "double", "--format=defines", "0", "clblast/Xaxpy"]
    assert press_tab("verify opencl:\txdo\t") == ["verify", "opencl:0", "Xdot"]
    assert press_tab("space cub/\t") == ["space", "cub/scan.exclusive.max"]
    assert press_tab("tune 0 --calls my\t") == ["tune", "0", "--calls", "my table.json"]
    assert press_tab("tune 0 my\t") == ["tune", "0", "my table.json"]
    assert press_tab("tune my\t") == ["tune", "my table.json"]
    assert press_tab("verify xdo\t") == ["verify", "Xdot"]
    assert press_tab("hel\tprom\t") == ["help", "promote"]
    assert press_tab("usage cub/\t") == ["usage", "cub/"], "no kernel is offered"
    for command in ["run", "tune"]:
        assert press_tab(f"{command} -- printen\t") == [command, "--", "printenv"]


def test_completion_has_the_numbers_of_jobs(press_tab, start, scripted_worker):
    node = start(program=scripted_worker)
    job = node.call("verify", device=0, kernel="xdot")["job"]
    assert press_tab(f"--socket {node.socket} watch \t")[2:] == ["watch", str(job)]


def test_a_devices_name_stays_text(press_tab, tmp_path):
    for typed in ["Car", "Card\\ ", "'Card ", '"Card ']:
        assert press_tab(f"tune {typed}\tXdo\t") == ["tune", ODD_NAME, "Xdot"]
    assert not (tmp_path / "ran").exists()
