"""Asks libparamd through programs/client_driver.c, which must stay silent and end cleanly."""

import subprocess

from harness import BUILD

DRIVER = BUILD / "test/support/programs/client_driver"


class App:
    def __init__(self, *command, env=None):
        self.process = subprocess.Popen(
            list(map(str, command)),
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
            env=env,
        )

    def __enter__(self):
        return self

    def __exit__(self, *_):
        printed = self.process.communicate(timeout=60)
        assert (printed, self.process.returncode) == (("", ""), 0), "".join(printed)

    def ask(self, *fields, command="lookup"):
        print(command, *fields, sep="|", file=self.process.stdin, flush=True)
        return self.process.stdout.readline().strip()
