"""Runs as root inside the virtual machine, in order: each test goes on from the one before."""
import json
import subprocess
import time
from pathlib import Path

LOOKUP = "paramctl lookup Tonga XgemvFast --format env"
SITE_TABLE = Path("/etc/paramd/tables/site.json")


def sh(command, user=None, status=0):
    words = ["runuser", "-u", user, "--"] if user else []
    done = subprocess.run([*words, "sh", "-ec", command], cwd="/tmp", text=True,
                          stdout=subprocess.PIPE, stderr=subprocess.STDOUT)
    assert done.returncode == status, done.stdout + subprocess.getoutput("journalctl -n 40 -u 'paramd*'")
    return done.stdout.strip()


def wait_for(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, sh("journalctl -n 40 -u 'paramd*'")
        time.sleep(0.5)


def show(name, unit="paramd.service"):
    return sh(f"systemctl show --value -p {name} {unit}")


def table(group_size):
    row = {"device": "Tonga", "vendor": "AMD", "type": "gpu", "params": {"VW2": 1, "WGS2": group_size, "WPT2": 1}}
    return json.dumps({"format": 1, "tables": [{"kernel": "clblast/XgemvFast", "rows": [row]}]})


def devices():
    return json.loads(sh("paramctl devices --json"))["devices"]


def test_one_install_starts_a_hardened_service():
    sh("systemctl start dbus; useradd -m visitor; dpkg -i /opt/*.deb; useradd -m -G paramd tuner")
    assert (show("ActiveState"), show("User")) == ("active", "paramd")
    assert show("UnitFileState", "paramd-verify.service") == "disabled"
    sh("systemd-analyze security --threshold=15 paramd.service")


def test_an_ordinary_users_lookup_activates_it():
    sh("systemctl stop paramd.service")
    assert "WGS2=16" in sh(LOOKUP, "visitor").split()
    assert show("ActiveState") == "active"


def test_a_program_built_with_pkg_config_gets_an_answer():
    sh("cc -o ~/lookup /usr/share/doc/paramd/examples/lookup.c $(pkg-config --cflags --libs paramd)", "visitor")
    assert sh("~/lookup Tonga", "visitor").startswith("work-group size: 16\n")


def test_a_client_in_a_container_needs_only_the_sockets_directory():
    assert "WGS2=16" in sh("systemd-run --pipe --wait -p DynamicUser=yes -p PrivateUsers=yes -p PrivateNetwork=yes "
                           f"-p TemporaryFileSystem=/run -p BindReadOnlyPaths=/run/paramd {LOOKUP}").split()


def test_only_the_group_may_verify_and_pocl_works_in_the_sandbox():
    assert "group 'paramd'" in sh("paramctl verify 0 Xaxpy", "visitor", status=1)
    wait_for(devices)
    for runner in ["builtin", "library"]:
        assert ": passed" in sh(f"paramctl verify 0 Xaxpy --runner {runner} --timeout 600", "tuner")


def test_a_search_works_in_the_sandbox():
    sh("cp /usr/share/doc/paramd/examples/stencil.* /etc/paramd/kernels; systemctl reload paramd")
    assert json.loads(sh("paramctl tune 0 stencil --shape width=256,height=256 --budget 30 --json 2>/dev/null",
                         "tuner"))["trials"] > 0
    sh("rm /etc/paramd/kernels/*")


def test_root_imports_where_the_service_cannot_write():
    Path("/tmp/export.json").write_text(table(128))
    sh("paramctl import /tmp/export.json; systemctl restart paramd")
    assert "WGS2=128" in sh(LOOKUP).split()
    inside = f"nsenter -m -t {show('MainPID')} runuser -u paramd --"
    assert "Read-only" in sh(f"{inside} touch /var/lib/paramd/imported/x", status=1)


def test_a_bad_table_fails_the_reload_but_not_the_service():
    process = show("MainPID")
    SITE_TABLE.write_text(table(32))
    sh("systemctl reload paramd")
    assert "WGS2=32" in sh(LOOKUP).split()
    SITE_TABLE.write_text("{")
    sh("systemctl reload paramd", status=1)
    assert (show("ActiveState"), show("MainPID")) == ("active", process)
    assert "WGS2=32" in sh(LOOKUP).split()
    assert "site.json" in sh("journalctl --sync; journalctl -u paramd -p warning")
    SITE_TABLE.unlink()


def test_restarts_and_an_upgrade_lose_no_client_and_no_pin():
    sh("paramctl pin Tonga XgemvFast WGS2=256", "tuner")
    socket = show("InvocationID", "paramd.socket")
    Path("/tmp/ask.c").write_text("""
        #include <paramd.h>
        #include <unistd.h>
        int main(void) {
            for (paramd *client; access("/tmp/done", F_OK); paramd_close(client)) {
                paramd_params *params;
                paramd_open(&client, 0, 60000);
                paramd_lookup(client, "Tonga", "XgemvFast", 0, 0, &params);
                if (paramd_params_get(params, "WGS2", 0) != 256) return 1;
                paramd_params_free(params);
            }
        }""")
    sh("cc -o ask ask.c -lparamd")
    with subprocess.Popen(["/tmp/ask"]) as client:
        try:
            sh("for i in 1 2 3 4 5 6 7 8; do systemctl restart paramd; done")
            process = show("MainPID")
            sh("dpkg -i /opt/paramd_*.deb")
        finally:
            Path("/tmp/done").touch()
    assert client.returncode == 0
    assert show("MainPID") != process and show("InvocationID", "paramd.socket") == socket


def test_the_fleet_service_reaches_redis_and_a_folder_for_the_sandboxed_daemon():
    def await_sending():
        sh("systemctl restart paramd-fleet paramd; paramctl forget")
        wait_for(lambda: json.loads(sh("paramctl status --json"))["fleet"]["unsent"] == 0)

    drop_in = "mkdir -p {0}; printf '[Service]\\n{1}' >{0}/fleet.conf; systemctl daemon-reload".format
    sh("umask 077; cd /etc/paramd; head -c 32 /dev/urandom | base64 >fleet.key; echo secret >fleet.password")
    sh("echo URL=redis://127.0.0.1:7000 >/etc/paramd/fleet.conf")
    sh("systemd-run -u store redis-server --bind 127.0.0.1 --port 7000 --requirepass secret")
    sh(drop_in("/etc/systemd/system/paramd.service.d",
               r"ExecStart=\nExecStart=/usr/bin/paramd --fleet-socket /run/paramd-fleet.sock"))
    sh("systemctl enable --now paramd-fleet.socket")
    await_sending()
    assert "paramd1-0/forgotten" in sh("REDISCLI_AUTH=secret redis-cli -p 7000 keys '*'")
    sh("cat /run/credentials/paramd-fleet.service/key", "paramd", status=1)

    sh("useradd --system sharer; install -d -m 700 -o sharer /srv/store")
    sh("echo URL=file:///srv/store >/etc/paramd/fleet.conf; rm /etc/paramd/fleet.password")
    sh(drop_in("/etc/systemd/system/paramd-fleet.service.d", r"User=sharer\nReadWritePaths=/srv/store"))
    await_sending()
    assert Path("/srv/store/paramd1-0/forgotten").owner() == "sharer"
    sh("rm -r /etc/systemd/system/paramd*.service.d /etc/paramd/fleet.* /srv/store; systemctl daemon-reload")
    sh("systemctl stop store; systemctl restart paramd")


def test_the_watchdog_replaces_a_stuck_daemon():
    process = show("MainPID")
    sh(f"kill -STOP {process}")
    wait_for(lambda: show("MainPID") not in (process, "0"))
    assert "WGS2=256" in sh(LOOKUP, "visitor").split()


def test_a_worker_that_runs_out_of_memory_costs_only_its_job():
    process = show("MainPID")
    wait_for(devices)
    sh("systemctl set-property --runtime paramd MemoryMax=200M")
    sh("paramctl tune 0 Xaxpy --runner builtin --shape n=67108864 --budget 20", status=1)
    assert "oom_kill 0" not in Path("/sys/fs/cgroup/system.slice/paramd.service/memory.events").read_text()
    assert (show("ActiveState"), show("MainPID")) == ("active", process)
    sh("systemctl set-property --runtime paramd MemoryMax=infinity")


def test_a_late_driver_is_found_and_verified():
    def runs():
        return sh("journalctl -u paramd-verify").count("Nothing is left to verify")

    # One row is enough, since compiling is slow under emulation.
    Path("/etc/paramd/tables/one.json").write_text(json.dumps({"format": 1, "tables": [
        {"kernel": "clblast/Xaxpy", "precision": "single", "rows": [{"params": {"VW": 1, "WGS": 32, "WPT": 1}}]}]}))
    sh("mv /usr/share/paramd/tables/* /etc/OpenCL/vendors/pocl.icd /srv; rm -r /var/lib/paramd/imported/*")
    sh("mv /usr/share/paramd/kernels/* /srv; cp /srv/xaxpy.* /usr/share/paramd/kernels")
    sh("paramctl unpin Tonga XgemvFast; systemctl enable --now paramd-verify.service paramd-verify.path")
    wait_for(lambda: runs() and not devices())
    before = runs()
    sh("mv /srv/pocl.icd /etc/OpenCL/vendors")
    wait_for(lambda: runs() > before, 600)
    assert json.loads(sh("paramctl lookup 0 Xaxpy --json"))["verified"] == "passed"


def test_purging_leaves_no_service_and_no_state():
    sh("rm /etc/paramd/tables/*; dpkg --purge paramd libparamd-dev libparamd1 libparamd-clblast1")
    assert "paramd" not in sh("systemctl list-units --state=active,failed")
    assert not Path("/var/lib/paramd").exists()


def test_make_install_does_what_the_readme_says():
    sh("userdel paramd; groupdel paramd")
    sh("make -C /opt/paramd install && systemctl enable --now paramd.socket")
    assert "WGS2=16" in sh(LOOKUP, "visitor").split()
    assert sh("~/lookup Tonga", "visitor").startswith("work-group size: 16\n")
    sh("make -C /opt/paramd uninstall")
    assert "paramd" not in sh("systemctl list-units --state=active,failed; find /usr/local")
