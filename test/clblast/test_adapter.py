"""The adapter in front of the real CLBlast, judged by the kernels that CLBlast launches on PoCL."""

import collections
import json
import os
import re
import resource
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import pytest
from clblast_app import APP, ENV, OLD_XGEMM, XGEMM, Session, axpy_row, launches, row, session, width
from harness import BUILD, ROOT, wait_for, write_table
from summary_table import read_summary

pytestmark = pytest.mark.usefixtures("unoptimised")

ADAPTER = BUILD / "libparamd-clblast.so.1"


ROTATED = row(
    "GEMMK=1 KREG=4 KWG=1 KWI=1 MDIMA=8 MDIMC=8 MWG=32 NDIMB=8 NDIMC=8 NWG=32 "
    "SA=0 SB=0 STRM=0 STRN=0 VWM=2 VWN=2"
)
INDIRECT = {"XGEMM_MIN_INDIRECT_SIZE": 0}

# Rows that CLBlast would not choose, with small tiles that build quickly.
UNUSUAL_ROWS = {
    "Xaxpy": "VW=2 WGS=8 WPT=2",
    "Xdot": "WGS1=16 WGS2=8",
    "Xgemv": "WGS1=32 WPT1=2",
    "XgemvFast": "VW2=2 WGS2=16 WPT2=2",
    "XgemvFastRot": "VW3=2 WGS3=8 WPT3=4",
    "TrsvRoutine": "TRSV_BLOCK_SIZE=16",
    "Xger": "WGS1=4 WGS2=2 WPT=2",
    "Copy": "COPY_DIMX=8 COPY_DIMY=8 COPY_VW=1 COPY_WPT=1",
    "Pad": "PAD_DIMX=8 PAD_DIMY=8 PAD_WPTX=1 PAD_WPTY=1",
    "Transpose": "TRA_DIM=4 TRA_PAD=1 TRA_SHUFFLE=0 TRA_WPT=1",
    "Padtranspose": "PADTRA_PAD=1 PADTRA_TILE=8 PADTRA_WPT=1",
    "Xgemm": " ".join(f"{name}={value}" for name, value in XGEMM.items()),
    "XgemmDirect": "KWID=1 MDIMAD=4 MDIMCD=4 NDIMBD=4 NDIMCD=4 PADA=0 PADB=0 VWMD=1 VWND=1 WGD=4",
    "GemmRoutine": "XGEMM_MIN_INDIRECT_SIZE=32",
    "Xconvgemm": "KWID=1 MDIMAD=4 MDIMCD=4 NDIMBD=4 NDIMCD=4 PADA=0 PADB=0 VWMD=1 VWND=1 WGD=4",
}


def run(daemon, *steps, options=(), program=(APP,), env=None):
    done = daemon.ctl("run", *options, "--", *program, *steps, env={**ENV, **(env or {})})
    assert done.stderr == ""
    return done.stdout.splitlines()


def widths(daemon, *steps, **arguments):
    return [width(line) for line in run(daemon, *steps, **arguments)]


def preloading(daemon, *libraries):
    """The environment of a program that was linked with these, in this order."""
    return {
        **ENV,
        "ASAN_OPTIONS": "detect_leaks=0:verify_asan_link_order=0",
        "LD_PRELOAD": ":".join(map(str, libraries)),
        "PARAMD_SOCKET": str(daemon.socket),
    }


@pytest.fixture(scope="module")
def own():
    """The width that CLBlast itself gives AXPY."""
    chosen = width(
        subprocess.check_output([APP, "axpy 4096"], env={**os.environ, **ENV}, text=True)
    )
    assert chosen not in (4, 8, 16)
    return chosen


@pytest.fixture(scope="module")
def library():
    listing = subprocess.check_output(["ldd", APP], text=True)
    return Path(re.search(r"libclblast\S* => (\S+)", listing)[1]).resolve()


def identity(node):
    return node.call("choose", device="opencl:0", call="axpy s 1")["identity"]


@pytest.fixture
def device(node):
    return identity(node)["name"]


@pytest.fixture
def measured(device, library):
    def make(params, gains, **fields):
        calls = {call: [gain, 0.5] for call, gain in gains.items()}
        version = library.name.partition(".so.")[2]
        evidence = {"version": version, "calls": calls, **fields}
        return {"device": device, "params": params, "evidence": evidence}

    return make


@pytest.fixture
def pinned(node):
    node.call("pin", device="opencl:0", kernel="xaxpy", params=axpy_row(8))
    return node


@pytest.fixture
def tuned(node, measured):
    """AXPY gets a width of 8 near 4,096 elements, and of 16 near 65,536."""
    rows = [
        measured(axpy_row(8), {"axpy s 4096": 1.5, "axpy s 65536": 0.5}),
        measured(axpy_row(16), {"axpy s 4096": 0.5, "axpy s 65536": 1.5}),
    ]
    node.serve("axpy.json", "clblast/Xaxpy", rows)
    return node


@pytest.fixture
def tuned_gemm(node, measured):
    """Column-major GEMM of 33 gets the indirect kernel, where CLBlast takes the direct one."""
    gains = {"gemm s col NN 33 33 33": 1.5, "gemm s row NN 33 33 33": 0.5}
    won = measured(XGEMM, gains, **{"with": {"clblast/GemmRoutine": INDIRECT}})
    node.serve("gemm.json", "clblast/Xgemm", [won])
    return node


def serve_unusual_rows(node, device, but=None):
    for kernel in UNUSUAL_ROWS.keys() - {but}:
        rows = [{"device": device, "params": row(UNUSUAL_ROWS[kernel])}]
        write_table(node.site / f"{kernel}.json", f"clblast/{kernel}", rows)
    assert node.call("reload", probe=False)["load_errors"] == []


def import_tuner_result(node, device, family, params, **sizes):
    result = {
        "kernel_family": family,
        "precision": "32",
        "clblast_device_name": device,
        "clblast_device_vendor": identity(node)["vendor"],
        "clblast_device_type": "CPU",
        "clblast_device_architecture": "",
        **{f"arg_{name}": str(size) for name, size in sizes.items()},
        "results": [{"time": 1, "parameters": {"PRECISION": 32, **params}}],
    }
    (node.folder / "result.json").write_text(json.dumps(result))
    node.ctl("import", node.folder / "result.json", "--into", node.site)


# Which rows a call gets

SIZES = ["axpy 4096", "axpy 65536", "axpy 64", "axpy 5120", "axpy 4096"]


def test_each_call_gets_the_rows_that_won_near_it(tuned, own):
    assert widths(tuned, *SIZES) == [8, 16, own, 8, 8]


def test_calls_through_the_cpp_api_get_them_too(tuned, own):
    assert widths(tuned, "cpp", *SIZES) == [8, 16, own, 8, 8]


@pytest.mark.parametrize("api", [[], ["cpp"]])
def test_a_python_extension_that_brings_in_clblast_gets_them_too(tuned, own, api):
    host = (
        "import ctypes, sys\n"
        "words = (ctypes.c_char_p * len(sys.argv))(*map(str.encode, sys.argv[1:]))\n"
        "sys.exit(ctypes.CDLL(sys.argv[1]).main(len(sys.argv) - 1, words))"
    )
    program = [sys.executable, "-c", host, f"{APP}.so"]
    assert widths(tuned, *api, *SIZES, program=program) == [8, 16, own, 8, 8]


def test_threads_do_not_get_each_others_rows(tuned, own):
    lines = run(tuned, "threads 4", *SIZES[:3] * 50)
    seen = collections.Counter((line.partition(":")[0], width(line)) for line in lines)
    assert seen == {("axpy 4096", 8): 200, ("axpy 65536", 16): 200, ("axpy 64", own): 200}


def test_a_row_that_won_one_layout_and_lost_another_runs_only_in_the_first(tuned_gemm):
    column, by_rows, again = map(launches, run(tuned_gemm, "gemm 33", "gemm_row 33", "gemm 33"))
    assert column["Xgemm"] == "4x4" and again == column
    assert [kernel[:11] for kernel in by_rows] == ["XgemmDirect"]


@pytest.mark.parametrize("origin", ["pinned", "table"])
def test_gemmk_1_reaches_gemm_and_no_routine_that_it_breaks(node, device, origin):
    serve_unusual_rows(node, device, but="Xgemm")
    if origin == "pinned":
        node.call("pin", device="opencl:0", kernel="xgemm", params=ROTATED)
    else:
        node.serve("Xgemm.json", "clblast/Xgemm", [{"device": device, "params": ROTATED}])
    forms = ["gemm", "syrk", "syr2k", "batched", "strided"]
    gemm, *others = map(launches, run(node, *(f"{form} 65" for form in forms)))
    assert gemm["Xgemm"] == "8x8"
    # With that row, each would have given a wrong result at this size. Without it, the batches do
    # not get the threshold either.
    kernels = ["XgemmUpper", "XgemmUpper", "XgemmDirectBatchedNT", "XgemmDirectStridedBatchedNT"]
    assert all(kernel in launched for launched, kernel in zip(others, kernels)), others


def test_a_strided_batch_gets_rows_only_if_its_matrices_lie_end_to_end(node, device):
    serve_unusual_rows(node, device)
    dense, shared = map(launches, run(node, "strided 64", "strided_one_a 64"))
    assert dense["XgemmStridedBatched"] == "4x4" and "XgemmStridedBatched" not in shared


def test_no_pin_reaches_a_loose_batch_beside_an_override_or_behind_clblast(node, library):
    node.call("pin", device="opencl:0", kernel="gemm_routine", params=INDIRECT)
    node.call("pin", device="opencl:0", kernel="xgemm", params=XGEMM)
    steps = [f"override Copy {UNUSUAL_ROWS['Copy']}", "strided 64", "strided_one_a 64"]
    dense, shared = map(launches, run(node, *steps))
    assert dense["XgemmStridedBatched"] == "4x4" and "XgemmStridedBatched" not in shared
    env = {**os.environ, **preloading(node, library, ADAPTER)}
    unseen = subprocess.check_output([APP, "strided_one_a 64"], env=env, text=True)
    assert "XgemmStridedBatched" not in launches(unseen)


def test_no_pin_sends_a_call_to_the_programs_own_xgemm_row(node):
    node.call("pin", device="opencl:0", kernel="gemm_routine", params=INDIRECT)
    rotated = " ".join(f"{name}={value}" for name, value in ROTATED.items())
    for before in [], [f"override Copy {UNUSUAL_ROWS['Copy']}"]:
        launched = launches(*run(node, *before, f"override Xgemm {rotated}", "strided 65"))
        assert "XgemmStridedBatched" not in launched


def test_an_old_row_is_completed(node, device):
    node.call("pin", device="opencl:0", kernel="gemm_routine", params=INDIRECT)
    node.serve("old.json", "clblast/Xgemm", [{"device": device, "params": OLD_XGEMM}])
    assert launches(*run(node, "gemm 33"))["Xgemm"] == "4x4"


def test_an_imported_result_is_looked_up_but_not_applied(node, device, own):
    import_tuner_result(node, device, "xaxpy", axpy_row(8), n=65536)
    assert node.lookup("opencl:0", "xaxpy", shape={"n": 65536})["params"] == axpy_row(8)
    assert widths(node, "axpy 65536") == [own]
    assert node.ctl_json("lookup", "opencl:0", "--call", "axpy s 65536")[0]["rows"] == {}


def test_two_gpus_of_one_name_get_their_own_rows(node):
    rows = [
        {"device": "AMD Radeon Graphics", "vendor": "AMD", "arch": arch, "params": axpy_row(size)}
        for arch, size in [("gfx1030", 8), ("gfx90c", 16)]
    ]
    node.serve("radeons.json", "clblast/Xaxpy", rows)
    steps = ["radeon gfx1030", "axpy 4096", "device 1", "radeon gfx90c", "axpy 4096"]
    twins = {"POCL_DEVICES": "pthread pthread"}
    assert widths(node, *steps, "device 0", "axpy 4096", env=twins) == [8, 16, 8]


def test_the_modes_limit_what_is_applied(tuned, device, own):
    by_hand = {"device": device, "shape": {"n": 64}, "params": axpy_row(16)}
    tuned.serve("site.json", "clblast/Xaxpy", [by_hand])
    steps = ["axpy 4096", "axpy 64"]
    assert widths(tuned, *steps) == [8, 16]
    assert widths(tuned, *steps, options=["--measured-only"]) == [8, own]
    assert widths(tuned, *steps, options=["--observe"]) == [own, own]
    assert widths(tuned, *steps, env={"PARAMD_DISABLE": "1"}) == [own, own]
    disabled_inside = ["env", "PARAMD_DISABLE=1", APP]
    assert widths(tuned, *steps, program=disabled_inside) == [own, own]


@pytest.mark.parametrize("name", ["libclblast.so.1.99.0", "libclblast.so.1.4.1", "libclblast.so"])
def test_an_unsupported_clblast_is_left_alone(pinned, own, library, tmp_path, name):
    (tmp_path / "libclblast.so.1").symlink_to(shutil.copy(library, tmp_path / name))
    env = {**ENV, "LD_LIBRARY_PATH": str(tmp_path), "PARAMD_VERBOSE": "1"}
    done = pinned.ctl("run", "--", APP, "axpy 4096", env=env)
    assert width(done.stdout) == own and "is not supported" in done.stderr


def test_verbose_names_the_rows_and_their_source(tuned):
    said = tuned.ctl("run", APP, "axpy 4096", env={**ENV, "PARAMD_VERBOSE": "1"}).stderr
    overrode, applied = said.splitlines()
    assert overrode == "paramd: overrode Xaxpy, single precision: -DVW=1 -DWGS=8 -DWPT=2"
    assert applied.startswith("paramd: axpy s 4096: applied Xaxpy") and "axpy.json" in applied


# The program's own doings

OVERRIDE = "override Xaxpy VW=1 WGS=4 WPT=2"


@pytest.mark.parametrize("api", [[], ["cpp"]])
def test_the_programs_override_wins_whenever_it_is_made(pinned, api):
    assert widths(pinned, *api, OVERRIDE, "device 0", "axpy 4096") == [4]  # before its queue
    assert widths(pinned, *api, "axpy 4096", OVERRIDE, "axpy 4096") == [8, 4]
    assert width(run(pinned, *api, OVERRIDE, "apply", "axpy 4096")[1]) == 4


def test_an_override_of_another_kernel_changes_nothing(pinned):
    assert widths(pinned, "override Xdot WGS1=32 WGS2=32", "axpy 4096") == [8]


def test_beside_an_override_rows_for_every_call_stay_and_evidence_goes(tuned_gemm):
    indirect = "override GemmRoutine XGEMM_MIN_INDIRECT_SIZE=0"
    direct = "override GemmRoutine XGEMM_MIN_INDIRECT_SIZE=896"
    assert "Xgemm" not in launches(*run(tuned_gemm, direct, "gemm 33"))
    tuned_gemm.call("pin", device="opencl:0", kernel="xgemm", params=XGEMM)
    assert launches(*run(tuned_gemm, indirect, "gemm 33"))["Xgemm"] == "4x4"
    # The pin on Xgemm must not replace the program's row of it, either.
    tuned_gemm.call("pin", device="opencl:0", kernel="xgemm", params={**XGEMM, "MDIMC": 8})
    own_xgemm = f"override Xgemm {UNUSUAL_ROWS['Xgemm']}"
    for order in [(own_xgemm, indirect), (indirect, own_xgemm)]:
        assert launches(*run(tuned_gemm, *order, "gemm 33"))["Xgemm"] == "4x4"


def test_a_lone_threshold_sends_no_call_to_clblasts_own_xgemm_row(node):
    node.call("pin", device="opencl:0", kernel="gemm_routine", params=INDIRECT)
    for steps in [], [f"override Copy {UNUSUAL_ROWS['Copy']}"]:
        assert "Xgemm" not in launches(*run(node, *steps, "gemm 33"))


def test_gemm_works_with_the_programs_temporary_buffer(tuned_gemm):
    steps = ["gemm_buffer 33", "gemm_tiny_buffer 33", "gemm 33"]
    as_asked, too_small, later = map(launches, run(tuned_gemm, *steps))
    assert as_asked["Xgemm"] == later["Xgemm"] == "4x4"
    assert "Xgemm" not in too_small


def test_a_call_that_fails_with_our_rows_is_repeated_with_clblasts(tuned, own):
    steps = ["fail 8", "axpy 4096", "fail 0", "axpy 4096", "axpy 65536"]
    lines = tuned.ctl("run", APP, *steps, env=ENV).stdout.splitlines()
    assert [width(line) for line in lines] == [own, own, 16]


def test_the_programs_own_mistake_is_reported_and_costs_it_no_rows(pinned):
    refused, later = run(pinned, "axpy 0", "axpy 4096")
    assert refused == "axpy 0: -1017" and width(later) == 8


def test_an_exception_passes_through_and_leaves_nothing_locked(tuned):
    caught, *calls = run(tuned, "cpp", "throw axpy 4096", "threads 2", "axpy 65536")
    assert (caught, [width(line) for line in calls]) == ("caught: 1", [16, 16])


def test_apply_picks_up_later_tuning(node, own, measured):
    with Session([APP], preloading(node, ADAPTER)) as program:
        assert width(program.ask("axpy 4096")) == own
        node.serve("x.json", "clblast/Xaxpy", [measured(axpy_row(8), {"axpy s 4096": 1.5})])
        assert program.ask("apply") == "apply: 1\n"
        assert [width(program.ask(step)) for step in ["axpy 4096", "axpy 64"]] == [8, own]


def test_behind_clblast_only_rows_for_every_call_are_applied(tuned, own, library):
    def widths_behind(*steps):
        env = {**os.environ, **preloading(tuned, library, ADAPTER)}
        output = subprocess.check_output([APP, *steps], env=env, text=True)
        return [width(line) for line in output.splitlines()]

    assert widths_behind("axpy 4096") == [own]
    tuned.call("pin", device="opencl:0", kernel="xaxpy", params=axpy_row(16))
    assert widths_behind("axpy 4096") == [16]
    assert widths_behind(OVERRIDE, "axpy 4096") == [4]


def test_a_program_that_is_linked_with_the_adapter_keeps_it(pinned, tmp_path):
    if os.environ.get("PARAMD_SANITIZE"):
        pytest.skip("the program would need the same sanitizers")
    objects = sorted((BUILD / "obj/test/support/blas_app").glob("*.o"))
    libraries = ["-lparamd-clblast", "-lclblast", "-lOpenCL", "-lstdc++"]
    options = ["-rdynamic", f"-L{BUILD}", f"-Wl,--as-needed,--gc-sections,-rpath,{BUILD}"]
    subprocess.check_call(["cc", *options, *objects, *libraries, "-o", tmp_path / "app"])
    env = {**os.environ, **preloading(pinned)}
    assert width(subprocess.check_output([tmp_path / "app", "axpy 4096"], env=env, text=True)) == 8


def test_a_program_built_with_address_sanitizer_starts(daemon, tmp_path):
    (tmp_path / "app.c").write_text("int main(void) { return 7; }")
    subprocess.run(["gcc", "-fsanitize=address", "app.c"], cwd=tmp_path, check=True)
    daemon.ctl("run", "--", tmp_path / "a.out", status=7, env={"ASAN_OPTIONS": ""})


# Recording


def counts(daemon):
    return {each["call"]: each["count"] for each in daemon.ctl_json("usage")}


def test_calls_are_recorded_once_each_with_their_rows(tuned, device):
    run(tuned, "axpy 4096", "axpy 0", "gemm_row 33", "gemm_buffer 33", "cpp", "axpy 4096")
    assert counts(tuned) == {
        "axpy s 4096": 2,
        "gemm s row NN 33 33 33": 1,
        "gemm s col NN 33 33 33": 1,
    }
    usage = {each["call"]: each for each in tuned.ctl_json("usage")}
    axpy = usage["axpy s 4096"]
    assert (axpy["program"], axpy["device"], axpy["gain"]) == ("blas_app", device, 1.5)
    assert "WGS=8" in axpy["applied"] and axpy["saved_seconds"] > 0
    assert usage["gemm s row NN 33 33 33"]["applied"] is None


def summarize(daemon, *steps, options=(), env=None):
    words = ["run", "--summary", *options, "--", APP, *steps]
    return read_summary(daemon.ctl(*words, env={**ENV, **(env or {})}).stderr)


def test_the_summary_says_which_calls_got_rows_and_why_others_did_not(tuned):
    served = ["axpy 4096", "axpy 4096", "axpy 64"]
    failed = ["fail 16", "axpy 65536", "fail 0"]
    rows = summarize(tuned, *served, *failed, OVERRIDE, "axpy 4096")
    assert {(row.outcome, row.detail.partition(";")[0]): row.subjects for row in rows} == {
        ("served", ""): {"axpy s 4096": 2},
        ("left alone", "no row applies"): {"axpy s 64": 1},
        ("left alone", "CLBlast failed with the row"): {"axpy s 65536": 1},
        ("left alone", "the program overrides parameters itself"): {"axpy s 4096": 1},
    }
    assert [row.saved for row in rows if row.outcome == "served"] == ["333.3 us"]


def test_the_summary_says_why_the_adapter_stepped_aside(pinned, library, tmp_path):
    def reason(**arguments):
        [row] = summarize(pinned, "axpy 4096", **arguments)
        assert row.outcome != "served" and row.count == 1
        return row.detail

    (tmp_path / "libclblast.so.1").symlink_to(shutil.copy(library, tmp_path / "libclblast.so.9.0"))
    assert "is not supported" in reason(env={"LD_LIBRARY_PATH": str(tmp_path)})
    assert "without passing through the adapter" in reason(env=preloading(pinned, library, ADAPTER))
    assert reason(options=["--observe"]) == "the mode is observe"
    pinned.stop()
    assert reason() == "no daemon answered"


def test_the_summary_adds_a_childs_calls_to_its_parents(daemon):
    [row] = summarize(daemon, "axpy 64", "fork", "axpy 64", "axpy 8", env={"POCL_DEVICES": "basic"})
    assert row.subjects == {"axpy s 64": 2, "axpy s 8": 1}


def test_the_summary_counts_every_call_of_a_program_that_is_killed(daemon):
    command = [BUILD / "paramctl", "--socket", daemon.socket, "run", "--summary", "--"]
    steps = [f"axpy {1 + size % 300}" for size in range(600)]
    script = 'echo $$; exec "$@" stdin'
    pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
    with subprocess.Popen(
        [*command, "sh", "-c", script, "sh", APP, *steps],
        env={**os.environ, **ENV},
        text=True,
        **pipes,
    ) as process:
        pid, *_ = (process.stdout.readline() for _ in range(1 + len(steps)))
        os.kill(int(pid), signal.SIGKILL)
        [row] = read_summary(process.stderr.read())
    assert (process.returncode, row.count, sum(row.subjects.values())) == (-9, 600, 600)
    assert (row.subjects["other calls of axpy"], row.subjects["and 252 more"]) == (88, 504)


def test_a_limit_on_file_sizes_does_not_let_the_summary_kill_the_program(daemon):
    with_limit = 'echo $$; exec "$0" stdin'
    command = [BUILD / "paramctl", "--socket", daemon.socket, "run", "--summary", "--"]
    with Session([*command, "sh", "-c", with_limit, APP], ENV) as app:
        pid = int(app.process.stdout.readline())
        first = width(app.ask("axpy 4096"))
        resource.prlimit(pid, resource.RLIMIT_FSIZE, (512, 512))
        for size in [8192, 16384]:  # PoCL's compiler would catch the first signal
            assert width(app.ask(f"axpy {size}")) == first


def test_observe_records_and_disable_does_not(pinned):
    run(pinned, "axpy 64", env={"PARAMD_DISABLE": "1"})
    run(pinned, "axpy 4096", options=["--observe"])
    [only] = pinned.ctl_json("usage")
    assert (only["call"], only["applied"]) == ("axpy s 4096", None)


def test_a_program_that_is_still_running_is_recorded(daemon):
    with session(daemon) as program:
        program.ask("axpy 64")
        wait_for(lambda: counts(daemon) == {"axpy s 64": 1})
        program.ask("axpy 64")
    assert counts(daemon) == {"axpy s 64": 2}


def test_the_calls_of_threads_that_have_ended_are_recorded(daemon):
    run(daemon, "axpy 64", "threads 4", *["axpy 64"] * 50)
    assert counts(daemon) == {"axpy s 64": 201}


def test_many_threads_counts_of_many_calls_add_up(daemon):
    sizes = range(1, 200)
    run(daemon, "axpy 1", "threads 16", *(f"axpy {n}" for n in sizes))
    assert counts(daemon) == {f"axpy s {n}": 16 + (n == 1) for n in sizes}


def test_a_signal_handler_may_exit_while_the_adapter_holds_a_lock(daemon):
    def is_connected(pid):
        descriptors = Path(f"/proc/{pid}/fd").iterdir()
        return any(each.is_socket() for each in descriptors if int(each.name) > 2)

    def blocked_signals(pid):
        return int(Path(f"/proc/{pid}/status").read_text().split("SigBlk:")[1].split()[0], 16)

    with session(daemon) as program:
        program.ask("exit_on_term")
        program.ask("axpy 64")
        daemon.process.send_signal(signal.SIGSTOP)
        try:
            print("gemm 33", file=program.process.stdin, flush=True)
            wait_for(lambda: is_connected(program.process.pid))
            assert blocked_signals(program.process.pid) == 0, "PoCL's thread would get it"
            program.process.terminate()
        finally:
            daemon.process.send_signal(signal.SIGCONT)
        try:
            program.process.wait(60)
        finally:
            program.process.kill()
    assert counts(daemon) == {"axpy s 64": 1}


def test_a_child_reports_only_its_own_calls(daemon):
    without_threads = {"POCL_DEVICES": "basic"}
    run(daemon, "axpy 64", "axpy 64", "fork", "axpy 64", "axpy 128", env=without_threads)
    assert counts(daemon) == {"axpy s 64": 3, "axpy s 128": 1}


def test_more_distinct_calls_than_a_thread_remembers_are_all_recorded(daemon):
    sizes = range(1, 4500)
    run(daemon, *(f"axpy {n}" for n in sizes), "axpy 1")
    assert counts(daemon) == {f"axpy s {n}": 1 + (n == 1) for n in sizes}


def test_nothing_is_asked_about_what_the_program_did_not_run(pinned):
    before = pinned.call("status")
    run(pinned, "axpy 4096")
    after = pinned.call("status")
    assert (after["lookups"], after["errors"]) == (before["lookups"], before["errors"])
    assert counts(pinned) == {"axpy s 4096": 1}


# The daemon


def test_a_stuck_daemon_is_waited_for_under_200_ms_in_all(pinned, own, tmp_path):
    """Adds up the waits that the process asked for, which a busy machine cannot change."""
    trace = ["strace", "-o", tmp_path / "trace", "-e", "trace=poll,ppoll"]
    command = [*trace, BUILD / "paramctl", "--socket", pinned.socket, "run", APP]
    env = {**os.environ, **ENV, "PARAMD_TIMEOUT_MS": ""}
    pinned.process.send_signal(signal.SIGSTOP)
    try:
        done = subprocess.run(
            [*command, "axpy 4096", "gemm 33", "gemm_row 33"],
            env=env,
            capture_output=True,
            text=True,
            check=True,
        )
    finally:
        pinned.process.send_signal(signal.SIGCONT)
    assert width(done.stdout.splitlines()[0]) == own and "not answering" in done.stderr
    waits = re.findall(r"(\d+)(\})?(?:, NULL, 8)?\) += 0 ", (tmp_path / "trace").read_text())
    assert 0 < sum(int(wait) / (1e6 if is_in_ns else 1) for wait, is_in_ns in waits) < 200


def test_rows_arrive_once_a_stuck_daemon_recovers(pinned, own):
    pinned.process.send_signal(signal.SIGSTOP)
    with session(pinned, PARAMD_TIMEOUT_MS="") as program:
        try:
            assert width(program.ask("axpy 4096")) == own
        finally:
            pinned.process.send_signal(signal.SIGCONT)
        wait_for(lambda: width(program.ask("axpy 4096")) == 8)


def test_a_program_that_started_while_delivery_was_off_follows_when_that_is_lifted(pinned, own):
    (pinned.site / "off.json").write_text('{"format": 1, "tables": [], "delivery": "off"}')
    pinned.call("reload", probe=False)
    with session(pinned) as program:
        assert width(program.ask("axpy 4096")) == own
        (pinned.site / "off.json").unlink()
        pinned.call("reload", probe=False)
        wait_for(lambda: width(program.ask("axpy 4096")) == 8)


def test_a_program_keeps_its_rows_when_the_daemon_dies(tuned):
    with session(tuned) as program:
        assert width(program.ask("axpy 4096")) == 8
        tuned.kill()
        assert width(program.ask("axpy 65536")) == 16


# Every routine


def exported(path):
    listing = subprocess.check_output(["nm", "-D", "--defined-only", path], text=True)
    return {line.split()[2].partition("@")[0] for line in listing.splitlines()}


def test_every_routine_of_both_apis_has_a_wrapper(library):
    takes_a_queue = r"CLBlast(?!ClearCache)|_ZN7clblast\d+[A-Z]\w+?I.*StatusCode.*PP17_cl_command"
    never_implemented = r"(?i).*(rot|tbsv|tpsv|\dTune)"
    routines = {
        name
        for name in exported(library)
        if re.match(takes_a_queue, name) and not re.match(never_implemented, name)
    }
    assert len(routines) > 400 and routines - exported(ADAPTER) == set()


def prototypes(source, name):
    """The types of the parameters of each function whose name matches."""
    text = subprocess.check_output(
        ["gcc", "-E", "-P", f"-I{ROOT}", "-DCL_TARGET_OPENCL_VERSION=120", "-"],
        input=f"#include <{source}>",
        text=True,
    )

    def type_of(parameter):
        parameter = re.sub(r"\bconst\b|\w+\s*$", "", parameter)
        parameter = re.sub(r"__typeof__\(\(\(cl_(\w+)2.*\)", r"\1", parameter)
        return re.sub(r"CLBlast\w+", "int", parameter).replace(" ", "").strip()

    found = re.findall(name + r"\((.*?)\)\s*[;{]", text, re.S)
    return {function: [type_of(each) for each in types.split(",")] for function, types in found}


def test_the_wrappers_take_the_parameters_that_clblast_declares():
    declared = prototypes("clblast_c.h", r"(CLBlast\w+)")
    wrappers = prototypes("client/clblast/c_api.c", r'", " "(.*?)" "@".*?int wrap_\w+')
    assert len(wrappers) > 200
    for spelt, types in wrappers.items():
        assert types == declared[re.sub(r'[" ]', "", spelt)], spelt


# One routine of each family. PARAMD_CLBLAST_TESTS=all runs the whole suite, for many minutes.
SUITE = ["axpy", "dot", "gemv", "ger", "syrk", "omatcopy"]
if os.environ.get("PARAMD_CLBLAST_TESTS") == "all":
    programs = Path("/usr/bin").glob("clblast_test_x*")
    SUITE = sorted(each.name.partition("_test_x")[2] for each in programs)


@pytest.mark.parametrize("routine", SUITE)
def test_clblasts_own_tests_pass_with_our_rows(node, device, routine):
    serve_unusual_rows(node, device)
    env = {**preloading(node, APP.with_name("libno-binaries.so")), "PARAMD_VERBOSE": "1"}
    done = node.ctl("run", f"clblast_test_x{routine}", env=env)
    assert re.search(r"[1-9]\d* test\(s\) passed", done.stdout), done.stdout
    assert not re.search(r"refused|stopped using", done.stderr), done.stderr
    assert "paramd: overrode" in done.stderr
