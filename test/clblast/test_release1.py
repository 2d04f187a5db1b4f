"""Release 1's paramctl, libraries, tables and descriptions, with today's daemon.

One script of commands runs against release 1's daemon and against today's. Today's may say more,
but it must say all that release 1's did.
"""

import contextlib
import json
import os
import re
import shlex
import subprocess

import pytest
import release1
from harness import BUILD, ROOT, Daemon, wait_for, write_table

OLD, OLD_SOURCE = release1.BUILD, release1.SOURCE

# What these print depends only on the tables and descriptions.
QUESTIONS = [
    "lookup Tonga xgemv",
    "lookup 'GeForce GTX 1080' xdot --precision double --explain",
    "lookup 'Unknown Card' xaxpy --vendor AMD --type gpu --format defines",
    "lookup Tahiti xaxpy --limits work_group=64 --format env",
    "lookup A100 dgrad_n --shape m=4,n=51200,k=10",
    "lookup 'NVIDIA H100 80GB HBM3' Xgemm --library-version 1.6.3",
    "lookup 0 busy --format variant",
    "space xgemm",
    "space scan.exclusive.max",
    "export Tonga xdot",
]

# These run in this order, and their output has times, ids or other things that vary.
ACTIONS = [
    "devices",
    "kernels",
    "verify 0 busy",
    "verify 0 Xaxpy --params VW=1,WGS=64,WPT=1",
    "pin Tonga xdot WGS1=64,WGS2=32",
    "lookup Tonga xdot",
    "unpin Tonga xdot",
    "revert 1",
    "tune 0 busy --budget 120",
    "lookup 0 busy",
    "history",
    "jobs",
    "export",
    "export 0 busy --format t4",
    "reload",
    "status",
]


@pytest.fixture(scope="module", autouse=True)
def built():
    try:
        release1.build()
    except release1.Unavailable as reason:
        pytest.skip(str(reason))


def run(build, daemon, command, status=0):
    words = [build / "paramctl", "--socket", daemon.socket, *shlex.split(command)]
    done = subprocess.run(words, capture_output=True, text=True, timeout=600, cwd=daemon.folder)
    assert done.returncode == status, f"{command}\n{done.stdout}{done.stderr}"
    return done.stdout


def run_json(build, daemon, command):
    if command.startswith("export"):
        return [json.loads(run(build, daemon, command))]
    return [json.loads(line) for line in run(build, daemon, f"--json {command}").splitlines()]


def leaves(value, path=""):
    """Yields the path and value of each number, string, boolean and null in a JSON value."""
    if isinstance(value, dict):
        for name, item in value.items():
            yield from leaves(item, f"{path}.{name}")
    elif isinstance(value, list):
        for item in value:
            yield from leaves(item, f"{path}[]")
    else:
        yield path, value


def fields(value):
    return {(path, type(leaf).__name__) for path, leaf in leaves(value)}


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    """A row for test/busy that any search improves on."""
    folder = tmp_path_factory.mktemp("site")
    rows = [{"params": {"waste": 1000, "wgs": 64, "unused": 0}}]
    write_table(folder / "busy.json", "test/busy", rows)
    return folder


class Transcript:
    """Runs every command of QUESTIONS and ACTIONS, and keeps what they printed."""

    def __init__(self, client, daemon):
        self.daemon = daemon
        self.text = {each: run(client, daemon, each) for each in QUESTIONS}
        in_json = [each for each in QUESTIONS if "--format" not in each] + ACTIONS
        self.json = {each: run_json(client, daemon, each) for each in in_json}


@pytest.fixture(scope="module")
def start_transcript(tmp_path_factory, site):
    with contextlib.ExitStack() as stack:

        def start_one(client, server):
            daemon = Daemon(
                tmp_path_factory.mktemp("daemon"),
                program=server / "paramd",
                tables=[OLD_SOURCE / "tables/data", site],
                kernels=[OLD_SOURCE / "kernels" / name for name in ["builtin", "examples", "cub"]]
                + [OLD_SOURCE / "test/kernels"],
                devices=True,
            )
            stack.callback(daemon.socket_folder.cleanup)
            stack.callback(daemon.stop)
            daemon.start().call("devices")
            return Transcript(client, daemon)

        yield start_one


@pytest.fixture(scope="module")
def reference(start_transcript):
    return start_transcript(client=OLD, server=OLD)


@pytest.fixture(scope="module")
def mixed(start_transcript):
    return start_transcript(client=OLD, server=BUILD)


@pytest.fixture(scope="module")
def today(start_transcript):
    return start_transcript(client=BUILD, server=BUILD)


@pytest.mark.parametrize("command", QUESTIONS)
def test_the_old_paramctl_prints_the_same_answer(reference, mixed, command):
    assert mixed.text[command] == reference.text[command] != ""


@pytest.mark.parametrize("transcript", ["mixed", "today"])
def test_json_output_keeps_every_field_and_its_type(reference, transcript, request):
    printed = request.getfixturevalue(transcript).json
    lost = {each: fields(old) - fields(printed[each]) for each, old in reference.json.items()}
    assert {command: paths for command, paths in lost.items() if paths} == {}


def test_the_old_paramctl_changes_what_is_served(mixed):
    assert mixed.json["verify 0 busy"][0]["verdict"] == "passed"
    assert mixed.json["lookup Tonga xdot"][0]["params"] == {"WGS1": 64, "WGS2": 32}
    assert mixed.daemon.lookup("Tonga", "xdot")["origin"] == "pinned"  # by the revert
    [tuned], [served] = mixed.json["tune 0 busy --budget 120"], mixed.json["lookup 0 busy"]
    assert tuned["improved"] and (served["params"], served["origin"]) == (tuned["params"], "tuned")


@pytest.mark.parametrize(
    "command, words",
    [
        ("devices", "opencl:0"),
        ("kernels", "clblast/Xgemm"),
        ("status", "rows"),
        ("status --format prometheus", "paramd_lookups_total"),
        ("history", "WGS1=64"),
        ("jobs", "test/busy"),
        ("verify 0 busy", "passed"),
        ("tune 0 busy --budget 120", "waste="),
        ("report", "<svg"),
    ],
)
def test_the_old_paramctl_prints_text(mixed, command, words):
    printed = run(OLD, mixed.daemon, command)
    assert words in printed and "(null)" not in printed


def test_the_old_paramctl_reports_refusals(mixed):
    run(OLD, mixed.daemon, "lookup Tonga no/such", status=1)
    run(OLD, mixed.daemon, "verify 0 planted --params fault=1,wgs=32", status=1)


def test_the_old_paramctl_cancels_a_job(mixed):
    def running():
        assert check.poll() is None, check.stderr.read()
        [listing] = run_json(OLD, mixed.daemon, "jobs")
        return [job["job"] for job in listing["jobs"] if job["state"] == "running"]

    endless = "verify 0 planted --params fault=4,wgs=32 --timeout 600"
    words = [OLD / "paramctl", "--socket", mixed.daemon.socket, *endless.split()]
    with subprocess.Popen(words, stderr=subprocess.PIPE, text=True) as check:
        try:
            [job] = wait_for(running)
            run(OLD, mixed.daemon, f"cancel {job}")
            assert "cancelled" in check.communicate(timeout=120)[1] and check.returncode == 1
        finally:
            check.kill()


def test_files_that_the_old_paramctl_writes_are_served(mixed, start):
    daemon = start(devices=True, kernels=[OLD_SOURCE / "test/kernels"])
    run(OLD, mixed.daemon, f"export --output {daemon.folder}/node.json")
    run(OLD, daemon, "merge node.json --output site/fleet.json")
    run(OLD, daemon, f"import {OLD_SOURCE}/test/import/clblast_xaxpy_32.json --into site")
    run(OLD, daemon, "check site")
    assert daemon.call("reload")["load_errors"] == []
    assert daemon.lookup("Tonga", "xdot")["params"] == {"WGS1": 64, "WGS2": 32}
    assert daemon.lookup("0", "busy")["params"] == mixed.daemon.lookup("0", "busy")["params"]
    [imported] = (daemon.site / "20-tuners").rglob("*.json")
    assert str(imported) in [each["path"] for each in daemon.call("status")["files"]]


def test_the_old_adapter_gets_a_pin(node):
    node.call("pin", device="opencl:0", kernel="xaxpy", params={"VW": 1, "WGS": 8, "WPT": 2})
    app = OLD / "test/programs/saxpy_app"
    assert run(OLD, node, f"run -- {app} classic early") == "group 8\nright\n"


def test_every_old_table_and_description_loads_whole(reference, mixed):
    [old], [new] = reference.json["status"], mixed.json["status"]
    assert new["load_errors"] == [] and new["rows"] == old["rows"] > 0
    [old], [new] = reference.json["kernels"], mixed.json["kernels"]
    assert set(leaves(old)) <= set(leaves(new))


def test_the_old_library_gets_answers_and_sees_changes(daemon, tmp_path):
    (tmp_path / "app.c").write_text(r"""
        #include <stdio.h>
        #include "paramd.h"

        int main(void)
        {
            paramd_params *params;
            paramd *client;

            paramd_open(&client, NULL, 60000);
            while (getchar() != EOF) {
                int code = paramd_lookup(client, "Tonga", "test/k", NULL, NULL, &params);

                printf("%d %s\n", code, paramd_params_defines(params));
                fflush(stdout);
                paramd_params_free(params);
            }
        }""")
    linking = [f"-L{OLD}", "-lparamd", f"-Wl,-rpath,{OLD}"]
    compiling = ["cc", f"-I{OLD_SOURCE}/client", "-o", "app", "app.c"]
    subprocess.run(compiling + linking, cwd=tmp_path, check=True)
    env = {**os.environ, "PARAMD_SOCKET": str(daemon.socket)}
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "bufsize": 0}
    with subprocess.Popen([tmp_path / "app"], env=env, **pipes) as app:

        def ask():
            app.stdin.write(b"?")
            return app.stdout.readline()

        def second_is_cached():
            assert ask() == b"0 -DX=1\n"
            before = daemon.call("status")["lookups"]["default"]
            assert before > 0 and ask() == b"0 -DX=1\n"
            return daemon.call("status")["lookups"]["default"] == before

        assert ask() == b"-4 \n"
        daemon.serve("k.json", "test/k", [{"params": {"X": 1}}])
        wait_for(second_is_cached)  # the first probe's end may empty the cache between the two
        daemon.serve("k.json", "test/k", [{"params": {"X": 2}}])
        assert ask() == b"0 -DX=2\n"


def test_error_codes_keep_their_values():
    """abidiff cannot see them, because no function's type names their enum."""

    def codes(header):
        return set(re.findall(r"(PARAMD_E\w+) = (-\d+)", header.read_text()))

    assert set() < codes(OLD_SOURCE / "client/paramd.h") <= codes(ROOT / "client/lib/paramd.h")
