"""paramctl import, on small files of our own in each syntax."""
import json
import re
import shutil

import pytest
from harness import ROOT, SHIPPED, paramctl

SAMPLES = ROOT / "test/support/samples"
CARD_B = {"vendor": "NVIDIA", "type": "gpu", "arch": "SM8.6"}


def import_into(folder, *paths, status=0):
    done = paramctl("--socket", folder / "no-daemon", "import", *paths, "--into", folder, "--json",
                    status=status)
    return json.loads(done.stdout)


def snapshot(folder):
    return {path: (path.read_bytes(), path.stat().st_ino) for path in folder.rglob("*") if path.is_file()}


def tables_in(folder):
    return {path.name: json.loads(path.read_text())["tables"] for path in folder.rglob("*.json")}


def saved(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(text.encode())
    return path


def tuner_file(path, family, ms, params, **sizes):
    return saved(path, json.dumps({
        "kernel_family": family, "precision": "32", "clblast_device_name": "Card B",
        "clblast_device_vendor": "NVIDIA", "clblast_device_type": "GPU",
        "clblast_device_architecture": "SM8.6",
        **{f"arg_{axis}": str(size) for axis, size in sizes.items()},
        "results": [{"time": ms, "parameters": {"PRECISION": 32, **params}}]}))


def gemm(**changes):
    return {"GEMMK": 0, "KREG": 1, "KWG": 32, "KWI": 2, "MDIMA": 8, "MDIMC": 8, "MWG": 64, "NDIMB": 8,
            "NDIMC": 8, "NWG": 64, "SA": 0, "SB": 0, "STRM": 0, "STRN": 0, "VWM": 4, "VWN": 4, **changes}


def database(path, kernel, for_card, default):
    """An entry in the current syntax, with a row for Card B and a default."""
    names = ", ".join(f'"{name}"' for name in default)
    card, rest = (", ".join(map(str, row.values())) for row in (for_card, default))
    return saved(path, f'''const DatabaseEntry Entry = {{ "{kernel}", Precision::kSingle, {{{names}}}, {{
      {{ kDeviceTypeGPU, "NVIDIA", {{ {{ "SM8.6", {{ {{ Name{{"Card B"}}, Params{{ {card} }} }} }} }} }} }},
      {{ kDeviceTypeAll, "default", {{ {{ "default", {{ {{ kDeviceNameDefault, Params{{ {rest} }} }} }} }} }} }},
    }} }};''')


def load(daemon, *paths, status=0):
    """Imports into the daemon's site layer. No reload follows: that is the import's job."""
    return daemon.ctl("import", *paths, "--into", daemon.site, status=status)


def values(daemon, device, kernel, **arguments):
    return list(daemon.lookup(device, kernel, **arguments)["params"].values())


@pytest.mark.parametrize("sample", ["named.h", "positional.hpp"])
def test_the_older_syntaxes(daemon, sample):
    assert "the daemon has reloaded" in load(daemon, SAMPLES / sample).stdout
    assert values(daemon, "Board A", "Xaxpy") == [2, 32, 8]
    assert values(daemon, "Board Z", "Xaxpy", vendor="AMD", type="gpu") == [4, 64, 2]
    assert values(daemon, "Board Z", "Xaxpy") == [1, 128, 4]


def test_the_syntax_with_architectures(daemon):
    load(daemon, SAMPLES / "architectures.hpp")
    long_name = "Card C with a name that is longer than the fifty characters kept"
    assert values(daemon, "Card B", "Xaxpy") == [2, 32, 8]
    assert values(daemon, long_name, "Xaxpy", **CARD_B) == [8, 32, 1]
    assert values(daemon, "Card Z", "Xaxpy", **CARD_B) == [2, 256, 2]
    assert values(daemon, "Card B", "Xaxpy", **{**CARD_B, "arch": "SM9.0"}) == [4, 64, 2]


def test_an_import_hides_the_shipped_rows_of_its_precision_only(daemon):
    double = values(daemon, "Tahiti", "Xaxpy", precision="double")
    assert daemon.lookup("Tahiti", "Xaxpy")["match"] == "device"
    load(daemon, SAMPLES / "architectures.hpp")
    assert daemon.lookup("Tahiti", "Xaxpy", vendor="AMD", type="gpu")["match"] == "default"
    assert values(daemon, "Tahiti", "Xaxpy", precision="double") == double


def test_libceed_tiers_shapes_and_rules(daemon):
    load(daemon, SAMPLES / "libceed.h")

    def nb(device, N, q_comp=1):
        return values(daemon, device, "drtc_n", shape={"P": 4, "Q": 1, "N": N, "q_comp": q_comp})[0]

    assert [nb(gpu, 1000) for gpu in ("sm_60", "A100", "H100", "B200", "MI300X")] == [2, 2, 4, 4, 16]
    assert [nb("H100", 8000), nb("H100", 1000, q_comp=3), nb("H100", 1000, q_comp=2)] == [6, 12, 1]
    assert values(daemon, "A100", "dinterp_n", shape={"m": 4, "n": 7000, "k": 10}) == [9]

    def batch(n, **arguments):
        return values(daemon, "H100", "gemm_nn", shape={"m": 50, "n": n, "k": 60}, **arguments)

    assert batch(700, precision="single") == [700, 0]
    assert batch(5000, precision="single") == [128, 1]
    assert batch(700) == [32, 1]


def test_a_libceed_file_leaves_the_other_tiers(daemon, tmp_path):
    load(daemon, SAMPLES / "libceed.h")
    load(daemon, saved(tmp_path / "h100_rtc.h", "T drtc_n_h100 = {{3, 1, 1000, 1, 28}};"))
    shape = {"P": 3, "Q": 1, "N": 9000, "q_comp": 1}
    assert values(daemon, "H100", "drtc_n", shape=shape) == [28]
    assert values(daemon, "V100", "drtc_n", shape=shape) == [2]


def test_ranges_become_spaces_under_cubs_names(daemon, tmp_path):
    text = (SAMPLES / "ranges.cu").read_text()
    saved(tmp_path / "cccl/cub/benchmarks/bench/scan/exclusive/max.cu", text)
    saved(tmp_path / "cccl/cub/benchmarks/bench/merge/keys.wide.cu", text)
    saved(tmp_path / "cccl/docs/tuning.rst", text)
    load(daemon, tmp_path / "cccl", saved(tmp_path / "my kernels/blur.cl", text))
    for kernel in "cub/merge.keys.wide", "my_kernels/blur":
        space = daemon.call("space", kernel=kernel)
        assert [(axis["name"], axis["count"]) for axis in space["axes"]][:2] == [("ipt", 18), ("bias", 9)]
        assert int(space["variants"]) == 18 * 9 * 2**64
    assert daemon.refusal("space", kernel="docs/tuning").code == "unknown_kernel"
    assert daemon.lookup("A100", "scan.exclusive.max")["params"]["ipt"] == 15


def test_a_tuners_result_beats_the_database_for_its_device_and_size(daemon):
    load(daemon, SAMPLES / "clblast_xaxpy_32.json", SAMPLES / "architectures.hpp")
    assert values(daemon, "Card B", "Xaxpy") == [4, 512, 1]  # the tuner's own choice in a tie
    assert values(daemon, "Card B", "Xaxpy", shape={"n": 1000}) == [2, 32, 8]
    assert values(daemon, "Card Z", "Xaxpy", **CARD_B) == [2, 256, 2]


def test_results_for_two_sizes_are_both_kept(daemon, tmp_path):
    for n, wgs in (1000, 32), (1000000, 1024):
        load(daemon, tuner_file(tmp_path / "r.json", "xaxpy", 1, {"VW": 1, "WGS": wgs, "WPT": 1}, n=n))
    assert values(daemon, "Card B", "Xaxpy", shape={"n": 1500}) == [1, 32, 1]
    assert values(daemon, "Card B", "Xaxpy", shape={"n": 900000}) == [1, 1024, 1]
    assert daemon.lookup("Card B", "Xaxpy", shape={"n": 30000})["match"] == "vendor"


def test_a_lone_half_is_completed_until_the_other_comes(daemon, tmp_path):
    load(daemon, database(tmp_path / "xdot.hpp", "Xdot", {"WGS1": 64, "WGS2": 512}, {"WGS1": 32, "WGS2": 32}))
    first = tuner_file(tmp_path / "1.json", "xdot_1", 1, {"WGS1": 1024}, n=4096)
    assert "WGS2=512 is from the current row" in load(daemon, first).stderr
    assert values(daemon, "Card B", "Xdot") == [1024, 512]
    assert "Nothing changed" in load(daemon, first).stdout
    assert load(daemon, tuner_file(tmp_path / "2.json", "xdot_2", 1, {"WGS2": 128}, n=4096)).stderr == ""
    assert values(daemon, "Card B", "Xdot") == [1024, 128]


@pytest.mark.parametrize("together", [True, False])
def test_the_fastest_rival_at_equal_sizes_wins(daemon, tmp_path, together):
    runs = [("xgemm_1", 5, 64, 1024), ("xgemm_2", 3, 128, 1024), ("xgemm_11", 4, 32, 1024),
            ("xgemm_12", 0.1, 256, 64)]
    files = [tuner_file(tmp_path / f"{family}.json", family, ms, gemm(MWG=mwg), m=size, n=size, k=size)
             for family, ms, mwg, size in runs]
    for batch in [files] if together else [[file] for file in files]:
        load(daemon, *batch)
    assert daemon.lookup("Card B", "Xgemm")["params"] == gemm(MWG=128)


def test_an_imported_gemmk_row_needs_a_library_that_launches_it_right(daemon, tmp_path):
    risky = gemm(GEMMK=1, KREG=4, KWG=1, KWI=1, NWG=32)
    load(daemon, database(tmp_path / "xgemm.hpp", "Xgemm", risky, gemm()))
    for version in {}, {"library_version": "1.5.3"}:
        answer = daemon.lookup("Card B", "Xgemm", **version)
        assert answer["params"] == gemm()
        assert "1.6.3" in answer["skipped"][0]["reason"]
    for version in "1.6.3", "1.10.0":
        assert daemon.lookup("Card B", "Xgemm", library_version=version)["params"] == risky


def test_imported_rows_are_held_to_their_kernels_rules_and_the_devices_limits(daemon, tmp_path):
    cases = {  # a row that is too large or breaks a rule, a modest one, and the reason
        "Copy": ("COPY_DIMX COPY_DIMY COPY_VW COPY_WPT", (16, 16, 1, 1), (8, 8, 1, 1), "256 threads"),
        "Pad": ("PAD_DIMX PAD_DIMY PAD_WPTX PAD_WPTY", (8, 8, 0, 1), (8, 8, 1, 1), "PAD_WPTX"),
        "Transpose": ("TRA_DIM TRA_PAD TRA_SHUFFLE TRA_WPT", (8, 1, 0, 16), (8, 0, 0, 1), "73728 bytes"),
        "Padtranspose": ("PADTRA_PAD PADTRA_TILE PADTRA_WPT", (1, 8, 16), (0, 8, 1), "66048 bytes"),
        "Invert": ("INTERNAL_BLOCK_SIZE", (32,), (16,), "refuses any other"),
        "TrsvRoutine": ("TRSV_BLOCK_SIZE", (128,), (32,), "66048 bytes"),
        "GemmRoutine": ("XGEMM_MIN_INDIRECT_SIZE", (512**3,), (512,), "cube"),
        "Xconvgemm": ("KWID MDIMAD MDIMCD NDIMBD NDIMCD PADA PADB VWMD VWND WGD",
                      (1, 8, 8, 8, 8, 0, 0, 4, 1, 16), (1, 8, 8, 8, 8, 0, 0, 1, 1, 16), "VWMD"),
    }
    load(daemon, *(database(tmp_path / f"{kernel}.hpp", kernel, dict(zip(names.split(), bad)),
                            dict(zip(names.split(), good)))
                   for kernel, (names, bad, good, _) in cases.items()))
    for kernel, (_, _, good, reason) in cases.items():
        answer = daemon.lookup("Card B", kernel, limits={"work_group": 128, "local_bytes": 65536})
        assert tuple(answer["params"].values()) == good
        assert reason in answer["skipped"][0]["reason"]
    listed = re.findall(r"clblast/(\w+), row 1 \(Card B", paramctl("check", daemon.site, status=1).stdout)
    assert listed == ["GemmRoutine", "Invert", "Pad", "Xconvgemm"]


def test_a_second_run_changes_nothing_and_a_third_counts_what_did(tmp_path):
    source, into = tmp_path / "source", tmp_path / "into"
    shutil.copytree(SAMPLES, source, ignore=shutil.ignore_patterns("named.h", "positional.hpp"))
    first = import_into(into, source)
    assert {kind: counts["added"] for kind, counts in first["sources"].items()} == {
        "clblast": 5, "libceed": 10, "ranges": 4, "tuners": 1}
    before = snapshot(into)
    assert import_into(into, source)["files_written"] == 0
    assert snapshot(into) == before

    text = (source / "architectures.hpp").read_text()
    saved(source / "architectures.hpp", text.replace("2, 256, 2", "2, 512, 2").replace("Card B", "Card D"))
    third = import_into(into, source)
    assert third["files_written"] == 1
    assert third["sources"]["clblast"] == {"kernels": 1, "added": 1, "changed": 1, "unchanged": 3, "removed": 1}


@pytest.mark.parametrize("git", [
    {"HEAD": "a" * 40 + "\n"},
    {"HEAD": "ref: refs/heads/main\n", "refs/heads/main": "a" * 40 + "\n"},
    {"HEAD": "ref: refs/heads/main\n",
     "packed-refs": f"# sorted\n{'b' * 40} refs/heads/main2\n{'a' * 40} refs/heads/main\n"},
])
def test_a_checkout_is_recorded_and_its_other_files_are_passed_over(tmp_path, git):
    checkout = tmp_path / "checkout"
    for name, text in git.items():
        saved(checkout / ".git" / name, text)
    entry = saved(checkout / "src/xaxpy.hpp", (SAMPLES / "architectures.hpp").read_text())
    saved(checkout / "src/fallback.hpp", 'const DatabaseEntry XaxpyApple = {"Xaxpy", Precision::kAny};')
    saved(checkout / "src/main.cpp", "std::vector<DatabaseEntry> all = {XaxpySingle};")
    saved(checkout / "package.json", '{"name": "other"}')
    (checkout / "src/loop").symlink_to(checkout)
    assert "macOS" in import_into(tmp_path / "into", checkout)["notes"][0]
    about = json.loads((tmp_path / "into/clblast/Xaxpy.json").read_text())["about"]
    assert about["sources"] == {"single": {"path": str(entry), "commit": "a" * 40}}


def resaved(name, text):
    """As other editors and people would leave the file."""
    yield "\ufeff" + text.replace("\n", "\r\n")
    yield re.sub(r"(?m)^ +", "\t", text).rstrip()
    if name.endswith((".h", ".hpp")):
        yield text.replace("}, ", '}, /* {"not", {1, 2}}; */\n').replace(" = {", "\n=\n{ // }; it's")


@pytest.mark.parametrize("sample", sorted(path.name for path in SAMPLES.glob("[!.]*")))
def test_a_file_as_people_save_it_reads_the_same(tmp_path, sample):
    text, path = (SAMPLES / sample).read_text(), tmp_path / sample
    import_into(tmp_path / "into", saved(path, text))
    for variant in resaved(sample, text):
        assert variant != text
        assert import_into(tmp_path / "into", saved(path, variant))["files_written"] == 0


def test_a_bad_file_is_named_with_its_cause_and_changes_nothing(tmp_path):
    into = tmp_path / "into"
    import_into(into, SAMPLES / "architectures.hpp", SAMPLES / "libceed.h")
    before = snapshot(into)
    entry = (SAMPLES / "named.h").read_text()
    (tmp_path / "hollow").mkdir()
    (tmp_path / "wide.h").write_text(entry, encoding="utf-16")
    causes = {
        saved(tmp_path / "cut.h", entry[:entry.index('"default"')]): "line 9: the file ends inside a table",
        saved(tmp_path / "unclosed.h", entry[:entry.index("} // namespace")]): "cut short",
        saved(tmp_path / "zeroed.h", entry + "\0" * 9): "NUL byte",
        saved(tmp_path / "ceed.h", "T drtc_n_h100 = {{3, 1, 1, 1, 9}};\nT drtc_t"): "cut short",
        saved(tmp_path / "cut.json", (SAMPLES / "clblast_xaxpy_32.json").read_text()[:200]): "not valid JSON",
        saved(tmp_path / "letter.txt", "Dear reader,"): "nothing to import",
        saved(tmp_path / "empty.hpp", ""): "empty",
        tmp_path / "wide.h": "UTF-8",
        tmp_path / "hollow": "nothing to import",
        tmp_path / "absent": "No such file",
    }
    refused = import_into(into, *causes, status=1)["refused"]
    assert len(refused) == len(causes)
    for message, (path, cause) in zip(refused, causes.items()):
        assert message.startswith(f"{path}: ") and cause in message
    assert snapshot(into) == before


def test_a_bad_file_in_a_folder_costs_only_its_own_rows(tmp_path):
    saved(tmp_path / "source/cut.hpp", (SAMPLES / "named.h").read_text()[:400])
    shutil.copy(SAMPLES / "ranges.cu", tmp_path / "source")
    summary = import_into(tmp_path / "into", tmp_path / "source", status=1)
    assert "cut.hpp: line" in summary["refused"][0]
    assert list(tables_in(tmp_path / "into")) == ["source.ranges.json"]


def test_two_sources_that_disagree_are_both_named(tmp_path):
    assert not import_into(tmp_path / "a", SAMPLES / "named.h", SAMPLES / "positional.hpp")["refused"]
    [message] = import_into(tmp_path / "b", SAMPLES / "named.h", SAMPLES / "architectures.hpp",
                            status=1)["refused"]
    assert "architectures.hpp" in message and "named.h" in message


def test_what_cannot_be_stored_is_refused_and_left_alone(tmp_path):
    damaged = saved(tmp_path / "into/clblast/Xaxpy.json", "{ my edits")
    assert str(damaged) in import_into(tmp_path / "into", SAMPLES / "named.h", status=1)["refused"][0]
    assert damaged.read_text() == "{ my edits"
    assert "cannot write" in import_into(damaged, SAMPLES / "named.h", status=1)["refused"][0]


def test_a_kernels_name_cannot_lead_out_of_the_folder(tmp_path):
    odd = database(tmp_path / "odd.hpp", "../../up", {"A": 1}, {"A": 1})
    assert "not a kernel name" in import_into(tmp_path / "into", odd, status=1)["refused"][0]
    assert list(tmp_path.iterdir()) == [odd]


def test_it_says_when_the_daemon_does_not_read_the_folder(start, tmp_path):
    done = start(tables=[SHIPPED]).ctl("import", SAMPLES / "named.h", "--into", tmp_path / "elsewhere")
    assert "does not read" in done.stderr and "reloaded" not in done.stdout
