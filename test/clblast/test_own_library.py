"""`tune -- COMMAND` on a program with its own CLBlast. The fake pace.c decides what is fast."""

import json
import os
import re
import shutil
import signal
import subprocess
import sys

import pytest
from autotuner import ALICE, BOB, call
from call_tuning import LARGE, SLOW, SMALL, narrow
from clblast_app import APP, ENV, axpy_row, width
from harness import BUILD, Refused

# Groups of 2 are fast only on short vectors.
PACE = [{"group": 2, "below": 20000}, {"group": 2, "ms": 45}, SLOW]
LIBRARIES = [BUILD / "libparamd-clblast.so.1", BUILD / "test/support/fakes/libpace.so"]
VERSION = "1.6.99"

# As pyclblast does, it brings in CLBlast late. This one then waits to be interrupted.
SERVER = """
import ctypes, signal, sys
signal.signal(signal.SIGINT, signal.SIG_DFL)
ctypes.CDLL("libOpenCL.so.1", ctypes.RTLD_GLOBAL)  # for pace.c
ctypes.CDLL(sys.argv[1])
ctypes.CDLL(sys.argv[2]).main(2, (ctypes.c_char_p * 3)(b"app", b"axpy 3001"))
ctypes.CDLL(None).fflush(None)
signal.pause()
"""


class Site:
    """A copy of the build that ordinary users can run, and a CLBlast that the daemon lacks."""

    def __init__(self, daemon, folder):
        if os.getuid() != 0:
            pytest.skip("only root can act as other users")
        self.daemon, self.folder = daemon, folder
        programs = [BUILD / name for name in ["paramctl", "paramd", "paramd-worker"]]
        for path in [*programs, *LIBRARIES, APP, f"{APP}.so"]:
            shutil.copy(path, folder)
        for name in ["tables", "python"]:
            (folder / "data" / name).mkdir(parents=True)
        narrow(folder / "narrow", "xaxpy", WGS=[2])
        shutil.copytree(folder / "narrow", folder / "data/kernels")
        listing = subprocess.check_output(["ldd", APP], text=True)
        self.library = folder / f"lib/libclblast.so.{VERSION}"
        self.library.parent.mkdir()
        shutil.copy(re.search(r"libclblast\S* => (\S+)", listing)[1], self.library)
        (folder / "lib/libclblast.so.1").symlink_to(self.library.name)

    def start(self, user, *words, pace=PACE):
        home = self.folder / str(user)
        env = {**os.environ, **ENV, "FAKE_PACE": json.dumps(pace)}
        env["ASAN_OPTIONS"] += ":verify_asan_link_order=0"
        env["LD_PRELOAD"] = self.folder / "libpace.so"
        env |= {"HOME": home, "POCL_CACHE_DIR": home, "PARAMD_SOCKET": self.daemon.socket}
        return subprocess.Popen(
            [self.folder / "paramctl", *words],
            env=env,
            cwd=self.folder,
            user=user,
            group=user,
            extra_groups=[],
            process_group=0,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
        )

    def ctl(self, user, *words, **options):
        process = self.start(user, *words, **options)
        output, notes = process.communicate(timeout=600)
        assert process.returncode == 0, notes
        return output, notes

    def app(self, *steps):
        """Only the program, and not paramctl, is told where its library is."""
        return ["--", "env", f"LD_LIBRARY_PATH={self.library.parent}", "./blas_app", *steps]

    def widths(self, user):
        lines = self.ctl(user, "run", *self.app("axpy 3001", "axpy 90001"))[0].splitlines()
        return [width(line) for line in lines]


@pytest.fixture
def site(daemon, open_folder, unoptimised):
    return Site(daemon, open_folder)


def test_an_ordinary_user_tunes_their_own_library_and_only_they_are_served(site):
    record = {"program": "other", "device": "Card", "calls": [{"call": "dot s 9", "count": 1}]}
    call(site.daemon, ALICE, "record", **record)
    steps = ["axpy 3001", "axpy 3001", "axpy 3001", "axpy 90001"]
    output, notes = site.ctl(ALICE, "tune", "--budget", "600", *site.app(*steps))
    assert f"tuning the calls to {site.library} on " in notes
    assert f"CLBlast {VERSION} on " in output
    [gain] = re.findall(rf"^axpy +4 +100.0% +(\S+) +1.00 +{LARGE}$", output, re.M)
    assert 1 < float(gain) < 5, "a quarter of the time gains nothing"
    assert "dot" not in output and site.daemon.call("jobs")["jobs"] == []

    site.daemon.restart()
    own, _ = site.widths(BOB)
    assert own != 2
    assert site.widths(ALICE) == [2, own]
    with_system_library = site.ctl(ALICE, "run", "--", "./blas_app", "axpy 3001")[0]
    assert width(with_system_library) == own

    (site.daemon.site / "alices.json").write_text(site.ctl(ALICE, "export")[0])
    site.daemon.call("reload")
    faulty = [{"group": 2, "fault": "skip"}, SLOW]
    output, _ = site.ctl(ALICE, "tune", "--json", *site.app("axpy 3001"), pace=faulty)
    assert json.loads(output.splitlines()[-1])["gain"] == 1
    assert site.widths(ALICE) == [own, own], "a winner that has become wrong is dropped"
    assert site.widths(BOB) == [2, own], "one user's word does not take the node's row from others"


def test_a_server_that_loads_its_library_late_is_tuned_after_ctrl_c(site):
    if os.environ.get("PARAMD_SANITIZE"):
        pytest.skip("Python cannot load a sanitized plug-in")
    server = [sys.executable, "-c", SERVER, site.library, site.folder / "blas_app.so"]
    process = site.start(0, "tune", "--json", "--", *server)
    assert process.stdout.readline().startswith("axpy 3001: 0"), process.stderr.read()
    os.killpg(process.pid, signal.SIGINT)
    output, notes = process.communicate(timeout=600)
    assert process.returncode == -signal.SIGINT, notes
    result = json.loads(output)
    assert (result["library_version"], result["worst_call"]) == (VERSION, SMALL)
    assert result["routines"]["axpy"]["gain"] == result["gain"] > 1
    assert call(site.daemon, BOB, "export")["tables"] == [], "not even root's go to everyone"


def test_calls_that_no_winner_could_reach_are_not_tuned(site):
    steps = ["override Xaxpy VW=1 WGS=8 WPT=1", "axpy 3001"]
    notes = site.ctl(0, "tune", *site.app(*steps))[1]
    assert notes == (
        "paramctl: 1 call of CLBlast cannot be tuned: the program overrides parameters itself\n"
    )


def keep(daemon, user, group, gains):
    evidence = {"version": VERSION, "calls": {text: [gain, 1] for text, gain in gains.items()}}
    row = {"device": "Card", "precision": "single", "params": axpy_row(group), "evidence": evidence}
    return call(daemon, user, "keep", kernel="xaxpy", row=json.dumps(row))["rows"]


def group(daemon, user, text=SMALL):
    rows = call(daemon, user, "choose", device="Card", call=text, library_version=VERSION)["rows"]
    return rows.get("clblast/Xaxpy", {}).get("WGS")


def test_the_nodes_rules_outrank_a_users_rows(daemon):
    keep(daemon, ALICE, 2, {SMALL: 2})
    keep(daemon, ALICE, 4, {SMALL: 1.5})
    assert group(daemon, ALICE) == 2
    assert not daemon.call("ban", device="Card", kernel="xaxpy", params={"WGS": 2})["misses"]
    assert daemon.call("ban", device="Card", kernel="xaxpy", params={"WGS": 88})["misses"]
    assert group(daemon, ALICE) == 4
    daemon.call("pin", device="Card", kernel="xaxpy", params=axpy_row(8))
    assert group(daemon, ALICE) == 8
    daemon.call("unpin", device="Card", kernel="xaxpy")
    (daemon.site / "off.json").write_text('{"format": 1, "delivery": "off", "tables": []}')
    daemon.call("reload")
    assert group(daemon, ALICE) is None


def test_a_users_rows_gather_evidence_and_are_theirs_to_export_and_forget(daemon):
    keep(daemon, BOB, 4, {SMALL: 2})
    keep(daemon, ALICE, 2, {SMALL: 2, LARGE: 2})
    assert keep(daemon, ALICE, 2, {LARGE: 0.5}) == 1
    assert [group(daemon, ALICE, text) for text in (SMALL, LARGE)] == [2, None]
    assert (daemon.state / ".users").stat().st_mode & 0o077 == 0

    exported = call(daemon, ALICE, "export")
    for other in [{"device": "Other"}, {"kernel": "xdot"}, {"kernel": "triton/a.b"}]:
        assert call(daemon, ALICE, "forget", **other) == {"forgotten": 0}
    assert call(daemon, ALICE, "forget", device="card", kernel="xaxpy")["rows"] == 1
    assert (group(daemon, ALICE), group(daemon, BOB)) == (None, 4)
    (daemon.site / "alice.json").write_text(json.dumps(exported))
    daemon.call("reload")
    assert group(daemon, None) == 2


def test_a_users_bans_hold_for_them_until_they_forget(daemon):
    for user, size in [(ALICE, 2), (ALICE, 4), (BOB, 2)]:
        keep(daemon, user, size, {SMALL: 2})
    for size in (2, 4, 4):
        ban = {"device": "Card", "params": axpy_row(size), "reason": "wrong"}
        call(daemon, ALICE, "keep", kernel="xaxpy", row=json.dumps(ban))
    daemon.restart()
    assert (group(daemon, ALICE), group(daemon, BOB)) == (None, 2)
    record = {"program": "app", "device": "Card", "calls": [{"call": SMALL, "count": 1}]}
    replies = [call(daemon, user, "record", **record) for user in (ALICE, BOB)]
    assert replies[0]["policy"] != replies[1].get("policy"), "her running programs ask again"
    assert [ban["params"]["WGS"] for ban in call(daemon, ALICE, "export")["revoked"]] == [2, 4]
    call(daemon, ALICE, "forget", kernel="xaxpy")
    keep(daemon, ALICE, 2, {SMALL: 2})
    assert group(daemon, ALICE) == 2


def test_bad_rows_too_many_and_a_damaged_file_are_named(daemon):
    with pytest.raises(Refused, match="evidence"):
        call(daemon, ALICE, "keep", kernel="xaxpy", row='{"device": "Card", "params": {"WGS": 2}}')
    with pytest.raises(Refused, match="no such"):
        keep(daemon, ALICE, 2, {"no such call": 2})
    gains = {f"axpy s {10**9 + i}": 1.23456789 for i in range(1500)}
    with pytest.raises(Refused, match="over 1 MiB; `paramctl forget`"):
        for size in range(1, 30):
            keep(daemon, ALICE, size, gains)

    (daemon.state / f".users/{ALICE}.json").write_text("{")
    daemon.restart()
    assert f"{ALICE}.json" in daemon.ctl("health", status=1).stdout
    with pytest.raises(Refused, match="starts afresh"):
        keep(daemon, ALICE, 2, {SMALL: 2})
    call(daemon, ALICE, "forget")
    assert keep(daemon, ALICE, 2, {SMALL: 2}) == 1
