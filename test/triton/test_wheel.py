"""The package installs with pip, and works without `paramctl run`."""

import shutil
import subprocess
import zipfile

from harness import BUILD, ROOT
from programs import APP, PYTHON, run


def pip(*arguments):
    subprocess.run([PYTHON, "-m", "pip", "--quiet", *arguments], check=True)


def test_a_wheel_from_a_git_url_works_with_enable(daemon, tmp_path):
    repository = tmp_path / "repository"
    shutil.copytree(ROOT / "client/python", repository / "client/python")
    author = ["-c", "user.name=test", "-c", "user.email=test@example.invalid"]
    for words in [["init"], ["add", "."], [*author, "commit", "-m", "test"]]:
        subprocess.run(["git", *words], cwd=repository, check=True, capture_output=True)
    pip("wheel", "--wheel-dir", tmp_path, f"git+file://{repository}#subdirectory=client/python")

    (wheel,) = tmp_path.glob("*.whl")
    names = zipfile.ZipFile(wheel).namelist()
    assert "paramd/py.typed" in names and "sitecustomize.py" not in names
    pip("install", "--no-index", "--target", tmp_path / "site", wheel)

    enabling = "import paramd.triton\nassert paramd.triton.enable() and paramd.triton.enable()\n"
    (tmp_path / "app.py").write_text(APP.read_text().replace("DEVICE = ", enabling + "DEVICE = "))
    env = {
        "PYTHONPATH": str(tmp_path / "site"),
        "LD_LIBRARY_PATH": str(BUILD),
        "PARAMD_SOCKET": str(daemon.socket),
    }
    (result,) = run(None, {"flaws": ["idle", None, None]}, app=tmp_path / "app.py", env=env)
    assert (result["block"], result["timed"]) == (32, [16, 32, 64])
