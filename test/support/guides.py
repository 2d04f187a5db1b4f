"""Runs the commands of a guide in the manual."""

import contextlib
import os
import re
import signal
import subprocess

from harness import BUILD, ROOT


def follow(guide, folder, env=None, edits=None):
    """Runs its `sh` blocks as one script, after replacing the text in `edits`. Gives the output."""
    page = (ROOT / f"docs/guides/{guide}.md").read_text()
    script = "\n".join([*re.findall(r"```sh\n(.*?)```", page, re.DOTALL), "wait $!"])
    for old, new in (edits or {}).items():
        assert old in script
        script = script.replace(old, new)
    env = os.environ | (env or {})
    with open(folder / "output", "w") as output:
        shell = subprocess.Popen(
            ["sh", "-ec", script],
            cwd=folder,
            env=env | {"PATH": f"{BUILD}:{env['PATH']}"},
            stdout=output,
            stderr=output,
            start_new_session=True,
        )
    try:
        assert shell.wait(300) == 0, (folder / "output").read_text()
    finally:
        with contextlib.suppress(ProcessLookupError):
            os.killpg(shell.pid, signal.SIGKILL)
    return (folder / "output").read_text()
