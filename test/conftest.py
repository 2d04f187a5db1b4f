import contextlib
import os

import pytest
from harness import ROOT, Daemon

# One cache for every build's tests: compiling is most of their time.
os.environ.setdefault("POCL_CACHE_DIR", str(ROOT / "build/pocl-cache"))
os.environ.pop("PARAMD_SOCKET", None)


@pytest.fixture
def start(tmp_path):
    """Starts daemons, taking Daemon's arguments, and stops them after the test."""
    with contextlib.ExitStack() as stack:
        daemons = []

        def start_one(*options, **arguments):
            daemons.append(Daemon(tmp_path / f"daemon{len(daemons)}", *options, **arguments))
            stack.callback(daemons[-1].socket_folder.cleanup)
            stack.callback(daemons[-1].stop)
            return daemons[-1].start()

        yield start_one


@pytest.fixture
def daemon(start):
    """With the shipped tables, and no devices."""
    return start()


@pytest.fixture
def node(start):
    """With this machine's devices, which include PoCL's."""
    return start(devices=True)
