"""Runs the real binaries, and talks to the daemon with a client that shares no code with it."""
import json
import os
import signal
import socket
import subprocess
import tempfile
import time
from pathlib import Path

import msgpack

ROOT = Path(__file__).resolve().parents[2]
BUILD = (ROOT / os.environ.get("PARAMD_BUILD", "build")).resolve()
SHIPPED = ROOT / "tables/data"


class Refused(Exception):
    def __init__(self, error):
        super().__init__(f"{error['code']}: {error['message']}")
        self.code, self.message = error["code"], error["message"]


def request(method, id=1, **arguments):
    return msgpack.packb([0, id, method, [arguments] if arguments else []])


def wait_for(condition, seconds=20):
    """Returns the first true value of condition()."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, f"gave up after {seconds} s"
        time.sleep(0.02)
    return value


def is_gone(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().split()[2] == "Z"
    except (FileNotFoundError, ProcessLookupError):
        return True


def children(pid):
    """Those of its first thread, oldest first. Empty if it has ended."""
    try:
        return [int(each) for each in Path(f"/proc/{pid}/task/{pid}/children").read_text().split()]
    except (FileNotFoundError, ProcessLookupError):
        return []


def write_table(path, kernel, rows, **fields):
    """Replaces the file in one step, as a careful tool would."""
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(".draft")
    draft.write_text(json.dumps({"format": 1, "tables": [{"kernel": kernel, **fields, "rows": rows}]}))
    draft.rename(path)
    return path


def paramctl(*words, status=0, env=None, **options):
    """Runs paramctl and checks its exit code, unless `status` is None."""
    done = subprocess.run([BUILD / "paramctl", *map(str, words)], capture_output=True, text=True,
                          env={**os.environ, **(env or {})}, timeout=600, **options)
    assert status in (None, done.returncode), f"exit {done.returncode}\n{done.stdout}{done.stderr}"
    assert "Sanitizer" not in done.stderr and "runtime error" not in done.stderr, done.stderr
    return done


class Client:
    def __init__(self, path, timeout=300):
        self.socket = socket.socket(socket.AF_UNIX)
        if path:  # or another process will connect it
            self.socket.connect(str(path))
            self.socket.settimeout(timeout)
        self.unpacker = msgpack.Unpacker()
        self.events = []  # the progress notifications that reply() passed over

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.close()

    def close(self):
        self.socket.close()

    def send(self, method, id=1, **arguments):
        self.socket.sendall(request(method, id, **arguments))

    def receive(self):
        """The next message, or None when the daemon has closed the connection."""
        while True:
            for message in self.unpacker:
                return message
            try:
                data = self.socket.recv(1 << 16)
            except ConnectionResetError:
                return None
            if not data:
                return None
            self.unpacker.feed(data)

    def reply(self):
        """The next reply's result. Raises Refused for an error."""
        while (message := self.receive()) and message[0] == 2:
            self.events.append(message[2][0])
        if message is None:
            raise ConnectionError("the daemon closed the connection")
        if message[2]:
            raise Refused(message[2])
        return message[3]

    def call(self, method, **arguments):
        self.send(method, **arguments)
        return self.reply()


class Daemon:
    """A private paramd. It serves the shipped tables and, above them, `mask` and `site`.

    Without `devices` it sees no OpenCL driver, and so starts faster."""

    def __init__(self, folder, *options, tables=None, kernels=(), devices=False, env=None,
                 state=None, program=None, mask=None, **popen):
        self.folder = Path(folder)
        self.site = self.folder / "site"
        self.site.mkdir(parents=True, exist_ok=True)
        self.state = state or self.folder / "state"
        self.log_path = self.folder / "log"
        # A socket's path must be short, and other users must be able to reach it.
        self.socket_folder = tempfile.TemporaryDirectory(prefix="paramd-")
        os.chmod(self.socket_folder.name, 0o777)
        self.socket = Path(self.socket_folder.name) / "socket"
        self.command = [program or BUILD / "paramd", "--socket", self.socket, "--state", self.state]
        for directory in filter(None, [SHIPPED, mask, self.site]) if tables is None else tables:
            self.command += ["--tables", directory]
        for directory in kernels:
            self.command += ["--kernels", directory]
        self.command += map(str, options)
        no_drivers = {"OCL_ICD_VENDORS": str(self.folder / "none"), "CUDA_VISIBLE_DEVICES": ""}
        self.env = {**os.environ, **({} if devices else no_drivers), **(env or {})}
        self.popen = popen
        self.process = None

    def start(self):
        with open(self.log_path, "a") as log:
            self.process = subprocess.Popen(self.command, env=self.env, stderr=log, **self.popen)
        wait_for(self._is_listening)
        return self

    def _is_listening(self):
        assert self.process.poll() is None, self.log
        try:
            self.call("hello")
            return True
        except (FileNotFoundError, ConnectionRefusedError):
            return False

    def stop(self):
        """Stops it, and checks that it went cleanly."""
        process, self.process = self.process, None
        if process:
            process.terminate()
            assert process.wait(60) == 0, self.log

    def kill(self):
        self.process.send_signal(signal.SIGKILL)
        self.process.wait()
        self.process = None

    def restart(self):
        self.stop()
        return self.start()

    @property
    def log(self):
        return self.log_path.read_text(errors="replace")

    def connect(self):
        return Client(self.socket)

    def call(self, method, **arguments):
        with self.connect() as client:
            return client.call(method, **arguments)

    def lookup(self, device, kernel, **arguments):
        return self.call("lookup", device=device, kernel=kernel, **arguments)

    def refusal(self, method, **arguments):
        """The error that the call must give."""
        try:
            result = self.call(method, **arguments)
        except Refused as refused:
            return refused
        raise AssertionError(f"{method} was answered: {result}")

    def serve(self, name, kernel, rows, **fields):
        """Writes a table into the site layer, and has it loaded."""
        path = write_table(self.site / name, kernel, rows, **fields)
        assert self.call("reload", probe=False)["load_errors"] == []
        return path

    def ctl(self, *words, **options):
        return paramctl("--socket", self.socket, *words, **options)

    def ctl_json(self, *words, **options):
        """Each result that `paramctl --json` prints."""
        return [json.loads(line) for line in self.ctl("--json", *words, **options).stdout.splitlines()]
