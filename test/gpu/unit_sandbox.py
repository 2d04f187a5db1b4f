"""The parts of a systemd unit's sandbox that a GPU driver may meet, on a host without systemd."""

import collections
import ctypes
import errno
import grp
import os
import pwd
import socket
from pathlib import Path

import seccomp

NAMESPACES = {"PrivateNetwork": 0x40000000, "PrivateIPC": 0x08000000}
PR_CAPBSET_DROP, PR_SET_NO_NEW_PRIVS = 24, 38

libc = ctypes.CDLL(None, use_errno=True)


def call(name, *arguments):
    if getattr(libc, name)(*map(ctypes.c_ulong, arguments)) < 0:
        raise OSError(ctypes.get_errno(), f"{name}: {os.strerror(ctypes.get_errno())}")


def read_unit(path):
    """Each setting's values, one for each line that sets it."""
    settings = collections.defaultdict(list)
    for line in path.read_text().splitlines():
        name, is_setting, value = line.partition("=")
        if is_setting and not name.startswith("#"):
            settings[name].append(value)
    return settings


def read_groups(path):
    """From the output of `systemd-analyze syscall-filter`."""
    groups = {}
    for line in path.read_text().splitlines():
        if line.startswith("@"):
            members = groups[line] = []
        elif line.strip() and not line.strip().startswith("#"):
            members.append(line.strip())
    return groups


def expand(names, groups):
    calls = set()
    for name in names:
        calls |= expand(groups[name], groups) if name.startswith("@") else {name}
    return calls


def allowed_calls(unit, groups):
    calls = expand(["@default"], groups)
    for line in unit["SystemCallFilter"]:
        named = expand(line.removeprefix("~").split(), groups)
        calls = calls - named if line.startswith("~") else calls | named
    allowed = dict.fromkeys(calls)
    families = " ".join(unit["RestrictAddressFamilies"]).split()
    if families:
        allowed["socket"] = (0, [getattr(socket, name) for name in families])
    if unit["RestrictRealtime"] == ["yes"] and "sched_setscheduler" in allowed:
        allowed["sched_setscheduler"] = (1, [os.SCHED_OTHER, os.SCHED_BATCH, os.SCHED_IDLE])
    return allowed


class Sandbox:
    """Pass `enter` to subprocess as its preexec_fn. That needs root."""

    def __init__(self, unit_path, groups_path, user="nobody", device_groups=("render", "video")):
        self.unit = read_unit(unit_path)
        groups = read_groups(groups_path)
        self.known = expand(["@known"], groups)
        self.filter = seccomp.Filter(allowed_calls(self.unit, groups), self._error_of)
        self.user = pwd.getpwnam(user)
        self.groups = [each.gr_gid for each in grp.getgrall() if each.gr_name in device_groups]

    def _error_of(self, name):
        if name == "socket":
            return errno.EAFNOSUPPORT
        if name not in self.known:
            return errno.ENOSYS
        return getattr(errno, self.unit["SystemCallErrorNumber"][-1])

    def _give_up_rights(self):
        call("unshare", sum(bit for name, bit in NAMESPACES.items() if self.unit[name] == ["yes"]))
        for capability in range(int(Path("/proc/sys/kernel/cap_last_cap").read_text()) + 1):
            call("prctl", PR_CAPBSET_DROP, capability, 0, 0, 0)
        os.setgroups(self.groups)
        os.setgid(self.user.pw_gid)
        os.setuid(self.user.pw_uid)
        call("prctl", PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0)

    def enter(self):
        os.umask(int(self.unit["UMask"][-1], 8))
        self._give_up_rights()
        self.filter.load()

    def obstacle(self):
        """Why this host does not let us make the sandbox, or None."""
        child = os.fork()
        if child == 0:
            try:
                self._give_up_rights()
                os._exit(0)
            except OSError as error:
                os._exit(error.errno)
        code = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
        return os.strerror(code) if code else None
