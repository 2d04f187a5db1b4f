"""Runs the tutorial's commands as they stand."""

import contextlib
import json
import os
import re
import signal
import subprocess

from harness import BUILD, ROOT


def test_the_tutorial_ends_with_the_winner_in_the_app(open_folder):
    blocks = re.findall(r"```sh\n(.*?)```", (ROOT / "docs/guides/kernel-author.md").read_text(), re.DOTALL)
    sanitizers = os.environ.get("PARAMD_SANITIZE")
    (open_folder / "paramd.pc").write_text(
        f"Name: paramd\nDescription: not installed\nVersion: 0\nCflags: -I{ROOT}/client/lib\n"
        f"Libs: -L{BUILD} -lparamd -Wl,-rpath,{BUILD} {f'-fsanitize={sanitizers}' if sanitizers else ''}\n"
    )
    env = {**os.environ, "PATH": f"{BUILD}:{os.environ['PATH']}", "PKG_CONFIG_PATH": str(open_folder)}
    with open(open_folder / "output", "w") as output:
        shell = subprocess.Popen(["sh", "-e", "-c", "\n".join([*blocks, "wait $!"])], cwd=open_folder,
                                 env=env, stdout=output, start_new_session=True)
    try:
        assert shell.wait(180) == 0
    finally:
        with contextlib.suppress(ProcessLookupError):
            os.killpg(shell.pid, signal.SIGKILL)

    printed = (open_folder / "output").read_text()
    assert "12 variants" in printed
    (table,) = json.loads((open_folder / "tables/smooth.json").read_text())["tables"]
    winners = {row["shape"]["n"]: row["params"] for row in table["rows"]}
    assert list(winners) == [4096, 1048576]
    group, items = winners[1048576]["group"], winners[1048576]["items"]
    assert f"shipped: -DGROUP={group} -DITEMS={items}\n" in printed
    assert re.search(rf"my/smooth +group={group} items={items} ", printed)
    assert printed.endswith(f"build with -DGROUP={group} -DITEMS={items}, in groups of {group}\n")
