"""What a new user gets from `pip install`. `make test-wheel` builds the wheel first."""

import json
import os
import re
import shutil
import subprocess
import zipfile
from pathlib import Path

import pytest
from harness import BUILD, ROOT, wait_for
from identities import identity
from newcomer import UID, Newcomer, daemons_of

SYSROOT = BUILD / "wheel/toolchain/x86_64-conda-linux-gnu/sysroot"
GLIBC = {"libc.so.6", "libdl.so.2", "libm.so.6", "libpthread.so.0", "ld-linux-x86-64.so.2"}
PIP = ["python", "-m", "pip", "--quiet", "--disable-pip-version-check"]
LOOKUP = "import paramd; print(paramd.lookup('Tonga', 'clblast/XgemvFast')['WGS2'])"


@pytest.fixture
def wheel(open_folder):
    (built,) = BUILD.glob("wheel/*.whl")
    return Path(shutil.copy(built, open_folder))


@pytest.fixture
def git_url(open_folder):
    repository = open_folder / "repository"
    shutil.copytree(ROOT, repository, ignore=shutil.ignore_patterns(".*", "build"))
    author = ["-c", "user.name=test", "-c", "user.email=test@example.invalid"]
    for words in [["init"], ["add", "."], [*author, "commit", "-m", "test"]]:
        subprocess.run(["git", *words], cwd=repository, check=True, capture_output=True)
    subprocess.run(["chown", "-R", str(UID), repository], check=True)
    return f"git+file://{repository}"


@pytest.fixture
def user(open_folder):
    """Their `python` has pip, PyTorch and Triton, even if they may not enter the checkout."""
    python = open_folder / "python"
    python.mkdir()
    with Newcomer(open_folder, python / "bin") as newcomer:
        script = 'mount --bind -o ro "$1" "$2" && shift 2 && exec "$@"'
        words = ["unshare", "--mount", "sh", "-c", script, "sh", os.environ["TRITON_ENV"], python]
        newcomer.identity = identity(*map(str, words), *newcomer.identity)
        newcomer.env |= {k: v for k, v in os.environ.items() if re.search("PIP_|SSL_|PROXY", k)}
        yield newcomer


@pytest.fixture
def unpacked(wheel, tmp_path):
    pip = [BUILD / "wheel/env/bin/python", *PIP[1:]]
    subprocess.run(
        [*pip, "install", "--no-compile", "--target", tmp_path / "opt", wheel], check=True
    )
    return tmp_path / "opt"


def enter_new_environment(user):
    """Gives its site-packages."""
    folder = user.home / "my project/venv"
    packages = user.run("python", "-c", "import site; print(site.getsitepackages()[0])").stdout
    user.run("python", "-m", "venv", "--without-pip", folder)
    (site,) = folder.glob("lib/python3.*/site-packages")
    (site / "base.pth").write_text(packages)
    user.env["PATH"] = f"{folder}/bin:{user.env['PATH']}"
    return site


@pytest.mark.parametrize("source", ["wheel", "git_url"])
def test_the_second_run_tunes_and_compiles_nothing(user, source, request):
    site = enter_new_environment(user)
    # Only to save time: without optimisation, the git URL builds in a third of it.
    user.run(*PIP, "install", request.getfixturevalue(source), env={"CFLAGS": "-O0"})
    assert {path.name.partition("-")[0] for path in site.iterdir()} == {"base.pth", "paramd"}
    (site / "sitecustomize.py").write_text("print('\"own\"')")
    for name in ["app.py", "cached_kernels.py"]:
        shutil.copy(ROOT / "test/triton" / name, user.home)

    def run(app, case, **env):
        env |= {"PARAMD_IDLE_SECONDS": "0.05"}
        done = user.run("paramctl", "run", "--", "python", app, json.dumps([case]), env=env)
        own, result = map(json.loads, done.stdout.splitlines())
        assert own == "own" and done.stderr == ""
        wait_for(lambda: not daemons_of(user.home))
        return result

    # With no GPU, Triton either runs kernels in its interpreter or compiles them.
    tuning = [run("app.py", {"flaws": [None] * 2}, TRITON_INTERPRET="1") for _ in range(2)]
    assert [each["timed"] for each in tuning] == [[16, 32], []]
    assert [run("cached_kernels.py", "usual") for _ in range(2)] == ["compiled", "served"]

    user.run(*PIP, "uninstall", "--yes", "paramd")
    assert not [path for path in site.parents[2].rglob("*param*") if path.is_file()]


@pytest.mark.parametrize("option", ["--user", "--target=packages"])
def test_it_works_without_a_virtual_environment(user, wheel, option):
    if Path(os.environ["TRITON_ENV"], "pyvenv.cfg").exists():
        pytest.skip("the tests' Python is itself in a virtual environment")
    user.run(*PIP, "install", option, wheel)
    user.env["PATH"] += f":{user.home}/.local/bin:{user.home}/packages/bin"
    user.env["PYTHONPATH"] = "packages"
    del user.env["OCL_ICD_VENDORS"]
    listing = user.run("paramctl", "run", "--", "paramctl", "devices", "--json")
    assert json.loads(listing.stdout)["devices"], "the bundled loader reads /etc/OpenCL/vendors"

    socket = json.loads(user.run("paramctl", "status", "--json").stdout)["socket"]
    assert user.run("python", "-c", LOOKUP, env={"PARAMD_SOCKET": socket}).stdout == "16\n"


def test_it_needs_only_glibc_2_28_and_has_the_other_libraries_licences(unpacked, wheel):
    assert wheel.name.endswith("-py3-none-manylinux_2_28_x86_64.whl")
    bundled = {path.name for path in unpacked.glob("libexec/paramd/lib/*")}
    files = [path for path in unpacked.rglob("*") if path.is_file()]
    binaries = [path for path in files if path.read_bytes().startswith(b"\x7fELF")]
    assert len(binaries) > len(bundled) > 0
    for path in binaries:
        listing = subprocess.check_output(["readelf", "--wide", "-dV", path], text=True)
        allowed = GLIBC if path.name.startswith("libparamd") else GLIBC | bundled
        assert set(re.findall(r"NEEDED.*\[(.*)\]", listing)) <= allowed, path
        assert max(map(int, re.findall(r"GLIBC_2\.(\d+)", listing))) <= 28, path
        assert not re.search(r"PATH\).*[\[:]/", listing), path

    licences = [name for name in zipfile.ZipFile(wheel).namelist() if "paramd/licenses/" in name]
    assert len({Path(name).parent for name in licences}) == len(bundled)


def test_it_runs_on_glibc_2_28(unpacked):
    root = unpacked.parent
    for name in ["lib64", "proc", "dev", "tmp"]:
        (root / name).mkdir()
    for name in GLIBC:
        shutil.copy(SYSROOT / "lib64" / name, root / "lib64")
    script = 'mount -t proc none "$0/proc" && mount --rbind /dev "$0/dev" && exec chroot "$0" "$@"'
    old_system = identity("unshare", "--mount", "--pid", "--fork")
    env = {"PATH": os.environ["PATH"], "HOME": "/tmp", "LD_BIND_NOW": "1"}

    def run(*words):
        command = [*old_system, "sh", "-c", script, root, *words]
        done = subprocess.run(command, env=env, capture_output=True, text=True, timeout=60)
        assert done.returncode == 0 and done.stderr == "", done.stderr
        return done.stdout

    assert "version 2.28" in run("/lib64/libc.so.6")
    paramctl = ["/opt/bin/paramctl", "run", "--", "/opt/bin/paramctl"]
    run(*paramctl, "pin", "Tonga", "xdot", "WGS1=32")
    assert json.loads(run(*paramctl, "lookup", "Tonga", "xdot", "--json"))["origin"] == "pinned"
    assert "no OpenCL platform" in run(*paramctl, "devices"), "that is the worker's answer"
